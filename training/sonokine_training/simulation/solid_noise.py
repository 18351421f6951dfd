"""Solid noise: a fixed, smooth, periodic random field in three dimensions that is cheap to evaluate on a plane."""

from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from sonokine.core.arrays import Array

TILE_SIDE = 192  # the period along x and y, in voxels
TILE_PLANE_COUNT = 128  # the period along z, in voxels
PADDED_SIDE = TILE_SIDE + 1  # the first voxel is repeated at the end, so that interpolation wraps
BLUR_SIGMA_VOXELS = 1.5
# Linear interpolation adds a sixth of a voxel squared to the variance of the blur.
VOXELS_PER_UNIT = (BLUR_SIGMA_VOXELS**2 + 1 / 6) ** 0.5
# Restores the variance that interpolation removes along the three axes.
INTERPOLATION_GAIN = (VOXELS_PER_UNIT / BLUR_SIGMA_VOXELS) ** 1.5
WRAP_MARGIN_VOXELS = 1e-3  # keeps a wrapped coordinate below the period after float32 rounding
# OpenCV interpolates four channels in half the time of two, so such a field stores the next plane beside each plane.
PAIRED_CHANNEL_COUNT = 2


@cache
def _build_tile(channel_count: int) -> Array:
    """Return one period of the field, with its planes stacked vertically in one image so that OpenCV can read it."""
    shape = (TILE_PLANE_COUNT, TILE_SIDE, TILE_SIDE, channel_count)
    noise = np.random.default_rng(channel_count).standard_normal(shape, np.float32)
    noise = ndimage.gaussian_filter(noise, BLUR_SIGMA_VOXELS, mode="wrap", axes=(0, 1, 2))
    noise = noise / noise.std() * INTERPOLATION_GAIN
    noise = np.pad(noise, ((0, 1), (0, 1), (0, 1), (0, 0)), "wrap")
    if channel_count == PAIRED_CHANNEL_COUNT:
        noise = np.concatenate([noise[:-1], noise[1:]], axis=-1)
    return noise.astype(np.float32).reshape(-1, *noise.shape[2:])


def _wrap_to_voxels(position: Array, period_voxels: int) -> Array:
    periods = np.asarray(position, np.float32) * np.float32(VOXELS_PER_UNIT / period_voxels)
    periods -= np.floor(periods)
    periods *= np.float32(period_voxels - WRAP_MARGIN_VOXELS)
    return periods


def evaluate_solid_noise(x: Array, y: Array, z: Array, channel_count: int = 1) -> Array:
    """Evaluate white noise that has been blurred by a Gaussian of sigma 1 and scaled to unit variance.

    The field is the same on every call. Add an offset to a coordinate to get an independent field.

    Args:
        x: First coordinate of each point, shape (row, column).
        y: Second coordinate, of the same shape.
        z: Third coordinate, of the same shape.
        channel_count: Number of independent fields, from 1 to 4.

    Returns:
        float32 values, shape (row, column) for one channel and otherwise (row, column, channel).
    """
    tile = _build_tile(channel_count)
    z_voxels = _wrap_to_voxels(z, TILE_PLANE_COUNT)
    plane_index = np.floor(z_voxels)
    column = _wrap_to_voxels(x, TILE_SIDE)
    row = _wrap_to_voxels(y, TILE_SIDE) + plane_index * PADDED_SIDE
    far_weight = z_voxels - plane_index
    planes: Array = cv2.remap(tile, column, row, cv2.INTER_LINEAR)
    far_plane: Array
    if channel_count == PAIRED_CHANNEL_COUNT:
        near_plane, far_plane = (plane.copy().view(np.float32) for plane in np.split(planes.view(np.complex64), 2, -1))
    else:
        near_plane, far_plane = planes, cv2.remap(tile, column, row + PADDED_SIDE, cv2.INTER_LINEAR)
    far_plane -= near_plane
    far_plane *= repeat_channels(far_weight, channel_count) if channel_count > 1 else far_weight
    far_plane += near_plane
    return far_plane


def repeat_channels(image: Array, channel_count: int) -> Array:
    """Copy a (row, column) image into each channel: NumPy broadcasts slowly over so short an axis."""
    return cv2.merge([image] * channel_count)
