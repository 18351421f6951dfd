"""What the images of a sweep measure, which every estimator returns and `solver` combines."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, OUT_OF_PLANE, TILT

Z_SCORE_90_PERCENT = 1.645
EPSILON_MM = 1e-9
MAX_POSSIBLE_EXCESS = 2  # of a step that is beyond the range of a model
MIN_FAN_CURVATURE = 0.3
MIN_SKIN_FAN_CURVATURE = 1.0  # the images show a fan about the skin, rather than about a distant axis
SUSTAINED_FRACTION = 0.1  # the direction that first covers this fraction of the path length is +z


@dataclass(frozen=True, slots=True)
class StepMeasurements:
    """Measurements of the motion between the analysed frames, with their uncertainty.

    Curvature is the tilt in radians per image depth of translation: 0 for a slide, 0.4 for a typical motorised probe,
    2 for a fan about the skin, and negative for a probe that rolls round a convex body.

    Attributes:
        forward_steps: As `sonokine.core.geometry` defines steps, each directed forwards, shape (step, 6).
        directions: +1 or -1, shape (step,).
        relative_error: The standard deviation of each step's own error, as a fraction of the step, shape (step,).
        confidence: From 0 to 1, shape (step,).
        is_unmeasurable: Whether each step is too long for its frames to share speckle, shape (step,).
        possible_excess: By what fraction of its length each step may be longer than measured, shape (step,).
        depth_mm: The depth of the image.
        scale_sd: The relative standard deviation of a factor that all steps share: the beam's thickness.
        curvature_sd: The standard deviation of an error in curvature that all steps share.
        lever_sd: The relative standard deviation of a factor that all steps' travel shares, but not their tilt.
        centroid_depths: The depth below the image centre at which travel is in effect measured, in image depths.
        loop_closures: Pairs of frames, from different passes, that show the same plane, shape (pair, 2).
    """

    forward_steps: Array
    directions: Array
    relative_error: Array
    confidence: Array
    is_unmeasurable: Array
    possible_excess: Array
    depth_mm: float
    scale_sd: float
    curvature_sd: float
    lever_sd: float = 0
    centroid_depths: float = 0
    loop_closures: Array = field(default_factory=lambda: np.empty((0, 2), int))

    @property
    def steps(self) -> Array:
        """`forward_steps` with their directions applied, shape (step, 6)."""
        steps = self.forward_steps.copy()
        steps[:, OUT_OF_PLANE] *= self.directions[:, None]
        return steps

    @property
    def lengths_mm(self) -> Array:
        """The unsigned elevational translation of the image centre, shape (step,)."""
        return np.abs(self.forward_steps[:, ELEVATIONAL_TRANSLATION])

    @property
    def curvature(self) -> float:
        """The mean curvature of the path."""
        return compute_mean_curvature(self.forward_steps, self.depth_mm)

    def clear_steps(self, is_cleared: Array) -> Self:
        """Return a copy with no motion and no confidence where `is_cleared`, shape (step,)."""
        return replace(
            self,
            forward_steps=self.forward_steps * ~is_cleared[:, None],
            confidence=self.confidence * ~is_cleared,
        )


def compute_mean_curvature(forward_steps: Array, depth_mm: float) -> float:
    """Return the total tilt per image depth of travel, for steps of shape (step, 6) that are all directed forwards."""
    path_mm = np.abs(forward_steps[:, ELEVATIONAL_TRANSLATION]).sum()
    return float(forward_steps[:, TILT].sum() * depth_mm / (path_mm + EPSILON_MM))


def locate_reversals(reversal_frames: Sequence[int], frame_numbers: Array) -> Array:
    """Convert the option `reversal_frames` to indices into the analysed frames.

    Args:
        reversal_frames: Indices in the file.
        frame_numbers: The ascending indices in the file of the analysed frames.

    Returns:
        The ascending indices, without those at either end or those that cancel within one repeated frame.
    """
    indices = np.searchsorted(frame_numbers, sorted(set(reversal_frames)), side="right") - 1
    indices, counts = np.unique(indices, return_counts=True)
    return indices[(counts % 2 == 1) & (indices > 0) & (indices < len(frame_numbers) - 1)]


def convert_reversals_to_directions(reversal_indices: Array, lengths: Array) -> Array:
    """Return +1 or -1 for each step of `lengths`, changing at `reversal_indices`. The first sustained motion is +1."""
    directions = (-1.0) ** np.searchsorted(reversal_indices, np.arange(len(lengths)), side="right")
    return directions * find_initial_direction(directions * lengths)


def convert_directions_to_reversals(directions: Array) -> Array:
    """Return the ascending indices of the frames at which `directions`, shape (step,), changes sign."""
    return 1 + np.flatnonzero(np.diff(directions))


def find_initial_direction(signed_lengths: Array) -> int:
    """Return the sign of the first sustained motion in a series of steps."""
    positions = np.cumsum(signed_lengths)
    first_sustained = np.argmax(np.abs(positions) >= SUSTAINED_FRACTION * np.abs(signed_lengths).sum())
    return -1 if positions[first_sustained] < 0 else 1


def find_turning_points(positions: Array, min_excursion: float) -> Array:
    """Return the ascending indices of the extrema that `positions` approaches and leaves by over `min_excursion`."""
    values = positions.tolist()
    turning_points = []
    lowest = 0
    highest = 0
    direction = 0
    for index, value in enumerate(values):
        lowest = index if value < values[lowest] else lowest
        highest = index if value > values[highest] else highest
        if direction <= 0 and value > values[lowest] + min_excursion:
            turning_points.append(lowest)
            direction = 1
            highest = index
        elif direction >= 0 and value < values[highest] - min_excursion:
            turning_points.append(highest)
            direction = -1
            lowest = index
    return np.array(turning_points[1:], int)  # the first is where the motion starts
