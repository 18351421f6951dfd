"""Resample posed frames onto a voxel grid, and interpolate between them so that the volume has no holes.

A plane is a 3×3 matrix that maps a frame's (column, row, 1) to (x, y, z), in millimetres or in voxels.
"""

from collections.abc import Iterable, Iterator
from itertools import batched, chain
from typing import NamedTuple

import cv2
import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array, make_index_grid
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.parallel import iterate_parallel, parallel_map
from sonokine.core.results import Voxels
from sonokine.core.timing import declare_large_job

DEFAULT_LONGEST_SIDE = 320  # voxels, unless the pixels are coarser
MAX_GAP_MM = 15  # frames further apart are not interpolated: the tracker jumped, or the probe was lifted
MAX_PLANE_SPACING = 1.2  # voxels
MIN_PIXEL_AREA_FRACTION = 0.2  # of the area that a pixel's side lengths imply
MIN_VOXEL_WEIGHT = 0.1  # a voxel with less total weight is outside the swept space
VOXEL_SIZE_MARGIN = 1.05  # keeps a suggested voxel size sufficient after rounding
PIXELS_PER_BATCH = 500_000  # of the planes of one task on a thread
OTHER_AXES = np.array([(1, 2), (0, 2), (0, 1)])


class _Footprint(NamedTuple):
    """A plane's position in the grid, seen along the grid axis nearest to its normal.

    Attributes:
        normal_axis: That axis: 0, 1 or 2 for x, y or z. The other two, in order, are u and v.
        start: The (u, v) at which the bounding box of the image starts.
        size: The box's size along u and v.
        image_to_box: The map from the image's (column, row, 1) to (u, v) in the box, shape (2, 3).
        height_coefficients: The map from the box's (u, v, 1) to the plane's position along the normal axis.
    """

    normal_axis: int
    start: list[int]
    size: list[int]
    image_to_box: Array
    height_coefficients: list[float]


class _Projection(NamedTuple):
    """An image's contribution to the flattened grid: each sample adds to one voxel, and to that `stride` further."""

    lower_indices: Array
    stride: int
    lower_parts: Array
    upper_parts: Array


