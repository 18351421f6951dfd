"""`sonokine evaluate strain`: Tehrani et al.'s metrics on one pair, for OVERWIND and every strain model."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats
from skimage.metrics import structural_similarity

from sonokine.core.arrays import Array, Box, crop_window
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.parameters.strain import StrainOptions
from sonokine.core.settings import Settings
from sonokine.core.text import escape_control_characters
from sonokine.elastography.channels import AXIAL_DISPLACEMENT
from sonokine.elastography.estimation import estimate_motion
from sonokine.elastography.estimators import ESTIMATORS
from sonokine.elastography.metrics import (
    compute_cnr_and_strain_ratio,
    compute_contrast_metrics,
    compute_least_squares_strain,
)
from sonokine.elastography.pipeline import Recording
from sonokine.inference.registry import ModelRegistry
from sonokine.io.readers.rf import read_pair
from sonokine.jobs.sources import Source, collect_uploads
from sonokine_training.elastography.baselines.overwind import estimate_overwind_displacement
from sonokine_training.evaluation_models import load_all_models

BASELINE_NAME = "OVERWIND"
SMOOTHING_WINDOWS = (5, 15, 30, 40)  # The paper's least-squares windows, in samples.
PATCHES_PER_SIDE = 7
WINDOW_OVER_PATCH_SIDE = 3
DISPLAY_QUANTILES = (0.02, 0.98)  # of the baseline's strain; they bound the colour scale and SSIM's input
SSIM_SIGMA = 1.5  # scikit-image truncates this Gaussian to the 11×11 window of the standard index
PANEL_INCHES = 3.4

type MethodMetrics = dict[str, Any]  # One method's entry in figures.json.


class AxialMaps(NamedTuple):
    """One method's displacement in samples and its strain, both of shape (sample, line); and its training time."""

    displacement: Array
    strain: Array
    training_minutes: float | None = None


class PatchContrast(NamedTuple):
    """The contrast of every pairing of a target patch with a background patch; both of shape (pairing,)."""

    cnr: Array
    strain_ratio: Array


def compute_axial_strain_maps(
    inputs: Sequence[Source], options: StrainOptions, models: ModelRegistry
) -> dict[str, AxialMaps]:
    """Run OVERWIND and every strain model on one pair.

    Args:
        inputs: The frames before and after compression, or one source of several frames.
        options: How to read the frames. Methods that estimate only displacement get least-squares strain over
            `window_samples`, by default the widest of SMOOTHING_WINDOWS.
        models: The models to run.

    Returns:
        Each method's maps by name, OVERWIND first.
    """
    files = collect_uploads(pre=inputs[0], post=inputs[1]) if len(inputs) == 2 else collect_uploads(frames=inputs[0])
    rf_frames = read_pair(files, options)
    window_samples = options.window_samples or max(SMOOTHING_WINDOWS)
    model_maps = {}
    for name, model in models.by_name.items():
        if model.card.job != "strain":
            continue
        overrides: dict[str, object] = {"maps": ("axial_displacement", "axial_strain")}
        if not ESTIMATORS[model.card.arch].predicts_strain:
            overrides["window_samples"] = window_samples
        recording = Recording(rf_frames, options.model_copy(update=overrides), model)
        pre, post = recording.prepare_frames(0, 1)
        try:
            [motion] = estimate_motion(pre, post, model)
        except TooLargeError as error:
            print(escape_control_characters(f"Skipped: {error}"), file=sys.stderr)
            continue
        displacement, strain = recording.compute_maps(motion, pre).values()
        model_maps[name] = AxialMaps(displacement, strain, model.card.training_minutes)

    # Preprocessing is the same for every model, so the baseline reuses the last one's frames.
    upsampling_factor = recording.preprocessor.upsampling_factor
    upsampled_displacement = estimate_overwind_displacement(pre.rf, post.rf)[AXIAL_DISPLACEMENT]
    displacement = np.ascontiguousarray(upsampled_displacement[::upsampling_factor] / upsampling_factor)
    baseline_maps = AxialMaps(displacement, compute_least_squares_strain(displacement, window_samples))
    return {BASELINE_NAME: baseline_maps} | model_maps


