"""One least-squares estimate of a sweep's whole trajectory, from everything that is known about it.

The unknowns are each frame's travel and tilt, and the systematic errors of the measurements. Travel and tilt are in
the images' own scale, which is the true one multiplied by the unknown `scale`. Terms with a target of 0, such as loop
closures, therefore cannot shrink the trajectory. Tilt is multiplied by the image depth, so that both are lengths.
"""

import math
from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, ROLL, TILT, YAW, compute_centre_lever_mm
from sonokine.freehand.gyroscope import GyroscopeSteps
from sonokine.freehand.least_squares import LeastSquaresProblem, Solution, Summand
from sonokine.freehand.measurements import Z_SCORE_90_PERCENT, StepMeasurements, convert_directions_to_reversals
from sonokine.freehand.trajectory import StepEstimates

STEPS_PER_TISSUE_BIAS = 12
STEPS_PER_LEVER_TERM = 8

# The images' errors, as fractions of a step.
MIN_RELATIVE_ERROR = 0.01
TISSUE_BIAS_SD = 0.1  # shared by consecutive steps, since it depends on the tissue in view
SPEED_BIAS_SD = 0.15  # per unit of log step length: long steps read short, relative to short ones
STEP_CURVATURE_SD = 0.3  # of one step about the sweep's curvature, where no pivot is known

# Lengths in typical steps.
MIN_STEP_LENGTH = 0.1
LOOP_CLOSURE_SD = 6  # wide, since neighbouring matches share their errors
SLIP_SD = 0.1  # of a fanning probe on the skin, as a mean over STEPS_PER_LEVER_TERM
CONSTRAINT_SD = 1e-3  # of a term that holds exactly

MIN_TYPICAL_STEP_MM = 1e-4
MIN_SCALE_SD = 1e-4
MIN_CURVATURE_SD = 1e-4
UNINFORMATIVE_SD = 1e3


@dataclass(frozen=True, slots=True)
class Constraints:
    """What is known about a sweep apart from its images.

    Attributes:
        pivot_mm: The depth of a fixed axis of rotation.
        extent_deg: The span of angle.
        extent_mm: The span of the image centre's travel.
        gyroscope: The measured rotation of each step. It replaces the images' rotation, and excludes `extent_deg`.
    """

    pivot_mm: float | None = None
    extent_deg: float | None = None
    extent_mm: float | None = None
    gyroscope: GyroscopeSteps | None = None


def solve_trajectory(measurements: StepMeasurements, constraints: Constraints) -> StepEstimates:
    """Return the steps that best fit all terms, with the 90 % intervals of their extents."""
    problem = _TrajectoryProblem(measurements, constraints)
    solution = problem.compute_solution()
    if constraints.extent_deg or constraints.extent_mm:
        # An extent applies to the two extreme frames, which only a solution identifies.
        problem.add_extent_terms(solution)
        solution = problem.compute_solution()
    return problem.create_estimates(solution)


