"""The estimated motion between two frames, at the estimator's own resolution."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from sonokine.core.arrays import Array, Float32, make_index_grid
from sonokine.elastography import channels
from sonokine.elastography.demodulation import Grid

ROWS_PER_POINT = 2  # grid rows per row of a Motion's arrays
HALF_CONFIDENCE_ERROR = 0.25  # confidence is 0.5 where the expected error is this fraction of the mean strain
# Unrelated speckle reaches a coherence of about 0.3 after the network has aligned it.
MIN_MATCHING_COHERENCE = 0.6
MIN_MATCHING_FRACTION = 0.15  # of the valid area, which must exceed MIN_MATCHING_COHERENCE
# Confidence is scaled from 0 to 1 over this range of correlation. Noise alone gives about 0.2 to 0.3.
MEASURABLE_CORRELATION_RANGE = (0.3, 0.55)
# Lateral strain is several times noisier than axial strain. It counts as motion beyond this many expected errors.
LATERAL_NOISE_MARGIN = 2


def compute_weighted_mean(values: Array, weights: Array) -> float:
    """Return the mean of `values` under `weights`, or 0 if every weight is 0."""
    return float((values * weights).sum() / (weights.sum() + 1e-9))


def is_speckle_matched(coherence: Array, overlap_mask: Array, valid_mask: Array) -> bool:
    """Return whether two aligned frames are coherent over enough of their valid area to show the same tissue.

    Args:
        coherence: Local coherence of the aligned frames, 0 to 1.
        overlap_mask: 1 where both frames image the tissue; the same shape as `coherence`.
        valid_mask: 1 where the frames hold signal, at any resolution.
    """
    matching_fraction = np.mean((coherence > MIN_MATCHING_COHERENCE) & (overlap_mask > 0.5))
    return bool(matching_fraction > MIN_MATCHING_FRACTION * valid_mask.mean())


@dataclass(frozen=True)
class Motion:
    """Displacement and strain from one frame to another, at the first frame's positions.

    Each map has shape (grid.row_count / ROWS_PER_POINT, grid.column_count).

    Attributes:
        grid: The grid that the maps cover.
        fields: Displacements in grid steps, and strains; shape (4, row, column), indexed by `channels`.
        strain_error: The expected absolute error of axial strain.
        lateral_strain_error: The expected absolute error of lateral strain.
        correlation: The measured local correlation of the aligned frames, 0 to 1.
        overlap_mask: The overlap mask: 1 where both frames image the tissue.
        coherence: The mean coherence of the aligned frames, 0 to 1.
        matched: Whether the frames show the same speckle.
        min_strain_scale: A lower limit on `strain_scale`, such as the peak of a cycle that has returned to zero.
    """

    grid: Grid
    fields: Float32
    strain_error: Float32
    lateral_strain_error: Float32
    correlation: Float32
    overlap_mask: Float32
    coherence: float
    matched: bool
    min_strain_scale: float = 0.0

    @classmethod
    def create_stationary(cls, grid: Grid, valid_mask: Float32) -> Self:
        """Return the exact motion between identical frames, whose `valid_mask` is on `grid`."""
        overlap_mask = valid_mask[::ROWS_PER_POINT]
        fields = np.zeros((channels.FIELD_COUNT, *overlap_mask.shape), np.float32)
        return cls(
            grid,
            fields,
            strain_error=np.zeros_like(overlap_mask),
            lateral_strain_error=np.zeros_like(overlap_mask),
            correlation=overlap_mask,
            overlap_mask=overlap_mask,
            coherence=1.0,
            matched=True,
        )

    @property
    def axial_displacement(self) -> Float32:
        """In grid rows; positive is away from the probe."""
        return self.fields[channels.AXIAL_DISPLACEMENT]

    @property
    def lateral_displacement(self) -> Float32:
        """In grid columns; positive is towards higher line indices."""
        return self.fields[channels.LATERAL_DISPLACEMENT]

    @property
    def axial_strain(self) -> Float32:
        """Compression is negative."""
        return self.fields[channels.AXIAL_STRAIN]

    @property
    def lateral_strain(self) -> Float32:
        """Compression is negative."""
        return self.fields[channels.LATERAL_STRAIN]

    @cached_property
    def measured_mask(self) -> Float32:
        """1 where the frames overlap and have coherent echoes, and 0 where the fields are only interpolated."""
        low, high = MEASURABLE_CORRELATION_RANGE
        return np.asarray(self.overlap_mask * np.clip((self.correlation - low) / (high - low), 0, 1), np.float32)

    @property
    def mean_axial_strain(self) -> float:
        """The mean over `measured_mask`."""
        return compute_weighted_mean(self.axial_strain, self.measured_mask)

    @property
    def mean_lateral_strain(self) -> float:
        """The mean over `measured_mask`."""
        return compute_weighted_mean(self.lateral_strain, self.measured_mask)

    @property
    def is_stationary(self) -> bool:
        """Whether every displacement and strain is exactly 0."""
        return not self.fields.any()

    @property
    def strain_scale(self) -> float:
        """The mean absolute strain, in the direction with more of it, to which confidence relates the errors."""
        return max(*self._strain_scales, self.min_strain_scale)

    @cached_property
    def confidence(self) -> Float32:
        """A map from 0 to 1 that falls as `strain_error` grows relative to `strain_scale`.

        It is 0 where the frames have no coherent echoes, and outside the overlap.
        """
        return self._compute_confidence(self.strain_error)

    @property
    def lateral_confidence(self) -> Float32:
        """The same as `confidence`, for `lateral_strain_error`."""
        return self._compute_confidence(self.lateral_strain_error)

    @property
    def quality(self) -> float:
        """The mean confidence over the overlap, in the direction with more strain; 0 if the frames do not match."""
        if not self.matched:
            return 0.0
        axial_scale, lateral_scale = self._strain_scales
        confidence = self.confidence if axial_scale >= lateral_scale else self.lateral_confidence
        return float(confidence.sum() / (self.overlap_mask.sum() + 1e-9))

    @cached_property
    def _strain_scales(self) -> tuple[float, float]:
        """The mean absolute axial strain, and the mean absolute lateral strain in excess of its noise."""
        lateral_excess = np.abs(self.lateral_strain) - LATERAL_NOISE_MARGIN * self.lateral_strain_error
        return (
            compute_weighted_mean(np.abs(self.axial_strain), self.overlap_mask),
            compute_weighted_mean(lateral_excess, self.overlap_mask),
        )

    def _compute_confidence(self, strain_error: Float32) -> Float32:
        relative_error = strain_error / (HALF_CONFIDENCE_ERROR * self.strain_scale + 1e-12)
        return np.asarray(self.measured_mask / (1 + np.square(relative_error)), np.float32)

    def compose_with(self, later: Motion) -> Motion:
        """Return this motion followed by `later`, which is sampled at the displaced positions.

        Errors add in quadrature. Tissue that either step lost stays lost, so each point keeps the lower correlation.
        """
        y, x = make_index_grid(self.overlap_mask)
        displaced_y = y + self.axial_displacement / ROWS_PER_POINT
        displaced_x = x + self.lateral_displacement

        def sample_displaced(values: Float32) -> Array:
            return cv2.remap(values, displaced_x, displaced_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        increment = np.stack([sample_displaced(field) for field in later.fields])
        increment[channels.STRAINS] *= 1 + self.fields[channels.STRAINS]  # stretch ratios multiply
        return replace(
            self,
            fields=self.fields + increment,
            strain_error=np.hypot(self.strain_error, sample_displaced(later.strain_error)),
            lateral_strain_error=np.hypot(self.lateral_strain_error, sample_displaced(later.lateral_strain_error)),
            correlation=np.minimum(self.correlation, sample_displaced(later.correlation)),
            overlap_mask=self.overlap_mask * sample_displaced(later.overlap_mask),
            coherence=min(self.coherence, later.coherence),
            matched=self.matched and later.matched,
        )
