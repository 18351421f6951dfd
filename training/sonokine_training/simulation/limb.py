"""A limb: fat over muscle compartments, with vessels and bone along its axis. `body` defines the axes."""

from dataclasses import replace
from typing import override

import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.anatomy import Shape, SoftTissue
from sonokine_training.simulation.body import Tissue, compute_interior_mask, compute_surface_mask
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform

BODY_LOG_SD = 0.12  # the variation of lengths between limbs of one tissue type
AXIS_DIRECTION_SD = 0.06  # of vessels and bone, about the limb's axis
SEPTUM_HALF_WIDTH = 0.1  # in standard deviations of the field whose zeros are the septa
SEPTUM_ELONGATION = 4  # along the limb's axis
FAT_EDGE_HALF_WIDTH_MM = 0.6
SHADING_ASPECT_RATIO = 1.5  # height over width
# Offsets along z that select independent parts of the solid noise.
SEPTUM_NOISE_OFFSET = 13
LOBULE_NOISE_OFFSET = 57
SHADING_NOISE_OFFSET = 91


class Limb(SoftTissue):
    """Tissue that is statistically uniform along z, so that a sweep may be any length.

    A transverse view has the limb's axis along z. A longitudinal view has it along x, and is the view in which a probe
    rolls round the limb; `ProbeMotion.surface_tilt_rad` then bends the body.
    """

    def __init__(self, rng: Rng, depth_mm: float, tissue_rng: Rng, is_transverse: bool) -> None:
        """Draw the structures' positions from `rng`, and the statistics of the tissue type from `tissue_rng`."""
        self.is_transverse = is_transverse
        super().__init__(rng, depth_mm)
        self.organ_depth_mm = self.NO_ORGAN_DEPTH_MM
        self.curvature_per_mm = 0.0
        self.elevational_slope = rng.normal(0, 0.02)

        def sample_length(low: float, high: float) -> float:
            return sample_log_uniform(tissue_rng, low, high) * rng.lognormal(0, BODY_LOG_SD)

        transverse_elongation = sample_length(1.2, 5)
        longitudinal_elongation = sample_length(0.6, 1.8)
        self.elongation = transverse_elongation if is_transverse else longitudinal_elongation
        self.patch_db = sample_length(0.7, 4.5)
        self.patch_width_mm = sample_length(0.8, 4) * self.scale
        self.stratum_db = sample_length(0.8, 5)
        self.fat_depth_mm = sample_length(1.5, 10) * self.scale
        self.fat_db = tissue_rng.normal(0, 5)
        self.lobule_db = tissue_rng.uniform(0, 5)
        self.lobule_width_mm = sample_length(1, 4) * self.scale
        self.septum_db = tissue_rng.uniform(3, 16)
        self.compartment_width_mm = sample_length(3, 9) * self.scale
        self.compartment_db = tissue_rng.uniform(1, 6)
        self.shading_db = tissue_rng.uniform(1, 7)
        self.shading_width_mm = sample_length(2.5, 8) * self.scale
        self.lateral_slope = rng.normal(0, 0.2)
        self.wave_mm = sample_length(0.8, 3.5) * self.scale
        self.skin_sag_per_mm = rng.uniform(0, 1 / 30) / self.scale if is_transverse else 0.0

    @override
    def _sample_shape(self, rng: Rng, radius_mm: float, depth_range_mm: tuple[float, float]) -> Shape:
        shape = super()._sample_shape(rng, radius_mm, depth_range_mm)
        follows_limb = sample_bernoulli(rng, 0.85)
        direction = rng.normal((0, 0, 1) if self.is_transverse else (1, 0, 0), AXIS_DIRECTION_SD)
        return replace(shape, axis=(direction / np.linalg.norm(direction)).tolist()) if follows_limb else shape

    @override
    def add_structures(self, x: Array, y: Array, z: Array, layers: Tissue) -> Tissue:
        layer_mm = layers.layer_mm - self.skin_sag_per_mm / 2 * x * x * np.clip(y / (10 * self.fat_depth_mm), 0, 1)
        width_mm = self.compartment_width_mm
        lateral_width_mm = width_mm * (1.5 if self.is_transverse else SEPTUM_ELONGATION)
        compartments = self.evaluate_noise(
            x / lateral_width_mm, layer_mm / width_mm, z / (1.5 * width_mm) + SEPTUM_NOISE_OFFSET
        )
        septa = compute_surface_mask(compartments, SEPTUM_HALF_WIDTH)
        muscle_db = self.septum_db * septa + self.compartment_db * np.clip(4 * compartments, -1, 1)

        lobule_mm = self.lobule_width_mm
        lobules = self.evaluate_noise(
            x / lobule_mm, layer_mm * (4 / lobule_mm), z * (self.elongation / lobule_mm) + LOBULE_NOISE_OFFSET
        )
        fat_distance = layer_mm - self.fat_depth_mm
        fat = compute_interior_mask(fat_distance, FAT_EDGE_HALF_WIDTH_MM)
        echo_db = layers.echo_db + fat * (self.fat_db + self.lobule_db * lobules) + (1 - fat) * muscle_db
        echo_db += self.septum_db * compute_surface_mask(fat_distance, FAT_EDGE_HALF_WIDTH_MM)

        # Refraction, oblique incidence and uneven contact darken broad areas.
        shading_mm = self.shading_width_mm
        echo_db += self.shading_db * self.evaluate_noise(
            x / shading_mm, y / (SHADING_ASPECT_RATIO * shading_mm), z / shading_mm + SHADING_NOISE_OFFSET
        )
        return super().add_structures(x, y, z, replace(layers, echo_db=echo_db, layer_mm=layer_mm))
