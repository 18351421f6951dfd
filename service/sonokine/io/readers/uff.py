"""Beamformed data in the Ultrasound File Format, which USTB defines on top of HDF5.

A `beamformed_data` group holds `data`, as pixel × channel × wave × frame in MATLAB's order, and a `scan` with two
axes in metres or radians. Depth is the fastest pixel index.
"""

import math
import re
from dataclasses import replace

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.rf_input import RfInputOptions
from sonokine.core.rf import DEFAULT_SOUND_SPEED_M_S
from sonokine.io.readers.array_selection import ArrayFile
from sonokine.io.readers.base import MM_PER_M, UNNAMED_ARRAY, FileContents, LazyArray, format_shape
from sonokine.io.readers.iq_layout import create_complex_array

DATA_PATH_PATTERN = re.compile(r"(?P<group>.+)/data(/real)?")
LINEAR_AXES = ("scan/x_axis", "scan/z_axis")  # lateral, axial
SECTOR_AXES = ("scan/azimuth_axis", "scan/depth_axis")
CHANNEL_DATA_FIELD = "initial_time"
SPACING_RELATIVE_TOLERANCE = 0.02  # allows for axes that are stored in single precision


def extract_beamformed_data(file: ArrayFile, variable: str | None, options: RfInputOptions) -> ArrayFile | None:
    """Return a file of one array, (frame, sample, line), and its parameters; or None unless `file` is UFF.

    Args:
        file: Any opened file.
        variable: The name of the group to read, where there are several.
        options: `sound_speed_m_s`, which converts the spacing of the samples to a rate.
    """
    arrays = file.numeric_arrays
    groups = [match["group"] for path in arrays if (match := DATA_PATH_PATTERN.fullmatch(path))]
    images = {group: _get_data(arrays, group) for group in groups if _get_axis_paths(arrays, group)}
    if not images:
        _check_unsupported_groups(file, groups)
        return None
    selected = file.select_array(
        images,
        lambda _: True,
        content_description="RF",
        variable=variable and variable.removesuffix("/data"),
        variable_field="variable",
    )
    group = next(group for group, data in images.items() if data is selected)
    lateral_axis, axial_axis = (file.load_array(arrays[path]).ravel() for path in _get_axis_paths(arrays, group))
    frames = _reshape_pixels(file.name, selected, len(axial_axis), len(lateral_axis))
    metadata = _read_geometry(file, group, lateral_axis, axial_axis, options)
    modulation_hz = _read_scalar(file, f"{group}/modulation_frequency")  # 0 if the carrier is kept
    metadata["centre_mhz"] = (modulation_hz or _read_scalar(file, f"{group}/pulse/center_frequency")) / 1e6
    contents = FileContents({UNNAMED_ARRAY: frames}, frames_first=True, rf_metadata=metadata)
    return replace(file, contents=contents)


def _get_axis_paths(arrays: dict[str, LazyArray], group: str) -> list[str]:
    """Return the paths of the lateral and axial axes of `group`, or [] unless it has a linear or sector scan."""
    for axes in (LINEAR_AXES, SECTOR_AXES):
        paths = [f"{group}/{axis}" for axis in axes]
        if all(path in arrays and not arrays[path].is_complex for path in paths):
            return paths
    return []


def _get_data(arrays: dict[str, LazyArray], group: str) -> LazyArray:
    real = arrays.get(f"{group}/data") or arrays[f"{group}/data/real"]
    imaginary = arrays.get(f"{group}/data/imag")
    return create_complex_array(real, imaginary) if imaginary else real


def _check_unsupported_groups(file: ArrayFile, groups: list[str]) -> None:
    paths = file.contents.arrays
    if any(f"{group}/scan/x" in paths for group in groups):
        raise InvalidInputError(
            f"{file.name} is UFF whose scan is a list of pixels. Beamform it on a linear_scan or a sector_scan.",
            code="unsupported_scan",
        )
    if any(f"{group}/{CHANNEL_DATA_FIELD}" in paths for group in groups):
        raise InvalidInputError(
            f"{file.name} holds UFF channel data. Beamform it, and save the beamformed_data.", code="channel_data"
        )


