"""Extraction of B-mode frames, and their spacing, times and poses, from one file."""

from dataclasses import replace

import numpy as np

from sonokine.core.arrays import Array, Box
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.sweep import PoseTarget, Sweep
from sonokine.core.warnings import ResultWarning
from sonokine.io.readers import plus
from sonokine.io.readers.array_selection import ArrayFile
from sonokine.io.readers.base import UNNAMED_ARRAY, FileContents, LazyArray, format_shape
from sonokine.io.readers.cine import CineContents, select_live_region
from sonokine.io.readers.colour import ColourDetector
from sonokine.io.readers.error_handling import translate_decode_errors
from sonokine.io.readers.pixels import RGB_CHANNEL_COUNT, RGBA_CHANNEL_COUNT, check_frame_limits
from sonokine.io.readers.tracking import find_poses

MIN_IMAGE_SIDE = 32  # A shorter axis cannot be an image's rows or columns.
COLOUR_CHANNEL_COUNTS = (RGB_CHANNEL_COUNT, RGBA_CHANNEL_COUNT)

# For inferring the frame axis from the mean brightness along each axis.
PROFILE_SAMPLE_COUNT = 32
DEPTH_VARIATION_RATIO = 2  # An axis that varies this many times more than another is taken for depth.
FRAME_VARIATION_RATIO = 1.5  # A last axis that varies this many times less than another can be the frame axis.


def read_sweep_file(file: ArrayFile, options: SweepOptions) -> Sweep:
    """Return the sweep in `file`. Its frames are grey levels, but are not yet converted to uint8."""
    contents = file.contents
    detector = ColourDetector()
    frames = _load_gray_frames(file, options, detector)
    with translate_decode_errors(file.name, file.format_description):
        poses = find_poses(file, len(frames))
        time_s = _find_frame_times(file, len(frames))
    colour_mask = detector.mask
    sweep = Sweep(
        frames=plus.flip_to_mf_orientation(frames, contents.header),
        name=file.name,
        pixel_mm=_find_pixel_spacing(file, options.frame_axis, poses.matrices, poses.target),
        missing_scale_reason=contents.missing_scale_reason,
        box=contents.box,
        time_s=time_s,
        poses=poses.matrices,
        slice_mm=contents.slice_mm,
        pose_target=poses.target,
        pose_name=poses.name,
        colour_mask=None if colour_mask is None else plus.flip_to_mf_orientation(colour_mask[None], contents.header)[0],
    )
    if isinstance(contents, CineContents):
        sweep = replace(
            sweep,
            pixel_aspect_ratio=contents.pixel_aspect_ratio,
            colour_mask=contents.get_colour_mask(),
            warnings=contents.warnings,
        )
    if options.frame_axis:  # The mask would not be of a frame's axes.
        sweep = replace(sweep, colour_mask=None)
    sweep = _replace_invalid_frames(sweep, plus.parse_image_validity(contents.header, len(frames)))
    return apply_live_region(sweep, contents, options.crop)


def apply_live_region(sweep: Sweep, contents: FileContents, crop: Box | None) -> Sweep:
    """Return `sweep` with the box and spacing of the live one among the regions that `contents` declares."""
    if not isinstance(contents, CineContents) or not contents.regions:
        return sweep
    if sweep.frames.shape[1:] != contents.arrays[UNNAMED_ARRAY].shape[1:]:  # frame_axis has permuted the axes.
        return sweep
    region = select_live_region(contents.regions, sweep.frames, crop)
    return replace(sweep, box=region.box, pixel_mm=region.spacing_mm)


def _replace_invalid_frames(sweep: Sweep, is_valid: Array) -> Sweep:
    """Make each invalid frame repeat the preceding valid one, so that it adds no motion and indices are kept."""
    if is_valid.all():
        return sweep
    if not is_valid.any():
        raise InvalidInputError(
            f"Every image in {sweep.name} has an invalid status. Record it again.", code="too_few_frames"
        )
    source_indices = np.maximum.accumulate(np.where(is_valid, np.arange(len(is_valid)), is_valid.argmax()))
    warning = ResultWarning("invalid_frames", f"Frames ignored for an invalid image status: {(~is_valid).sum()}.")
    return replace(sweep, frames=sweep.frames[source_indices], warnings=(*sweep.warnings, warning))


def _is_sweep_candidate(array: LazyArray) -> bool:
    lengths = sorted(array.squeezed_shape)
    return len(lengths) in (3, 4) and lengths[-2] >= MIN_IMAGE_SIDE


