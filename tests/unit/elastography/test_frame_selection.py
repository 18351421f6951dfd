"""The selection of a sequence's frame range and keyframes."""

import pytest

from sonokine.elastography.sequence import StepSummary, select_frame_range, select_next_keyframe


def create_steps(strains_pct):
    """None stands for a step whose frames do not match."""
    return [
        StepSummary((strain or 0) / 100, quality=1, coherence=1, matched=strain is not None) for strain in strains_pct
    ]


@pytest.mark.parametrize(
    ("strains_pct", "expected_range"),
    [
        pytest.param([1, -1, -1, -1, 2], (1, 4), id="largest run"),
        pytest.param([-1, -1, 0.05, -1], (0, 4), id="small reversal"),
        pytest.param([-0.3, 0.2, -0.4, -0.3, 0.2, -0.4], (0, 6), id="tremor"),
        pytest.param([-1, -1, 1, 1, -1, -1.05], (4, 6), id="one of two cycles"),
        pytest.param([-1, None, -1, -1], (2, 4), id="mismatch"),
        pytest.param([-7, -6, -6, -6], (0, 3), id="total strain limit"),
        pytest.param([0, 0], (0, 1), id="no motion"),
    ],
)
def test_frame_range_is_the_run_with_the_largest_net_strain(strains_pct, expected_range):
    assert select_frame_range(create_steps(strains_pct)) == expected_range


def test_lateral_strain_selects_the_range_and_the_keyframes():
    steps = [StepSummary(noise, 1, 1, matched=True, mean_lateral_strain=0.01) for noise in (1e-5, -1e-5) * 2]
    assert select_frame_range(steps) == (0, 4)
    assert select_next_keyframe(steps, 0, 4) == 2


def test_frame_range_weights_strain_by_quality():
    steps = [StepSummary(-0.03, 0.2, 1, matched=True), StepSummary(0.01, 0.9, 1, matched=True)]
    assert select_frame_range(steps) == (1, 2)


@pytest.mark.parametrize(
    ("strains_pct", "expected_keyframe"), [([-1] * 3, 3), ([-1] * 4, 2), ([1] * 9, 3), ([-5, -5], 1)]
)
def test_keyframes_divide_the_strain_equally(strains_pct, expected_keyframe):
    assert select_next_keyframe(create_steps(strains_pct), 0, len(strains_pct)) == expected_keyframe
