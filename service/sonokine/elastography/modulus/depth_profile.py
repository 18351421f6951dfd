"""The apparent change of stiffness with depth, which a 2D model cannot explain.

A probe is narrow in elevation, so its load spreads out of the image plane, and uniform tissue seems to stiffen with
depth. Just beneath the probe, tissue is confined, and seems stiff too. Both effects are smooth in depth and common to
all lines, which distinguishes them from layers, which have edges, and from inclusions, which are local.
"""

import numpy as np
from scipy import interpolate, ndimage

from sonokine.core.arrays import Array

SLOPE_QUANTILES = (0.25, 0.5, 0.75)  # a row has a common slope if the outer two have the same sign
MEDIAN_WINDOW_FRACTION = 0.2  # of the depth; a running median over this rejects the edges of layers
MIN_LOG_RANGE = 0.2  # a weaker profile is within the error of the 2D model on simulated phantoms
DOMINANT_LOG_RANGE = 0.6  # heterogeneous tissue reaches half of this by chance
SPLINE_DEGREE = 2
KNOT_COUNT = 5
KNOT_DEPTH_EXPONENT = 0.6  # below 1, so that the knots are denser near the probe


def detect_depth_profile(log_modulus: Array, confidence: Array) -> Array | None:
    """Return the smooth profile that all columns of `log_modulus` share, shape (row,), or None if it is negligible.

    Args:
        log_modulus: The apparent log modulus, shape (row, column).
        confidence: Each element's confidence, above 0; the same shape.
    """
    slopes = np.diff(log_modulus, axis=0)
    weights = np.minimum(confidence[1:], confidence[:-1])
    lower, median, upper = np.quantile(slopes, SLOPE_QUANTILES, axis=1, weights=weights, method="inverted_cdf")
    common_slope = np.where(lower * upper > 0, median, 0)
    window_rows = 2 * round(MEDIAN_WINDOW_FRACTION * len(slopes) / 2) + 1
    smooth_slope = ndimage.median_filter(common_slope, window_rows, mode="reflect")
    profile = np.cumulative_sum(smooth_slope, include_initial=True)
    profile -= profile.mean()
    remainder = log_modulus - profile[:, None]
    heterogeneity = np.median(np.abs(remainder - np.median(remainder)))
    min_range = MIN_LOG_RANGE if profile.std() > heterogeneity else DOMINANT_LOG_RANGE
    return profile if np.ptp(profile) > min_range else None


def create_profile_basis(row_count: int) -> Array:
    """Return orthonormal smooth functions of depth with zero mean, shape (row, function)."""
    depth = (np.arange(row_count) + 0.5) / row_count
    knots = np.pad(np.linspace(0, 1, KNOT_COUNT), SPLINE_DEGREE, "edge")
    splines = interpolate.BSpline.design_matrix(depth**KNOT_DEPTH_EXPONENT, knots, SPLINE_DEGREE).toarray()
    basis, _, _ = np.linalg.svd(splines - splines.mean(0), full_matrices=False)
    return np.asarray(basis[:, :-1])  # the splines sum to 1, so removing their means removes one dimension
