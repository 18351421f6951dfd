"""Measure unlabelled fine-tuning on a scanner unlike any in training: `python benchmarks/new_scanner.py DIR`.

It simulates compressions, runs `sonokine finetune` on them with any further flags, and measures the true strain error
on other phantoms.
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import inputs  # noqa: F401

import sonokine
from sonokine_training.simulation.deformation import sample_load_cases
from sonokine_training.simulation.phantom import sample_phantom
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.scene import sample_scene
from support import COMMAND, compute_relative_error, crop_interior

# A low-cost handheld. Training never goes below a bandwidth of 0.4, or above 0.15 of grating lobe, 0.008 periods of
# line jitter and 0.015 of ripple; its steering has a standard deviation of 0.12.
PROBE = RfProbe(7, 35, 0.2, 1400, 160, beam_mm=0.6, bandwidth=0.3, steer=0.6, grating=0.3)
ARTIFACTS = RfArtifacts((-25, -15), out_of_plane=0.01, phase_ripple_periods=0.02, line_jitter_periods=0.03)
TRAINING_SEEDS = range(40)
TEST_SEEDS = range(40, 56)
MAX_DISPLACEMENT_GAIN = 3
AXIAL_STRAIN_CHANNEL = 2  # of a pair's ground truth


def simulate_random_pair(seed):
    """Return an RF pair of a random phantom, compressed or released by 0.4 to 2 %."""
    rng = np.random.default_rng([77, seed])
    phantom = sample_phantom(rng)
    scene = sample_scene(rng, PROBE, phantom, sample_load_cases(rng, phantom))
    target_strain = 0.004 * 5 ** rng.random()
    mean_strain = np.abs(crop_interior(scene.compute_strain()[0])).mean()
    gain = min(target_strain / mean_strain, MAX_DISPLACEMENT_GAIN)
    return simulate_rf_pair(rng, PROBE, replace(scene, displacement_mm=scene.displacement_mm * gain), ARTIFACTS)


def write_recordings(directory):
    """Write the training pairs that `directory` does not hold yet."""
    directory.mkdir(parents=True, exist_ok=True)
    for seed in TRAINING_SEEDS:
        path = directory / f"{seed}.npy"
        if not path.exists():
            pair = simulate_random_pair(seed)
            np.save(path, [pair.pre, pair.post])


def measure_strain_errors(engine, pairs, model_name):
    """Return the relative error of axial strain on each pair. No `model_name` means the engine's default."""
    errors = []
    for pair in pairs:
        result = engine.strain(pair.pre, pair.post, model=model_name)
        errors.append(compute_relative_error(result.axial_strain, pair.compute_ground_truth()[AXIAL_STRAIN_CHANNEL]))
    return np.array(errors)


def main():
    """Fine-tune, and print the geometric mean of the error before and after."""
    directory = Path(sys.argv[1])
    recording_directory = directory / "rf"
    model_directory = directory / "tuned"
    write_recordings(recording_directory)
    start = time.perf_counter()
    subprocess.run([COMMAND, "finetune", recording_directory, "--out", model_directory, *sys.argv[2:]], check=True)
    print(f"Fine-tuning took {(time.perf_counter() - start) / 60:.1f} minutes.")

    pairs = [simulate_random_pair(seed) for seed in TEST_SEEDS]
    with sonokine.Engine(models=model_directory) as engine:
        bundled_errors = measure_strain_errors(engine, pairs, "strain")
        tuned_errors = measure_strain_errors(engine, pairs, None)
    before = 100 * np.exp(np.log(bundled_errors).mean())
    after = 100 * np.exp(np.log(tuned_errors).mean())
    print(f"True strain error: {before:.2f} % before, {after:.2f} % after, {100 - 100 * after / before:.0f} % less.")
    print(f"It fell on {np.count_nonzero(tuned_errors < bundled_errors)} of {len(pairs)} pairs.")


if __name__ == "__main__":
    main()
