"""Replay a model's kernels as a CUDA graph, for input shapes that recur.

A graph of small operators is bound by the launch of its kernels, and a CUDA graph launches them all at once. It fixes
every shape and address, so each set of shapes has its own session, with inputs and outputs that stay on the device.
"""

import logging
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.logs import log_event

type Session = Any  # onnxruntime.InferenceSession, which has no type stubs
type DeviceTensor = Any  # onnxruntime.OrtValue
type Feed = Mapping[str, Array | DeviceTensor]
type Shapes = tuple[tuple[int, ...], ...]

MIN_RUN_COUNT = 3  # a capture costs as much as loading the model, so shapes must first recur
MAX_SHAPE_COUNT = 4  # the most recently used; each captured one holds its own device memory

# ONNX Runtime keeps a CUDA graph for each thread, and a capture fails if another thread uses the device meanwhile.
_device_thread = ThreadPoolExecutor(1)


class _Replay:
    """A session for fixed shapes, whose inputs and outputs are bound to device memory."""

    def __init__(self, session: Session, inputs: Mapping[str, DeviceTensor], outputs: Sequence[DeviceTensor]) -> None:
        self._session = session
        self._inputs = inputs
        self._outputs = outputs
        self._binding = session.io_binding()
        for name, tensor in inputs.items():
            self._binding.bind_ortvalue_input(name, tensor)
        for description, tensor in zip(session.get_outputs(), outputs, strict=True):
            self._binding.bind_ortvalue_output(description.name, tensor)

    def run_graph(self, inputs: Feed) -> list[Array]:
        for name, values in inputs.items():
            self._inputs[name].update_inplace(values)
        self._binding.synchronize_inputs()
        self._session.run_with_iobinding(self._binding)
        return list(self._binding.copy_outputs_to_cpu())


@dataclass(slots=True)
class _ShapeRecord:
    run_count: int = 0
    replay: _Replay | None = None


class ReplayCache:
    """Stands in for a session, and replays the shapes that it has run `MIN_RUN_COUNT` times.

    Args:
        session: Runs the other shapes.
        open_static_session: Returns a session of the same graph, given the size of each dynamic axis by name.
        copy_to_device: Returns a device tensor that holds an array.
        wrap_inputs: Returns arrays, from the host or the device, as a session takes them.
    """

    def __init__(
        self,
        session: Session,
        open_static_session: Callable[[dict[str, int]], Session],
        copy_to_device: Callable[[Array], DeviceTensor],
        wrap_inputs: Callable[[Mapping[str, Array]], Feed],
    ) -> None:
        self._session = session
        self._open_static_session = open_static_session
        self._copy_to_device = copy_to_device
        self._wrap_inputs = wrap_inputs
        self._records: OrderedDict[Shapes, _ShapeRecord] = OrderedDict()

    def run_graph(self, inputs: Mapping[str, Array]) -> list[Array]:
        """Return every output of the graph, in order."""
        return _device_thread.submit(self._run_on_device_thread, inputs).result()

    def _run_on_device_thread(self, inputs: Mapping[str, Array]) -> list[Array]:
        shapes = tuple(inputs[name].shape for name in sorted(inputs))
        record = self._records.setdefault(shapes, _ShapeRecord())
        self._records.move_to_end(shapes)
        if len(self._records) > MAX_SHAPE_COUNT:
            self._records.popitem(last=False)
        feed = self._wrap_inputs(inputs)
        if record.replay:
            return record.replay.run_graph(feed)
        outputs: list[Array] = self._session.run(None, feed)
        record.run_count += 1
        if record.run_count == MIN_RUN_COUNT:
            record.replay = self._capture_replay(inputs, feed, outputs)
        return outputs

    def _capture_replay(self, inputs: Mapping[str, Array], feed: Feed, outputs: Sequence[Array]) -> _Replay | None:
        """Return a replay for the shapes of `inputs` and `outputs`, or None if the graph cannot be captured."""
        axis_sizes = {
            axis: size
            for description in self._session.get_inputs()
            for axis, size in zip(description.shape, inputs[description.name].shape, strict=True)
            if isinstance(axis, str)
        }
        try:
            replay = _Replay(
                self._open_static_session(axis_sizes),
                {name: self._copy_to_device(np.zeros(values.shape, values.dtype)) for name, values in inputs.items()},
                [self._copy_to_device(np.zeros(values.shape, values.dtype)) for values in outputs],
            )
            replay.run_graph(feed)
        except Exception as error:  # as when a node runs on the CPU; ONNX Runtime's errors share no other base class
            log_event(logging.WARNING, "CUDA graph not captured", cause=type(error).__name__)
            return None
        return replay
