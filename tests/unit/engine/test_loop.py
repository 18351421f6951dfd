"""The loop, the checkpoint and the metrics log, on a toy task."""

import time
from contextlib import suppress
from dataclasses import replace

import pytest
import torch

from engine_support import CPU, ToyTask, interrupt_at_step, read_metrics
from sonokine_training.engine.checkpoint import check_resumable, read_checkpoint
from sonokine_training.engine.loop import run_steps
from sonokine_training.engine.metrics_log import MetricsLog
from sonokine_training.engine.runtime import Runtime
from support import expect_error

IN_PROCESS = Runtime(CPU)


def run_toy_task(directory, runtime=IN_PROCESS, **options):
    task = ToyTask(directory, **options)
    with suppress(KeyboardInterrupt):
        run_steps(task, runtime, read_checkpoint(task.paths.checkpoint))
    return read_checkpoint(task.paths.checkpoint)


def assert_equal_state(actual, expected):
    torch.testing.assert_close(
        (actual.network, actual.optimizer), (expected.network, expected.optimizer), rtol=0, atol=0
    )


@pytest.mark.parametrize("interrupted_step", [1, 5, 7])
def test_resumed_run_equals_uninterrupted_run(tmp_path, interrupted_step):
    with interrupt_at_step(interrupted_step):
        assert run_toy_task(tmp_path / "resumed").completed_steps == interrupted_step
        resumed = run_toy_task(tmp_path / "resumed")
    assert_equal_state(resumed, run_toy_task(tmp_path / "uninterrupted"))


def test_worker_count_does_not_change_the_result(tmp_path):
    with_workers = run_toy_task(tmp_path / "workers", Runtime(CPU, worker_count=2, preload_worker_count=1))
    assert_equal_state(with_workers, run_toy_task(tmp_path / "in-process"))


def test_only_the_last_window_stays_on_disk(tmp_path):
    task = ToyTask(tmp_path)
    run_steps(task, IN_PROCESS)
    assert sorted(int(path.stem) for path in task.cache_directory.iterdir()) == [8, 9, 10, 11, 12]


def test_steps_after_the_checkpoint_are_repeated_and_logged_once(tmp_path):
    with interrupt_at_step(2):
        run_toy_task(tmp_path / "resumed")
    with interrupt_at_step(7, checkpoint_interval_seconds=1e6):
        assert run_toy_task(tmp_path / "resumed").completed_steps == 2
    assert len(read_metrics(tmp_path / "resumed", "toy")) == 7
    assert_equal_state(run_toy_task(tmp_path / "resumed"), run_toy_task(tmp_path / "uninterrupted"))

    actual, expected = (read_metrics(tmp_path / name, "toy") for name in ("resumed", "uninterrupted"))
    assert [record["step"] for record in actual] == list(range(1, 9))
    assert [record["learning_rate"] for record in actual[:3]] == pytest.approx([0.0025, 0.005, 0.0075])
    for key in ("loss", "learning_rate", "gradient_norm", "skipped_steps"):
        assert [record[key] for record in actual] == [record[key] for record in expected]
    assert all(record["steps_per_second"] > 0 for record in actual)


def test_metrics_log_drops_an_incomplete_last_line(tmp_path):
    path = tmp_path / "metrics.jsonl"
    path.write_text('{"step": 1}\n{"ste')
    MetricsLog(path, completed_steps=1).append_record({"step": 2, "loss": float("inf")})
    assert path.read_text() == '{"step": 1}\n{"step": 2, "loss": null}\n'


def test_non_finite_steps_change_nothing_and_are_counted_across_a_resume(tmp_path):
    options = {"steps": 4, "non_finite_steps": (0, 2, 3)}
    with interrupt_at_step(2):
        before = run_toy_task(tmp_path, **options)
        after = run_toy_task(tmp_path, **options)
    assert_equal_state(after, before)
    assert all(values.isfinite().all() for values in after.network.values())
    assert (before.skipped_steps, after.skipped_steps) == (1, 3)
    records = read_metrics(tmp_path, "toy")
    assert [record["skipped_steps"] for record in records] == [1, 1, 2, 3]
    assert [record["loss"] is None for record in records] == [True, False, True, True]


def test_finished_run_takes_no_more_steps(tmp_path):
    expected = run_toy_task(tmp_path)
    with interrupt_at_step(None) as started_steps:
        assert_equal_state(run_toy_task(tmp_path), expected)
    assert started_steps == []


def test_bfloat16_runtime_autocasts_the_layers_and_keeps_float32_weights(tmp_path):
    task = ToyTask(tmp_path, steps=2)
    dtypes = set()
    task.network[0].register_forward_hook(lambda _layer, _inputs, output: dtypes.add(output.dtype))
    assert run_steps(task, Runtime(CPU, use_bfloat16=True)).skipped_steps == 0
    assert dtypes == {torch.bfloat16}
    assert task.network[0].weight.dtype == torch.float32


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"seed": 1}, "checkpoint_mismatch"),
        ({"batch_size": 4}, "checkpoint_mismatch"),
        ({"data_fingerprint": "other"}, "checkpoint_data_changed"),
    ],
)
def test_checkpoint_of_another_run_is_refused(tmp_path, change, code):
    checkpoint = run_toy_task(tmp_path, steps=1)
    with expect_error(code, field="out"):
        check_resumable(checkpoint, replace(checkpoint.config, **change), tmp_path)


def test_newer_or_damaged_checkpoint_is_refused(tmp_path):
    path = tmp_path / "checkpoint.pt"
    torch.save({"format": 3}, path)
    with expect_error("unsupported_checkpoint_format"):
        read_checkpoint(path)
    path.write_bytes(path.read_bytes()[:100])
    with expect_error("invalid_checkpoint"):
        read_checkpoint(path)


def test_time_limit_shortens_the_schedule_and_survives_a_resumption(tmp_path, monkeypatch):
    clock_seconds = [0]
    compute_loss = ToyTask.compute_loss

    def compute_loss_in_one_second(task, batch):
        clock_seconds[0] += 1
        return compute_loss(task, batch)

    monkeypatch.setattr(ToyTask, "compute_loss", compute_loss_in_one_second)
    monkeypatch.setattr(time, "perf_counter", lambda: clock_seconds[0])
    with interrupt_at_step(20):
        for expected_steps in (20, 60):
            checkpoint = run_toy_task(tmp_path / "limited", Runtime(CPU, time_limit_seconds=60), steps=1000)
            assert checkpoint.completed_steps == expected_steps
    assert_equal_state(checkpoint, run_toy_task(tmp_path / "short", steps=60))
