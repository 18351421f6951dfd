"""Simulated B-mode sweeps with their true poses."""

from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import compose_poses
from sonokine_training.simulation.body import Body
from sonokine_training.simulation.patient import Patient
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.rendering import render_frames
from sonokine_training.simulation.sampling import Rng
from sonokine_training.simulation.scanner import Scanner

MAX_WARM_UP_FRACTION = 0.25  # at most this fraction of the frames is dropped while rolling compounding fills


@dataclass(frozen=True, slots=True)
class SimulatedSweep:
    """A sweep and its truth.

    Attributes:
        frames: The saved frames, uint8 of shape (frame, row, column).
        poses: Transforms from each saved image's mm to the first one's, shape (frame, 4, 4).
        scanner: The probe and preset.
        motion: The trajectory over every acquired frame, including those that were not saved.
        body: The anatomy.
    """

    frames: Array
    poses: Array
    scanner: Scanner
    motion: ProbeMotion
    body: Body


def _select_saved_frames(scanner: Scanner, frame_count: int) -> Array:
    """Return the indices of the acquired frames that are saved. The last always is."""
    # Under rolling compounding, the first frames lack some of their looks.
    warm_up_count = scanner.looks - 1 if scanner.rolling_compounding else 0
    first_index = min(warm_up_count, int(frame_count * MAX_WARM_UP_FRACTION))
    strided_indices = np.arange(first_index, frame_count, scanner.frame_stride).astype(int)
    return np.union1d(strided_indices, [frame_count - 1])


def render_sweep(
    rng: Rng, body: Body, scanner: Scanner, motion: ProbeMotion, patient: Patient | None = None
) -> SimulatedSweep:
    """Scan a body along a trajectory.

    Args:
        rng: Source of the speckle's position and of the noise.
        body: The anatomy.
        scanner: The probe and preset. With rolling compounding or a frame stride, some frames are not saved.
        motion: The trajectory.
        patient: How the body moves and degrades the image. The default is a static phantom.
    """
    frames = render_frames(rng, body, scanner, motion, patient or Patient())
    saved_indices = _select_saved_frames(scanner, len(frames))
    poses = compose_poses(motion.steps, scanner.size_mm)[saved_indices]
    return SimulatedSweep(frames[saved_indices], np.linalg.inv(poses[0]) @ poses, scanner, motion, body)
