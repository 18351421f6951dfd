"""Graf's angles and the femoral head's coverage in one frame, with their 90 % intervals."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sonokine.core.hip import Interval
from sonokine.freehand.measurements import Z_SCORE_90_PERCENT
from sonokine.hip_dysplasia.anatomy import Anatomy
from sonokine.hip_dysplasia.fitting import measure_angle_deg

ANGLE_LIMITS_DEG = (0.0, 180.0)
COVERAGE_LIMITS_PCT = (0.0, 100.0)
DECIMALS = 1


class Estimate(NamedTuple):
    """A value and its 90 % interval; both are None if the anatomy was not found."""

    value: float | None = None
    interval: Interval | None = None


class ErrorModel(NamedTuple):
    """The independent parts of a metric's standard error, in its unit.

    Attributes:
        standard_sd: The error in a standard plane.
        non_standard_sd: The further error at a plane score of 0.
        sweep_sd: The further error in a sweep, whose best frame stands for the hip's own standard plane.
    """

    standard_sd: float
    non_standard_sd: float
    sweep_sd: float


# Each `standard_sd` exceeds the error in simulation, to allow for real tissue. The angles' are the differences
# between human readers. The other terms come from simulated hips.
ALPHA_ERROR = ErrorModel(3.2, 4.0, 3.5)
BETA_ERROR = ErrorModel(6.1, 8.0, 0.0)
COVERAGE_ERROR = ErrorModel(4.5, 5.0, 5.0)
SPREAD_GAIN = 1.5  # the error that goes with a standard deviation of 1 between the fits at several scales


class Metrics(NamedTuple):
    """The measurements of one frame."""

    alpha_deg: Estimate
    beta_deg: Estimate
    coverage_pct: Estimate


def compute_alpha_deg(anatomy: Anatomy) -> float | None:
    """Return the angle between the baseline and the bony roof line."""
    if anatomy.roof_line is None:
        return None
    lower_limb, tangent_point = anatomy.roof_line
    return measure_angle_deg(anatomy.caudal_direction, lower_limb - tangent_point)


def compute_beta_deg(anatomy: Anatomy) -> float | None:
    """Return the angle between the baseline and the line from the turning point through the labrum."""
    if anatomy.labrum is None:
        return None
    return measure_angle_deg(anatomy.caudal_direction, anatomy.labrum - anatomy.turning_point)


def compute_coverage_pct(anatomy: Anatomy) -> float:
    """Return the part of the head's diameter that is deep to the baseline."""
    centre_height = anatomy.baseline.measure_distance(anatomy.head.centre)
    return float(np.clip(50 * (1 - centre_height / anatomy.head.radius), *COVERAGE_LIMITS_PCT))


def create_estimate(value: float, standard_errors: Sequence[float], limits: Interval) -> Estimate:
    """Return `value` with the interval that independent `standard_errors` give, clipped to `limits`."""
    half_width = Z_SCORE_90_PERCENT * np.linalg.norm(standard_errors)
    low, high = np.clip([value - half_width, value + half_width], *limits).round(DECIMALS).tolist()
    return Estimate(round(value, DECIMALS), (low, high))


def estimate_metrics(anatomy: Anatomy, fits: Sequence[Anatomy], plane_score: float, is_sweep: bool = False) -> Metrics:
    """Measure `anatomy`, the mean of `fits`.

    The intervals widen as the fits disagree, as `plane_score` falls, and if the frame stands for a whole sweep.
    """

    def estimate_metric(compute: Callable[[Anatomy], float | None], error: ErrorModel, limits: Interval) -> Estimate:
        value = compute(anatomy)
        if value is None:
            return Estimate()
        spread = float(np.std([fit_value for fit in fits if (fit_value := compute(fit)) is not None]))
        standard_errors = [error.standard_sd, (1 - plane_score) * error.non_standard_sd, SPREAD_GAIN * spread]
        return create_estimate(value, [*standard_errors, is_sweep * error.sweep_sd], limits)

    return Metrics(
        estimate_metric(compute_alpha_deg, ALPHA_ERROR, ANGLE_LIMITS_DEG),
        estimate_metric(compute_beta_deg, BETA_ERROR, ANGLE_LIMITS_DEG),
        estimate_metric(compute_coverage_pct, COVERAGE_ERROR, COVERAGE_LIMITS_PCT),
    )
