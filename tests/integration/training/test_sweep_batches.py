"""From simulated sweeps, through augmentation and batching, to the loss."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, TILT, compose_poses, create_fan_steps
from sonokine.freehand.correlation import select_adjacent_correlation
from sonokine.freehand.network_inputs import build_prior_inputs
from sonokine_training.demo_data import SCANNER
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.freehand.augmentation import (
    FINE_CHANNELS,
    ProbeAugmentation,
    crop_steps,
    mirror_sweep,
    reverse_sweep,
    splice_frame_rates,
)
from sonokine_training.freehand.batching import (
    INPUT_NAMES,
    SweepSample,
    build_probe_samples,
    compute_probe_loss,
    compute_uncalibrated_loss,
)
from sonokine_training.freehand.samples import (
    CALIBRATION_SWEEP,
    EVALUATION_SWEEP,
    SUBSAMPLED_PREFIX,
    build_tracked_sample,
    select_sweep,
    simulate_sample,
)
from sonokine_training.networks.sweep import SweepNetwork
from sonokine_training.simulation.anatomy import SoftTissue
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.sweep import render_sweep


@pytest.fixture(scope="module")
def probes():
    return [simulate_sample(3, index) for index in (1, 2)]


@pytest.fixture
def network():
    torch.manual_seed(0)
    return SweepNetwork().eval()


def sum_translation_mm(arrays):
    return arrays["steps"][:, ELEVATIONAL_TRANSLATION].sum()


def test_backward_sweep_is_labelled_as_forward():
    frames = np.random.default_rng(0).integers(30, 220, (6, 96, 80), dtype=np.uint8)
    poses = compose_poses(create_fan_steps(np.full(5, -0.01), -81, 24), (24, 20))
    arrays, _ = build_tracked_sample(frames, poses, (0.25, 0.25))
    np.testing.assert_allclose(arrays["steps"][:, TILT], 0.01, rtol=1e-6)
    np.testing.assert_allclose(arrays["steps"][:, ELEVATIONAL_TRANSLATION], 0.93, rtol=0.01)


def test_rolling_sweep_is_labelled_with_forward_translation_and_negative_tilt():
    frames = np.random.default_rng(0).integers(30, 220, (6, 96, 80), dtype=np.uint8)
    poses = compose_poses(create_fan_steps(np.full(5, 0.02), 30, 24), (24, 20))
    arrays, _ = build_tracked_sample(frames, poses, (0.25, 0.25))
    np.testing.assert_allclose(arrays["steps"][:, TILT], -0.02, rtol=1e-6)
    np.testing.assert_allclose(arrays["steps"][:, ELEVATIONAL_TRANSLATION], 0.36, rtol=0.01)


def test_mirrored_arrays_equal_those_of_mirrored_frames():
    steps = np.tile([0.2, 0.05, 0.3, 0.002, 0.003, 0.004], (5, 1))
    rng = np.random.default_rng(0)
    sweep = render_sweep(rng, SoftTissue(rng, 40), SCANNER, ProbeMotion(steps))
    flip = np.diag([-1.0, 1, 1, 1])
    flip[0, 3] = SCANNER.size_mm[1]
    expected, _ = build_tracked_sample(sweep.frames[..., ::-1].copy(), flip @ sweep.poses @ flip, (0.25, 0.25))
    mirrored = mirror_sweep(build_tracked_sample(sweep.frames, sweep.poses, (0.25, 0.25))[0])
    np.testing.assert_allclose(mirrored["steps"], expected["steps"], atol=1e-3)
    np.testing.assert_allclose(mirrored["in_plane"].mean(0), expected["in_plane"].mean(0), rtol=0.3)
    assert np.abs(mirrored["correlation"] - expected["correlation"]).mean() < 0.05


def test_reversed_arrays_equal_those_of_reversed_frames():
    steps = np.outer(np.linspace(0.4, 1.6, 8), [0.2, 0.05, 0.3, 0.002, 0.003, 0.004])
    rng = np.random.default_rng(0)
    sweep = render_sweep(rng, SoftTissue(rng, 40), SCANNER, ProbeMotion(steps))
    expected, _ = build_tracked_sample(sweep.frames[::-1], sweep.poses[::-1], (0.25, 0.25))
    actual = reverse_sweep(build_tracked_sample(sweep.frames, sweep.poses, (0.25, 0.25))[0])
    np.testing.assert_allclose(actual["steps"], expected["steps"], rtol=0.05)
    np.testing.assert_allclose(actual["in_plane"].mean(0), expected["in_plane"].mean(0), rtol=0.3)
    adjacent_error = select_adjacent_correlation(actual["correlation"] - expected["correlation"])
    assert np.abs(adjacent_error).mean() < 0.03


def test_fine_exponent_lowers_only_the_finest_correlations(probes):
    original = select_sweep(probes[0], CALIBRATION_SWEEP)
    augmentation = ProbeAugmentation.sample_random(np.random.default_rng(0))
    plain, raised = (
        replace(augmentation, fine_exponent=exponent).apply_to_sweep(original, np.random.default_rng(0))["correlation"]
        for exponent in (1, 2)
    )
    is_significant = plain[:, FINE_CHANNELS] > 0.2
    assert is_significant.any()
    np.testing.assert_allclose(raised[:, FINE_CHANNELS][is_significant], plain[:, FINE_CHANNELS][is_significant] ** 2)
    np.testing.assert_array_equal(raised[:, FINE_CHANNELS.stop :], plain[:, FINE_CHANNELS.stop :])


def test_augmentation_keeps_angles_and_scales_all_lengths_equally(probes):
    original = select_sweep(probes[0], EVALUATION_SWEEP)
    rng = np.random.default_rng(0)
    augmentation = ProbeAugmentation.sample_random(rng)
    augmented = crop_steps(augmentation.apply_to_sweep(original, rng), 0, 0.5)
    step_count = len(augmented["steps"])
    assert step_count == len(augmented["correlation"]) == round(len(original["steps"]) / 2)
    assert abs(augmentation.scale - 1) > 0.01
    np.testing.assert_allclose(augmented["steps"][:, TILT:], original["steps"][:step_count, TILT:])
    for name in ("size_mm", "thickness_mm", "tilt_lever_mm"):
        np.testing.assert_allclose(
            augmented["steps"][:, ELEVATIONAL_TRANSLATION] / augmented[name][0],
            original["steps"][:step_count, ELEVATIONAL_TRANSLATION] / original[name][0],
            rtol=1e-5,
        )


def test_skipping_frames_keeps_total_distance(probes):
    full_rate = select_sweep(probes[0], CALIBRATION_SWEEP)
    subsampled = select_sweep(probes[0], SUBSAMPLED_PREFIX + CALIBRATION_SWEEP)
    spliced = splice_frame_rates(full_rate, subsampled, np.random.default_rng(0))
    assert len(subsampled["steps"]) < len(spliced["steps"]) < len(full_rate["steps"])
    longest_step_mm = float(subsampled["steps"][:, ELEVATIONAL_TRANSLATION].max())
    for arrays in (subsampled, spliced):
        assert sum_translation_mm(arrays) == pytest.approx(sum_translation_mm(full_rate), abs=1.5 * longest_step_mm)


def test_sweeps_in_one_batch_do_not_affect_each_other(probes, network):
    rng = np.random.default_rng(0)
    first_probe, second_probe = (build_probe_samples(probe, rng) for probe in probes)
    samples = [first_probe[0], second_probe[-1]]
    separate_loss = sum(compute_uncalibrated_loss(network, [sample]) for sample in samples) / 2
    torch.testing.assert_close(compute_uncalibrated_loss(network, samples), separate_loss, rtol=0, atol=1e-4)


def test_network_learns_the_negative_tilt_of_a_roll(network):
    steps = create_fan_steps(np.full(12, -0.012), 60, 40)
    rng = np.random.default_rng(0)
    sweep = render_sweep(rng, SoftTissue(rng, 40), SCANNER, ProbeMotion(steps, surface_tilt_rad=steps[:, TILT]))
    arrays, _ = build_tracked_sample(sweep.frames, sweep.poses, (0.25, 0.25))
    optimizer = torch.optim.Adam(network.beam_estimator.rolling_estimator.parameters(), 0.003)
    for _ in range(20):
        optimizer.zero_grad()
        compute_uncalibrated_loss(network, [SweepSample(arrays, None)]).backward()
        optimizer.step()
    inputs = {name: arrays[name] for name in INPUT_NAMES} | build_prior_inputs(None, None, 40)
    predicted = network(*to_tensors(inputs, torch.device("cpu")).values())[0].detach().sum(0)
    assert 40 * predicted[TILT] / predicted[ELEVATIONAL_TRANSLATION] < -0.5


def test_probe_loss_ignores_order_of_probes_and_reaches_every_parameter(probes, network):
    rng = np.random.default_rng(0)
    batch = [build_probe_samples(probe, rng) for probe in probes]
    loss = compute_probe_loss(network, batch)
    unpickled_batch = pickle.loads(pickle.dumps(batch))
    torch.testing.assert_close(compute_probe_loss(network, unpickled_batch[::-1]), loss, rtol=0, atol=1e-4)
    loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())
