"""`sonokine simulate-volumes`: simulated hips as a `--volumes` directory, so that several runs share one cohort."""

import csv
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sonokine.core.errors import SetupError
from sonokine_training.engine.workers import map_in_workers
from sonokine_training.freehand.cohort import DESCRIPTION_NAME, MOTOR_SPAN_DEG, MOTORIZED_SCANNER, SimulatedCohort
from sonokine_training.freehand.fan_resampling import DEFAULT_PIVOT_MM
from sonokine_training.manifest import MANIFEST_NAME


def _write_volume(cohort: SimulatedCohort, output_directory: Path, index: int) -> str:
    """Write one subject's volume, and return its file name."""
    file_name = f"{cohort.subjects[index]}.npz"
    np.savez(output_directory / file_name, frames=cohort.render_volume(index), pixel_mm=MOTORIZED_SCANNER.pixel_mm)
    return file_name


def write_simulated_volumes(output_directory: Path, subject_count: int, seed: int, worker_count: int) -> None:
    """Write one volume for each subject, then their description and their manifest.

    Args:
        output_directory: An empty or new directory.
        subject_count: The number of subjects.
        seed: Determines the anatomy and the speckle.
        worker_count: The number of processes that simulate. With 0, this process does.
    """
    if output_directory.exists() and (output_directory.is_file() or any(output_directory.iterdir())):
        raise SetupError(
            f"--out {output_directory} is not an empty directory, and its files could be replaced. Choose a new one.",
            code="output_not_empty",
            field="out",
        )
    cohort = SimulatedCohort(seed, subject_count)
    output_directory.mkdir(parents=True, exist_ok=True)
    results = map_in_workers(partial(_write_volume, cohort, output_directory), range(subject_count), worker_count)
    file_names = list(tqdm(results, total=subject_count, unit="volume", mininterval=2))

    command = f"sonokine simulate-volumes --out DIR --subjects {subject_count} --seed {seed}"
    (output_directory / DESCRIPTION_NAME).write_text(f"{cohort.description} ({command})\n", encoding="utf-8")
    with (output_directory / MANIFEST_NAME).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "subject", "geometry", "span_deg", "pivot_mm"])
        for file_name, subject in zip(file_names, cohort.subjects, strict=True):
            writer.writerow([file_name, subject, "fan", MOTOR_SPAN_DEG, DEFAULT_PIVOT_MM])
