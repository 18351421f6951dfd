"""MP4, AVI, WebM, WMV and MPEG video.

A damaged file can crash or hang FFmpeg, and OpenCV configures FFmpeg through environment variables. So a video is
decoded by a child process, `video_decoder`, to which it is passed through a pipe.
"""

import struct
from typing import IO, Any

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import DecodeError
from sonokine.core.warnings import ResultWarning
from sonokine.io.readers import video_decoder
from sonokine.io.readers.base import UNNAMED_ARRAY, LazyArray
from sonokine.io.readers.cine import CineContents
from sonokine.io.readers.pixels import check_frame_limits
from sonokine.io.readers.video_containers import MP4_FIRST_BOX_TYPES, check_container
from sonokine.io.readers.video_process import run_decoder

# MPEG-2 and H.264 with no container. They have no timestamps, and FFmpeg invents them at 25 frames a second.
ELEMENTARY_STREAM_PREFIXES = (b"\x00\x00\x01\xb3", b"\x00\x00\x00\x01")
FRAME_COUNT_TOLERANCE = 2  # Most containers' frame counts are estimated from their duration.


def read_video(name: str, data: bytes) -> CineContents:
    """Decode a video. Its one array is uint8 grey levels, shape (frame, row, column)."""
    check_container(data)
    with run_decoder(data) as decoder:
        output = decoder.output
        *declared_shape, frame_rate_hz, pixel_aspect_ratio = _read_record(output, video_decoder.STREAM_HEADER)
        declared_count, row_count, column_count = map(int, declared_shape)
        has_exact_count = data.startswith(MP4_FIRST_BOX_TYPES, 4)
        check_frame_limits(name, (declared_count if has_exact_count else 1, row_count, column_count))
        frames, time_s = _read_frames(name, output)
        is_damaged, has_colour = _read_record(output, video_decoder.TRAILER)
        colour_mask = np.frombuffer(output.read(frames[0].size), bool).reshape(frames[0].shape) if has_colour else None
        decoder.is_reusable = not is_damaged
    # Fewer frames alone are no sign of damage: an edit list hides some, and a screen recorder omits repeats.
    if is_damaged and len(frames) < declared_count - FRAME_COUNT_TOLERANCE:
        raise DecodeError(
            f"{name} is a damaged video: only {len(frames)} of its {declared_count} frames can be decoded. "
            "Save or copy it again.",
            code="damaged_file",
        )
    warning = ResultWarning(
        "damaged_video", "The video has decoding errors, so frames may be damaged or missing. Save or copy it again."
    )
    return CineContents(
        {UNNAMED_ARRAY: LazyArray.from_array(frames)},
        frames_first=True,
        time_s=None if data.startswith(ELEMENTARY_STREAM_PREFIXES) else _validate_frame_times(time_s, frame_rate_hz),
        pixel_aspect_ratio=pixel_aspect_ratio,
        get_colour_mask=lambda: colour_mask,
        warnings=(warning,) if is_damaged else (),
    )


def _read_record(output: IO[bytes], record: struct.Struct) -> tuple[Any, ...]:
    data = output.read(record.size)
    if len(data) < record.size:
        raise EOFError("the decoder crashed or timed out")
    return record.unpack(data)


def _read_frames(name: str, output: IO[bytes]) -> tuple[Array, Array]:
    """Return the frames and their times in seconds. The limits are checked at every frame, as a header may be wrong."""
    pixels = bytearray()  # It grows in place, so the frames are never held twice.
    shapes = set()
    times_s: list[float] = []
    while True:
        row_count, column_count, time_s = _read_record(output, video_decoder.FRAME_HEADER)
        if not row_count:
            break
        shapes.add((row_count, column_count))
        times_s.append(time_s)
        check_frame_limits(name, (len(times_s), row_count, column_count))
        pixels += output.read(row_count * column_count)
    if len(shapes) != 1:
        raise DecodeError(
            f"{name} is a video, but it is damaged or its codec is unsupported. Export it as H.264 MP4.",
            code="undecodable_video",
        )
    return np.frombuffer(pixels, np.uint8).reshape(-1, *shapes.pop()), np.array(times_s)


def _validate_frame_times(time_s: Array, frame_rate_hz: float) -> Array | None:
    """Return `time_s` if it increases, and otherwise times from the frame rate: MPEG streams omit some timestamps."""
    if (np.diff(time_s) > 0).all():
        return time_s
    return np.arange(len(time_s)) / frame_rate_hz if frame_rate_hz else None
