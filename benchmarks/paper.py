"""Tehrani et al.'s comparison, on simulated inclusions: `python benchmarks/paper.py MODELS OUT`.

Every strain model in the directory MODELS is compared with OVERWIND and the bundled models. Each pair gets an image in
the directory OUT.
"""

import sys
from pathlib import Path

import numpy as np

import inputs  # noqa: F401

import new_scanner
from sonokine.core.parameters.strain import StrainOptions
from sonokine.core.settings import Settings
from sonokine_training import demo_data
from sonokine_training.elastography.evaluation import compare_strain_maps, compute_axial_strain_maps
from sonokine_training.evaluation_models import load_all_models
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from support import compute_relative_error

SCANNERS = {"plain": (demo_data.PROBE, RfArtifacts((-26, -20))), "new": (new_scanner.PROBE, new_scanner.ARTIFACTS)}
APPLIED_STRAINS = (-0.005, -0.015)
WINDOW_HALF_WIDTH_MM = 2
BACKGROUND_OFFSET_MM = -9


def compute_window(probe, lateral_offset_mm):
    """Return top, bottom, left and right of a square at the inclusion's depth, offset laterally from its centre."""
    depth_mm, width_mm = probe.size_mm
    edges_mm = np.array([-WINDOW_HALF_WIDTH_MM, WINDOW_HALF_WIDTH_MM])
    rows = (depth_mm / 2 + edges_mm) / probe.sample_mm
    columns = (width_mm / 2 + lateral_offset_mm + edges_mm) / probe.pitch_mm
    return tuple(round(index) for index in (*rows, *columns))


def compare_methods(models, probe, artifacts, strain, output_directory):
    """Print each method's contrast and true error on one simulated pair."""
    scene = demo_data.create_inclusion_scene(probe, strain)
    pair = simulate_rf_pair(np.random.default_rng(9), probe, scene, artifacts)
    maps = compute_axial_strain_maps([pair.pre, pair.post], StrainOptions.parse_fields({}), models)
    target = compute_window(probe, 0)
    background = compute_window(probe, BACKGROUND_OFFSET_MM)
    print(compare_strain_maps(maps, target, background, output_directory))
    expected = pair.compute_ground_truth()[new_scanner.AXIAL_STRAIN_CHANNEL]
    for method, method_maps in maps.items():
        error_pct = 100 * compute_relative_error(method_maps.strain, expected)
        print(f"True strain error of {method}: {error_pct:.1f} %")


def main():
    """Compare the methods on each scanner at each strain."""
    models = load_all_models(Settings(models=Path(sys.argv[1])))
    output_directory = Path(sys.argv[2])
    for name, (probe, artifacts) in SCANNERS.items():
        for strain in APPLIED_STRAINS:
            print(f"\n{name} scanner, {strain:.1%}")
            compare_methods(models, probe, artifacts, strain, output_directory / f"{name}{strain}")


if __name__ == "__main__":
    main()
