"""Compare an estimated trajectory with a tracker's.

The pixel errors are the GPE and LPE of the TUS-REC challenge (UCL/tus-rec-challenge, assessment.md): the mean distance
between the true and the estimated position of the pixels of every frame but the first, relative to the first frame
(global) or to the previous one (local).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import decompose_poses
from sonokine.core.results import Trajectory
from sonokine.core.sweep import Sweep
from sonokine.freehand.trajectory import StepEstimates
from sonokine_training.freehand.protocol import compute_worst_drift_pct

PIXEL_GRID_SIDE = 32  # the mean over this grid is within 0.1 % of the mean over every pixel
MIRROR = np.diag([1, 1, -1, 1])
# Drift is relative to the path, so it is undefined where there is almost none.
MIN_ANGLE_EXTENT_DEG = 2
MIN_TRAVEL_EXTENT_MM = 2
MIN_ROTATING_CURVATURE = 0.25  # radians per image depth of travel; the angle of a slide is only the hand's rocking

type Metrics = dict[str, float | None]


def compute_pixel_errors_mm(estimated_poses: Array, true_poses: Array, size_mm: tuple[float, float]) -> Array:
    """Return the global and the local pixel error.

    Args:
        estimated_poses: Transforms from each image's millimetres to any common axes, shape (frame, 4, 4).
        true_poses: Likewise; their common axes may differ.
        size_mm: The depth and width of the image.
    """
    fractions = (np.arange(PIXEL_GRID_SIDE) + 0.5) / PIXEL_GRID_SIDE
    y, x = (values.ravel() for values in np.meshgrid(*np.outer(size_mm, fractions)))
    points = np.stack([x, y, np.zeros_like(x), np.ones_like(x)])

    def compute_error_mm(references: slice) -> float:
        estimated, truth = (np.linalg.inv(poses[references]) @ poses[1:] for poses in (estimated_poses, true_poses))
        return float(np.linalg.norm((estimated - truth)[:, :3] @ points, axis=1).mean())

    return np.array([compute_error_mm(slice(0, 1)), compute_error_mm(slice(0, -1))])


@dataclass(frozen=True, slots=True)
class MotionComparison:
    """A cumulative angle in degrees, or travel in millimetres.

    Attributes:
        truth: The tracker's, shape (frame,).
        estimate: The model's, with the sign that fits better, shape (frame,).
        interval: The model's 90 % interval of the extent.
    """

    truth: Array
    estimate: Array
    interval: tuple[float, float]

    @classmethod
    def align_sign(cls, truth: Array, estimate: Array, interval: tuple[float, float]) -> Self:
        """Negate `estimate` if that lowers its largest error."""
        return cls(truth, min(estimate, -estimate, key=lambda signed: np.abs(signed - truth).max()), interval)

    @property
    def true_extent(self) -> float:
        return float(np.ptp(self.truth))

    def compute_metrics(self, name: str, has_drift: bool) -> Metrics:
        """Return the drift, the interval's coverage and its half-width, under keys that start with `name`."""
        lower, upper = self.interval
        return {
            f"{name}_drift_pct": compute_worst_drift_pct(self.estimate, self.truth) if has_drift else None,
            f"{name}_in_interval_pct": 100.0 * (lower <= self.true_extent <= upper),
            f"{name}_interval_half_width_pct": 50 * (upper - lower) / self.true_extent if has_drift else None,
        }


@dataclass(frozen=True, slots=True)
class SweepComparison:
    """One model's result on one tracked sweep.

    Attributes:
        angle: The rotation about the lateral axis.
        travel: The elevational translation of the ultrasound region's centre.
        rotates: Whether the sweep is a fan or a roll, rather than a slide.
        metrics: Its entry in figures.json.
    """

    angle: MotionComparison
    travel: MotionComparison
    rotates: bool
    metrics: Metrics


def compare_with_tracker(sweep: Sweep, trajectory: Trajectory | None) -> SweepComparison:
    """Compare `trajectory` with `sweep.poses`. None stands for a rejected sweep, and counts as no motion.

    Images do not determine the direction of a sweep, so its mirror image counts if that fits better. Only the metrics
    whose keys start with "signed" take the trajectory as it is, as the challenge does.
    """
    assert sweep.poses is not None
    assert sweep.pixel_mm is not None
    frame_count, row_count, column_count = sweep.frames.shape
    row_mm, column_mm = sweep.pixel_mm
    top, bottom, left, right = trajectory.crop if trajectory else (0, row_count, 0, column_count)
    region_to_image = np.eye(4)
    region_to_image[:2, 3] = (left * column_mm, top * row_mm)
    region_mm = ((bottom - top) * row_mm, (right - left) * column_mm)
    truth = StepEstimates(decompose_poses(sweep.poses @ region_to_image, region_mm), np.ones(frame_count - 1))

    if trajectory:
        angle = MotionComparison.align_sign(truth.angle_deg, trajectory.angle_deg, trajectory.extent_interval_deg)
        travel = MotionComparison.align_sign(truth.travel_mm, trajectory.travel_mm, trajectory.travel_interval_mm)
        poses = trajectory.poses @ np.linalg.inv(region_to_image)
    else:
        angle = MotionComparison(truth.angle_deg, np.zeros(frame_count), (0, 0))
        travel = MotionComparison(truth.travel_mm, np.zeros(frame_count), (0, 0))
        poses = np.tile(np.eye(4), (frame_count, 1, 1))
    size_mm = (row_count * row_mm, column_count * column_mm)
    signed_errors_mm = compute_pixel_errors_mm(poses, sweep.poses, size_mm)
    mirrored_errors_mm = compute_pixel_errors_mm(MIRROR @ poses @ MIRROR, sweep.poses, size_mm)
    global_error_mm, local_error_mm = min(signed_errors_mm.tolist(), mirrored_errors_mm.tolist())

    is_curved = np.radians(angle.true_extent) * region_mm[0] >= MIN_ROTATING_CURVATURE * travel.true_extent
    rotates = bool(is_curved and angle.true_extent >= MIN_ANGLE_EXTENT_DEG)
    metrics = angle.compute_metrics("angle", has_drift=rotates)
    metrics |= travel.compute_metrics("travel", has_drift=travel.true_extent >= MIN_TRAVEL_EXTENT_MM)
    metrics |= {
        "global_pixel_error_mm": global_error_mm,
        "local_pixel_error_mm": local_error_mm,
        "signed_global_pixel_error_mm": float(signed_errors_mm[0]),
        "signed_local_pixel_error_mm": float(signed_errors_mm[1]),
    }
    return SweepComparison(angle, travel, rotates, metrics)
