"""Training of the default strain network on simulated compressions."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, override

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from sonokine_training.elastography.averaging import (
    blend_with_start,
    load_snapshot_mean,
    save_snapshot_if_due,
)
from sonokine_training.elastography.distillation import simulate_labelled_sample
from sonokine_training.elastography.iterative_training import compute_iterative_loss
from sonokine_training.elastography.pair_stream import count_validation_pairs, create_pair_stream
from sonokine_training.elastography.samples import (
    Sample,
    augment_sample,
    concatenate_samples,
    crop_to_common_shape,
    simulate_sample,
)
from sonokine_training.elastography.validation import validate_strain_network
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.export import DEFAULT_OPSET, export_onnx
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.pretrained import find_teachers
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.task import Evaluation, Task, move_convolutions
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.networks.strain.cell_sampling import DEFORMABLE_CONVOLUTION_OPSET
from sonokine_training.networks.strain.network import StrainNetwork
from sonokine_training.networks.strain.refiner import Refiner

LEARNING_RATE = 1.5e-3
USES_PER_PAIR = 16
WINDOW_SIZE = 1200
MAX_INITIAL_PAIRS = 240
MAX_VALIDATION_PAIRS = 128
STEPS_PER_VALIDATION_PAIR = 20


def export_strain(network: StrainNetwork, path: Path) -> None:
    """Write `network` as an ONNX file that accepts frames of any size."""
    inputs = to_tensors(simulate_sample(0, 0), torch.device("cpu"))
    del inputs["truth"]
    image_names = ("reference", "target", "valid", "start", *network.OUTPUTS)
    opset = DEFORMABLE_CONVOLUTION_OPSET if isinstance(network.refiner, Refiner) else DEFAULT_OPSET
    export_onnx(network, inputs, network.OUTPUTS, {name: [2, 3] for name in image_names}, path, opset)


@dataclass
class SimulatedPairSource(BatchSource[Sample]):
    """Batches of augmented simulated pairs, of similar sizes, cropped to a common shape."""

    batch_size: int
    stream: SampleStream

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> Sample:
        pairs = self.stream.draw_similar_samples(step, self.batch_size, rng, "valid")
        samples = [{name: torch.from_numpy(values) for name, values in pair.items()} for pair in pairs]
        return concatenate_samples([augment_sample(sample, rng) for sample in crop_to_common_shape(samples, rng)])


class StrainTask(Task[Sample]):
    """`sonokine train strain`."""

    DEFAULT_STEPS = 24_000
    DEFAULT_BATCH_SIZES: ClassVar = {"cpu": 4, "cuda": 16}
    SUPPORTS_BFLOAT16 = True
    MAX_GRADIENT_NORM = 15.0  # about a large frame's, so that a batch of small frames counts for less

    network: StrainNetwork
    source: SimulatedPairSource

    def __init__(self, config: TrainingConfig, paths: RunPaths, device: torch.device) -> None:
        super().__init__(config, paths, device)
        self.network = move_convolutions(StrainNetwork(), device)
        create_sample = partial(simulate_sample, config.seed)
        if config.teacher_directory:
            teachers = find_teachers(Path(config.teacher_directory), "strain", ".onnx")
            create_sample = partial(simulate_labelled_sample, config.seed, teachers)
        cache = SampleCache(self.cache_directory, create_sample)
        stream = create_pair_stream(cache, config, USES_PER_PAIR, WINDOW_SIZE, MAX_INITIAL_PAIRS)
        self.source = SimulatedPairSource(config.batch_size, stream)

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return create_muon_and_adam(self.network, LEARNING_RATE)

    @override
    def compute_loss(self, batch: Sample) -> Tensor:
        return compute_iterative_loss(self.network, to_tensors(batch, self.device))

    @override
    def finish_step(self, step: int) -> None:
        if self.config.teacher_directory:
            save_snapshot_if_due(self.network, step, self.step_count, self.cache_directory)

    @override
    def evaluate_network(self) -> Evaluation:
        description = f"{self.source.stream.count_samples(self.config.steps)} RF pairs from sonokine's simulator."
        if not self.config.pretrained_model:
            description += (
                " They are elastic compressions, gel phantoms, living tissue, vessels, cysts, thin layers, shear waves "
                "and sparse scatterers, imaged by random probes with real scanners' artefacts. No real data."
            )
        if self.config.teacher_directory:
            load_snapshot_mean(self.network, self.cache_directory)
            description += " Some labels come from teachers. The weights are a mean of three snapshots"
            if self.pretrained:
                blend_with_start(self.network, self.pretrained, self.step_count)
                description += ", blended with the starting weights"
            description += "."
        pair_count = count_validation_pairs(self.config, MAX_VALIDATION_PAIRS, STEPS_PER_VALIDATION_PAIR)
        return Evaluation(description, validate_strain_network(self.network, pair_count, self.device))

    @override
    def export_network(self, path: Path) -> None:
        export_strain(self.network, path)