def _extract_patches(strain: Array, box: Box, option_name: str) -> Array:
    """Return evenly spaced, overlapping patches of the window `box`; shape (patch, pixel)."""
    window = crop_window(strain, box, option_name).astype(float)
    patch_shape = [max(2, side // WINDOW_OVER_PATCH_SIDE) for side in window.shape]
    patches = sliding_window_view(window, patch_shape)
    indices = [np.linspace(0, count - 1, PATCHES_PER_SIDE).round().astype(int) for count in patches.shape[:2]]
    return patches[np.ix_(*indices)].reshape(PATCHES_PER_SIDE**2, -1)


def compute_patch_contrast(strain: Array, target: Box, background: Box) -> PatchContrast:
    """Return the CNR and the strain ratio between small patches of the windows `target` and `background`."""
    target_patches = _extract_patches(strain, target, "target")
    background_patches = _extract_patches(strain, background, "background")
    cnr, strain_ratio = compute_cnr_and_strain_ratio(target_patches[:, None], background_patches[None])
    return PatchContrast(cnr.ravel(), strain_ratio.ravel())


def compute_friedman_p_value(scores_by_method: list[Array]) -> float:
    """Return the p-value of the hypothesis that all methods rank equally on paired scores.

    SciPy requires three methods. For two, Friedman's test is the sign test.
    """
    if len(scores_by_method) > 2:
        return float(stats.friedmanchisquare(*scores_by_method).pvalue)
    first_scores, second_scores = scores_by_method
    win_count = int((first_scores > second_scores).sum())
    loss_count = int((first_scores < second_scores).sum())
    statistic = (win_count - loss_count) ** 2 / max(win_count + loss_count, 1)
    return float(stats.chi2.sf(statistic, df=1))


def compute_ssim_pct(strain: Array, baseline_strain: Array, display_range: Array) -> float:
    """Return the mean structural similarity of two maps, as displayed between the two strains of `display_range`."""
    low, high = display_range
    images = [image.clip(low, high) - low for image in (strain, baseline_strain)]
    ssim = structural_similarity(
        *images, data_range=high - low, gaussian_weights=True, sigma=SSIM_SIGMA, use_sample_covariance=False
    )
    return 100 * float(ssim)


def _compute_cnr_by_window(displacement: Array, target: Box, background: Box) -> dict[int, float | None]:
    strains = {window: compute_least_squares_strain(displacement, window) for window in SMOOTHING_WINDOWS}
    return {window: compute_contrast_metrics(strain, target, background)["cnr"] for window, strain in strains.items()}


def _summarize_distribution(values: Array) -> dict[str, float]:
    return {"mean": values.mean(), "sd": values.std()}


def _format_table(metrics_by_name: dict[str, MethodMetrics], p_values: dict[str, float]) -> str:
    rows = ["| Method | CNR | Strain ratio (%) | SSIM with OVERWIND (%) |", "|---|--:|--:|--:|"]
    for name, metrics in metrics_by_name.items():
        cnr = metrics["cnr"]
        ratio = metrics["strain_ratio"]
        rows.append(
            f"| {name} | {cnr['mean']:.1f} ± {cnr['sd']:.1f} | {100 * ratio['mean']:.1f} ± {100 * ratio['sd']:.1f} "
            f"| {metrics['ssim_pct']:.1f} |"
        )
    note = (
        f"Friedman test: p = {p_values['cnr']:.2g} for CNR and {p_values['strain_ratio']:.2g} for strain ratio, "
        "on overlapping patches."
    )
    return "\n".join([*rows, "", note])


def _plot_comparison(
    maps_by_name: dict[str, AxialMaps],
    metrics_by_name: dict[str, MethodMetrics],
    display_range: Array,
    boxes: tuple[Box, Box],
    path: Path,
) -> None:
    """Draw each method's strain with `boxes`, and one chart of CNR against the smoothing window."""
    method_count = len(maps_by_name)
    row_count = 1 + method_count // 4
    column_count = method_count // row_count + 1
    figure = Figure((PANEL_INCHES * column_count, PANEL_INCHES * row_count), layout="constrained")
    *map_axes, cnr_axes = (figure.add_subplot(row_count, column_count, index + 1) for index in range(method_count + 1))
    low_pct, high_pct = 100 * display_range
    for axes, (name, maps) in zip(map_axes, maps_by_name.items(), strict=True):
        image = axes.imshow(100 * maps.strain, vmin=low_pct, vmax=high_pct, aspect="auto")
        title = name if maps.training_minutes is None else f"{name} ({maps.training_minutes:.0f} min of training)"
        axes.set_title(title, fontsize=10)
        axes.set(xticks=[], yticks=[])
        for top, bottom, left, right in boxes:
            axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, color="white"))
        cnr_axes.plot(SMOOTHING_WINDOWS, list(metrics_by_name[name]["cnr_by_window"].values()), "o-", label=name)
    figure.colorbar(image, ax=map_axes[-1], label="axial strain (%)")
    cnr_axes.set(xlabel="smoothing window (samples)", ylabel="CNR")
    cnr_axes.legend(frameon=False, fontsize=8, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.22))
    figure.savefig(path, dpi=80)


