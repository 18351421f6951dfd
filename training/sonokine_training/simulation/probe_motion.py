"""Random probe motion: freehand fans and slides with tremor, pauses and reversals, and motorised fans."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import (
    AXIAL_TRANSLATION,
    ELEVATIONAL_TRANSLATION,
    LATERAL_TRANSLATION,
    ROLL,
    TILT,
    YAW,
    compute_centre_lever_mm,
    create_fan_steps,
)
from sonokine_training.simulation.acoustics import REFERENCE_DEPTH_MM
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_smooth_series,
)
from sonokine_training.simulation.scanner import Scanner

MAX_FAN_RAD = 1.3
MOTOR_AXIS_HEIGHT_RANGE_MM = (15, 110)  # above the face
SLIDE_PIVOT_MM = -1e4  # a slide is a fan about a very distant axis
# Limits on a complete sweep's mean step, in beam thicknesses.
MAX_MEAN_STEP_BEAMS = 1
MAX_STEADY_MEAN_STEP_BEAMS = 0.35
EPSILON_MM = 1e-12

# Axial tremor is the derivative of a smooth series, so that it does not accumulate. The gain restores its size.
AXIAL_TREMOR_RATIO = 0.6
AXIAL_TREMOR_DERIVATIVE_GAIN = 5
# Lengths at REFERENCE_DEPTH_MM. Tremor in mm over a lever is tremor in radians.
ROLL_AND_YAW_LEVER_MM = 25
TILT_LEVER_MM = 20
MAX_SURFACE_PIVOT_OFFSET_MM = 2  # a freehand fan's axis counts as fixed at the face when it is closer than this


class MotionType(Enum):
    """How the probe moves."""

    FAN = auto()  # freehand rotation about the face
    MOTOR = auto()  # rotation about an axis inside the probe
    MIXED = auto()  # freehand rotation and translation together
    SLIDE = auto()  # freehand translation


ROTATING_MOTION_PROBABILITIES = {MotionType.FAN: 0.72, MotionType.MOTOR: 0.24, MotionType.MIXED: 0.04}


@dataclass(frozen=True, slots=True)
class ProbeMotion:
    """A probe's trajectory.

    Attributes:
        steps: Motion between consecutive frames, shape (step, 6), as `sonokine.core.geometry` defines it.
        pivot_mm: Depth of the rotation axis, negative above the face; None where there is no fixed axis.
        surface_tilt_rad: The part of each step's tilt that follows a curved skin, shape (step,); None for a flat body.
        speckle_directions: -1 for each step of a return pass that meets the same anatomy but new speckle, and
            otherwise 1; None where speckle returns with the probe.
        reference_index: The frame whose axes are the body's; None for a random frame near the middle.
    """

    steps: Array
    pivot_mm: float | None = None
    surface_tilt_rad: Array | None = None
    speckle_directions: Array | None = None
    reference_index: int | None = None


@dataclass(frozen=True, slots=True)
class SweepType:
    """The type of sweep that the operator makes.

    Attributes:
        slides: Whether the probe slides, rather than rotates.
        steady: Whether it moves by hand, in one direction and at a moderate speed, as in a calibration.
        whole: Whether the sweep is complete, as users record one, or a segment at any speed, which is cheaper.
        motor_pivot_mm: The depth of a motor's axis, to make the sweep motorised.
    """

    slides: bool
    steady: bool
    whole: bool
    motor_pivot_mm: float | None = None


def _apply_speed_disturbances(rng: Rng, speed: Array) -> None:
    """Add any of a pause, reversals, dropped frames and a jump to `speed`, in place."""
    step_count = len(speed)
    step_index = np.arange(step_count)
    has_pause = sample_bernoulli(rng, 0.3)
    if has_pause:
        pause_index = rng.uniform(0, step_count)
        pause_half_width_steps = rng.uniform(3, 16)
        pause_sharpness = rng.uniform(2, 8)
        distance_from_pause = np.abs((step_index - pause_index) / pause_half_width_steps)
        speed *= 1 - np.exp(-(distance_from_pause**pause_sharpness))

    has_reversal = sample_bernoulli(rng, 0.25)
    reversal_count = rng.choice([1, 1, 2]) if has_reversal else 0
    for _ in range(reversal_count):
        reversal_index = rng.uniform(0.2, 0.85) * step_count
        reversal_duration_steps = sample_log_uniform(rng, 1.5, 16)
        speed *= np.tanh((reversal_index - step_index) / reversal_duration_steps)

    has_doubled_steps = sample_bernoulli(rng, 0.12)
    if has_doubled_steps:
        frame_rate_changes = sample_bernoulli(rng, 0.5)
        if frame_rate_changes:
            before_change = step_index < rng.uniform(0, step_count)
            speed[before_change] *= 2
        else:
            frame_is_dropped = rng.random(step_count) < 0.06
            speed[frame_is_dropped] *= 2

    has_jump = sample_bernoulli(rng, 0.06)
    if has_jump:
        jump_index = rng.integers(step_count)
        speed[jump_index] *= rng.uniform(4, 15)


def sample_relative_speed(rng: Rng, step_count: int, steady: bool) -> Array:
    """Return a signed speed of about 1 for each step."""
    speed_log_sd = rng.uniform(0.1, 0.6)
    speed = np.exp(speed_log_sd * sample_smooth_series(rng, step_count, sigma_steps=(3, 16)))
    has_timing_jitter = sample_bernoulli(rng, 0.3)
    if has_timing_jitter:
        jitter_log_sd = rng.uniform(0.05, 0.4)
        speed *= np.exp(jitter_log_sd * rng.standard_normal(step_count))
    if not steady:
        _apply_speed_disturbances(rng, speed)
    return speed


def _sample_translation_mm(rng: Rng, scanner: Scanner, step_count: int, steady: bool) -> Array:
    """Return the signed elevational translation of the image's centre in each step."""
    has_usual_speed = sample_bernoulli(rng, 0.92)
    beams_per_step = sample_log_uniform(rng, 0.025, 0.9) if has_usual_speed else sample_log_uniform(rng, 0.9, 4)
    if scanner.rolling_compounding or steady:  # scanners that compound run at tens of frames a second
        beams_per_step = sample_log_uniform(rng, 0.06, 0.35 if steady else 0.5)
    relative_speed = sample_relative_speed(rng, step_count, steady)
    direction = sample_sign(rng)
    is_moving = steady or sample_bernoulli(rng, 0.985)
    if not is_moving:
        return np.zeros(step_count)
    return beams_per_step * scanner.thickness_mm * relative_speed * direction


