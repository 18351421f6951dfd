"""A sweep's angle and out-of-plane translation against the frame index."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from PIL import Image

from sonokine.core.arrays import Array
from sonokine.core.results import LOW_CONFIDENCE, Trajectory
from sonokine.io.plots.figure import (
    BOTTOM_MARGIN_PX,
    LEFT_MARGIN_PX,
    TOP_MARGIN_PX,
    WARNING_COLOUR,
    PlotFigure,
    Rectangle,
)

CURVE_COLOUR = "#1565c0"
INTERVAL_COLOUR = "#d5e5f7"

CHART_WIDTH_PX = 760
RIGHT_MARGIN_PX = 32
ANGLE_AREA = Rectangle(LEFT_MARGIN_PX, TOP_MARGIN_PX, CHART_WIDTH_PX, 300)
TRANSLATION_AREA = ANGLE_AREA._replace(top=ANGLE_AREA.top + ANGLE_AREA.height + TOP_MARGIN_PX, height=170)
# A chart extends beyond its data by a fraction of their range, and by a fixed amount so that a flat curve has a scale.
RELATIVE_PADDING = 0.05
ABSOLUTE_PADDING = 0.1


def draw_trajectory(trajectory: Trajectory) -> Image.Image:
    """Draw the angle above the translation, each with its 90 % interval. Steps of low confidence are red."""
    plot = PlotFigure(
        width=LEFT_MARGIN_PX + CHART_WIDTH_PX + RIGHT_MARGIN_PX,
        height=TRANSLATION_AREA.top + TRANSLATION_AREA.height + BOTTOM_MARGIN_PX,
        caption=_format_caption(trajectory),
        warnings=trajectory.warnings,
    )

    angle_axes = plot.add_axes(ANGLE_AREA, "Probe angle", y_label="Angle (°)", has_grid=True)
    angle_axes.tick_params(labelbottom=False)
    _draw_interval(angle_axes, trajectory, trajectory.angle_deg, trajectory.extent_interval_deg)
    _draw_curve(angle_axes, trajectory, trajectory.angle_deg)

    translation_axes = plot.add_axes(
        TRANSLATION_AREA, "Out-of-plane travel of the image centre", "Frame", "Travel (mm)", has_grid=True
    )
    _draw_interval(translation_axes, trajectory, trajectory.travel_mm, trajectory.travel_interval_mm)
    _draw_curve(translation_axes, trajectory, trajectory.travel_mm)
    return plot.render_image()


def _format_caption(trajectory: Trajectory) -> str:
    low_deg, high_deg = trajectory.extent_interval_deg
    calibration = "calibrated" if trajectory.calibrated else "not calibrated"
    return (
        f"Extent {trajectory.extent_deg:.1f}° (90 % interval {low_deg:.1f} to {high_deg:.1f}°, shaded), "
        f"travel {np.ptp(trajectory.travel_mm):.1f} mm, {calibration}. Red: low confidence."
    )


def _draw_interval(axes: Axes, trajectory: Trajectory, values: Array, interval: tuple[float, float]) -> None:
    """Shade about `values` the interval of their span. Its errors accumulate with the travel."""
    progress = trajectory.travel_mm / (np.ptp(trajectory.travel_mm) or 1)
    if values @ progress < 0:
        progress = -progress
    lower, upper = values + np.outer(np.subtract(interval, np.ptp(values)), progress)
    axes.fill_between(trajectory.frames, lower, upper, color=INTERVAL_COLOUR, linewidth=0)


def _draw_curve(axes: Axes, trajectory: Trajectory, values: Array) -> None:
    """Draw one value for each frame, and fit the limits to everything in `axes`."""
    axes.plot(trajectory.frames, values, color=CURVE_COLOUR, linewidth=2.5)
    points = np.column_stack([trajectory.frames, values])
    low_confidence_steps = np.flatnonzero(trajectory.confidence < LOW_CONFIDENCE)
    segments = [points[step : step + 2] for step in low_confidence_steps]
    axes.add_collection(LineCollection(segments, colors=WARNING_COLOUR, linewidths=3.5, capstyle="round", zorder=3))

    padding = RELATIVE_PADDING * axes.dataLim.height + ABSOLUTE_PADDING
    axes.set_ylim(axes.dataLim.ymin - padding, axes.dataLim.ymax + padding)
    axes.set_xlim(trajectory.frames[0], trajectory.frames[-1])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
