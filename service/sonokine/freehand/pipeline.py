"""The `angles` and `calibrate` jobs: a trajectory from a sweep, and a profile from a sweep of known extent."""

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import compose_poses
from sonokine.core.imu import ImuRecording
from sonokine.core.parameters.sweep import AnglesOptions, CalibrateOptions, SweepOptions
from sonokine.core.profile import Profile
from sonokine.core.results import LOW_CONFIDENCE, Trajectory
from sonokine.core.sweep import Sweep
from sonokine.core.timing import time_stage
from sonokine.core.warnings import ResultWarning, serialize_warnings
from sonokine.freehand.estimators import ESTIMATORS
from sonokine.freehand.gyroscope import GyroscopeSteps, align_gyroscope
from sonokine.freehand.measurements import MIN_FAN_CURVATURE, StepMeasurements
from sonokine.freehand.preprocessing import Scan, preprocess_sweep
from sonokine.freehand.solver import Constraints, solve_trajectory
from sonokine.freehand.trajectory import StepEstimates
from sonokine.inference.session import Model

IMU_OPTIONS = ("imu_to_image", "imu_offset_s")
MIN_AMBIGUOUS_ANGLE_DEG = 10  # a smaller upper bound of the angle is not worth a warning
MAX_AMBIGUOUS_BOUND_RATIO = 0.1  # of the lower bound of the angle to the upper


def compute_trajectory(
    sweep: Sweep, options: AnglesOptions, profile: Profile | None, model: Model, imu: ImuRecording | None = None
) -> tuple[Trajectory, Scan]:
    """Estimate the probe's angle and pose at each frame.

    Args:
        sweep: The decoded frames.
        options: The request's options.
        profile: The probe's profile, or None to estimate the scale from the image appearance.
        model: A model for the `angles` job.
        imu: The recording of a gyroscope on the probe, if there is one.

    Returns:
        The trajectory, and the preprocessed scan to whose frames its poses refer.

    Raises:
        InvalidInputError: If the sweep is unusable, or inconsistent with `options` or `profile`.
    """
    with time_stage("check"):
        scan = preprocess_sweep(sweep, options)
    estimates, gyroscope = estimate_motion(scan, options, profile, model, imu)
    if options.mirror:
        estimates = estimates.mirror_steps()
    is_lever_known = gyroscope is not None and gyroscope.pivot_mm is not None
    has_known_scale = any([profile, options.extent_deg, options.extent_mm, model.card.geometry, is_lever_known])
    warnings = [*sweep.warnings, *scan.warnings, *(gyroscope.warnings if gyroscope else ())]
    warnings += _collect_warnings(estimates, scan, options, has_known_scale, has_gyroscope=gyroscope is not None)
    mounting = gyroscope.imu_to_image if gyroscope else None
    trajectory = Trajectory(
        frames=sweep.first_frame_index + np.arange(len(scan.frames)),
        step_deg=np.diff(estimates.angle_deg),
        angle_deg=estimates.angle_deg,
        travel_mm=estimates.travel_mm,
        poses=compose_poses(estimates.steps, scan.size_mm),
        confidence=estimates.confidence * _find_steps_in_contact(scan),
        time_s=sweep.time_s,
        extent_deg=estimates.extent_deg,
        extent_interval_deg=estimates.interval_deg,
        travel_interval_mm=estimates.interval_mm,
        reversal_frames=(sweep.first_frame_index + estimates.reversal_indices).tolist(),
        contact=scan.contact,
        imu_offset_s=gyroscope.offset_s if gyroscope else None,
        imu_to_image=None if mounting is None else mounting.ravel().tolist(),
        calibrated=profile is not None,
        crop=scan.region.box,
        pixel_mm=scan.pixel_mm,
        region_mm=scan.size_mm,
        model=model.identity,
        **serialize_warnings(warnings),
    )
    return trajectory, scan


