"""Random tissue deformation between two frames: elastic load cases, non-elastic fields and sliding layers.

A displacement has shape (2, RASTER_SIZE, RASTER_SIZE), axial first, in sides of the phantom's square.
"""

import numpy as np
from scipy import ndimage

from sonokine.core.arrays import Array
from sonokine_training.simulation.finite_element import solve_load_cases
from sonokine_training.simulation.phantom import (
    DEPTH_COLUMN,
    RASTER_AXIS,
    RASTER_SHAPE,
    RASTER_SIZE,
    Phantom,
    fill_region,
    sample_interface,
)
from sonokine_training.simulation.raster_elasticity import solve_uniaxial_stretch
from sonokine_training.simulation.sampling import (
    Rng,
    sample_bernoulli,
    sample_log_uniform,
    sample_sign,
    sample_smooth_noise,
    sample_uniform_or_zero,
)

FULL_PROBE_OVERHANG = 1.0  # wider than any margin, so the probe covers the whole body
MAX_FIELD_SIGMA = 0.4  # in sides of the square
INDEPENDENT_INTERFACE_SCALE = 0.3  # flattens a layer boundary that is not parallel to the others
SLIP_WIDTH_PX = 2


def _sample_lame_ratio(rng: Rng) -> float:
    is_plane_strain = sample_bernoulli(rng, 0.35)
    return sample_log_uniform(rng, 8, 150) if is_plane_strain else sample_log_uniform(rng, 1.3, 4)


def sample_load_cases(rng: Rng, phantom: Phantom) -> Array:
    """Return `solve_load_cases` for a random material and random boundaries, shape (load case, 2, row, column)."""
    lame_ratio = _sample_lame_ratio(rng)
    margins = (sample_log_uniform(rng, 0.04, 0.8), sample_log_uniform(rng, 0.04, 0.8))
    probe_covers_body = sample_bernoulli(rng, 0.55)
    return solve_load_cases(
        phantom,
        lame_ratio=lame_ratio,
        margins=margins,
        probe_overhang=FULL_PROBE_OVERHANG if probe_covers_body else rng.uniform(0.03, 0.2),
        bonded=(sample_bernoulli(rng, 0.35), sample_bernoulli(rng, 0.55)),
    )


def sample_sharp_stretch(rng: Rng, phantom: Phantom) -> Array:
    """Return a unit axial stretch of `phantom`, whose strain is as sharp as its stiffness."""
    axial, lateral = solve_uniaxial_stretch(phantom.log_stiffness, _sample_lame_ratio(rng)) / RASTER_SIZE
    # Stress falls with depth under a narrow probe, and across a tilted one.
    decay = sample_uniform_or_zero(rng, 0, 0.25, probability=0.5) * DEPTH_COLUMN
    tilt = sample_uniform_or_zero(rng, -0.5, 0.5, probability=0.4) * (RASTER_AXIS - 0.5)
    centred_lateral = lateral - lateral.mean()
    return np.stack([axial * (1 - decay + tilt), centred_lateral * (1 - 2 * decay + tilt / 2)])


def _sample_smooth_field(rng: Rng, min_sigma: float) -> Array:
    """Return one displacement component whose gradient is of order 1."""
    sigma = sample_log_uniform(rng, min_sigma, MAX_FIELD_SIGMA)
    return sample_smooth_noise(rng, RASTER_SHAPE, sigma * RASTER_SIZE) * sigma


def _sample_layer_compliance(rng: Rng) -> Array:
    """Return the compliance of layers that act as springs in series, with edges sharper than any mesh gives."""
    compliance = np.ones(RASTER_SHAPE)
    shared_interface = sample_interface(rng)
    layer_count = rng.integers(1, 7)
    mean_depths = np.sort(rng.uniform(0.05, 0.95, layer_count))
    for mean_depth in mean_depths:
        is_parallel = sample_bernoulli(rng, 0.6)
        if is_parallel:
            depth_offset = shared_interface - shared_interface.mean()
        else:
            depth_offset = INDEPENDENT_INTERFACE_SCALE * (sample_interface(rng) - 0.5)
        interface = mean_depth + depth_offset
        layer_mask = np.clip((DEPTH_COLUMN - interface) * RASTER_SIZE + 0.5, 0, 1)
        layer_compliance = rng.lognormal(0, 0.55)
        fill_region(compliance, layer_mask, layer_compliance)
    return compliance


