"""Measure the modulus job on random finite-element phantoms: `python benchmarks/modulus.py`.

It prints the mean absolute log error in %, overall and in inclusions, beside the same for inverse strain.
"""

import itertools
from collections import defaultdict

import numpy as np
from scipy.stats import gmean

import inputs  # noqa: F401

import sonokine
from sonokine_training.simulation.finite_element import solve_load_cases
from sonokine_training.simulation.phantom import RASTER_SIZE, sample_echogenicity_db, sample_phantom
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.sampling import sample_log_uniform
from sonokine_training.simulation.scene import Scene
from support import crop_interior

SEED = 5  # the solver's constants were selected with another
PHANTOM_COUNT = 20
LAME_RATIOS = (1.5, 2, 2, 3, 40)  # 2 is incompressible plane stress, and 40 nearly plane strain
PROBE = RfProbe(6.5, 30, 0.2, 1400, 180, beam_mm=0.5, downshift=0.1, widening=(1.4, 1, 1.2, 1.6))
SIDE_MM = 39
CORNER_MM = np.array([0, -1.5])
INCLUSION_LOG_CONTRAST = np.log(1.3)
INCLUSION_FRACTION_RANGE = (0.03, 0.45)
MAX_LOG_GRADIENT = 0.15  # over the phantom; strain cannot tell a uniform gradient from the load's


def is_suitable(log_stiffness):
    """Return whether a phantom has inclusions to score, and no overall gradient."""
    interior = crop_interior(log_stiffness)
    inclusion_fraction = np.mean(np.abs(interior - np.median(interior)) > INCLUSION_LOG_CONTRAST)
    gradient = RASTER_SIZE * np.abs(np.median(np.gradient(log_stiffness), axis=(1, 2))).max()
    lowest, highest = INCLUSION_FRACTION_RANGE
    return lowest < inclusion_fraction < highest and gradient < MAX_LOG_GRADIENT


def simulate_pair(rng, lame_ratio):
    """Return an RF pair at 0.3 to 4 % of strain, and the true log modulus at its samples."""
    phantoms = (sample_phantom(rng) for _ in itertools.count())
    phantom = next(phantom for phantom in phantoms if is_suitable(phantom.log_stiffness))
    load_cases = solve_load_cases(
        phantom,
        lame_ratio=lame_ratio,
        margins=tuple(rng.uniform(0.05, 0.6, 2)),
        probe_overhang=rng.choice([0.1, 1]),
        bonded=tuple(rng.random(2) < 0.5),
    )
    displacement = np.tensordot([1, *rng.normal(0, 0.2, 2)], load_cases, 1)  # compression, tilt and shear
    displacement[1] -= displacement[1].mean()
    unit_strain = RASTER_SIZE * np.abs(np.diff(displacement[0], axis=0)).mean()
    displacement_mm = SIDE_MM * displacement * sample_log_uniform(rng, 0.003, 0.04) / unit_strain
    scene = Scene(SIDE_MM, CORNER_MM, displacement_mm, sample_echogenicity_db(rng, phantom).clip(-12, 12))
    noise_db = rng.uniform(-32, -14)
    pair = simulate_rf_pair(rng, PROBE, scene, RfArtifacts(noise_db=(noise_db - 4, noise_db + 3)))
    positions_mm = np.indices(pair.pre.shape) * np.array([PROBE.sample_mm, PROBE.pitch_mm])[:, None, None]
    return pair, scene.interpolate_raster(phantom.log_stiffness, positions_mm)


def compute_errors_pct(modulus, true_log_modulus):
    """Return the mean absolute log error, overall and in inclusions."""
    estimated, expected = (
        values - np.median(values) for values in map(crop_interior, (np.log(modulus), true_log_modulus))
    )
    error_pct = 100 * np.abs(estimated - expected)
    return error_pct.mean(), error_pct[np.abs(expected) > INCLUSION_LOG_CONTRAST].mean()


def main():
    errors_pct = defaultdict(list)
    for index, lame_ratio in zip(range(PHANTOM_COUNT), itertools.cycle(LAME_RATIOS)):
        pair, true_log_modulus = simulate_pair(np.random.default_rng([SEED, index]), lame_ratio)
        result = sonokine.modulus(
            pair.pre, pair.post, sampling_mhz=PROBE.sampling_mhz, pitch_mm=PROBE.pitch_mm, maps="axial_strain"
        )
        inverse_strain = 1 / np.maximum(np.abs(result.axial_strain), 1e-5)
        material = "plane strain" if lame_ratio == max(LAME_RATIOS) else "plane stress"
        for method, modulus in (("modulus", result.relative_modulus), ("inverse strain", inverse_strain)):
            errors_pct[material, method].append(compute_errors_pct(modulus, true_log_modulus))
    for (material, method), errors in errors_pct.items():
        overall, inclusions = gmean(errors)
        print(
            f"{material}, {len(errors)} phantoms, {method}: {overall:.1f} % overall, {inclusions:.1f} % in inclusions"
        )


if __name__ == "__main__":
    main()