def calibrate_probe(sweep: Sweep, options: CalibrateOptions, model: Model) -> Profile:
    """Create a probe profile from a sweep of known extent.

    Args:
        sweep: The decoded frames of a steady fan or slide.
        options: The request's options, with exactly one of `extent_deg` and `extent_mm`.
        model: A model for the `angles` job that supports profiles.

    Raises:
        InvalidInputError: If the extent is missing or implausible, or the sweep or the model is unsuitable.
    """
    if not options.extent_deg and not options.extent_mm:
        raise InvalidInputError(
            "Calibration needs the sweep's known extent. Give extent_deg for a fan or extent_mm for a slide; or "
            "send imu or poses.",
            code="missing_extent",
        )
    if options.extent_deg and options.extent_mm:
        raise InvalidInputError(
            f"extent_deg={options.extent_deg:g} and extent_mm={options.extent_mm:g} both set the known extent. "
            "Give extent_deg for a fan, or extent_mm for a slide.",
            code="conflicting_options",
        )
    estimator = ESTIMATORS[model.card.arch]
    if not estimator.supports_profiles:
        raise InvalidInputError(
            f"The model {model.card.name} does not support profiles. Calibrate with model=angles.",
            code="profile_not_supported",
            field="model",
        )
    _check_constraints(sweep, options, None)
    with time_stage("check"):
        scan = preprocess_sweep(sweep, options)
    return estimator.calibrate_probe(scan, options, model)


def estimate_motion(
    scan: Scan, options: SweepOptions, profile: Profile | None, model: Model, imu: ImuRecording | None
) -> tuple[StepEstimates, GyroscopeSteps | None]:
    """Measure the distinct frames, and solve for the trajectory under everything that is known about it.

    Returns:
        A step for every pair of consecutive frames; and the aligned gyroscope, if there is one and the probe moves.
    """
    _check_constraints(scan.source, options, imu)
    frame_count = len(scan.frames)
    distinct_indices = scan.find_distinct_frames()
    measurements = _measure_steps(scan, distinct_indices, options, profile, model)
    _check_extents(measurements, scan, options)
    if measurements is None:
        return StepEstimates.create_stationary(frame_count - 1), None
    with time_stage("derive"):
        gyroscope = None
        if imu is not None:
            gyroscope, measurements = align_gyroscope(imu, scan, distinct_indices, measurements, options)
        constraints = Constraints(options.pivot_mm, options.extent_deg, options.extent_mm, gyroscope)
        estimates = solve_trajectory(measurements, constraints)
    return estimates.insert_repeated_frames(distinct_indices, frame_count), gyroscope


def _measure_steps(
    scan: Scan, frame_indices: Array, options: SweepOptions, profile: Profile | None, model: Model
) -> StepMeasurements | None:
    """Run the model's estimator on the frames `frame_indices`, or return None if there are fewer than two."""
    estimator = ESTIMATORS[model.card.arch]
    if profile and not estimator.supports_profiles:
        raise InvalidInputError(
            f"The model {model.card.name} does not support profiles. Omit profile, or use the default model.",
            code="profile_not_supported",
            field="profile",
        )
    calibration = estimator.load_calibration(profile, scan, model) if profile else None
    if len(frame_indices) < 2:
        return None
    measurements = estimator.measure_steps(scan, frame_indices, options, calibration, model)
    # Where the probe left the skin and came down on other tissue, the images do not say how far it moved.
    spans_lift_off = np.diff(np.cumsum(~scan.contact)[frame_indices]) > 0
    return measurements.clear_steps(spans_lift_off & measurements.is_unmeasurable)


