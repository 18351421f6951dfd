"""The program that a worker process runs: `python -m sonokine.jobs.workers.main SOCKET_DESCRIPTOR`.

Its standard output and error are discarded, because native libraries print parts of damaged files there. Its standard
input is a pipe that the server holds open and never writes to.
"""

import gc
import logging
import os
import pickle
import pkgutil
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

from sonokine.core.allocator import keep_freed_memory, release_freed_memory
from sonokine.core.errors import SetupError, SonokineError
from sonokine.core.logs import describe_exception, logger
from sonokine.core.startup import accelerate_imports
from sonokine.core.timing import JobProgress, current_progress
from sonokine.core.uploads import Files, Upload
from sonokine.jobs.specs import JOBS
from sonokine.jobs.workers import messages

if TYPE_CHECKING:
    from sonokine.io.writers.base import Chunks
    from sonokine.jobs.engine import Engine

MAX_OOM_SCORE_ADJUSTMENT = "1000"  # see proc_pid_oom_score_adj(5)
LONG_JOB_S = 1  # after a longer job, faulting freed pages in again costs little beside the memory that they hold


class _Channel:
    """The worker's end of its socket."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        self._reader = self._socket.makefile("rb")
        self._send_lock = threading.Lock()  # any of a job's threads may log

    def receive_bytes(self, byte_count: int) -> bytes:
        data = self._reader.read(byte_count)
        if len(data) < byte_count:
            raise EOFError
        return data

    def receive_message(self) -> Any:
        [byte_count] = messages.LENGTH_PREFIX.unpack(self.receive_bytes(messages.LENGTH_PREFIX.size))
        return pickle.loads(self.receive_bytes(byte_count))

    def send_message(self, message: messages.Message, chunks: Chunks | None = None) -> None:
        """Send `message`, then `chunks`, which is emptied so that each is freed once it has been sent."""
        with self._send_lock:
            self._socket.sendall(messages.encode_message(message))
            while chunks:
                self._socket.sendall(chunks.pop(0))


class _ChannelHandler(logging.Handler):
    """Sends log records to the server, which alone writes the log."""

    def __init__(self, channel: _Channel) -> None:
        super().__init__()
        self._channel = channel

    @override
    def emit(self, record: logging.LogRecord) -> None:
        event = messages.LogEvent(record.levelno, record.getMessage(), getattr(record, "fields", {}))
        self._channel.send_message(event)


def _exit_on_end_of_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _bind_lifetime_to_server() -> None:
    """End this process and its children when the server ends, however it does, and not before."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd signals every process, and the server must first drain
    threading.Thread(target=_exit_on_end_of_input, daemon=True).start()
    if sys.platform == "linux":
        import fcntl

        # That thread cannot run while native code holds the GIL. With O_ASYNC, the kernel itself sends SIGIO, which
        # is fatal, to the process group when the pipe closes.
        fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)


def _configure_process(channel: _Channel) -> None:
    _bind_lifetime_to_server()
    keep_freed_memory()
    accelerate_imports()
    logger.addHandler(_ChannelHandler(channel))
    logger.setLevel(logging.INFO)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would put the upload on a disk
    with suppress(OSError):  # under memory pressure, Linux then kills a worker and not the server
        Path("/proc/self/oom_score_adj").write_text(MAX_OOM_SCORE_ADJUSTMENT)


def _create_engine(setup: messages.WorkerSetup) -> Engine:
    """Return an engine whose models have loaded and run."""
    try:
        import cv2

        cv2.setNumThreads(1)  # the pipelines parallelize over whole frames instead
        engine: Engine = pkgutil.resolve_name(setup.engine_name)(setup.settings)
        engine.warm_up()
    except SonokineError:
        raise
    except Exception as error:
        # No upload has been received, so the message is safe to report.
        raise SetupError(f"A worker process did not start: {error!r}.", code="worker_start_failed") from error
    return engine


def _list_models(engine: Engine) -> list[messages.ListedModel]:
    """Return every model's card, without loading any: those not yet loaded will use the device of the first."""
    registry = engine.models
    return [
        messages.ListedModel(
            **model.card.model_dump(),
            default=model in registry.defaults.values(),
            device=(model if model in registry.preloaded_models else registry.preloaded_models[0]).device,
        )
        for model in registry.models
    ]


def _run_job(engine: Engine, channel: _Channel, request: messages.JobRequest) -> tuple[messages.Outcome, Chunks]:
    """Receive the uploads of `request`, and return its outcome and the content of its reply."""
    files: Files = {}
    for header in request.uploads:
        files.setdefault(header.field, []).append(Upload(header.name, channel.receive_bytes(header.byte_count)))

    def report_stage(stage: str | None) -> None:
        channel.send_message(messages.StageReport(stage, dict(progress.stage_seconds)))

    def report_large_job() -> None:
        progress.report_large_job = None  # the server is asked once
        channel.send_message(messages.LargeJobNotice())
        if not channel.receive_message().can_continue:
            raise messages.JobDeferral

    progress = JobProgress(report_stage=report_stage, report_large_job=report_large_job)
    current_progress.set(progress)
    try:
        result = engine.encode_result(JOBS[request.job_name], files, request.fields, request.output_format)
    except (SonokineError, messages.JobDeferral) as error:
        return error, []
    except Exception as error:
        return messages.WorkerBugError(*describe_exception(error)), []
    finally:
        report_stage(None)
    return messages.ReplyHeader(sum(map(len, result.chunks)), result.warnings), result.chunks


def run_worker(descriptor: int) -> None:
    """Run the jobs that arrive on the socket `descriptor`, until the server closes it."""
    channel = _Channel(descriptor)
    _configure_process(channel)
    try:
        engine = _create_engine(channel.receive_message())
    except SonokineError as error:
        return channel.send_message(error)
    gc.freeze()  # later collections then skip the imported modules
    channel.send_message(messages.WorkerReady(_list_models(engine)))
    with suppress(EOFError):
        while request := channel.receive_message():
            start_time = time.monotonic()
            module_count = len(sys.modules)
            channel.send_message(*_run_job(engine, channel, request))
            gc.collect()  # a reference cycle could keep an upload
            if len(sys.modules) > module_count:
                gc.freeze()
            if time.monotonic() - start_time > LONG_JOB_S:
                release_freed_memory()


if __name__ == "__main__":
    run_worker(int(sys.argv[1]))
