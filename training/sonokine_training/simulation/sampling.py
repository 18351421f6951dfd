"""Random numbers and random fields that the simulators share."""

import math

import numpy as np
from scipy import fft

from sonokine.core.arrays import Array

type Rng = np.random.Generator

# Extra steps that are smoothed and then discarded, so that a very short series still has about unit variance.
SERIES_PADDING_STEPS = 40


def sample_log_uniform(rng: Rng, low: float, high: float) -> float:
    """Return a value between `low` and `high` whose logarithm is uniformly distributed."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def sample_bernoulli(rng: Rng, probability: float) -> bool:
    """Return True with the given `probability`."""
    return bool(rng.random() < probability)


def sample_sign(rng: Rng) -> int:
    """Return 1 or -1, with equal probability."""
    return 1 if sample_bernoulli(rng, 0.5) else -1


def sample_uniform_or_zero(rng: Rng, low: float, high: float, *, probability: float) -> float:
    """Return a uniform value between `low` and `high` with the given `probability`, and otherwise 0."""
    value = rng.uniform(low, high)
    return value if sample_bernoulli(rng, probability) else 0.0


def sample_smooth_noise(rng: Rng, shape: tuple[int, ...], sigma: float | tuple[float, ...]) -> Array:
    """Return white noise blurred by a Gaussian, at unit expected variance.

    The blur is applied to cosine coefficients, so opposite edges are not correlated as they would be with an FFT.

    Args:
        rng: Source of randomness.
        shape: Shape of the float32 result.
        sigma: Standard deviation of the blur in array elements: one value, or one for each axis.
    """
    coefficients = rng.standard_normal(shape, np.float32)
    variance = 1.0
    for axis, (size, axis_sigma) in enumerate(zip(shape, np.broadcast_to(sigma, len(shape)), strict=True)):
        gain = np.exp(-0.5 * (np.pi * axis_sigma * np.arange(size) / size) ** 2).astype(np.float32)
        coefficients_along_axis = np.moveaxis(coefficients, axis, -1)  # a view
        coefficients_along_axis *= gain
        variance *= float(np.mean(gain**2))
    return fft.idctn(coefficients, norm="ortho") / math.sqrt(variance)


def sample_complex_noise(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Return complex64 circular Gaussian noise of unit power."""
    real_and_imaginary = rng.standard_normal((*shape, 2), np.float32)
    return real_and_imaginary.view(np.complex64)[..., 0] * np.float32(0.5**0.5)


def sample_smooth_series(rng: Rng, length: int, sigma_steps: tuple[float, float] = (1.5, 10)) -> Array:
    """Return a smooth float64 random series of unit variance.

    Args:
        rng: Source of randomness.
        length: Number of steps.
        sigma_steps: Range from which the standard deviation of the blur is drawn, log-uniformly.
    """
    sigma = sample_log_uniform(rng, *sigma_steps)
    return sample_smooth_noise(rng, (length + SERIES_PADDING_STEPS,), sigma)[:length].astype(float)
