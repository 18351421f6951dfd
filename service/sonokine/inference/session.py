"""The one wrapper around ONNX Runtime."""

import ctypes
import io
import logging
import os
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from functools import cache, cached_property, partial
from pathlib import Path
from typing import override

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; without it, ONNX Runtime reports usage on Linux

import numpy as np
import onnxruntime as ort

from sonokine.core.arrays import Array
from sonokine.core.errors import SetupError
from sonokine.core.logs import log_event
from sonokine.core.settings import Settings
from sonokine.core.timing import time_stage
from sonokine.inference.cards import ModelCard, compute_sha256, get_model_path
from sonokine.inference.replay import DeviceTensor, ReplayCache, Session

# Returns the graph's input names for a card's job and arch, or None if they are not served.
type InputNameLookup = Callable[[str, str], frozenset[str] | None]

CPU_PROVIDER = "CPUExecutionProvider"
CUDA_PROVIDER = "CUDAExecutionProvider"
# TF32 cannot resolve hundredths of a sample, and an exhaustive kernel search would run again for every new shape.
CUDA_OPTIONS = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
CUDA_DRIVER_LIBRARY = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
FATAL_LOG_SEVERITY = 4
SPIN_DURATION_US = 100  # an idle thread then sleeps, and leaves its core to the work that runs beside the graph
LARGE_INPUT_BYTES = 16 * 2**20  # after a larger input, the memory arena is released


@cache
def _load_cuda_libraries() -> None:
    """Load the NVIDIA driver, and CUDA from its wheels.

    Raises:
        RuntimeError: If this build of ONNX Runtime has no CUDA provider.
        OSError: If there is no driver.
    """
    if CUDA_PROVIDER not in ort.get_available_providers():
        raise RuntimeError("This build of ONNX Runtime has no CUDA provider.")
    ctypes.CDLL(CUDA_DRIVER_LIBRARY)
    ort.set_default_logger_severity(FATAL_LOG_SEVERITY)
    with redirect_stdout(io.StringIO()):  # it prints the libraries that are not installed as wheels
        ort.preload_dlls()


def open_session(path: Path, thread_count: int, cuda: bool, axis_sizes: Mapping[str, int] | None = None) -> Session:
    """Load the ONNX file at `path` on CUDA if `cuda` is set, and otherwise on `thread_count` CPU threads.

    With `axis_sizes`, which gives the size of every dynamic axis by name, the session takes inputs of those shapes
    alone, and on CUDA it records its first run as a CUDA graph.

    Raises:
        Exception: If the file or CUDA cannot be loaded. ONNX Runtime's errors share no other base class.
    """
    options = ort.SessionOptions()
    options.intra_op_num_threads = thread_count
    options.enable_mem_pattern = False  # it would keep an allocation plan for every input shape
    options.log_severity_level = FATAL_LOG_SEVERITY
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the next stage needs those cores
    options.add_session_config_entry("session.intra_op.spin_duration_us", str(SPIN_DURATION_US))
    for name, size in (axis_sizes or {}).items():
        options.add_free_dimension_override_by_name(name, size)
    # With fixed shapes, this optimiser fails on an exported graph, whose tensors have the names that it generates.
    disabled_optimizers = {"MatMulAddFusion"} if axis_sizes else set()
    create_session = partial(
        ort.InferenceSession, path, options, enable_fallback=False, disabled_optimizers=disabled_optimizers
    )
    if not cuda:
        return create_session([CPU_PROVIDER])
    _load_cuda_libraries()
    cuda_options = CUDA_OPTIONS | {"enable_cuda_graph": int(axis_sizes is not None)}
    session = create_session([(CUDA_PROVIDER, cuda_options), CPU_PROVIDER])
    if session.get_providers()[0] != CUDA_PROVIDER:
        # ONNX Runtime selects the CPU without raising. Loading its CUDA library again names a missing dependency.
        for library_path in Path(ort.__file__).parent.glob("capi/*onnxruntime_providers_cuda.*"):
            ctypes.CDLL(str(library_path))
        raise RuntimeError("ONNX Runtime did not create its CUDA provider.")
    return session


def wrap_inputs(inputs: Mapping[str, Array]) -> dict[str, Array | DeviceTensor]:
    """Return `inputs` as a session takes them. An array on a device is shared by DLPack, and must be contiguous."""
    return {
        name: values if isinstance(values, np.ndarray) else ort.OrtValue.from_dlpack(values)
        for name, values in inputs.items()
    }


