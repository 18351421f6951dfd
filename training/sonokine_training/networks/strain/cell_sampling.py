"""Maps with several points in each cell, which are stored as channels: each map's points are adjacent, in row order.

In this layout, upsampling and pooling are convolutions, and sampling is a deformable convolution. ONNX Runtime runs
those several times as fast as `DepthToSpace` and `GridSample`.
"""

import math
from typing import Any, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.precision import disable_autocast
from sonokine_training.networks.strain.operators import FixedFilter

DEFORMABLE_CONVOLUTION_OPSET = 19

type Shape = tuple[int, int]


def list_point_indices(point_shape: Shape) -> Tensor:
    """Return the row and the column of each point within its cell, shape (point, 2)."""
    return torch.cartesian_prod(*map(torch.arange, point_shape))


def list_point_positions(point_shape: Shape) -> Tensor:
    """Return each point's axial and lateral distance from its cell's centre, in cells, shape (point, 2)."""
    return (list_point_indices(point_shape) + 0.5) / torch.tensor(point_shape) - 0.5


def build_interpolation_kernels(point_shape: Shape) -> Tensor:
    """Return the bilinear weights of the 3×3 cells around each point, shape (point, 3, 3)."""
    weights = (1 - (list_point_positions(point_shape)[..., None] - torch.arange(-1, 2)).abs()).clamp(min=0)
    return weights[:, 0, :, None] * weights[:, 1, None]


def create_gathering_filter(kernel: Tensor, point_shape: Shape) -> FixedFilter:
    """Return the filter that applies `kernel`, of odd size, to dense maps, and stores the result by cell."""
    last_row, last_column = (count - 1 for count in point_shape)
    shifted_kernels = [
        F.pad(kernel, (column, last_column - column, row, last_row - row))
        for row, column in list_point_indices(point_shape).tolist()
    ]
    return FixedFilter(torch.stack(shifted_kernels, 1).flatten(0, 1), stride=point_shape)


class PointScattering(nn.Module):
    """Converts `map_count` maps from cells of `point_shape` points to dense maps, as `F.pixel_shuffle` does."""

    kernel: Tensor

    def __init__(self, map_count: int, point_shape: Shape) -> None:
        super().__init__()
        self.map_count = map_count
        self.point_shape = point_shape
        kernel = torch.eye(math.prod(point_shape)).view(-1, 1, *point_shape).repeat(map_count, 1, 1, 1)
        self.register_buffer("kernel", kernel, persistent=False)

    @override
    def forward(self, maps: Tensor) -> Tensor:
        with disable_autocast(maps.device):
            return F.conv_transpose2d(maps, self.kernel, stride=self.point_shape, groups=self.map_count)


class _DeformableSampling(torch.autograd.Function):
    """`CellSampler` as one ONNX node, whose weights are an identity. It is only traced, so `forward` gives a shape."""

    @staticmethod
    @override
    def forward(ctx: Any, image: Tensor, offsets: Tensor, identity: Tensor, stride: Shape, dilation: Shape) -> Tensor:
        return offsets[:, :1] * identity.sum((1, 2, 3))[:, None, None]

    @staticmethod
    def symbolic(graph: Any, image: Any, offsets: Any, identity: Any, stride: Shape, dilation: Shape) -> Any:
        """Add the node to an exported graph. torch looks this method up by its name."""
        return graph.op("DeformConv", image, identity, offsets, strides_i=stride, dilations_i=dilation)


class CellSampler(nn.Module):
    """Samples an image bilinearly, with zeros outside it, near the taps of a convolution without padding.

    Args:
        channel_count: The image's.
        point_shape: The rows and columns of taps in each cell.
        stride: The image's pixels per cell.
        margin: The pixels by which the image extends beyond the cells on each side. Two taps span both margins.

    Attributes:
        taps: Each tap's row and column, in pixels from its cell's first, shape (point, 2).
    """

    taps: Tensor
    identity: Tensor

    def __init__(self, channel_count: int, point_shape: Shape, stride: Shape = (1, 1), margin: int = 0) -> None:
        super().__init__()
        self.stride = stride
        self.margin = margin
        self.dilation = max(1, 2 * margin)
        identity = torch.eye(channel_count * math.prod(point_shape)).view(-1, channel_count, *point_shape)
        self.register_buffer("identity", identity, persistent=False)
        self.register_buffer("taps", self.dilation * list_point_indices(point_shape), persistent=False)

    @override
    def forward(self, image: Tensor, offsets: Tensor) -> Tensor:
        """Return shape (batch, channel × point, row, column).

        Args:
            image: Shape (batch, channel, stride × row + 2 × margin, stride × column + 2 × margin). Except in an
                exported graph, it may cover that area at any other resolution.
            offsets: For each point, its axial and then its lateral distance from its tap, in pixels. The shape is
                (batch, point × 2, row, column).
        """
        if torch.onnx.is_in_onnx_export():
            return _DeformableSampling.apply(image, offsets, self.identity, self.stride, (self.dilation,) * 2)
        batch_size, _, row_count, column_count = offsets.shape
        row_stride, column_stride = self.stride
        rows, columns = (offsets.unflatten(1, (-1, 2)) + self.taps[..., None, None]).unbind(2)
        rows = rows + row_stride * torch.arange(row_count, device=offsets.device)[:, None]
        columns = columns + column_stride * torch.arange(column_count, device=offsets.device)
        y = (2 * rows + 1) / (row_stride * row_count + 2 * self.margin) - 1
        x = (2 * columns + 1) / (column_stride * column_count + 2 * self.margin) - 1
        samples = F.grid_sample(image, torch.stack([x, y], -1).flatten(1, 2), align_corners=False)
        return samples.reshape(batch_size, -1, row_count, column_count)