def sample_nonelastic_displacement(rng: Rng) -> Array:
    """Return a compression that obeys no 2D elastic law, as muscle and out-of-plane structure cause."""
    strain_gradient = rng.uniform(-0.8, 0.4)
    compressive_strain = np.tile(1 + strain_gradient * DEPTH_COLUMN, RASTER_SIZE)
    is_layered = sample_bernoulli(rng, 0.45)
    if is_layered:
        compressive_strain *= _sample_layer_compliance(rng)
    axial = -np.cumsum(compressive_strain, axis=0) / RASTER_SIZE
    axial_perturbation = sample_log_uniform(rng, 0.01, 0.3) if is_layered else sample_log_uniform(rng, 0.05, 1.5)
    axial += axial_perturbation * _sample_smooth_field(rng, min_sigma=0.035)

    axial_gradient = np.gradient(axial, axis=0)
    if is_layered:  # bonded layers expand together, however unequally they are compressed
        axial_gradient = ndimage.gaussian_filter1d(axial_gradient, sigma=RASTER_SIZE * rng.uniform(0.06, 0.25), axis=0)
    poisson_ratio = rng.uniform(0, 1)
    expansion = -poisson_ratio * np.cumsum(axial_gradient, axis=1)
    lateral = expansion - expansion.mean(1, keepdims=True)
    lateral_perturbation = sample_log_uniform(rng, 0.03, 1)
    lateral += lateral_perturbation * _sample_smooth_field(rng, min_sigma=0.07)

    surface_displacement = axial[0].mean()
    return np.stack([axial - surface_displacement, lateral])


def _sample_elastic_displacement(rng: Rng, load_cases: Array) -> Array:
    """Return a unit compression with some tilt and shear, and sometimes a smooth perturbation."""
    is_pure_compression = sample_bernoulli(rng, 0.4)
    off_axis_load_sd = 0 if is_pure_compression else sample_log_uniform(rng, 0.1, 0.8)
    tilt_load, shear_load = rng.normal(0, off_axis_load_sd, 2)
    displacement = np.tensordot([1, tilt_load, shear_load], load_cases, 1)
    is_perturbed = sample_bernoulli(rng, 0.12)
    if is_perturbed:
        perturbation = sample_log_uniform(rng, 0.05, 0.4)
        axial_field = _sample_smooth_field(rng, min_sigma=0.04)
        lateral_field = _sample_smooth_field(rng, min_sigma=0.08)
        displacement += perturbation * np.stack([axial_field, lateral_field])
    return displacement


def _sample_slip_displacement(rng: Rng) -> Array:
    """Return the displacement of a layer that slides along its fascia."""
    interface = sample_interface(rng)
    slip_distance = sample_sign(rng) * sample_log_uniform(rng, 0.02, 0.25)
    lateral = slip_distance * (1 + np.tanh((DEPTH_COLUMN - interface) * RASTER_SIZE / SLIP_WIDTH_PX)) / 2
    axial = lateral * np.gradient(interface, RASTER_AXIS)
    return np.stack([axial, lateral])


def sample_displacement(rng: Rng, load_cases: Array) -> Array:
    """Return the displacement of one freehand compression, at roughly unit strain.

    Args:
        rng: Source of randomness.
        load_cases: The phantom's result from `sample_load_cases`.
    """
    is_nonelastic = sample_bernoulli(rng, 0.22)
    if is_nonelastic:
        displacement = sample_nonelastic_displacement(rng)
    else:
        displacement = _sample_elastic_displacement(rng, load_cases)
    has_slip = sample_bernoulli(rng, 0.08)
    if has_slip:
        displacement += _sample_slip_displacement(rng)
    return displacement
