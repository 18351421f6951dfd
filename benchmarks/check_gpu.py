"""Check serving on a CUDA device against the CPU, and print Markdown tables. Run it through `make check-gpu`.

A section that fails prints its traceback, and the others still run. The exit code is 1 if one failed, or if any result
differs between the devices by more than TOLERANCE.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

import inputs

import sonokine
from cases import JOB_CASES, Request
from load import encode_request, generate_load
from measurement import encode_pair_files, print_table, profile_nodes
from sonokine.core.timing import JobProgress, current_progress
from sonokine.inference.replay import MIN_RUN_COUNT
from sonokine.inference.session import CPU_PROVIDER, Graph, ort
from support import run_server

TOLERANCE = 0.01  # mean absolute difference, as a fraction of the mean magnitude
TIMING_BUDGET_S = 0.3  # for each row
SHAPE_COUNT = 24
CLIENT_COUNT = 16
LOAD_DURATION_S = 2
STAGES = ("decode", "check", "prepare", "infer", "derive")
# The experimental settings, each of which is compared with the default on EXPERIMENT_CASES.
EXPERIMENTS = (
    {"cuda_graphs": True},
    {"cuda_features": True},
    {"cuda_graphs": True, "cuda_features": True},
)
EXPERIMENT_CASES = ("strain", "angles", "hip, sweep")
# For each job, the values of its result that are compared.
VALUE_SELECTORS = {
    "strain": lambda result: result.axial_strain,
    "sequence": lambda result: result.axial_strain,
    "track": lambda result: result.axial_strain,
    "modulus": lambda result: result.relative_modulus,
    "angles": lambda result: result.angle_deg,
    "calibrate": lambda result: result.decorrelation_mm,
    "volume": lambda result: np.percentile(result.values, range(100)),  # the grids may differ by a voxel
    "hip": lambda result: [result.alpha_deg or 0, result.coverage_pct or 0, 100 * result.plane_score],
}


@cache
def get_engine(device, **settings):
    """Return the one engine with these settings, so that its models load once."""
    return sonokine.Engine(device=device, **settings)


def select_model(case, name):
    """Return `case` on its small input, with the model `name`."""

    def create_request(_):
        request = case.create_request("small")
        return Request(request.files, request.options | {"model": name})

    return replace(case, name=f"{case.job}, model={name}, small", create_request=create_request)


def list_cases():
    """Return a case for every job, and one for every model that is not a default."""
    registry = get_engine("cpu").models
    cases_by_name = {case.name: case for case in JOB_CASES}
    other_models = [model for model in registry.models if model not in registry.defaults.values()]
    return [*JOB_CASES, *(select_model(cases_by_name[model.card.job], model.card.name) for model in other_models)]


def measure_job(request, job, engine, warm_up_count=1):
    """Return the compared values of a job; and the median milliseconds of the whole job, then of each of STAGES."""
    for _ in range(warm_up_count):
        request.run_job(engine, job)
    durations_s = []
    end_time = time.perf_counter() + TIMING_BUDGET_S
    while time.perf_counter() < end_time:
        progress = JobProgress()
        current_progress.set(progress)
        start_time = time.perf_counter()
        result = request.run_job(engine, job)
        durations_s.append([time.perf_counter() - start_time, *(progress.stage_seconds[stage] for stage in STAGES)])
    durations_ms = [round(1e3 * statistics.median(column), 1) for column in zip(*durations_s, strict=True)]
    return np.asarray(VALUE_SELECTORS[job](result), float), durations_ms


def compare_case(case, size, engine, warm_up_count=1):
    """Return the case's difference from the CPU, its time on the CPU, and its times on `engine`."""
    request = case.create_request(size)
    expected, [cpu_ms, *_] = measure_job(request, case.job, get_engine("cpu"))
    values, durations_ms = measure_job(request, case.job, engine, warm_up_count)
    return np.abs(values - expected).mean() / np.abs(expected).mean(), cpu_ms, *durations_ms


def print_comparisons(comparisons):
    """Print a row for each name and arguments of `compare_case`, and fail afterwards if any is wrong."""
    failed_names = []

    def create_row(name, *arguments):
        try:
            difference, *durations_ms = compare_case(*arguments)
        except Exception as error:
            failed_names.append(name)
            return [name, repr(error)]
        if not difference <= TOLERANCE:
            failed_names.append(name)
        return [name, f"{difference:.1e}", *durations_ms]

    rows = (create_row(*comparison) for comparison in comparisons)
    print_table(["Job", "Difference", "CPU (ms)", "GPU (ms)", *STAGES], rows)
    assert not failed_names, f"These failed, or differ from the CPU by over {TOLERANCE}: {failed_names}"


