"""Training of Kaderdina et al.'s three networks, which estimate the angle between two frames."""

from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple, override

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Adagrad, Adam, Optimizer

from sonokine.core.arrays import Array
from sonokine.core.errors import SetupError
from sonokine.core.geometry import (
    ELEVATIONAL_TRANSLATION,
    compose_poses,
    compute_centre_lever_mm,
    create_fan_steps,
    decompose_poses,
)
from sonokine.core.sweep import Sweep
from sonokine.freehand.estimators.pairwise import (
    FLOW_SCALE_PIXELS,
    MAX_STEP_DEG,
    MID_GREY_LEVEL,
    OPTICAL_FLOW_ARCHITECTURES,
    PAIR_IMAGE_SIDE,
    build_pair_input,
    matches_image_size,
    resize_frame,
)
from sonokine.inference.cards import FanGeometry
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.export import export_onnx
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.sample_cache import SampleCache
from sonokine_training.engine.task import Evaluation, Task, move_convolutions
from sonokine_training.freehand import fan_resampling
from sonokine_training.freehand.cohort import SIMULATED_SUBJECT_COUNT, Cohort, SimulatedCohort, get_size_mm
from sonokine_training.freehand.optical_flow import compute_farneback_flow
from sonokine_training.freehand.protocol import (
    MAX_FRAME_GAP,
    compute_drift_metrics,
    create_pair_estimator,
    sample_trajectories,
)
from sonokine_training.networks.pairwise import (
    PREVOST_WIDTHS,
    SEVEN_LAYER_WIDTHS,
    PairNetwork,
    build_prevost_network,
    build_seven_layer_network,
)
from sonokine_training.networks.precision import disable_autocast
from sonokine_training.networks.widening import copy_widened_weights
from sonokine_training.simulation.sampling import sample_bernoulli

MAX_PAIR_DEG = 1.01 * MAX_STEP_DEG
MIRROR_PROBABILITY = 0.5
ERROR_SCALE_OFFSET_DEG = 0.25  # an error counts relative to the true angle plus this
BIAS_WEIGHT = 0.8

# In the last steps, batch normalization uses its running statistics, as it does when served. The last layers have one
# pixel, so a batch of 32 adds a common error of about 0.2° to its predictions, which is as large as a step.
FROZEN_STATISTICS_FRACTION = 0.25


class PairBatch(NamedTuple):
    """The step's index; uint8 frames, shape (batch, 2, 128, 128); and their angles in degrees, shape (batch,)."""

    step: int
    pairs: Tensor
    angles_deg: Tensor


def build_batch_input(pairs: Tensor, arch: str) -> Tensor:
    """Return the service's `build_pair_input` of each of `pairs`, shape (batch, 2, 128, 128), on their device."""
    if pairs.device.type == "cpu":  # where OpenCV's flow is the faster one
        return torch.from_numpy(np.stack([build_pair_input(first, second, arch) for first, second in pairs.numpy()]))
    grey_levels = pairs.float()
    inputs = grey_levels / MID_GREY_LEVEL - 1
    if arch not in OPTICAL_FLOW_ARCHITECTURES:
        return inputs
    with disable_autocast(pairs.device):
        return torch.cat([inputs, compute_farneback_flow(grey_levels) / FLOW_SCALE_PIXELS], 1)


def compute_step_loss(predicted_deg: Tensor, true_deg: Tensor) -> Tensor:
    """Return the squared relative error, mixed with the squared mean of that error at each true angle.

    The paper's plain squared error neglects the small steps that sweeps consist of, and its minimum shrinks every
    uncertain prediction towards the middle of the range. Summed over a sweep, such a bias is drift.

    Args:
        predicted_deg: Shape (batch,).
        true_deg: Shape (batch,).
    """
    errors = (predicted_deg - true_deg) / (true_deg + ERROR_SCALE_OFFSET_DEG)
    bins = (true_deg / fan_resampling.SLICE_STEP_DEG).round()
    is_same_bin = bins[:, None] == bins
    biases = (errors * is_same_bin).sum(1) / is_same_bin.sum(1)
    return torch.lerp(errors.square().mean(), biases.square().mean(), BIAS_WEIGHT)


