"""Arithmetic on complex baseband frames, and the constants of the measurement of motion between them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from sonokine_training.networks.layers import warp_image

EPSILON = 1e-9
# A central difference underestimates the derivative of speckle at this sampling; this gain compensates.
DIFFERENCE_GAIN = 0.85
COHERENCE_CEILING = 1.002  # stands for 1 in `1 - coherence`, to keep it positive
UNIT_NOISE_PERIODS = 0.08  # the axial error of a cell whose information is 1
ENVELOPE_WEIGHT_GAIN = 2.5
LEAST_SQUARES_RIDGE = 0.02
MAX_SPECKLE_BIAS_GAIN = 3


class ComplexMap(NamedTuple):
    """A complex map as two real ones, since ONNX has no complex arithmetic."""

    real: Tensor
    imaginary: Tensor

    def compute_power(self) -> Tensor:
        """Return the squared magnitude."""
        return self.real * self.real + self.imaginary * self.imaginary

    def correlate_with(self, other: ComplexMap) -> ComplexMap:
        """Return conj(self) × `other`."""
        real = self.real * other.real + self.imaginary * other.imaginary
        imaginary = self.real * other.imaginary - self.imaginary * other.real
        return ComplexMap(real, imaginary)


def compute_phase_shift(phasor: ComplexMap) -> Tensor:
    """Return minus the angle of a unit `phasor`, in periods, by a rational arctangent: Atan has no CUDA kernel."""
    return phasor.imaginary / (2 + phasor.real) * (-3 / (2 * math.pi))


def shift_carrier(baseband: Tensor, phase: Tensor) -> ComplexMap:
    """Return `baseband`, with the real and then the imaginary channels, times exp(-i × `phase`)."""
    return ComplexMap(torch.cos(phase), torch.sin(phase)).correlate_with(
        ComplexMap(*baseband.split(int(phase.shape[1]), 1))
    )


def warp_baseband(baseband: Tensor, displacement: Tensor) -> Tensor:
    """Warp a baseband frame as its RF would be: interpolate it, then apply the carrier's phase shift.

    Args:
        baseband: Real and imaginary parts at any resolution, shape (batch, 2, any, any).
        displacement: Axial and lateral displacement in grid steps, shape (batch, 2, row, column).

    Returns:
        Real and imaginary parts, shape (batch, 2, row, column).
    """
    axial, lateral = displacement.split(1, 1)
    return torch.cat(list(shift_carrier(warp_image(baseband, axial, lateral), -2 * math.pi * axial)), 1)
