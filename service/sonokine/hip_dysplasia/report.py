"""Assemble the measurements of a reply, and its warnings."""

from dataclasses import dataclass

from sonokine.core.hip import CHECKLIST_LABELS, HipMeasurements
from sonokine.core.parameters.hip import HipOptions
from sonokine.core.sweep import Sweep
from sonokine.core.warnings import ResultWarning, serialize_warnings
from sonokine.hip_dysplasia.anatomy import Anatomy
from sonokine.hip_dysplasia.detection import Detection
from sonokine.hip_dysplasia.frame_analysis import FrameAnalysis
from sonokine.hip_dysplasia.graf_types import list_graf_types
from sonokine.hip_dysplasia.metrics import estimate_metrics
from sonokine.hip_dysplasia.metrics_3d import Metrics3d
from sonokine.hip_dysplasia.orientation import Sides
from sonokine.hip_dysplasia.overlay import create_overlay
from sonokine.hip_dysplasia.placement import Placement
from sonokine.hip_dysplasia.standard_plane import NO_ANATOMY
from sonokine.inference.session import Model

HEAD_DIAMETER_RANGE_MM = (8, 35)  # generous bounds, from a preterm infant to a toddler

NO_HIP = ResultWarning(
    "no_hip",
    "No infant hip was found, so nothing was measured. "
    "The image must show the femoral head and the iliac wing in a coronal view.",
)
NARROW_SWEEP = ResultWarning(
    "narrow_sweep",
    "There are no 3D metrics: too few frames show the bony roof on either side of the standard plane. "
    "Sweep across the whole femoral head.",
)
DECENTRED = ResultWarning(
    "decentred",
    "The femoral head appears decentred. Graf types such a hip (III or IV) by the course of the perichondrium, "
    "not by alpha.",
)
MULTIPLE_HIPS = ResultWarning(
    "multiple_hips", "The image shows two hips, and one was measured. Give crop to select the other."
)


@dataclass(frozen=True, slots=True)
class Joint:
    """A hip that can be measured.

    Attributes:
        detection: Where it was found.
        frame: The frame to measure.
        anatomy: The geometry of that frame.
        sampled_frames: The frames that were scored; for a still, `frame` alone.
        placement: The positions of a sweep's frames.
        metrics_3d: A sweep's measurements.
        missing_3d_cause: Why a sweep has none.
    """

    detection: Detection
    frame: FrameAnalysis
    anatomy: Anatomy
    sampled_frames: list[FrameAnalysis]
    placement: Placement | None = None
    metrics_3d: Metrics3d | None = None
    missing_3d_cause: ResultWarning | None = None


def report_no_hip(sweep: Sweep, model: Model, cause: ResultWarning) -> HipMeasurements:
    """Return a result without numbers, which states `cause`."""
    return HipMeasurements(
        hip_found=False,
        reason=cause.message,
        plane_failures=list(NO_ANATOMY.failures),
        pixel_aspect_ratio=sweep.pixel_aspect_ratio,
        frame_count=len(sweep.frames),
        model=model.identity,
        **serialize_warnings([cause, *sweep.warnings]),
    )


def report_joint(sweep: Sweep, model: Model, joint: Joint, options: HipOptions) -> HipMeasurements:
    """Return the measurements of `joint`, which `model` found in `sweep`."""
    upright = joint.detection.upright
    plane = joint.frame.plane
    alpha, beta, coverage = estimate_metrics(joint.anatomy, joint.frame.fits, plane.score, len(sweep.frames) > 1)
    alpha_3d, coverage_3d = joint.metrics_3d or Metrics3d()
    graf_types = []
    if alpha.interval and not plane.failures:
        graf_types = list_graf_types(alpha.interval, beta.interval, options.age_weeks, joint.frame.is_decentred)
    overlay = create_overlay(joint.anatomy, upright)
    pixel_mm = joint.placement.pixel_mm if joint.placement else sweep.pixel_mm
    diameter_mm = round(2 * overlay["head_radii_px"][1] * pixel_mm[0], 1) if pixel_mm else None
    sweep_warnings = joint.placement.warnings if joint.placement else sweep.warnings
    return HipMeasurements(
        hip_found=True,
        standard_plane=not plane.failures,
        plane_score=plane.score,
        plane_failures=list(plane.failures),
        standard_frame=sweep.first_frame_index + joint.frame.index,
        alpha_deg=alpha.value,
        alpha_interval_deg=alpha.interval,
        beta_deg=beta.value,
        beta_interval_deg=beta.interval,
        coverage_pct=coverage.value,
        coverage_interval_pct=coverage.interval,
        graf_types=graf_types,
        decentred=joint.frame.is_decentred,
        alpha_3d_deg=alpha_3d.value,
        alpha_3d_interval_deg=alpha_3d.interval,
        coverage_3d_pct=coverage_3d.value,
        coverage_3d_interval_pct=coverage_3d.interval,
        pose_source=joint.placement.source if joint.placement else None,
        head_diameter_mm=diameter_mm,
        cranial_side=upright.sides.cranial_side,
        probe_side=upright.sides.probe_side,
        pixel_aspect_ratio=sweep.pixel_aspect_ratio,
        frame_count=len(sweep.frames),
        frames=[sweep.first_frame_index + frame.index for frame in joint.sampled_frames],
        frame_scores=[frame.plane.score for frame in joint.sampled_frames],
        model=model.identity,
        **overlay,
        **serialize_warnings([*_collect_warnings(joint, options, diameter_mm), *sweep_warnings]),
    )


def describe_orientation_mismatch(sides: Sides, options: HipOptions) -> ResultWarning:
    """Return the reason for not measuring a hip whose `sides` contradict the options."""
    given_names = [name for name in Sides._fields if name in options.model_fields_set]
    given_sides = " and ".join(f"{name}={getattr(options, name)}" for name in given_names)
    message = (
        f"The hip appears to have {_format_sides(sides)}, which contradicts {given_sides}, so nothing was measured. "
        "Correct that, or omit it."
    )
    return ResultWarning("orientation_mismatch", message)


def _format_sides(sides: Sides) -> str:
    return f"cranial_side={sides.cranial_side} and probe_side={sides.probe_side}"


def _collect_warnings(joint: Joint, options: HipOptions, diameter_mm: float | None) -> list[ResultWarning]:
    warnings = []
    if failures := joint.frame.plane.failures:
        items = "; ".join(CHECKLIST_LABELS[name].lower() for name in failures)
        message = f"This is not a standard plane, so the values may mislead and no type is given. Failed: {items}."
        warnings.append(ResultWarning("non_standard_plane", message))
    if joint.frame.is_decentred:
        warnings.append(DECENTRED)
    sides = joint.detection.upright.sides
    if sides != (options.cranial_side, options.probe_side):
        warnings.append(ResultWarning("orientation_detected", f"The image was read with {_format_sides(sides)}."))
    if joint.detection.has_second_head:
        warnings.append(MULTIPLE_HIPS)
    min_diameter_mm, max_diameter_mm = HEAD_DIAMETER_RANGE_MM
    if diameter_mm and not min_diameter_mm <= diameter_mm <= max_diameter_mm:
        message = (
            f"The femoral head measures {diameter_mm:g} mm, and an infant's is {min_diameter_mm} to "
            f"{max_diameter_mm} mm. Check the scale, and that this is a hip."
        )
        warnings.append(ResultWarning("implausible_head_size", message))
    if joint.missing_3d_cause:
        warnings.append(joint.missing_3d_cause)
    return warnings
