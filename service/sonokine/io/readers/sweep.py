"""The B-mode sweep of a request: one cine, a zip archive, or a set of single images."""

from dataclasses import replace
from functools import partial

import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.sweep import Sweep
from sonokine.core.uploads import Upload
from sonokine.io.readers.archive import extract_files
from sonokine.io.readers.array_selection import ArrayFile
from sonokine.io.readers.base import Header
from sonokine.io.readers.error_handling import set_default_error_field
from sonokine.io.readers.file_selection import select_sweep_files
from sonokine.io.readers.pixels import check_frame_limits
from sonokine.io.readers.poses import convert_to_matrices
from sonokine.io.readers.sweep_file import apply_live_region, read_sweep_file
from sonokine.io.readers.tracking import are_dualtrack_poses

# Values are taken for RF if their minimum is below minus this fraction of their maximum,
RF_MIN_NEGATIVE_FRACTION = 0.5
# and if the magnitude of the first frame's mean is below this fraction of its standard deviation.
RF_MAX_MEAN_FRACTION = 0.05
MAX_UNDERSHOOT_FRACTION = 0.15  # of the maximum. Cubic and Lanczos interpolation ring by up to this much below black.
MIN_RANGE_FRACTION = 0.5  # Fractional values are stretched if they use less than this part of 0 to 1 or 0 to 255.


def read_sweep(uploads: list[Upload], options: SweepOptions, poses: Array | None = None) -> Sweep:
    """Return the frames of `uploads` that lie in `options.frame_range`, as uint8 grey levels.

    Args:
        uploads: One cine, one zip archive, or single images in any order.
        options: `variable`, `frame_axis` and `frame_range`.
        poses: Poses that replace any in the file, shape (frame, 4, 4), for every frame of the file.
    """
    with set_default_error_field("sweep"):
        sweep = _read_all_frames(uploads, options, poses)
        sweep = _select_frame_range(sweep, options.frame_range)
        return replace(
            sweep,
            frames=_convert_to_uint8(sweep.name, sweep.frames),
            poses=None if sweep.poses is None else convert_to_matrices(sweep.name, sweep.poses),
        )


def _read_all_frames(uploads: list[Upload], options: SweepOptions, poses: Array | None) -> Sweep:
    name = uploads[0].name if len(uploads) == 1 else f"the set of {len(uploads)} files"
    files = select_sweep_files(name, uploads) or uploads
    if len(files) == 1:
        name = files[0].name
        files = extract_files(files[0], partial(select_sweep_files, name))
    if len(files) > 1:
        return _replace_poses(_read_image_series(name, files, options), poses)
    file = ArrayFile.from_upload(files[0])
    sweep = replace(read_sweep_file(file, options), name=name)
    if poses is not None and len(poses) == len(sweep.frames) and are_dualtrack_poses(file, poses):
        return sweep
    return _replace_poses(sweep, poses)


def _read_image_series(name: str, uploads: list[Upload], options: SweepOptions) -> Sweep:
    """Stack single images. The first one gives the size, which is checked before the rest are decoded."""
    first_file = ArrayFile.from_upload(uploads[0])
    first_image = read_sweep_file(first_file, options)
    shape = (len(uploads), *first_image.frames.shape[1:])
    check_frame_limits(name, shape, first_image.frames.itemsize)
    frames = np.empty(shape, first_image.frames.dtype)
    colour_mask = np.zeros(shape[1:], bool)
    headers = []
    for index, upload in enumerate(uploads):
        file = ArrayFile.from_upload(upload)
        image = read_sweep_file(file, options)
        _check_series_image(image, first_image)
        frames[index] = image.frames[0]
        if image.colour_mask is not None:
            colour_mask |= image.colour_mask
        headers.append(file.contents.header)
    if any("InstanceNumber" in header for header in headers):
        frames = frames[_get_acquisition_order(name, headers)]
    sweep = replace(first_image, frames=frames, name=name, time_s=None, poses=None)
    sweep = replace(sweep, colour_mask=colour_mask if colour_mask.any() else None)
    return apply_live_region(sweep, first_file.contents, options.crop)


