"""Cheap augmentations of a simulated sweep, which stop the network from memorising each body's motion."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sonokine.core.arrays import Array
from sonokine.freehand.correlation import LAGS
from sonokine.freehand.filter_bank import COVERAGE_CHANNEL, FILTER_SIDES, FINE_LATERAL, PATCH_GRID_SHAPE
from sonokine_training.freehand.samples import SweepArrays
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform

PER_STEP_NAMES = ("correlation", "appearance", "in_plane", "steps")  # The arrays whose first axis is the step.

REGION_SIZE_TOLERANCE = 0.02  # Beyond it, the patches of two regions do not cover the same tissue.
RATE_CHANGE_RANGE = (0.2, 0.8)  # fractions of the sweep

LOG_SCALE_SD = 0.08
APPEARANCE_OFFSET_SD = 0.13
APPEARANCE_DEPTH_GRADIENT_SD = 0.07
APPEARANCE_PATCH_NOISE_SD = 0.1
CORRELATION_LOSS_SD = 0.04
CORRELATION_LOSS_PROBABILITY = 0.6
# Relative to the other filters, the finest detail of a real arm decorrelates faster than the simulator's: its
# correlation is about the simulator's to the power 1.3.
FINE_EXPONENT_RANGE = (1, 1.7)
FINE_EXPONENT_PROBABILITY = 0.6
MIN_SIGNIFICANT_CORRELATION = 0.1  # smaller values are mostly sampling noise, which the power must not remove
FINE_CHANNELS = slice(FINE_LATERAL * len(LAGS), (FINE_LATERAL + 1) * len(LAGS))
OCCLUSION_PROBABILITY = 0.5
OCCLUSION_HEIGHT_RANGE = (2, 8)  # patches; the upper bound is exclusive
OCCLUSION_WIDTH_RANGE = (1, 3)


def crop_steps(arrays: SweepArrays, start_fraction: float, stop_fraction: float) -> SweepArrays:
    """Return the steps between two fractions of the sweep: at least one."""
    step_count = len(arrays["steps"])
    start = int(start_fraction * step_count)
    stop = max(start + 1, round(stop_fraction * step_count))
    return arrays | {name: arrays[name][start:stop] for name in PER_STEP_NAMES}


def splice_frame_rates(full_rate: SweepArrays, subsampled: SweepArrays, rng: Rng) -> SweepArrays:
    """Return a sweep that skips frames for only part of its length, as a cine that drops frames does.

    Args:
        full_rate: A sweep with all its frames.
        subsampled: The same sweep with frames skipped throughout. It is returned as it is if its region differs.
        rng: Draws where the frame rate changes, and which part comes first.
    """
    if not np.allclose(full_rate["size_mm"], subsampled["size_mm"], rtol=REGION_SIZE_TOLERANCE):
        return subsampled
    change_fraction = rng.uniform(*RATE_CHANGE_RANGE)
    sources = [subsampled, full_rate]
    if not sample_bernoulli(rng, 0.5):
        sources.reverse()
    head = crop_steps(sources[0], 0, change_fraction)
    tail = crop_steps(sources[1], change_fraction, 1)
    return full_rate | {name: np.concatenate([head[name], tail[name]]) for name in PER_STEP_NAMES}


def mirror_sweep(arrays: SweepArrays) -> SweepArrays:
    """Return the sweep with left and right exchanged, which negates lateral translation, yaw and roll."""
    return arrays | {
        "correlation": arrays["correlation"][..., ::-1],
        "appearance": arrays["appearance"][..., ::-1],
        "in_plane": arrays["in_plane"] * (-1, 1, -1),
        "steps": arrays["steps"] * (-1, 1, 1, 1, -1, -1),
    }


def reverse_sweep(arrays: SweepArrays) -> SweepArrays:
    """Return the sweep played backwards. Steps stay directed forwards, so only the in-plane motion is negated."""
    reversed_arrays = {name: arrays[name][::-1] for name in PER_STEP_NAMES}
    reversed_arrays["in_plane"] = -reversed_arrays["in_plane"]
    reversed_arrays["steps"] = reversed_arrays["steps"] * (-1, -1, 1, 1, 1, -1)
    return arrays | reversed_arrays


def _sample_visibility_mask(rng: Rng) -> Array:
    """Return 1 for each patch, or 0 in a random rectangle that stands for an overlay or an acoustic shadow."""
    mask = np.ones(PATCH_GRID_SHAPE, np.float32)
    if sample_bernoulli(rng, OCCLUSION_PROBABILITY):
        top, left = rng.integers(PATCH_GRID_SHAPE)
        height = rng.integers(*OCCLUSION_HEIGHT_RANGE)
        width = rng.integers(*OCCLUSION_WIDTH_RANGE)
        mask[top : top + height, left : left + width] = 0
    return mask


@dataclass(frozen=True, slots=True)
class ProbeAugmentation:
    """A small change to a simulated probe, which applies to all of that probe's sweeps.

    Attributes:
        scale: The factor on every length.
        appearance_offset: Added to the appearance channels before the coverage; shape (channel, band, 1).
        correlation_gain: The fraction of each correlation that added noise leaves; shape (channel, band, 1).
        fine_exponent: The power to which the finest filter's correlations are raised.
    """

    scale: float
    appearance_offset: Array
    correlation_gain: Array
    fine_exponent: float

    @classmethod
    def sample_random(cls, rng: Rng) -> Self:
        """Draw an augmentation whose effects vary linearly with depth."""
        band_count, _ = PATCH_GRID_SHAPE
        depth_ramp = np.linspace(-1, 1, band_count)[:, None]
        offset = rng.normal(0, APPEARANCE_OFFSET_SD, (COVERAGE_CHANNEL, 1, 1))
        depth_gradient = rng.normal(0, APPEARANCE_DEPTH_GRADIENT_SD, (COVERAGE_CHANNEL, 1, 1))
        loss_by_filter = rng.normal(0, CORRELATION_LOSS_SD, (len(FILTER_SIDES), 1, 1))
        correlation_loss = np.abs(loss_by_filter * (1 + rng.uniform(-1, 1) * depth_ramp))
        scale = rng.lognormal(0, LOG_SCALE_SD)
        if not sample_bernoulli(rng, CORRELATION_LOSS_PROBABILITY):
            correlation_loss = np.zeros_like(correlation_loss)
        correlation_gain = np.exp(-correlation_loss).repeat(len(LAGS), axis=0)
        has_fine_exponent = sample_bernoulli(rng, FINE_EXPONENT_PROBABILITY)
        fine_exponent = sample_log_uniform(rng, *FINE_EXPONENT_RANGE) if has_fine_exponent else 1.0
        return cls(scale, offset + depth_gradient * depth_ramp, correlation_gain, fine_exponent)

    def apply_to_sweep(self, arrays: SweepArrays, rng: Rng) -> SweepArrays:
        """Return an augmented copy of `arrays`, with an occlusion and patch noise that are drawn for this sweep."""
        visibility = _sample_visibility_mask(rng)
        appearance = arrays["appearance"] * visibility
        coverage = appearance[:, COVERAGE_CHANNEL:]
        patch_noise = rng.normal(0, APPEARANCE_PATCH_NOISE_SD, (COVERAGE_CHANNEL, *PATCH_GRID_SHAPE))
        appearance[:, :COVERAGE_CHANNEL] += (self.appearance_offset + patch_noise) * coverage
        correlation = arrays["correlation"] * (self.correlation_gain * visibility).astype(np.float32)
        fine = correlation[:, FINE_CHANNELS]
        fine *= np.maximum(fine, MIN_SIGNIFICANT_CORRELATION) ** (self.fine_exponent - 1)
        lengths = {name: values * self.scale for name, values in arrays.items() if name.endswith("_mm")}
        # Translations scale, and rotations do not.
        return lengths | {
            "correlation": correlation,
            "appearance": appearance,
            "in_plane": arrays["in_plane"] * (self.scale, self.scale, 1),
            "steps": arrays["steps"] * (self.scale, self.scale, self.scale, 1, 1, 1),
        }
