"""Run a strain model of any architecture on a pair of frames."""

import numpy as np

from sonokine.core.arrays import Float32
from sonokine.core.timing import time_stage
from sonokine.elastography.demodulation import compute_valid_mask
from sonokine.elastography.estimators import ESTIMATORS
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.motion import Motion
from sonokine.inference.session import Model

__all__ = ["PreparedFrame", "estimate_motion"]

PRECHECK_STRIDE = 16  # comparing this subset of rows first rejects most different frames cheaply


def estimate_motion(first: PreparedFrame, second: PreparedFrame, model: Model, backward: bool = False) -> list[Motion]:
    """Estimate the motion between two frames. Identical frames give exactly zero, without running the model.

    Args:
        first: The reference frame.
        second: The deformed frame, on the same grid.
        model: A strain model.
        backward: Whether to also estimate the motion from `second` to `first`.

    Returns:
        The forward motion, followed by the backward motion if it was requested.
    """
    grid = first.band.grid
    with time_stage("prepare"):
        valid_mask = compute_valid_mask(first.rf, second.rf, grid)
    if _are_identical(first.rf, second.rf):
        stationary = Motion.create_stationary(grid, valid_mask)
        return [stationary, stationary] if backward else [stationary]
    return ESTIMATORS[model.card.arch].estimate_motion(first, second, valid_mask, model, backward=backward)


def _are_identical(first: Float32, second: Float32) -> bool:
    return np.array_equal(first[::PRECHECK_STRIDE], second[::PRECHECK_STRIDE]) and np.array_equal(first, second)
