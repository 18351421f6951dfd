"""`sonokine evaluate angles`: Kaderdina et al.'s Figure 2 and their two metrics, for every sweep model."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import tqdm

from sonokine.core.arrays import Array
from sonokine.core.parameters.sweep import AnglesOptions, CalibrateOptions
from sonokine.core.profile import Profile
from sonokine.core.settings import Settings
from sonokine.core.sweep import Sweep
from sonokine.freehand.estimators import ESTIMATORS
from sonokine.freehand.estimators.pairwise import matches_image_size
from sonokine.freehand.pipeline import calibrate_probe, compute_trajectory
from sonokine.inference.cards import ModelCard
from sonokine.inference.registry import ModelRegistry
from sonokine.inference.session import Model
from sonokine_training.evaluation_models import load_all_models
from sonokine_training.freehand.cohort import Cohort, CustomCohort, SimulatedCohort, get_size_mm
from sonokine_training.freehand.protocol import (
    AngleEstimator,
    compute_drift_metrics,
    compute_drift_pct,
    compute_mean_prediction_error_deg,
    compute_true_angles,
    create_pair_estimator,
    sample_single_steps,
    sample_trajectories,
    score_rejections_as_zero,
)
from sonokine_training.freehand.significance import Significance, compute_significance

SCATTER_OFFSET_DEG = 0.35  # between models, so that their points do not overlap


@dataclass(frozen=True, slots=True)
class Measurements:
    """One estimator's results. The last axis holds the true and the estimated degrees.

    Attributes:
        single_steps: Shape (gap, step, 2).
        trajectories_by_subject: Each of shape (trajectory, 2).
    """

    single_steps: Array
    trajectories_by_subject: dict[str, Array]

    @property
    def trajectories(self) -> Array:
        return np.concatenate(list(self.trajectories_by_subject.values()))

    def compute_subject_drifts_pct(self) -> Array:
        """Return each subject's mean final drift, shape (subject,)."""
        return np.array([compute_drift_pct(rows).mean() for rows in self.trajectories_by_subject.values()])


@dataclass(frozen=True, slots=True)
class Method:
    """One row of the comparison.

    Attributes:
        card: The model's card.
        create_estimator: Takes the pivot_mm of the sweep to estimate.
        is_pairwise: Whether the model is one of the paper's networks.
    """

    card: ModelCard
    create_estimator: Callable[[float | None], AngleEstimator]
    is_pairwise: bool = False


def _build_geometry_options(sweep: Sweep, pivot_mm: float | None) -> dict[str, object]:
    _, row_count, column_count = sweep.frames.shape
    return {"pivot_mm": pivot_mm, "crop": (0, row_count, 0, column_count), "probe_side": "top"}


def _create_pipeline_estimator(model: Model, profile: Profile | None, pivot_mm: float | None) -> AngleEstimator:
    def estimate_angles(sweep: Sweep) -> Array:
        options = AnglesOptions.parse_fields(_build_geometry_options(sweep, pivot_mm))
        trajectory, _ = compute_trajectory(sweep, options, profile, model)
        return trajectory.angle_deg

    return score_rejections_as_zero(estimate_angles)


def _create_pair_model_estimator(model: Model, _pivot_mm: float | None) -> AngleEstimator:
    return create_pair_estimator(lambda pairs: model.compute_outputs({"pairs": pairs})["step_deg"], model.card.arch)


