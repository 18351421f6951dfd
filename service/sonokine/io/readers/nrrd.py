"""NRRD with its data in the same file.

pynrrd parses the header. Its data reader is not used, because it decompresses with no limit.
"""

import io
from dataclasses import replace
from typing import Any

import nrrd
import numpy as np
from nrrd.reader import _determine_datatype

from sonokine.core.arrays import Array
from sonokine.core.errors import DecodeError
from sonokine.io.readers.base import PLACEHOLDER_SPACING, FileContents
from sonokine.io.readers.binary import decode_array
from sonokine.io.readers.error_handling import create_external_data_error

MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "um": 0.001, "microns": 0.001}
SUPPORTED_ENCODINGS = ("raw", "gzip", "gz")
CHANNEL_AXIS_KINDS = {"RGB-color", "RGBA-color", "3-color", "4-color", "vector"}
FRAME_AXIS_KINDS = {"list", "time"}


def read_nrrd(name: str, data: bytes) -> FileContents:
    """Read an NRRD file. Its one array has the frame axis first."""
    file = io.BytesIO(data)
    header = nrrd.read_header(file)
    if "data file" in header or "datafile" in header:
        raise create_external_data_error(name, "Send that file with it, or save it as one .nrrd file.")
    if header["encoding"] not in SUPPORTED_ENCODINGS:
        raise DecodeError(
            f"{name} is NRRD in an unsupported encoding. Save it as raw or gzip.", code="unsupported_compression"
        )
    shape = tuple(reversed(header["sizes"].tolist()))
    payload = memoryview(data)[file.tell() :]
    values = decode_array(name, payload, shape, _determine_datatype(header), compressed=header["encoding"] != "raw")
    text_fields = {key: value for key, value in header.items() if isinstance(value, str)}
    frame_axis = _find_frame_axis(header)
    if frame_axis is None:
        return FileContents.from_volume(values, _get_axis_spacings(header), text_fields)
    frames = np.moveaxis(values, values.ndim - 1 - frame_axis, 0)
    contents = FileContents.from_volume(frames, _get_axis_spacings(header, frame_axis), text_fields)
    return replace(contents, time_s=_parse_index_times(header, frame_axis))


def _find_frame_axis(header: dict[str, Any]) -> int | None:
    """Return the axis, fastest first, along which a sequence lists its 2D frames; None for any other layout.

    3D Slicer stores each frame as a volume of one slice, and puts the list axis first or last.
    """
    axis_kinds = zip(header.get("kinds", []), header["sizes"], strict=False)
    image_axes = [
        (axis, kind) for axis, (kind, size) in enumerate(axis_kinds) if size > 1 and kind not in CHANNEL_AXIS_KINDS
    ]
    frame_axes = [axis for axis, kind in image_axes if kind in FRAME_AXIS_KINDS]
    return frame_axes[0] if len(image_axes) == 3 and len(frame_axes) == 1 else None


def _parse_index_times(header: dict[str, Any], frame_axis: int) -> Array | None:
    """Return the index values of a 3D Slicer sequence, if its index is time."""
    labels = header.get("labels", [])
    is_time = labels[frame_axis : frame_axis + 1] == ["time"]
    if not is_time or header.get(f"axis {frame_axis} index type") != "numeric":
        return None
    return np.array(header.get(f"axis {frame_axis} index values", "").split(), float)


def _get_axis_spacings(header: dict[str, Any], frame_axis: int | None = None) -> list[float]:
    """Return the spacing in mm of each spatial axis, fastest first. pynrrd gives NaN for the other axes.

    With `frame_axis`, return the spacings within a frame, and then that between frames.
    """
    if "space directions" in header:
        spacings = np.linalg.norm(header["space directions"], axis=1)
    else:
        spacings = header.get("spacings", PLACEHOLDER_SPACING)
    units = header.get("space units", header.get("units", [""]))
    mm_per_unit = MM_PER_UNIT.get(units[0], 1)
    if frame_axis is not None and len(spacings) == len(header["sizes"]):
        in_plane_axes = [axis for axis, size in enumerate(header["sizes"]) if size > 1 and axis != frame_axis]
        spacings = np.take(spacings, [*in_plane_axes, frame_axis])
    return [mm_per_unit * float(spacing) for spacing in spacings if np.isfinite(spacing)]
