"""MPWC-Net++ with its published layers, and the bi-directional flow of Tehrani et al.

Two normalizations without weights are added, because they shorten training from weeks to minutes: the features are
standardized across their channels, and the decoder reads the flow relative to its local mean.
"""

from itertools import pairwise, product
from typing import NamedTuple, override

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import AXIAL, LATERAL
from sonokine_training.networks.layers import box_filter, compress_range, warp_image
from sonokine_training.networks.migrations import FORMAT_1_NAMES, register_addition_migration, register_key_migration
from sonokine_training.networks.precision import promote_to_float32
from sonokine_training.networks.widening import InputGroups, copy_widened_weights

INPUT_CHANNEL_COUNT = 3
FLOW_CHANNEL_COUNT = 2
PYRAMID_STRIDES = (2, 1, 2, 2, 2, 2)
FIRST_KERNEL_SIZE = (5, 3)
DECODED_LEVEL_COUNT = 5  # the coarsest stages of the pyramid
SEARCH_RADIUS = 5  # of the cost volume, in a level's pixels
SEARCH_SIDE = 2 * SEARCH_RADIUS + 1
COST_CHANNEL_COUNT = SEARCH_SIDE**2
PROJECTION_WIDTH = 32  # every level's features are projected to this width, so that one decoder serves them all
CONTEXT_DILATIONS = (1, 2, 4, 8, 16, 1)
LEAKY_RELU_SLOPE = 0.1
FLOW_HEAD_STD = 1e-3
FEATURE_SD = 2  # after standardization, so that a cost is 4 times a correlation coefficient
FLOW_MEAN_WINDOW_SIDE = 15  # in a level's pixels
FLOW_DEVIATION_GAIN = 8  # deviations of hundredths of a pixel decide the strain
ALIGNMENT = 8  # tensor cores need channel counts and matrix sides that are multiples of this


class MpwcWidths(NamedTuple):
    """The filter counts of the pyramid's stages, of the densely connected decoder, and of the context network."""

    pyramid: tuple[int, ...]
    dense: tuple[int, ...]
    context: tuple[int, ...]


PUBLISHED_WIDTHS = MpwcWidths((16, 32, 64, 96, 128, 196), (128, 128, 96, 64, 32), (128, 128, 128, 96, 64, 32))
# Each stage's width divides the published one, so that widening preserves the means over its channels.
NARROW_WIDTHS = MpwcWidths((16, 32, 32, 32, 64, 49), (32, 32, 24, 8, 8), (24, 24, 24, 24, 24, 24))


def _is_exporting() -> bool:
    return bool(torch.jit.is_tracing())  # type: ignore[attr-defined]


class _AlignedConv2d(nn.Conv2d):
    """A convolution that ignores the trailing channels which `_concatenate_aligned` appends."""

    @override
    def forward(self, input: Tensor) -> Tensor:
        if _is_exporting() or input.shape[1] == self.in_channels:
            return super().forward(input)
        weight = F.pad(self.weight, (0, 0, 0, 0, 0, input.shape[1] - self.in_channels))
        return self._conv_forward(input, weight, self.bias)


def _concatenate_aligned(maps: list[Tensor], dtype: torch.dtype) -> Tensor:
    """Concatenate `maps` as `dtype`. Except in an exported graph, append zeros up to a multiple of ALIGNMENT."""
    if _is_exporting():
        return torch.cat(maps, 1)
    padding_count = -sum(values.shape[1] for values in maps) % ALIGNMENT
    maps = [*maps[:-1], F.pad(maps[-1], (0, 0, 0, 0, 0, padding_count))]
    return torch.cat([values.to(dtype).contiguous(memory_format=torch.channels_last) for values in maps], 1)


