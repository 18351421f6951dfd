"""The errors that all steps of a sweep share, for the default network.

Half-widths are those of 90 % intervals. The constants were set on simulated sweeps that no model was trained on.
"""

import math
from typing import NamedTuple

import numpy as np

from sonokine.freehand.measurements import MIN_FAN_CURVATURE, Z_SCORE_90_PERCENT, compute_mean_curvature
from sonokine.freehand.network_inputs import SLIDE_LEVER_DEPTHS, Calibration
from sonokine.freehand.network_outputs import NetworkOutputs

UNCALIBRATED_SLIDE_SCALE_HALF_WIDTH = 0.5
CALIBRATED_SLIDE_SCALE_HALF_WIDTH = 0.25
EXTRAPOLATION_HALF_WIDTH = 0.25  # for each unit of log speed beyond the speeds that the calibration measured
MAX_SCALE_HALF_WIDTH = 1
SLIDE_CURVATURE_HALF_WIDTH = 0.55  # a motorised fan, or rolling round a limb, can look like a slide
ROLL_CURVATURE_GAIN = 1.0  # the network reads only part of a roll, so the half-width grows with negative curvature
FAN_LEVER_HALF_WIDTH = 0.25  # tilt and travel both decorrelate speckle, in an uncertain ratio
FAN_CURVATURE_RANGE = (0.5, 1.3)  # over which a sweep changes from a possible slide to an evident fan
# A hand's speed varies by more than this fraction. A motor's axis is far above the skin, whatever the images suggest.
MAX_MOTOR_SPEED_VARIATION = 0.06
MIN_MOTOR_STEPS = 15
SHORT_SWEEP_STEPS = 6  # on simulated sweeps of half this length, the network's interval is half as wide as it should be


class SystematicErrors(NamedTuple):
    """The standard deviations that `StepMeasurements` describes under the same names."""

    scale_sd: float
    curvature_sd: float
    lever_sd: float


def compute_systematic_errors(
    outputs: NetworkOutputs, depth_mm: float, *, has_pivot: bool, calibration: Calibration | None
) -> SystematicErrors:
    """Divide the network's predicted error of the total tilt: in a fan it is one of scale, in a slide of curvature."""
    signed_curvature = compute_mean_curvature(outputs.steps, depth_mm)
    curvature = abs(signed_curvature)
    tilt_factor, slide_factor = outputs.interval_factors.tolist()
    arc_half_width = tilt_factor * curvature + slide_factor / SLIDE_LEVER_DEPTHS  # per unit of travel
    fan_weight = 1 if has_pivot else float(np.interp(signed_curvature, FAN_CURVATURE_RANGE, (0, 1)))

    fan_scale_half_width = arc_half_width / max(curvature, arc_half_width / MAX_SCALE_HALF_WIDTH)
    slide_scale_half_width = _compute_slide_scale_half_width(outputs, calibration)
    scale_half_width = fan_weight * fan_scale_half_width + (1 - fan_weight) * slide_scale_half_width
    slide_curvature_half_width = SLIDE_CURVATURE_HALF_WIDTH + ROLL_CURVATURE_GAIN * max(-signed_curvature, 0)
    curvature_half_width = math.sqrt(1 - fan_weight) * max(arc_half_width, slide_curvature_half_width)
    if not has_pivot and calibration is None and _has_motor_speed(outputs):
        curvature_half_width = max(curvature_half_width, curvature - MIN_FAN_CURVATURE)
    lever_half_width = 0 if has_pivot else fan_weight * FAN_LEVER_HALF_WIDTH

    factor = math.hypot(1, SHORT_SWEEP_STEPS / len(outputs.steps)) / Z_SCORE_90_PERCENT
    return SystematicErrors(factor * scale_half_width, factor * curvature_half_width, factor * lever_half_width)


def _compute_slide_scale_half_width(outputs: NetworkOutputs, calibration: Calibration | None) -> float:
    """A profile holds at the speeds of its own sweep. Further from them, it is at worst no better than none."""
    if calibration is None:
        return UNCALIBRATED_SLIDE_SCALE_HALF_WIDTH
    rates = outputs.step_decorrelation
    rate = float(np.average(rates, weights=rates))  # a pause covers no distance, and must not count
    calibrated_rates = [calibrated_rate for calibrated_rate, _ in calibration.gain_curve]
    # The one rate of `UNIT_GAIN_CURVE` is 0, which stands for every rate.
    nearest_rate = np.clip(rate, min(calibrated_rates), max(calibrated_rates)) or rate
    extrapolation_half_width = EXTRAPOLATION_HALF_WIDTH * math.log(rate / nearest_rate)
    half_width = math.hypot(CALIBRATED_SLIDE_SCALE_HALF_WIDTH, extrapolation_half_width)
    return min(half_width, UNCALIBRATED_SLIDE_SCALE_HALF_WIDTH)


def _has_motor_speed(outputs: NetworkOutputs) -> bool:
    lengths = outputs.step_decorrelation
    return len(lengths) >= MIN_MOTOR_STEPS and bool(lengths.std() < MAX_MOTOR_SPEED_VARIATION * lengths.mean())
