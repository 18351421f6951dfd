"""Each term of the sweep loss, on predictions whose error is known."""

import math

import pytest
import torch

from sonokine.core.geometry import ELEVATIONAL_TRANSLATION
from sonokine_training.freehand.loss import (
    GroundTruth,
    compute_beam_loss,
    compute_decorrelation_loss,
    compute_log_length_ratio,
    compute_step_loss,
)
from sonokine_training.networks.beam import Beam
from sonokine_training.networks.decorrelation import BAND_COUNT, COLUMN_COUNT, Decorrelation
from sonokine_training.networks.packed_sequence import PackedSequence
from sonokine_training.networks.sweep import Prediction

STEP_COUNT = 20


@pytest.fixture
def truth():
    """Two slides of 10 steps of 0.5 mm, with a beam 2 mm thick and an image 40 mm deep."""
    steps = torch.zeros(STEP_COUNT, 6)
    steps[:, ELEVATIONAL_TRANSLATION] = 0.5
    batch = {
        "steps": steps,
        "size_mm": torch.tensor([[40.0, 30.0], [40.0, 30.0]]),
        "thickness_mm": torch.full((2, BAND_COUNT), 2.0),
        "tilt_lever_mm": torch.full((2, BAND_COUNT), 10.0),
    }
    return GroundTruth(batch, PackedSequence.from_lengths(torch.tensor([10, 10])))


def create_prediction(steps):
    return Prediction(steps, torch.zeros(STEP_COUNT, 1), torch.zeros(2, 1, 2), None)


def test_length_ratio_compares_totals_above_a_floor(truth):
    log_ratio = compute_log_length_ratio(create_prediction(2 * truth.steps), truth)
    torch.testing.assert_close(log_ratio, torch.full((2, 1), math.log((10 + 0.8) / (5 + 0.8))))


def test_step_loss_penalizes_bias_more_than_noise(truth):
    alternating_signs = torch.tensor([1.0, -1.0]).repeat(STEP_COUNT // 2)[:, None, None]
    exact_loss, noise_loss, bias_loss = (
        compute_step_loss(create_prediction(truth.steps * gain), truth).item()
        for gain in (1, 1 + 0.2 * alternating_signs, 1.2)
    )
    assert exact_loss == pytest.approx(2.5 * math.log(0.1) + 0.1 * 0.01)
    assert exact_loss < noise_loss < bias_loss


@pytest.mark.parametrize("log_error", [0, 0.4])
def test_beam_loss_is_half_the_log_thickness_error(truth, log_error):
    log_thickness = torch.full((2, 1, BAND_COUNT), math.log(2) + log_error)
    beam = Beam(None, log_thickness, torch.full((2, 1, 1), math.log(10 / 40)), torch.zeros(2, 1, 1), None)
    assert compute_beam_loss(beam, truth).item() == pytest.approx(0.5 * log_error, abs=1e-6)


@pytest.mark.parametrize(("log_errors", "penalized_error"), [((0, 0), 0), ((0.3, 0.3), 0.06), ((0, 0.3), 0.15)])
def test_decorrelation_loss_discounts_bias_shared_with_calibration(truth, log_errors, penalized_error):
    weight = torch.ones(STEP_COUNT, BAND_COUNT, COLUMN_COUNT)
    gain = torch.tensor(log_errors).exp().repeat_interleave(10)[:, None, None]
    estimate = Decorrelation((0.25 + 0.04) * gain * weight - 0.04, weight)
    loss = compute_decorrelation_loss([estimate, estimate], truth, torch.tensor([0, 0]))
    assert loss.item() == pytest.approx((0.6 + 0.09) * penalized_error / 0.15, abs=1e-5)