def _build_conv_block(
    in_channels: int, out_channels: int, kernel_size: tuple[int, int] = (3, 3), stride: int = 1, dilation: int = 1
) -> nn.Module:
    padding = (dilation * (kernel_size[0] // 2), dilation * (kernel_size[1] // 2))
    convolution = _AlignedConv2d(in_channels, out_channels, kernel_size, stride, padding, dilation)
    nn.init.kaiming_normal_(convolution.weight, LEAKY_RELU_SLOPE)
    if dilation > 1:
        # A small training crop never reaches the outer taps, so they start at zero. The factor keeps the variance.
        centre_tap = F.pad(torch.ones(1, 1), (1, 1, 1, 1))
        convolution.weight.data *= 3 * centre_tap
    return nn.Sequential(convolution, nn.LeakyReLU(LEAKY_RELU_SLOPE, inplace=True))


class _FlowHead(_AlignedConv2d):
    """A linear output. Its gain stops one optimiser step on thousands of inputs from moving the flow by pixels."""

    def __init__(self, in_channels: int) -> None:
        super().__init__(in_channels, FLOW_CHANNEL_COUNT, kernel_size=3, padding=1)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=FLOW_HEAD_STD)

    @override
    def forward(self, input: Tensor) -> Tensor:
        return promote_to_float32(super().forward(input)) / self.in_channels**0.5


def upsample_flow(flow: Tensor) -> Tensor:
    """Return `flow`, shape (batch, 2, row, column), on the next finer level and in that level's pixels."""
    return 2 * F.interpolate(flow, scale_factor=2.0, mode="bilinear")


def _standardize_features(features: Tensor, width: int) -> Tensor:
    return FEATURE_SD * F.layer_norm(features.permute(0, 2, 3, 1), (width,)).permute(0, 3, 1, 2)


def _correlate_by_shifts(reference: Tensor, target: Tensor) -> Tensor:
    """One product for each shift, which exports with dynamic shapes but takes thousands of kernels to train."""
    diameter = 2 * SEARCH_RADIUS
    padded = F.pad(target, (SEARCH_RADIUS,) * 4)
    # The windows end relative to the border, so that the exported graph needs no shape arithmetic.
    windows = [slice(offset, offset - diameter) for offset in range(diameter)]
    windows.append(slice(diameter, None))
    costs = [(reference * padded[:, :, rows, columns]).mean(1) for rows, columns in product(windows, windows)]
    return torch.stack(costs, 1)


def _correlate_by_matrix_product(reference: Tensor, target: Tensor) -> Tensor:
    """Correlate all columns of each pair of rows, and keep the diagonals within SEARCH_RADIUS."""
    _, channel_count, _, column_count = reference.shape
    padded_count = column_count + 2 * SEARCH_RADIUS
    padded_count += -padded_count % ALIGNMENT
    padding = (0, 0, SEARCH_RADIUS, padded_count - column_count - SEARCH_RADIUS, SEARCH_RADIUS, SEARCH_RADIUS)
    target_rows = F.pad(target.permute(0, 2, 3, 1), padding).unfold(1, SEARCH_SIDE, 1).permute(0, 1, 4, 3, 2)
    reference_rows = reference.permute(0, 2, 3, 1)[:, :, None] / channel_count
    products = reference_rows @ target_rows  # (batch, row, row shift, column, padded column)
    diagonals = products.flatten(3).unfold(3, SEARCH_SIDE, padded_count + 1)  # the last axis is the column shift
    return diagonals.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


def compute_cost_volume(reference: Tensor, target: Tensor) -> Tensor:
    """Correlate two feature maps at every shift within `SEARCH_RADIUS`.

    Args:
        reference: Shape (batch, channel, row, column).
        target: Same shape.

    Returns:
        Shape (batch, `COST_CHANNEL_COUNT`, row, column), with the shifts in row-major order.
    """
    correlate = _correlate_by_shifts if _is_exporting() else _correlate_by_matrix_product
    return F.leaky_relu(correlate(reference, target), LEAKY_RELU_SLOPE)


class MpwcNet(nn.Module):
    """A feature pyramid, and one flow decoder that is applied at each level, from coarse to fine.

    Under autocast the convolutions and the cost volumes run in half precision; warps and the flow stay float32.

    Attributes:
        is_normalized: Whether the two normalizations apply. It is False for weights that were trained without them,
            which lack the buffer `normalization_flag`.
    """

    OUTPUTS = ("displacement",)

    normalization_flag: Tensor

    def __init__(self, widths: MpwcWidths = PUBLISHED_WIDTHS) -> None:
        super().__init__()
        self.widths = widths
        self.pyramid = nn.ModuleList()
        in_channels = INPUT_CHANNEL_COUNT
        for index, (width, stride) in enumerate(zip(widths.pyramid, PYRAMID_STRIDES, strict=True)):
            kernel_size = FIRST_KERNEL_SIZE if index == 0 else (3, 3)
            strided_block = _build_conv_block(in_channels, width, kernel_size, stride)
            self.pyramid.append(nn.Sequential(strided_block, _build_conv_block(width, width)))
            in_channels = width

        decoded_widths = reversed(widths.pyramid[-DECODED_LEVEL_COUNT:])
        self.feature_projections = nn.ModuleList(
            _build_conv_block(width, PROJECTION_WIDTH, (1, 1)) for width in decoded_widths
        )

        self.dense = nn.ModuleList()
        dense_channels = COST_CHANNEL_COUNT + PROJECTION_WIDTH + FLOW_CHANNEL_COUNT
        for width in widths.dense:
            self.dense.append(_build_conv_block(dense_channels, width))
            dense_channels += width
        self.residual = _FlowHead(dense_channels)

        self.context = nn.Sequential()
        channel_pairs = pairwise((dense_channels + FLOW_CHANNEL_COUNT, *widths.context))
        for (in_channels, out_channels), dilation in zip(channel_pairs, CONTEXT_DILATIONS, strict=True):
            self.context.append(_build_conv_block(in_channels, out_channels, dilation=dilation))
        self.context.append(_FlowHead(widths.context[-1]))

        self.is_normalized = True
        self.register_buffer("normalization_flag", torch.ones(()))
        register_key_migration(self, FORMAT_1_NAMES["mpwc"])
        register_addition_migration(self, ["normalization_flag"])
        self.register_load_state_dict_post_hook(MpwcNet._read_normalization_flag)

    def _read_normalization_flag(self, _incompatible_keys: object) -> None:
        """Copy the buffer to the host once, so that no forward pass waits for the device."""
        self.is_normalized = bool(self.normalization_flag)

    def _encode_flow(self, flow: Tensor) -> Tensor:
        """Return the flow as the decoder reads it. In bfloat16, a flow of 20 pixels would have steps of 0.125."""
        if not self.is_normalized:
            return flow
        flow = flow.contiguous()
        local_mean = box_filter(box_filter(flow, (FLOW_MEAN_WINDOW_SIDE, 1)), (1, FLOW_MEAN_WINDOW_SIDE))
        return compress_range(FLOW_DEVIATION_GAIN * (flow - local_mean))

    def _list_input_groups(self) -> InputGroups:
        widths = [COST_CHANNEL_COUNT + PROJECTION_WIDTH + FLOW_CHANNEL_COUNT]
        groups = {}
        for index, width in enumerate(self.widths.dense):
            groups[f"dense.{index}.0.weight"] = widths
            widths = [width, *widths]
        return groups | {"residual.weight": widths, "context.0.0.weight": [*widths, FLOW_CHANNEL_COUNT]}

    def create_wide_copy(self) -> MpwcNet:
        """Return a network of the published widths, on the CPU, that computes the same function."""
        wide = MpwcNet()
        copy_widened_weights(self, wide, self._list_input_groups(), wide._list_input_groups())
        for narrow_head, wide_head in zip(self.modules(), wide.modules(), strict=True):
            if isinstance(narrow_head, _FlowHead) and isinstance(wide_head, _FlowHead):  # its gain depends on its width
                for parameter in wide_head.parameters():
                    parameter.data *= (wide_head.in_channels / narrow_head.in_channels) ** 0.5
        return wide

    def extract_features(self, frames: Tensor) -> list[Tensor]:
        """Return the features of `frames`, shape (frame, 3, sample, line), at each decoded level from the coarsest."""
        features = frames.contiguous(memory_format=torch.channels_last)
        levels: list[tuple[Tensor, int]] = []
        for stage, width in zip(self.pyramid, self.widths.pyramid, strict=True):
            features = stage(features)
            levels.insert(0, (features, width))
        decoded_levels = levels[:DECODED_LEVEL_COUNT]
        return [_standardize_features(maps, width) if self.is_normalized else maps for maps, width in decoded_levels]

    def refine_flow(self, level: int, first: Tensor, warped: Tensor, flow: Tensor) -> tuple[Tensor, Tensor]:
        """Apply the shared decoder at one level.

        Args:
            level: The level's index; 0 is the coarsest.
            first: The reference frame's features, shape (batch, channel, row, column).
            warped: The target frame's features, warped by `flow`, same shape.
            flow: Axial and lateral displacement in the level's pixels, shape (batch, 2, row, column).

        Returns:
            The refined flow, and the cost volume that it was computed from.
        """
        cost_volume = compute_cost_volume(first, warped)
        projected = self.feature_projections[level](first)
        features = _concatenate_aligned([cost_volume, projected, self._encode_flow(flow)], projected.dtype)
        for block in self.dense:
            features = torch.cat([block(features), features], 1)
        flow = flow + self.residual(features)
        unpadded = features[:, : self.residual.in_channels]
        flow = flow + self.context(_concatenate_aligned([unpadded, self._encode_flow(flow)], features.dtype))
        return flow, cost_volume

    @override
    def forward(self, frames: Tensor, directions: Tensor) -> Tensor:
        """Return axial and lateral displacement, in samples and lines.

        Args:
            frames: One pair as `sonokine.elastography.estimators.mpwc` prepares it, shape (2, 3, sample, line);
                or a batch of pairs, shape (batch, 2, 3, sample, line).
            directions: The indices of the frames to start from: [0] is forward, and [0, 1] is both directions.

        Returns:
            Shape (direction, 2, sample, line), with a leading batch axis if `frames` has one.
        """
        is_batched = frames.dim() == 5
        if not is_batched:
            return self._estimate_flow(frames, directions, 1 - directions)
        pair_offsets = 2 * torch.arange(len(frames), device=frames.device)[:, None]
        reference_indices = (pair_offsets + directions).flatten()
        target_indices = (pair_offsets + 1 - directions).flatten()
        flow = self._estimate_flow(frames.flatten(0, 1), reference_indices, target_indices)
        return flow.unflatten(0, (len(frames), len(directions)))

    def _estimate_flow(self, frames: Tensor, reference_indices: Tensor, target_indices: Tensor) -> Tensor:
        """Return the flow between the indexed frames. Each frame's pyramid is computed once, for both directions."""
        pyramid = self.extract_features(frames)
        flow = promote_to_float32(torch.zeros_like(pyramid[0][reference_indices, :FLOW_CHANNEL_COUNT]))
        for level, features in enumerate(pyramid):
            warped = warp_image(features[target_indices], flow[:, AXIAL], flow[:, LATERAL])
            flow, _ = self.refine_flow(level, features[reference_indices], warped, flow)
            flow = upsample_flow(flow)
        return flow
