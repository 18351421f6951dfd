"""Convert a gyroscope's recording to the rotation of each step, by estimating its bias, time offset and mounting."""

from dataclasses import dataclass, replace

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, ROLL, YAW, compute_centre_lever_mm
from sonokine.core.imu import ImuRecording
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.warnings import ResultWarning
from sonokine.freehand.measurements import (
    EPSILON_MM,
    MIN_FAN_CURVATURE,
    MIN_SKIN_FAN_CURVATURE,
    StepMeasurements,
    convert_reversals_to_directions,
    find_initial_direction,
    find_turning_points,
)
from sonokine.freehand.preprocessing import Scan
from sonokine.freehand.synchronization import compute_mismatch, create_offset_grid, is_minimum_ambiguous

# Bias is the mean rate over windows outside the sweep in which the probe is at rest.
REST_WINDOW_S = 0.25
MAX_REST_RATE_RAD_S = np.radians(3)
MIN_REST_WINDOWS = 2
MAX_REST_DISTANCE_S = 30  # from the sweep, since bias drifts with temperature
PRIOR_BIAS_SD_RAD_S = np.radians(0.3)  # of a phone's gyroscope after the operating system's correction
MIN_BIAS_SD_RAD_S = np.radians(0.02)
GAIN_SD = 0.01  # the usual tolerance of a MEMS gyroscope's sensitivity
ESTIMATED_ALIGNMENT_GAIN_SD = 0.02  # with the errors of an estimated offset or mounting

MAX_SAMPLE_GAP_S = 0.5
MAX_OVERHANG_S = 0.1  # by which the frames may start before the recording or end after it
MAX_SPEED_MISMATCH = 0.15
MAX_ROLL_MISMATCH = 0.5
MIN_ROTATION_RATIO = 0.3  # of the gyroscope's rotation to the images', for the two to match
FRAME_INTERVAL_FACTORS = (1 / 2, 2 / 3, 5 / 6, 6 / 5, 3 / 2, 2)  # common errors in a frame rate
MAX_OTHER_RATE_MISMATCH_RATIO = 0.4
MIN_MOUNTING_CORRELATION = 0.7  # of the images' roll with the gyroscope's, for its yaw and roll to be used

# A probe that fans on one spot has its axis near the skin. Each pair is a mean depth and a standard deviation.
LINEAR_PIVOT_MM = (0.0, 1.2)
CONVEX_PIVOT_MM = (-17.0, 12.0)  # a soft abdomen follows the face, and the probe rotates in the hand
KNOWN_PIVOT_SD_MM = 0.3
MAX_CONVEX_TOP_WIDTH = 0.75  # of the greatest width of the ultrasound region
# Limits on the ratio between the images' travel and the gyroscope's angle times the lever, or on its inverse.
MAX_SKIN_FAN_RATIO = 2.2  # it falls to 1 with the images' own curvature
MAX_KNOWN_PIVOT_RATIO = 4
MIN_REVERSAL_RAD = np.radians(1)
ROLLING_CURVATURE_UNIT = 0.1  # the curvature that favours rolling as much as one standard deviation of evidence


@dataclass(frozen=True, slots=True)
class GyroscopeSteps:
    """A gyroscope's measurement of the steps between the analysed frames.

    Attributes:
        rotation_rad: Tilt, yaw and roll, with the estimated bias removed, shape (step, 3).
        duration_s: Shape (step,).
        bias_sd_rad_s: The standard deviation of the bias that remains.
        gain_sd: The relative standard deviation of a factor that all of `rotation_rad` shares.
        offset_s: The sensor's time at frame 0 of the file.
        imu_to_image: The rotation from the sensor's axes to the image's, shape (3, 3). None if only the axis of tilt
            could be estimated, in which case yaw and roll are arbitrary.
        pivot_mm: The expected depth of the axis of rotation, or None if the sweep is not a fan.
        pivot_sd_mm: Its standard deviation.
        warnings: Doubts about the alignment.
    """

    rotation_rad: Array
    duration_s: Array
    bias_sd_rad_s: float
    gain_sd: float
    offset_s: float
    imu_to_image: Array | None
    pivot_mm: float | None
    pivot_sd_mm: float
    warnings: tuple[ResultWarning, ...]