def _list_methods(models: ModelRegistry, cohort: Cohort) -> dict[str, Method]:
    """Return the rows of the table, by name.

    A model that supports profiles is evaluated both uncalibrated ("blind" in the output) and calibrated on one
    training subject. A model that was trained for another image size is left out.
    """
    reference_index = cohort.split_indices["train"][0]
    reference = cohort.load_sweep(reference_index)
    size_mm = get_size_mm(reference)
    geometry_options = _build_geometry_options(reference, cohort.get_pivot_mm(reference_index))
    extent_deg = np.ptp(compute_true_angles(reference))
    calibration_options = CalibrateOptions.parse_fields(geometry_options | {"extent_deg": extent_deg})
    methods = {}
    for name, model in models.by_name.items():
        card = model.card
        if card.job != "angles" or (card.geometry and not matches_image_size(card.geometry, size_mm)):
            continue
        if ESTIMATORS[card.arch].supports_profiles:
            profile = calibrate_probe(reference, calibration_options, model)
            methods[f"{name}, blind"] = Method(card, partial(_create_pipeline_estimator, model, None))
            methods[f"{name}, calibrated"] = Method(card, partial(_create_pipeline_estimator, model, profile))
        else:
            methods[name] = Method(card, partial(_create_pair_model_estimator, model), is_pairwise=True)
    return methods


def _measure_method(method: Method, cohort: Cohort, sweep: Sweep, index: int, seed: int) -> tuple[Array, Array]:
    estimator = method.create_estimator(cohort.get_pivot_mm(index))
    rng = np.random.default_rng([seed, index])  # Every estimator gets the same segments.
    return sample_single_steps(sweep, estimator, rng), sample_trajectories(sweep, estimator, rng)


def _measure_methods(
    methods: dict[str, Method], cohort: Cohort, sweep_indices: list[int], seed: int
) -> dict[str, Measurements]:
    single_steps: dict[str, list[Array]] = defaultdict(list)
    trajectories: dict[str, dict[str, list[Array]]] = {name: defaultdict(list) for name in methods}
    for index in tqdm(sweep_indices, unit="volume"):
        sweep = cohort.load_sweep(index)
        for name, method in methods.items():
            sweep_steps, sweep_trajectories = _measure_method(method, cohort, sweep, index, seed)
            single_steps[name].append(sweep_steps)
            trajectories[name][cohort.subjects[index]].append(sweep_trajectories)
    return {
        name: Measurements(
            np.concatenate(single_steps[name], axis=1),
            {subject: np.concatenate(parts) for subject, parts in trajectories[name].items()},
        )
        for name in methods
    }


def _compute_metrics(measurements: Measurements, card: ModelCard) -> dict[str, float]:
    error_deg = compute_mean_prediction_error_deg(measurements.single_steps)
    metrics = {"training_minutes": card.training_minutes, "mean_prediction_error_deg": round(error_deg, 3)}
    return metrics | compute_drift_metrics(measurements.trajectories)


def _test_significance(
    methods: dict[str, Method], measurements_by_name: dict[str, Measurements]
) -> dict[str, Significance]:
    """Test the subjects' final drifts among the paper's networks, as the paper does, and among all methods."""
    drifts_pct = {name: values.compute_subject_drifts_pct() for name, values in measurements_by_name.items()}
    pairwise_drifts_pct = {name: values for name, values in drifts_pct.items() if methods[name].is_pairwise}
    groups = {"pair_networks": pairwise_drifts_pct, "all_models": drifts_pct}
    return {name: result for name, group in groups.items() if (result := compute_significance(group))}


def _format_report(metrics_by_name: dict[str, dict[str, float]], significances: dict[str, Significance]) -> str:
    rows = [
        "| Model | Error of the mean prediction, 0 to 3° | Final drift, mean ± SD | Training (minutes) |",
        "|---|---|---|---|",
    ]
    for name, metrics in metrics_by_name.items():
        drift = f"{metrics['final_drift_mean_pct']} ± {metrics['final_drift_sd_pct']} %"
        rows.append(
            f"| {name} | {metrics['mean_prediction_error_deg']:.2f}° | {drift} | {metrics['training_minutes']} |"
        )
    for group, result in significances.items():
        anova = f"F{result.degrees_of_freedom} = {result.f:.2f}, p = {result.p:.2g}"
        rows += ["", f"Repeated-measures ANOVA of final drift, {group.replace('_', ' ')}: {anova}."]
        rows += [
            f"- {test.first} against {test.second}: t = {test.t:.2f}, adjusted p = {test.adjusted_p:.2g}"
            for test in result.t_tests
        ]
    return "\n".join(rows)