def _reshape_pixels(name: str, data: LazyArray, sample_count: int, line_count: int) -> LazyArray:
    """Return `data` as (frame, sample, line)."""
    pixel_count = sample_count * line_count
    # HDF5 lists MATLAB's axes in reverse, and MATLAB omits trailing axes of length 1.
    is_reversed = data.shape[-1:] == (pixel_count,)
    lengths = data.shape[::-1] if is_reversed else data.shape
    if lengths[:1] != (pixel_count,) or len(lengths) > 4 or min(sample_count, line_count) < 2:
        raise InvalidInputError(
            f"{name} is UFF whose data is {format_shape(lengths)}, but its scan has {sample_count} by {line_count} "
            "pixels. Save a 2D scan with its own data.",
            code="invalid_shape",
        )
    if math.prod(lengths[1:3]) > 1:
        raise InvalidInputError(
            f"{name} is UFF with separate channels or waves ({format_shape(lengths)}). "
            "Sum them, as coherent compounding does, so that the data is pixel×1×1×frame.",
            code="channel_data",
        )
    frame_count = math.prod(lengths[3:])

    def load_frames() -> Array:
        values = data.load() if is_reversed else data.load().T
        return values.reshape(frame_count, line_count, sample_count).swapaxes(1, 2)

    return LazyArray((frame_count, sample_count, line_count), data.dtype, load_frames)


def _read_geometry(
    file: ArrayFile, group: str, lateral_axis: Array, axial_axis: Array, options: RfInputOptions
) -> dict[str, float]:
    """Return the geometry by option name. `sampling_frequency` is not used, because it may be the channels'."""
    sample_m = _compute_axis_step(file.name, axial_axis)
    lateral_step = abs(_compute_axis_step(file.name, lateral_axis))
    if sample_m < 0:
        raise InvalidInputError(
            f"{file.name} is UFF whose depth decreases along its scan. Beamform it on an increasing axis.",
            code="unsupported_scan",
        )
    sound_speed_m_s = options.sound_speed_m_s or DEFAULT_SOUND_SPEED_M_S
    metadata = {"depth_axis": 0, "sampling_mhz": sound_speed_m_s / 2 / sample_m / 1e6}
    if f"{group}/{LINEAR_AXES[0]}" in file.contents.arrays:
        return metadata | {"pitch_mm": MM_PER_M * lateral_step}
    radius_m = float(axial_axis[0]) + _compute_origin_radius(file, group, lateral_step * (len(lateral_axis) - 1))
    return metadata | {"radius_mm": MM_PER_M * radius_m, "line_spacing_deg": math.degrees(lateral_step)}


def _compute_axis_step(name: str, axis: Array) -> float:
    with np.errstate(all="ignore"):
        steps = np.diff(axis.astype(float))
        step = float(steps.mean())
        is_uniform = np.abs(steps - step).max() < SPACING_RELATIVE_TOLERANCE * abs(step)
    if not is_uniform:
        raise InvalidInputError(
            f"{name} is UFF whose scan is not evenly spaced. Beamform it on evenly spaced axes.",
            code="unsupported_scan",
        )
    return step


def _compute_origin_radius(file: ArrayFile, group: str, sector_rad: float) -> float:
    """Return the radius in metres of the arc on which each line has an origin of its own, or 0 for one apex."""
    origins = sorted(
        path.removesuffix("/distance")
        for path in file.contents.arrays
        if path.startswith(f"{group}/scan/origin") and path.endswith("/distance")
    )
    if len(origins) < 2:
        return 0
    first, last = (
        _read_scalar(file, f"{origin}/distance") * np.exp(1j * _read_scalar(file, f"{origin}/azimuth"))
        for origin in (origins[0], origins[-1])
    )
    return float(abs(last - first) / (2 * np.sin(sector_rad / 2)))


def _read_scalar(file: ArrayFile, path: str) -> float:
    """Return the finite real number at `path`, or else 0."""
    array = file.numeric_arrays.get(path)
    if array is None or array.size != 1 or array.is_complex:
        return 0
    value = float(file.load_array(array))
    return value if math.isfinite(value) else 0
