"""Training of the default sweep network, on simulated sweeps and optionally on the user's tracked sweeps."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine.core.sweep import Sweep
from sonokine.freehand.network_inputs import build_prior_inputs
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.export import export_onnx
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.task import Evaluation, Task
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.freehand.batching import (
    INPUT_NAMES,
    SweepSample,
    build_probe_samples,
    compute_probe_loss,
    compute_uncalibrated_loss,
    create_sample,
)
from sonokine_training.freehand.cohort import Cohort
from sonokine_training.freehand.distillation import blend_with_teacher, load_teacher
from sonokine_training.freehand.samples import CALIBRATION_SWEEP, build_tracked_sample, select_sweep, simulate_sample
from sonokine_training.freehand.validation import SimulatedValidation, compute_cohort_metrics
from sonokine_training.networks.sweep import SweepNetwork
from sonokine_training.simulation.sampling import sample_bernoulli, sample_log_uniform

LEARNING_RATE = 2.6e-3
WEIGHT_DECAY = 0.08
TEACHER_LEARNING_RATE_FACTOR = 0.4  # keeps the weights near the teacher's, also for scans unlike the run's own

# Each simulated probe is used about this often. Beside a cohort, simulated probes only prevent forgetting.
USES_PER_PROBE = 12
USES_PER_PROBE_WITH_COHORT = 120
INITIAL_PROBE_FRACTION = 0.5  # the network would memorise the first probes of a window that grew from zero
GROWTH_SLOPE = 1.1  # the last probe is added after 91 % of the steps
MAX_INITIAL_PROBES = 9001  # this and the window bound the start-up time and the disk use of a long run
WINDOW_SIZE = 18_001

SIMULATED_LOSS_WEIGHT = 0.4  # only simulated sweeps have a known beam, so only they keep calibration working
FRAME_STRIDES = (1, 2, 3)
FRAME_STRIDE_PROBABILITIES = (0.5, 0.25, 0.25)
# Each tracked sweep is cached whole at each stride, and then as excerpts. Cropping the whole sweep's features would not
# replace those: a short sweep has fewer lags, and its region is detected from fewer frames.
EXCERPT_COUNT = 9
EXCERPT_STEP_RANGE = (2, 24)
EXCERPT_PROBABILITY = 0.5
VARIANT_COUNT = len(FRAME_STRIDES) + EXCERPT_COUNT

MAX_VALIDATION_PROBES = 200
STEPS_PER_VALIDATION_PROBE = 40
STEPS_PER_VALIDATION_PROBE_WITH_TEACHER = 7  # such a run is short, and its interval needs as many probes as a long one
EXPORT_DEPTH_MM = 40  # any depth gives the same graph
PER_STEP_TENSORS = ("correlation", "appearance", "in_plane", "steps", "log_step_error", "beams", "weight")


@dataclass(frozen=True, slots=True)
class SweepBatch:
    """The sweeps of each simulated probe, and the user's tracked sweeps, if any."""

    probes: list[list[SweepSample]]
    tracked_sweeps: list[SweepSample]


