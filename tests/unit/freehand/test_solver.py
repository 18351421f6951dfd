"""The trajectory solver, on measurements with known errors."""

import numpy as np
import pytest

from freehand_support import create_measurements
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, STEP_COMPONENT_COUNT, create_fan_steps
from sonokine.freehand.least_squares import LeastSquaresProblem
from sonokine.freehand.measurements import find_turning_points, locate_reversals
from sonokine.freehand.solver import Constraints, solve_trajectory


def create_slide_steps(lengths_mm):
    steps = np.zeros((len(lengths_mm), STEP_COMPONENT_COUNT))
    steps[:, ELEVATIONAL_TRANSLATION] = lengths_mm
    return steps


def test_least_squares_gives_the_mean_and_its_standard_error():
    problem = LeastSquaresProblem()
    problem.add_terms([(problem.add_unknowns(1), 1)], np.array([1.0, 2, 3, 6]), 2)
    solution = problem.compute_solution()
    assert solution.values == pytest.approx([3])
    assert solution.compute_standard_deviation(np.ones(1)) == pytest.approx(1)


def test_robust_terms_discount_an_outlier():
    problem = LeastSquaresProblem()
    problem.add_terms([(problem.add_unknowns(1), 1)], np.array([1.0] * 9 + [50]), 1, robust=True)
    assert problem.compute_solution().values == pytest.approx([1], abs=0.03)


def test_steps_are_unchanged_without_constraints():
    steps = create_fan_steps(np.radians(np.linspace(0.2, 1, 30)), 0, 40)
    np.testing.assert_allclose(solve_trajectory(create_measurements(steps), Constraints()).steps, steps, atol=1e-7)


def test_loop_closures_reduce_the_drift_of_a_faster_return_despite_a_false_match():
    steps = create_slide_steps(np.repeat([1.0, -1.4], [40, 20]))  # the return's true steps are 2 mm
    closures = np.array([*((40 - 2 * distance, 40 + distance) for distance in range(2, 21, 2)), (30, 58)])
    estimates = solve_trajectory(create_measurements(steps, loop_closures=closures), Constraints())
    assert abs(estimates.travel_mm[-1]) < 0.21 * estimates.extent_mm  # 0.19, and 0.3 without closures
    assert estimates.reversal_indices.tolist() == [40]


def test_interval_of_a_slide_spans_zero_and_the_angle_of_its_possible_curvature():
    measurements = create_measurements(create_slide_steps(np.ones(40)), curvature_sd=0.3)
    estimates = solve_trajectory(measurements, Constraints())
    assert estimates.interval_deg == pytest.approx((0, np.degrees(1.645 * 0.3)), rel=0.02, abs=1e-6)
    lower_mm, upper_mm = estimates.interval_mm
    assert (upper_mm - lower_mm) / 2 == pytest.approx(17, abs=0.2)
    assert upper_mm / 40 == pytest.approx(40 / lower_mm)


def test_both_extents_set_the_scale_and_the_curvature():
    steps = create_fan_steps(np.radians(np.full(30, 0.1)), -200, 40)
    estimates = solve_trajectory(create_measurements(steps), Constraints(extent_deg=30, extent_mm=50))
    np.testing.assert_allclose(estimates.angle_deg, np.arange(31), atol=0.01)
    assert estimates.extent_mm == pytest.approx(50, rel=1e-4)
    assert estimates.interval_mm == (50, 50)


def test_turning_points_ignore_excursions_below_the_threshold():
    positions = np.array([0, -0.5, 2, 1.5, 5, 3, 3.5, 0, 2, 1.5])
    assert find_turning_points(positions, min_excursion=1).tolist() == [4, 7]


def test_reversal_frames_map_to_the_analysed_frames():
    assert locate_reversals([17, 11, 14, 15], np.array([10, 12, 14, 16, 18])).tolist() == [3]
