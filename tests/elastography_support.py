"""Synthetic scenes and signals for the elastography tests."""

import numpy as np
from scipy import ndimage, signal

from sonokine_training.demo_data import PROBE
from sonokine_training.simulation.phantom import RASTER_AXIS, RASTER_SIZE
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from sonokine_training.simulation.scene import Scene

POISSON_RATIO = 0.5


def create_uniform_scene(probe, strain, echo_db=0.0, gradient=0.0):
    """Return a scene whose axial strain is `strain` at the probe, and grows by `gradient` times that over its side."""
    side_mm = max(probe.size_mm)
    y, x = np.meshgrid(RASTER_AXIS, RASTER_AXIS, indexing="ij")
    axial = y + gradient * y**2 / 2
    lateral = -POISSON_RATIO * (x - probe.size_mm[1] / side_mm / 2)
    displacement_mm = side_mm * strain * np.stack([axial, lateral])
    return Scene(side_mm, np.zeros(2), displacement_mm, np.zeros((RASTER_SIZE, RASTER_SIZE)) + echo_db)


def simulate_scene(scene, probe=PROBE, **artifacts):
    """Return the RF pair of `scene`, with a fixed seed."""
    return simulate_rf_pair(np.random.default_rng(2), probe, scene, RfArtifacts(**artifacts))


def compute_rf_envelope(rf):
    return np.abs(signal.hilbert(rf, axis=0))


def create_band_limited_rf(samples_per_period=8.0, lateral_sigma=1.0, shape=(1024, 64)):
    """Return complex Gaussian speckle on a carrier, as real RF."""
    real, imaginary = np.random.default_rng(0).normal(size=(2, *shape))
    baseband = ndimage.gaussian_filter(real + 1j * imaginary, (0.8 * samples_per_period, lateral_sigma))
    carrier = np.exp(2j * np.pi * np.arange(shape[0]) / samples_per_period)
    return (baseband * carrier[:, None]).real.astype(np.float32)


class SpeckleField:
    """A continuous complex speckle field, about one grid step wide, that can be sampled at any position."""

    MARGIN = 80  # grid steps around `shape`
    DENSITY = 2  # stored points per grid step

    def __init__(self, shape):
        self.shape = shape
        stored_shape = [(size + 2 * self.MARGIN) * self.DENSITY for size in shape]
        real, imaginary = np.random.default_rng(0).normal(size=(2, *stored_shape))
        self.values = ndimage.gaussian_filter(real + 1j * imaginary, 0.7 * self.DENSITY)

    def sample_envelope(self, shift=(0, 0), strain=(0, 0), density=1):
        """Return the envelope after each point has moved by `compute_displacement`, at `density` points a step."""
        source_positions = []
        for size, axis_shift, axis_strain in zip(self.shape, shift, strain, strict=True):
            position = (np.arange(round(size * density)) + 0.5) / density - 0.5
            source_positions.append(((position - axis_shift) / (1 + axis_strain) + self.MARGIN) * self.DENSITY)
        coordinates = np.meshgrid(*source_positions, indexing="ij")
        return np.abs(ndimage.map_coordinates(self.values, coordinates, order=1)).astype(np.float32)

    def compute_displacement(self, point_counts, shift=(0, 0), strain=(0, 0)):
        """Return shift + strain × position at the centres of `point_counts` regions, shape (row, column, 2)."""
        centres = [
            (np.arange(count) + 0.5) * size / count - 0.5 for count, size in zip(point_counts, self.shape, strict=True)
        ]
        return np.stack(np.meshgrid(*centres, indexing="ij"), -1) * strain + shift
