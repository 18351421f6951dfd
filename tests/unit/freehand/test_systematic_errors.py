"""The errors that all steps of a sweep share."""

from dataclasses import replace

import numpy as np

from sonokine.core.geometry import create_fan_steps
from sonokine.freehand.measurements import Z_SCORE_90_PERCENT
from sonokine.freehand.network_inputs import NO_CALIBRATION
from sonokine.freehand.network_outputs import NetworkOutputs
from sonokine.freehand.systematic_errors import compute_systematic_errors

DEPTH_MM = 40


def create_outputs(curvature):
    tilt_rad = np.linspace(0.005, 0.02, 40)
    decorrelation = 30 * tilt_rad[:, None, None]
    return NetworkOutputs(
        steps=create_fan_steps(np.sign(curvature) * tilt_rad, DEPTH_MM / 2 - DEPTH_MM / curvature, DEPTH_MM),
        log_step_error=np.zeros_like(tilt_rad),
        interval_factors=np.array([0.2, 0.2]),
        decorrelation=decorrelation,
        patch_weights=np.ones_like(decorrelation),
        band_decorrelation_rate=np.ones(1),
        mean_features=np.ones((1, 1)),
    )


def compute_curvature_half_width(curvature):
    errors = compute_systematic_errors(create_outputs(curvature), DEPTH_MM, has_pivot=False, calibration=None)
    return Z_SCORE_90_PERCENT * errors.curvature_sd


def test_curvature_of_a_fan_is_known_and_that_of_a_roll_may_be_twice_the_estimate():
    assert compute_curvature_half_width(1.5) == 0
    assert compute_curvature_half_width(-1.5) > 1.5


def compute_slide_scale_sd(calibrated_rates):
    """The slide's own rate is 0.42 beam thicknesses a step."""
    calibration = calibrated_rates and replace(NO_CALIBRATION, gain_curve=[(rate, 1) for rate in calibrated_rates])
    return compute_systematic_errors(create_outputs(0.01), DEPTH_MM, has_pivot=False, calibration=calibration).scale_sd


def test_slide_is_less_certain_outside_the_calibrated_speeds_but_no_less_than_without_a_profile():
    within_sd = compute_slide_scale_sd([0.2, 0.8])
    assert compute_slide_scale_sd([0.4, 0.5]) == within_sd
    assert compute_slide_scale_sd([0.1, 0.15]) > 1.3 * within_sd
    assert compute_slide_scale_sd([1.2]) > 1.3 * within_sd
    assert compute_slide_scale_sd([0.001]) == compute_slide_scale_sd(None)
