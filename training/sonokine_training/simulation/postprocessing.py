"""What a B-mode scanner does to echo power before a frame is saved. Images are (row, column)."""

import cv2
import numpy as np

from sonokine.core.arrays import MAX_GREY_LEVEL, Array
from sonokine_training.simulation.scanner import Scanner

POWER_DB_PER_LOG_UNIT = 4.343  # 10 / ln(10)
EPSILON = 1e-9

# OpenCV's kernel sizes are (width, height). The speckle filter smooths mostly along the layers.
SPECKLE_MEAN_KERNEL = (9, 5)
SPECKLE_MEAN_SIGMA_X = 2
SPECKLE_MEAN_SIGMA_Y = 0.9
SPECKLE_VARIANCE_KERNEL = (5, 5)
EDGE_VARIANCE_RATIO = 3  # smoothing is halved where the local variance is this multiple of its mean
SHARPENING_KERNEL = (1, 7)
CODEC_BLOCK_PX = 4


def _reduce_speckle(grey: Array, strength: float) -> Array:
    """Apply Lee's filter: flat regions lose their speckle, and edges stay."""
    local_mean = cv2.GaussianBlur(grey, SPECKLE_MEAN_KERNEL, SPECKLE_MEAN_SIGMA_X, sigmaY=SPECKLE_MEAN_SIGMA_Y)
    local_variance = cv2.blur((grey - local_mean) ** 2, SPECKLE_VARIANCE_KERNEL)
    edge_strength = local_variance / (EDGE_VARIANCE_RATIO * local_variance.mean() + EPSILON)
    return grey + (local_mean - grey) * strength / (1 + edge_strength)


def convert_power_to_grey(scanner: Scanner, power: Array, previous_grey: Array | None) -> Array:
    """Apply log compression, spatial filters and persistence.

    Args:
        scanner: The preset.
        power: Echo power; plain tissue is 1.
        previous_grey: This function's result for the previous frame; None for the first.

    Returns:
        Grey levels from 0 to 1.
    """
    grey_per_log_unit = np.float32(POWER_DB_PER_LOG_UNIT / scanner.dynamic_range_db)
    grey = np.clip(np.log(power + EPSILON) * grey_per_log_unit + scanner.tissue_grey, 0, 1)
    if scanner.smoothing_px:
        grey = cv2.GaussianBlur(grey, (0, 0), scanner.smoothing_px)
    if scanner.speckle_reduction:
        grey = _reduce_speckle(grey, scanner.speckle_reduction)
    if scanner.sharpening:
        axial_detail = grey - cv2.GaussianBlur(grey, SHARPENING_KERNEL, 0)
        grey = np.clip(grey + scanner.sharpening * axial_detail, 0, 1)
    if previous_grey is None:
        return grey
    return grey + (previous_grey - grey) * scanner.persistence


def _repeat_unchanged_blocks(frame: Array, previous_frame: Array, threshold: float) -> Array:
    pixel_change = cv2.absdiff(frame, previous_frame).astype(np.float32)
    scale = 1 / CODEC_BLOCK_PX
    block_change = cv2.resize(pixel_change, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    change = cv2.resize(block_change, frame.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return np.where(change < threshold, previous_frame, frame)


def encode_frame(scanner: Scanner, grey: Array, previous_frame: Array | None) -> Array:
    """Apply gamma, quantisation and lossy compression.

    Args:
        scanner: The preset.
        grey: Grey levels from 0 to 1.
        previous_frame: This function's result for the previous frame; None for the first.

    Returns:
        The uint8 frame as a user would decode it.
    """
    frame = np.asarray(MAX_GREY_LEVEL * cv2.pow(np.maximum(grey, 0), scanner.gamma) + 0.5, np.uint8)
    if scanner.jpeg_quality:
        _, jpeg = cv2.imencode(".jpg", frame, (cv2.IMWRITE_JPEG_QUALITY, scanner.jpeg_quality))
        frame = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    if previous_frame is not None and scanner.codec_skip_threshold:
        frame = _repeat_unchanged_blocks(frame, previous_frame, scanner.codec_skip_threshold)
    return frame
