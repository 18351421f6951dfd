"""The classical measures: least-squares strain, contrast-to-noise ratio (CNR) and strain ratio."""

import cv2
import numpy as np

from sonokine.core.arrays import Array, Box, Float32, crop_window


def compute_least_squares_strain(displacement: Float32, window_samples: int) -> Float32:
    """Return the gradient of `displacement` along axis 0, as the slope of a line fitted over a sliding window.

    Args:
        displacement: Axial displacement in samples, shape (sample, line).
        window_samples: The window's length, at least 2; an even length is increased by 1.
    """
    radius = window_samples // 2
    offsets = np.arange(-radius, radius + 1, dtype=np.float32)[:, None]
    slope_kernel = offsets / np.square(offsets).sum()
    padded = np.pad(displacement, ((radius, radius), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(cv2.filter2D(padded, -1, slope_kernel)[radius:-radius], np.float32)


def compute_cnr_and_strain_ratio(target: Array, background: Array) -> tuple[Array, Array]:
    """Compute CNR and strain ratio as Tehrani et al. define them.

    Args:
        target: Strains in the target window, along the last axis.
        background: Strains in the background window, along the last axis; the other axes broadcast.

    Returns:
        CNR and strain ratio, each NaN or infinite where its denominator is 0.
    """
    target_mean = target.mean(-1)
    background_mean = background.mean(-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        cnr = np.sqrt(2 * (background_mean - target_mean) ** 2 / (target.var(-1) + background.var(-1)))
        return cnr, target_mean / background_mean


def compute_contrast_metrics(strain: Float32, target: Box, background: Box) -> dict[str, float | None]:
    """Compare two windows of a strain map.

    Args:
        strain: Shape (sample, line).
        target: The window in the inclusion, as (top, bottom, left, right).
        background: The window in the surrounding tissue.

    Returns:
        The summary's `cnr`, `strain_ratio`, `target_strain` and `background_strain`. A ratio whose denominator is 0
        is None.
    """
    target_strain = crop_window(strain, target, "target").astype(float).ravel()
    background_strain = crop_window(strain, background, "background").astype(float).ravel()
    cnr, strain_ratio = compute_cnr_and_strain_ratio(target_strain, background_strain)
    metrics = {
        "cnr": cnr,
        "strain_ratio": strain_ratio,
        "target_strain": target_strain.mean(),
        "background_strain": background_strain.mean(),
    }
    return {name: float(value) if np.isfinite(value) else None for name, value in metrics.items()}