def align_gyroscope(
    recording: ImuRecording, scan: Scan, frame_indices: Array, measurements: StepMeasurements, options: SweepOptions
) -> tuple[GyroscopeSteps, StepMeasurements]:
    """Bring a recording into the time and the axes of a sweep.

    Args:
        recording: The gyroscope's samples.
        scan: The preprocessed sweep.
        frame_indices: The analysed frames of `scan`, shape (step + 1,).
        measurements: What the images measure between those frames.
        options: The request's options.

    Returns:
        The gyroscope's steps; and `measurements` with the directions that agree with them.

    Raises:
        InvalidInputError: If the recording does not cover or match the sweep, or a needed option is missing.
    """
    frame_time_s = _compute_frame_times(scan, frame_indices, options.frame_rate_hz)
    mounting = None if options.imu_to_image is None else np.reshape(options.imu_to_image, (3, 3))
    if mounting is None and options.pivot_mm is None and abs(measurements.curvature) < MIN_FAN_CURVATURE:
        raise _create_missing_mounting_error(scan)
    offset_s = options.imu_offset_s
    warnings: list[ResultWarning] = []
    if offset_s is None:
        offset_s, warnings = _estimate_offset(recording, frame_time_s, measurements, mounting)
    sensor_time_s = frame_time_s + offset_s
    _check_coverage(recording, sensor_time_s, offset_s)

    bias_rad_s, bias_sd_rad_s = estimate_bias(recording, sensor_time_s[0], sensor_time_s[-1])
    duration_s = np.diff(sensor_time_s)
    sensor_rad = np.diff(integrate_rates(recording, sensor_time_s), axis=0) - duration_s[:, None] * bias_rad_s
    tilt_rad = sensor_rad @ (_find_tilt_axis(sensor_rad) if mounting is None else mounting[0])
    pivot_mm, pivot_sd_mm = _select_pivot(tilt_rad, scan, measurements, options.pivot_mm)
    if pivot_mm is not None and options.reversal_frames is None:
        measurements = _adopt_tilt_directions(measurements, tilt_rad)

    if pivot_mm is None and measurements.curvature > MIN_SKIN_FAN_CURVATURE:
        message = (
            "The images suggest a fan about the skin, but imu measures a very different angle, which was used. "
            "Check imu_offset_s, imu_to_image and frame_rate_hz."
        )
        warnings.append(ResultWarning("imu_disagreement", message))

    is_mounting_known = True
    if mounting is None:
        if _compute_curvature(tilt_rad, measurements) < MIN_FAN_CURVATURE and options.pivot_mm is None:
            raise _create_mismatch_error()
        mounting, is_mounting_known = estimate_mounting(sensor_rad, measurements)
    elif _is_mirrored(sensor_rad @ mounting.T, measurements, is_fan=pivot_mm is not None):
        measurements = replace(measurements, directions=-measurements.directions)

    is_aligned = options.imu_offset_s is not None and options.imu_to_image is not None
    steps = GyroscopeSteps(
        rotation_rad=sensor_rad @ mounting.T,
        duration_s=duration_s,
        bias_sd_rad_s=bias_sd_rad_s,
        gain_sd=GAIN_SD if is_aligned else ESTIMATED_ALIGNMENT_GAIN_SD,
        offset_s=offset_s,
        imu_to_image=mounting if is_mounting_known else None,
        pivot_mm=pivot_mm,
        pivot_sd_mm=pivot_sd_mm,
        warnings=tuple(warnings),
    )
    return steps, measurements


def integrate_rates(recording: ImuRecording, time_s: Array) -> Array:
    """Return the integral of each rate from the first sample to each of `time_s`, shape (time, 3).

    The difference over a short interval is its rotation vector.
    """
    rates = recording.rate_rad_s
    increments = (rates[:-1] + rates[1:]) / 2 * np.diff(recording.time_s)[:, None]
    integrals = np.cumulative_sum(increments, axis=0, include_initial=True)
    return np.column_stack([np.interp(time_s, recording.time_s, integral) for integral in integrals.T])


