"""Measure the training throughput of each task, through the real loop and its workers.

    python benchmarks/training.py --device cuda --steps 300
    python benchmarks/training.py strain mpwc++ --device cuda --batch-size 1 16 64 --precision float32 bfloat16

The figures exclude the preparation before step 0 and the first third of the steps, during which the workers start and
kernels are compiled. Simulation runs during the measured steps, at the same samples per step as in a full run, except
that `angles` simulates half of its probes in advance, as it always does. The workers run ahead during the excluded
steps, so use a few hundred steps to measure the sustained data rate of a GPU.
"""

import argparse
import itertools
import json
import tempfile
from functools import partial

import numpy as np
import torch

from sonokine.core.errors import SetupError
from sonokine.core.parameters.strain import RfOptions
from sonokine.core.settings import Settings
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.elastography.finetuning.run import OBJECTIVES, prepare_pairs
from sonokine_training.elastography.finetuning.task import FinetuneTask
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.loop import run_steps
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.pretrained import find_pretrained_model
from sonokine_training.engine.runtime import configure_runtime, select_device
from sonokine_training.parameters import RunOptions
from sonokine_training.simulation.rf_pair import simulate_rf_sequence
from sonokine_training.train import TASK_SPECS

RECORDING_COUNT = 3
RECORDING_DISPLACEMENT_SAMPLES = 10
COLUMNS = ("Task", "Batch", "Precision", "Workers", "Steps/s", "Samples/s", "Data wait (%)", "GPU memory (GB)")


def create_training_task(job, arch, options, settings, paths, device):
    """Return a task of `sonokine train`, and its runtime."""
    task_type = TASK_SPECS[job][arch].task_type
    runtime = configure_runtime(options, settings, device, task_type.SUPPORTS_BFLOAT16)
    batch_size = options.batch_size or task_type.DEFAULT_BATCH_SIZES[device.type]
    return task_type(TrainingConfig(job, arch, options.steps, options.seed, batch_size), paths, device), runtime


def write_recordings(directory):
    """Simulate recordings of two frames each, and return their paths."""
    scene = create_inclusion_scene(PROBE, -RECORDING_DISPLACEMENT_SAMPLES / PROBE.sample_count)
    files = [directory / f"{seed}.npy" for seed in range(RECORDING_COUNT)]
    for seed, path in enumerate(files):
        np.save(path, simulate_rf_sequence(np.random.default_rng(seed), PROBE, scene, [0, 1], -25))
    return files


def create_finetuning_task(arch, loss_name, options, settings, paths, device):
    """Return a task of `sonokine finetune`, and its runtime. MPWC-Net++ starts untrained, which takes as long."""
    objective_type = OBJECTIVES[arch][loss_name]
    runtime = configure_runtime(options, settings, device, objective_type.SUPPORTS_BFLOAT16)
    objective = objective_type(loss_name, device)
    pretrained = find_pretrained_model("strain", "strain", paths.weights)
    if arch == pretrained.card.arch:
        pretrained.load_weights(objective.network)
    files = write_recordings(paths.output_directory)
    pairs = prepare_pairs(
        files, RfOptions.parse_fields({}), objective, pretrained, settings, paths.cache_directory / "pairs", 0
    )
    batch_size = options.batch_size or objective_type.DEFAULT_BATCH_SIZES[device.type]
    config = TrainingConfig("strain", arch, options.steps, options.seed, batch_size, "finetune", loss=loss_name)
    return FinetuneTask(config, paths, objective, pairs), runtime


TASK_FACTORIES = {
    job if arch == "default" else arch: partial(create_training_task, job, arch)
    for job, specs in TASK_SPECS.items()
    for arch in specs
} | {
    "finetune-planted": partial(create_finetuning_task, "default", "planted"),
    "finetune-bidirectional": partial(create_finetuning_task, "default", "bidirectional"),
    "finetune-mpwc++": partial(create_finetuning_task, "mpwc++", "bidirectional"),
}


def measure_throughput(task_name, options, settings):
    """Run one task, and return its row of the table."""
    device = select_device(settings)
    paths = RunPaths(options.output_directory, task_name)
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    task, runtime = TASK_FACTORIES[task_name](options, settings, paths, device)
    run_steps(task, runtime)
    records = [json.loads(line) for line in paths.metrics_log.read_text().splitlines()][options.steps // 3 :]
    seconds = sum(1 / record["steps_per_second"] for record in records)
    wait_seconds = sum(record["data_wait_seconds"] for record in records)
    steps_per_second = len(records) / seconds
    return (
        task_name,
        task.config.batch_size,
        "bfloat16" if runtime.use_bfloat16 else "float32",
        runtime.worker_count,
        f"{steps_per_second:.2f}",
        f"{steps_per_second * task.config.batch_size:.1f}",
        f"{100 * wait_seconds / seconds:.0f}",
        f"{torch.cuda.max_memory_allocated() / 1e9:.1f}" if device.type == "cuda" else "",
    )


def print_row(cells):
    """Print one row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    """Print the table for the tasks on the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", choices=list(TASK_FACTORIES), help="Default: all")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument("--batch-size", type=int, nargs="+", default=[None], help="Default: each task's own")
    parser.add_argument("--precision", choices=("auto", "float32", "bfloat16"), nargs="+", default=["auto"])
    parser.add_argument("--workers", type=int, help="Default: from the CPU quota")
    parser.add_argument("--steps", type=int, default=60)
    arguments = parser.parse_args()

    settings = Settings(device=arguments.device)
    print(f"torch {torch.__version__}, {select_device(settings)}, {settings.threads} cores\n")
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    cases = itertools.product(arguments.tasks or TASK_FACTORIES, arguments.batch_size, arguments.precision)
    for task_name, batch_size, precision in cases:
        with tempfile.TemporaryDirectory() as directory:
            options = RunOptions(
                out=directory,
                steps=arguments.steps,
                batch_size=batch_size,
                workers=arguments.workers,
                precision=precision,
            )
            try:
                print_row(measure_throughput(task_name, options, settings))
            except SetupError as error:
                if error.code != "unsupported_precision":
                    raise
                print_row([task_name, batch_size or "", f"{precision} is unavailable"])


if __name__ == "__main__":
    main()