def _plot_measurements(methods: dict[str, Method], measurements_by_name: dict[str, Measurements], path: Path) -> None:
    figure = Figure((13, 4.2), layout="constrained")
    step_axes, extent_axes, drift_axes = figure.subplots(1, 3)
    for index, (name, measurements) in enumerate(measurements_by_name.items()):
        colour = f"C{index}"
        true_deg, mean_deg = measurements.single_steps.mean(axis=1).T
        _, sd_deg = measurements.single_steps.std(axis=1).T
        step_axes.plot(true_deg, mean_deg, colour, label=f"{name} ({methods[name].card.training_minutes:.0f} min)")
        step_axes.fill_between(true_deg, mean_deg - sd_deg, mean_deg + sd_deg, color=colour, alpha=0.15, linewidth=0)

        true_extents_deg, estimated_extents_deg = measurements.trajectories.T
        offset_deg = SCATTER_OFFSET_DEG * (index - len(measurements_by_name) / 2)
        extent_axes.plot(true_extents_deg + offset_deg, estimated_extents_deg, ".", color=colour, ms=3, alpha=0.6)

        drift_pct = compute_drift_pct(measurements.trajectories)
        drift_axes.barh(name, drift_pct.mean(), xerr=drift_pct.std(), color=colour, capsize=4)
    for axes in (step_axes, extent_axes):
        axes.axline((0, 0), slope=1, color="black", linestyle=":", linewidth=1)
    step_axes.set(title="A. Single steps, mean ± SD", xlabel="true (°)", ylabel="predicted (°)")
    extent_axes.set(title="B. Sweep lengths (offset sideways by model)", xlabel="true (°)", ylabel="estimated (°)")
    drift_axes.set(title="C. Final drift, mean ± SD", xlabel="% of the sweep")
    drift_axes.axvline(0, color="black", linewidth=1)
    step_axes.legend(frameon=False, title="model (training time)", fontsize=8)
    figure.savefig(path, dpi=90)


def evaluate_angles(
    settings: Settings, output_directory: Path, volume_directory: Path | None, subject_count: int | None, seed: int
) -> str:
    """Evaluate every sweep model on the test subjects, and write figure2.png and figures.json.

    Args:
        settings: The model directory and the device.
        output_directory: Where to write the files. It is created if necessary.
        volume_directory: A user's volumes and their manifest; None for simulated hips.
        subject_count: Use only this many test subjects; None or 0 for all.
        seed: Determines the split of subjects and the segments that are sampled.

    Returns:
        The metrics, as a Markdown table, and the tests of their significance.
    """
    cohort = CustomCohort(volume_directory, True, seed) if volume_directory else SimulatedCohort(seed)
    methods = _list_methods(load_all_models(settings), cohort)
    test_subjects = sorted({cohort.subjects[index] for index in cohort.split_indices["test"]})[: subject_count or None]
    sweep_indices = [index for index in cohort.split_indices["test"] if cohort.subjects[index] in test_subjects]
    measurements_by_name = _measure_methods(methods, cohort, sweep_indices, seed)
    metrics_by_name = {name: _compute_metrics(measurements_by_name[name], methods[name].card) for name in methods}
    significances = _test_significance(methods, measurements_by_name)

    output_directory.mkdir(parents=True, exist_ok=True)
    _plot_measurements(methods, measurements_by_name, output_directory / "figure2.png")
    report = {
        "data": cohort.description,
        "test_subjects": len(test_subjects),
        "models": metrics_by_name,
        "significance": {group: asdict(result) for group, result in significances.items()},
    }
    (output_directory / "figures.json").write_text(json.dumps(report, indent=2))
    return _format_report(metrics_by_name, significances)
