"""Validate the default sweep network on held-out probes and subjects, through the service's pipeline."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count, islice

import numpy as np
import torch

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import decompose_poses
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.profile import Profile
from sonokine.core.sweep import Sweep
from sonokine.freehand.calibration import adapt_profile, create_profile
from sonokine.freehand.estimators.decorrelation import DecorrelationAnalysis
from sonokine.freehand.preprocessing import preprocess_sweep
from sonokine.freehand.trajectory import StepEstimates
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.engine.workers import map_in_workers
from sonokine_training.freehand.cohort import Cohort
from sonokine_training.freehand.loss import INTERVAL_COVERAGE
from sonokine_training.freehand.protocol import (
    EPSILON_DEG,
    TRAJECTORY_EXTENTS_DEG,
    compute_drift_metrics,
    compute_worst_drift_pct,
    sample_trajectories,
    score_rejections_as_zero,
)
from sonokine_training.networks.sweep import SweepNetwork
from sonokine_training.parameters import VALIDATION_SEED
from sonokine_training.simulation.scenarios import Scenario, sample_probe_sweeps
from sonokine_training.simulation.sweep import SimulatedSweep

MIN_EXTENT = min(TRAJECTORY_EXTENTS_DEG)  # in degrees or millimetres
MIN_ROLL_DEG = 15  # the hand's rocking dominates a smaller roll
# The card also reports these. The pivot of a MOTOR sweep is withheld, since FAN covers a known one.
OTHER_SCENARIOS = (Scenario.MOTOR, Scenario.FEW_ECHOES, Scenario.LIMB_SLIDE, Scenario.LIMB_RETURN, Scenario.LIMB_ROLL)
TRAVEL_SCENARIOS = (Scenario.LIMB_SLIDE, Scenario.LIMB_RETURN)
FANS_PER_OTHER_PROBE = 8
INTERVAL_SEED = VALIDATION_SEED + 1  # The interval is fitted on other probes than those that measure its coverage.
INTERVAL_GAIN_RANGE = (0.5, 5)
CASE_NAMES = ("blind", "calibrated")  # Uncalibrated and calibrated, as model cards name them.


@torch.no_grad()
def _run_network(network: SweepNetwork, inputs: dict[str, Array]) -> dict[str, Array]:
    """Run the torch network with the interface of its ONNX export."""
    outputs = network(*to_tensors(inputs, network.interval_gain.device).values())
    return {name: values.cpu().numpy() for name, values in zip(network.OUTPUTS, outputs, strict=True)}


def _analyze_sweep(network: SweepNetwork, sweep: Sweep, pivot_mm: float | None) -> DecorrelationAnalysis:
    scan = preprocess_sweep(sweep, SweepOptions.parse_fields({"probe_side": "top"}))
    if not scan.moving.any():
        raise InvalidInputError("No pixel changes between the sweep's frames.", code="no_motion", field="sweep")
    return DecorrelationAnalysis(scan, np.arange(len(scan.frames)), partial(_run_network, network), pivot_mm)


def _compute_true_motion(simulated: SimulatedSweep, measures_travel: bool) -> Array:
    """Return each frame's cumulative travel in millimetres, or its angle in degrees."""
    truth = StepEstimates(decompose_poses(simulated.poses, simulated.scanner.size_mm), np.ones(0))
    return truth.travel_mm if measures_travel else truth.angle_deg


def _compute_errors(truth: Array, estimates: StepEstimates, measures_travel: bool) -> tuple[float, float]:
    """Return the worst drift as a percentage of the path, and the extent's error in half-widths of its interval."""
    estimated = estimates.travel_mm if measures_travel else estimates.angle_deg
    lower, upper = estimates.interval_mm if measures_travel else estimates.interval_deg
    shortfall = np.ptp(truth) - np.ptp(estimated)
    half_width = abs((upper if shortfall > 0 else lower) - np.ptp(estimated)) + EPSILON_DEG
    return compute_worst_drift_pct(estimated, truth), abs(shortfall) / half_width