def _find_geometry(cohort: Cohort) -> FanGeometry:
    """The first training sweep defines the geometry that the network learns."""
    index = cohort.split_indices["train"][0]
    depth_mm, width_mm = get_size_mm(cohort.load_sweep(index))
    pivot_mm = cohort.get_pivot_mm(index)
    if pivot_mm is None:
        pivot_mm = fan_resampling.DEFAULT_PIVOT_MM
    return FanGeometry(pivot_mm=pivot_mm, depth_mm=depth_mm, width_mm=width_mm)


def _create_fan_sample(cohort: Cohort, geometry: FanGeometry, index: int) -> dict[str, Array]:
    """Return "frames" at the network's size, and "angle_deg" about the geometry's pivot, not the sweep's own."""
    sweep = cohort.load_sweep(index)
    depth_mm, width_mm = get_size_mm(sweep)
    if not matches_image_size(geometry, (depth_mm, width_mm)):
        raise SetupError(
            f"{sweep.name} is {depth_mm:.0f} by {width_mm:.0f} mm, but the first training sweep is "
            f"{geometry.depth_mm:.0f} by {geometry.width_mm:.0f} mm. This --arch learns one geometry, so list only "
            "sweeps of one size in the manifest.",
            code="inconsistent_geometry",
            field="arch",
        )
    assert sweep.poses is not None
    steps_mm = decompose_poses(sweep.poses, (depth_mm, width_mm))[:, ELEVATIONAL_TRANSLATION]
    position_mm = np.cumulative_sum(steps_mm, include_initial=True)
    return {
        "frames": np.stack([resize_frame(frame) for frame in sweep.frames]),
        "angle_deg": np.degrees(position_mm / compute_centre_lever_mm(geometry.pivot_mm, geometry.depth_mm)),
    }


class FramePairSource(BatchSource[PairBatch]):
    """Batches of random pairs of frames from the training sweeps."""

    fixed_cache: SampleCache

    def __init__(self, config: TrainingConfig, cache: SampleCache, training_indices: list[int]) -> None:
        self.config = config
        self.fixed_cache = cache
        self.fixed_indices = training_indices
        self._samples: dict[int, dict[str, Array]] = {}  # memory-mapped, so the workers share the pages

    def _draw_pair(self, rng: np.random.Generator) -> tuple[Array, float]:
        index = self.fixed_indices[int(rng.integers(len(self.fixed_indices)))]
        if index not in self._samples:
            self._samples[index] = self.fixed_cache.load_sample(index)
        frames = self._samples[index]["frames"]
        angle_deg = self._samples[index]["angle_deg"]
        gap = int(rng.integers(1, min(MAX_FRAME_GAP, len(frames) - 1) + 1))
        start = int(rng.integers(len(frames) - gap))
        while gap > 1 and abs(angle_deg[start + gap] - angle_deg[start]) > MAX_PAIR_DEG:
            gap = int(rng.integers(1, gap))
        first, second = (start, start + gap) if sample_bernoulli(rng, 0.5) else (start + gap, start)
        return frames[[first, second]], abs(float(angle_deg[first] - angle_deg[second]))

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> PairBatch:
        pairs, step_deg = zip(*(self._draw_pair(rng) for _ in range(self.config.batch_size)), strict=True)
        return PairBatch(step, torch.from_numpy(np.stack(pairs)), torch.tensor(step_deg))


