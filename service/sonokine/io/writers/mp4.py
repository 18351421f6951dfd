"""MP4 video in VP9, which browsers play, through the libvpx (BSD) and FFmpeg (LGPL) in OpenCV."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import SetupError
from sonokine.core.temporary import create_temporary_directory
from sonokine.io.writers.base import Chunks

CODEC_TAG = "vp09"
PROCESS_DESCRIPTORS = Path("/proc/self/fd")


def write_mp4(frames: Iterable[Array], frame_rate_hz: float) -> Chunks:
    """Encode RGB `frames`: uint8 of one shape, (row, column, 3). An odd last row or column is dropped.

    Raises:
        SetupError: This build of OpenCV has no VP9 encoder.
    """
    import cv2

    frame_iterator = iter(frames)
    first_frame = next(frame_iterator)
    row_count, column_count = (size - size % 2 for size in first_frame.shape[:2])  # chroma is subsampled by 2
    codec = cv2.VideoWriter.fourcc(*CODEC_TAG)
    with _create_private_file("video.mp4") as path:
        writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, frame_rate_hz, (column_count, row_count))
        if not writer.isOpened():
            raise SetupError(
                "format=mp4 needs a VP9 encoder, and this build of OpenCV has none. Use format=png or npz.",
                code="encoder_unavailable",
                field="format",
            )
        try:
            for frame in itertools.chain([first_frame], frame_iterator):
                writer.write(np.ascontiguousarray(frame[:row_count, :column_count, ::-1]))  # OpenCV takes BGR
        finally:
            writer.release()
        return [path.read_bytes()]


@contextmanager
def _create_private_file(name: str) -> Iterator[Path]:
    """Yield a path that ends in `name`, since OpenCV writes only to a path, and takes the container from its suffix.

    On Linux it is a link to a file in memory, so that not even a killed process leaves images on disk. Elsewhere it
    is a file in a directory that only this user can read. Both are removed on exit.
    """
    with create_temporary_directory() as directory:
        path = Path(directory, name)
        if not (hasattr(os, "memfd_create") and PROCESS_DESCRIPTORS.is_dir()):
            yield path
            return
        with open(os.memfd_create(name), "rb") as memory_file:
            path.symlink_to(PROCESS_DESCRIPTORS / str(memory_file.fileno()))
            yield path
