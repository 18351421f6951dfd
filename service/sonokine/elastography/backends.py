"""The array libraries on which demodulation and the coarse search run.

Both are written once, in NumPy's functions, which CuPy's arrays override, and in the operations of `Backend`. Their
arrays are annotated as NumPy's. `get_backend` of an input gives the backend that its results stay on.
"""

from abc import ABC, abstractmethod
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import ClassVar, override

import cv2
import numpy as np
from scipy import fft

from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import SetupError
from sonokine.inference.session import Model

MAX_CACHED_MATRICES = 32
GAUSSIAN_RADIUS_SIGMAS = 4  # OpenCV's, for float32


class Backend(ABC):
    """Operations on float32 images of shape (row, column).

    Attributes:
        array_module: NumPy, or a module with its interface.
        fft: `scipy.fft`, or a module with its interface.
        splits_work: Whether work is split into parts that fit a CPU's cache.
    """

    array_module: ModuleType
    fft: ModuleType
    splits_work: ClassVar[bool]

    def convert_array(self, values: Array) -> Array:
        """Return `values`, which are on the host or on this backend, on this backend."""
        return self.array_module.asarray(values)

    @abstractmethod
    def copy_to_host(self, values: Array) -> Array:
        """Return `values` as a NumPy array. It may share their memory."""

    @abstractmethod
    def wait_for_results(self) -> None:
        """Return once all arrays are computed, so that another library can read them."""

    @abstractmethod
    def transpose_image(self, image: Float32) -> Float32:
        """Return the transpose of `image`, as a copy in C order."""

    @abstractmethod
    def compute_magnitude(self, real: Float32, imaginary: Float32) -> Float32:
        """Return the magnitude of a complex image."""

    @abstractmethod
    def average_windows(self, image: Float32, window_shape: tuple[int, int]) -> Float32:
        """Return the mean of the window of odd size about each pixel, reflecting `image` about its outer pixels."""

    @abstractmethod
    def apply_gaussian_blur(self, image: Float32, sigma: float) -> Float32:
        """Blur `image` by `sigma` pixels, replicating its border. This and `average_windows` allow a channel axis."""

    @abstractmethod
    def resize_image(self, image: Array, shape: tuple[int, ...]) -> Float32:
        """Resize `image` to `shape` (rows, columns) by area averaging."""

    @abstractmethod
    def sample_image(self, image: Float32, rows: Float32, columns: Float32, *, is_nearest: bool = False) -> Float32:
        """Sample `image` at these positions, bilinearly or at the nearest pixel, with 0 outside it."""


class CpuBackend(Backend):
    """NumPy, SciPy and OpenCV."""

    array_module = np
    fft = fft
    splits_work = True

    @override
    def copy_to_host(self, values: Array) -> Array:
        return values

    @override
    def wait_for_results(self) -> None:
        pass

    @override
    def transpose_image(self, image: Float32) -> Float32:
        return np.asarray(cv2.transpose(image), np.float32)

    @override
    def compute_magnitude(self, real: Float32, imaginary: Float32) -> Float32:
        return np.asarray(cv2.magnitude(real, imaginary), np.float32)

    @override
    def average_windows(self, image: Float32, window_shape: tuple[int, int]) -> Float32:
        return np.asarray(cv2.blur(image, window_shape[::-1]), np.float32)

    @override
    def apply_gaussian_blur(self, image: Float32, sigma: float) -> Float32:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE), np.float32)

    @override
    def resize_image(self, image: Array, shape: tuple[int, ...]) -> Float32:
        return np.asarray(cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA), np.float32)

    @override
    def sample_image(self, image: Float32, rows: Float32, columns: Float32, *, is_nearest: bool = False) -> Float32:
        interpolation = cv2.INTER_NEAREST if is_nearest else cv2.INTER_LINEAR
        return np.asarray(cv2.remap(image, columns, rows, interpolation), np.float32)


class CudaBackend(Backend):
    """CuPy, with its versions of `scipy.fft` and `scipy.ndimage`."""

    splits_work = False

    def __init__(self) -> None:
        self.array_module = import_module("cupy")
        self.fft = import_module("cupyx.scipy.fft")
        self._ndimage = import_module("cupyx.scipy.ndimage")
        self._get_area_matrix = lru_cache(MAX_CACHED_MATRICES)(self._build_area_matrix)

    @override
    def copy_to_host(self, values: Array) -> Array:
        return self.array_module.asnumpy(values)

    @override
    def wait_for_results(self) -> None:
        self.array_module.cuda.get_current_stream().synchronize()

    @override
    def transpose_image(self, image: Float32) -> Float32:
        return image.T.copy(order="C")

    @override
    def compute_magnitude(self, real: Float32, imaginary: Float32) -> Float32:
        return np.hypot(real, imaginary)

    @override
    def average_windows(self, image: Float32, window_shape: tuple[int, int]) -> Float32:
        return self._ndimage.uniform_filter(image, (*window_shape, 1)[: image.ndim], mode="mirror")

    @override
    def apply_gaussian_blur(self, image: Float32, sigma: float) -> Float32:
        sigmas = (sigma, sigma, 0)[: image.ndim]
        return self._ndimage.gaussian_filter(image, sigmas, mode="nearest", truncate=GAUSSIAN_RADIUS_SIGMAS)

    @override
    def resize_image(self, image: Array, shape: tuple[int, ...]) -> Float32:
        row_matrix, column_matrix = map(self._get_area_matrix, image.shape, shape, strict=True)
        return row_matrix @ image @ column_matrix.T

    @override
    def sample_image(self, image: Float32, rows: Float32, columns: Float32, *, is_nearest: bool = False) -> Float32:
        order = 0 if is_nearest else 1
        return self._ndimage.map_coordinates(image, np.stack([rows, columns]), order=order, mode="grid-constant")

    def _build_area_matrix(self, size: int, new_size: int) -> Float32:
        return self.convert_array(CPU_BACKEND.resize_image(np.eye(size, dtype=np.float32), (new_size, size)))


CPU_BACKEND = CpuBackend()


@cache
def load_cuda_backend() -> Backend:
    """Return the one `CudaBackend`, or raise SetupError if CuPy is not installed."""
    try:
        return CudaBackend()
    except ImportError as error:
        raise SetupError(
            f"cuda_features needs CuPy. Install sonokine's cuda extra. The cause: {error}",
            code="cuda_unavailable",
            field="cuda_features",
        ) from error


def get_backend(values: Array) -> Backend:
    """Return the backend that holds `values`."""
    return CPU_BACKEND if isinstance(values, np.ndarray) else load_cuda_backend()


def select_backend(model: Model) -> Backend:
    """Return the backend that prepares the inputs of `model`."""
    return load_cuda_backend() if model.has_cuda_features else CPU_BACKEND


def copy_to_host(values: Array) -> Array:
    """Return `values`, from any backend, as a NumPy array."""
    return get_backend(values).copy_to_host(values)
