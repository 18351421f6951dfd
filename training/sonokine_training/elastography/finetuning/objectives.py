"""Fine-tuning of the default network: by the paper's loss, or on synthetic warps."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import override

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, AXIAL_STRAIN, LATERAL_DISPLACEMENT, LATERAL_STRAIN
from sonokine_training.elastography.finetuning.objective import Batch, Objective, PairSampler
from sonokine_training.elastography.finetuning.pair_selection import SelectedPair
from sonokine_training.elastography.finetuning.synthetic_warp import apply_synthetic_warp
from sonokine_training.elastography.finetuning.unsupervised_loss import compute_data_loss, compute_unsupervised_loss
from sonokine_training.elastography.finetuning.windows import build_bidirectional_sample, sample_window
from sonokine_training.elastography.iterative_training import compute_iterative_loss
from sonokine_training.elastography.loss import GRID_ROWS_PER_FIELD_ROW, compute_field_errors, select_field
from sonokine_training.elastography.samples import (
    INPUT_NAMES,
    Sample,
    augment_sample,
    concatenate_samples,
    crop_to_common_shape,
    simulate_sample,
)
from sonokine_training.elastography.task import USES_PER_PAIR, WINDOW_SIZE, SimulatedPairSource, export_strain
from sonokine_training.elastography.validation import simulate_validation_sample, validate_strain_network
from sonokine_training.engine.data import BatchSource
from sonokine_training.engine.optimizer import create_muon_and_adam
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.task import move_convolutions
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.networks.layers import box_filter, upsample_bilinear, warp_image
from sonokine_training.networks.strain.baseband import warp_baseband
from sonokine_training.networks.strain.network import StrainNetwork
from sonokine_training.parameters import SEED_LIMIT
from sonokine_training.simulation.rf_pair import PAIRS_PER_PHANTOM
from sonokine_training.simulation.sampling import sample_bernoulli

CPU = torch.device("cpu")

# The paper's loss.
INTEGRATION_WINDOW = 15  # field points, over which a displacement follows the integral of its strain
ENVELOPE_EPSILON = 1e-12
GAIN_WINDOW = (21, 9)  # grid steps, over which the echo level is normalised
GAIN_FLOOR = 0.02  # of the mean envelope
OVERLAP_THRESHOLD = 0.99

# Synthetic warps.
SYNTHETIC_WARP_LEARNING_RATE = 1.5e-4
SIMULATED_STEP_FRACTION = 0.5  # these steps prevent forgetting
INITIAL_SIMULATED_PAIRS = 24
SIMULATION_SEED_OFFSET = 2 * SEED_LIMIT  # beyond the seeds of training and validation
HELD_OUT_WARP_COUNT = 8


def _append_envelope(baseband: Tensor) -> Tensor:
    """At one point per period the carrier is constant, so the result is RF, its Hilbert transform and its envelope."""
    return torch.cat([baseband, torch.sqrt((baseband**2).sum(1, keepdim=True) + ENVELOPE_EPSILON)], 1)


def _integrate_strain(displacement: Tensor, strain: Tensor, dim: int, spacing: int, window: tuple[int, int]) -> Tensor:
    integral = (strain.cumsum(dim) - strain / 2) * spacing
    return integral + box_filter(displacement - integral, window)


def _compute_displacement(fields: Tensor) -> Tensor:
    """Take the displacement's detail from the strain maps: users see those, so the loss must reach them."""
    axial = _integrate_strain(
        select_field(fields, AXIAL_DISPLACEMENT),
        select_field(fields, AXIAL_STRAIN),
        dim=2,
        spacing=GRID_ROWS_PER_FIELD_ROW,
        window=(INTEGRATION_WINDOW, 1),
    )
    lateral = _integrate_strain(
        select_field(fields, LATERAL_DISPLACEMENT),
        select_field(fields, LATERAL_STRAIN),
        dim=3,
        spacing=1,
        window=(1, INTEGRATION_WINDOW),
    )
    return torch.cat([axial, lateral], 1)


def _compute_alignment_loss(forward: Sample, displacement: Tensor) -> Tensor:
    """The paper's data loss for one pair, with a batch axis of size 1, after normalising the echo level."""
    dense_displacement = upsample_bilinear(displacement, (GRID_ROWS_PER_FIELD_ROW, 1))
    reference = _append_envelope(forward["reference"])
    warped = _append_envelope(warp_baseband(forward["target"], dense_displacement))
    envelope = reference[:, -1:]
    gain = box_filter(envelope, GAIN_WINDOW) + GAIN_FLOOR * envelope.mean()
    valid_after_motion = warp_image(forward["valid"], *dense_displacement.split(1, 1))
    overlap_mask = forward["valid"] * (valid_after_motion > OVERLAP_THRESHOLD)
    return compute_data_loss((reference / gain)[0], (warped / gain)[0], overlap_mask[0])


def create_window_batch(samples: list[dict[str, Array]], direction_count: int, rng: np.random.Generator) -> Batch:
    """Return a random window of each pair. The batch axis runs over the pairs and, within each, over the directions.

    "period" has one value for each pair: the number of samples in a period of its carrier.
    """
    windows = [concatenate_samples(sample_window(sample, rng, CPU)[:direction_count]) for sample in samples]
    batch = concatenate_samples(crop_to_common_shape(windows, rng))
    return batch | {"period": torch.tensor([float(sample["period"]) for sample in samples])}


@dataclass
class WindowSource(BatchSource[Batch]):
    """Batches of windows of the user's pairs."""

    sampler: PairSampler
    direction_count: int

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> Batch:
        return create_window_batch(self.sampler.load_pairs(step), self.direction_count, rng)


