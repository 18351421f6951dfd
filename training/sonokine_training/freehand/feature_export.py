"""Trace the sweep's feature extraction into the graph that CUDA runs.

After a change to the features, update the bundled graph with `python -m sonokine_training.freehand.feature_export`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import override

import numpy as np
import torch
import torch.nn.functional as F
from scipy import linalg
from torch import Tensor, nn

from sonokine.core.arrays import Array
from sonokine.freehand.correlation import LAGS, correlate_aligned_frames
from sonokine.freehand.feature_graph import FEATURE_GRAPH_PATH, OUTPUT_NAMES, WINDOW_FRAME_COUNT, build_graph_inputs
from sonokine.freehand.filter_bank import FILTER_ROW_STRIDES, WORKING_SIDE, build_filter_masks, filter_tiles
from sonokine.freehand.kernels import (
    BINOMIAL_5_TAPS,
    IDENTITY_TAPS,
    Kernels,
    Taps,
    build_averaging_matrix,
    build_filter_matrix,
)
from sonokine.freehand.registration import compose_motion, estimate_image_motion
from sonokine_training.engine.export import export_onnx


def _get_shape(tensor: Tensor) -> list[int]:
    """Return the shape as constants, so that the trace holds no arithmetic on shapes."""
    return [int(size) for size in tensor.shape]


class TorchKernels(Kernels):
    """Uses only operators that have a CUDA kernel in ONNX Runtime.

    Filters and Fourier transforms are matrix products: they are cheap on a GPU, and unlike convolutions they need no
    search for an algorithm.
    """

    def _multiply_columns(self, images: Tensor, matrix: Array) -> Tensor:
        return (images.transpose(1, 2) @ self.convert_constant(matrix)).transpose(1, 2)

    @override
    def convert_constant(self, values: Array) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32))

    @override
    def concatenate_tensors(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        return torch.cat(list(tensors), axis)

    @override
    def invert_matrices(self, matrices: Tensor) -> Tensor:
        batch_size, size, _ = _get_shape(matrices)
        identity = np.eye(size)
        augmented = torch.cat([matrices, self.convert_constant(np.tile(identity, (batch_size, 1, 1)))], 2)
        for index in range(size):  # Gauss-Jordan elimination, which needs no pivoting for these matrices
            pivot = slice(index, index + 1)
            pivot_row = augmented[:, pivot] / augmented[:, pivot, pivot]
            is_pivot_row = self.convert_constant(identity[:, pivot])
            augmented = (augmented - augmented[:, :, pivot] * pivot_row) * (1 - is_pivot_row) + pivot_row * is_pivot_row
        return augmented[:, :, size:]

    @override
    def filter_images(self, images: Tensor, axial_taps: Taps, lateral_taps: Taps) -> Tensor:
        _, row_count, column_count = _get_shape(images)
        if lateral_taps != IDENTITY_TAPS:
            images = images @ self.convert_constant(build_filter_matrix(column_count, lateral_taps))
        if axial_taps != IDENTITY_TAPS:
            images = self._multiply_columns(images, build_filter_matrix(row_count, axial_taps))
        return images

    @override
    def average_patches(self, images: Tensor, grid_shape: tuple[int, int]) -> Tensor:
        row_matrix, column_matrix = map(build_averaging_matrix, _get_shape(images)[1:], grid_shape, strict=True)
        return self._multiply_columns(images @ self.convert_constant(column_matrix), row_matrix)

    @override
    def shrink_images(self, images: Tensor, factor: int) -> Tensor:
        return F.avg_pool2d(images[:, None], factor)[:, 0] if factor > 1 else images

    @override
    def halve_images(self, images: Tensor) -> Tensor:
        sizes = _get_shape(images)[1:]
        row_matrix, column_matrix = (build_filter_matrix(size, BINOMIAL_5_TAPS)[:, ::2] for size in sizes)
        return self._multiply_columns(images @ self.convert_constant(column_matrix), row_matrix)

    @override
    def warp_images(self, images: Tensor, transforms: Tensor, row_stride: int = 1) -> Tensor:
        frame_count, side, _ = _get_shape(images)
        coordinates = (np.arange(side) + 0.5) / side - 0.5
        x, y = np.meshgrid(coordinates, coordinates[::row_stride])
        points = np.stack([x.ravel(), y.ravel(), np.ones(x.size)])
        grid = transforms[:, :2] @ self.convert_constant(2 * points)  # grid_sample spans an image by -1 to 1
        grid = grid.transpose(1, 2).reshape(frame_count, *x.shape, 2)
        return F.grid_sample(images[:, None], grid, align_corners=False).reshape(frame_count, *x.shape)

    @override
    def correlate_shifts(self, images: Tensor, shifts: Array) -> Tensor:
        side = _get_shape(images)[2]
        forward = linalg.dft(side)
        inverse = forward.conj()[:, shifts] / side
        real, imaginary = self._transform_images(images, None, forward)
        product_real = real[1:] * real[:-1] + imaginary[1:] * imaginary[:-1]
        product_imaginary = imaginary[1:] * real[:-1] - real[1:] * imaginary[:-1]
        return self._transform_images(product_real, product_imaginary, inverse)[0]

    def _transform_images(self, real: Tensor, imaginary: Tensor | None, matrix: Array) -> tuple[Tensor, Tensor]:
        """Multiply both axes of complex images by the complex `matrix`, and return the real and imaginary parts."""
        cosines = self.convert_constant(matrix.real)
        sines = self.convert_constant(matrix.imag)

        def transform_axis(real: Tensor, imaginary: Tensor | None) -> tuple[Tensor, Tensor]:
            parts = [real @ cosines, real @ sines]
            if imaginary is not None:
                parts = [parts[0] - imaginary @ sines, parts[1] + imaginary @ cosines]
            return parts[0].transpose(1, 2), parts[1].transpose(1, 2)

        return transform_axis(*transform_axis(real, imaginary))

    @override
    def multiply_patches(self, images: Tensor, grid_shape: tuple[int, int], lags: Sequence[int]) -> list[Tensor]:
        frame_count, row_count, _ = _get_shape(images)
        band_count, column_count = grid_shape
        patch_count = band_count * column_count
        patches = images.reshape(frame_count, band_count, row_count // band_count, column_count, -1)
        vectors = patches.permute(1, 3, 0, 2, 4).reshape(patch_count, frame_count, -1)
        products = (vectors @ vectors.transpose(1, 2)).reshape(patch_count, -1)
        return [products[:, lag : (frame_count - lag) * frame_count : frame_count + 1] for lag in lags]


class _WindowFeatures(nn.Module):
    """Maps the tensors of `build_graph_inputs` to those of `OUTPUT_NAMES`, each padded to the window's length."""

    @override
    def forward(self, tiles: Tensor, basis: Tensor, reference_index: Tensor, *masks: Tensor) -> tuple[Tensor, ...]:
        kernels = TorchKernels()
        responses, magnitudes = filter_tiles(tiles, masks, kernels)
        motion = estimate_image_motion(responses, basis, kernels)
        transforms = compose_motion(motion, basis, kernels)
        from_reference = transforms @ kernels.invert_matrices(transforms[reference_index])
        correlations = []
        for response, row_stride in zip(responses, FILTER_ROW_STRIDES, strict=True):
            by_lag = correlate_aligned_frames(kernels.warp_images(response, from_reference, row_stride), LAGS, kernels)
            correlations.append(
                torch.stack([F.pad(values, (0, lag)) for lag, values in zip(LAGS, by_lag, strict=True)])
            )
        return *responses, magnitudes, F.pad(motion, (0, 0, 0, 1)), torch.stack(correlations).permute(3, 0, 1, 2)


def export_feature_graph(path: Path) -> None:
    """Write the graph that `sonokine.freehand.feature_graph` runs."""
    frames = np.zeros((WINDOW_FRAME_COUNT, WORKING_SIDE, WORKING_SIDE), np.uint8)
    inputs = build_graph_inputs(frames, build_filter_masks(np.ones(frames.shape[1:], bool)), (1, 1))
    tensors = {name: torch.from_numpy(values) for name, values in inputs.items()}
    export_onnx(_WindowFeatures(), tensors, OUTPUT_NAMES, {}, path)


if __name__ == "__main__":
    export_feature_graph(FEATURE_GRAPH_PATH)