def estimate_bias(recording: ImuRecording, start_s: float, stop_s: float) -> tuple[Array, float]:
    """Return the bias in rad/s, shape (3,), and its standard deviation, from rest before `start_s` or after `stop_s`.

    A hand at rest trembles, so the mean rate is combined with a prior of 0 according to its standard error.
    """
    distances_s = np.arange(0, MAX_REST_DISTANCE_S, REST_WINDOW_S)
    starts_s = np.concatenate([start_s - distances_s - REST_WINDOW_S, stop_s + distances_s])
    starts_s = starts_s[(starts_s >= recording.time_s[0]) & (starts_s + REST_WINDOW_S <= recording.time_s[-1])]
    rates = _compute_mean_rates(recording, starts_s + REST_WINDOW_S / 2, REST_WINDOW_S)
    rest_rates = rates[np.linalg.norm(rates, axis=1) < MAX_REST_RATE_RAD_S]
    if len(rest_rates) < MIN_REST_WINDOWS:
        return np.zeros(3), PRIOR_BIAS_SD_RAD_S
    variance = rest_rates.var(axis=0, ddof=1).max() / len(rest_rates) + MIN_BIAS_SD_RAD_S**2
    weight = PRIOR_BIAS_SD_RAD_S**2 / (PRIOR_BIAS_SD_RAD_S**2 + variance)
    return weight * np.median(rest_rates, axis=0), float(np.sqrt(weight * variance))


def estimate_mounting(sensor_rad: Array, measurements: StepMeasurements) -> tuple[Array, bool]:
    """Estimate the rotation from the sensor's axes to the image's, during a fan.

    The image's x is the principal axis of rotation, and its z is the direction that best explains the images' roll.

    Args:
        sensor_rad: Each step's rotation vector in the sensor's axes, shape (step, 3).
        measurements: What the images measure.

    Returns:
        The rotation, shape (3, 3); and whether the roll determines its y and z.
    """
    x_axis = _find_tilt_axis(sensor_rad)
    if (sensor_rad @ x_axis) @ measurements.directions * measurements.curvature < 0:
        x_axis = -x_axis
    _, _, basis = np.linalg.svd(x_axis[None])
    normal_basis = basis[1:]
    predictors = sensor_rad @ np.vstack([x_axis, normal_basis]).T
    roll_rad = measurements.forward_steps[:, ROLL]
    coefficients = np.linalg.lstsq(predictors, roll_rad)[0][1:]
    heading_rad = np.arctan2(coefficients[1], coefficients[0])
    z_axis = np.array([np.cos(heading_rad), np.sin(heading_rad)]) @ normal_basis
    is_determined = _compute_correlation(sensor_rad @ z_axis, roll_rad) > MIN_MOUNTING_CORRELATION
    return np.stack([x_axis, np.cross(z_axis, x_axis), z_axis]), is_determined


def _compute_frame_times(scan: Scan, frame_indices: Array, frame_rate_hz: float | None) -> Array:
    """Return the seconds since frame 0 of the file, shape (selected,)."""
    sweep = scan.source
    if frame_rate_hz:
        return (sweep.first_frame_index + frame_indices) / frame_rate_hz
    if sweep.time_s is None or (np.diff(sweep.time_s[frame_indices]) <= 0).any():
        raise InvalidInputError(
            f"imu needs the time of each frame, and {sweep.name} has no ascending times. Give frame_rate_hz.",
            code="missing_frame_rate",
            field="frame_rate_hz",
        )
    return sweep.time_s[frame_indices]


def _compute_mean_rates(recording: ImuRecording, centres_s: Array, window_s: float) -> Array:
    """Return the mean angular velocity over `window_s` about each of `centres_s`, shape (time, 3)."""
    earlier, later = (integrate_rates(recording, centres_s + sign * window_s / 2) for sign in (-1, 1))
    return (later - earlier) / window_s


