"""Export from torch to ONNX, with dynamic shapes."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from sonokine.inference.session import CPU_PROVIDER, ort

DEFAULT_OPSET = 18


def export_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    output_names: tuple[str, ...],
    dynamic_axes: dict[str, list[int]],
    path: Path,
    opset: int = DEFAULT_OPSET,
) -> None:
    """Write `network` as one self-contained ONNX file.

    The network is traced. The default exporter proves every size symbolically, which takes minutes on the strain
    network.

    Args:
        network: The network, on the CPU.
        inputs: Example inputs by ONNX name, in the order of the arguments of `forward`.
        output_names: The ONNX names of the outputs.
        dynamic_axes: The axes of each input and output whose size may vary.
        path: The file to write.
        opset: The version of ONNX's operator set.
    """
    axis_names = {name: {axis: f"{name}_{axis}" for axis in axes} for name, axes in dynamic_axes.items()}
    traced_graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            traced_graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(output_names),
            dynamic_axes=axis_names,
            opset_version=opset,
            dynamo=False,
        )
    # Folding constants now halves the load time at every start. This optimisation level suits any device.
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    ort.InferenceSession(traced_graph.getvalue(), options, [CPU_PROVIDER])
    model = onnx.load(path)
    del model.opset_import[1:]  # ONNX Runtime lists its own domains, even if they are unused
    onnx.checker.check_model(model)
    onnx.save(model, path)
