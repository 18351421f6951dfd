"""Farnebäck's optical flow for a batch on any device. It reproduces the OpenCV call that serves the flow network.

OpenCV takes 3.6 ms of a core for a pair, in which a GPU trains on hundreds. Each frame is approximated around every
pixel by a quadratic, x'Ax + b'x + c. A shift d changes b by -2Ad, which is solved for d by least squares in a window.
"""

from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from sonokine.freehand.estimators.pairwise import (
    FLOW_ITERATION_COUNT,
    FLOW_POLYNOMIAL_RADIUS,
    FLOW_POLYNOMIAL_SIGMA,
    FLOW_WINDOW_SIDE,
)
from sonokine_training.networks.layers import warp_image

# These are OpenCV's own choices, for frames of 128×128.
PYRAMID_BLURS = {4: (9, 1.5), 2: (3, 0.5), 1: (3, 0.0)}  # a Gaussian's side and sigma, by downsampling factor
BORDER_WEIGHTS = (0.14, 0.14, 0.4472, 0.4472, 0.4472)
DETERMINANT_FLOOR = 1e-3


@cache
def _create_blur_kernel(factor: int, device: torch.device) -> Tensor:
    taps = cv2.getGaussianKernel(*PYRAMID_BLURS[factor])
    return torch.tensor(taps @ taps.T, dtype=torch.float32, device=device)[None, None]


@cache
def _create_expansion_kernels(device: torch.device) -> Tensor:
    """Return the filters of a weighted least-squares fit that give b_x, b_y, A_xx, A_yy and A_xy."""
    side = 2 * FLOW_POLYNOMIAL_RADIUS + 1
    y, x = np.indices((side, side)).reshape(2, -1) - FLOW_POLYNOMIAL_RADIUS
    basis = np.stack([x, y, x * x, y * y, 2 * x * y, np.ones_like(x)])
    weighted_basis = basis * np.exp(-(x * x + y * y) / (2 * FLOW_POLYNOMIAL_SIGMA**2))
    kernels = np.linalg.solve(weighted_basis @ basis.T, weighted_basis)[:-1]
    return torch.tensor(kernels, dtype=torch.float32, device=device).view(-1, 1, side, side)


@cache
def _create_border_weights(side: int, device: torch.device) -> Tensor:
    weights = [*BORDER_WEIGHTS, *[1.0] * (side - 2 * len(BORDER_WEIGHTS)), *reversed(BORDER_WEIGHTS)]
    return torch.tensor(np.outer(weights, weights), dtype=torch.float32, device=device)


@cache
def _create_window_matrix(side: int, device: torch.device) -> Tensor:
    """Return the matrix that averages a vector over the window, repeating its ends."""
    return torch.from_numpy(
        cv2.blur(np.eye(side, dtype=np.float32), (1, FLOW_WINDOW_SIDE), borderType=cv2.BORDER_REPLICATE)
    ).to(device)


def _expand_polynomials(frames: Tensor, factor: int) -> Tensor:
    """Downsample `frames`, shape (frame, 1, side, side), and return their five coefficients as channels."""
    kernel = _create_blur_kernel(factor, frames.device)
    blurred = F.conv2d(F.pad(frames, (kernel.shape[-1] // 2,) * 4, "reflect"), kernel)
    downsampled = F.interpolate(blurred, scale_factor=1 / factor, mode="bilinear")
    padded = F.pad(downsampled, (FLOW_POLYNOMIAL_RADIUS,) * 4, "replicate")
    return F.conv2d(padded, _create_expansion_kernels(frames.device))


def _update_flow(first: Tensor, second: Tensor, flow: Tensor) -> Tensor:
    """Return the flow that best explains the coefficients `first` and `second`, linearized at `flow`."""
    side = flow.shape[-1]
    flow_x, flow_y = flow.split(1, 1)
    indices = torch.arange(side, device=flow.device)
    positions = torch.cat([flow_x + indices, flow_y + indices[:, None]], 1)
    is_inside = ((positions >= 0) & (positions < side - 1)).all(1, keepdim=True)
    warped = warp_image(second, flow_y, flow_x)
    half_weights = _create_border_weights(side, flow.device) / 2
    change_x, change_y = (half_weights * (first[:, :2] - warped[:, :2] * is_inside)).split(1, 1)
    xx, yy, xy = (half_weights * (first[:, 2:] + torch.where(is_inside, warped[:, 2:], first[:, 2:]))).split(1, 1)
    change_x = change_x + xx * flow_x + xy * flow_y
    change_y = change_y + xy * flow_x + yy * flow_y

    normal_matrix = [xx * xx + xy * xy, yy * yy + xy * xy, (xx + yy) * xy]
    right_side = [xx * change_x + xy * change_y, xy * change_x + yy * change_y]
    window = _create_window_matrix(side, flow.device)
    g_xx, g_yy, g_xy, h_x, h_y = (window @ torch.cat(normal_matrix + right_side, 1) @ window.T).split(1, 1)
    determinant = g_xx * g_yy - g_xy * g_xy + DETERMINANT_FLOOR
    return torch.cat([g_yy * h_x - g_xy * h_y, g_xx * h_y - g_xy * h_x], 1) / determinant


def compute_farneback_flow(pairs: Tensor) -> Tensor:
    """Return the flow from each first frame to its second. Call it outside autocast.

    Args:
        pairs: Grey levels from 0 to 255, float32 of shape (pair, 2, 128, 128).

    Returns:
        The x and y components in pixels, shape (pair, 2, 128, 128).
    """
    frames = pairs.transpose(0, 1).flatten(0, 1)[:, None]
    flow = None
    for factor in PYRAMID_BLURS:
        first, second = _expand_polynomials(frames, factor).chunk(2)
        if flow is None:
            flow = torch.zeros_like(first[:, :2])
        else:
            flow = 2 * F.interpolate(flow, scale_factor=2.0, mode="bilinear")
        for _ in range(FLOW_ITERATION_COUNT):
            flow = _update_flow(first, second, flow)
    assert flow is not None
    return flow
