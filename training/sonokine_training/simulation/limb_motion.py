"""Random probe motion on a limb: slides and rolls at up to 3 mm a frame, with spin, shift and return passes."""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import (
    AXIAL_TRANSLATION,
    ELEVATIONAL_TRANSLATION,
    LATERAL_TRANSLATION,
    ROLL,
    STEP_COMPONENT_COUNT,
    TILT,
    YAW,
    compute_centre_lever_mm,
)
from sonokine_training.simulation.probe_motion import ProbeMotion, sample_relative_speed
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_smooth_series,
)
from sonokine_training.simulation.scanner import Scanner

# Between saved frames.
SLOW_MEAN_STEP_RANGE_MM = (0.08, 0.6)
FAST_MEAN_STEP_RANGE_MM = (0.5, 2.2)
MAX_STEP_MM = 3.2
MAX_ROLL_RAD = 1.6  # over a whole sweep
LIMB_RADIUS_RANGE_DEPTHS = (1.05, 5)  # from the skin to the axis of a roll, in image depths
MIN_RADIUS_DEPTHS = 0.95


@dataclass(frozen=True, slots=True)
class LimbSweepType:
    """The type of sweep that the operator makes on a limb.

    Attributes:
        steady: Whether the probe moves without pauses or jumps, as in a calibration.
        rolls: Whether it rolls round the limb, about an axis below the image, rather than slides along it.
        returns: Whether it reverses once, and comes back faster along a displaced path.
    """

    steady: bool = False
    rolls: bool = False
    returns: bool = False


def _sample_translation_mm(rng: Rng, scanner: Scanner, step_count: int, intent: LimbSweepType) -> Array:
    """Return the elevational translation of the image's centre in each step. The first pass is positive."""
    is_fast = sample_bernoulli(rng, 0.75 if intent.rolls else 0.55)
    mean_step_mm = sample_log_uniform(rng, *(FAST_MEAN_STEP_RANGE_MM if is_fast else SLOW_MEAN_STEP_RANGE_MM))
    is_disturbed = not (intent.steady or intent.returns) and sample_bernoulli(rng, 0.3)
    speed = np.abs(sample_relative_speed(rng, step_count, steady=not is_disturbed))
    step_index = np.arange(step_count)
    starts_at_rest = sample_bernoulli(rng, 0.2)
    if starts_at_rest:
        speed *= np.tanh((step_index + 0.5) / rng.uniform(2, 10))
    if intent.returns:
        return_gain = sample_log_uniform(rng, 0.8, 2.4)
        reversal_index = step_count * return_gain / (1 + return_gain) * rng.uniform(0.9, 1.1)
        direction = np.tanh((reversal_index - step_index) / sample_log_uniform(rng, 1, 10))
        speed *= direction * np.where(direction < 0, return_gain, 1)
    translation_mm = speed * mean_step_mm / np.abs(speed).mean()
    return translation_mm.clip(-MAX_STEP_MM, MAX_STEP_MM) / scanner.frame_stride


def _sample_surface_curvature(rng: Rng, depth_mm: float, step_count: int, rolls: bool) -> Array:
    """Return the tilt in radians per mm of the centre's translation that keeps the probe normal to the skin."""
    variation = sample_smooth_series(rng, step_count, sigma_steps=(5, 20))
    if not rolls:
        return rng.normal(0, 0.001) + sample_log_uniform(rng, 0.0004, 0.004) * variation
    radius_depths = sample_log_uniform(rng, *LIMB_RADIUS_RANGE_DEPTHS) * np.exp(rng.uniform(0.05, 0.4) * variation)
    radius_mm = depth_mm * np.maximum(radius_depths, MIN_RADIUS_DEPTHS)
    return 1 / np.array([compute_centre_lever_mm(pivot_mm, depth_mm) for pivot_mm in radius_mm])


def _sample_bounded_steps(rng: Rng, step_count: int, position_sd: float) -> Array:
    """Return the steps of a smooth random position, which do not accumulate."""
    return position_sd * np.diff(sample_smooth_series(rng, step_count + 1, sigma_steps=(2.5, 14)))


def _add_hand_motion(rng: Rng, steps: Array, depth_mm: float) -> None:
    """Add shift and spin, which accumulate, and rocking and pressure, which the skin bounds, to `steps` in place."""
    step_count = len(steps)
    step_mm = np.abs(steps[:, ELEVATIONAL_TRANSLATION])
    activity_mm = (step_mm + step_mm.mean()) / 2
    shift = sample_smooth_series(rng, step_count) + rng.normal(0, 0.6)
    steps[:, LATERAL_TRANSLATION] += sample_log_uniform(rng, 0.03, 0.4) * activity_mm * shift
    spin = sample_smooth_series(rng, step_count, sigma_steps=(2, 14)) + rng.normal(0, 0.6)
    steps[:, YAW] += sample_log_uniform(rng, 0.0007, 0.009) * activity_mm * spin

    amplitude = step_mm.mean() ** 0.5  # a faster hand is less steady
    steps[:, AXIAL_TRANSLATION] += _sample_bounded_steps(
        rng, step_count, amplitude * sample_log_uniform(rng, 0.08, 0.9)
    )
    steps[:, ROLL] += _sample_bounded_steps(rng, step_count, amplitude * sample_log_uniform(rng, 0.003, 0.03))
    rocking_rad = _sample_bounded_steps(rng, step_count, amplitude * sample_log_uniform(rng, 0.003, 0.035))
    steps[:, TILT] += rocking_rad
    steps[:, ELEVATIONAL_TRANSLATION] += rocking_rad * depth_mm / 2  # the probe rocks about its face


def _displace_return_pass(rng: Rng, steps: Array, reversal_index: int) -> None:
    """Shift, spin and tilt the probe around its reversal, in place."""
    window = np.exp(-0.5 * np.square((np.arange(len(steps)) - reversal_index) / rng.uniform(3, 12)))
    for column, total_sd in ((LATERAL_TRANSLATION, 3), (YAW, 0.06), (TILT, 0.03)):
        steps[:, column] += rng.normal(0, total_sd) * window / window.sum()


def sample_limb_motion(rng: Rng, scanner: Scanner, frame_count: int, intent: LimbSweepType) -> ProbeMotion:
    """Return a random trajectory of `frame_count` acquired frames, which has no fixed axis."""
    step_count = frame_count - 1
    translation_mm = _sample_translation_mm(rng, scanner, step_count, intent)
    curvature = _sample_surface_curvature(rng, scanner.depth_mm, step_count, intent.rolls)
    translation_mm *= min(1, MAX_ROLL_RAD / np.abs(translation_mm * curvature).sum())
    directions = np.where(translation_mm < 0, -1, 1)
    translation_mm *= sample_sign(rng)

    surface_tilt_rad = translation_mm * curvature
    steps = np.zeros((step_count, STEP_COMPONENT_COUNT))
    steps[:, ELEVATIONAL_TRANSLATION] = translation_mm
    steps[:, TILT] = surface_tilt_rad
    _add_hand_motion(rng, steps, scanner.depth_mm)
    if intent.returns:
        _displace_return_pass(rng, steps, int(directions.argmin()))
    retraces_speckle = sample_bernoulli(rng, 0.2)
    return ProbeMotion(steps, None, surface_tilt_rad, None if retraces_speckle else directions)
