"""The estimated steps of a sweep, which `solver` returns."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, OUT_OF_PLANE, STEP_COMPONENT_COUNT, TILT


@dataclass(frozen=True, slots=True)
class StepEstimates:
    """The probe's motion between consecutive frames.

    Attributes:
        steps: As `sonokine.core.geometry` defines them, shape (step, 6).
        confidence: From 0 to 1, shape (step,).
        interval_deg: The 90 % interval of `extent_deg`.
        interval_mm: The 90 % interval of `extent_mm`.
        reversal_indices: The ascending frames at which the probe reverses, shape (reversal,).
    """

    steps: Array
    confidence: Array
    interval_deg: tuple[float, float] = (0.0, 0.0)
    interval_mm: tuple[float, float] = (0.0, 0.0)
    reversal_indices: Array = field(default_factory=lambda: np.empty(0, int))

    @classmethod
    def create_stationary(cls, step_count: int) -> Self:
        """Return zero steps with full confidence."""
        return cls(np.zeros((step_count, STEP_COMPONENT_COUNT)), np.ones(step_count))

    @property
    def angle_deg(self) -> Array:
        """The cumulative tilt from the first frame, shape (frame,)."""
        return np.degrees(np.cumulative_sum(self.steps[:, TILT], include_initial=True))

    @property
    def travel_mm(self) -> Array:
        """The cumulative elevational translation of the image centre, shape (frame,)."""
        return np.cumulative_sum(self.steps[:, ELEVATIONAL_TRANSLATION], include_initial=True)

    @property
    def extent_deg(self) -> float:
        """The range of `angle_deg`."""
        return float(np.ptp(self.angle_deg))

    @property
    def extent_mm(self) -> float:
        """The range of `travel_mm`."""
        return float(np.ptp(self.travel_mm))

    def mirror_steps(self) -> Self:
        """Return a copy with the out-of-plane motion negated."""
        steps = self.steps.copy()
        steps[:, OUT_OF_PLANE] *= -1
        return replace(self, steps=steps)

    def insert_repeated_frames(self, distinct_indices: Array, frame_count: int) -> Self:
        """Return the steps of the whole sweep, with a zero step before each repeated frame.

        Args:
            distinct_indices: The frames between which these steps were estimated, shape (step + 1,).
            frame_count: The number of frames in the whole sweep.
        """
        expanded = self.create_stationary(frame_count - 1)
        step_indices = distinct_indices[1:] - 1
        expanded.steps[step_indices] = self.steps
        expanded.confidence[step_indices] = self.confidence
        reversal_indices = distinct_indices[self.reversal_indices]
        return replace(self, steps=expanded.steps, confidence=expanded.confidence, reversal_indices=reversal_indices)