def _load_gray_frames(file: ArrayFile, options: SweepOptions, detector: ColourDetector) -> Array:
    """Return grey levels, shape (frame, row, column), with the file's range of values."""
    array = file.select_array(
        file.numeric_arrays,
        _is_sweep_candidate,
        content_description="a sweep",
        variable=options.variable,
        variable_field="variable",
    )
    if array.is_complex or len(array.squeezed_shape) not in (2, 3, 4) or array.size == 0:
        raise InvalidInputError(
            f"{file.name} is {array.dtype.name} of shape {array.squeezed_shape}. "
            "A sweep is real B-mode images: (frame, row, column).",
            code="invalid_shape",
        )
    values = file.load_array(array)
    if values.ndim == 4:
        values = _convert_colour_cine(file.name, values, detector)
    elif _is_colour_image(file, values, options.frame_axis):
        values = detector.convert_frame(values)

    if values.ndim == 2:
        frames = values[None]
    else:
        frame_axis = _infer_frame_axis(file, values) if options.frame_axis is None else options.frame_axis
        frames = np.moveaxis(values, frame_axis, 0)
    check_frame_limits(file.name, frames.shape)
    return frames


def _is_colour_image(file: ArrayFile, values: Array, frame_axis: int | None) -> bool:
    """Return whether `values` is one (row, column, channel) image, rather than three or four frames stored last."""
    if values.ndim != 3 or frame_axis is not None or file.contents.column_major:
        return False
    return values.shape[-1] in COLOUR_CHANNEL_COUNTS


def _convert_colour_cine(name: str, values: Array, detector: ColourDetector) -> Array:
    """Convert (frame, row, column, channel), or MATLAB's (row, column, channel, frame), to (frame, row, column)."""
    if values.shape[2] == RGB_CHANNEL_COUNT:
        values = np.moveaxis(values, -1, 0)
    elif values.shape[-1] not in COLOUR_CHANNEL_COUNTS:
        raise InvalidInputError(
            f"{name} is {format_shape(values.shape)}: four axes, with no colour axis. "
            "Send one sweep: (frame, row, column).",
            code="invalid_shape",
        )
    return np.stack([detector.convert_frame(frame) for frame in values])


def _infer_frame_axis(file: ArrayFile, values: Array) -> int:
    """Tell (frame, row, column) from (row, column, frame): brightness varies most with depth, and least with time."""
    if file.contents.frames_first:
        return 0
    if min(values.shape) < MIN_IMAGE_SIDE:
        return int(np.argmin(values.shape))
    first_variation, middle_variation, last_variation = _measure_brightness_variation(values)
    if first_variation == 0:
        return 0
    if file.contents.column_major:
        if first_variation < last_variation:
            return 0
        is_last_uniform = last_variation < max(first_variation, middle_variation) / FRAME_VARIATION_RATIO
        if is_last_uniform and first_variation > middle_variation / DEPTH_VARIATION_RATIO:
            return 2
        if middle_variation > DEPTH_VARIATION_RATIO * first_variation:
            return 0
    elif first_variation < DEPTH_VARIATION_RATIO * max(middle_variation, last_variation):
        return 0
    raise InvalidInputError(
        f"{file.name} is {format_shape(values.shape)}, and its frame axis is ambiguous. Give frame_axis.",
        code="ambiguous_frame_axis",
        field="frame_axis",
    )


def _measure_brightness_variation(values: Array) -> list[np.floating]:
    """Return, for each of three axes, the standard deviation of the mean brightness along it."""
    strides = tuple(slice(None, None, length // PROFILE_SAMPLE_COUNT) for length in values.shape)
    subsampled = values[strides].astype(np.float32)
    return [subsampled.mean(other_axes).std() for other_axes in ((1, 2), (0, 2), (0, 1))]


def _find_frame_times(file: ArrayFile, frame_count: int) -> Array | None:
    """Return the time in seconds since the first frame, from the first source that gives it for every frame."""
    candidates = (
        file.contents.time_s,
        plus.parse_timestamps(file.contents.header, frame_count),
        file.find_metadata(("time_s",), max_size=frame_count),
    )
    for time_s in candidates:
        if time_s is not None and time_s.shape == (frame_count,) and np.isfinite(time_s).all():
            return time_s - time_s[0]
    return None


def _find_pixel_spacing(
    file: ArrayFile, frame_axis: int | None, poses: Array | None, pose_target: PoseTarget
) -> tuple[float, float] | None:
    """Return the (row, column) spacing in mm: from the poses, else a `pixel_mm` variable, else the header."""
    if poses is not None and pose_target == "pixels":
        xy_scales_mm = np.linalg.norm(poses[:, :3, :2], axis=1)
        if np.isfinite(xy_scales_mm).any():
            column_mm, row_mm = np.nanmedian(xy_scales_mm, axis=0).tolist()
            return row_mm, column_mm
    pixel_mm = file.find_metadata(("pixel_mm",), max_size=2)
    if pixel_mm is not None and np.isfinite(pixel_mm).all() and pixel_mm.min() > 0:
        row_mm, column_mm = np.broadcast_to(pixel_mm, 2).tolist()
        return row_mm, column_mm
    # The header describes the last two axes, which are a frame's only if the frame axis is the first.
    return file.contents.spacing_mm if frame_axis in (None, 0) else None
