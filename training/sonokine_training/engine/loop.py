"""The resumable training loop, which ends with an ONNX file, its card and its weights."""

import shutil
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from statistics import fmean

import torch
from tqdm import tqdm

from sonokine.inference.cards import CARD_FORMAT, ModelCard, compute_sha256
from sonokine_training.engine import distributed
from sonokine_training.engine.checkpoint import Checkpoint, check_resumable, write_checkpoint
from sonokine_training.engine.data import iterate_batches, preload_samples
from sonokine_training.engine.metrics_log import MetricsLog
from sonokine_training.engine.paths import save_atomically
from sonokine_training.engine.runtime import Runtime
from sonokine_training.engine.task import Task
from sonokine_training.engine.time_limit import TimeLimit
from sonokine_training.engine.trainer import StepResult, Trainer

CHECKPOINT_INTERVAL_SECONDS = 60
LOSS_AVERAGE_STEPS = 400  # of the loss in the progress bar


@dataclass(slots=True)
class Progress:
    """The counters of a run, as documented in `Checkpoint`."""

    completed_steps: int = 0
    skipped_steps: int = 0
    training_seconds: float = 0.0


class _Recorder[BatchT]:
    """Writes the main process's progress bar, metrics log and checkpoints."""

    def __init__(self, trainer: Trainer[BatchT], progress: Progress) -> None:
        task = trainer.task
        self.trainer = trainer
        self.progress = progress
        self.log = MetricsLog(task.paths.metrics_log, progress.completed_steps)
        self.recent_losses: deque[float] = deque(maxlen=LOSS_AVERAGE_STEPS)
        self.progress_bar = tqdm(
            desc=task.paths.name, total=task.config.steps, initial=progress.completed_steps, unit="step", mininterval=2
        )
        self.step_end_time = self.checkpoint_time = time.perf_counter()

    def record_step(self, result: StepResult, batch_ready_time: float) -> None:
        """Count and log a completed step, and write a checkpoint if one is due."""
        now = time.perf_counter()
        step_seconds = now - self.step_end_time
        progress = self.progress
        progress.completed_steps += 1
        progress.training_seconds += step_seconds
        if result.is_finite:
            self.recent_losses.append(result.loss)
        else:
            progress.skipped_steps += 1
        self.log.append_record(
            {
                "step": progress.completed_steps,
                "loss": result.loss,
                "learning_rate": result.learning_rate,
                "gradient_norm": result.gradient_norm,
                "steps_per_second": round(1 / step_seconds, 3),
                "data_wait_seconds": round(batch_ready_time - self.step_end_time, 4),
                "skipped_steps": progress.skipped_steps,
            }
        )
        self.step_end_time = now
        self._update_progress_bar()
        is_last_step = progress.completed_steps == self.trainer.task.step_count
        if is_last_step or now - self.checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS:
            self._write_checkpoint()
            self.checkpoint_time = now

    def _update_progress_bar(self) -> None:
        status = {"loss": f"{fmean(self.recent_losses):.3f}"} if self.recent_losses else {}
        if self.progress.skipped_steps:
            status["skipped"] = str(self.progress.skipped_steps)
        self.progress_bar.total = self.trainer.task.step_count
        self.progress_bar.set_postfix(status, refresh=False)
        self.progress_bar.update()

    def _write_checkpoint(self) -> None:
        task = self.trainer.task
        checkpoint = Checkpoint(
            config=task.config,
            completed_steps=self.progress.completed_steps,
            skipped_steps=self.progress.skipped_steps,
            training_seconds=self.progress.training_seconds,
            network=task.network.state_dict(),
            optimizer=self.trainer.get_optimizer_state(),
        )
        write_checkpoint(checkpoint, task.paths.checkpoint)