def compound_frames(
    frames: Iterable[Array], mask: Array, pixels_to_mm: Array, axes: Array, voxel_mm: float | None
) -> Voxels:
    """Average posed frames into a volume.

    Args:
        frames: Grey levels, uint8, each of shape (row, column).
        mask: The pixels that hold data, such as a sector: Boolean, shape (row, column).
        pixels_to_mm: Each frame's plane in millimetres, shape (frame, 3, 3).
        axes: An orthonormal matrix whose columns are the directions of the grid's x, y and z.
        voxel_mm: The side of a voxel, or None to derive it from the pixel size and the size of the volume.

    Raises:
        InvalidInputError: If a plane is degenerate.
        TooLargeError: If the volume would have too many voxels.
    """
    planes_mm = axes.T @ pixels_to_mm
    pixel_mm = np.linalg.norm(planes_mm[0, :, :2], axis=0)  # along x (columns), then y (rows)
    _check_planes(planes_mm, pixel_mm)
    corners_mm = planes_mm @ _get_corner_points(mask.shape)
    origin_mm = corners_mm.min(axis=(0, 2))
    span_mm = np.ptp(corners_mm, axis=(0, 2))
    voxel_mm = voxel_mm or round(float(max(pixel_mm.max(), span_mm.max() / DEFAULT_LONGEST_SIDE)), 4)
    grid_shape = _compute_grid_shape(span_mm, voxel_mm)

    # Pixels finer than a voxel are averaged first, so that all of them contribute.
    frame_size = np.array(mask.shape[::-1])
    resized_size = np.maximum(2, np.round(frame_size * np.minimum(pixel_mm / voxel_mm, 1))).astype(int)
    images = (_resize_image(frame * mask, resized_size) for frame in frames)
    weights = _resize_image(mask.astype(np.float32), resized_size)
    planes = (planes_mm - np.outer(origin_mm, (0, 0, 1))) / voxel_mm
    planes = planes @ _build_resize_matrix(frame_size, resized_size)

    gaps = _measure_gaps_mm(planes, corners_mm)
    interval_counts = np.where(gaps < MAX_GAP_MM, np.ceil(gaps / (MAX_PLANE_SPACING * voxel_mm)), 1).astype(int)
    fractions = [np.arange(1, count) / count for count in interval_counts]
    all_planes = np.array(list(_insert_blends(iter(planes), fractions)))
    footprints = _locate_footprints(all_planes, weights.shape, grid_shape[::-1])
    placed_images = zip(_insert_blends(images, fractions), footprints, strict=True)
    batches = batched(placed_images, max(1, PIXELS_PER_BATCH // weights.size), strict=False)

    # Values are summed in the real part and weights in the imaginary part, so that one pass adds both.
    accumulator: Array = np.zeros(grid_shape, np.complex64)
    flat_accumulator = accumulator.reshape(-1)

    def project_batch(batch: Iterable[tuple[Array, _Footprint]]) -> list[_Projection]:
        return [_project_image(accumulator.shape, image, weights, footprint) for image, footprint in batch]

    for projection in chain.from_iterable(iterate_parallel(project_batch, batches)):
        np.add.at(flat_accumulator, projection.lower_indices, projection.lower_parts)
        np.add.at(flat_accumulator[projection.stride :], projection.lower_indices, projection.upper_parts)
    values = np.stack(parallel_map(_compute_grey_levels, accumulator))  # by slice, to save memory
    return Voxels(values, voxel_mm, axes @ origin_mm, axes)


def _get_corner_points(shape: tuple[int, ...]) -> Array:
    """Return (column, row, 1) of the corner pixels of an image of `shape`, as the columns of a 3×4 matrix."""
    row_count, column_count = shape
    return np.array([[x, y, 1] for x in (0, column_count - 1) for y in (0, row_count - 1)], float).T


def _compute_normals(planes: Array) -> Array:
    """Return the normal of each plane, shape (..., 3). Its length is the area of a pixel."""
    return np.cross(planes[..., 0], planes[..., 1])


def _check_planes(planes_mm: Array, pixel_mm: Array) -> None:
    pixel_areas = np.linalg.norm(_compute_normals(planes_mm), axis=1)
    if pixel_areas.min() < MIN_PIXEL_AREA_FRACTION * pixel_mm.prod() + 1e-9:
        raise InvalidInputError(
            "Some poses map the image to a line. Check that they are 4×4 matrices in row-major order.",
            code="degenerate_poses",
            field="poses",
        )


def _compute_grid_shape(span_mm: Array, voxel_mm: float) -> Array:
    """Return the (z, y, x) shape of a grid that covers the (x, y, z) span, if it is within the limit."""
    grid_size = np.ceil(span_mm / voxel_mm) + 2
    voxel_count = grid_size.prod()
    if voxel_count > limits.MAX_VOXEL_COUNT:
        min_voxel_mm = voxel_mm * (voxel_count / limits.MAX_VOXEL_COUNT) ** (1 / 3) * VOXEL_SIZE_MARGIN
        raise TooLargeError(
            f"Voxels of {voxel_mm:g} mm give a volume of {voxel_count:.3g} voxels, and the limit is "
            f"{limits.MAX_VOXEL_COUNT:.3g}. Use voxel_mm={min_voxel_mm:.2g} or more.",
            code="too_many_voxels",
            field="voxel_mm",
        )
    if voxel_count > limits.MAX_SMALL_VOXEL_COUNT:
        declare_large_job()
    return grid_size[::-1].astype(int)


def _build_resize_matrix(original_size: Array, resized_size: Array) -> Array:
    """Return the map from a resized image's (column, row, 1) to the original's. Sizes are (columns, rows)."""
    x_scale, y_scale = original_size / resized_size
    return np.array([[x_scale, 0, (x_scale - 1) / 2], [0, y_scale, (y_scale - 1) / 2], [0, 0, 1]])


def _resize_image(image: Array, size: Array) -> Array:
    """Return `image` at `size` (columns, rows), as float32."""
    return np.asarray(cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA), np.float32)


def _measure_gaps_mm(planes: Array, corners_mm: Array) -> Array:
    """Return the widest gap between each pair of consecutive frames, along the grid axis nearest to their normal."""
    normals = _compute_normals(planes[1:])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    corner_steps_mm = np.diff(corners_mm, axis=0)
    normal_gaps_mm = np.abs(np.einsum("fa,fac->fc", normals, corner_steps_mm)).max(axis=1)
    return normal_gaps_mm / np.abs(normals).max(axis=1)


def _insert_blends(arrays: Iterator[Array], fractions: list[Array]) -> Iterator[Array]:
    """Yield each of `arrays`, and between each two their linear blends at the corresponding `fractions`."""
    previous = next(arrays)
    yield previous
    for current, step_fractions in zip(arrays, fractions, strict=True):
        for fraction in step_fractions.tolist():
            yield cv2.addWeighted(previous, 1 - fraction, current, fraction, 0)
        yield current
        previous = current


def _locate_footprints(planes: Array, image_shape: tuple[int, ...], grid_size: Array) -> Iterator[_Footprint]:
    """Return the footprint of each of `planes`, which are in voxels, in a grid whose (x, y, z) size is `grid_size`."""
    normal_axes = np.abs(_compute_normals(planes)).argmax(axis=1)
    plane_indices = np.arange(len(planes))
    image_to_box = planes[plane_indices[:, None], OTHER_AXES[normal_axes]]
    corners = image_to_box @ _get_corner_points(image_shape)
    first_voxels: Array = np.floor(corners.min(axis=2)).astype(int)
    last_voxels: Array = np.ceil(corners.max(axis=2)).astype(int)
    box_limits: Array = grid_size[OTHER_AXES[normal_axes]]
    starts = first_voxels.clip(0)
    stops = np.minimum(last_voxels + 1, box_limits)
    image_to_box[..., 2] -= starts

    last_rows = np.broadcast_to((0, 0, 1), (len(planes), 1, 3))
    box_to_image = np.linalg.pinv(np.concatenate([image_to_box, last_rows], axis=1))  # a blend may be singular
    height_coefficients = np.vecmat(planes[plane_indices, normal_axes], box_to_image)
    sizes = stops - starts
    columns = (normal_axes.tolist(), starts.tolist(), sizes.tolist(), image_to_box, height_coefficients.tolist())
    return map(_Footprint, *columns, strict=True)


def _project_image(grid_shape: tuple[int, ...], image: Array, weights: Array, footprint: _Footprint) -> _Projection:
    """Return what one image adds to the grid.

    The image is resampled onto the voxel columns along the grid axis nearest to its normal. Each sample is then
    divided linearly between the two nearest voxels of its column.

    Args:
        grid_shape: The grid's (z, y, x) shape.
        image: The weighted values, float32, shape (row, column).
        weights: The weight of each pixel, likewise.
        footprint: The image's position.
    """
    grid_size = grid_shape[::-1]
    strides = [1, grid_size[0], grid_size[0] * grid_size[1]]
    normal_stride = strides.pop(footprint.normal_axis)
    # OpenCV warps one channel eight times as fast as two.
    channels = [cv2.warpAffine(channel, footprint.image_to_box, footprint.size) for channel in (image, weights)]

    u_slope, v_slope, intercept = footprint.height_coefficients
    v_grid, u_grid = make_index_grid(channels[0])
    heights = u_slope * u_grid + (v_slope * v_grid + intercept)
    lower_heights = np.floor(heights.clip(0, grid_size[footprint.normal_axis] - 1.001, out=heights))
    heights -= lower_heights
    upper_parts = cv2.merge([channel * heights for channel in channels])
    lower_parts: Array = cv2.merge(channels)
    lower_parts -= upper_parts

    u_offsets, v_offsets = (
        np.arange(start, start + size) * stride
        for start, size, stride in zip(footprint.start, footprint.size, strides, strict=True)
    )
    lower_indices = lower_heights.astype(np.intp)
    lower_indices *= normal_stride
    lower_indices += u_offsets
    lower_indices += v_offsets[:, None]
    flat_parts = (parts.view(np.complex64).ravel() for parts in (lower_parts, upper_parts))
    return _Projection(lower_indices.ravel(), normal_stride, *flat_parts)


def _compute_grey_levels(sums: Array) -> Array:
    """Return the rounded weighted means of complex `sums` as uint8, and 0 where the weight is too small."""
    values, weights = cv2.split(sums[..., None].view(np.float32))
    values *= weights > MIN_VOXEL_WEIGHT
    return cv2.convertScaleAbs(values / (weights + 1e-6))
