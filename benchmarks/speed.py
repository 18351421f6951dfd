"""Time every job and format at three sizes, through HTTP, Python and the command line, with peak memory: `make bench`.

Run it on an idle Linux machine.
"""

import argparse
import os
import subprocess
import tempfile
import time
import traceback
from collections import defaultdict
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import onnx
from tqdm import tqdm

import inputs

import sonokine
from baseline import compare_with_checkout
from cases import JOB_CASES, Case, Request, create_pair_request, create_sweep_request
from measurement import encode_pair_files, measure_median_ms, pop_peak_memory_mb, print_table, profile_nodes
from sonokine.elastography.estimators.mpwc import compute_rf_channels
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.jobs.specs import JOBS
from sonokine_training.elastography.mpwc_task import export_mpwc
from sonokine_training.networks.mpwc import MpwcNet
from support import COMMAND, encode_npy, run_server
from writers import RF_PAIR_ENCODERS, SWEEP_ENCODERS

RF_FILE_TYPES = ("compressed npz", "MAT", "compressed MAT struct", "MAT 7.3", "compressed HDF5", "MetaImage", "NRRD")
SWEEP_FILE_TYPES = (
    *("MAT", "TIFF", "zip of PNG", "zip of JPEG", "MP4", "AVI", "WebM", "NRRD", "NIfTI", "MetaImage"),
    *("DICOM", "DICOM series", "DICOM, JPEG", "DICOM, JPEG 2000", "DICOM, palette in RLE"),
)
COLUMNS = ("HTTP (ms)", "Python (ms)", "Command (ms)", "Server's peak (MB)")
MANUAL_CASE_NAMES = (*(case.name for case in JOB_CASES), "strain as png", "angles from DICOM, JPEG 2000")


def create_rf_file_request(size, file_type):
    """Return two RF frames in one file."""
    frames = inputs.simulate_compression(inputs.RF_SHAPES[size])
    return Request({"frames": RF_PAIR_ENCODERS[file_type](frames)}, inputs.GEOMETRY)


def create_sweep_file_request(size, file_type):
    """Return a sweep as a file of `file_type`."""
    request = create_sweep_request(size)
    return Request({"sweep": SWEEP_ENCODERS[file_type](request.files["sweep"])}, request.options)


def list_cases():
    """Return every job, then every other output format, then every input format."""
    cases = list(JOB_CASES)
    request_factories = {"strain": create_pair_request, "angles": create_sweep_request, "volume": create_sweep_request}
    for job, create_request in request_factories.items():
        cases += [Case(f"{job} as {name}", job, create_request, name) for name in JOBS[job].formats[1:]]
    for name in RF_FILE_TYPES:
        cases.append(Case(f"strain from {name}", "strain", partial(create_rf_file_request, file_type=name)))
    for name in SWEEP_FILE_TYPES:
        cases.append(Case(f"angles from {name}", "angles", partial(create_sweep_file_request, file_type=name)))
    return cases


def measure_case(case, size, server, client, engine, directory):
    """Return the milliseconds through HTTP, Python and the command line, and the server's peak memory in MB."""
    request = case.create_request(size)
    output_format = case.output_format or JOBS[case.job].formats[0]
    files = {}
    for field, value in request.files.items():
        content = value if isinstance(value, bytes) else encode_npy(value)
        (directory / field).write_bytes(content)
        files[field] = (field, content)

    form = {name: str(value) for name, value in request.options.items()} | {"format": output_format}
    route = JOBS[case.job].route
    pop_peak_memory_mb(server.process)
    http_ms = measure_median_ms(lambda: client.post(route, files=files, data=form).raise_for_status())
    peak_mb = pop_peak_memory_mb(server.process)
    command_ms = measure_command_ms(case.job, request, directory, output_format)
    return http_ms, measure_python_ms(case, request, engine, directory), command_ms, peak_mb


def try_case(*arguments):
    """Return the result of `measure_case`. If it fails, print why and return NaN, so that the other rows still run."""
    try:
        return measure_case(*arguments)
    except httpx.HTTPError, subprocess.CalledProcessError, sonokine.SonokineError:
        traceback.print_exc()
        return (np.nan,) * len(COLUMNS)


def measure_command_ms(job, request, directory, output_format):
    """Time one run of the command on the request's files, which must be in `directory`."""
    argv = [COMMAND, job, "--force", "-o", directory / f"output.{output_format}"]
    auxiliary_fields = [file_input.name for file_input in JOBS[job].auxiliary_inputs]
    for field in request.files:
        if field in auxiliary_fields:
            argv.append(f"--{field}")
        argv.append(directory / field)
    argv += [f"--{name.replace('_', '-')}={value}" for name, value in request.options.items()]
    start = time.perf_counter()
    subprocess.run(argv, check=True, capture_output=True)
    return 1e3 * (time.perf_counter() - start)


