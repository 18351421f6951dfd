"""Random 2D tissue on the unit square: its stiffness and its echogenicity.

Lengths are fractions of the square's side, unless a name says pixels. Rasters are (depth, lateral).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sonokine.core.arrays import Array
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_smooth_noise,
)

RASTER_SIZE = 360  # pixels along each side of a raster
RASTER_SHAPE = (RASTER_SIZE, RASTER_SIZE)
RASTER_AXIS = (np.arange(RASTER_SIZE) + 0.5) / RASTER_SIZE  # the pixel centres along either side
DEPTH_COLUMN = RASTER_AXIS[:, None]  # each row's depth, shaped to broadcast over a raster

SHARP_EDGE_WIDTH = 1e-3  # under half a pixel
SHARP_EDGE_PROBABILITY = 0.7
MIN_INCLUSION_RADIUS = 0.018
MIN_GEL_INCLUSION_RADIUS = 0.06
RIPPLE_SIGMAS_PER_RADIUS = 3
ANECHOIC_DB = -45


@dataclass(frozen=True, slots=True)
class Phantom:
    """A square of tissue.

    Attributes:
        log_stiffness: Natural logarithm of the relative shear modulus, shape (RASTER_SIZE, RASTER_SIZE).
        regions: For each layer or inclusion, a raster mask that is 1 below its interface or inside it.
        interfaces: For each layer, the depth of its top at each lateral position, shape (RASTER_SIZE,).
    """

    log_stiffness: Array
    regions: list[Array]
    interfaces: list[Array]


def compute_ellipse_distance(
    centre: tuple[float, float], radii: tuple[float, float], angle_rad: float, ripple: Array | float = 0
) -> Array:
    """Return the approximate signed distance to an ellipse's outline: positive inside, as a raster.

    Args:
        centre: Depth and lateral position.
        radii: Semi-axes along depth and across it, before rotation.
        angle_rad: Rotation of the ellipse.
        ripple: Relative change of the radius, as a raster, for an irregular outline.
    """
    offset = (DEPTH_COLUMN - centre[0]) + 1j * (RASTER_AXIS - centre[1])
    rotated = offset * np.exp(1j * angle_rad)
    relative_radius = np.hypot(rotated.real / radii[0], rotated.imag / radii[1])
    return (1 + ripple - relative_radius) * min(radii)


def sample_interface(rng: Rng) -> Array:
    """Return the depth of a sloping, undulating layer boundary at each lateral position, shape (RASTER_SIZE,)."""
    undulation_amplitude = sample_log_uniform(rng, 0.002, 0.05)
    undulation = sample_smooth_noise(rng, (RASTER_SIZE,), sigma=RASTER_SIZE * rng.uniform(0.06, 0.3))
    mean_depth = rng.uniform(0.05, 0.95)
    slope = rng.normal(0, 0.12)
    return mean_depth + slope * (RASTER_AXIS - 0.5) + undulation_amplitude * undulation


def _sample_inclusion_mask(
    rng: Rng, min_radius: float = MIN_INCLUSION_RADIUS, sharp_edge_probability: float = SHARP_EDGE_PROBABILITY
) -> Array:
    """Return a raster that is 1 inside a random inclusion and 0 outside."""
    radius = sample_log_uniform(rng, min_radius, 0.22)
    is_circular = sample_bernoulli(rng, 0.4)
    aspect_ratio = 1.0 if is_circular else sample_log_uniform(rng, 0.4, 1)
    ripple: Array | float = 0
    is_irregular = sample_bernoulli(rng, 0.3)
    if is_irregular:
        ripple_amplitude = rng.uniform(0.05, 0.25)
        ripple = ripple_amplitude * sample_smooth_noise(
            rng, RASTER_SHAPE, radius * RASTER_SIZE / RIPPLE_SIGMAS_PER_RADIUS
        )
    distance = compute_ellipse_distance(
        centre=(rng.uniform(0.1, 0.9), rng.uniform(0.12, 0.88)),
        radii=(radius, radius * aspect_ratio),
        angle_rad=rng.uniform(0, np.pi),
        ripple=ripple,
    )
    has_sharp_edge = sample_bernoulli(rng, sharp_edge_probability)
    edge_width = SHARP_EDGE_WIDTH if has_sharp_edge else radius * rng.uniform(0.03, 0.3)
    return expit(distance / edge_width)


def _sample_layer_mask(rng: Rng, interface: Array) -> Array:
    edge_width = sample_log_uniform(rng, 5e-4, 6e-3)
    return expit((DEPTH_COLUMN - interface) / edge_width)


def _sample_heterogeneity(rng: Rng) -> Array:
    """Return a smooth variation of log stiffness."""
    amplitude = sample_log_uniform(rng, 0.08, 0.55)
    sigma_px = sample_log_uniform(rng, 0.012, 0.12) * RASTER_SIZE
    is_elongated = sample_bernoulli(rng, 0.3)
    elongation = sample_log_uniform(rng, 1, 5) if is_elongated else 1
    return amplitude * sample_smooth_noise(rng, RASTER_SHAPE, (sigma_px, sigma_px * elongation))


def fill_region(raster: Array, mask: Array, value: float) -> None:
    """Blend `raster` towards `value` in place, by the weights in `mask`."""
    raster += mask * (value - raster)


def add_inclusion(
    rng: Rng,
    log_stiffness: Array,
    min_radius: float = MIN_INCLUSION_RADIUS,
    sharp_edge_probability: float = SHARP_EDGE_PROBABILITY,
) -> Array:
    """Add a stiff or a soft inclusion to `log_stiffness` in place, and return its mask."""
    mask = _sample_inclusion_mask(rng, min_radius, sharp_edge_probability)
    is_stiffer = sample_bernoulli(rng, 0.68)
    log_contrast = rng.uniform(0.2, 1.9) if is_stiffer else -rng.uniform(0.2, 1.4)
    fill_region(log_stiffness, mask, log_contrast)
    return mask


def sample_phantom(rng: Rng) -> Phantom:
    """Return tissue with any mix of layers, inclusions, heterogeneity and a stiffness gradient, or with none."""
    log_stiffness = np.zeros(RASTER_SHAPE)

    has_layers = sample_bernoulli(rng, 0.3)
    layer_count = rng.integers(1, 6) if has_layers else 0
    interfaces = [sample_interface(rng) for _ in range(layer_count)]
    interfaces.sort(key=np.mean)
    regions = [_sample_layer_mask(rng, interface) for interface in interfaces]
    for layer_mask in regions:
        log_contrast = rng.normal(0, 0.55)
        fill_region(log_stiffness, layer_mask, log_contrast)

    inclusion_count = rng.choice([0, 1, 2, 3, 5], p=[0.2, 0.25, 0.25, 0.2, 0.1])
    regions += [add_inclusion(rng, log_stiffness) for _ in range(inclusion_count)]

    is_heterogeneous = sample_bernoulli(rng, 0.35)
    heterogeneity_count = rng.integers(1, 3) if is_heterogeneous else 0
    for _ in range(heterogeneity_count):
        log_stiffness += _sample_heterogeneity(rng)

    has_gradient = sample_bernoulli(rng, 0.25)
    if has_gradient:
        axial_gradient = rng.normal(0, 0.6)
        lateral_gradient = rng.normal(0, 0.4)
        log_stiffness += axial_gradient * DEPTH_COLUMN + lateral_gradient * RASTER_AXIS
    return Phantom(log_stiffness, regions, interfaces)


def sample_gel_phantom(rng: Rng) -> Phantom:
    """Return uniform materials with sharp boundaries, as in a cast phantom: inclusions, and sometimes layers."""
    log_stiffness = np.zeros(RASTER_SHAPE)
    layer_count = rng.integers(1, 5) if sample_bernoulli(rng, 0.25) else 0
    interfaces = sorted((sample_interface(rng) for _ in range(layer_count)), key=np.mean)
    regions = [expit((DEPTH_COLUMN - interface) / SHARP_EDGE_WIDTH) for interface in interfaces]
    for layer_mask in regions:
        fill_region(log_stiffness, layer_mask, rng.normal(0, 0.55))
    inclusion_count = rng.integers(2) if layer_count else rng.integers(1, 4)
    for _ in range(inclusion_count):
        regions.append(add_inclusion(rng, log_stiffness, MIN_GEL_INCLUSION_RADIUS, sharp_edge_probability=1))
    return Phantom(log_stiffness, regions, interfaces)


def sample_echogenicity_db(rng: Rng, phantom: Phantom) -> Array:
    """Return the echo level against plain tissue, shape (RASTER_SIZE, RASTER_SIZE).

    It follows the phantom's regions only sometimes, and patches that differ in echogenicity alone are as common.
    """
    echo_db = np.zeros(RASTER_SHAPE)
    for region_mask in phantom.regions:
        is_visible = sample_bernoulli(rng, 0.6)
        if is_visible:
            contrast_db = sample_sign(rng) * rng.uniform(1, 11)
            fill_region(echo_db, region_mask, contrast_db)

    patch_count = rng.choice([0, 1, 3], p=[0.45, 0.35, 0.2])
    for _ in range(patch_count):
        patch_mask = _sample_inclusion_mask(rng)
        is_anechoic = sample_bernoulli(rng, 0.15)
        contrast_db = ANECHOIC_DB if is_anechoic else sample_sign(rng) * rng.uniform(3, 14)
        echo_db += patch_mask * contrast_db

    has_texture = sample_bernoulli(rng, 0.35)
    if has_texture:
        sigma_px = sample_log_uniform(rng, 0.7, 12)
        texture_db = rng.uniform(1.5, 7)
        elongation = sample_log_uniform(rng, 1, 6)
        echo_db += texture_db * sample_smooth_noise(rng, RASTER_SHAPE, (sigma_px, sigma_px * elongation))
    return echo_db
