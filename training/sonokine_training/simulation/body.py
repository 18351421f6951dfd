"""The base of every random 3D body: undulating layers of fat and muscle.

World axes are those of a frame near the middle of the sweep, in mm: x lateral from the image's centre line, y depth,
and z elevational. Surfaces are signed distances, negative inside.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import REFERENCE_DEPTH_MM
from sonokine_training.simulation.sampling import Rng, sample_log_uniform
from sonokine_training.simulation.solid_noise import evaluate_solid_noise

MAX_GAUSSIAN_EXPONENT = 20  # exp(-20) is negligible, and a cap keeps float32 from underflowing

# Lengths are at REFERENCE_DEPTH_MM. The probe flattens the skin, so layers reach their full undulation with depth.
SKIN_UNDULATION_FRACTION = 0.15
UNDULATION_RAMP_MM = 12
PATCH_ASPECT_RATIO = 1.5  # width over height
STRATUM_LENGTH_MM = 25
# Offsets along z that select independent parts of the solid noise.
PATCH_NOISE_OFFSET = 40
STRATUM_NOISE_OFFSET = 80


def compute_interior_mask(distance: Array, half_width: float) -> Array:
    """Return 1 where a signed `distance` is negative, falling to 0 within `half_width` on each side of the surface."""
    return np.clip(0.5 - distance / (2 * half_width), 0, 1)


def compute_surface_mask(distance: Array, half_width: float) -> Array:
    """Return a Gaussian of a signed `distance`: 1 on the surface, and 1/e at `half_width` from it."""
    return np.exp(-np.minimum((distance / half_width) ** 2, MAX_GAUSSIAN_EXPONENT))


@dataclass(frozen=True, slots=True)
class Tissue:
    """A body's properties on one plane. Each has shape (row, column).

    Attributes:
        echo_db: Echo level against plain tissue.
        layer_mm: Depth, warped so that it is constant along a layer.
        fibrous: How strongly fibres and fascia show, from 0 to 1.
        bone: Bone content, from 0 to 1.
    """

    echo_db: Array
    layer_mm: Array
    fibrous: Array
    bone: Array


@dataclass(frozen=True, slots=True)
class FineTexture:
    """Echo variation at the scale of pixels that persists beyond the beam, as the connective tissue of muscle does.

    Attributes:
        strength_db: Standard deviation of the echo level.
        lengths_mm: Correlation lengths along x, across the layers, and along z.
        skew: Its apparent shift along x and across the layers per mm along z, since fibres run obliquely.
        is_sparse: Whether it consists of separate bright strands, rather than of Gaussian variation.
    """

    strength_db: float
    lengths_mm: tuple[float, float, float]
    skew: tuple[float, float]
    is_sparse: bool = False


class Body(ABC):
    """Layers of fat and muscle that undulate in three dimensions, over the structures that a subclass adds.

    Attributes:
        scale: The image depth over REFERENCE_DEPTH_MM: structures are imaged at a depth that suits their size.
        elongation: How much longer structures are along z, as muscle is along a limb.
        wave_mm: Amplitude of the layers' undulation.
        fine_textures: Textures that give the correlation between frames a long tail.
    """

    ANATOMY_UNDULATION_FRACTION = 0.3  # how much the structures beneath the layers undulate with them

    def __init__(self, rng: Rng, depth_mm: float) -> None:
        self.scale = depth_mm / REFERENCE_DEPTH_MM
        self.elongation = 1.0
        self.fine_textures: list[FineTexture] = []
        self.noise_origin: list[float] = rng.uniform(0, 500, 3).tolist()
        self.wave_mm = sample_log_uniform(rng, 0.3, 2.5) * self.scale
        self.wave_length_mm = sample_log_uniform(rng, 4, 14) * self.scale
        self.wave_elongation = sample_log_uniform(rng, 0.7, 3)
        self.lateral_slope = rng.normal(0, 0.09)
        self.elevational_slope = rng.normal(0, 0.09)
        self.curvature_per_mm = rng.uniform(0, 1 / 35) / self.scale
        self.patch_db = rng.uniform(0.5, 2.2) ** 2
        self.patch_width_mm = sample_log_uniform(rng, 0.8, 4) * self.scale
        self.stratum_db = rng.uniform(0.5, 5)
        self.stratum_thickness_mm = sample_log_uniform(rng, 0.3, 1.3) * self.scale

    def evaluate_noise(self, x: Array, y: Array, z: Array) -> Array:
        """Evaluate this body's part of the solid noise. Coordinates are in correlation lengths, not mm."""
        origin_x, origin_y, origin_z = self.noise_origin
        return evaluate_solid_noise(x + origin_x, y + origin_y, z + origin_z)

    def evaluate_tissue(self, x: Array, y: Array, z: Array) -> Tissue:
        """Return the tissue at world positions in mm, each of shape (row, column)."""
        z = z / self.elongation
        length_mm = self.wave_length_mm
        wave = self.evaluate_noise(x / length_mm, y / length_mm, z / (length_mm * self.wave_elongation))
        warp_mm = self.wave_mm * wave + self.lateral_slope * x + self.elevational_slope * z
        warp_mm -= self.curvature_per_mm * z * z / 2
        warp_weight = np.clip(y / (UNDULATION_RAMP_MM * self.scale) + SKIN_UNDULATION_FRACTION, 0, 1)
        layer_mm = y + warp_mm * warp_weight

        width_mm = self.patch_width_mm
        patches = self.evaluate_noise(
            x / width_mm, y * (PATCH_ASPECT_RATIO / width_mm), z / width_mm + PATCH_NOISE_OFFSET
        )
        stratum_length_mm = STRATUM_LENGTH_MM * self.scale
        strata = self.evaluate_noise(
            x / stratum_length_mm, layer_mm / self.stratum_thickness_mm, z / stratum_length_mm + STRATUM_NOISE_OFFSET
        )
        echo_db = self.patch_db * patches + self.stratum_db * strata
        layers = Tissue(echo_db, layer_mm, fibrous=np.ones_like(y), bone=np.zeros_like(y))
        return self.add_structures(x, y + self.ANATOMY_UNDULATION_FRACTION * self.wave_mm * wave, z, layers)

    @abstractmethod
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        """Return `layers` with this body's structures added at world positions in mm."""