def measure_python_ms(case, request, engine, directory):
    """Time the engine's method on arrays, or on the files in `directory` for encoded inputs."""
    sources = {name: directory / name if isinstance(value, bytes) else value for name, value in request.files.items()}

    def run_job():
        result = Request(sources, request.options).run_job(engine, case.job)
        if case.output_format:
            result.encode(case.output_format)

    return measure_median_ms(run_job)


def compare_with_mpwc(client, directory):
    """Print the time of a whole request beside that of MPWC-Net++'s graph, which does not depend on its weights."""
    model_path = directory / "mpwc.onnx"
    export_mpwc(MpwcNet(), model_path)
    pair = inputs.simulate_compression(inputs.RF_SHAPES["usual"])
    frames = np.stack([compute_rf_channels(rf.astype(np.float32)) for rf in pair])
    nodes = profile_nodes(model_path, {"frames": frames, "directions": np.arange(1)}, cuda=False)
    graph_ms = sum(node.duration_ms for node in nodes)
    convolution_ms = sum(node.duration_ms for node in nodes if "Conv" in node.operator)

    print(f"MPWC-Net++ takes {graph_ms:.0f} ms in one direction, and its convolutions {convolution_ms:.0f} ms.")

    files = encode_pair_files(pair)
    curl_argv = ["curl", "--silent", "--fail", "--output", os.devnull, str(client.base_url.join("/v1/strain"))]
    curl_argv += [f"-F{name}={value}" for name, value in inputs.GEOMETRY.items()]
    for field, (file_name, content) in files.items():
        (directory / file_name).write_bytes(content)
        curl_argv.append(f"-F{field}=@{directory / file_name}")
    senders = {
        "httpx": lambda: client.post("/v1/strain", files=files, data=inputs.GEOMETRY).raise_for_status(),
        "curl, with its start": partial(subprocess.run, curl_argv, check=True),
    }
    for client_name, send_request in senders.items():
        request_ms = measure_median_ms(send_request, budget_s=5)
        speed_up = convolution_ms / request_ms
        print(f"A request by {client_name} takes {request_ms:.0f} ms: {speed_up:.0f} times as fast as those.")


def print_start_costs(server, start_s):
    """Print what precedes any request, and the size of each default model's graph."""
    print(f"Start-up: {start_s:.1f} s, {pop_peak_memory_mb(server.process):.0f} MB")
    print(f"--help: {measure_median_ms(partial(subprocess.run, [COMMAND, '--help'], capture_output=True)):.0f} ms")
    for path in sorted(BUNDLED_MODEL_DIRECTORY.glob("*.onnx")):
        print(f"The {path.stem} graph has {len(onnx.load(path).graph.node)} nodes.", flush=True)


def print_measurements(measurements, sizes):
    """Print each case's measurements at each size as Markdown."""
    rows = [
        [name, *(" / ".join(f"{value:.0f}" for value in column) for column in zip(*by_size, strict=True))]
        for name, by_size in measurements.items()
    ]
    print_table([" / ".join(sizes), *COLUMNS], rows)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="Keep the rows whose name contains TEXT")
    parser.add_argument("--manual", action="store_true", help="Keep the rows of docs/speed.md")
    parser.add_argument("--sizes", nargs="+", choices=inputs.RF_SHAPES, default=list(inputs.RF_SHAPES))
    parser.add_argument("--baseline", type=Path, metavar="DIR", help="Also compare with this checkout of the project")
    return parser.parse_args()


def main():
    """Start a server, measure the selected cases, and print the table, even if the run is interrupted."""
    arguments = parse_arguments()
    cases = [case for case in list_cases() if arguments.only in case.name]
    if arguments.manual:
        cases = [case for case in cases if case.name in MANUAL_CASE_NAMES]
    # Small sizes come first, since the server keeps some memory from its largest request.
    runs = [(size, case) for size in arguments.sizes for case in cases]
    measurements = defaultdict(list)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        if arguments.baseline:
            compare_with_checkout(arguments.baseline, directory)
        start = time.perf_counter()
        with run_server(directory) as server, httpx.Client(base_url=server.url, timeout=300) as client:
            print_start_costs(server, time.perf_counter() - start)
            if arguments.only in "MPWC-Net++":
                compare_with_mpwc(client, directory)
            try:
                with sonokine.Engine() as engine:
                    for size, case in tqdm(runs, disable=None):
                        measurements[case.name].append(try_case(case, size, server, client, engine, directory))
            finally:
                print_measurements(measurements, arguments.sizes)


if __name__ == "__main__":
    main()
