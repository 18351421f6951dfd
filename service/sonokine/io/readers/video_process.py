"""The lifetime of the child process that runs `video_decoder`.

Starting one takes longer than decoding a typical clip. So a decoder that read an intact video is kept for a few
seconds, for the next video of a batch. Any other is killed at once.
"""

import atexit
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

from sonokine.io.readers import video_decoder

FRAME_TIMEOUT_S = 10  # The largest frame decodes in under a second.
TOTAL_TIMEOUT_S = 300
MAX_REUSE_DELAY_S = video_decoder.IDLE_TIMEOUT_S / 2  # Well before the decoder exits by itself.
MAX_VIDEOS_PER_PROCESS = 32


class DecoderProcess:
    """A running decoder.

    Attributes:
        output: Its standard output.
        is_reusable: Set by the reader of `output`, once it has read all of an intact video.
    """

    def __init__(self) -> None:
        # The caller's OPENCV_FFMPEG variables could change the log, from which the decoder detects damage.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENCV_FFMPEG")}
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        argv = [sys.executable, "-P", "-m", video_decoder.__name__]
        self.process = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        self.output = cast(IO[bytes], self.process.stdout)
        self.is_reusable = False
        self.video_count = 0
        self.idle_start_time = 0.0
        self._input = cast(IO[bytes], self.process.stdin)

    def send_video(self, data: bytes) -> None:
        """Start decoding the file `data`."""
        self.is_reusable = False
        self.video_count += 1
        self._input.write(video_decoder.INPUT_HEADER.pack(len(data), FRAME_TIMEOUT_S))
        self._input.write(data)
        self._input.flush()

    def stop_process(self) -> None:
        """Kill the process, and release its pipes."""
        self.process.kill()
        with suppress(OSError):  # Unsent input remains in the buffer.
            self._input.close()
        self.output.close()
        self.process.wait()


_idle_decoders: dict[int, DecoderProcess] = {}  # by the parent's process ID, so that a fork never shares a decoder


@contextmanager
def run_decoder(data: bytes) -> Iterator[DecoderProcess]:
    """Yield a process that is decoding `data`. It is killed if the block takes longer than TOTAL_TIMEOUT_S."""
    decoder = _acquire_decoder()
    timer = threading.Timer(TOTAL_TIMEOUT_S, decoder.process.kill)
    try:
        timer.start()
        decoder.send_video(data)
        yield decoder
    finally:
        timer.cancel()
        decoder.idle_start_time = time.monotonic()
        is_kept = decoder.is_reusable and decoder.video_count < MAX_VIDEOS_PER_PROCESS
        if not is_kept or _idle_decoders.setdefault(os.getpid(), decoder) is not decoder:
            decoder.stop_process()


@atexit.register
def stop_idle_decoder() -> None:
    """Stop the decoder that is waiting for another video, if there is one."""
    if decoder := _idle_decoders.pop(os.getpid(), None):
        decoder.stop_process()


def _acquire_decoder() -> DecoderProcess:
    if decoder := _idle_decoders.pop(os.getpid(), None):
        if time.monotonic() - decoder.idle_start_time < MAX_REUSE_DELAY_S and decoder.process.poll() is None:
            return decoder
        decoder.stop_process()
    return DecoderProcess()
