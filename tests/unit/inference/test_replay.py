"""The replay of recurring shapes. On the CPU this covers the static sessions and their bindings, but no capture."""

import numpy as np
import onnx
import pytest

from sonokine.inference.replay import MAX_SHAPE_COUNT, MIN_RUN_COUNT, ReplayCache
from sonokine.inference.session import open_session, ort, wrap_inputs


@pytest.fixture
def graph_path(tmp_path):
    text = '<ir_version: 8, opset_import: ["" : 18]> negate (float[size] x) => (float[size] y) { y = Neg(x) }'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "negate.onnx")
    return tmp_path / "negate.onnx"


def run_sizes(graph_path, sizes, can_capture=True):
    """Check the output for an input of each of `sizes`, and return the axis sizes of each attempted capture."""
    captures = []

    def open_static_session(axis_sizes):
        captures.append(axis_sizes)
        if not can_capture:
            raise RuntimeError("A node has no CUDA kernel.")
        return open_session(graph_path, 1, False, axis_sizes)

    cache = ReplayCache(
        open_session(graph_path, 1, False), open_static_session, ort.OrtValue.ortvalue_from_numpy, wrap_inputs
    )
    inputs = [np.full(size, index, np.float32) for index, size in enumerate(sizes)]
    outputs = [cache.run_graph({"x": values}) for values in inputs]
    for values, [negated] in zip(inputs, outputs, strict=True):
        np.testing.assert_array_equal(negated, -values)
    return captures


@pytest.mark.parametrize("can_capture", [True, False])
def test_recurring_shape_is_captured_once_and_each_input_gets_its_own_output(graph_path, can_capture):
    assert run_sizes(graph_path, [5, 7, *[5] * (MIN_RUN_COUNT + 2)], can_capture) == [{"size": 5}]


def test_shapes_that_keep_changing_are_never_captured(graph_path):
    assert run_sizes(graph_path, [*range(1, MAX_SHAPE_COUNT + 2)] * MIN_RUN_COUNT) == []
