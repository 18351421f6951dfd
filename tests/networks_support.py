"""Small inputs and bundled weights for the tests of the torch networks."""

import math

import torch
from torch.nn import functional as F

from sonokine.core.profile import APPEARANCE_CHANNEL_COUNT, CORRELATION_CHANNEL_COUNT
from sonokine.elastography.coarse_search import CELL_SHAPE
from sonokine.freehand.filter_bank import PATCH_GRID_SHAPE
from sonokine.freehand.network_inputs import build_prior_inputs
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY


def load_bundled_weights(network, job):
    network.load_state_dict(torch.load(BUNDLED_MODEL_DIRECTORY / f"{job}.pt", weights_only=True))
    return network.eval()


def create_baseband_inputs(seed, axial_shift=0.1, cell_count=16):
    """Return the strain network's inputs for speckle whose phase shows a shift of `axial_shift` periods."""
    generator = torch.Generator().manual_seed(seed)
    shape = (cell_count * CELL_SHAPE[0], cell_count * CELL_SHAPE[1])
    noise = torch.randn(1, 2, shape[0] // 2, shape[1] // 2, generator=generator)
    reference = F.interpolate(noise, shape, mode="bicubic")
    shifted = torch.complex(reference[:, :1], reference[:, 1:]) * torch.e ** (-2j * math.pi * axial_shift)
    target = torch.cat([shifted.real, shifted.imag], 1)
    target += 0.02 * torch.randn(target.shape, generator=generator)
    return {
        "reference": reference,
        "target": target,
        "valid": torch.ones(1, 1, *shape),
        "start": torch.zeros(1, 2, cell_count, cell_count),
        "lines_per_column": torch.ones(1, 1, 1, 1),
    }


def create_sweep_inputs(seed, step_count):
    """Return random inputs for the sweep network: one uncalibrated sweep."""
    generator = torch.Generator().manual_seed(seed)
    priors = build_prior_inputs(None, None, 40)
    return {
        "correlation": torch.rand(step_count, CORRELATION_CHANNEL_COUNT, *PATCH_GRID_SHAPE, generator=generator),
        "appearance": torch.rand(step_count, APPEARANCE_CHANNEL_COUNT, *PATCH_GRID_SHAPE, generator=generator),
        "in_plane": 0.01 * torch.randn(step_count, 3, generator=generator),
        "size_mm": torch.tensor([40.0, 30.0]),
    } | {name: torch.from_numpy(values) for name, values in priors.items()}
