"""No operation on packed sweeps crosses from one sweep to the next."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from networks_support import create_sweep_inputs, load_bundled_weights
from sonokine_training.networks.beam import Priors
from sonokine_training.networks.packed_sequence import PackedSequence
from sonokine_training.networks.sweep import SweepNetwork

LENGTHS = st.lists(st.integers(1, 9), min_size=1, max_size=4)


def create_packed_values(lengths):
    return PackedSequence.from_lengths(torch.tensor(lengths)), torch.arange(float(sum(lengths)))[:, None] ** 2


@given(LENGTHS, st.integers(1, 12))
def test_moving_average_stays_within_each_sweep(lengths, window_length):
    sequence, values = create_packed_values(lengths)
    averages = sequence.compute_moving_average(values, window_length)
    for sweep_values, sweep_averages in zip(values.split(lengths), averages.split(lengths), strict=True):
        for step, average in enumerate(sweep_averages):
            start = max(0, min(step - (window_length - 1) // 2, len(sweep_values) - window_length))
            torch.testing.assert_close(average, sweep_values[start : start + window_length].mean(0))


@given(LENGTHS, st.integers(-10, 10))
def test_shift_is_clamped_to_each_sweep(lengths, offset):
    sequence, values = create_packed_values(lengths)
    expected = [sweep[(torch.arange(len(sweep)) + offset).clamp(0, len(sweep) - 1)] for sweep in values.split(lengths)]
    torch.testing.assert_close(sequence.shift_steps(values, offset), torch.cat(expected))


@given(LENGTHS)
def test_sums_and_means_are_by_sweep(lengths):
    sequence, values = create_packed_values(lengths)
    sweeps = values.split(lengths)
    torch.testing.assert_close(sequence.sum_by_sweep(values), torch.stack([sweep.sum(0) for sweep in sweeps]))
    expected_means = torch.cat([sweep.mean(0).expand_as(sweep) for sweep in sweeps])
    torch.testing.assert_close(sequence.broadcast_to_steps(sequence.average_by_sweep(values)), expected_means)


@torch.no_grad()
def test_sweeps_in_a_batch_are_independent():
    network = load_bundled_weights(SweepNetwork(), "angles")
    lengths = [7, 30]
    sweeps = [create_sweep_inputs(seed, length) for seed, length in enumerate(lengths)]
    sweeps[1]["size_mm"] *= 2

    sequence = PackedSequence.from_lengths(torch.tensor(lengths))
    correlation, appearance, in_plane = (
        torch.cat([sweep[name] for sweep in sweeps]) for name in ("correlation", "appearance", "in_plane")
    )
    size_mm = torch.stack([sweep["size_mm"] for sweep in sweeps])
    priors = Priors(*(torch.stack([sweep[name] for sweep in sweeps])[:, None] for name in Priors._fields))
    patches = network.estimate_decorrelation(correlation, appearance, in_plane, size_mm, sequence)
    prediction = network.predict_steps(patches, in_plane, size_mm, priors, sequence)

    for index, sweep in enumerate(sweeps):
        batched = (
            prediction.steps.split(lengths)[index][:, 0],
            prediction.log_step_error.split(lengths)[index][:, 0],
            prediction.interval_half_width[index, 0],
        )
        torch.testing.assert_close(batched, network(*sweep.values())[:3], rtol=1e-4, atol=1e-5)
