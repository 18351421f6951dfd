"""Cropping, augmentation and the supervised loss, on batches of strain samples."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sonokine_training.elastography.finetuning.objective import PairSampler
from sonokine_training.elastography.finetuning.task import compute_paper_schedule
from sonokine_training.elastography.loss import compute_supervised_loss, compute_uncertainty_loss
from sonokine_training.elastography.mpwc_samples import crop_pairs
from sonokine_training.elastography.samples import crop_to_common_shape, mirror_sample
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.networks.strain.refiner import Estimate

GRID_STEPS_PER_POINT = {"reference": (1, 1), "valid": (1, 1), "target": (0.4, 0.4), "start": (4, 2), "truth": (2, 1)}


def create_coordinate_sample(row_count, column_count):
    """Each tensor holds the grid coordinates of its points' top-left corners."""
    sample = {"lines_per_column": torch.ones(1, 1, 1, 1)}
    for name, (row_step, column_step) in GRID_STEPS_PER_POINT.items():
        rows = torch.arange(round(row_count / row_step)) * row_step
        columns = torch.arange(round(column_count / column_step)) * column_step
        sample[name] = torch.stack(torch.meshgrid(rows, columns, indexing="ij"))[None]
    return sample


@given(st.lists(st.tuples(st.integers(2, 6), st.integers(2, 6)), min_size=1, max_size=3), st.integers(0, 99))
def test_cropped_tensors_cover_the_same_area(sizes, seed):
    shapes = np.multiply(sizes, (32, 16))
    samples = [create_coordinate_sample(*shape) for shape in shapes.tolist()]
    expected = create_coordinate_sample(*shapes.min(0).tolist())
    for cropped in crop_to_common_shape(samples, np.random.default_rng(seed)):
        corner = cropped["valid"][..., :1, :1]
        for name in GRID_STEPS_PER_POINT:
            torch.testing.assert_close(cropped[name], expected[name] + corner)


def test_mirroring_negates_only_lateral_displacement():
    sample = create_coordinate_sample(64, 32)
    mirrored = mirror_sample(sample)
    torch.testing.assert_close(mirrored["truth"].flip(3), sample["truth"] * torch.tensor([1, -1]).view(2, 1, 1))
    torch.testing.assert_close(mirror_sample(mirrored), sample)


def test_loss_of_a_batch_is_the_mean_of_its_samples_losses():
    torch.manual_seed(0)
    truth = torch.randn(2, 4, 16, 16) * torch.tensor([1e-3, 3e-2]).view(2, 1, 1, 1)
    predicted = truth + 1e-3 * torch.randn_like(truth)
    log_error = torch.randn(2, 1, 8, 8)
    weights = torch.rand(2, 1, 16, 16)

    def compute_loss(part):
        estimate = Estimate(predicted[part], log_error[part], predicted[part])
        accuracy_loss = compute_supervised_loss(predicted[part], truth[part], weights[part])
        return accuracy_loss + compute_uncertainty_loss(estimate, truth[part], weights[part])

    torch.testing.assert_close(compute_loss(np.s_[:]), (compute_loss(np.s_[:1]) + compute_loss(np.s_[1:])) / 2)


def test_mpwc_windows_share_a_shape_and_keep_the_true_displacement():
    samples = []
    for shape in ((200, 40), (90, 60)):
        coordinates = np.indices(shape, float)
        displacement = np.broadcast_to(np.reshape([5.0, -2.0], (2, 1, 1)), coordinates.shape)
        samples.append({"frames": np.stack([coordinates, coordinates - displacement]), "displacement": displacement})
    for window in crop_pairs(samples, (128, 32), np.random.default_rng(0)):
        assert window["frames"].shape == (2, 2, 90, 32)
        np.testing.assert_array_equal(window["frames"][0] - window["frames"][1], window["displacement"])


def test_ranks_together_use_each_pair_once_in_each_epoch():
    pairs = SimpleNamespace(training_indices=list(range(10, 22)))
    samplers = [PairSampler(pairs, TrainingConfig("strain", "default", 4, 0, 3), rank, 2) for rank in range(2)]
    order = [index for step in range(4) for sampler in samplers for index in sampler.select_indices(step)]
    assert sorted(order[:12]) == sorted(order[12:]) == pairs.training_indices
    assert order[:12] != order[12:]


def test_finetuning_learning_rate_halves_every_ten_of_forty_epochs():
    learning_rates = [30e-6 * compute_paper_schedule(100 * epoch + 50, 4000) for epoch in (0, 9, 10, 19, 20, 39)]
    assert learning_rates == pytest.approx([30e-6, 30e-6, 15e-6, 15e-6, 7.5e-6, 3.75e-6])
