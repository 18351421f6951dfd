"""A real pair on the default network's grid, and windows of it that are small enough to train on."""

import numpy as np
import torch

from sonokine.core.arrays import Array
from sonokine.elastography.backends import copy_to_host
from sonokine.elastography.channels import DISPLACEMENTS
from sonokine.elastography.demodulation import compute_valid_mask
from sonokine.elastography.network_inputs import build_network_inputs
from sonokine_training.elastography.finetuning.pair_selection import SelectedPair
from sonokine_training.elastography.samples import Sample
from sonokine_training.engine.tensors import to_tensors

# The first axis of a bidirectional sample.
FORWARD = 0
BACKWARD = 1

WINDOW_SHAPE = (320, 80)  # grid steps
# A corner at a multiple of this lies on a point of every array. Rows are whole periods, so the phase is unchanged.
CORNER_ALIGNMENT = 4
HALF_PRECISION_NAMES = ("reference", "target", "valid")


def build_bidirectional_sample(pair: SelectedPair) -> dict[str, Array]:
    """Return the network's inputs for both directions, stacked on the first axis.

    "truth" holds the fields that the selecting model estimated, and "period" the samples per grid row.
    """
    first, second = pair.frames
    valid = compute_valid_mask(first.rf, second.rf, first.band.grid)
    forward = build_network_inputs(first.band, second.band, valid)
    backward = build_network_inputs(second.band, first.band, valid)
    arrays: dict[str, Array] = {name: copy_to_host(np.concatenate([forward[name], backward[name]])) for name in forward}
    for name in HALF_PRECISION_NAMES:
        arrays[name] = arrays[name].astype(np.float16)
    arrays["truth"] = np.stack([motion.fields for motion in pair.motions])
    arrays["period"] = np.array(first.band.grid.samples_per_row)
    return arrays


def sample_window(arrays: dict[str, Array], rng: np.random.Generator, device: torch.device) -> list[Sample]:
    """Crop a random window of the first frame, and the window of the second frame to which its tissue moves.

    Args:
        arrays: A result of `build_bidirectional_sample`.
        rng: Draws the window's position.
        device: Where to put the tensors.

    Returns:
        The forward and the backward sample, each with a batch size of 1, and with displacement relative to the windows.
    """
    grid_shape = np.array(arrays["valid"].shape[-2:])
    window_shape = np.minimum(WINDOW_SHAPE, grid_shape)
    max_corner = grid_shape - window_shape

    def crop_array(name: str, direction: int, corner: Array) -> Array:
        """Crop at `corner`, which is in grid steps whatever the array's resolution."""
        values = arrays[name]
        top, left = corner * values.shape[-2:] // grid_shape
        bottom, right = (corner + window_shape) * values.shape[-2:] // grid_shape
        return values[None, direction, :, top:bottom, left:right]

    def crop_direction(direction: int, reference_corner: Array, target_corner: Array) -> Sample:
        window = {
            name: crop_array(name, direction, reference_corner).copy()
            for name in ("reference", "valid", "start", "truth")
        }
        for name in ("start", "truth"):
            window[name][:, DISPLACEMENTS] -= (target_corner - reference_corner)[:, None, None]
        window["target"] = crop_array("target", direction, target_corner)
        window["lines_per_column"] = arrays["lines_per_column"][None, FORWARD]
        return to_tensors(window, device)

    first_corner = CORNER_ALIGNMENT * rng.integers(max_corner // CORNER_ALIGNMENT + 1)
    mean_displacement = crop_array("truth", FORWARD, first_corner)[:, DISPLACEMENTS].mean((0, 2, 3))
    corner_shift = CORNER_ALIGNMENT * (mean_displacement / CORNER_ALIGNMENT).round().astype(int)
    second_corner = (first_corner + corner_shift).clip(0, max_corner)
    return [crop_direction(FORWARD, first_corner, second_corner), crop_direction(BACKWARD, second_corner, first_corner)]
