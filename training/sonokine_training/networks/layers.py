"""Layers and tensor operations that the networks share. All of them export to ONNX operators with CUDA kernels.

A map is a tensor of shape (batch, channel, row, column). Rows run along depth (axial), and columns across it (lateral).
"""

from functools import cache
from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.precision import promote_to_float32

AXIAL_DIM = 2
LATERAL_DIM = 3
# ONNX Runtime keeps its fast blocked layout between convolutions only if the channel count is a multiple of this.
CHANNEL_MULTIPLE = 4
OUTPUT_LAYER_STD = 0.02


class ResidualBlock(nn.Module):
    """Two 3×3 convolutions with a skip connection. `dilation` applies to the first."""

    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.conv2 = nn.Conv2d(width, width, 3, padding=1)

    @override
    def forward(self, features: Tensor) -> Tensor:
        hidden = F.relu(self.conv1(features))
        return features + self.conv2(hidden)


class InputProjection(nn.Conv2d):
    """A 1×1 convolution over a list of maps, concatenated along their channels.

    The input is padded to `CHANNEL_MULTIPLE` channels with copies of its first channel, which get zero weight.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size=1)

    @override
    def forward(self, maps: list[Tensor]) -> Tensor:  # type: ignore[override]
        padding_count = -self.in_channels % CHANNEL_MULTIPLE
        padding = [maps[0][:, :1]] * padding_count
        stacked = torch.cat(maps + padding, 1).contiguous(memory_format=torch.channels_last)
        padded_weight = torch.cat([self.weight, 0 * self.weight[:, :padding_count]], 1)
        return F.conv2d(stacked, padded_weight, self.bias)


def initialize_to_zero[ModuleT: nn.Module](module: ModuleT) -> ModuleT:
    """Set every parameter of `module` to zero, and return it."""
    for parameter in module.parameters():
        nn.init.zeros_(parameter)
    return module


def build_normalized_convolution(
    in_channels: int, out_channels: int, kernel_size: int = 3, stride: int = 1
) -> nn.Sequential:
    """Return a convolution with batch normalisation, which the export folds into it, and a ReLU."""
    padding = (kernel_size - 1) // 2
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


def build_output_layer(in_features: int, out_features: int) -> nn.Linear:
    """Return a linear layer whose initial output is close to zero."""
    layer = nn.Linear(in_features, out_features)
    nn.init.normal_(layer.weight, std=OUTPUT_LAYER_STD)
    nn.init.zeros_(layer.bias)
    return layer


def build_mlp(in_features: int, hidden_features: int, out_features: int, small_output: bool = True) -> nn.Sequential:
    """Return a perceptron with one hidden layer. With `small_output`, its initial output is close to zero."""
    build_last_layer = build_output_layer if small_output else nn.Linear
    last_layer = build_last_layer(hidden_features, out_features)
    return nn.Sequential(nn.Linear(in_features, hidden_features), nn.ReLU(inplace=True), last_layer)


@cache
def create_channel_constant(values: tuple[float, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return `values` with shape (1, channel, 1, 1). The result is cached, so callers must not modify it."""
    return torch.tensor(values, dtype=dtype, device=device).view(1, -1, 1, 1)


def scale_channels(maps: Tensor, *factors: float) -> Tensor:
    """Multiply each channel by its factor, in one operator. A map of one channel gives a channel for each factor."""
    # The constant is cached, because copying it to a GPU would wait for all queued kernels.
    return maps * create_channel_constant(factors, maps.dtype, maps.device)


def compress_range(values: Tensor) -> Tensor:
    """Compress `values` linearly near zero and by a square root far from it, to carry both noise and edges."""
    return values / torch.sqrt(1 + values.abs())


def average_over_dims(values: Tensor, weight: Tensor, dims: tuple[int, ...]) -> Tensor:
    """Return the weighted mean of `values` over `dims`, which are kept with size 1. It is 0 where no weight is."""
    return (values * weight).sum(dims, keepdim=True) / (weight.sum(dims, keepdim=True) + 1e-6)


def compute_frame_mean(maps: Tensor) -> Tensor:
    """Return the spatial mean of each map, shape (batch, channel, 1, 1)."""
    return maps.mean((AXIAL_DIM, LATERAL_DIM), keepdim=True)


def compute_weighted_mean(maps: Tensor, weight: Tensor) -> Tensor:
    """Return the weighted spatial mean of each map, shape (batch, channel, 1, 1)."""
    return compute_frame_mean(maps * weight) / (compute_frame_mean(weight) + 1e-9)


def box_filter(maps: Tensor, size: tuple[int, int] = (3, 3)) -> Tensor:
    """Return the mean over a window of `size` (rows, columns) at each point. The window is cropped at the borders."""
    padding = (size[0] // 2, size[1] // 2)
    return F.avg_pool2d(maps, size, stride=1, padding=padding, count_include_pad=False)


def pad_linearly(maps: Tensor, dim: int) -> Tensor:
    """Pad both ends of `dim` (`AXIAL_DIM` or `LATERAL_DIM`) with one linearly extrapolated point."""
    padding = (0, 0, 1, 1) if dim == AXIAL_DIM else (1, 1, 0, 0)
    return 2 * F.pad(maps, padding, "replicate") - F.pad(maps, padding, "reflect")


def upsample_bilinear(maps: Tensor, factor: tuple[int, int] = (2, 2)) -> Tensor:
    """Upsample by `factor` (rows, columns), extrapolating so that a linear ramp stays linear at the borders."""
    row_factor, column_factor = factor
    padded = pad_linearly(pad_linearly(maps, AXIAL_DIM), LATERAL_DIM)
    upsampled = F.interpolate(padded, scale_factor=(float(row_factor), float(column_factor)), mode="bilinear")
    return upsampled[:, :, row_factor:-row_factor, column_factor:-column_factor]


def compute_derivative(maps: Tensor, dim: int) -> Tensor:
    """Differentiate along `dim` (`AXIAL_DIM` or `LATERAL_DIM`) by central differences, one-sided at the ends."""
    if dim == AXIAL_DIM:
        return box_filter(maps[:, :, 1:] - maps[:, :, :-1], (2, 1))
    return box_filter(maps[..., 1:] - maps[..., :-1], (1, 2))


def warp_image(image: Tensor, axial: Tensor, lateral: Tensor, outside: str = "zeros") -> Tensor:
    """Sample `image` bilinearly at each point of a grid plus its displacement.

    Args:
        image: Shape (batch, channel, any, any). It covers the same area as the grid, at any resolution.
        axial: Axial displacement in grid steps, shape (batch, 1, row, column).
        lateral: Lateral displacement, likewise.
        outside: The `padding_mode` of `grid_sample`: "zeros" or "border".

    Returns:
        Shape (batch, channel, row, column); float32 under autocast too.
    """
    row_count, column_count = axial.shape[2:]
    y = torch.arange(row_count, device=axial.device, dtype=axial.dtype)[:, None] + 0.5
    x = torch.arange(column_count, device=axial.device, dtype=axial.dtype) + 0.5
    normalized_x = (lateral[:, 0] + x) * 2 / column_count - 1
    normalized_y = (axial[:, 0] + y) * 2 / row_count - 1
    grid = torch.stack([normalized_x, normalized_y], -1)
    return F.grid_sample(promote_to_float32(image), grid, padding_mode=outside, align_corners=False)