@dataclass(frozen=True, slots=True)
class SimulatedValidation:
    """Measures a network on held-out simulated probes.

    Attributes:
        network: The network, on the CPU.
        worker_count: The number of processes. With 0, probes are evaluated in this one.
    """

    network: SweepNetwork
    worker_count: int = 0

    def _analyze_sweep(self, simulated: SimulatedSweep, gives_pivot: bool = True) -> DecorrelationAnalysis:
        """Analyse the sweep as a user would send it: with the pivot only if it is a motor's."""
        pixel_mm = simulated.scanner.pixel_mm
        sweep = Sweep(simulated.frames, "", pixel_mm=(pixel_mm, pixel_mm))
        return _analyze_sweep(self.network, sweep, simulated.motion.pivot_mm or None if gives_pivot else None)

    def _calibrate_probe(self, simulated: SimulatedSweep) -> Profile:
        analysis = self._analyze_sweep(simulated)
        slides = simulated.motion.surface_tilt_rad is not None  # in the scenarios that are validated
        extent = float(np.ptp(_compute_true_motion(simulated, slides)))
        if slides:
            calibration = analysis.fit_calibration(extent, lambda estimates: estimates.extent_mm, None)
        else:
            calibration = analysis.fit_calibration(extent, lambda steps: steps.extent_deg, analysis.pivot_mm or 0)
        return create_profile(analysis.scan, calibration, analysis.network)

    def _evaluate_probe(self, seed: int, scenario: Scenario, probe_index: int) -> list[tuple[float, float]] | None:
        """Return the errors on one sweep, uncalibrated and then calibrated by a steady sweep over another body.

        Returns None if the service rejects a sweep, or if its extent is too small to score.
        """
        reference_sweep, sweep = sample_probe_sweeps(seed, probe_index, scenario)
        measures_travel = scenario in TRAVEL_SCENARIOS
        truth = _compute_true_motion(sweep, measures_travel)
        if np.ptp(truth) < (MIN_ROLL_DEG if scenario is Scenario.LIMB_ROLL else MIN_EXTENT):
            return None
        try:
            uncalibrated = self._analyze_sweep(sweep, gives_pivot=scenario is not Scenario.MOTOR)
            calibration = adapt_profile(self._calibrate_probe(reference_sweep), uncalibrated.scan, uncalibrated.network)
        except InvalidInputError:
            return None
        analyses = (uncalibrated, uncalibrated.replace_priors(uncalibrated.pivot_mm, calibration))
        return [_compute_errors(truth, analysis.estimate_steps(), measures_travel) for analysis in analyses]

    def evaluate_probes(self, seed: int, scenario: Scenario, probe_count: int) -> tuple[Array, Array]:
        """Return each of `_compute_errors`' results with shape (probe, case), skipping probes that are rejected."""
        evaluate_probe = partial(self._evaluate_probe, seed, scenario)
        with closing(map_in_workers(evaluate_probe, count(1), min(self.worker_count, probe_count - 1))) as results:
            errors = list(islice(filter(None, results), probe_count))
        drift_pct, interval_errors = np.unstack(np.array(errors), axis=-1)
        return drift_pct, interval_errors

    def fit_interval(self, probe_count: int) -> None:
        """Set `network.interval_gain` by split conformal prediction, for INTERVAL_COVERAGE on held-out fans."""
        self.network.interval_gain.fill_(1)
        _, interval_errors = self.evaluate_probes(INTERVAL_SEED, Scenario.FAN, probe_count)
        gains = np.quantile(interval_errors, INTERVAL_COVERAGE, axis=0, method="higher")
        self.network.interval_gain.copy_(torch.from_numpy(gains.clip(*INTERVAL_GAIN_RANGE)))

    def _compute_scenario_metrics(self, scenario: Scenario, probe_count: int) -> dict[str, float]:
        drift_pct, interval_errors = self.evaluate_probes(VALIDATION_SEED, scenario, probe_count)
        metrics = {"unseen_probes": float(probe_count)}
        for case_index, case_name in enumerate(CASE_NAMES):
            is_covered = interval_errors[:, case_index] <= 1
            metrics[f"{case_name}_worst_drift_median_pct"] = round(float(np.median(drift_pct[:, case_index])), 1)
            metrics[f"{case_name}_worst_drift_mean_pct"] = round(float(drift_pct[:, case_index].mean()), 1)
            metrics[f"{case_name}_in_interval_pct"] = round(float(100 * is_covered.mean()), 1)
        return metrics

    def compute_metrics(self, fan_count: int) -> dict[str, float]:
        """Return the drift and the interval's coverage for the model card.

        They are measured on `fan_count` fans, and on fewer probes of each of OTHER_SCENARIOS, which prefixes its keys.
        """
        metrics = self._compute_scenario_metrics(Scenario.FAN, fan_count)
        if probe_count := fan_count // FANS_PER_OTHER_PROBE:
            for scenario in OTHER_SCENARIOS:
                scenario_metrics = self._compute_scenario_metrics(scenario, probe_count)
                metrics |= {f"{scenario}_{name}": value for name, value in scenario_metrics.items()}
        return metrics


def _estimate_angles(network: SweepNetwork, pivot_mm: float | None, sweep: Sweep) -> Array:
    return _analyze_sweep(network, sweep, pivot_mm).estimate_steps().angle_deg


def compute_cohort_metrics(network: SweepNetwork, cohort: Cohort) -> dict[str, float]:
    """Return the uncalibrated final drift on the validation subjects of `cohort`, for the model card."""
    trajectories = []
    for index in cohort.split_indices["validation"]:
        estimator = score_rejections_as_zero(partial(_estimate_angles, network, cohort.get_pivot_mm(index)))
        trajectories.append(sample_trajectories(cohort.load_sweep(index), estimator, np.random.default_rng(index)))
    metrics = compute_drift_metrics(np.concatenate(trajectories))
    return {f"own_{name}": value for name, value in metrics.items()}
