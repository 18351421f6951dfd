"""A body's echo amplitude on an image plane, before speckle."""

from dataclasses import dataclass

import cv2
import numpy as np

from sonokine.core.arrays import Array
from sonokine_training.simulation.acoustics import FWHM_PER_SIGMA
from sonokine_training.simulation.body import Body, FineTexture
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform, sample_uniform_or_zero
from sonokine_training.simulation.scanner import Scanner

ANATOMY_DOWNSAMPLING = 2  # anatomy is smooth, so it is evaluated at this many times the pixel spacing
NEPERS_PER_DB = 0.1151  # ln(10) / 20
MAX_SHADOW_DB = 45
GEL_DB = -40
GEL_EDGE_MM = 0.5

MIN_FIBRE_THICKNESS_PX = 0.6
FIBRE_DB_GAIN = 2
FASCIA_VISIBILITY_EXPONENT = 0.4  # fascia shows even where short fibres hardly do
FULLY_SPECULAR_FIBRE_DB = 20
MAX_SPECULAR_FRACTION = 0.95
RESEARCH_GRAINS_PER_RESOLUTION_CELL = 3  # along each in-plane axis
# Offsets along z that select independent parts of the solid noise.
FASCIA_NOISE_OFFSET = 20
GRAIN_NOISE_OFFSET = 60

FINE_TEXTURE_COUNT = 3
FINE_TEXTURE_LENGTH_RATIO = 2.4  # of the elevational lengths of consecutive textures
FINE_TEXTURE_LOG_SD = 0.12  # the variation between bodies of one tissue type
FINE_TEXTURE_ELONGATION_LOG_SD = 0.25  # the same for the length along z, which depends on the direction of the fibres
# A sparse texture is the excess of unit noise over this threshold, which has this mean and standard deviation.
SPARSE_THRESHOLD = 0.8
SPARSE_MEAN = 0.12
SPARSE_SD = 0.32


@dataclass(frozen=True, slots=True)
class _Fibres:
    """Bright strands along the layers, where a field with these correlation lengths exceeds `threshold`."""

    length_mm: float
    thickness_mm: float
    elevational_mm: float
    strength_db: float
    threshold: float


@dataclass(frozen=True, slots=True)
class _Grain:
    """The uneven density of scatterers, even within a beam. It survives compounding, and a tilt leaves it alone."""

    strength_db: float
    lateral_mm: float
    axial_mm: float
    elevational_mm: float


def _sample_fibres(rng: Rng, body: Body, scanner: Scanner, length_mm: float, strength_db: float) -> _Fibres:
    thickness_mm = max(sample_log_uniform(rng, 0.1, 0.35) * body.scale, MIN_FIBRE_THICKNESS_PX * scanner.pixel_mm)
    elevational_mm = length_mm * sample_log_uniform(rng, 0.5, 2) * body.elongation
    beam_sigma_mm = scanner.thickness_mm / FWHM_PER_SIGMA
    is_present = sample_bernoulli(rng, 0.9)
    return _Fibres(
        length_mm=length_mm,
        thickness_mm=thickness_mm,
        elevational_mm=float(np.hypot(elevational_mm, beam_sigma_mm)),  # the beam blurs whatever is finer than itself
        strength_db=strength_db if is_present else 0,
        threshold=rng.uniform(-0.5, 1.2),
    )


def _sample_grain(rng: Rng, scanner: Scanner) -> _Grain:
    tissue_db = rng.uniform(1, 4) if scanner.clinical else sample_uniform_or_zero(rng, 0, 3, probability=0.8)
    strength_db = scanner.fine_detail_gain * float(np.hypot(tissue_db, scanner.sparse_scatterer_db))
    lateral_mm = sample_log_uniform(rng, 0.8, 2.5) * scanner.pixel_mm
    axial_mm = rng.uniform(0.45, 0.9) * scanner.pixel_mm
    elevational_mm = rng.uniform(0, 1.2) * lateral_mm
    beam_power_sigma_mm = scanner.thickness_mm / FWHM_PER_SIGMA / 2**0.5
    if scanner.clinical:
        return _Grain(strength_db, lateral_mm, axial_mm, float(np.hypot(elevational_mm, beam_power_sigma_mm)))
    return _Grain(
        strength_db=strength_db,
        lateral_mm=scanner.lateral_mm / RESEARCH_GRAINS_PER_RESOLUTION_CELL,
        axial_mm=scanner.axial_mm / RESEARCH_GRAINS_PER_RESOLUTION_CELL,
        elevational_mm=beam_power_sigma_mm,
    )


