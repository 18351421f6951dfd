"""Pretraining of MPWC-Net++ on simulated compressions. The paper pretrains it on computer-vision images instead."""

from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine.elastography.channels import AXIAL_DISPLACEMENT
from sonokine.elastography.estimators import mpwc
from sonokine.elastography.metrics import compute_least_squares_strain
from sonokine_training.elastography.mpwc_batches import MpwcBatch, MpwcSource, move_batch
from sonokine_training.elastography.mpwc_loss import compute_pyramid_loss
from sonokine_training.elastography.mpwc_samples import crop_pair, simulate_mpwc_sample
from sonokine_training.elastography.pair_stream import count_validation_pairs, create_pair_stream
from sonokine_training.elastography.validation import summarize_errors
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.export import export_onnx
from sonokine_training.engine.half_precision import store_weights_as_float16
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.sample_cache import SampleCache
from sonokine_training.engine.task import Evaluation, Task, move_convolutions
from sonokine_training.networks.mpwc import NARROW_WIDTHS, PUBLISHED_WIDTHS, MpwcNet
from sonokine_training.parameters import VALIDATION_SEED

LEARNING_RATE = 1.4e-3
USES_PER_PAIR = 30  # at a batch size of 1; it grows with the square root, or simulation would starve a GPU
WINDOW_SIZE = 1000
MAX_INITIAL_PAIRS = 63

VALIDATION_CROP_SHAPE = (512, 64)
MAX_VALIDATION_PAIRS = 40
STEPS_PER_VALIDATION_PAIR = 50


def estimate_displacement(network: MpwcNet, frames: Tensor, direction_count: int = 1) -> Tensor:
    """Run `network` on frames of any size.

    Args:
        network: The network.
        frames: Shape (2, 3, sample, line), optionally with a leading batch axis.
        direction_count: 1 for the forward displacement, or 2 for forward and backward.

    Returns:
        Displacement in samples and lines, shape (direction, 2, sample, line), after any batch axis.
    """
    sample_count, line_count = frames.shape[-2:]
    padded = F.pad(frames, (0, -line_count % mpwc.SIZE_MULTIPLE, 0, -sample_count % mpwc.SIZE_MULTIPLE))
    return network(padded, torch.arange(direction_count, device=frames.device))[..., :sample_count, :line_count]


def compute_axial_strain(displacement: Array, period_samples: float) -> Array:
    """Return the strain that the service derives from `displacement`, which has the shape (2, sample, line)."""
    return compute_least_squares_strain(displacement[AXIAL_DISPLACEMENT], round(mpwc.WINDOW_PERIODS * period_samples))


@lru_cache(maxsize=MAX_VALIDATION_PAIRS)
def _simulate_validation_window(index: int) -> dict[str, Array]:
    sample = simulate_mpwc_sample(VALIDATION_SEED, index)
    return crop_pair(sample, VALIDATION_CROP_SHAPE, np.random.default_rng(index)) | {"period": sample["period"]}


@torch.no_grad()
def validate_mpwc_network(network: MpwcNet, pair_count: int, device: torch.device) -> dict[str, float]:
    """Return the errors on windows of simulated pairs that no training run uses."""
    rows = []
    for index in range(pair_count):
        window = _simulate_validation_window(index)
        frames = torch.from_numpy(window["frames"]).to(device, torch.float32)
        predicted = estimate_displacement(network, frames)[0].cpu().numpy()
        displacement_errors = np.abs(predicted - window["displacement"]).mean((1, 2))
        strain = compute_axial_strain(predicted, float(window["period"]))
        true_strain = compute_axial_strain(window["displacement"], float(window["period"]))
        rows.append([*displacement_errors, 100 * np.abs(strain - true_strain).mean() / np.abs(true_strain).mean()])
    names = ("axial_displacement_error_samples", "lateral_displacement_error_lines", "axial_strain_error_pct")
    return summarize_errors(names, rows)


def export_mpwc(network: MpwcNet, path: Path) -> None:
    """Write `network` as an ONNX file that computes one direction or both, with its weights in half precision."""
    inputs = {"frames": torch.zeros(2, 3, 128, 64), "directions": torch.arange(2)}
    dynamic_axes = {"frames": [2, 3], "directions": [0], "displacement": [0, 2, 3]}
    export_onnx(network, inputs, network.OUTPUTS, dynamic_axes, path)
    store_weights_as_float16(path)


class MpwcTask(Task[MpwcBatch]):
    """`sonokine train strain --arch mpwc++`."""

    DEFAULT_STEPS = 20_000
    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 2, "cuda": 96}
    SUPPORTS_BFLOAT16 = True

    network: MpwcNet
    source: MpwcSource

    def __init__(self, config: TrainingConfig, paths: RunPaths, device: torch.device) -> None:
        super().__init__(config, paths, device)
        self.network = move_convolutions(MpwcNet(NARROW_WIDTHS if config.narrow else PUBLISHED_WIDTHS), device)
        cache = SampleCache(self.cache_directory, partial(simulate_mpwc_sample, config.seed))
        uses_per_pair = USES_PER_PAIR * config.batch_size**0.5
        stream = create_pair_stream(cache, config, uses_per_pair, WINDOW_SIZE, MAX_INITIAL_PAIRS)
        self.source = MpwcSource(config.batch_size, stream)

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return create_muon_and_adam(self.network, LEARNING_RATE)

    @override
    def compute_loss(self, batch: MpwcBatch) -> Tensor:
        return compute_pyramid_loss(self.network, *move_batch(batch, self.device))

    @override
    def evaluate_network(self) -> Evaluation:
        description = (
            f"Windows of {self.source.stream.count_samples(self.config.steps)} RF pairs from sonokine's simulator, "
            "where the paper used computer-vision images. No real data."
        )
        pair_count = count_validation_pairs(self.config, MAX_VALIDATION_PAIRS, STEPS_PER_VALIDATION_PAIR)
        metrics = validate_mpwc_network(self.network, pair_count, self.device)
        if self.config.narrow:
            self.network = self.network.create_wide_copy()
        return Evaluation(description, metrics)

    @override
    def export_network(self, path: Path) -> None:
        export_mpwc(self.network, path)