class DefaultObjective(Objective):
    """The paper's loss, on the last pass of the default network."""

    network: StrainNetwork

    def __init__(self, loss_name: str, device: torch.device) -> None:
        super().__init__(loss_name, device)
        self.network = move_convolutions(StrainNetwork(), device)

    @override
    def prepare_pair(self, pair: SelectedPair) -> dict[str, Array]:
        return build_bidirectional_sample(pair)

    @override
    def create_source(self, sampler: PairSampler, cache_directory: Path) -> BatchSource[Batch]:
        return WindowSource(sampler, self.direction_count)

    def _estimate_fields(self, sample: Sample) -> Tensor:
        _, estimate, _ = self.network.run_passes(*(sample[name] for name in INPUT_NAMES))
        return estimate.fine_fields

    @override
    def compute_loss(self, batch: Batch) -> Tensor:
        periods = batch["period"].tolist()
        line_spacings = batch["lines_per_column"][:: self.direction_count].flatten().tolist()
        inputs = to_tensors({name: values for name, values in batch.items() if name != "period"}, self.device)
        displacements = _compute_displacement(self._estimate_fields(inputs)).split(self.direction_count)
        losses = []
        for index, displacement in enumerate(displacements):
            forward = {name: values[index * self.direction_count, None] for name, values in inputs.items()}
            data_loss = _compute_alignment_loss(forward, displacement[:1])
            grid_spacing = displacement.new_tensor([periods[index], line_spacings[index]]).view(1, 2, 1, 1)
            field_spacing = (GRID_ROWS_PER_FIELD_ROW * periods[index], line_spacings[index])
            losses.append(compute_unsupervised_loss(data_loss, displacement * grid_spacing, field_spacing))
        return torch.stack(losses).mean()

    @override
    def compute_held_out_loss(self, sample: dict[str, Array], rng: np.random.Generator) -> Tensor:
        return self.compute_loss(create_window_batch([sample], self.direction_count, rng))

    @override
    def estimate_axial_strain(self, sample: dict[str, Array]) -> Array:
        forward = to_tensors({name: values[:1] for name, values in sample.items() if name != "period"}, self.device)
        is_valid_row = sample["valid"][0, 0, ::GRID_ROWS_PER_FIELD_ROW].any(1)
        return self._estimate_fields(forward)[0, AXIAL_STRAIN].cpu().numpy()[is_valid_row]

    @override
    def validate_network(self, pair_count: int) -> dict[str, float]:
        return validate_strain_network(self.network, pair_count, self.device)

    @override
    def export_network(self, path: Path) -> None:
        export_strain(self.network, path)


def create_warped_sample(real: dict[str, Array], simulated: dict[str, Array], rng: np.random.Generator) -> Sample:
    """Return a window of the pair `real`, in a random direction, with the motion of `simulated` warped into it."""
    forward, backward = sample_window(real, rng, CPU)[:: rng.choice([1, -1])]
    sample, weights = apply_synthetic_warp(forward, backward, to_tensors(simulated, CPU), rng)
    return sample | {"weights": weights}


class SyntheticWarpSource(BatchSource[Batch]):
    """Batches that hold either synthetically warped real pairs or simulated pairs."""

    stream: SampleStream
    loading_fraction = 0.3

    def __init__(self, sampler: PairSampler, cache_directory: Path) -> None:
        config = sampler.config
        self.sampler = sampler
        self.stream = SampleStream(
            SampleCache(
                cache_directory, partial(simulate_sample, SIMULATION_SEED_OFFSET + config.seed, kind="compression")
            ),
            initial_count=min(INITIAL_SIMULATED_PAIRS, config.steps * config.batch_size),
            samples_per_step=config.batch_size / USES_PER_PAIR,
            window_size=WINDOW_SIZE,
            group_size=PAIRS_PER_PHANTOM,
        )
        self.simulated_source = SimulatedPairSource(config.batch_size, self.stream)

    @override
    def create_batch(self, step: int, rng: np.random.Generator) -> Batch:
        if sample_bernoulli(rng, SIMULATED_STEP_FRACTION):
            return self.simulated_source.create_batch(step, rng)
        real_pairs = self.sampler.load_pairs(step)
        simulated_pairs = self.stream.draw_samples(step, len(real_pairs), rng)
        samples = [
            create_warped_sample(real, simulated, rng)
            for real, simulated in zip(real_pairs, simulated_pairs, strict=True)
        ]
        return concatenate_samples([augment_sample(sample, rng) for sample in crop_to_common_shape(samples, rng)])


class SyntheticWarpObjective(DefaultObjective):
    """`--loss planted`: the supervised loss, on known compressions that are warped into real pairs."""

    SUPPORTS_BFLOAT16 = True

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return create_muon_and_adam(self.network, SYNTHETIC_WARP_LEARNING_RATE)

    @override
    def create_source(self, sampler: PairSampler, cache_directory: Path) -> BatchSource[Batch]:
        return SyntheticWarpSource(sampler, cache_directory)

    @override
    def compute_loss(self, batch: Batch) -> Tensor:
        return compute_iterative_loss(self.network, to_tensors(batch, self.device))

    @override
    def compute_held_out_loss(self, sample: dict[str, Array], rng: np.random.Generator) -> Tensor:
        """Return the axial strain error in per cent, under a compression that training never uses."""
        simulated = simulate_validation_sample(int(rng.integers(HELD_OUT_WARP_COUNT)), "compression")
        warped = to_tensors(create_warped_sample(sample, simulated, rng), self.device)
        errors = compute_field_errors(self._estimate_fields(warped), warped["truth"], warped["weights"])
        return 100 * errors[AXIAL_STRAIN]
