"""The child process that decodes video, through the FFmpeg in OpenCV (LGPL). `video_process` starts it.

For each video, standard input carries INPUT_HEADER and the file. The process exits when that pipe closes, as it does
when the parent dies. Standard output carries STREAM_HEADER; then FRAME_HEADER and the grey levels of each frame; then
an empty FRAME_HEADER, TRAILER, and the colour mask if there is one.
"""

import faulthandler
import io
import os
import re
import struct
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

import cv2

from sonokine.core.limits import MAX_UPLOAD_BYTES, MIB
from sonokine.io.readers.colour import ColourDetector

INPUT_HEADER = struct.Struct("<Qd")  # the file's size in bytes, the timeout for one frame in seconds
STREAM_HEADER = struct.Struct("<5d")  # the declared frame, row and column counts, frame rate in Hz, pixel aspect ratio
FRAME_HEADER = struct.Struct("<2Id")  # row count, column count, time in seconds
TRAILER = struct.Struct("<2?")  # whether FFmpeg reported damage, whether a colour mask follows

# Only these demuxers are allowed, so that no playlist can refer to another file or a URL.
CAPTURE_OPTIONS = "format_whitelist;mov,avi,matroska,asf,mpeg,mpegts,mpegvideo,h264,hevc|protocol_whitelist;none"
IDLE_TIMEOUT_S = 10
MAX_THREAD_COUNT = 4  # Each thread holds frames of its own.
MAX_WORKING_BYTES = 1024 * MIB  # Allows for H.264's 16 reference frames at the largest image size.
LOG_READ_BYTES = 2**16
# FFmpeg prints only errors by default, each after its component and an address. Intact files cause those listed.
DAMAGE_PATTERN = re.compile(
    rb"@ (0x)?[0-9a-fA-F]+\] (?!unable to decode APP fields|overread \d|Invalid frame dimensions 0x0|mmco: unref short)"
)
MS_PER_S = 1000


def decode_standard_input() -> None:
    """Decode each video on standard input to standard output, until none arrives for IDLE_TIMEOUT_S."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    log_descriptor = _redirect_log()
    _limit_resources()
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = CAPTURE_OPTIONS
    videos: SimpleQueue[tuple[bytes, float]] = SimpleQueue()
    threading.Thread(target=_receive_videos, args=(videos,), daemon=True).start()
    while True:
        _restart_watchdog(IDLE_TIMEOUT_S)
        _decode_video(*videos.get(), output, log_descriptor)


def _restart_watchdog(timeout_s: float) -> None:
    """Exit in `timeout_s`, unless this is called again first. faulthandler's thread needs no GIL."""
    faulthandler.dump_traceback_later(timeout_s, exit=True)


def _decode_video(data: bytes, frame_timeout_s: float, output: BinaryIO, log_descriptor: int) -> None:
    _restart_watchdog(frame_timeout_s)
    stream = io.BytesIO(data)  # The capture holds no reference to the stream, so this variable must.
    parameters = [cv2.CAP_PROP_N_THREADS, min(MAX_THREAD_COUNT, cv2.getNumberOfCPUs())]
    capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, parameters)  # type: ignore[call-overload]
    _write_stream_header(capture, output)
    _write_frames(capture, output, log_descriptor, frame_timeout_s)
    output.flush()
    capture.release()


def _redirect_log() -> int:
    """Send the libraries' output, which quotes the file, to a pipe that never blocks; return its read end."""
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(read_descriptor, False)
    os.set_blocking(write_descriptor, False)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(write_descriptor, stream.fileno())
    return read_descriptor


def _limit_resources() -> None:
    """Bound this process's memory, and forbid a core dump, which would write the upload to disk."""
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The inherited limit is lower.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_UPLOAD_BYTES + MAX_WORKING_BYTES,) * 2)


def _receive_videos(videos: SimpleQueue[tuple[bytes, float]]) -> None:
    """Queue each file with its timeout for one frame. End the process at the end of input, even during decoding."""
    try:
        while True:
            byte_count, frame_timeout_s = INPUT_HEADER.unpack(sys.stdin.buffer.read(INPUT_HEADER.size))
            videos.put((sys.stdin.buffer.read(byte_count), frame_timeout_s))
    finally:
        os._exit(0)


def _write_stream_header(capture: cv2.VideoCapture, output: BinaryIO) -> None:
    property_ids = (cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FPS)
    values = [max(0, capture.get(property_id)) for property_id in property_ids]
    output.write(STREAM_HEADER.pack(*values, _get_pixel_aspect_ratio(capture)))
    output.flush()


def _get_pixel_aspect_ratio(capture: cv2.VideoCapture) -> float:
    """Return a pixel's width over its height, after the rotation that OpenCV applies."""
    width = capture.get(cv2.CAP_PROP_SAR_NUM)
    height = capture.get(cv2.CAP_PROP_SAR_DEN)
    if min(width, height) <= 0:
        return 1
    is_transposed = (
        capture.get(cv2.CAP_PROP_ORIENTATION_AUTO) and capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    )
    return height / width if is_transposed else width / height


def _write_frames(capture: cv2.VideoCapture, output: BinaryIO, log_descriptor: int, frame_timeout_s: float) -> None:
    detector = ColourDetector()
    is_damaged = False
    while True:
        _restart_watchdog(frame_timeout_s)
        has_frame, bgr_frame = capture.read()
        with suppress(BlockingIOError):
            is_damaged |= bool(DAMAGE_PATTERN.search(os.read(log_descriptor, LOG_READ_BYTES)))
        if not has_frame:
            break
        frame = detector.convert_frame(cv2.cvtColor(bgr_frame, cv2.COLOR_BGR2RGB))
        output.write(FRAME_HEADER.pack(*frame.shape, capture.get(cv2.CAP_PROP_POS_MSEC) / MS_PER_S))
        output.write(frame.data)
    mask = detector.mask
    output.write(FRAME_HEADER.pack(0, 0, 0) + TRAILER.pack(is_damaged, mask is not None))
    if mask is not None:
        output.write(mask.tobytes())


if __name__ == "__main__":
    decode_standard_input()
