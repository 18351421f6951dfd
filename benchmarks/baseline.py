"""Time the Python API and the command beside another checkout of the project, such as the last release's.

Each checkout runs in its own process. They take turns, so that a change in the machine's load affects both alike.
"""

import os
import pickle
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from cases import create_pair_request, create_sweep_request
from measurement import print_table
from support import ROOT

REQUEST_FACTORIES = {"strain": create_pair_request, "angles": create_sweep_request, "volume": create_sweep_request}
WARM_UP_COUNT = 2
CALL_COUNT = 21
COMMAND_COUNT = 3
REST_S = 0.02  # the threads of the previous call stop spinning
# Runs the request in each file that standard input names, and prints the seconds.
TIMER_PROGRAM = """
import pickle, sys, time, pathlib, sonokine
for line in sys.stdin:
    job, arrays, options = pickle.loads(pathlib.Path(line.strip()).read_bytes())
    start = time.perf_counter()
    getattr(sonokine, job)(*arrays, **options)
    print(time.perf_counter() - start, flush=True)
"""


def create_environment(checkout):
    """Return the environment in which Python imports the packages of `checkout`."""
    directories = [str(Path(checkout).resolve() / name) for name in ("service", "training", "models")]
    if not Path(directories[0], "sonokine").is_dir():
        raise SystemExit(f"--baseline {checkout} is not a checkout of sonokine.")
    return os.environ | {"PYTHONPATH": os.pathsep.join(directories)}


def measure_call_s(timer, request_path):
    """Return the seconds that the process `timer`, which runs TIMER_PROGRAM, takes for a request."""
    time.sleep(REST_S)
    print(request_path, file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def measure_command_s(argv, environment):
    """Return the seconds of one run of the command."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "sonokine", *argv], check=True, capture_output=True, env=environment)
    return time.perf_counter() - start


def summarize_turns(name, turns_s):
    """Return a row of the table, from pairs of the baseline's and this checkout's seconds."""
    baseline_ms, current_ms = (1e3 * statistics.median(column) for column in zip(*turns_s, strict=True))
    return [name, f"{baseline_ms:.0f}", f"{current_ms:.0f}", f"{baseline_ms / current_ms:.2f}"]


def compare_calls(environments, directory):
    """Yield a row for each of REQUEST_FACTORIES, at the usual size."""
    with ExitStack() as stack:
        argv = [sys.executable, "-c", TIMER_PROGRAM]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        timers = [stack.enter_context(subprocess.Popen(argv, env=variables, **pipes)) for variables in environments]
        for job, create_request in REQUEST_FACTORIES.items():
            request = create_request("usual")
            path = directory / "request.pickle"
            path.write_bytes(pickle.dumps((job, list(request.files.values()), request.options)))
            turns_s = [[measure_call_s(timer, path) for timer in timers] for _ in range(WARM_UP_COUNT + CALL_COUNT)]
            yield summarize_turns(f"`sonokine.{job}`", turns_s[WARM_UP_COUNT:])


def compare_commands(environments, directory):
    """Return the row of `sonokine strain` on a small pair, whose time is nearly all start-up."""
    np.save(directory / "pair.npy", list(create_pair_request("small").files.values()))
    argv = ["strain", directory / "pair.npy", "-o", directory / "strain.npz", "--force"]
    turns_s = [[measure_command_s(argv, variables) for variables in environments] for _ in range(1 + COMMAND_COUNT)]
    return summarize_turns("`sonokine strain`, small", turns_s[1:])  # the first turn may compile bytecode


def compare_with_checkout(checkout, directory):
    """Print the times of `checkout` beside this checkout's. `directory` takes temporary files."""
    environments = [create_environment(checkout), create_environment(ROOT)]
    rows = [*compare_calls(environments, directory), compare_commands(environments, directory)]
    print_table(["Call", "Baseline (ms)", "Now (ms)", "Speed-up"], rows)
