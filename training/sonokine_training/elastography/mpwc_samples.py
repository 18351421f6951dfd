"""Samples for MPWC-Net++, which reads RF at full resolution.

A sample holds "frames", shape (2, 3, sample, line); "displacement", shape (2, sample, line), in samples and lines; and
"period", the number of samples in one period of the carrier.
"""

from collections.abc import Sequence

import numpy as np

from sonokine.core.arrays import Array
from sonokine.elastography.channels import DISPLACEMENTS
from sonokine.elastography.demodulation import Grid, standardize_rf
from sonokine.elastography.estimators import mpwc
from sonokine_training.simulation.rf_pair import sample_rf_pair

WINDOW_JITTER_DIVISOR = 20  # the second window misses the tissue's motion by up to about a twentieth of its size


def simulate_mpwc_sample(seed: int, index: int) -> dict[str, Array]:
    """Return simulated sample `index`."""
    pair = sample_rf_pair(seed, index)
    frames = [standardize_rf(rf) for rf in (pair.pre, pair.post)]
    return {
        "frames": np.stack([mpwc.compute_rf_channels(rf) for rf in frames]).astype(np.float16),
        "displacement": pair.compute_ground_truth()[DISPLACEMENTS],
        "period": np.array(Grid.from_rf(frames[0]).samples_per_row),
    }


def crop_pair(sample: dict[str, Array], max_shape: Sequence[int], rng: np.random.Generator) -> dict[str, Array]:
    """Return "frames" and "displacement" in a random window. The second frame's window follows the tissue."""
    pre, post = sample["frames"]
    full_shape = np.array(pre.shape[1:])
    shape = np.minimum(max_shape, full_shape)

    def crop_window(values: Array, corner: Array) -> Array:
        return values[..., corner[0] : corner[0] + shape[0], corner[1] : corner[1] + shape[1]]

    pre_corner = rng.integers(full_shape - shape + 1)
    displacement = crop_window(sample["displacement"], pre_corner)
    shift = displacement.mean((1, 2), float) + rng.normal(0, shape / WINDOW_JITTER_DIVISOR) * rng.random()
    post_corner = (pre_corner + shift.round().astype(int)).clip(0, full_shape - shape)
    return {
        "frames": np.stack([crop_window(pre, pre_corner), crop_window(post, post_corner)]),
        "displacement": displacement - (post_corner - pre_corner).astype(np.float32)[:, None, None],
    }


def crop_pairs(
    samples: Sequence[dict[str, Array]], max_shape: Sequence[int], rng: np.random.Generator
) -> list[dict[str, Array]]:
    """Apply `crop_pair` with the largest shape, up to `max_shape`, that fits every sample."""
    shape = np.min([max_shape, *(sample["frames"].shape[2:] for sample in samples)], axis=0)
    return [crop_pair(sample, shape, rng) for sample in samples]