def _check_series_image(image: Sweep, first_image: Sweep) -> None:
    if len(image.frames) > 1:
        raise InvalidInputError(
            f"{image.name} is a cine, and it came with other files. Send one cine, or single images.",
            code="cine_among_images",
        )
    if (
        image.frames.shape[1:] != first_image.frames.shape[1:]
        or image.frames.dtype != first_image.frames.dtype
        or image.pixel_mm != first_image.pixel_mm
    ):
        raise InvalidInputError(
            f"{image.name} differs from {first_image.name} in size, bit depth or scale. Send one sweep's images alone.",
            code="inconsistent_frames",
        )


def _get_acquisition_order(name: str, headers: list[Header]) -> list[int]:
    """Return the indices of DICOM images by InstanceNumber, because their file names seldom keep that order."""
    series_uids = {header.get("SeriesInstanceUID") for header in headers}
    if len(series_uids) > 1:
        raise InvalidInputError(
            f"{name} holds {len(series_uids)} DICOM series or file formats. Send one sweep's images alone.",
            code="multiple_series",
        )
    indices = list(range(len(headers)))
    instance_numbers = [header.get("InstanceNumber", "") for header in headers]
    are_unique = len(set(instance_numbers)) == len(instance_numbers)
    if are_unique and all(number.isdecimal() for number in instance_numbers):
        indices.sort(key=lambda index: int(instance_numbers[index]))
    return indices


def _replace_poses(sweep: Sweep, poses: Array | None) -> Sweep:
    if poses is None:
        return sweep
    if len(poses) != len(sweep.frames):
        raise InvalidInputError(
            f"There are {len(poses)} poses, but {sweep.name} has {len(sweep.frames)} frames. Give one for each frame.",
            code="pose_count_mismatch",
            field="poses",
        )
    return replace(sweep, poses=poses, pose_target="image", pose_name="poses")


def _select_frame_range(sweep: Sweep, frame_range: tuple[int, int] | None) -> Sweep:
    frame_count = len(sweep.frames)
    first_index, last_index = frame_range or (0, frame_count - 1)
    if not first_index <= last_index < frame_count:
        raise InvalidInputError(
            f"frame_range={first_index},{last_index} must be the first and the last frame to use, and {sweep.name} "
            f"has frames 0 to {frame_count - 1}.",
            code="invalid_frame_range",
            field="frame_range",
        )
    selection = slice(first_index, last_index + 1)
    return replace(
        sweep,
        first_frame_index=first_index,
        frames=sweep.frames[selection],
        time_s=None if sweep.time_s is None else sweep.time_s[selection],
        poses=None if sweep.poses is None else sweep.poses[selection],
    )


def _convert_to_uint8(name: str, frames: Array) -> Array:
    if frames.dtype == np.uint8:
        return np.ascontiguousarray(frames)
    black_level, white_level = _get_intensity_range(name, frames)
    scale = MAX_GREY_LEVEL / ((white_level - black_level) or 1)
    converted = np.empty(frames.shape, np.uint8)
    # One frame at a time, to avoid a float64 copy of the sweep. Assignment truncates, so adding 0.5 rounds.
    for index, frame in enumerate(frames):
        converted[index] = np.maximum((frame - np.float64(black_level)) * scale + 0.5, 0)
    return converted


def _get_intensity_range(name: str, frames: Array) -> tuple[float, float]:
    """Return the values that map to black and white: 0 to 1 or 0 to 255 if they suit, or else the extremes."""
    minimum = float(frames.min())
    maximum = float(frames.max())
    if not np.isfinite([minimum, maximum]).all():
        raise InvalidInputError(
            f"{name} holds NaN or infinite values. Replace them with the black level.", code="non_finite_values"
        )
    is_bipolar = minimum < -RF_MIN_NEGATIVE_FRACTION * maximum < 0
    if is_bipolar and abs(float(frames[0].mean())) < RF_MAX_MEAN_FRACTION * float(frames[0].std()):
        raise InvalidInputError(
            f"{name} oscillates about zero, as RF does. A sweep is B-mode images, after log compression.",
            code="rf_input",
        )
    are_integers = maximum.is_integer() and not (frames[len(frames) // 2] % 1).any()
    if minimum < (0 if are_integers else -MAX_UNDERSHOOT_FRACTION * maximum):
        return minimum, maximum
    if maximum > MAX_GREY_LEVEL:
        return max(minimum, 0), maximum
    white_level = 1 if maximum <= 1 else MAX_GREY_LEVEL
    if are_integers or maximum >= MIN_RANGE_FRACTION * white_level:
        return 0, white_level
    return 0, maximum