def select_variant_frames(cache_index: int, frame_count: int) -> slice:
    """Return the frames, at least two, that one of a tracked sweep's `VARIANT_COUNT` cached samples holds."""
    variant_index = cache_index % VARIANT_COUNT
    stride = min(FRAME_STRIDES[variant_index % len(FRAME_STRIDES)], frame_count - 1)
    if variant_index < len(FRAME_STRIDES):
        return slice(None, None, stride)
    rng = np.random.default_rng(cache_index)
    span = stride * min(round(sample_log_uniform(rng, *EXCERPT_STEP_RANGE)), (frame_count - 1) // stride)
    start = int(rng.integers(frame_count - span))
    return slice(start, start + span + 1, stride)


@lru_cache(maxsize=1)
def _load_cohort_sweep(cohort: Cohort, sweep_index: int) -> Sweep:
    """Decode a sweep once for all of its variants, which are consecutive."""
    return cohort.load_sweep(sweep_index)


def _create_cohort_sample(cohort: Cohort, cache_index: int) -> dict[str, Array]:
    sweep_index = cache_index // VARIANT_COUNT
    sweep = _load_cohort_sweep(cohort, sweep_index)
    assert sweep.poses is not None
    assert sweep.pixel_mm is not None
    selection = select_variant_frames(cache_index, len(sweep.frames))
    sample, region = build_tracked_sample(sweep.frames[selection], sweep.poses[selection], sweep.pixel_mm)
    pivot_mm = cohort.get_pivot_mm(sweep_index)
    region_pivot_mm = np.nan if pivot_mm is None else pivot_mm - region.top * sweep.pixel_mm[0]
    return sample | {"pivot_mm": np.array(region_pivot_mm)}


def _create_probe_stream(cache: SampleCache, step_count: int, probes_per_step: float) -> SampleStream:
    total_count = 1 + math.floor(step_count * probes_per_step)
    initial_count = min(math.ceil(INITIAL_PROBE_FRACTION * total_count), MAX_INITIAL_PROBES)
    samples_per_step = GROWTH_SLOPE * (total_count - initial_count) / step_count
    return SampleStream(cache, initial_count, samples_per_step, WINDOW_SIZE, max_count=total_count)


class SweepSource(BatchSource[SweepBatch]):
    """Batches of `batch_size` simulated probes or, with a cohort, half as many beside `batch_size` tracked sweeps."""

    stream: SampleStream
    fixed_group_size = VARIANT_COUNT

    def __init__(self, config: TrainingConfig, cache_directory: Path, cohort: Cohort | None) -> None:
        self.probe_count = math.ceil(config.batch_size / 2) if cohort else config.batch_size
        self.tracked_sweep_count = config.batch_size if cohort else 0
        cache = SampleCache(cache_directory / "simulated", partial(simulate_sample, config.seed))
        uses_per_probe = USES_PER_PROBE_WITH_COHORT if cohort else USES_PER_PROBE
        self.stream = _create_probe_stream(cache, config.steps, self.probe_count / uses_per_probe)
        if cohort:
            self.loading_fraction = 0.5
            self.training_indices = cohort.split_indices["train"]
            self.fixed_cache = SampleCache(cache_directory / "cohort", partial(_create_cohort_sample, cohort))
            self.fixed_indices = [
                sweep_index * VARIANT_COUNT + variant_index
                for sweep_index in self.training_indices
                for variant_index in range(VARIANT_COUNT)
            ]

    def _draw_tracked_sweep(self, rng: np.random.Generator) -> SweepSample:
        assert self.fixed_cache is not None
        sweep_index = int(rng.choice(self.training_indices))
        if sample_bernoulli(rng, EXCERPT_PROBABILITY):
            variant_index = int(rng.integers(len(FRAME_STRIDES), VARIANT_COUNT))
        else:
            variant_index = int(rng.choice(len(FRAME_STRIDES), p=FRAME_STRIDE_PROBABILITIES))
        return create_sample(self.fixed_cache.load_sample(sweep_index * VARIANT_COUNT + variant_index), rng)

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> SweepBatch:
        probes = [build_probe_samples(probe, rng) for probe in self.stream.draw_samples(step, self.probe_count, rng)]
        return SweepBatch(probes, [self._draw_tracked_sweep(rng) for _ in range(self.tracked_sweep_count)])


class SweepTask(Task[SweepBatch]):
    """`sonokine train angles`."""

    DEFAULT_STEPS = 36_000
    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 6, "cuda": 12}

    network: SweepNetwork
    source: SweepSource

    def __init__(
        self, config: TrainingConfig, paths: RunPaths, device: torch.device, cohort: Cohort | None = None
    ) -> None:
        super().__init__(config, paths, device)
        self.cohort = cohort
        self.network = SweepNetwork().to(device)
        self.teacher = load_teacher(Path(config.teacher_directory)).to(device) if config.teacher_directory else None
        self.source = SweepSource(config, self.cache_directory, cohort)

    @override
    def create_optimizers(self) -> list[Optimizer]:
        learning_rate = LEARNING_RATE * (TEACHER_LEARNING_RATE_FACTOR if self.teacher else 1)
        return create_muon_and_adam(self.network, learning_rate, WEIGHT_DECAY)

    @override
    def compute_loss(self, batch: SweepBatch) -> Tensor:
        self.network.interval_gain.fill_(1)  # pretrained weights hold a gain that was fitted after their training
        loss = compute_probe_loss(self.network, batch.probes, self.teacher)
        if not batch.tracked_sweeps:
            return loss
        tracked_loss = compute_uncalibrated_loss(self.network, batch.tracked_sweeps)
        return SIMULATED_LOSS_WEIGHT * loss + (1 - SIMULATED_LOSS_WEIGHT) * tracked_loss

    @override
    def evaluate_network(self) -> Evaluation:
        if self.teacher and not self.cohort:  # a blend would undo part of the training on the user's sweeps
            blend_with_teacher(self.network, self.teacher)
        steps_per_probe = STEPS_PER_VALIDATION_PROBE_WITH_TEACHER if self.teacher else STEPS_PER_VALIDATION_PROBE
        probe_count = min(MAX_VALIDATION_PROBES, 1 + self.config.steps // steps_per_probe)
        validation = SimulatedValidation(self.network.cpu(), self.worker_count)
        validation.fit_interval(2 * probe_count)  # a quantile needs more samples than a median
        metrics = validation.compute_metrics(probe_count)
        training_probe_count = self.source.stream.count_samples(self.config.steps)
        description = f"{training_probe_count} probes from sonokine's simulator, each swept over two bodies."
        if self.cohort:
            metrics |= compute_cohort_metrics(self.network, self.cohort)
            description = f"{self.cohort.description}, and {description}"
        elif not self.config.pretrained_model:
            description += (
                " No real data; the simulated hips were drawn to resemble the stills of Liu et al. "
                "(NHBS-Net, Apache-2.0)."
            )
        if self.teacher:
            ending = "." if self.cohort else ", whose weights are then blended in."
            description += f" Fans are also labelled by a teacher{ending}"
        return Evaluation(description, metrics)

    @override
    def export_network(self, path: Path) -> None:
        sample = select_sweep(simulate_sample(self.config.seed, 0), CALIBRATION_SWEEP)
        inputs = {name: sample[name] for name in INPUT_NAMES} | build_prior_inputs(None, None, EXPORT_DEPTH_MM)
        dynamic_axes = {name: [0] for name in PER_STEP_TENSORS}
        export_onnx(self.network, to_tensors(inputs, torch.device("cpu")), self.network.OUTPUTS, dynamic_axes, path)
