"""The keyframe tracker, with an estimator whose errors and coherence are known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from motion_support import STATIONARY, create_affine_motion
from sonokine.elastography.keyframes import MAX_ESTIMATES_PER_FRAME, KeyframeTracker

PAIR_BIAS = 1e-4  # of strain; a sum of consecutive steps would drift by this in each frame


class Frame(NamedTuple):
    """Frames decorrelate with their distance in `elevation`, and do not match at a distance of 1."""

    index: int
    strain: float
    elevation: float


def track_strains(strains, elevations):
    """Return each frame's total motion, and the number of pair estimates."""
    frames = [Frame(index, *values) for index, values in enumerate(zip(strains, elevations, strict=True))]
    pairs = []

    def estimate_pair(first, second):
        if first is second:
            return STATIONARY
        pairs.append((first, second))
        stretch = (1 + second.strain) / (1 + first.strain)
        motion, _, _ = create_affine_motion(np.diag([stretch + PAIR_BIAS, 1]))
        coherence = 0.95 * np.exp(-((second.elevation - first.elevation) ** 2))
        return replace(motion, coherence=coherence, matched=coherence > 0.5 and abs(stretch - 1) < 0.08)

    tracker = KeyframeTracker(frames[0], len(frames), estimate_pair)
    return [STATIONARY] + [motion for _, motion in tracker.track_frames(frames[1:])], len(pairs)


CYCLES = np.sin(np.linspace(0, 5 * np.pi, 81)) ** 2


@pytest.mark.parametrize(("peak_strain", "peak_elevation"), [(-0.02, 0), (-0.15, 0), (-0.02, 2)])
def test_cycles_return_to_the_error_of_one_pair(peak_strain, peak_elevation):
    motions, estimate_count = track_strains(peak_strain * CYCLES, peak_elevation * CYCLES)
    errors = np.array([motion.mean_axial_strain for motion in motions]) - peak_strain * CYCLES
    assert np.abs(errors).max() < 9 * PAIR_BIAS
    assert errors[-1] == pytest.approx(PAIR_BIAS, abs=1e-6)
    assert estimate_count <= MAX_ESTIMATES_PER_FRAME * len(motions)


@pytest.mark.parametrize("elevation_step", [0.05, 0.2, 0.6])
def test_out_of_plane_drift_loses_no_frame_within_the_estimate_budget(elevation_step):
    motions, estimate_count = track_strains(-0.02 * CYCLES, elevation_step * np.arange(len(CYCLES)))
    assert all(motion.matched for motion in motions)
    assert estimate_count <= MAX_ESTIMATES_PER_FRAME * len(motions)


@pytest.mark.parametrize("lost_index", [1, 5])
def test_tracking_resumes_after_an_unrelated_frame(lost_index):
    strains = np.linspace(0, -0.02, 10)
    motions, _ = track_strains(strains, 9 * (np.arange(10) == lost_index))
    assert [index for index, motion in enumerate(motions) if not motion.matched] == [lost_index]
    assert not motions[lost_index].confidence.any()
    assert motions[-1].mean_axial_strain == pytest.approx(strains[-1] + PAIR_BIAS, abs=1e-6)