class Graph:
    """An ONNX file, which is loaded on first use on the device that `settings` select.

    Attributes:
        path: The ONNX file.
        settings: The engine's settings.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self.settings = settings

    def _open_cuda_session(self) -> Session | None:
        """Return a CUDA session, or None if the settings select the CPU or allow the fallback to it."""
        if self.settings.device == "cpu":
            return None
        try:
            return open_session(self.path, self.settings.threads, cuda=True)
        except Exception as error:
            if self.settings.device == "cuda":
                raise SetupError(
                    "device=cuda, but CUDA did not load. It needs an NVIDIA GPU, driver 580 or later, and sonokine's "
                    f"cuda extra; use device=auto to run on the CPU. The cause: {error}",
                    code="cuda_unavailable",
                    field="device",
                ) from error
            # No upload is involved in loading a model, so the message is safe to log.
            log_event(logging.WARNING, "CUDA unavailable; using the CPU", model=self.path.stem, cause=str(error))
            return None

    def _open_cpu_session(self) -> Session:
        try:
            return open_session(self.path, self.settings.threads, cuda=False)
        except Exception as error:
            raise SetupError(f"ONNX Runtime cannot load {self.path}: {error}", code="model_load_failed") from error

    def _open_session(self) -> Session:
        return self._open_cuda_session() or self._open_cpu_session()

    @cached_property
    def session(self) -> Session:
        """The loaded graph."""
        return self._open_session()

    @property
    def device(self) -> str:
        """The device that the graph runs on: "cuda" or "cpu"."""
        return "cuda" if self.session.get_providers()[0] == CUDA_PROVIDER else "cpu"

    @cached_property
    def _replay_cache(self) -> ReplayCache | None:
        if not self.settings.cuda_graphs or self.device != "cuda":
            return None
        open_static_session = partial(open_session, self.path, self.settings.threads, True)
        copy_to_device = partial(ort.OrtValue.ortvalue_from_numpy, device_type="cuda")
        return ReplayCache(self.session, open_static_session, copy_to_device, wrap_inputs)

    def compute_outputs(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run the graph on `inputs`, and return all of its outputs by name."""
        is_large = sum(values.nbytes for values in inputs.values()) > LARGE_INPUT_BYTES
        options = ort.RunOptions()
        if is_large:
            arenas = "cpu:0;gpu:0" if self.device == "cuda" else "cpu:0"
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", arenas)
        with time_stage("infer"):
            if self._replay_cache and not is_large:
                outputs = self._replay_cache.run_graph(inputs)
            else:
                outputs = self.session.run(None, wrap_inputs(inputs), options)
        return {tensor.name: values for tensor, values in zip(self.session.get_outputs(), outputs, strict=True)}


class Model(Graph):
    """A trained network and its card.

    Attributes:
        card: The model's card.
    """

    def __init__(self, card_path: Path, settings: Settings, find_input_names: InputNameLookup) -> None:
        super().__init__(get_model_path(card_path, ".onnx"), settings)
        self.card = ModelCard.read_file(card_path)
        self._find_input_names = partial(find_input_names, self.card.job, self.card.arch)
        self._auxiliary_graphs: dict[Path, Graph] = {}

    def check_files(self) -> None:
        """Raise `SetupError` unless the card describes the ONNX file, and an architecture that is served."""
        if self._find_input_names() is None:
            raise SetupError(
                f"The card of {self.path} has job={self.card.job} and arch={self.card.arch}, which this version does "
                "not serve. Upgrade sonokine.",
                code="unknown_architecture",
            )
        if not self.path.exists() or compute_sha256(self.path) != self.card.sha256:
            raise SetupError(
                f"{self.path} is missing, corrupt, or not the file that its card describes. Copy both again.",
                code="model_checksum_mismatch",
            )

    @override
    def _open_session(self) -> Session:
        self.check_files()
        session = super()._open_session()
        if frozenset(tensor.name for tensor in session.get_inputs()) != self._find_input_names():
            raise SetupError(
                f"{self.path} does not take the inputs of the {self.card.job} model that its card describes.",
                code="model_inputs_mismatch",
            )
        return session

    @property
    def has_cuda_features(self) -> bool:
        """Whether the model's inputs are computed on CUDA too."""
        return self.settings.cuda_features and self.device == "cuda"

    @property
    def identity(self) -> dict[str, str]:
        """The `model` key of a reply."""
        return {"name": self.card.name, "sha256": self.card.sha256, "device": self.device}

    def get_auxiliary_graph(self, path: Path) -> Graph:
        """Return the graph at `path`, which has no trained weights, with this model's settings and lifetime."""
        return self._auxiliary_graphs.setdefault(path, Graph(path, self.settings))
