"""Damaged video, and the isolation of its decoder."""

import os
import signal
import sys

import numpy as np
import pytest

from sonokine.core.errors import DecodeError
from sonokine.io.readers import video_process
from sonokine.io.readers.video import read_video
from sonokine.io.readers.video_containers import check_container
from writers import SWEEP_ENCODERS, SWEEP_FRAMES

VIDEOS = {name: SWEEP_ENCODERS[name](SWEEP_FRAMES) for name in ("MP4", "AVI", "WebM", "WMV", "MPEG-2")}


def get_idle_process():
    read_video("clip", VIDEOS["MP4"])
    return video_process._idle_decoders[os.getpid()].process


@pytest.mark.parametrize("format_name", VIDEOS)
def test_zeroed_range_is_reported_and_an_intact_file_is_not(format_name):
    assert not read_video("clip", VIDEOS[format_name]).warnings
    data = np.frombuffer(VIDEOS[format_name], np.uint8).copy()
    data[len(data) // 2 : len(data) * 6 // 10] = 0
    try:
        codes = [warning.code for warning in read_video("clip", data.tobytes()).warnings]
    except DecodeError, ValueError:
        codes = ["damaged_file"]
    assert codes in (["damaged_video"], ["damaged_file"])


def test_avi_of_unknown_size_or_with_padding_is_accepted_and_one_with_converted_line_endings_is_not():
    data = VIDEOS["AVI"]
    for intact_data in (data[:4] + b"\xff" * 4 + data[8:], data + bytes(100)):
        assert read_video("clip", intact_data).arrays[""].shape == SWEEP_FRAMES.shape
    with pytest.raises(ValueError, match="chunk"):
        check_container(data.replace(b"\n", b"\r\n"))


def test_environment_is_unchanged():
    read_video("clip", VIDEOS["MP4"])
    assert not [key for key in os.environ if key.startswith("OPENCV_FFMPEG")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGSTOP.")
def test_hung_decoder_is_killed_and_the_next_video_is_read(monkeypatch):
    process = get_idle_process()
    process.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(video_process, "TOTAL_TIMEOUT_S", 0.1)
        patch.setattr(video_process, "MAX_REUSE_DELAY_S", np.inf)
        with pytest.raises((EOFError, BrokenPipeError)):
            read_video("clip", VIDEOS["MP4"])
    assert process.returncode == -signal.SIGKILL
    assert get_idle_process().poll() is None


def test_decoder_exits_when_a_frame_times_out(monkeypatch):
    monkeypatch.setattr(video_process, "FRAME_TIMEOUT_S", 1e-6)
    with pytest.raises(EOFError):
        read_video("clip", VIDEOS["WebM"])


def test_decoder_exits_when_its_parent_closes_the_pipe():
    process = get_idle_process()
    process.stdin.close()
    assert process.wait(timeout=60) == 0  # The idle timeout would give 1.
