"""The part of the strain network that resolves layers about as thin as one cell.

A thin layer hardly shows in the noise of one cell, but it extends laterally. The axial strain is therefore measured
again on half-cell rows, averaged over lateral windows, and a learnt gate accepts it where it shows a layer.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sonokine_training.networks.fields import CELL_HEIGHT
from sonokine_training.networks.layers import (
    AXIAL_DIM,
    box_filter,
    compress_range,
    compute_derivative,
    initialize_to_zero,
)
from sonokine_training.networks.precision import Float32Conv2d
from sonokine_training.networks.strain.format_1.measurement import HALF_CELL_ROWS, Measurement

WINDOW_WIDTHS = (3, 7, 21)  # in cells; each window is applied to the result of the one before
WEIGHT_FLOOR = 0.1  # shrinks the residual to zero where there is no information
MAX_GAIN = 1.5
GATE_SLOPE = 12
GATE_OFFSET = -12  # closes the gates while the head's weights are zero


def measure_layer_innovations(measurement: Measurement, displacement: Tensor, strain: Tensor) -> Tensor:
    """Return the measured axial strain minus `strain` for each window, shape (batch, window, 2 × row, column).

    Args:
        measurement: The residual motion under `displacement`.
        displacement: The axial displacement that aligned the frames, shape (batch, 1, row, column).
        strain: The updated axial strain, same shape.
    """
    row_spacing = CELL_HEIGHT / HALF_CELL_ROWS[0]
    displacement, strain = F.interpolate(
        torch.cat([displacement, strain], 1), scale_factor=HALF_CELL_ROWS, mode="bilinear"
    ).split(1, 1)
    mismatch = compute_derivative(displacement, AXIAL_DIM) / row_spacing - strain
    maps = torch.cat([measurement.half_cell_phase, mismatch], 1)
    averages = []
    for width in WINDOW_WIDTHS:
        maps = box_filter(maps, (1, width))
        averages.append(maps.split(1, 1))
    weight, weighted_residual, mismatch = (torch.cat(windows, 1) for windows in zip(*averages, strict=True))
    residual = weighted_residual / (F.relu(weight) + WEIGHT_FLOOR)
    return compute_derivative(residual, AXIAL_DIM) / row_spacing + mismatch


class ThinLayerHead(nn.Module):
    """Turns the result of `measure_layer_innovations` into features, and then into a correction of the axial strain.

    Args:
        width: The number of feature channels.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        window_count = len(WINDOW_WIDTHS)
        self.projection = initialize_to_zero(nn.Conv2d(2 * window_count, width, (2, 1), stride=(2, 1)))
        self.gate = initialize_to_zero(Float32Conv2d(width, window_count, 1))

    def encode_innovations(self, innovations: Tensor, noise: Tensor, strain_scale: Tensor) -> Tensor:
        """Return features on cells, from the innovations relative to the frame's noise and to its mean strain."""
        return self.projection(compress_range(torch.cat([innovations * (8 / noise), innovations / strain_scale], 1)))

    def compute_correction(self, features: Tensor, innovations: Tensor) -> Tensor:
        """Return the change to the axial strain, shape (batch, 1, 2 × row, 2 × column)."""
        gains = MAX_GAIN * torch.sigmoid(GATE_SLOPE * self.gate(features).contiguous() + GATE_OFFSET)
        accepted = F.interpolate(gains, scale_factor=HALF_CELL_ROWS, mode="bilinear") * innovations
        return F.interpolate(accepted.sum(1, keepdim=True), scale_factor=(1.0, 2.0), mode="bilinear")