class PairTask(Task[PairBatch]):
    """The data, loss and evaluation that the three networks share. Batch sizes and optimisers are the paper's."""

    DEFAULT_STEPS = 20_000
    SUPPORTS_BFLOAT16 = True
    WIDTHS: ClassVar[tuple[int, ...]]
    NARROW_WIDTHS: ClassVar[tuple[int, ...]]

    network: PairNetwork
    source: FramePairSource

    def __init__(
        self, config: TrainingConfig, paths: RunPaths, device: torch.device, cohort: Cohort | None = None
    ) -> None:
        super().__init__(config, paths, device)
        self.cohort = cohort or SimulatedCohort(config.seed, min(SIMULATED_SUBJECT_COUNT, 2 + config.steps))
        self.geometry = _find_geometry(self.cohort)
        self.network = move_convolutions(
            self.create_network(self.NARROW_WIDTHS if config.narrow else self.WIDTHS), device
        )
        cache = SampleCache(self.cache_directory, partial(_create_fan_sample, self.cohort, self.geometry))
        self.source = FramePairSource(config, cache, self.cohort.split_indices["train"])

    @abstractmethod
    def create_network(self, widths: tuple[int, ...]) -> PairNetwork:
        """Return the untrained network, with these filter counts."""

    def _predict_step_deg(self, inputs: Tensor) -> Tensor:
        return self.network(inputs.to(self.device).contiguous(memory_format=torch.channels_last))

    @override
    def compute_loss(self, batch: PairBatch) -> Tensor:
        for layer in self.network.layers:
            if isinstance(layer, nn.BatchNorm2d):
                layer.train(batch.step < (1 - FROZEN_STATISTICS_FRACTION) * self.step_count)
        pairs = batch.pairs.to(self.device, non_blocking=True)
        is_mirrored = torch.rand(len(pairs), 1, 1, 1, device=self.device) < MIRROR_PROBABILITY
        inputs = build_batch_input(torch.where(is_mirrored, pairs.flip(-1), pairs), self.config.arch)
        return compute_step_loss(self._predict_step_deg(inputs), batch.angles_deg.to(self.device, non_blocking=True))

    @override
    @torch.no_grad()
    def evaluate_network(self) -> Evaluation:
        geometry = self.geometry
        estimate_angles = create_pair_estimator(
            lambda inputs: self._predict_step_deg(torch.from_numpy(inputs)).cpu().numpy(), self.config.arch
        )
        trajectories = []
        for index in self.cohort.split_indices["validation"]:
            sample = _create_fan_sample(self.cohort, geometry, index)
            steps = create_fan_steps(np.radians(np.diff(sample["angle_deg"])), geometry.pivot_mm, geometry.depth_mm)
            sweep = Sweep(sample["frames"], "", poses=compose_poses(steps, (geometry.depth_mm, 0)))
            rng = np.random.default_rng([self.config.seed, index])
            trajectories.append(sample_trajectories(sweep, estimate_angles, rng))
        if self.config.narrow:
            wide_network = self.create_network(self.WIDTHS).eval()
            copy_widened_weights(self.network, wide_network)
            self.network = wide_network
        description = (
            f"{self.cohort.description}, split 70:10:20 by subject. The figures are for the validation subjects."
        )
        return Evaluation(description, compute_drift_metrics(np.concatenate(trajectories)), geometry)

    @override
    def export_network(self, path: Path) -> None:
        blank_frame = np.zeros((PAIR_IMAGE_SIDE, PAIR_IMAGE_SIDE), np.uint8)
        pair_input = build_pair_input(blank_frame, blank_frame, self.config.arch)
        inputs = {"pairs": torch.from_numpy(np.stack([pair_input, pair_input]))}
        export_onnx(self.network, inputs, self.network.OUTPUTS, {"pairs": [0], "step_deg": [0]}, path)


class PrevostTask(PairTask):
    """`sonokine train angles --arch prevost`."""

    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 128, "cuda": 128}
    WIDTHS = PREVOST_WIDTHS
    NARROW_WIDTHS = (16, 16, 64, 64)

    @override
    def create_network(self, widths: tuple[int, ...]) -> PairNetwork:
        return build_prevost_network(widths)

    @override
    def create_optimizers(self) -> list[Optimizer]:
        # With accumulators of zero, the first step changes every weight by the whole learning rate, and the ReLU
        # units stop responding.
        return [Adagrad(self.network.parameters(), lr=0.1, initial_accumulator_value=0.1)]


class SevenLayerTask(PairTask):
    """`sonokine train angles --arch seven-layer`."""

    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 32, "cuda": 32}
    INPUT_CHANNEL_COUNT = 2
    WIDTHS = SEVEN_LAYER_WIDTHS
    NARROW_WIDTHS = (16, 32, 32, 32, 16, 8, 4)

    @override
    def create_network(self, widths: tuple[int, ...]) -> PairNetwork:
        return build_seven_layer_network(self.INPUT_CHANNEL_COUNT, widths)

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return [Adam(self.network.parameters(), lr=0.03)]


class SevenLayerFlowTask(SevenLayerTask):
    """`sonokine train angles --arch seven-layer-flow`, whose input also has two channels of optical flow."""

    INPUT_CHANNEL_COUNT = 4