def sample_fine_textures(rng: Rng, tissue_rng: Rng, scanner: Scanner) -> list[FineTexture]:
    """Return textures whose elevational lengths form a geometric series, so that correlation decays as a power law.

    Args:
        rng: Source of the differences between bodies.
        tissue_rng: Source of the properties that one tissue type shares.
        scanner: Its pixels and beam bound the lengths from below.
    """
    strength_db = sample_log_uniform(tissue_rng, 0.6, 3)
    strength_ratio = tissue_rng.uniform(0.8, 1.5)
    lateral_mm = sample_log_uniform(tissue_rng, 1, 3.5) * scanner.pixel_mm
    axial_mm = tissue_rng.uniform(0.5, 1) * scanner.pixel_mm
    elevational_mm = sample_log_uniform(tissue_rng, 0.7, 1.8) * scanner.thickness_mm / FWHM_PER_SIGMA
    in_plane_ratio = tissue_rng.uniform(1.1, 1.9)
    skew_sd = tissue_rng.uniform(0, 0.25)
    is_sparse = sample_bernoulli(tissue_rng, 0.7)
    elevational_mm *= rng.lognormal(0, FINE_TEXTURE_ELONGATION_LOG_SD)
    textures = []
    for octave in range(FINE_TEXTURE_COUNT):
        strength_gain, length_gain = rng.lognormal(0, FINE_TEXTURE_LOG_SD, 2).tolist()
        lengths_mm = (
            lateral_mm * in_plane_ratio**octave,
            axial_mm * in_plane_ratio**octave,
            elevational_mm * length_gain * FINE_TEXTURE_LENGTH_RATIO**octave,
        )
        skew = (rng.normal(0, skew_sd), rng.normal(0, skew_sd / 2))
        octave_db = strength_db * strength_gain * strength_ratio**octave
        textures.append(FineTexture(octave_db, lengths_mm, skew, is_sparse and octave > 0))
    return textures