def _estimate_offset(
    recording: ImuRecording, frame_time_s: Array, measurements: StepMeasurements, mounting: Array | None
) -> tuple[float, list[ResultWarning]]:
    """Return the sensor's time at frame 0: by the speed of a fan, or else by the roll that the images register."""
    elapsed_s = frame_time_s - frame_time_s[0]
    duration_s = np.diff(elapsed_s)
    recorded_s = float(np.ptp(recording.time_s))
    if elapsed_s[-1] > recorded_s + MAX_OVERHANG_S:
        raise InvalidInputError(
            f"imu lasts {recorded_s:.1f} s and the sweep {elapsed_s[-1]:.1f} s. Record during the whole sweep, and "
            "check frame_rate_hz.",
            code="imu_too_short",
            field="imu",
        )
    grid_s = create_offset_grid(elapsed_s, recording.time_s[[0, -1]] + np.multiply(MAX_OVERHANG_S, (-1, 1)))
    rates = _compute_mean_rates(recording, grid_s, float(np.median(duration_s)))

    # The square root limits the influence of long steps, which the images measure least well.
    speeds = (np.sqrt(measurements.lengths_mm / duration_s), np.sqrt(np.linalg.norm(rates, axis=1)))
    min_rad_per_mm = MIN_ROTATION_RATIO * max(abs(measurements.curvature), MIN_FAN_CURVATURE) / measurements.depth_mm
    signals: list[tuple[Array, Array, float, float]] = [(*speeds, np.sqrt(min_rad_per_mm), MAX_SPEED_MISMATCH)]
    if mounting is not None:
        rolls = (
            measurements.forward_steps[:, ROLL] / duration_s,
            rates @ mounting[2],
            MIN_ROTATION_RATIO,
            MAX_ROLL_MISMATCH,
        )
        signals = [*signals, rolls] if measurements.curvature > MIN_SKIN_FAN_CURVATURE else [rolls, *signals]
    for step_values, grid_values, min_gain, max_mismatch in signals:
        mismatch = compute_mismatch(elapsed_s, step_values, grid_s, grid_values, min_gain)
        if mismatch.size and mismatch.min() < max_mismatch:
            offset_s = float(grid_s[mismatch.argmin()] - frame_time_s[0])
            other_mismatches = [
                compute_mismatch(factor * elapsed_s, step_values, grid_s, grid_values, min_gain).min(initial=1)
                for factor in FRAME_INTERVAL_FACTORS
            ]
            is_ambiguous = is_minimum_ambiguous(mismatch, grid_s, elapsed_s[-1])
            return offset_s, _collect_offset_warnings(
                offset_s, is_ambiguous, np.divide(other_mismatches, mismatch.min())
            )
    raise _create_mismatch_error()


def _collect_offset_warnings(offset_s: float, is_ambiguous: bool, mismatch_ratios: Array) -> list[ResultWarning]:
    """`mismatch_ratios` compares the match at each of FRAME_INTERVAL_FACTORS with that at the stated frame times."""
    warnings = []
    if is_ambiguous:
        message = f"The sweep matches imu at {offset_s:.2f} s, and almost as well elsewhere. Give imu_offset_s."
        warnings.append(ResultWarning("ambiguous_imu_offset", message))
    if mismatch_ratios.min() < MAX_OTHER_RATE_MISMATCH_RATIO:
        rate_factor = 1 / FRAME_INTERVAL_FACTORS[mismatch_ratios.argmin()]
        message = f"imu matches the images much better at {rate_factor:.2g} times the frame rate. Check frame_rate_hz."
        warnings.append(ResultWarning("imu_frame_rate", message))
    return warnings


def _check_coverage(recording: ImuRecording, sensor_time_s: Array, offset_s: float) -> None:
    start_s, stop_s = sensor_time_s[[0, -1]]
    first_s, last_s = recording.time_s[[0, -1]]
    tolerance_s = MAX_OVERHANG_S + np.diff(sensor_time_s)[-1]
    if start_s < first_s - tolerance_s or stop_s > last_s + tolerance_s:
        raise InvalidInputError(
            f"imu_offset_s={offset_s:g} puts the frames at {start_s:.2f} to {stop_s:.2f} s, but imu covers "
            f"{first_s:.2f} to {last_s:.2f} s. Check imu_offset_s and frame_rate_hz, or give frame_range.",
            code="imu_too_short",
            field="imu_offset_s",
        )
    is_during_sweep = (recording.time_s[1:] > start_s) & (recording.time_s[:-1] < stop_s)
    gap_s = np.diff(recording.time_s).max(where=is_during_sweep, initial=0)
    if gap_s > MAX_SAMPLE_GAP_S:
        raise InvalidInputError(
            f"imu has no samples for {gap_s:.1f} s during the sweep; the maximum is {MAX_SAMPLE_GAP_S} s. "
            "Keep the app in the foreground and the screen on.",
            code="imu_gap",
            field="imu",
        )


def _find_tilt_axis(sensor_rad: Array) -> Array:
    """Return the principal axis of rotation, directed so that the first sustained rotation is positive."""
    _, eigenvectors = np.linalg.eigh(sensor_rad.T @ sensor_rad)
    axis = eigenvectors[:, -1]
    return axis * find_initial_direction(sensor_rad @ axis)


