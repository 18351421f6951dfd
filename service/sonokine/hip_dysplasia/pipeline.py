"""The `hip` job: the standard plane, Graf's angles and the femoral head's coverage, from a still or a sweep."""

from dataclasses import replace
from functools import partial

import numpy as np

from sonokine.core.arrays import Array, Box, crop_window
from sonokine.core.errors import InvalidInputError
from sonokine.core.hip import HipMeasurements
from sonokine.core.parameters.hip import HipOptions
from sonokine.core.sweep import Sweep
from sonokine.core.sweep_inputs import SweepInputs
from sonokine.core.timing import time_stage
from sonokine.core.warnings import ResultWarning
from sonokine.freehand.preprocessing import expand_pixel_mm
from sonokine.freehand.volume import check_pose_inputs, compute_pixel_to_tracked_transform
from sonokine.hip_dysplasia.anatomy import Anatomy
from sonokine.hip_dysplasia.contours import place_contours
from sonokine.hip_dysplasia.detection import Detection, detect_hip
from sonokine.hip_dysplasia.frame_analysis import MEASUREMENT_DIAMETERS, analyze_frames
from sonokine.hip_dysplasia.frame_selection import sample_sweep, select_search_frames, select_standard_frame
from sonokine.hip_dysplasia.joint_image import JointImage, extract_joint_image
from sonokine.hip_dysplasia.metrics_3d import estimate_metrics_3d
from sonokine.hip_dysplasia.orientation import UprightFrames, list_allowed_orientations
from sonokine.hip_dysplasia.placement import Placement, place_frames
from sonokine.hip_dysplasia.report import (
    NARROW_SWEEP,
    NO_HIP,
    Joint,
    describe_orientation_mismatch,
    report_joint,
    report_no_hip,
)
from sonokine.inference.session import Model


def measure_hip(
    inputs: SweepInputs, options: HipOptions, model: Model, pose_model: Model
) -> tuple[HipMeasurements, JointImage | None]:
    """Find the hip in a still or a sweep, and measure it.

    Args:
        inputs: The decoded files. A still is a sweep of one frame, and uses no other file.
        options: The request's options.
        model: A model for the `hip` job.
        pose_model: A model for the `angles` job, which places the frames of a sweep without poses.

    Returns:
        The measurements, which say why if there is no hip; and the image, if `options.image` asks for it.

    Raises:
        InvalidInputError: If the options conflict, or the frames of a hip or their poses are unusable as a sweep.
    """
    with time_stage("check"):
        check_pose_inputs(inputs, options)
        allowed_orientations = list_allowed_orientations(options)
        sweep = _resolve_spacing(inputs.sweep, options, inputs.image_to_probe)
        area = _select_area(sweep, options)
    create_upright = partial(UprightFrames.from_upload, sweep.frames, area, sweep.pixel_aspect_ratio)
    detection = detect_hip(model, create_upright, select_search_frames(len(sweep.frames)), allowed_orientations)
    if detection is None:
        return report_no_hip(sweep, model, NO_HIP), None
    upright = detection.upright
    is_allowed = upright.orientation in allowed_orientations
    if len(sweep.frames) > 1 and is_allowed:
        joint = _analyze_sweep(model, detection, replace(inputs, sweep=sweep), options, pose_model)
    else:
        joint = _analyze_joint(model, detection, detection.best_index, detection.anatomies[detection.best_index])
    if joint is None or not is_allowed:
        cause = describe_orientation_mismatch(upright.sides, options) if joint else NO_HIP
        return report_no_hip(sweep, model, cause), None
    with time_stage("derive"):
        region = joint.placement.region if joint.placement else None
        head = joint.anatomy.head
        image = extract_joint_image(sweep, upright, joint.frame.index, head, region) if options.image else None
        return report_joint(sweep, model, joint, options), image


def _resolve_spacing(sweep: Sweep, options: HipOptions, image_to_probe: Array | None) -> Sweep:
    """Return `sweep` with the pixel size that the options, a tracker's calibration or its file state, if any."""
    pixel_mm = expand_pixel_mm(sweep, options)
    if image_to_probe is not None and sweep.pose_target != "pixels":
        transform = compute_pixel_to_tracked_transform(sweep, options, image_to_probe)
        column_mm, row_mm = np.linalg.norm(transform[:3, :2], axis=0).tolist()
        pixel_mm = row_mm, column_mm
    return replace(sweep, pixel_mm=pixel_mm, pixel_aspect_ratio=pixel_mm[1] / pixel_mm[0]) if pixel_mm else sweep


def _select_area(sweep: Sweep, options: HipOptions) -> Box:
    _, row_count, column_count = sweep.frames.shape
    if options.crop:
        crop_window(sweep.frames, options.crop, "crop")  # raises if the box is invalid
    return options.crop or sweep.box or (0, row_count, 0, column_count)


def _analyze_joint(model: Model, detection: Detection, frame_index: int, coarse_anatomy: Anatomy) -> Joint | None:
    """Analyze one frame closely, or return None if that shows no hip."""
    [frame] = analyze_frames(model, detection.upright, [frame_index], coarse_anatomy.head, MEASUREMENT_DIAMETERS)
    return Joint(detection, frame, frame.anatomy, [frame]) if frame.anatomy else None


def _analyze_sweep(
    model: Model, detection: Detection, inputs: SweepInputs, options: HipOptions, pose_model: Model
) -> Joint | None:
    """Place the frames, measure the joint in 3D and analyze the best frame, or return None if no frame shows a hip."""
    frames = sample_sweep(model, detection)
    central_frame = select_standard_frame(frames)
    if central_frame is None:
        return None
    placement, missing_3d_cause = _place_if_scaled(inputs, options, pose_model, detection.upright)
    with time_stage("derive"):
        planes = placement.planes if placement else {}
        anatomies = {frame.index: frame.anatomy for frame in frames if frame.anatomy}
        upright_planes = {index: plane @ detection.upright.to_upload for index, plane in planes.items()}
        contours = place_contours(anatomies, upright_planes, central_frame.index)
        scores = np.array([frame.scores["straight_ilium"] for frame in frames if frame.index in contours])
        metrics = estimate_metrics_3d(list(contours.values()), scores, placement.scale_sd) if placement else None
        best_index = (select_standard_frame(frames, contours) or central_frame).index
    joint = _analyze_joint(model, detection, best_index, anatomies[best_index])
    if joint is None:
        return None
    cause = None if metrics else missing_3d_cause
    return replace(joint, sampled_frames=frames, placement=placement, metrics_3d=metrics, missing_3d_cause=cause)


def _place_if_scaled(
    inputs: SweepInputs, options: HipOptions, pose_model: Model, upright: UprightFrames
) -> tuple[Placement | None, ResultWarning]:
    """Return the frames' positions unless the scale is unknown, and the warning for when there are no 3D metrics."""
    oriented_options = options.model_copy(update={"probe_side": upright.sides.probe_side})
    try:
        return place_frames(inputs, oriented_options, pose_model), NARROW_SWEEP
    except InvalidInputError as error:
        if error.code != "missing_scale":
            raise
        return None, ResultWarning(error.code, f"There are no 3D metrics: {error}")
