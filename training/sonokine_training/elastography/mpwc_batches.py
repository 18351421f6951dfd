"""Batches for the pretraining of MPWC-Net++: zero-padded windows of a few fixed shapes.

cuDNN plans every convolution again for each new shape, which takes longer than a step.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, override

import numpy as np
import torch
from torch import Tensor

from sonokine.core.arrays import Array
from sonokine.elastography.channels import LATERAL_DISPLACEMENT
from sonokine.elastography.estimators.mpwc import SIZE_MULTIPLE
from sonokine_training.elastography.mpwc_samples import crop_pair
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.sample_cache import SampleStream
from sonokine_training.networks.mpwc import FLOW_CHANNEL_COUNT, INPUT_CHANNEL_COUNT
from sonokine_training.simulation.sampling import sample_bernoulli

UNIT_SHAPE = (256, 32)  # samples and lines; the batch size counts windows of this area
# Multiples of UNIT_SHAPE. Only large windows train the coarse levels on maps of the size that they are served.
SHAPE_FACTORS = ((1, 1), (2, 1), (1, 2), (2, 2), (2, 4), (4, 4), (8, 4), (4, 8), (4, 12))
MAX_WINDOW_COUNT = 24  # in a batch; each costs the loading of a sample
MAX_PADDING_RATIO = 1.2  # of a window's side to the median frame's
PADDING_PROBABILITY = 0.3  # the service pads every frame whose sides are not multiples of SIZE_MULTIPLE
MIRROR_PROBABILITY = 0.5


class MpwcBatch(NamedTuple):
    """Windows of simulated pairs.

    Attributes:
        frames: float16, shape (batch, 2, 3, sample, line).
        displacement: In samples and lines, shape (batch, 2, sample, line); the padding repeats its edge.
        mask: True outside the padding, shape (batch, 1, sample, line).
        is_mirrored: Whether `move_batch` reverses the lines, which is cheaper on the device.
    """

    frames: Tensor
    displacement: Tensor
    mask: Tensor
    is_mirrored: bool


def move_batch(batch: MpwcBatch, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Return the frames, the displacement and the mask as float32 on `device`, mirrored if the batch says so."""
    tensors = (batch.frames, batch.displacement, batch.mask)
    frames, displacement, mask = (values.to(device, non_blocking=True).float() for values in tensors)
    if batch.is_mirrored:
        frames, displacement, mask = (values.flip(-1) for values in (frames, displacement, mask))
        displacement[:, LATERAL_DISPLACEMENT] *= -1
    return frames, displacement, mask


def _select_shape_factors(samples: list[dict[str, Array]], batch_size: int, rng: np.random.Generator) -> Array:
    """Return a row of SHAPE_FACTORS that fits the batch and most of `samples`. Larger ones are more likely."""
    factors = np.array(
        [row for row in SHAPE_FACTORS if 1 <= batch_size / math.prod(row) <= len(samples)] or SHAPE_FACTORS[-1:]
    )
    areas = factors.prod(1)
    max_shape = MAX_PADDING_RATIO * np.median([sample["frames"].shape[2:] for sample in samples], axis=0)
    fits = (factors * UNIT_SHAPE <= max_shape).all(1) | (areas == areas.min())
    weights = fits * np.sqrt(areas)
    return np.asarray(rng.choice(factors, p=weights / weights.sum()))


@dataclass
class MpwcSource(BatchSource[MpwcBatch]):
    """Batches whose total area is about `batch_size` windows of UNIT_SHAPE."""

    batch_size: int
    stream: SampleStream
    loading_fraction = 0.35

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> MpwcBatch:
        samples = self.stream.draw_similar_samples(step, min(self.batch_size, MAX_WINDOW_COUNT), rng, "frames")
        factors = _select_shape_factors(samples, self.batch_size, rng)
        shape = factors * UNIT_SHAPE
        window_count = min(len(samples), self.batch_size // factors.prod())
        frames = np.zeros((window_count, 2, INPUT_CHANNEL_COUNT, *shape), np.float16)
        displacement = np.zeros((window_count, FLOW_CHANNEL_COUNT, *shape), np.float32)
        mask = np.zeros((window_count, 1, *shape), bool)
        for index, sample_index in enumerate(rng.permutation(len(samples))[:window_count]):
            padding = rng.integers(np.minimum(SIZE_MULTIPLE, shape // 2)) * sample_bernoulli(rng, PADDING_PROBABILITY)
            window = crop_pair(samples[sample_index], shape - padding, rng)
            sample_count, line_count = window["displacement"].shape[1:]
            region = np.s_[index, ..., :sample_count, :line_count]
            frames[region] = window["frames"]
            edge_padding = ((0, 0), (0, shape[0] - sample_count), (0, shape[1] - line_count))
            displacement[index] = np.pad(window["displacement"], edge_padding, "edge")
            mask[region] = True
        is_mirrored = sample_bernoulli(rng, MIRROR_PROBABILITY)
        return MpwcBatch(torch.from_numpy(frames), torch.from_numpy(displacement), torch.from_numpy(mask), is_mirrored)
