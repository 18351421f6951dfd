"""Select the limits of the colour scale on which each map is drawn."""

import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.elastography.bmode import BMODE_MAP_NAME
from sonokine.elastography.motion import ROWS_PER_POINT, Motion

POINTS_PER_AXIS = 72  # the maps are sampled on a regular subset
MIN_CONFIDENCE = 0.5
MIN_CONFIDENT_FRACTION = 0.05  # with fewer confident points, all points are used
POINTS_PER_OUTLIER = 300  # one point in this many is excluded at each end of the range
# A narrower scale would show the noise in uniform tissue as contrast.
MIN_RELATIVE_WIDTH = 0.3  # relative to |lower limit + upper limit|
MIN_WIDTH = 1e-3
MIN_MODULUS_FACTOR = 1.5  # to each side of the median
UNIT_INTERVAL_SUFFIXES = ("confidence", "correlation")  # these maps are drawn from 0 to 1


def compute_colour_ranges(maps: dict[str, Float32], motion: Motion) -> dict[str, tuple[float, float]]:
    """Return the (lower, upper) limit of each map but the B-mode, covering its values where confidence is high.

    Args:
        maps: Maps of one shape, (sample, line), by name.
        motion: The motion that they were computed from.
    """
    sample_count, line_count = next(iter(maps.values())).shape
    point_indices = _select_confident_points(motion, sample_count, line_count)
    return {
        name: (0.0, 1.0) if name.endswith(UNIT_INTERVAL_SUFFIXES) else _compute_range(values.take(point_indices))
        for name, values in maps.items()
        if name != BMODE_MAP_NAME
    }


def compute_modulus_range(modulus: Float32, confidence: Float32) -> tuple[float, float]:
    """Return the limits of a logarithmic scale that covers `modulus` where `confidence`, of the same shape, is high."""
    subset = tuple(slice(None, None, max(1, size // POINTS_PER_AXIS)) for size in modulus.shape)
    is_confident = confidence[subset] > MIN_CONFIDENCE
    values = modulus[subset][is_confident] if is_confident.mean() >= MIN_CONFIDENT_FRACTION else modulus[subset]
    lower, median, upper = np.quantile(values, (1 / POINTS_PER_OUTLIER, 0.5, 1 - 1 / POINTS_PER_OUTLIER)).tolist()
    return min(lower, median / MIN_MODULUS_FACTOR), max(upper, median * MIN_MODULUS_FACTOR)


def _select_confident_points(motion: Motion, sample_count: int, line_count: int) -> Array:
    """Return flat indices into a map of shape (sample_count, line_count)."""
    grid = motion.grid
    samples = np.linspace(0, sample_count - 1, POINTS_PER_AXIS).astype(int)
    lines = np.linspace(0, line_count - 1, POINTS_PER_AXIS).astype(int)
    motion_rows_per_sample = grid.frame_shape[0] / sample_count / grid.samples_per_row / ROWS_PER_POINT
    motion_rows = (samples * motion_rows_per_sample).astype(int)
    motion_columns = lines * grid.column_count // line_count
    is_confident = motion.confidence[np.ix_(motion_rows, motion_columns)] > MIN_CONFIDENCE
    point_indices = samples[:, None] * line_count + lines
    if is_confident.mean() < MIN_CONFIDENT_FRACTION:
        return point_indices.ravel()
    return point_indices[is_confident]


def _compute_range(values: Float32) -> tuple[float, float]:
    sorted_values = np.sort(values)
    outlier_count = len(values) // POINTS_PER_OUTLIER
    lower = float(sorted_values[outlier_count])
    upper = float(sorted_values[-1 - outlier_count])
    min_width = max(MIN_RELATIVE_WIDTH * abs(lower + upper), MIN_WIDTH)
    margin = max(0.0, min_width - (upper - lower)) / 2
    return lower - margin, upper + margin
