"""Samples for the default strain network: simulation, augmentation and cropping to a common shape."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sonokine.core.arrays import Array
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, LATERAL_DISPLACEMENT
from sonokine.elastography.coarse_search import CELL_SHAPE
from sonokine.elastography.demodulation import BandSpectrum, Grid, compute_valid_mask, standardize_rf
from sonokine.elastography.network_inputs import build_network_inputs
from sonokine_training.elastography.loss import GRID_ROWS_PER_FIELD_ROW
from sonokine_training.simulation.rf_pair import RfPair, sample_rf_pair
from sonokine_training.simulation.sampling import sample_bernoulli
from sonokine_training.simulation.scene_kinds import SceneKind

# The network's inputs; "truth", its four fields; and optionally "label", fields to imitate in their place, and
# "weights", the loss weights. Each has the shape (batch, channel, row, column), and covers the same area at
# its own resolution.
type Sample = dict[str, Tensor]

# Samples take these kinds in turn.
SCENE_KIND_CYCLE: tuple[SceneKind, ...] = (
    *("compression", "inclusion", "in_vivo", "vessel", "gel", "affine"),
    *("inclusion", "sector", "in_vivo", "shear_wave", "gel", "gel"),
    *("compression", "cyst", "in_vivo", "thin_layer", "gel", "affine"),
    *("inclusion", "sparse", "in_vivo", "vessel", "gel", "gel"),
    *("compression", "sector", "in_vivo", "shear_wave", "gel", "affine"),
    *("inclusion", "gel", "in_vivo", "thin_layer", "gel", "affine"),
    *("compression", "gel", "inclusion", "shear_wave", "gel", "affine"),
    *("inclusion", "gel", "in_vivo", "gel", "gel", "gel"),
)
INPUT_NAMES = ("reference", "target", "valid", "start", "lines_per_column")
MOTION_NAMES = ("start", "truth", "label")
HALF_PRECISION_INPUTS = ("reference", "target", "valid")
MIRROR_PROBABILITY = 0.5
CYCLE_SLIP_PROBABILITY = 0.1
SLIP_RADIUS_CELLS = (3, 14)
SLIP_PERIODS = (0.6, 1.3)
SLIP_EXPONENTS = (1, 2)  # 1 gives a Gaussian patch, and 2 a flatter one
SLIP_LATERAL_SD = 0.5  # relative to the axial error


def build_sample(pair: RfPair) -> dict[str, Array]:
    """Preprocess `pair` as the service preprocesses an upload, and add its true fields, in grid steps."""
    pre = standardize_rf(pair.pre)
    post = standardize_rf(pair.post)
    grid = Grid.from_rf(pre)
    valid = compute_valid_mask(pre, post, grid)
    inputs = build_network_inputs(BandSpectrum.from_rf(pre, grid), BandSpectrum.from_rf(post, grid), valid)
    field_rows = np.arange(grid.row_count // GRID_ROWS_PER_FIELD_ROW)
    sample_positions = (field_rows + 0.5) * GRID_ROWS_PER_FIELD_ROW * grid.samples_per_row - 0.5
    line_positions = (np.arange(grid.column_count) + 0.5) * grid.lines_per_column - 0.5
    truth = pair.compute_ground_truth(sample_positions, line_positions)
    truth[AXIAL_DISPLACEMENT] /= grid.samples_per_row
    truth[LATERAL_DISPLACEMENT] /= grid.lines_per_column
    return inputs | {"truth": truth[None]}


def get_scene_kind(index: int) -> SceneKind:
    """Return the kind of simulated sample `index`."""
    return SCENE_KIND_CYCLE[index % len(SCENE_KIND_CYCLE)]


def simulate_sample(seed: int, index: int, kind: SceneKind | None = None) -> dict[str, Array]:
    """Return simulated sample `index`, as a scene of `kind` or else of that index's kind in SCENE_KIND_CYCLE.

    Its images are float16, whose rounding is 66 dB below the echoes.
    """
    sample = build_sample(sample_rf_pair(seed, index, kind or get_scene_kind(index)))
    return sample | {name: sample[name].astype(np.float16) for name in HALF_PRECISION_INPUTS}


def mirror_sample(sample: Sample) -> Sample:
    """Return the same compression, imaged with the probe rotated by 180°."""
    mirrored = {name: values.flip(3) for name, values in sample.items()}
    for name in mirrored.keys() & MOTION_NAMES:
        mirrored[name][:, LATERAL_DISPLACEMENT] *= -1
    return mirrored


def add_cycle_slip(start: Tensor, rng: np.random.Generator) -> Tensor:
    """Shift a patch of the initial displacement by about one period, as a failed coarse search does."""
    shape = start.shape[2:]
    centre = rng.random((2, 1, 1)) * np.array(shape)[:, None, None]
    offsets = (np.indices(shape) - centre) / rng.uniform(*SLIP_RADIUS_CELLS, (2, 1, 1))
    amplitude = rng.choice([-1, 1]) * rng.uniform(*SLIP_PERIODS)
    axial_error = amplitude * np.exp(-((offsets**2).sum(0) ** rng.uniform(*SLIP_EXPONENTS)))
    lateral_error = rng.normal(0, SLIP_LATERAL_SD) * axial_error
    return start + start.new_tensor(np.stack([axial_error, lateral_error]))


def augment_sample(sample: Sample, rng: np.random.Generator) -> Sample:
    """Apply a random mirroring and a random cycle slip."""
    if sample_bernoulli(rng, MIRROR_PROBABILITY):
        sample = mirror_sample(sample)
    if sample_bernoulli(rng, CYCLE_SLIP_PROBABILITY):
        sample = sample | {"start": add_cycle_slip(sample["start"], rng)}
    return sample


def crop_sample(sample: Sample, shape: Array, rng: np.random.Generator) -> Sample:
    """Return a random window of `shape`, in rows and columns of the demodulation grid.

    Both frames get the same window, so the displacement and the carrier's phase are unchanged.
    """
    full_shape = np.array(sample["valid"].shape[2:])
    # A whole number of cells is a whole number of points in every tensor.
    corner = np.multiply(CELL_SHAPE, rng.integers((full_shape - shape) // CELL_SHAPE + 1))
    cropped = {"lines_per_column": sample["lines_per_column"]}
    for name, values in sample.items():
        if name not in cropped:
            top, left = corner * values.shape[2:] // full_shape
            bottom, right = (corner + shape) * values.shape[2:] // full_shape
            cropped[name] = values[..., top:bottom, left:right]
    return cropped


def crop_to_common_shape(samples: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
    """Crop `samples` to their smallest height and width.

    Padding would bias the means that the network takes over a frame, and hide the frame's borders from it.
    """
    shape = np.min([sample["valid"].shape[2:] for sample in samples], axis=0)
    return [crop_sample(sample, shape, rng) for sample in samples]


def concatenate_samples(samples: Sequence[Sample]) -> Sample:
    """Join samples of equal shape along the batch axis."""
    return {name: torch.cat([sample[name] for sample in samples]) for name in samples[0]}
