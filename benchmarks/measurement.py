"""Measurements and request bodies that several benchmarks share."""

import json
import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import psutil

import inputs  # noqa: F401

from sonokine.core.cgroups import count_usable_cores
from sonokine.inference.session import CPU_PROVIDER, CUDA_OPTIONS, CUDA_PROVIDER, ort, wrap_inputs
from support import encode_npy

MAX_RUN_COUNT = 25
MAX_WARM_UP_S = 3
PSS_INTERVAL_S = 0.1
RESET_PEAK_MEMORY = "5"  # see /proc/PID/clear_refs in proc(5)


class ExecutedNode(NamedTuple):
    """One kernel of a profiled graph."""

    provider: str
    operator: str
    duration_ms: float


def profile_nodes(path, graph_inputs, cuda):
    """Run the ONNX file at `path` once, and return its executed nodes."""
    with tempfile.TemporaryDirectory() as directory:
        options = ort.SessionOptions()
        options.intra_op_num_threads = count_usable_cores()
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(directory) / "profile")
        providers = [(CUDA_PROVIDER, CUDA_OPTIONS), CPU_PROVIDER] if cuda else [CPU_PROVIDER]
        session = ort.InferenceSession(path, options, providers)
        session.run(None, wrap_inputs(graph_inputs))
        events = json.loads(Path(session.end_profiling()).read_text())
    kernels = [event for event in events if event["name"].endswith("_kernel_time")]
    return [ExecutedNode(event["args"]["provider"], event["args"]["op_name"], event["dur"] / 1e3) for event in kernels]


def print_table(headings, rows):
    """Print a Markdown table, each row as soon as it is available."""
    print()
    for row in chain([headings, ["---"] * len(headings)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def measure_median_ms(action, budget_s=0.6):
    """Return the median wall time of `action` after one warm-up, over as many runs as fit in `budget_s`.

    A first run of over MAX_WARM_UP_S is itself the measurement.
    """
    start = time.perf_counter()
    action()
    if (warm_up_s := time.perf_counter() - start) > MAX_WARM_UP_S:
        return 1e3 * warm_up_s
    durations_s = []
    while len(durations_s) < MAX_RUN_COUNT and sum(durations_s) < budget_s:
        start = time.perf_counter()
        action()
        durations_s.append(time.perf_counter() - start)
    return 1e3 * statistics.median(durations_s)


def pop_peak_memory_mb(process):
    """Return the sum of the peak resident memory of `process` and its children, and reset it. Linux only."""
    peak_kb = 0
    for member in list_process_tree(process):
        process_directory = Path(f"/proc/{member.pid}")
        peak_kb += int(re.search(r"VmHWM:\s+(\d+)", (process_directory / "status").read_text())[1])
        (process_directory / "clear_refs").write_text(RESET_PEAK_MEMORY)
    return peak_kb / 1024


def list_process_tree(process):
    """Return `process` and its descendants, as psutil's processes."""
    root = psutil.Process(process.pid)
    return [root, *root.children(recursive=True)]


def measure_pss_mb(process):
    """Return the proportional set size of `process` and its descendants, in which a shared page counts once."""
    byte_count = 0
    for member in list_process_tree(process):
        with suppress(psutil.NoSuchProcess):
            byte_count += member.memory_full_info().pss
    return byte_count / 2**20


@contextmanager
def sample_pss_mb(process):
    """Yield a list to which a thread appends `measure_pss_mb(process)` until the block ends."""
    samples_mb = [measure_pss_mb(process)]
    has_ended = threading.Event()

    def append_samples():
        while not has_ended.wait(PSS_INTERVAL_S):
            samples_mb.append(measure_pss_mb(process))

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(append_samples)
        try:
            yield samples_mb
        finally:
            has_ended.set()
        future.result()


def encode_pair_files(frames):
    """Return two RF frames as the `pre` and `post` files of an httpx request."""
    return {field: (f"{field}.npy", encode_npy(frame)) for field, frame in zip(("pre", "post"), frames, strict=True)}