def check_jobs(device, size):
    """Every job and model, on the device and on the CPU."""
    print_comparisons((case.name, case, size, get_engine(device)) for case in list_cases())


def check_experiments(device, size):
    """The experimental settings. A CUDA graph that cannot be captured logs a warning, and gains nothing."""
    print_comparisons(
        (f"{case.name}: {', '.join(settings)}", case, size, get_engine(device, **settings), MIN_RUN_COUNT)
        for settings in EXPERIMENTS
        for case in JOB_CASES
        if case.name in EXPERIMENT_CASES
    )


def check_nodes(device, size):
    """The nodes of each graph that fall back to the CPU."""
    cases = [case for case in list_cases() if case.name in EXPERIMENT_CASES or case not in JOB_CASES]
    with mock.patch.object(Graph, "compute_outputs", autospec=True, side_effect=Graph.compute_outputs) as run_graph:
        for case in cases:
            case.create_request("small").run_job(get_engine(device, cuda_features=True), case.job)

    def create_row(graph, graph_inputs):
        nodes = profile_nodes(graph.path, graph_inputs, cuda=device == "cuda")
        cpu_counts = Counter(node.operator for node in nodes if node.provider == CPU_PROVIDER)
        copy_count = sum(node.operator.startswith("Memcpy") for node in nodes)
        cpu_operators = ", ".join(f"{name} {count}" for name, count in cpu_counts.most_common(8))
        return [graph.path.stem, len(nodes), cpu_counts.total(), copy_count, cpu_operators]

    rows = (create_row(*item) for item in dict(call.args for call in run_graph.call_args_list).items())
    print_table(["Graph", "Nodes", "On the CPU", "Copies", "Most frequent on the CPU"], rows)


def query_gpu(device, field):
    """Return nvidia-smi's value of `field` for the first card."""
    argv = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader", "--id=0"]
    return subprocess.check_output(argv, text=True).strip() if device == "cuda" else "No GPU"


def check_shapes(device, size):
    """The first request of each of many shapes, and the device's memory, which must level off."""
    pair = inputs.simulate_compression(inputs.RF_SHAPES[size])
    rows = []
    for index in range(1, SHAPE_COUNT + 1):
        sample_count, line_count = (round(side * (1 - index / (2 * SHAPE_COUNT))) for side in pair.shape[1:])
        start_time = time.perf_counter()
        get_engine(device).strain(*pair[:, :sample_count, :line_count], bmode=False)
        elapsed_ms = round(1e3 * (time.perf_counter() - start_time))
        if index == 1 or index % 8 == 0:
            rows.append([index, f"{sample_count}×{line_count}", elapsed_ms, query_gpu(device, "memory.used")])
    print_table(["New shapes so far", "Shape", "First request (ms)", "GPU memory"], rows)


def check_server(device, size):
    """Pairs a second from one server. With every map, the clients in this process may be the limit."""
    files = encode_pair_files(inputs.simulate_compression(inputs.RF_SHAPES[size]))
    command = (sys.executable, "-m", "sonokine")
    rows = []
    with (
        tempfile.TemporaryDirectory() as directory,
        run_server(Path(directory), "--device", device, command=command) as server,
    ):
        for name, fields in (("axial_strain", {"maps": "axial_strain"}), ("all", {})):
            requests = [encode_request(server.url, "/v1/strain", files, **fields)]
            generate_load(requests, CLIENT_COUNT, duration_s=0)  # each worker meets the shape
            report = generate_load(requests, CLIENT_COUNT, LOAD_DURATION_S)
            assert set(report.status_counts) == {200}, report.status_counts
            rows.append([name, round(report.throughput), query_gpu(device, "memory.used")])
    print_table(["Maps", "Pairs a second", "GPU memory"], rows)


SECTIONS = {
    "jobs": check_jobs,
    "nodes": check_nodes,
    "shapes": check_shapes,
    "server": check_server,
    "experiments": check_experiments,  # last, because some CUDA errors persist for the life of the process
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, help="By default, all")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses the check")
    parser.add_argument("--size", choices=inputs.RF_SHAPES, default="usual")
    arguments = parser.parse_args()
    get_engine(arguments.device).warm_up()
    print(query_gpu(arguments.device, "name,driver_version"), "with ONNX Runtime", ort.__version__, "\n")
    has_failed = False
    for name in arguments.sections or SECTIONS:
        print(SECTIONS[name].__doc__)
        try:
            SECTIONS[name](arguments.device, arguments.size)
        except Exception:
            traceback.print_exc()
            has_failed = True
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
