"""An engine whose jobs fail on request, and a `serve` command that uses it: `python fault_engine.py serve ...`.

It loads no model, so its workers start quickly. The content of the file `pre` names the behaviour of a strain job.
"""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from sonokine.core.limits import MIB, check_decoded_size
from sonokine.core.temporary import create_temporary_directory
from sonokine.core.timing import time_stage

SECRET = "Doe^Jane"
HANG_S = 600
ALLOCATION_STEP_MIB = 16


def list_uploads(files):
    return "\n".join(f"{field} {upload.name} {len(upload.data)}" for field in files for upload in files[field]).encode()


def abort_process(stage):
    with time_stage(stage):
        os.write(2, f"{SECRET}\n".encode())
        os.abort()


def raise_bug():
    raise ValueError(SECRET)


def block_process(pid_path):
    """Start a child, record both process ids, and block in native code that holds the GIL."""
    child = subprocess.Popen(["sleep", str(HANG_S)])
    with create_temporary_directory():
        Path(pid_path).write_text(f"{os.getpid()} {child.pid}")
        ctypes.PyDLL(None).sleep(HANG_S)


def allocate_memory(size_mib, release_path=None):
    """Allocate `size_mib`, and hold it until `release_path` exists."""
    blocks = []
    for _ in range(int(size_mib) // ALLOCATION_STEP_MIB):
        blocks.append(b"x" * (ALLOCATION_STEP_MIB * MIB))
        time.sleep(0.01)
    while release_path and not Path(release_path).exists():
        time.sleep(0.02)


def decode_large_file(release_path):
    check_decoded_size("pre", 100 * MIB)
    allocate_memory(0, release_path)


def create_reply(size_mib):
    return [bytes(MIB)] * int(size_mib)


BEHAVIOURS = {
    function.__name__: function
    for function in (abort_process, raise_bug, block_process, allocate_memory, decode_large_file, create_reply)
}


class FaultEngine:
    def __init__(self, settings):
        self.models = SimpleNamespace(models=[])

    def warm_up(self):
        pass

    def encode_result(self, job, files, fields, output_format):
        if job.name != "strain":
            return SimpleNamespace(chunks=[list_uploads(files)], warnings=[])
        name, *arguments = files["pre"][0].data.decode().split()
        return SimpleNamespace(chunks=BEHAVIOURS[name](*arguments) or [], warnings=[])


def main():
    from sonokine.cli import build_parser
    from sonokine.core.arguments import get_flag_values
    from sonokine.core.settings import Settings
    from sonokine.jobs.scheduler import Scheduler
    from sonokine.jobs.workers.messages import WorkerSetup
    from sonokine.server.app import run_server

    settings = Settings(**get_flag_values(build_parser().parse_args(sys.argv[1:]), Settings))
    run_server(settings, Scheduler(WorkerSetup(settings, "fault_engine:FaultEngine")))


if __name__ == "__main__":
    main()