def _sample_motion_type(rng: Rng, intent: SweepType) -> MotionType:
    if intent.motor_pivot_mm:
        return MotionType.MOTOR
    if intent.slides:
        return MotionType.SLIDE
    if intent.steady:
        return MotionType.FAN
    motion_types = list(ROTATING_MOTION_PROBABILITIES)
    return motion_types[rng.choice(len(motion_types), p=list(ROTATING_MOTION_PROBABILITIES.values()))]


def _sample_pivot_mm(rng: Rng, scanner: Scanner, motion_type: MotionType) -> float:
    pivots_mm = {
        MotionType.FAN: 0.0,
        MotionType.MOTOR: -rng.uniform(*MOTOR_AXIS_HEIGHT_RANGE_MM),
        MotionType.MIXED: -sample_log_uniform(rng, 5, 150),
        MotionType.SLIDE: SLIDE_PIVOT_MM,
    }
    pivot_mm = pivots_mm[motion_type]
    if motion_type is MotionType.FAN:
        is_off_surface = sample_bernoulli(rng, 0.4)
        if is_off_surface:  # the skin deforms, or the face rolls on it
            pivot_mm = rng.normal(-0.5, 1.2) * (scanner.depth_mm / REFERENCE_DEPTH_MM)
        if scanner.is_convex:  # a soft abdomen follows the face, and the probe rotates in the hand
            pivot_mm = -rng.uniform(0, 35)
    return pivot_mm


def _scale_to_complete_sweep(rng: Rng, scanner: Scanner, translation_mm: Array, lever_mm: float, steady: bool) -> Array:
    """Rescale the steps to a fan of a usual angle, unless that would leave the anatomy or be too fast."""
    extent_deg = sample_log_uniform(rng, 18 if steady else 10, 50)
    anatomy_length_mm = sample_log_uniform(rng, 20, 75) * (scanner.depth_mm / REFERENCE_DEPTH_MM)
    path_mm = min(np.radians(extent_deg) * lever_mm, anatomy_length_mm)
    max_mean_step_beams = MAX_STEADY_MEAN_STEP_BEAMS if steady else MAX_MEAN_STEP_BEAMS
    mean_step_mm = min(path_mm / len(translation_mm), scanner.thickness_mm * max_mean_step_beams)
    return translation_mm * (mean_step_mm / (np.abs(translation_mm).mean() + EPSILON_MM))