@contextmanager
def flush_denormals() -> Iterator[None]:
    """Treat denormal numbers as zero. Tiny gradients would otherwise slow a CPU severalfold."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _iterate_steps[BatchT](
    trainer: Trainer[BatchT], batches: Iterator[tuple[int, BatchT]], remaining_seconds: float | None
) -> Iterator[tuple[StepResult, float]]:
    """Run a step for each batch until the schedule ends. Yield its result, and the time when its batch was ready."""
    task = trainer.task
    time_limit = None if remaining_seconds is None else TimeLimit(remaining_seconds, task.device)
    for step, batch in batches:
        batch_ready_time = time.perf_counter()
        result = trainer.run_step(step, batch)
        if time_limit:
            task.step_count = min(task.config.steps, step + 1 + time_limit.count_remaining_steps())
        if distributed.is_main_process():
            task.finish_step(step)
        yield result, batch_ready_time
        if step + 1 == task.step_count:
            return


def run_steps[BatchT](task: Task[BatchT], runtime: Runtime, checkpoint: Checkpoint | None = None) -> Progress:
    """Run the steps of `task` that follow `checkpoint`, or all of them.

    Returns:
        The final counters. Only those of the main process are updated.
    """
    progress = Progress()
    if checkpoint:
        check_resumable(checkpoint, task.config, task.paths.checkpoint)
        task.network.load_state_dict(checkpoint.network)
        progress = Progress(checkpoint.completed_steps, checkpoint.skipped_steps, checkpoint.training_seconds)
    steps = range(progress.completed_steps, task.config.steps)
    if not steps:
        return progress
    trainer = Trainer(task, runtime, steps.start)
    if checkpoint:
        trainer.load_optimizer_state(checkpoint.optimizer)

    with flush_denormals(), closing(iterate_batches(task.source, steps, task.config.seed, runtime)) as batches:
        preload_start_time = time.perf_counter()
        preload_samples(task.source, steps.start, runtime)
        progress.training_seconds += time.perf_counter() - preload_start_time
        limit_seconds = runtime.time_limit_seconds
        remaining_seconds = None if limit_seconds is None else limit_seconds - progress.training_seconds
        results = _iterate_steps(trainer, batches, remaining_seconds)
        if not distributed.is_main_process():
            for _ in results:
                pass
            return progress
        recorder = _Recorder(trainer, progress)
        with recorder.progress_bar:
            for result, batch_ready_time in results:
                recorder.record_step(result, batch_ready_time)
    return progress


def write_model[BatchT](task: Task[BatchT], runtime: Runtime, progress: Progress) -> ModelCard:
    """Evaluate the trained network, and write its ONNX file, weights and card."""
    task.network.eval()
    task.worker_count = runtime.preload_worker_count
    evaluation = task.evaluate_network()
    task.network.cpu()
    task.export_network(task.paths.onnx)
    save_atomically(task.network.state_dict(), task.paths.weights)

    data_description = evaluation.data_description
    command = task.config.format_command()
    training_minutes = progress.training_seconds / 60
    if task.pretrained:
        pretrained_card = task.pretrained.card
        data_description = f"{pretrained_card.data} Then: {data_description}"
        command = f"{pretrained_card.command} && {command}"
        training_minutes += pretrained_card.training_minutes
    card = ModelCard(
        format=CARD_FORMAT,
        name=task.paths.name,
        job=task.config.job,
        arch=task.config.arch,
        sha256=compute_sha256(task.paths.onnx),
        parameters=sum(parameter.numel() for parameter in task.network.parameters()),
        data=data_description,
        seed=task.config.seed,
        command=command,
        training_minutes=round(training_minutes, 1),
        trained_on=runtime.describe_processor(),
        figures=evaluation.metrics,
        geometry=evaluation.geometry,
    )
    card.write_file(task.paths.output_directory)
    return card


def train_model[BatchT](task: Task[BatchT], runtime: Runtime, checkpoint: Checkpoint | None) -> ModelCard | None:
    """Train `task` to its last step, and write the model.

    Args:
        task: The network, with its data and loss.
        runtime: This process's resources.
        checkpoint: The state to resume from.

    Returns:
        The new card in the main process, and None in torchrun's other processes.
    """
    progress = run_steps(task, runtime, checkpoint)
    if not distributed.is_main_process():
        return None
    task.config = replace(task.config, steps=progress.completed_steps)  # the card describes the steps that ran
    if progress.skipped_steps:
        print(
            f"{progress.skipped_steps} of {task.config.steps} steps were skipped, because the loss or a gradient was "
            f"not finite. See {task.paths.metrics_log}.",
            file=sys.stderr,
        )
    card = write_model(task, runtime, progress)
    shutil.rmtree(task.paths.cache_directory, ignore_errors=True)
    return card