def _check_constraints(sweep: Sweep, options: SweepOptions, imu: ImuRecording | None) -> None:
    """Reject options that contradict each other, the sweep, or the presence of a gyroscope."""
    for name in IMU_OPTIONS:
        if imu is None and getattr(options, name) is not None:
            raise InvalidInputError(f"{name} applies to a gyroscope. Send imu too.", code="missing_imu", field="imu")
    if imu is not None and options.extent_deg:
        raise InvalidInputError(
            f"imu and extent_deg={options.extent_deg:g} both set the angle. Give one of them.",
            code="conflicting_options",
        )
    if options.extent_mm and options.pivot_mm is not None and (options.extent_deg or imu is not None):
        raise InvalidInputError(
            f"extent_mm={options.extent_mm:g} is redundant: pivot_mm and the angle already set the travel. "
            "Omit extent_mm or pivot_mm.",
            code="conflicting_options",
        )
    first_frame = sweep.first_frame_index
    last_frame = first_frame + len(sweep.frames) - 1
    for frame in options.reversal_frames or ():
        if not first_frame < frame < last_frame:
            raise InvalidInputError(
                f"reversal_frames holds {frame}; each must be between the frames {first_frame} and {last_frame}, "
                "exclusive.",
                code="invalid_option",
                field="reversal_frames",
            )


def _check_extents(measurements: StepMeasurements | None, scan: Scan, options: SweepOptions) -> None:
    """Reject an extent that the measured motion cannot be scaled to."""
    is_stationary = measurements is None or not measurements.lengths_mm.any()
    if options.extent_mm and is_stationary:
        raise InvalidInputError(
            f"The probe does not move in {scan.source.name}, so extent_mm={options.extent_mm:g} cannot set the scale.",
            code="insufficient_motion",
            field="extent_mm",
        )
    is_slide = measurements is not None and abs(measurements.curvature) < MIN_FAN_CURVATURE
    has_known_lever = options.pivot_mm is not None or options.extent_mm
    if options.extent_deg and (is_stationary or (is_slide and not has_known_lever)):
        raise InvalidInputError(
            f"The probe rotates too little in {scan.source.name} for extent_deg={options.extent_deg:g} to set the "
            "scale. Omit extent_deg, or give pivot_mm or extent_mm.",
            code="insufficient_rotation",
            field="extent_deg",
        )


def _find_steps_in_contact(scan: Scan) -> Array:
    """Return whether the probe is on tissue at both ends of each step, shape (step,)."""
    return scan.contact[:-1] & scan.contact[1:]


def _collect_warnings(
    estimates: StepEstimates, scan: Scan, options: SweepOptions, has_known_scale: bool, has_gyroscope: bool
) -> list[ResultWarning]:
    if not estimates.steps.any():
        return [ResultWarning("no_motion", "No probe motion was detected in this sweep.")]
    first_frame_index = scan.source.first_frame_index
    warnings = []
    if not has_known_scale:
        message = "The scale is estimated from the image appearance. Calibrate the probe to narrow the interval."
        warnings.append(ResultWarning("uncalibrated", message))
    lower_deg, upper_deg = estimates.interval_deg
    is_ambiguous = upper_deg > MIN_AMBIGUOUS_ANGLE_DEG and lower_deg < MAX_AMBIGUOUS_BOUND_RATIO * upper_deg
    if is_ambiguous and options.pivot_mm is None and not has_gyroscope:
        message = (
            f"The images fit a slide and a rotation of up to {upper_deg:.0f}° about equally. If the probe turned about "
            "a fixed axis, as a motorised one does, give pivot_mm; or record a gyroscope."
        )
        warnings.append(ResultWarning("ambiguous_rotation", message))
    is_low_confidence = (estimates.confidence < LOW_CONFIDENCE) & _find_steps_in_contact(scan)
    low_confidence_frames = first_frame_index + np.flatnonzero(is_low_confidence)
    if low_confidence_frames.size:
        message = (
            f"Steps with confidence below {LOW_CONFIDENCE}: {low_confidence_frames.size}, "
            f"the first after frame {low_confidence_frames[0]}. Sweep more slowly."
        )
        warnings.append(ResultWarning("low_confidence_steps", message))
    if estimates.reversal_indices.size and options.reversal_frames is None:
        frames = ", ".join(map(str, first_frame_index + estimates.reversal_indices))
        message = f"The probe reverses direction at frame {frames}. If it does not, give reversal_frames."
        warnings.append(ResultWarning("direction_reversal", message))
    return warnings
