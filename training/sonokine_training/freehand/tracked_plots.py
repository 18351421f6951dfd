"""The plots of `sonokine evaluate sweeps`. Sweeps are numbered, since a file's name may identify a patient."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sonokine_training.freehand.tracked_metrics import MotionComparison, SweepComparison

MAX_PLOTTED_SWEEPS = 24
PANELS_PER_ROW = 4
PANEL_SIZE_INCHES = (3.3, 2.5)
DOTS_PER_INCH = 90

type Comparisons = dict[str, dict[int, SweepComparison]]  # by the model's name, then by the sweep's number


def plot_trajectories(comparisons: Comparisons, path: Path) -> None:
    """Plot the cumulative angle of each fan or roll, and the travel of each slide, for the first sweeps."""
    reference = next(iter(comparisons.values()))
    numbers = list(reference)[:MAX_PLOTTED_SWEEPS]
    row_count = math.ceil(len(numbers) / PANELS_PER_ROW)
    column_count = min(len(numbers), PANELS_PER_ROW)
    panel_width, panel_height = PANEL_SIZE_INCHES
    figure = Figure((max(column_count, 2) * panel_width, row_count * panel_height + 0.6), layout="constrained")
    for panel_number, number in enumerate(numbers, 1):
        axes = figure.add_subplot(row_count, column_count, panel_number)
        rotates = reference[number].rotates
        motions = {
            name: by_sweep[number].angle if rotates else by_sweep[number].travel
            for name, by_sweep in comparisons.items()
        }
        axes.plot(next(iter(motions.values())).truth, color="black", linewidth=2, label="tracker")
        for name, motion in motions.items():
            axes.plot(motion.estimate, linewidth=1.2, label=name)
        axes.set(title=f"Sweep {number}", xlabel="frame", ylabel="angle (°)" if rotates else "travel (mm)")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=max(column_count, 2), frameon=False)
    figure.savefig(path, dpi=DOTS_PER_INCH)


def _plot_extents(axes: Axes, motions: list[MotionComparison], colour: str, name: str) -> None:
    true_extents = [motion.true_extent for motion in motions]
    lower, upper = np.transpose([motion.interval for motion in motions])
    axes.vlines(true_extents, lower, upper, color=colour, alpha=0.35)
    axes.plot(true_extents, [np.ptp(motion.estimate) for motion in motions], "o", color=colour, ms=4, label=name)


def plot_summary(comparisons: Comparisons, path: Path) -> None:
    """Plot every sweep's extents with their intervals, and its global pixel error."""
    figure = Figure((13, 4.4), layout="constrained")
    angle_axes, travel_axes, error_axes = figure.subplots(1, 3)
    for index, (name, by_sweep) in enumerate(comparisons.items()):
        colour = f"C{index}"
        _plot_extents(angle_axes, [comparison.angle for comparison in by_sweep.values()], colour, name)
        _plot_extents(travel_axes, [comparison.travel for comparison in by_sweep.values()], colour, name)
        errors_mm = [comparison.metrics["global_pixel_error_mm"] for comparison in by_sweep.values()]
        error_axes.plot(list(by_sweep), errors_mm, "o", color=colour, ms=4)
    for axes, quantity, unit in ((angle_axes, "Angle", "°"), (travel_axes, "Travel", "mm")):
        axes.axline((0, 0), slope=1, color="black", linestyle=":", linewidth=1)
        axes.set(title=f"{quantity}: extent and 90 % interval", xlabel=f"true ({unit})", ylabel=f"estimated ({unit})")
    error_axes.set(title="Global pixel error", xlabel="sweep", ylabel="mm", ylim=(0, None))
    error_axes.locator_params("x", integer=True)
    angle_axes.legend(frameon=False)
    figure.savefig(path, dpi=DOTS_PER_INCH)
