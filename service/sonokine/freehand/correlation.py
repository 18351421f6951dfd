"""The correlation between registered frames, by patch and by lag: the main input of the default sweep network."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.parallel import parallel_map
from sonokine.freehand.filter_bank import (
    DEPTH_BAND_COUNT,
    FILTER_ROW_STRIDES,
    PATCH_COLUMN_COUNT,
    PATCH_GRID_SHAPE,
    FilterResponses,
)
from sonokine.freehand.kernels import OPENCV_KERNELS, Kernels, Tensor
from sonokine.freehand.registration import RIGID_MOTION, accumulate_motion, register_frames, warp_frames

LAGS = (1, 2, 3, 5, 8, 13, 22)  # frames
MAX_LAG = LAGS[-1]
PATCH_COUNT = DEPTH_BAND_COUNT * PATCH_COLUMN_COUNT
IN_PLANE_COMPONENT_COUNT = 3  # lateral and axial translation, and roll
FRAMES_PER_CHUNK = 54  # aligned to one reference frame; a drifting probe would leave a longer chunk's field of view
ENERGY_FLOOR = 1e-3  # gives an empty patch a correlation of 0
DECAY_EXPONENT = 0.7  # for extrapolation, the log correlation is taken as proportional to the lag to this power


def compute_step_features(responses: FilterResponses) -> tuple[dict[str, Float32], Array]:
    """Compute the default network's inputs for a sweep, in training and in serving.

    Returns:
        The tensors that `build_feature_inputs` describes; and the motion of the image, shape (step, 5), as
        `sonokine.freehand.registration` defines it.
    """
    motion = register_frames(responses)
    transforms = accumulate_motion(motion, responses.size_mm)
    lags = select_feature_lags(len(transforms))
    correlations = _correlate_responses(
        responses.filtered, FILTER_ROW_STRIDES, transforms, np.arange(len(transforms)), lags
    )
    return assemble_features(responses, motion, correlations), motion


def assemble_features(responses: FilterResponses, motion: Array, correlations: Float32) -> dict[str, Float32]:
    """Return the tensors that `build_feature_inputs` describes.

    Args:
        responses: The filtered sweep.
        motion: The motion of the image, shape (step, 5).
        correlations: Each frame's with later ones, shape (frame, filter, lag, patch), at the lags that
            `select_feature_lags` returns.
    """
    step_count = len(motion)
    channels = []
    for lag_index, lag in enumerate(LAGS):
        if lag > step_count:  # the decay is continued from the longest lag that the sweep has
            longest = correlations[:1, :, -1].clip(1e-3, 1) ** (lag / step_count) ** DECAY_EXPONENT
            channels.append(longest.repeat(step_count, axis=0))
        else:  # each step takes the pair of frames that is most nearly centred on it
            first_frames = np.arange(step_count) - (lag - 1) // 2
            channels.append(correlations[first_frames.clip(0, step_count - lag), :, lag_index])

    depth_mm, width_mm = responses.size_mm
    return build_feature_inputs(
        correlation=np.stack(channels, axis=2).reshape(step_count, -1, *PATCH_GRID_SHAPE),
        appearance=(responses.appearance[1:] + responses.appearance[:-1]) / 2,
        in_plane=-motion[:, RIGID_MOTION] * (width_mm, depth_mm, 1),  # the probe moves opposite to the image
        size_mm=responses.size_mm,
    )


def select_feature_lags(frame_count: int) -> list[int]:
    """Return those of `LAGS` that fit a sweep; if some do not, the last is the longest that does."""
    return sorted({min(lag, frame_count - 1) for lag in LAGS})


def build_feature_inputs(
    correlation: Array, appearance: Array, in_plane: Array, size_mm: tuple[float, float]
) -> dict[str, Float32]:
    """Return a sweep's features as float32 tensors, by their ONNX names and in the network's order.

    Args:
        correlation: Shape (step, channel, band, column); the channels run over filters, and within each over `LAGS`.
        appearance: Shape (step, channel, band, column), with the channels of `sonokine.freehand.filter_bank`.
        in_plane: The probe's lateral and axial translation in millimetres and its roll in radians, shape (step, 3).
        size_mm: The depth and width of the image.
    """
    inputs = {"correlation": correlation, "appearance": appearance, "in_plane": in_plane, "size_mm": np.array(size_mm)}
    return {name: values.astype(np.float32) for name, values in inputs.items()}


def select_adjacent_correlation(correlation: Array) -> Array:
    """Return the lag-1 channels of the `correlation` input, shape (step, filter, band, column)."""
    return correlation[:, :: len(LAGS)]


def compute_patch_correlations(images: Float32, transforms: Array, frame_indices: Array, max_lag: int) -> Float32:
    """Correlate each patch of the selected frames with the same tissue in later selected frames.

    Args:
        images: One filter's response, shape (frame, side, side).
        transforms: The result of `accumulate_motion`, shape (frame, 3, 3).
        frame_indices: The frames to compare, shape (selected,).
        max_lag: The largest distance within `frame_indices` at which to compare them.

    Returns:
        Shape (selected, max_lag + 1, band, column). Entry [i, lag] compares `frame_indices[i]` with
        `frame_indices[i + lag]`, and is NaN where the latter does not exist.
    """
    correlations = _correlate_responses([images], [1], transforms, frame_indices, range(max_lag + 1))
    return correlations.reshape(len(frame_indices), max_lag + 1, *PATCH_GRID_SHAPE)


def split_windows(frame_count: int, max_lag: int) -> list[range]:
    """Return the overlapping ranges of frames that are each aligned to their middle frame.

    Every pair of frames at most `max_lag` apart lies within one range.
    """
    starts = range(0, max(1, frame_count - max_lag), FRAMES_PER_CHUNK)
    return [range(start, min(start + FRAMES_PER_CHUNK + max_lag, frame_count)) for start in starts]


def correlate_aligned_frames(aligned: Tensor, lags: Sequence[int], kernels: Kernels) -> list[Tensor]:
    """Return, for each lag, the normalised correlation of each frame with a later one, shape (patch, frame - lag).

    Args:
        aligned: One filter's response, warped to a common reference, shape (frame, row, column).
        lags: Each is less than the number of frames.
        kernels: The implementation of the primitives.
    """
    frame_count = int(aligned.shape[0])
    energy, *products = kernels.multiply_patches(aligned, PATCH_GRID_SHAPE, [0, *lags])
    norms = (energy + ENERGY_FLOOR) ** 0.5
    return [
        values / (norms[:, : frame_count - lag] * norms[:, lag:]) for lag, values in zip(lags, products, strict=True)
    ]


def _correlate_responses(
    filtered: Sequence[Float32],
    row_strides: Sequence[int],
    transforms: Array,
    frame_indices: Array,
    lags: Sequence[int],
) -> Float32:
    """Return the correlations at the ascending `lags`, shape (selected, filter, lag, patch); NaN beyond the last."""
    correlations = np.full((len(frame_indices), len(filtered), len(lags), PATCH_COUNT), np.nan, np.float32)
    windows = split_windows(len(frame_indices), lags[-1])

    @cache
    def compute_alignment(window: range) -> tuple[Array, Array]:
        indices = frame_indices[window.start : window.stop]
        return indices, transforms[indices] @ np.linalg.inv(transforms[indices[len(indices) // 2]])

    def correlate_window(window: range, filter_index: int) -> None:
        aligned = warp_frames(filtered[filter_index], *compute_alignment(window), row_strides[filter_index])
        fitting_lags = [lag for lag in lags if lag < len(window)]
        output = correlations[window.start : None if window is windows[-1] else window.start + FRAMES_PER_CHUNK]
        for lag_index, values in enumerate(correlate_aligned_frames(aligned, fitting_lags, OPENCV_KERNELS)):
            output[: values.shape[1], filter_index, lag_index] = values.T[: len(output)]

    # In this order, the short calls of the coarse filters run beside the long ones of the fine filter, and so rarely
    # compete for the GIL.
    parallel_map(correlate_window, *zip(*product(windows, range(len(filtered))), strict=True))
    return correlations
