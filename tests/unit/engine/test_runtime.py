"""The options, the precision and the division of the CPU quota."""

import subprocess
import sys

import cv2
import pytest
import torch
from pydantic import ValidationError

from sonokine.core.settings import Settings
from sonokine_training.engine import runtime
from sonokine_training.parameters import FinetuneOptions, RunOptions, TrainOptions
from support import expect_error


@pytest.fixture
def thread_counts(monkeypatch):
    counts = []
    monkeypatch.setattr(torch, "set_num_threads", counts.append)
    monkeypatch.setattr(cv2, "setNumThreads", lambda _count: None)
    return counts


def configure_runtime(device="cpu", threads=1, model_supports_bfloat16=True, **options):
    run_options = RunOptions(out="unused", **options)
    return runtime.configure_runtime(
        run_options, Settings(threads=threads), torch.device(device), model_supports_bfloat16
    )


@pytest.mark.parametrize(
    ("device", "quota", "process_count", "expected"),
    [
        ("cpu", 1, 1, (1, 0, 0)),
        ("cpu", 2, 1, (2, 1, 2)),
        ("cpu", 16, 1, (12, 4, 16)),
        ("cuda", 16, 1, (1, 15, 16)),
        ("cuda", 16, 4, (1, 3, 4)),
    ],
)
def test_threads_and_workers_share_the_quota(monkeypatch, thread_counts, device, quota, process_count, expected):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(process_count))
    result = configure_runtime(device, quota, precision="float32")
    assert (*thread_counts, result.worker_count, result.preload_worker_count) == expected


@pytest.mark.usefixtures("thread_counts")
@pytest.mark.parametrize("has_instructions", [False, True])
@pytest.mark.parametrize("model_supports_bfloat16", [False, True])
def test_bfloat16_needs_both_the_instructions_and_the_model(monkeypatch, has_instructions, model_supports_bfloat16):
    monkeypatch.setattr(runtime, "has_bfloat16_instructions", lambda _device: has_instructions)
    expected = has_instructions and model_supports_bfloat16
    assert configure_runtime(model_supports_bfloat16=model_supports_bfloat16).use_bfloat16 == expected
    assert not configure_runtime(model_supports_bfloat16=model_supports_bfloat16, precision="float32").use_bfloat16
    if not expected:
        with expect_error("unsupported_precision", field="precision"):
            configure_runtime(model_supports_bfloat16=model_supports_bfloat16, precision="bfloat16")


@pytest.mark.parametrize("invalid", [{"steps": 0}, {"batch_size": 0}, {"workers": -1}, {"seed": 2**32}])
def test_out_of_range_options_are_refused(invalid):
    with pytest.raises(ValidationError, match=next(iter(invalid))):
        TrainOptions(job="strain", out="unused", **invalid)
    with pytest.raises(ValidationError, match=next(iter(invalid))):
        FinetuneOptions(rf_directory="unused", out="unused", **invalid)


def test_options_import_neither_torch_nor_numpy():
    code = "import sys, sonokine_training.parameters; assert not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
