"""Halving the size of an ONNX file."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MIN_KERNEL_RANK = 4


def store_weights_as_float16(path: Path) -> None:
    """Rewrite the convolution kernels of the file at `path` as float16, each followed by a cast to float32.

    ONNX Runtime folds the casts when it loads the file, so the graph still computes in float32.
    """
    model = onnx.load(path)
    casts = []
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) >= MIN_KERNEL_RANK:
            stored_name = f"{tensor.name}.float16"
            casts.append(helper.make_node("Cast", [stored_name], [tensor.name], to=TensorProto.FLOAT))
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), stored_name))
    for cast in casts:
        model.graph.node.insert(0, cast)
    onnx.checker.check_model(model)
    onnx.save(model, path)
