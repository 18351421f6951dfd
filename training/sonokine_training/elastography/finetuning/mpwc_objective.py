"""Fine-tuning of MPWC-Net++ by the paper's loss."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor

from sonokine.core.arrays import Array
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, LATERAL_DISPLACEMENT
from sonokine.elastography.estimators import mpwc
from sonokine_training.elastography.finetuning.objective import Batch, Objective, PairSampler
from sonokine_training.elastography.finetuning.pair_selection import SelectedPair
from sonokine_training.elastography.finetuning.unsupervised_loss import compute_data_loss, compute_unsupervised_loss
from sonokine_training.elastography.mpwc_samples import crop_pairs
from sonokine_training.elastography.mpwc_task import (
    compute_axial_strain,
    estimate_displacement,
    export_mpwc,
    validate_mpwc_network,
)
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.task import move_convolutions
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.networks.layers import warp_image
from sonokine_training.networks.mpwc import MpwcNet

# In samples and lines. The paper trains on whole frames in 40 GB; a CPU takes seconds for one small window.
WINDOW_SHAPES = {"cuda": (2048, 256), "cpu": (256, 32)}
COMPARISON_IMAGE_SHAPE = (2048, 384)
OVERLAP_THRESHOLD = 0.999
# At 4 samples a period, linear interpolation shifts the carrier by up to 0.045 samples, which the loss would imprint
# on the strain as bands. The shift falls with the cube of this factor.
WARP_UPSAMPLING_FACTOR = 8


def upsample_axially(frame: Tensor, factor: int) -> Tensor:
    """Interpolate `frame`, shape (channel, sample, line), by its spectrum. The result covers the same depths."""
    sample_count = frame.shape[1]
    first_position = 0.5 / factor - 0.5  # of the first new sample's centre
    frequencies = torch.fft.rfftfreq(sample_count, device=frame.device)[:, None]
    spectrum = torch.fft.rfft(frame, dim=1) * torch.exp(2j * torch.pi * frequencies * first_position)
    return factor * torch.fft.irfft(spectrum, factor * sample_count, dim=1)


def _create_window_batch(samples: list[dict[str, Array]], shape: tuple[int, int], rng: np.random.Generator) -> Batch:
    windows = crop_pairs(samples, shape, rng)
    return {"frames": torch.from_numpy(np.stack([window["frames"] for window in windows]))}


def _compute_pair_loss(frames: Tensor, displacement: Tensor) -> Tensor:
    """`frames` has the shape (2, 3, sample, line), and `displacement` (direction, 2, sample, line)."""
    pre, post = frames
    post = upsample_axially(post, WARP_UPSAMPLING_FACTOR)
    post_with_mask = torch.cat([post, torch.ones_like(post[:1])])
    warped_with_mask = warp_image(post_with_mask[None], *displacement[:1].split(1, 1))[0]
    warped, coverage = warped_with_mask.split([len(post), 1])
    data_loss = compute_data_loss(pre, warped, (coverage > OVERLAP_THRESHOLD).float())
    return compute_unsupervised_loss(data_loss, displacement)


@dataclass
class MpwcWindowSource(BatchSource[Batch]):
    """Batches of "frames", shape (batch, 2, 3, sample, line), from the user's pairs."""

    sampler: PairSampler
    window_shape: tuple[int, int]

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> Batch:
        return _create_window_batch(self.sampler.load_pairs(step), self.window_shape, rng)


class MpwcObjective(Objective):
    """The paper's loss, on the paper's network."""

    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 1, "cuda": 1}  # one large window fills a GPU

    network: MpwcNet

    def __init__(self, loss_name: str, device: torch.device) -> None:
        super().__init__(loss_name, device)
        self.network = move_convolutions(MpwcNet(), device)
        self.window_shape = WINDOW_SHAPES[device.type]

    @override
    def prepare_pair(self, pair: SelectedPair) -> dict[str, Array]:
        """Return a sample as in `mpwc_samples`. Its displacement only positions the second frame's window."""
        motion = pair.motions[0]
        grid = motion.grid
        axial = grid.to_frame(motion.fields[AXIAL_DISPLACEMENT] * grid.samples_per_row)
        lateral = grid.to_frame(motion.fields[LATERAL_DISPLACEMENT] * grid.lines_per_column)
        return {
            "frames": np.stack([mpwc.compute_rf_channels(frame.rf) for frame in pair.frames]).astype(np.float16),
            "displacement": np.stack([axial, lateral]).astype(np.float16),
            "period": np.array(grid.samples_per_row),
        }

    @override
    def create_source(self, sampler: PairSampler, cache_directory: Path) -> BatchSource[Batch]:
        return MpwcWindowSource(sampler, self.window_shape)

    @override
    def compute_loss(self, batch: Batch) -> Tensor:
        frames = to_tensors(batch, self.device)["frames"]
        displacements = estimate_displacement(self.network, frames, self.direction_count)
        return torch.stack([_compute_pair_loss(*pair) for pair in zip(frames, displacements, strict=True)]).mean()

    @override
    def compute_held_out_loss(self, sample: dict[str, Array], rng: np.random.Generator) -> Tensor:
        return self.compute_loss(_create_window_batch([sample], self.window_shape, rng))

    @override
    def estimate_axial_strain(self, sample: dict[str, Array]) -> Array:
        batch = _create_window_batch([sample], COMPARISON_IMAGE_SHAPE, np.random.default_rng(0))
        frames = to_tensors(batch, self.device)["frames"][0]
        displacement = estimate_displacement(self.network, frames)[0].cpu().numpy()
        return compute_axial_strain(displacement, float(sample["period"]))

    @override
    def validate_network(self, pair_count: int) -> dict[str, float]:
        return validate_mpwc_network(self.network, pair_count, self.device)

    @override
    def export_network(self, path: Path) -> None:
        export_mpwc(self.network, path)
