"""The batches, the curriculum and the interpolation with which MPWC-Net++ is trained."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from sonokine_training.elastography.finetuning.mpwc_objective import WARP_UPSAMPLING_FACTOR, upsample_axially
from sonokine_training.elastography.mpwc_batches import UNIT_SHAPE, MpwcSource, move_batch
from sonokine_training.elastography.mpwc_loss import MAX_INITIAL_ERROR_RANGE, limit_initial_error
from sonokine_training.networks.layers import warp_image


@pytest.mark.parametrize("batch_size", [1, 2, 96])
def test_padded_and_mirrored_windows_keep_the_true_displacement(batch_size):
    """Each frame's channels hold its tissue's coordinates, so the frames differ by the displacement."""
    coordinates = np.indices((600, 50), np.float16)[[0, 1, 1]]
    shift = np.reshape([5, -2, -2], (3, 1, 1)).astype(np.float16)
    sample = {
        "frames": np.stack([coordinates, coordinates - shift]),
        "displacement": np.broadcast_to(shift[:2].astype(np.float32), (2, 600, 50)),
    }
    source = MpwcSource(batch_size, SimpleNamespace(draw_similar_samples=lambda _, count, *__: [sample] * count))
    batches = [source.create_batch(step, np.random.default_rng(step)) for step in range(6)]
    assert {batch.is_mirrored for batch in batches} == {False, True}
    for batch in batches:
        frames, displacement, mask = move_batch(batch, torch.device("cpu"))
        assert mask.numel() == batch_size * np.prod(UNIT_SHAPE)
        assert mask.mean() > 0.3
        signs = torch.tensor([1, -1 if batch.is_mirrored else 1]).view(2, 1, 1)
        torch.testing.assert_close(signs * (frames[:, 0, :2] - frames[:, 1, :2]), displacement * mask)


def test_curriculum_limits_large_errors_and_keeps_small_ones():
    torch.manual_seed(0)
    true_flow = torch.randn(2, 2, 4, 4)
    flow = true_flow + torch.tensor([0.1, 100]).view(2, 1, 1, 1)
    limited = limit_initial_error(flow, true_flow, torch.ones(2, 1, 4, 4))
    torch.testing.assert_close(limited[0], flow[0])
    low, high = MAX_INITIAL_ERROR_RANGE
    assert low <= (limited - true_flow)[1].min() <= (limited - true_flow)[1].max() <= high


def test_upsampled_warp_shifts_a_carrier_of_four_samples_without_bias():
    def sample_carrier(shift):
        return torch.cos(torch.pi / 2 * (torch.arange(32) + shift)).view(1, 1, 32, 1)

    upsampled = upsample_axially(sample_carrier(0)[0], WARP_UPSAMPLING_FACTOR)[None]
    shift = torch.full((1, 1, 32, 1), 0.25)
    errors = warp_image(upsampled, shift, 0 * shift) - sample_carrier(0.25)
    assert errors[:, :, :-1].abs().max() < 0.006  # 0.17 without the upsampling
