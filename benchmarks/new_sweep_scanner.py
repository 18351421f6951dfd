"""Measure training on 20 tracked sweeps from a scanner unlike any in training.

`python benchmarks/new_sweep_scanner.py DIR` simulates the sweeps, runs `sonokine train angles --sweeps` on them with
any further flags, and runs `sonokine evaluate sweeps` on sweeps of other subjects.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from sonokine_training.simulation.anatomy import SoftTissue
from sonokine_training.simulation.patient import sample_patient
from sonokine_training.simulation.probe_motion import SweepType, sample_probe_motion
from sonokine_training.simulation.scanner import Scanner
from sonokine_training.simulation.sweep import render_sweep

# A handheld with no lens. At this frequency, training's research presets have beams of about 0.8 to 1.6 mm.
# Their persistence is at most 0.6, and their JPEG quality at least 65; no preset sharpens by more than 0.7.
SCANNER = Scanner(
    shape=(150, 140),
    pixel_mm=0.25,
    centre_mhz=10,
    axial_mm=0.28,
    lateral_mm=0.5,
    thickness_mm=3,
    focus_mm=8,
    focal_zone_mm=45,
    sharpening=1.1,
    persistence=0.65,
    jpeg_quality=55,
    tilt_decorrelation_scale=0.1,
)
TRAINING_SEEDS = range(20)
TEST_SEEDS = range(20, 32)
FRAME_COUNT = 60
DEFAULT_FLAGS = ("--steps", "200", "--batch-size", "4")
COMMAND = (sys.executable, "-m", "sonokine")


def simulate_tracked_sweep(seed):
    """Return a freehand fan, or for every third seed a slide, over a new subject."""
    rng = np.random.default_rng([78, seed])
    slides = seed % 3 == 2
    motion = sample_probe_motion(rng, SCANNER, FRAME_COUNT, SweepType(slides, steady=True, whole=True))
    patient = sample_patient(rng, SCANNER, len(motion.steps) + 1, slides, tissue_seed=seed)
    return render_sweep(rng, SoftTissue(rng, SCANNER.depth_mm), SCANNER, motion, patient)


def write_sweeps(directory, seeds):
    """Write the sweeps that `directory` does not hold yet, and their manifest."""
    directory.mkdir(parents=True, exist_ok=True)
    rows = ["file,subject,poses,pixel_mm,frame_axis"]
    for seed in seeds:
        if not (directory / f"{seed}-poses.npy").exists():
            sweep = simulate_tracked_sweep(seed)
            np.save(directory / f"{seed}.npy", sweep.frames)
            np.save(directory / f"{seed}-poses.npy", sweep.poses)
        rows.append(f"{seed}.npy,subject {seed},{seed}-poses.npy,{SCANNER.pixel_mm},0")
    (directory / "manifest.csv").write_text("\n".join(rows))


def main():
    """Train, and print the drift on the test subjects before and after."""
    directory = Path(sys.argv[1])
    write_sweeps(directory / "training", TRAINING_SEEDS)
    write_sweeps(directory / "test", TEST_SEEDS)
    start = time.perf_counter()
    training_flags = ["--sweeps", directory / "training", "--out", directory / "models", *DEFAULT_FLAGS, *sys.argv[2:]]
    subprocess.run([*COMMAND, "train", "angles", "--name", "trained", *training_flags], check=True)
    print(f"Training took {(time.perf_counter() - start) / 60:.1f} minutes.")

    evaluation_flags = ["--models", directory / "models", "--out", directory / "report"]
    subprocess.run([*COMMAND, "evaluate", "sweeps", directory / "test", *evaluation_flags], check=True)
    metrics = json.loads((directory / "report/figures.json").read_text())["models"]
    for key in ("angle_drift_pct", "travel_drift_pct"):
        before, after = (metrics[f"{name}, blind"][key] for name in ("angles", "trained"))
        print(f"{key}: {before:.1f} before, {after:.1f} after, {100 - 100 * after / before:.0f} % less.")


if __name__ == "__main__":
    main()