def _add_tremor(rng: Rng, steps: Array, motion_type: MotionType, scale: float) -> None:
    """Add the unintended motion of a hand to `steps`, in place. `scale` is the depth over REFERENCE_DEPTH_MM."""
    step_count = len(steps)
    resting_tremor_mm = sample_log_uniform(rng, 0.006, 0.06) * scale**0.5
    tremor_per_step_length = rng.uniform(0, 0.2)
    tremor_mm = resting_tremor_mm + tremor_per_step_length * np.abs(steps[:, ELEVATIONAL_TRANSLATION]).mean()

    lateral_ratio = sample_log_uniform(rng, 0.7, 3)
    lateral_series = sample_smooth_series(rng, step_count)
    lateral_drift = rng.normal(0, 0.5)
    steps[:, LATERAL_TRANSLATION] += tremor_mm * (lateral_ratio * lateral_series + lateral_drift)

    axial_position = np.concatenate([[0], sample_smooth_series(rng, step_count, sigma_steps=(2, 8))])
    axial_velocity = np.gradient(axial_position)[1:]
    steps[:, AXIAL_TRANSLATION] += tremor_mm * AXIAL_TREMOR_RATIO * axial_velocity * AXIAL_TREMOR_DERIVATIVE_GAIN

    for column in (ROLL, YAW):
        rotation_sd_rad = tremor_mm / (ROLL_AND_YAW_LEVER_MM * scale) * rng.uniform(0.3, 1.3)
        steps[:, column] += rotation_sd_rad * sample_smooth_series(rng, step_count)

    slip_sd_mm = tremor_mm * rng.uniform(0, 1.1)
    slip_mm = slip_sd_mm * sample_smooth_series(rng, step_count)
    if motion_type is not MotionType.MOTOR:
        steps[:, ELEVATIONAL_TRANSLATION] += slip_mm

    if motion_type in (MotionType.SLIDE, MotionType.MIXED):
        tilt_sd_rad = tremor_mm / (TILT_LEVER_MM * scale) * rng.uniform(0.3, 1.5)
        steps[:, TILT] += tilt_sd_rad * sample_smooth_series(rng, step_count, sigma_steps=(1, 12))


def sample_probe_motion(rng: Rng, scanner: Scanner, frame_count: int, intent: SweepType) -> ProbeMotion:
    """Return a random trajectory.

    Args:
        rng: Source of randomness.
        scanner: Sets the scale: speeds are drawn in beam thicknesses.
        frame_count: Number of frames. The trajectory ends sooner if its total rotation reaches MAX_FAN_RAD.
        intent: The type of sweep.
    """
    translation_mm = _sample_translation_mm(rng, scanner, frame_count - 1, intent.steady)
    motion_type = _sample_motion_type(rng, intent)
    is_motorized = motion_type is MotionType.MOTOR
    pivot_mm = intent.motor_pivot_mm or _sample_pivot_mm(rng, scanner, motion_type)
    lever_mm = compute_centre_lever_mm(pivot_mm, scanner.depth_mm)
    if intent.whole:
        has_constant_speed = is_motorized and sample_bernoulli(rng, 0.5)
        if has_constant_speed:
            translation_mm = np.full_like(translation_mm, translation_mm[0])
        translation_mm = _scale_to_complete_sweep(rng, scanner, translation_mm, lever_mm, intent.steady)
    tilt_rad = translation_mm / lever_mm
    step_count = max(1, int(np.count_nonzero(np.abs(tilt_rad).cumsum() < MAX_FAN_RAD)))
    steps = create_fan_steps(tilt_rad[:step_count], pivot_mm, scanner.depth_mm)

    scale = scanner.depth_mm / REFERENCE_DEPTH_MM
    is_held_still = is_motorized and sample_bernoulli(rng, 0.7)
    if not is_held_still:
        _add_tremor(rng, steps, motion_type, scale)
    if is_motorized:
        return ProbeMotion(steps, pivot_mm)
    pivots_on_face = motion_type is MotionType.FAN and abs(pivot_mm) < MAX_SURFACE_PIVOT_OFFSET_MM * scale
    return ProbeMotion(steps, 0.0 if pivots_on_face else None)


def sample_freehand_fan(rng: Rng, scanner: Scanner, frame_count: int, extent_rad: float) -> ProbeMotion:
    """Return a one-way fan of `extent_rad` about the face, with tremor. Its middle angle gives the body's axes."""
    speed = sample_relative_speed(rng, frame_count - 1, steady=True)
    fractions = speed / speed.sum()
    steps = create_fan_steps(extent_rad * fractions, 0, scanner.depth_mm)
    _add_tremor(rng, steps, MotionType.FAN, scanner.depth_mm / REFERENCE_DEPTH_MM)
    return ProbeMotion(steps, 0.0, reference_index=int(np.searchsorted(fractions.cumsum(), 0.5)))
