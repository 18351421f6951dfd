"""Resample a 3D volume as Kaderdina et al. do: into a fan of up to 128 slices, 0.235° apart."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from sonokine.core.arrays import Array
from sonokine.core.errors import SetupError
from sonokine.core.geometry import compose_poses, create_fan_steps
from sonokine.core.sweep import Sweep
from sonokine.freehand.estimators.pairwise import PAIR_IMAGE_SIDE, resize_frame

MAX_SLICE_COUNT = 128
MIN_SLICE_COUNT = 17  # Training pairs are up to 3.5° apart.
SLICE_STEP_DEG = 0.235
DEFAULT_PIVOT_MM = -81.0  # 30.1° of their probe's sweep is 53.1 mm at the centre of a 40 mm image.
ROUNDING_TOLERANCE = 1e-6  # slices


def _compute_image_size_mm(volume: Sweep) -> tuple[float, float]:
    """Return the depth and the width of a slice."""
    if volume.pixel_mm is None:
        raise SetupError(
            f"{volume.name} {volume.missing_scale_reason}. Give pixel_mm in the manifest.",
            code="missing_scale",
            field="pixel_mm",
        )
    _, row_count, column_count = volume.frames.shape
    row_mm, column_mm = volume.pixel_mm
    return row_count * row_mm, column_count * column_mm


def _build_fan_sweep(volume: Sweep, slices: Iterable[Array], pivot_mm: float) -> Sweep:
    """Resize `slices` for the pair networks, and attach the poses of a fan about `pivot_mm`."""
    frames = np.stack([resize_frame(np.round(image).astype(np.uint8)) for image in slices])
    depth_mm, width_mm = _compute_image_size_mm(volume)
    tilts_rad = np.full(len(frames) - 1, np.radians(SLICE_STEP_DEG))
    steps = create_fan_steps(tilts_rad, pivot_mm, depth_mm)
    return replace(
        volume,
        frames=frames,
        pixel_mm=(depth_mm / PAIR_IMAGE_SIDE, width_mm / PAIR_IMAGE_SIDE),
        poses=compose_poses(steps, (depth_mm, width_mm)),
        pose_target="image",
        box=None,
    )


def _compute_slice_angles_deg(volume: Sweep, span_deg: float) -> Array:
    """Return the angles of the slices that fit in `span_deg`, symmetric about its middle."""
    slice_count = min(MAX_SLICE_COUNT, int(span_deg / SLICE_STEP_DEG + ROUNDING_TOLERANCE) + 1)
    if slice_count < MIN_SLICE_COUNT:
        raise SetupError(
            f"{volume.name} spans only {span_deg:.1f}°, and training needs "
            f"{(MIN_SLICE_COUNT - 1) * SLICE_STEP_DEG:.2f}°. Check its geometry in the manifest.",
            code="volume_span_too_small",
        )
    return (np.arange(slice_count) - (slice_count - 1) / 2) * SLICE_STEP_DEG


def resample_fan(volume: Sweep, span_deg: float, pivot_mm: float) -> Sweep:
    """Resample a fan of evenly spaced slices, by linear interpolation in angle.

    Args:
        volume: The slices, with the probe at the top.
        span_deg: The angle between the first slice and the last.
        pivot_mm: The depth of the fan's axis; negative above the image.

    Returns:
        Square frames of side PAIR_IMAGE_SIDE, SLICE_STEP_DEG apart, with their poses.
    """
    last_index = len(volume.frames) - 1
    span_fractions = _compute_slice_angles_deg(volume, span_deg) / span_deg + 0.5
    positions = (span_fractions * last_index).clip(0, last_index - ROUNDING_TOLERANCE)

    def interpolate_slice(position: float) -> Array:
        index = int(position)
        fraction = position % 1
        return volume.frames[index] * (1 - fraction) + volume.frames[index + 1] * fraction

    return _build_fan_sweep(volume, map(interpolate_slice, positions), pivot_mm)


def slice_cartesian(volume: Sweep, pivot_mm: float) -> Sweep:
    """Resample parallel slices into the widest fan that stays inside them.

    Args:
        volume: The slices, with the probe at the top.
        pivot_mm: The depth of the fan's axis, which lies in the plane of the middle slice; negative above the image.

    Returns:
        Square frames of side PAIR_IMAGE_SIDE, SLICE_STEP_DEG apart, with their poses.
    """
    slice_mm = volume.slice_mm
    if not slice_mm:
        raise SetupError(
            f"{volume.name} does not state the distance between its slices. Give slice_mm in the manifest.",
            code="missing_slice_spacing",
            field="slice_mm",
        )
    slice_count, row_count, column_count = volume.frames.shape
    depth_mm, _ = _compute_image_size_mm(volume)
    row_mm = depth_mm / row_count
    middle_index = (slice_count - 1) / 2
    radii_mm = np.arange(row_count)[:, None] * row_mm - pivot_mm
    span_deg = 2 * np.degrees(np.arcsin(min(1, middle_index * slice_mm / radii_mm.max())))

    def interpolate_slice(angle_rad: float) -> Array:
        slice_positions = middle_index + radii_mm * np.sin(angle_rad) / slice_mm
        row_positions = (radii_mm * np.cos(angle_rad) + pivot_mm) / row_mm
        coordinates = np.broadcast_arrays(slice_positions, row_positions, np.arange(column_count))
        return ndimage.map_coordinates(volume.frames, coordinates, float, order=1)

    angles_rad = np.radians(_compute_slice_angles_deg(volume, span_deg))
    return _build_fan_sweep(volume, map(interpolate_slice, angles_rad), pivot_mm)
