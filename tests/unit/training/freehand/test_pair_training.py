"""The inputs and the loss that the pair networks train on."""

import numpy as np
import pytest
import torch

from sonokine.freehand.estimators.pairwise import FLOW_SCALE_PIXELS, build_pair_input, resize_frame
from sonokine_training.freehand.optical_flow import compute_farneback_flow
from sonokine_training.freehand.pair_task import compute_step_loss
from support import EXAMPLE_DIRECTORY


def test_batched_optical_flow_equals_the_served_flow():
    frames = np.load(EXAMPLE_DIRECTORY / "sweep.npz")["frames"]
    pairs = np.array([[resize_frame(frames[20]), resize_frame(frames[20 + gap])] for gap in (1, 15)])
    expected = FLOW_SCALE_PIXELS * np.stack([build_pair_input(*pair, "seven-layer-flow")[2:] for pair in pairs])
    assert np.abs(expected).mean() > 0.3
    np.testing.assert_allclose(compute_farneback_flow(torch.from_numpy(pairs).float()), expected, atol=1e-3)


def test_step_loss_penalizes_a_bias_more_than_scatter_of_the_same_size():
    true_deg = torch.tensor([0.75, 0.75, 1.75, 1.75])
    errors_deg = torch.tensor([0.1, 0.1, 0.2, 0.2])  # a tenth of each error's scale
    assert compute_step_loss(true_deg + errors_deg, true_deg) == pytest.approx(0.01, rel=1e-4)
    scattered_deg = true_deg + errors_deg * torch.tensor([1, -1, 1, -1])
    assert compute_step_loss(scattered_deg, true_deg) == pytest.approx(0.002, rel=1e-4)