class EchoModel:
    """A body as one scanner shows it: anatomy, fibres, fascia and grain, the shadows of bone, and gel."""

    def __init__(self, rng: Rng, body: Body, scanner: Scanner) -> None:
        self.body = body
        self.scanner = scanner
        # Compounding and edge enhancement make fibres more visible against the speckle.
        visibility = rng.uniform(0.5, 1.1) if scanner.clinical else rng.uniform(0, 0.8) ** 1.5
        fibre_length_mm = sample_log_uniform(rng, 0.4, 2.5) * body.scale
        fibre_db = rng.uniform(0, 5) * visibility
        fascia_length_mm = sample_log_uniform(rng, 3, 25) * body.scale
        fascia_db = rng.uniform(1, 7) * visibility**FASCIA_VISIBILITY_EXPONENT
        self.fibres = _sample_fibres(rng, body, scanner, fibre_length_mm, fibre_db)
        self.fascia = _sample_fibres(rng, body, scanner, fascia_length_mm, fascia_db)
        self.grain = _sample_grain(rng, scanner)
        self.bone_attenuation_db_per_mm = sample_log_uniform(rng, 3, 16) / body.scale
        self.fibre_slope = rng.normal(0, 0.15)
        self.gel_depth_mm = sample_uniform_or_zero(rng, 0.5, 4, probability=0.2) * body.scale

    def _evaluate_anatomy(self, x: Array, y: Array, z: Array) -> tuple[Array, Array, Array]:
        """Return the tissue's `echo_db` less the shadows of bone, its `layer_mm` and its `fibrous`."""
        scale = 1 / ANATOMY_DOWNSAMPLING
        coarse_positions = cv2.resize(np.dstack([x, y, z]), None, fx=scale, fy=scale)
        tissue = self.body.evaluate_tissue(*cv2.split(coarse_positions))
        bone_db_per_row = ANATOMY_DOWNSAMPLING * self.scanner.pixel_mm * self.bone_attenuation_db_per_mm
        shadow_db = np.minimum(np.cumsum(tissue.bone, 0) * bone_db_per_row, MAX_SHADOW_DB)
        size = y.shape[::-1]
        echo_db = cv2.resize(tissue.echo_db - shadow_db, size)
        return echo_db, cv2.resize(tissue.layer_mm, size), cv2.resize(tissue.fibrous, size)

    def _evaluate_fibres_db(self, fibres: _Fibres, x: Array, layer_mm: Array, z: Array, noise_offset: float) -> Array:
        noise = self.body.evaluate_noise(
            x / fibres.length_mm, layer_mm / fibres.thickness_mm, z / fibres.elevational_mm + noise_offset
        )
        return FIBRE_DB_GAIN * fibres.strength_db * np.maximum(noise - fibres.threshold, 0)

    def _evaluate_grain_db(self, x: Array, y: Array, z: Array, fibrous: Array) -> Array:
        grain = self.grain
        noise = self.body.evaluate_noise(
            x / grain.lateral_mm, y / grain.axial_mm, z / grain.elevational_mm + GRAIN_NOISE_OFFSET
        )
        weight = 0.5 + fibrous / 2  # tissue without fibres has half as much grain
        return grain.strength_db * weight * noise

    def _evaluate_texture_db(self, texture: FineTexture, x: Array, layer_mm: Array, z: Array) -> Array:
        lateral_mm, axial_mm, elevational_mm = texture.lengths_mm
        lateral_skew, axial_skew = texture.skew
        noise = self.body.evaluate_noise(
            (x + lateral_skew * z) / lateral_mm, (layer_mm + axial_skew * z) / axial_mm, z / elevational_mm
        )
        if texture.is_sparse:
            noise = (np.maximum(noise - SPARSE_THRESHOLD, 0) - SPARSE_MEAN) / SPARSE_SD
        return texture.strength_db * noise

    def evaluate_echoes(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        """Evaluate the echoes at each pixel of a frame. Shadows extend down its columns.

        Args:
            x: Each pixel's lateral world position in mm, shape (row, column).
            y: Its depth.
            z: Its elevation.

        Returns:
            The amplitude, which is 1 for plain tissue, and the fraction of the power that is specular and so has no
            speckle. Both have shape (row, column).
        """
        level_db, layer_mm, fibrous = self._evaluate_anatomy(x, y, z)
        fibre_db: Array = np.zeros_like(level_db)
        if self.fibres.strength_db:
            fibre_db += self._evaluate_fibres_db(self.fibres, x, layer_mm + x * self.fibre_slope, z, noise_offset=0)
        if self.fascia.strength_db:
            fibre_db += self._evaluate_fibres_db(self.fascia, x, layer_mm, z, FASCIA_NOISE_OFFSET)
        fibre_db *= fibrous
        if self.grain.strength_db:
            level_db = level_db + self._evaluate_grain_db(x, y, z, fibrous)
        for texture in self.body.fine_textures:
            level_db = level_db + fibrous * self._evaluate_texture_db(texture, x, layer_mm, z)
        level_db = level_db + fibre_db - fibre_db.mean()
        if self.gel_depth_mm:
            level_db += GEL_DB * np.clip((self.gel_depth_mm - layer_mm) / GEL_EDGE_MM, 0, 1)
        amplitude = np.exp(level_db * np.float32(NEPERS_PER_DB))
        specular_fraction = self.scanner.speckle_free_fraction + fibre_db / FULLY_SPECULAR_FIBRE_DB
        return amplitude, np.minimum(specular_fraction, MAX_SPECULAR_FRACTION)