def compare_strain_maps(
    maps_by_name: dict[str, AxialMaps], target: Box, background: Box, output_directory: Path
) -> str:
    """Compute each method's metrics, and write strain.png and figures.json.

    Args:
        maps_by_name: A result of `compute_axial_strain_maps`.
        target: A window within the inclusion.
        background: A window in the surrounding tissue.
        output_directory: Where to write the files. It is created if necessary.

    Returns:
        The metrics, as a Markdown table.
    """
    baseline_strain = maps_by_name[BASELINE_NAME].strain
    display_range = np.quantile(baseline_strain, DISPLAY_QUANTILES)
    contrasts = {name: compute_patch_contrast(maps.strain, target, background) for name, maps in maps_by_name.items()}
    metrics_by_name: dict[str, MethodMetrics] = {}
    for name, maps in maps_by_name.items():
        contrast = contrasts[name]
        metrics_by_name[name] = {
            "training_minutes": maps.training_minutes,
            "cnr": _summarize_distribution(contrast.cnr),
            "strain_ratio": _summarize_distribution(contrast.strain_ratio),
            "ssim_pct": compute_ssim_pct(maps.strain, baseline_strain, display_range),
            "cnr_by_window": _compute_cnr_by_window(maps.displacement, target, background),
            "friedman_p_cnr": {
                other_name: compute_friedman_p_value([contrast.cnr, other.cnr])
                for other_name, other in contrasts.items()
                if other_name != name
            },
        }
    p_values = {
        "cnr": compute_friedman_p_value([contrast.cnr for contrast in contrasts.values()]),
        "strain_ratio": compute_friedman_p_value([contrast.strain_ratio for contrast in contrasts.values()]),
    }

    output_directory.mkdir(parents=True, exist_ok=True)
    _plot_comparison(
        maps_by_name, metrics_by_name, display_range, (target, background), output_directory / "strain.png"
    )
    report = {"methods": metrics_by_name, "friedman_p": p_values}
    (output_directory / "figures.json").write_text(json.dumps(report, indent=2))
    return _format_table(metrics_by_name, p_values)


def evaluate_strain(inputs: list[Path], options: StrainOptions, settings: Settings, output_directory: Path) -> str:
    """Compare all methods on the pair in `inputs`, write the report, and return its table."""
    if len(inputs) > 2:
        raise InvalidInputError(
            f"{len(inputs)} inputs were given. Give PRE and POST, or one file of frames.", code="too_many_files"
        )
    if not (options.target and options.background):
        raise InvalidInputError(
            "Contrast is measured between two windows. Give --target and --background, each as top,bottom,left,right.",
            code="contrast_window_required",
            field="background" if options.target else "target",
        )
    maps_by_name = compute_axial_strain_maps(inputs, options, load_all_models(settings))
    return compare_strain_maps(maps_by_name, options.target, options.background, output_directory)