def _compute_curvature(tilt_rad: Array, measurements: StepMeasurements) -> float:
    """Return the unsigned curvature, from the gyroscope's tilt and the images' travel."""
    return float(np.abs(tilt_rad).sum() * measurements.depth_mm / (measurements.lengths_mm.sum() + EPSILON_MM))


def _select_pivot(
    tilt_rad: Array, scan: Scan, measurements: StepMeasurements, known_pivot_mm: float | None
) -> tuple[float | None, float]:
    """Return the mean and the standard deviation of the pivot's depth. The mean is None if the sweep is not a fan."""
    widths = scan.moving.sum(axis=1)
    is_convex = widths[len(widths) // 10] < MAX_CONVEX_TOP_WIDTH * widths.max()
    skin_pivot_mm, skin_pivot_sd_mm = CONVEX_PIVOT_MM if is_convex else LINEAR_PIVOT_MM
    pivot_mm = skin_pivot_mm if known_pivot_mm is None else known_pivot_mm
    lever_depths = compute_centre_lever_mm(pivot_mm, scan.depth_mm) / scan.depth_mm
    ratio = max(_compute_curvature(tilt_rad, measurements) * lever_depths, EPSILON_MM)
    disagreement = max(ratio, 1 / ratio)
    if known_pivot_mm is None:
        max_ratio = np.interp(measurements.curvature, (0, MIN_SKIN_FAN_CURVATURE), (1, MAX_SKIN_FAN_RATIO))
        return pivot_mm if disagreement < max_ratio else None, skin_pivot_sd_mm
    if disagreement > MAX_KNOWN_PIVOT_RATIO:
        raise InvalidInputError(
            f"imu measures {ratio:.2g} times the rotation that the images show about pivot_mm={pivot_mm:g}. Check "
            "pivot_mm, imu_to_image and imu_offset_s. A sensor on a motorised probe's housing does not turn with it.",
            code="imu_mismatch",
            field="imu",
        )
    return pivot_mm, KNOWN_PIVOT_SD_MM


def _adopt_tilt_directions(measurements: StepMeasurements, tilt_rad: Array) -> StepMeasurements:
    """Replace the directions by those of a fan's measured tilt, which also makes loop closures unnecessary."""
    reversal_indices = find_turning_points(np.cumulative_sum(tilt_rad, include_initial=True), MIN_REVERSAL_RAD)
    directions = convert_reversals_to_directions(reversal_indices, np.abs(tilt_rad))
    return replace(measurements, directions=directions, loop_closures=measurements.loop_closures[:0])


def _is_mirrored(rotation_rad: Array, measurements: StepMeasurements, is_fan: bool) -> bool:
    """Return whether the probe moved opposite to the images' directions, whose overall sign is a convention.

    A fan travels in the direction of its tilt. Otherwise the evidence is the images' yaw, and the prior that a hand
    which slides and tilts steadily is following a convex body.
    """
    tilt_rad, yaw_rad, _ = rotation_rad.T
    steps = measurements.steps
    net_tilt_rad = tilt_rad @ np.sign(steps[:, ELEVATIONAL_TRANSLATION])
    if is_fan or measurements.curvature > MIN_FAN_CURVATURE:
        return bool(net_tilt_rad < 0)
    curvature = net_tilt_rad * measurements.depth_mm / (measurements.lengths_mm.sum() + EPSILON_MM)
    yaw_evidence = _compute_correlation(yaw_rad, steps[:, YAW]) * np.sqrt(len(steps)) / 2
    return bool(yaw_evidence - curvature / ROLLING_CURVATURE_UNIT < 0)


def _compute_correlation(first: Array, second: Array) -> float:
    """Return Pearson's coefficient, or 0 if either series is constant."""
    first = first - first.mean()
    second = second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-30))


def _create_mismatch_error() -> InvalidInputError:
    return InvalidInputError(
        "imu does not match the motion in the images. Check that both are from the same sweep, and check "
        "frame_rate_hz; or give imu_offset_s and imu_to_image.",
        code="imu_mismatch",
        field="imu",
    )


def _create_missing_mounting_error(scan: Scan) -> InvalidInputError:
    return InvalidInputError(
        f"The sensor's mounting can be estimated only from a fan, and {scan.source.name} resembles a slide. Give "
        "imu_to_image, which the reply for a fan holds; or give pivot_mm if this is a fan.",
        code="missing_imu_to_image",
        field="imu_to_image",
    )
