"""The measurements of an infant hip, as the pipeline returns them and the writers and plots take them."""

from dataclasses import dataclass, field
from typing import Any

from sonokine.core.arrays import Box

type Interval = tuple[float, float]
type Point = tuple[float, float]  # x and y in the uploaded image's pixels, whose centres are at integers

# The items of Graf's checklist that a frame can fail, with their labels.
CHECKLIST_LABELS = {
    "femoral_head": "Femoral head",
    "bony_roof": "Bony roof",
    "lower_limb": "Lower limb of the ilium",
    "straight_ilium": "Straight ilium",
    "parallel_ilium": "Ilium parallel to the probe",
    "labrum": "Labrum",
    "chondro_osseous_border": "Chondro-osseous border, unless flexed",
    "middle_plane": "Middle of the acetabulum",
}
SIMULATION_ONLY_METRICS = ("beta_deg", "alpha_3d_deg", "coverage_3d_pct")
NOTICE = (
    "This is research software, not a medical device, and its result is no diagnosis. "
    "Beta, alpha3D and FHC3D have been checked only in simulation."
)


@dataclass(frozen=True, kw_only=True)
class HipMeasurements:
    """The result for one still or sweep. The fields are the keys of the JSON reply; intervals are 90 % intervals.

    Attributes:
        hip_found: Whether a hip was found and measured.
        reason: Why it was not, as a statement for the user.
        standard_plane: Whether the measured frame passes Graf's checklist.
        plane_score: From 0 to 1; at least 0.5 exactly if `standard_plane`.
        plane_failures: The keys of `CHECKLIST_LABELS` that failed.
        standard_frame: The index in its file of the frame that was measured.
        alpha_deg: The angle between the baseline and the bony roof line.
        beta_deg: The angle between the baseline and the cartilage roof line.
        coverage_pct: The part of the head's diameter that is deep to the baseline.
        graf_types: Every type that the intervals and the age allow; empty unless `standard_plane`.
        decentred: Whether the head has left the acetabulum.
        alpha_3d_deg: The angle between the planes of the iliac wing and of the bony roof.
        coverage_3d_pct: The part of the head's volume that is deep to the plane of the iliac wing.
        pose_source: What placed the frames: "estimated", "calibrated", "gyroscope" or "tracker".
        head_diameter_mm: The diameter of the head's section, if the scale is known.
        landmarks: `turning_point`, `lower_limb`, `labrum` and `head_centre`, where found.
        lines: The ends of `baseline`, `bony_roof` and `cartilage_roof`, where found.
        head_radii_px: The head's radius along x and along y.
        cranial_side: The side of the image at which the iliac wing is.
        probe_side: The side of the image at which the probe is.
        pixel_aspect_ratio: The spacing of the image's columns over that of its rows.
        frame_count: The number of frames that were read.
        frames: The indices in the file of the frames that were scored.
        frame_scores: The plane score of each of `frames`.
        image_png: The surroundings of the joint without burned-in text, as a base64 PNG; only on request.
        image_box: The pixels of the uploaded image that `image_png` spans.
        notice: The limits of this software.
        simulation_only: The metrics that have been checked only in simulation.
        warnings: One sentence for each warning.
        warning_codes: A stable identifier for each of `warnings`, in the same order.
        model: The model's name, and the SHA-256 of its ONNX file.
    """

    hip_found: bool
    reason: str | None = None
    standard_plane: bool = False
    plane_score: float = 0.0
    plane_failures: list[str]
    standard_frame: int | None = None
    alpha_deg: float | None = None
    alpha_interval_deg: Interval | None = None
    beta_deg: float | None = None
    beta_interval_deg: Interval | None = None
    coverage_pct: float | None = None
    coverage_interval_pct: Interval | None = None
    graf_types: list[str] = field(default_factory=list)
    decentred: bool = False
    alpha_3d_deg: float | None = None
    alpha_3d_interval_deg: Interval | None = None
    coverage_3d_pct: float | None = None
    coverage_3d_interval_pct: Interval | None = None
    pose_source: str | None = None
    head_diameter_mm: float | None = None
    landmarks: dict[str, Point] = field(default_factory=dict)
    lines: dict[str, tuple[Point, Point]] = field(default_factory=dict)
    head_radii_px: Point | None = None
    cranial_side: str | None = None
    probe_side: str | None = None
    pixel_aspect_ratio: float
    frame_count: int
    frames: list[int] = field(default_factory=list)
    frame_scores: list[float] = field(default_factory=list)
    image_png: str | None = None
    image_box: Box | None = None
    notice: str = NOTICE
    simulation_only: list[str] = field(default_factory=lambda: list(SIMULATION_ONLY_METRICS))
    warnings: list[str]
    warning_codes: list[str]
    model: dict[str, Any]