class _TrajectoryProblem(LeastSquaresProblem):
    """The terms of one sweep. `travel`, `tilt`, `scale` and `lever_error` hold the indices of those unknowns."""

    def __init__(self, measurements: StepMeasurements, constraints: Constraints) -> None:
        super().__init__()
        self.measurements = measurements
        self.constraints = constraints
        self.steps = measurements.steps
        self.depth_mm = measurements.depth_mm
        self.typical_step_mm = max(float(measurements.lengths_mm.mean()), MIN_TYPICAL_STEP_MM)
        self.constraint_sd_mm = CONSTRAINT_SD * self.typical_step_mm
        self.lengths_mm = np.hypot(measurements.lengths_mm, MIN_STEP_LENGTH * self.typical_step_mm)

        self.travel = self.add_unknowns(len(self.steps) + 1)
        self.tilt = self.add_unknowns(len(self.steps) + 1)
        self.add_terms([(np.array([self.travel[0], self.tilt[0]]), 1)], 0, self.constraint_sd_mm)
        has_extent = constraints.extent_deg or constraints.extent_mm
        scale_sd = UNINFORMATIVE_SD if has_extent else max(measurements.scale_sd, MIN_SCALE_SD)
        self.scale = self.add_parameters(1, scale_sd, prior_mean=1)
        self.lever_error = self.add_parameters(1, max(measurements.lever_sd, MIN_SCALE_SD))

        self._add_travel_terms()
        self._add_loop_closure_terms()
        if constraints.gyroscope is None:
            self._add_tilt_terms()
        else:
            self._add_gyroscope_terms(constraints.gyroscope)

    def add_extent_terms(self, solution: Solution) -> None:
        """Require the known extents between the frames that are extreme in `solution`."""
        extent_arc_mm = np.radians(self.constraints.extent_deg or 0) * self.depth_mm
        for unknowns, extent in ((self.tilt, extent_arc_mm), (self.travel, self.constraints.extent_mm)):
            if extent:
                lowest, highest = _find_extreme_frames(solution.values[unknowns])
                summands: list[Summand] = [(unknowns[highest], 1), (unknowns[lowest], -1), (self.scale, -extent)]
                self.add_terms(summands, 0, self.constraint_sd_mm)

    def create_estimates(self, solution: Solution) -> StepEstimates:
        """Convert `solution` to the true scale."""
        scale = solution.values[self.scale].item()
        steps = self.steps.copy()
        steps[:, ELEVATIONAL_TRANSLATION] = np.diff(solution.values[self.travel]) / scale
        steps[:, TILT] = np.diff(solution.values[self.tilt]) / (scale * self.depth_mm)
        steps[:, YAW] /= scale
        gyroscope = self.constraints.gyroscope
        if gyroscope is not None and gyroscope.imu_to_image is not None:
            _, steps[:, YAW], steps[:, ROLL] = gyroscope.rotation_rad.T
        interval_deg, interval_mm = self._compute_intervals(solution, steps)
        reversal_indices = convert_directions_to_reversals(self.measurements.directions)
        return StepEstimates(steps, self.measurements.confidence, interval_deg, interval_mm, reversal_indices)

    def _add_travel_terms(self) -> None:
        travel_mm = self.steps[:, ELEVATIONAL_TRANSLATION]
        blocks = np.arange(len(travel_mm)) // STEPS_PER_TISSUE_BIAS
        tissue_bias = self.add_parameters(int(blocks[-1]) + 1, TISSUE_BIAS_SD)
        speed_bias = self.add_parameters(1, SPEED_BIAS_SD)
        log_lengths = np.log(self.lengths_mm)
        log_lengths -= np.average(log_lengths, weights=self.lengths_mm)
        # The images measure travel where their echoes are, and extrapolate it to the centre by their own tilt.
        centroid_depths = self.measurements.centroid_depths
        summands: list[Summand] = [
            *_subtract_previous(self.travel),
            *_subtract_previous(self.tilt, centroid_depths),
            (tissue_bias[blocks], travel_mm),
            (speed_bias, travel_mm * log_lengths),
            (self.lever_error, travel_mm),
        ]
        target_mm = travel_mm + centroid_depths * self.depth_mm * self.steps[:, TILT]
        sd_mm = self.lengths_mm * np.maximum(self.measurements.relative_error, MIN_RELATIVE_ERROR)
        self.add_terms(summands, target_mm, sd_mm, robust=True)

    def _add_loop_closure_terms(self) -> None:
        first, second = self.travel[self.measurements.loop_closures].T
        self.add_terms([(first, 1), (second, -1)], 0, LOOP_CLOSURE_SD * self.typical_step_mm, robust=True)

    def _add_tilt_terms(self) -> None:
        """Tie the tilt to the travel by the sweep's curvature, so that a correction of one applies to the other."""
        has_pivot = self.constraints.pivot_mm is not None
        has_both_extents = self.constraints.extent_deg and self.constraints.extent_mm
        curvature_sd = UNINFORMATIVE_SD if has_both_extents else max(self.measurements.curvature_sd, MIN_CURVATURE_SD)
        curvature_error = self.add_parameters(1, curvature_sd)
        curvature = self.measurements.curvature
        travel_mm = self.steps[:, ELEVATIONAL_TRANSLATION]
        self.add_terms(
            [
                *_subtract_previous(self.tilt),
                *_subtract_previous(self.travel, -curvature),
                (curvature_error, travel_mm),
                (self.lever_error, -curvature * travel_mm),
            ],
            self.steps[:, TILT] * self.depth_mm - curvature * travel_mm,
            self.constraint_sd_mm if has_pivot else STEP_CURVATURE_SD * self.lengths_mm,
        )

    def _add_gyroscope_terms(self, gyroscope: GyroscopeSteps) -> None:
        """Add the measured tilt and, for a fan, the travel that it implies: the tilt times the lever."""
        tilt_rad = gyroscope.rotation_rad[:, 0]
        bias_rad_s = self.add_parameters(1, gyroscope.bias_sd_rad_s)
        gain_error = self.add_parameters(1, gyroscope.gain_sd)
        arc_mm = tilt_rad * self.depth_mm
        errors: list[Summand] = [(bias_rad_s, gyroscope.duration_s * self.depth_mm), (gain_error, arc_mm)]
        self.add_terms([*_subtract_previous(self.tilt), (self.scale, -arc_mm), *errors], 0, self.constraint_sd_mm)
        if gyroscope.pivot_mm is None:
            return
        pivot_error_mm = self.add_parameters(1, gyroscope.pivot_sd_mm)
        lever_mm = compute_centre_lever_mm(gyroscope.pivot_mm, self.depth_mm)
        # Single steps are not compared: the images smooth the speed, so its fluctuations would bias the scale.
        frames = np.union1d(np.arange(0, len(tilt_rad), STEPS_PER_LEVER_TERM), [len(tilt_rad)])
        summands: list[Summand] = [
            *_subtract_previous(self.travel[frames]),
            *_subtract_previous(self.tilt[frames], -lever_mm / self.depth_mm),
            (pivot_error_mm, np.add.reduceat(tilt_rad, frames[:-1])),
        ]
        self.add_terms(summands, 0, SLIP_SD * self.typical_step_mm * np.diff(frames))

    def _compute_intervals(self, solution: Solution, steps: Array) -> tuple[tuple[float, float], tuple[float, float]]:
        """Return the 90 % intervals of the span of angle, in degrees, and of the span of travel."""
        constraints = self.constraints
        gyroscope = constraints.gyroscope
        unmeasured = self.measurements.possible_excess @ np.abs(steps)
        if constraints.extent_deg or constraints.extent_mm or (gyroscope and gyroscope.pivot_mm is not None):
            unmeasured[:] = 0
        elif gyroscope:
            unmeasured[TILT] = 0

        travel_frames = _find_extreme_frames(solution.values[self.travel])
        tilt_frames = _find_extreme_frames(solution.values[self.tilt])
        lower_mm, upper_mm = _compute_geometric_interval(*self._measure_span(solution, self.travel, travel_frames))
        # An error in curvature accumulates between the extremes of travel, which in a slide are not those of tilt.
        arc_spans = [self._measure_span(solution, self.tilt, frames) for frames in (tilt_frames, travel_frames)]
        arcs_mm = [(max(0, span - half_width), span + half_width) for span, half_width in arc_spans]
        lower_deg, upper_deg = np.degrees(np.max(arcs_mm, axis=0) / self.depth_mm + (0, unmeasured[TILT])).tolist()
        interval_deg = (lower_deg, upper_deg)
        interval_mm = (lower_mm, upper_mm + float(unmeasured[ELEVATIONAL_TRANSLATION]))
        return (
            (constraints.extent_deg, constraints.extent_deg) if constraints.extent_deg else interval_deg,
            (constraints.extent_mm, constraints.extent_mm) if constraints.extent_mm else interval_mm,
        )

    def _measure_span(self, solution: Solution, unknowns: Array, frames: tuple[int, int]) -> tuple[float, float]:
        """Return the absolute difference of `unknowns` between two frames, in the true scale, and its half-width."""
        first, second = unknowns[list(frames)]
        scale = solution.values[self.scale].item()
        span = float(solution.values[second] - solution.values[first]) / scale
        gradient = np.zeros_like(solution.values)
        gradient[second] += 1 / scale
        gradient[first] -= 1 / scale
        gradient[self.scale] = -span / scale
        return abs(span), Z_SCORE_90_PERCENT * solution.compute_standard_deviation(gradient)


def _compute_geometric_interval(value: float, half_width: float) -> tuple[float, float]:
    """Return the interval whose bounds are the same factor below and above `value`, as suits an error of scale."""
    middle = math.hypot(value, half_width)
    return middle - half_width, middle + half_width


def _subtract_previous(unknowns: Array, factor: float = 1) -> list[Summand]:
    """Return the summands of `factor` times the change in `unknowns` from each frame to the next."""
    return [(unknowns[1:], factor), (unknowns[:-1], -factor)]


def _find_extreme_frames(positions: Array) -> tuple[int, int]:
    return int(positions.argmin()), int(positions.argmax())
