"""Crop a sweep to its ultrasound region, orient it with the probe at the top, and determine its scale."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from sonokine.core.arrays import Array, crop_window
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.profile import MAX_PIVOT_DEPTH_FRACTION
from sonokine.core.sweep import Sweep
from sonokine.core.warnings import ResultWarning
from sonokine.freehand.contact_detection import detect_contact, is_air_image
from sonokine.freehand.frame_continuity import are_frames_unrelated, find_distinct_frames
from sonokine.freehand.region_detection import Region, find_region
from sonokine.freehand.stationary_detection import is_probe_stationary
from sonokine.freehand.text_removal import remove_text

MIN_REGION_SIDE = 32  # pixels
DEPTH_RANGE_MM = (5, 500)
QUARTER_TURNS_TO_TOP = {"top": 0, "left": -1, "right": 1}  # by `probe_side`, anticlockwise

MAX_REDETECTION_FRAMES = 64  # bounds the copy of the frames in contact, from which the region is detected again
MIN_COLOUR_AREA = 0.01  # of the region; less is a marker or text, and gets no warning

# A region that spans these fractions of the frame has no borders.
BORDERLESS_WIDTH_FRACTION = 0.97
BORDERLESS_DEPTH_FRACTION = 0.4
MAX_DEPTH_AMBIGUITY = 0.1  # more rows below the region than this fraction of it make depth_mm ambiguous

ORIENTATION_SAMPLE_FRAMES = 4
MAX_LATERAL_GRADIENT_RATIO = 1.25  # of the lateral to the axial gradient
MAX_FAR_FIELD_BRIGHTNESS_RATIO = 2  # of the lower half to the upper half


@dataclass(frozen=True, slots=True)
class Scan:
    """The ultrasound region of a sweep, with the probe at the top and a known scale.

    Attributes:
        source: The sweep as it was decoded.
        region: The position of the ultrasound region in the frames of `source`.
        frames: Grey levels, uint8, shape (frame, row, column).
        moving: `region.moving` in the orientation of `frames`, shape (row, column).
        pixel_mm: The spacing of the rows and of the columns of `frames`.
        contact: Whether the probe is on tissue, Boolean, shape (frame,).
        outline: `region.outline` in the orientation of `frames`, shape (row, column).
        warnings: What was left out of the measurement, and any doubt about the scale.
        probe_side: The side of the stored frames that is at the top of `frames`.
    """

    source: Sweep
    region: Region
    frames: Array
    moving: Array
    pixel_mm: tuple[float, float]
    contact: Array
    outline: Array
    warnings: tuple[ResultWarning, ...]
    probe_side: str = "top"

    @property
    def size_mm(self) -> tuple[float, float]:
        """The depth and the width."""
        _, row_count, column_count = self.frames.shape
        row_mm, column_mm = self.pixel_mm
        return row_count * row_mm, column_count * column_mm

    @property
    def depth_mm(self) -> float:
        return self.size_mm[0]

    def find_distinct_frames(self) -> Array:
        """Return the ascending indices of the frames in contact that are not repeats; or [0] if none is in contact.

        Raises:
            InvalidInputError: If those frames are unrelated images.
        """
        if not self.contact.any():
            return np.zeros(1, int)
        indices = find_distinct_frames(self.frames, self.moving, np.flatnonzero(self.contact))
        if are_frames_unrelated(self.frames, self.moving, indices):
            raise InvalidInputError(
                f"Consecutive frames of {self.source.name} are unrelated images. Send one continuous sweep, in order.",
                code="unrelated_frames",
                field="sweep",
            )
        return indices

    def mask_frames(self) -> Array:
        """Return the frames with 0 in every pixel that is not ultrasound, such as burned-in text."""
        frames = self.iterate_masked_frames(np.arange(len(self.frames)))
        return np.fromiter(frames, (np.uint8, self.moving.shape), len(self.frames))

    def iterate_masked_frames(self, indices: Array) -> Iterator[Array]:
        """Return an iterator over the frames of `mask_frames` at `indices`, which holds one of them at a time."""
        return remove_text([self.frames[index] for index in indices], self.outline, self.moving, self.probe_side)


def preprocess_sweep(sweep: Sweep, options: SweepOptions) -> Scan:
    """Crop, orient and scale a sweep, without copying its frames.

    Raises:
        InvalidInputError: If the sweep is too small, its scale is missing or implausible, or it contradicts
            `probe_side` or `pivot_mm`.
    """
    region, contact = locate_tissue(sweep, options)
    frames = orient_probe_to_top(region.crop_images(sweep.frames), options.probe_side)
    moving = orient_probe_to_top(region.moving, options.probe_side)
    outline = orient_probe_to_top(region.outline, options.probe_side)
    depth_row_count, depth_warnings = _count_depth_rows(sweep, region, options)
    pixel_mm = _resolve_pixel_mm(sweep, options, depth_row_count)
    warnings = (*collect_tissue_warnings(sweep, region, contact), *_collect_colour_warnings(sweep, region))
    scan = Scan(
        sweep, region, frames, moving, pixel_mm, contact, outline, (*warnings, *depth_warnings), options.probe_side
    )
    _check_depth(scan, options)
    _check_pivot(scan, options.pivot_mm)
    _check_probe_side(scan, options)
    return scan


def orient_probe_to_top(images: Array, probe_side: str) -> Array:
    """Return a view of `images`, shape (..., row, column), in which the side `probe_side` is at the top."""
    if probe_side == "bottom":
        return images[..., ::-1, :]
    return np.rot90(images, QUARTER_TURNS_TO_TOP[probe_side], axes=(-2, -1))


def remove_region_text(frames: Sequence[Array], region: Region, probe_side: str) -> Iterator[Array]:
    """Return `remove_text` of `frames`, which are cropped to `region` and keep their stored orientation."""
    orient = partial(orient_probe_to_top, probe_side=probe_side)
    masked_frames = remove_text(
        [orient(frame) for frame in frames], orient(region.outline), orient(region.moving), probe_side
    )
    inverse_side = {"left": "right", "right": "left"}.get(probe_side, probe_side)
    return (np.ascontiguousarray(orient_probe_to_top(frame, inverse_side)) for frame in masked_frames)


def locate_tissue(sweep: Sweep, options: SweepOptions) -> tuple[Region, Array]:
    """Return the ultrasound region, and whether the probe is on tissue in each frame (Boolean, shape (frame,)).

    The region is `options.crop`, or else the one detected inside the box that the file declares. If the probe is
    stationary, it is the whole searched area, with no moving pixels.

    Raises:
        InvalidInputError: If there is only one frame, or the area is too small or outside the frames.
    """
    area = _select_search_area(sweep, options)
    region = _detect_region(sweep.frames, area, sweep.colour_mask, options)
    frames = orient_probe_to_top(region.crop_images(sweep.frames), options.probe_side)
    if not region.moving.any():
        return region, np.full(len(frames), not is_air_image(frames[0]))
    contact = detect_contact(frames, orient_probe_to_top(region.moving, options.probe_side))
    if contact.all():
        return region, contact
    # Lifting the probe changes pixels that the tissue does not, and hides a stationary probe.
    contact_indices = np.flatnonzero(contact)
    if len(contact_indices) < 2:
        return area, contact
    stride = math.ceil(len(contact_indices) / MAX_REDETECTION_FRAMES)
    return _detect_region(sweep.frames[contact_indices[::stride]], area, sweep.colour_mask, options), contact


def collect_tissue_warnings(sweep: Sweep, region: Region, contact: Array) -> list[ResultWarning]:
    """Return a warning for the frames, and one for the panes, that `locate_tissue` left out."""
    warnings = []
    air_frames = sweep.first_frame_index + np.flatnonzero(~contact)
    if air_frames.size and region.moving.any():
        message = f"Frames omitted because the probe is off the skin: {air_frames.size}, from frame {air_frames[0]}."
        warnings.append(ResultWarning("no_contact", message))
    if region.pane_count > 1:
        message = (
            f"The screen shows {region.pane_count} live images, and only crop={_format_box(region)} was used. "
            "Give crop to select another."
        )
        warnings.append(ResultWarning("multiple_panes", message))
    return warnings


def expand_pixel_mm(sweep: Sweep, options: SweepOptions) -> tuple[float, float] | None:
    """Return the spacing of the stored rows and columns, from `options.pixel_mm` or else from the file."""
    if not options.pixel_mm:
        return sweep.pixel_mm
    row_mm, *column_mm = options.pixel_mm
    return row_mm, column_mm[0] if column_mm else row_mm * _get_aspect_ratio(sweep)


def _get_aspect_ratio(sweep: Sweep) -> float:
    """Return the spacing of the stored columns over that of the rows."""
    return sweep.pixel_mm[1] / sweep.pixel_mm[0] if sweep.pixel_mm else sweep.pixel_aspect_ratio


def _format_box(region: Region) -> str:
    return ",".join(map(str, region.box))


def _select_search_area(sweep: Sweep, options: SweepOptions) -> Region:
    frame_count, row_count, column_count = sweep.frames.shape
    if frame_count < 2:
        raise InvalidInputError(
            f"{sweep.name} has one frame, and a sweep needs at least two. Send the whole cine.",
            code="too_few_frames",
            field="sweep",
        )
    if options.crop:
        crop_window(sweep.frames, options.crop, "crop")  # raises if the box is invalid
    top, bottom, left, right = options.crop or sweep.box or (0, row_count, 0, column_count)
    area = Region.create_empty((top, left, bottom - top, right - left))
    if min(area.row_count, area.column_count) < MIN_REGION_SIDE:
        raise InvalidInputError(
            f"The image in {sweep.name} is {area.row_count} by {area.column_count} pixels; the minimum is "
            f"{MIN_REGION_SIDE} "
            "pixels a side. Check crop and frame_axis.",
            code="image_too_small",
            field="crop" if options.crop else "sweep",
        )
    return area


def _detect_region(frames: Array, area: Region, colour_mask: Array | None, options: SweepOptions) -> Region:
    """Return the ultrasound region within `area`; or `area` itself, with no moving pixels, if the probe is still."""
    region = find_region(frames, area, keep_bounds=options.crop is not None, colour_mask=colour_mask)
    if region is None or min(region.row_count, region.column_count) < MIN_REGION_SIDE:
        return area
    return area if is_probe_stationary(region.crop_images(frames)) else region


def _collect_colour_warnings(sweep: Sweep, region: Region) -> list[ResultWarning]:
    if sweep.colour_mask is None:
        return []
    colour_mask = region.crop_images(sweep.colour_mask) & region.outline
    if colour_mask.mean() < MIN_COLOUR_AREA:
        return []
    if (colour_mask & region.moving).any():
        message = "Colour covers nearly the whole image, and distorts the measured motion. Record in B-mode."
    else:
        message = "The part of the image that shows colour Doppler was not measured. Record in B-mode to use all of it."
    return [ResultWarning("colour_doppler", message)]


def _count_depth_rows(sweep: Sweep, region: Region, options: SweepOptions) -> tuple[int, list[ResultWarning]]:
    """Return the number of rows that `options.depth_mm` spans, and a warning if that is ambiguous.

    In an image with no borders, black rows below the last echo are shadow, and count towards that depth. Inside a
    border, they cannot be distinguished from it.
    """
    if not options.depth_mm:
        return region.row_count, []
    area = _select_search_area(sweep, options)
    region_mask: Array = np.zeros(sweep.frames.shape[1:], bool)
    region.crop_images(region_mask)[:] = True
    region_mask = orient_probe_to_top(area.crop_images(region_mask), options.probe_side)
    area_rows, area_columns = region_mask.shape
    _, top, region_columns, region_rows = cv2.boundingRect(np.ascontiguousarray(region_mask, np.uint8))
    is_borderless = (
        region_columns > BORDERLESS_WIDTH_FRACTION * area_columns
        and region_rows > BORDERLESS_DEPTH_FRACTION * area_rows
        and top < MAX_DEPTH_AMBIGUITY * area_rows
    )
    if is_borderless:
        return area_rows, []
    if area_rows - top - region_rows <= MAX_DEPTH_AMBIGUITY * region_rows:
        return region_rows, []
    message = (
        f"depth_mm={options.depth_mm:g} was taken to span crop={_format_box(region)}, which ends at the last echo. "
        "If the image continues in black beyond that, the scale is too large: give crop with depth_mm, or pixel_mm."
    )
    return region_rows, [ResultWarning("ambiguous_depth", message)]


def _resolve_pixel_mm(sweep: Sweep, options: SweepOptions, depth_row_count: int) -> tuple[float, float]:
    """Return the axial and the lateral pixel spacing, from the options or else from the file."""
    if options.pixel_mm and options.depth_mm:
        raise InvalidInputError(
            "pixel_mm and depth_mm both set the scale. Give one of them.", code="conflicting_options"
        )
    is_transposed = options.probe_side in ("left", "right")
    if options.depth_mm:
        axial_mm = options.depth_mm / depth_row_count
        aspect_ratio = _get_aspect_ratio(sweep)
        return axial_mm, axial_mm / aspect_ratio if is_transposed else axial_mm * aspect_ratio
    pixel_mm = expand_pixel_mm(sweep, options)
    if not pixel_mm:
        raise InvalidInputError(
            f"{sweep.name} {sweep.missing_scale_reason}, and the scale is never guessed. "
            "Give pixel_mm, or depth_mm: the depth that the scanner's ruler shows.",
            code="missing_scale",
            field="pixel_mm",
        )
    row_mm, column_mm = pixel_mm
    return (column_mm, row_mm) if is_transposed else (row_mm, column_mm)


def _check_depth(scan: Scan, options: SweepOptions) -> None:
    min_depth_mm, max_depth_mm = DEPTH_RANGE_MM
    if min_depth_mm <= scan.depth_mm <= max_depth_mm:
        return
    field = "depth_mm" if options.depth_mm else "pixel_mm"
    value = options.depth_mm or scan.pixel_mm[0]
    raise InvalidInputError(
        f"{field}={value:g} gives {scan.source.name} an image depth of {scan.depth_mm:.3g} mm; the supported range is "
        f"{min_depth_mm} to {max_depth_mm} mm. Check that {field} is in millimetres.",
        code="implausible_scale",
        field=field,
    )


def _check_pivot(scan: Scan, pivot_mm: float | None) -> None:
    max_pivot_mm = MAX_PIVOT_DEPTH_FRACTION * scan.depth_mm
    if pivot_mm is not None and pivot_mm > max_pivot_mm:
        raise InvalidInputError(
            f"pivot_mm={pivot_mm:g} is below the top quarter of the image; the maximum is {max_pivot_mm:.3g}. "
            "An axis above the skin has a negative pivot_mm.",
            code="pivot_too_deep",
            field="pivot_mm",
        )


def _check_probe_side(scan: Scan, options: SweepOptions) -> None:
    """Reject a scan that contradicts `probe_side`: speckle and layers lie across the beam, and echoes fade along it."""
    if not scan.moving.any():
        return
    contact_indices = np.flatnonzero(scan.contact)
    stride = max(1, len(contact_indices) // ORIENTATION_SAMPLE_FRAMES)
    frames = scan.frames[contact_indices[::stride]]
    interior = cv2.erode(scan.moving.astype(np.uint8), np.ones((7, 7), np.uint8))
    mismatch = f"{scan.source.name} does not match probe_side={options.probe_side}"

    if _has_axial_layers(frames, interior, scan.pixel_mm):
        alternatives = "left or right" if options.probe_side in ("top", "bottom") else "top or bottom"
        raise InvalidInputError(
            f"{mismatch}: its tissue layers are parallel to the beam. "
            f"Set probe_side to {alternatives}, whichever shows the skin.",
            code="probe_side_mismatch",
            field="probe_side",
        )
    if "probe_side" not in options.model_fields_set and _has_brighter_far_field(frames, interior):
        raise InvalidInputError(
            f"{mismatch}: its echoes are much stronger at the bottom. Set probe_side explicitly, to top if that is "
            "correct.",
            code="probe_side_mismatch",
            field="probe_side",
        )


def _has_axial_layers(frames: Array, mask: Array, pixel_mm: tuple[float, float]) -> bool:
    """Return whether the grey level within `mask` varies much faster laterally than axially."""

    def sum_gradient(x_order: int, y_order: int, spacing_mm: float) -> float:
        gradients = (cv2.Sobel(frame, cv2.CV_16S, x_order, y_order) for frame in frames)
        return sum(cv2.norm(gradient, cv2.NORM_L1, mask) for gradient in gradients) / spacing_mm

    row_mm, column_mm = pixel_mm
    axial_gradient = sum_gradient(0, 1, row_mm)
    lateral_gradient = sum_gradient(1, 0, column_mm)
    return bool(lateral_gradient > MAX_LATERAL_GRADIENT_RATIO * max(1, row_mm / column_mm) * axial_gradient)


def _has_brighter_far_field(frames: Array, mask: Array) -> bool:
    """Return whether the lower half of the image is much brighter than the upper half.

    Only pixels within `mask` count, so that the narrow top of a sector and a layer of gel are not taken as dark.
    """
    level_halves = np.array_split(frames.sum(axis=0, dtype=np.uint16) * mask, 2)
    mask_halves = np.array_split(mask, 2)
    near_level, far_level = (
        levels.sum() / (half_mask.sum() + 1) for levels, half_mask in zip(level_halves, mask_halves, strict=True)
    )
    return bool(far_level > MAX_FAR_FIELD_BRIGHTNESS_RATIO * near_level)
