"""The primitive image operations from which a sweep's features are computed.

`filter_bank`, `registration` and `correlation` are written once, in these primitives and in the operators that NumPy
and torch share. On the CPU they run on `OPENCV_KERNELS`. For CUDA, the training package traces the same functions on
torch primitives into the graph that `feature_graph` runs; on a CPU that graph is several times slower.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any, override

import cv2
import numpy as np
from scipy import fft

from sonokine.core.arrays import Array, Float32

type Tensor = Any  # a float32 NumPy array, or a torch tensor while the graph is traced
type Taps = tuple[float, ...]  # an odd number of correlation weights

IDENTITY_TAPS: Taps = (1,)
BINOMIAL_5_TAPS: Taps = (1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16)


class Kernels(ABC):
    """Operations on images of shape (frame, row, column).

    Filters reflect an image about its first and last columns. Their output is undefined within their radius of the
    first and last rows, where an implementation may read the adjacent frames.
    """

    @abstractmethod
    def convert_constant(self, values: Array) -> Tensor:
        """Return `values` as a float32 tensor."""

    @abstractmethod
    def concatenate_tensors(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        """Join `tensors` along an existing `axis`."""

    @abstractmethod
    def invert_matrices(self, matrices: Tensor) -> Tensor:
        """Invert matrices of shape (batch, size, size) that are positive definite or close to the identity."""

    @abstractmethod
    def filter_images(self, images: Tensor, axial_taps: Taps, lateral_taps: Taps) -> Tensor:
        """Correlate `images` with a separable kernel."""

    @abstractmethod
    def average_patches(self, images: Tensor, grid_shape: tuple[int, int]) -> Tensor:
        """Return the mean of each patch, shape (frame, *grid_shape)."""

    @abstractmethod
    def shrink_images(self, images: Tensor, factor: int) -> Tensor:
        """Return the mean of each square block of `factor` pixels a side, which is a power of 2."""

    @abstractmethod
    def halve_images(self, images: Tensor) -> Tensor:
        """Smooth `images` with `BINOMIAL_5_TAPS`, and keep the even rows and columns."""

    @abstractmethod
    def warp_images(self, images: Tensor, transforms: Tensor, row_stride: int = 1) -> Tensor:
        """Resample square images bilinearly, with 0 outside them.

        Args:
            images: Shape (frame, side, side).
            transforms: The affine maps from an output point to the point to sample, shape (frame, 3, 3). Points are
                (x, y) from the image centre, in sides.
            row_stride: Only every so many rows of the output are computed and returned, from the first.
        """

    @abstractmethod
    def correlate_shifts(self, images: Tensor, shifts: Array) -> Tensor:
        """Return the circular cross-correlation of each square image with the next, shape (step, shift, shift).

        Entry [k, i, j] is high if the content of image k moves by `shifts[i]` rows and `shifts[j]` columns. Only the
        peak is defined: an implementation may leave the other entries at 0.
        """

    @abstractmethod
    def multiply_patches(self, images: Tensor, grid_shape: tuple[int, int], lags: Sequence[int]) -> list[Tensor]:
        """Return, for each lag, the dot product of each patch of frame k with that of frame k + lag.

        Args:
            images: Shape (frame, row, column).
            grid_shape: The number of patches down and across an image.
            lags: Each is less than the number of frames.

        Returns:
            Tensors of shape (patch, frame - lag).
        """


class OpenCvKernels(Kernels):
    """Runs on the CPU. Each filter takes all the frames as one tall image, so that threads rarely wait for the GIL."""

    # For more lags, or for smaller patches, one matrix product of all pairs is faster.
    MAX_SEPARATE_LAG_COUNT = 16
    MIN_SEPARATE_PATCH_PIXELS = 100
    MIN_PEAK_CORRELATION = 0.5  # spurious peaks of speckle stay far below this

    @override
    def convert_constant(self, values: Array) -> Tensor:
        return np.asarray(values, np.float32)

    @override
    def concatenate_tensors(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        return np.concatenate(tensors, axis)

    @override
    def invert_matrices(self, matrices: Tensor) -> Tensor:
        return np.linalg.inv(matrices)

    @override
    def filter_images(self, images: Tensor, axial_taps: Taps, lateral_taps: Taps) -> Tensor:
        stack = _stack_rows(images)
        axial_kernel = np.array(axial_taps, np.float32)
        lateral_kernel = np.array(lateral_taps, np.float32)
        if IDENTITY_TAPS in (axial_taps, lateral_taps):
            return cv2.filter2D(stack, -1, np.outer(axial_kernel, lateral_kernel)).reshape(images.shape)
        return cv2.sepFilter2D(stack, -1, lateral_kernel, axial_kernel).reshape(images.shape)

    @override
    def average_patches(self, images: Tensor, grid_shape: tuple[int, int]) -> Tensor:
        frame_count, height, width = images.shape
        band_count, column_count = grid_shape
        bands = images.reshape(frame_count, band_count, -1, width)
        band_means = build_averaging_matrix(height // band_count, 1).T @ bands
        return (_stack_rows(band_means) @ build_averaging_matrix(width, column_count)).reshape(-1, *grid_shape)

    @override
    def shrink_images(self, images: Tensor, factor: int) -> Tensor:
        frame_count, _, column_count = images.shape
        stack = _stack_rows(images)
        for _ in range(int(math.log2(factor))):  # only a factor of 2 is vectorised
            stack = cv2.resize(stack, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return stack.reshape(frame_count, -1, column_count // factor)

    @override
    def halve_images(self, images: Tensor) -> Tensor:
        frame_count, row_count, _ = images.shape
        return cv2.pyrDown(_stack_rows(images)).reshape(frame_count, row_count // 2, -1)

    @override
    def warp_images(self, images: Tensor, transforms: Tensor, row_stride: int = 1) -> Float32:
        """See `Kernels.warp_images`. `images` may also be a list of frames, which spares a copy."""
        side = len(images[0])
        centre = (side - 1) / 2
        pixel_matrices = transforms[:, :2].astype(float)
        transformed_centres = centre * (pixel_matrices[..., 0] + pixel_matrices[..., 1])
        pixel_matrices[..., 2] = side * pixel_matrices[..., 2] + centre - transformed_centres
        is_identity = (pixel_matrices == np.eye(2, 3)).all(axis=(1, 2))
        pixel_matrices[..., 1] *= row_stride
        output_size = (side, side // row_stride)
        warped = np.empty((len(images), *output_size[::-1]), np.float32)
        for image, matrix, output, is_copy in zip(images, pixel_matrices, warped, is_identity.tolist(), strict=True):
            if is_copy:
                output[:] = image[::row_stride]
            else:
                cv2.warpAffine(image, matrix, output_size, output, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        return warped

    @override
    def correlate_shifts(self, images: Tensor, shifts: Array) -> Tensor:
        frame_count, side, _ = images.shape
        correlations = np.zeros((frame_count - 1, len(shifts), len(shifts)), np.float32)
        unshifted, is_peak = self._correlate_unshifted(images)
        correlations[:, shifts == 0, shifts == 0] = unshifted[:, None]
        if is_peak.all():
            return correlations
        steps = np.flatnonzero(~is_peak)
        frame_indices = np.union1d(steps, steps + 1)
        spectra = fft.rfft2(images[frame_indices])
        earlier = np.searchsorted(frame_indices, steps)
        # The inverse transform is taken one axis at a time, so that only the rows in the search window are completed.
        searched_rows = fft.ifft(spectra[earlier + 1] * spectra[earlier].conj(), axis=1, overwrite_x=True)[:, shifts]
        correlations[steps] = fft.irfft(searched_rows, side)[:, :, shifts]
        return correlations

    def _correlate_unshifted(self, images: Array) -> tuple[Array, Array]:
        """Return each step's correlation at no shift, and whether that is a strong local maximum: the peak."""
        side = images.shape[2]
        pixels = images.reshape(len(images), -1)
        earlier = pixels[:-1]
        later = pixels[1:]
        unshifted = np.vecdot(earlier, later)
        is_peak = unshifted > self.MIN_PEAK_CORRELATION * np.vecdot(later, later)
        for offset in (1, side):  # one column, then one row, in each direction
            is_peak &= unshifted > np.vecdot(earlier[:, :-offset], later[:, offset:])
            is_peak &= unshifted > np.vecdot(earlier[:, offset:], later[:, :-offset])
        return unshifted, is_peak

    @override
    def multiply_patches(self, images: Tensor, grid_shape: tuple[int, int], lags: Sequence[int]) -> list[Tensor]:
        frame_count, _, width = images.shape
        band_count, column_count = grid_shape
        # NumPy transposes twice as fast if a patch's row is one element.
        patch_row_type = np.dtype((np.void, images.itemsize * width // column_count))
        patch_rows = images.view(patch_row_type).reshape(frame_count, band_count, -1, column_count)
        vectors = patch_rows.transpose(1, 3, 0, 2).copy().view(np.float32)
        vectors = vectors.reshape(band_count * column_count, frame_count, -1)
        if len(lags) > self.MAX_SEPARATE_LAG_COUNT or vectors.shape[2] < self.MIN_SEPARATE_PATCH_PIXELS:
            gram_matrices = vectors @ vectors.mT
            return [gram_matrices.diagonal(lag, axis1=1, axis2=2) for lag in lags]
        return [np.vecdot(vectors[:, : frame_count - lag], vectors[:, lag:]) for lag in lags]


@cache
def build_averaging_matrix(size: int, part_count: int) -> Float32:
    """Return the matrix that averages a vector over equal consecutive parts, shape (size, part_count)."""
    part_size = size // part_count
    return np.eye(part_count, dtype=np.float32).repeat(part_size, axis=0) / part_size


def build_box_taps(length: float) -> Taps:
    """Return the taps of a mean over `length` pixels. The two outer pixels may be covered in part."""
    radius = math.ceil((length - 1) / 2)
    coverage = np.minimum((length + 1) / 2 - np.abs(np.arange(-radius, radius + 1)), 1)
    return tuple((coverage / length).tolist())


def build_filter_matrix(size: int, taps: Taps, border_type: int = cv2.BORDER_REFLECT_101) -> Float32:
    """Return the matrix by which a row vector is multiplied to correlate it with `taps`, shape (size, size)."""
    return np.asarray(cv2.filter2D(np.eye(size), -1, np.array([taps], float), borderType=border_type), np.float32)


def _stack_rows(images: Array) -> Array:
    return images.reshape(-1, images.shape[-1])


OPENCV_KERNELS = OpenCvKernels()
