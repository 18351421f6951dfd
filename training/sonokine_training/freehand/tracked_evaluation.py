"""`sonokine evaluate sweeps`: every sweep model against the tracker's poses of a user's sweeps."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from sonokine.core.errors import InvalidInputError, SetupError
from sonokine.core.parameters.sweep import AnglesOptions
from sonokine.core.profile import Profile
from sonokine.core.settings import Settings
from sonokine.freehand.estimators import ESTIMATORS
from sonokine.freehand.pipeline import compute_trajectory
from sonokine.inference.registry import PAPER_MODEL_DIRECTORY
from sonokine.inference.session import Model
from sonokine.jobs.results.profile import ProfileResult
from sonokine.jobs.sources import collect_uploads
from sonokine_training.evaluation_models import load_all_models
from sonokine_training.freehand.cohort import CustomCohort
from sonokine_training.freehand.tracked_metrics import Metrics, compare_with_tracker
from sonokine_training.freehand.tracked_plots import Comparisons, plot_summary, plot_trajectories

DECIMAL_COUNT = 3
# The heading, the key and the format of each column of the table.
TABLE_COLUMNS = (
    ("Angle drift", "angle_drift_pct", "{:.1f} %"),
    ("Travel drift", "travel_drift_pct", "{:.1f} %"),
    ("Angle in interval", "angle_in_interval_pct", "{:.0f} %"),
    ("Travel in interval", "travel_in_interval_pct", "{:.0f} %"),
    ("Global error", "global_pixel_error_mm", "{:.2f} mm"),
    ("Local error", "local_pixel_error_mm", "{:.3f} mm"),
    ("Rejected", "rejected_count", "{}"),
)

type Estimators = dict[str, tuple[Model, Profile | None]]  # by the name of their row in the table


def _list_estimators(settings: Settings, profile_path: Path | None) -> Estimators:
    profile = None
    if profile_path:
        profile = ProfileResult.decode(bytes(collect_uploads(profile=profile_path)["profile"][0].data))
    estimators: Estimators = {}
    for name, model in load_all_models(settings).by_name.items():
        # The bundled pair networks know one simulated probe only.
        if model.card.job == "angles" and model.path.parent != PAPER_MODEL_DIRECTORY:
            estimators[f"{name}, blind"] = (model, None)
            if profile and ESTIMATORS[model.card.arch].supports_profiles:
                estimators[f"{name}, calibrated"] = (model, profile)
    return estimators


def _compare_estimators(
    estimators: Estimators, cohort: CustomCohort, sweep_indices: list[int]
) -> tuple[Comparisons, dict[tuple[str, int], str]]:
    """Return the comparisons, and the error code of each rejection by the estimator's name and the sweep's number."""
    comparisons: Comparisons = {name: {} for name in estimators}
    rejections = {}
    for index in tqdm(sweep_indices, unit="sweep"):
        sweep = replace(cohort.load_sweep(index), time_s=None)  # frames without a pose have been removed
        options = AnglesOptions.parse_fields({"pivot_mm": cohort.get_pivot_mm(index), "probe_side": "top"})
        for name, (model, profile) in estimators.items():
            try:
                trajectory, _ = compute_trajectory(sweep, options, profile, model)
            except InvalidInputError as error:
                rejections[name, index + 1] = error.code
                trajectory = None
            comparisons[name][index + 1] = compare_with_tracker(sweep, trajectory)
    return comparisons, rejections


def _round_metrics(metrics: Metrics) -> Metrics:
    return {key: None if value is None else round(value, DECIMAL_COUNT) for key, value in metrics.items()}


def _average_metrics(rows: list[Metrics]) -> Metrics:
    """Return each metric's mean over the sweeps for which it is defined."""
    defined = {key: [value for row in rows if (value := row[key]) is not None] for key in rows[0]}
    return {key: fmean(values) if values else None for key, values in defined.items()}


def _build_report(comparisons: Comparisons, rejections: dict[tuple[str, int], str]) -> dict[str, dict[str, Any]]:
    report = {}
    for name, by_sweep in comparisons.items():
        sweeps = [
            {"sweep": number, "rejected": rejections.get((name, number))} | _round_metrics(comparison.metrics)
            for number, comparison in by_sweep.items()
        ]
        means = _round_metrics(_average_metrics([comparison.metrics for comparison in by_sweep.values()]))
        rejected_count = sum((name, number) in rejections for number in by_sweep)
        report[name] = means | {"rejected_count": rejected_count, "sweeps": sweeps}
    return report


def _format_table(report: dict[str, dict[str, Any]]) -> str:
    rows = [["Model", *(heading for heading, _, _ in TABLE_COLUMNS)], ["---", *["--:"] * len(TABLE_COLUMNS)]]
    for name, metrics in report.items():
        cells = ["" if metrics[key] is None else pattern.format(metrics[key]) for _, key, pattern in TABLE_COLUMNS]
        rows.append([name, *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def evaluate_sweeps(
    settings: Settings,
    sweep_directory: Path,
    output_directory: Path,
    profile_path: Path | None = None,
    held_out_seed: int | None = None,
) -> str:
    """Evaluate every sweep model, and write figures.json, trajectories.png and summary.png.

    Args:
        settings: The model directory and the device.
        sweep_directory: Tracked sweeps and their manifest.
        output_directory: Where to write the files. It is created if necessary.
        profile_path: A profile of the probe. Each model that supports profiles is then also evaluated with it.
        held_out_seed: The seed of a training run on these sweeps, to use only its test subjects; None for all.

    Returns:
        The mean metrics, as a Markdown table.
    """
    cohort = CustomCohort(sweep_directory, False, held_out_seed)
    if not cohort.entries:
        raise SetupError(f"The manifest in {sweep_directory} lists no sweep. Add a row.", code="manifest_empty")
    comparisons, rejections = _compare_estimators(
        _list_estimators(settings, profile_path), cohort, cohort.split_indices["test"]
    )
    report = _build_report(comparisons, rejections)

    output_directory.mkdir(parents=True, exist_ok=True)
    plot_trajectories(comparisons, output_directory / "trajectories.png")
    plot_summary(comparisons, output_directory / "summary.png")
    content = {"data": cohort.description, "sweep_count": len(cohort.split_indices["test"]), "models": report}
    (output_directory / "figures.json").write_text(json.dumps(content, indent=2))
    return _format_table(report)
