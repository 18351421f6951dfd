"""Simulated inputs at a small size, the usual size and ten times the usual size.

Run the benchmarks from the checkout, after `make test`. Importing this module puts tests/ on the path, because they
share its server helpers and file writers.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from sonokine_training.demo_data import PROBE, SCANNER, create_inclusion_scene, simulate_hip_fan
from sonokine_training.simulation.hip_examination import simulate_hip_sweep
from sonokine_training.simulation.rf_pair import simulate_rf_sequence

sys.path.append(str(Path(__file__).parents[1] / "tests"))

RF_SHAPES = {"small": (512, 64), "usual": (1920, 384), "large": (7680, 960)}
SWEEP_FRAME_COUNTS = {"small": 40, "usual": 128, "large": 1280}
SEQUENCE_FRAME_COUNTS = {"small": 3, "usual": 10, "large": 100}
STILL_SIDES = {"small": 256, "usual": 600, "large": 1900}
HIP_SEED = 2**32  # beyond the seeds that training accepts
GEOMETRY = {"sampling_mhz": 40, "pitch_mm": 0.1}
RF_AMPLITUDE = 3000  # Scales the simulator's RF to int16.
SWEEP_SHAPE = (200, 190)
SWEEP_PIXEL_MM = 0.2
STEP_DEG = 0.23
MAX_FAN_FRAME_COUNT = 200


@cache
def simulate_compression(shape, frame_count=2, strain=-0.01):
    """Return int16 RF, shape (frame, sample, line), at 10 MHz with 4 samples a period: the densest in common use."""
    sample_count, line_count = shape
    probe = replace(PROBE, centre_mhz=10, beam_mm=0.35, sample_count=sample_count, line_count=line_count, **GEOMETRY)
    scene = create_inclusion_scene(probe, strain, radius_mm=min(probe.size_mm) / 8)
    fractions = np.linspace(0, 1, frame_count)
    rf = simulate_rf_sequence(np.random.default_rng(0), probe, scene, fractions, noise_db=-25)
    return np.round(RF_AMPLITUDE * rf).astype(np.int16)


@cache
def simulate_sweep(frame_count, shape=SWEEP_SHAPE):
    """Return the frames and poses of a steady fan over a hip. A long sweep reverses at each end of the fan."""
    scanner = replace(SCANNER, shape=SWEEP_SHAPE, pixel_mm=SWEEP_PIXEL_MM)
    fan = simulate_hip_fan(5, np.full(_count_fan_steps(frame_count), STEP_DEG), scanner)
    indices = _list_reversing_indices(len(fan.frames), frame_count)
    frames = np.stack([cv2.resize(frame, shape[::-1]) for frame in fan.frames])
    return frames[indices], fan.poses[indices]


@cache
def simulate_infant_hip_sweep(frame_count):
    """Return the frames of a freehand fan through a hip's standard plane, and their pixel size in millimetres."""
    fan = simulate_hip_sweep(HIP_SEED, 0, frame_count=min(frame_count, SWEEP_FRAME_COUNTS["usual"])).sweep
    return fan.frames[_list_reversing_indices(len(fan.frames), frame_count)], fan.scanner.pixel_mm


def _list_reversing_indices(fan_frame_count, frame_count):
    """Return `frame_count` indices that run to and fro over a fan's frames."""
    period = 2 * fan_frame_count - 2
    return np.abs((np.arange(frame_count) + period // 2) % period - period // 2)


def compute_extent_deg(frame_count):
    """Return the true extent of `simulate_sweep(frame_count)`."""
    return STEP_DEG * _count_fan_steps(frame_count)


def _count_fan_steps(frame_count):
    return min(frame_count, MAX_FAN_FRAME_COUNT) - 1
