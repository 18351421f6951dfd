"""One command for each job, which runs it in this process or on a server."""

import signal
import sys
import threading
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import sonokine
from sonokine.cli.batch import WorkItem, plan_work
from sonokine.core.allocator import keep_freed_memory
from sonokine.core.arguments import Subparsers, add_flags, get_flag_values
from sonokine.core.errors import InvalidInputError, SonokineError
from sonokine.core.settings import Settings
from sonokine.core.startup import accelerate_imports
from sonokine.core.text import escape_control_characters
from sonokine.jobs.spec import AnyJobSpec
from sonokine.jobs.specs import JOBS

if TYPE_CHECKING:
    from sonokine.jobs.interface import EncodedResult, Interface

ENGINE_SETTINGS = ("device", "models", "default", "threads")
DEFAULT_CONCURRENCY = 8  # the proxy picks a replica at random, so with fewer one of two replicas is often idle


def _open_interface(arguments: Namespace) -> Interface:
    """Return a client if --url is given, and otherwise an engine."""
    settings = get_flag_values(arguments, Settings)
    if not arguments.url:
        keep_freed_memory()
        return sonokine.Engine(**settings)
    if settings:
        raise InvalidInputError(
            f"--{min(settings)} is a setting of the server, and conflicts with --url. Remove one of them.",
            code="conflicting_options",
            field=min(settings),
        )
    return sonokine.Client(arguments.url)


def _get_file_identity(path: Path) -> tuple[int, int]:
    """Return a key that all links to a file, and all spellings of its path, share."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _identify_input_files(items: list[WorkItem], auxiliary_paths: Iterable[Path | None]) -> set[tuple[int, int]]:
    """Return the identity of every file that the command reads, including those in input directories."""
    sources = [source for item in items for source in item.sources.values()]
    paths = [path for source in sources for path in (source if isinstance(source, list) else [source])]
    paths += filter(None, auxiliary_paths)
    return {_get_file_identity(file) for path in paths for file in (path, *path.rglob("*")) if file.is_file()}


def _check_output_path(output_path: Path, input_identities: set[tuple[int, int]], force: bool) -> None:
    if not output_path.exists():
        return
    if _get_file_identity(output_path) in input_identities:
        raise InvalidInputError(f"{output_path} is an input. Choose another -o.", code="output_is_input")
    if not force:
        raise InvalidInputError(f"{output_path} exists. Use --force to replace it.", code="output_exists")


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into SystemExit, so that a result that is being written is removed."""
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _prefetch_calls[T](calls: list[Callable[[], T]], concurrency: int) -> Iterator[Callable[[], T]]:
    """Yield a function that returns the result of each of `calls`, with up to `concurrency` of them running."""
    if min(concurrency, len(calls)) <= 1:
        yield from calls
        return
    with ThreadPoolExecutor(concurrency) as executor:
        futures: deque[Future[T]] = deque()
        for call in calls:
            futures.append(executor.submit(call))
            if len(futures) == concurrency:
                yield futures.popleft().result
        while futures:
            yield futures.popleft().result


def _run_job(job: AnyJobSpec, arguments: Namespace) -> int:
    accelerate_imports()
    from tqdm import tqdm

    from sonokine.io.writers.base import write_atomically
    from sonokine.jobs.sources import collect_uploads

    fields = get_flag_values(arguments, job.options)
    job.options.model_validate(fields)
    items, output_format = plan_work(job, arguments.inputs, arguments.output, arguments.format)
    is_batch = len(items) > 1
    auxiliary_paths = {file_input.name: getattr(arguments, file_input.name) for file_input in job.auxiliary_inputs}
    input_identities = _identify_input_files(items, auxiliary_paths.values())

    def print_message(item: WorkItem, message: str) -> None:
        prefix = f"sonokine: {item.output_path.name}" if is_batch else "sonokine"
        tqdm.write(escape_control_characters(f"{prefix}: {message}"), sys.stderr)

    def fetch_result(interface: Interface, item: WorkItem) -> EncodedResult:
        _check_output_path(item.output_path, input_identities, arguments.force)
        files = collect_uploads(**item.sources, **auxiliary_paths)
        return interface.encode_result(job, files, fields, output_format)

    tqdm.set_lock(threading.RLock())  # its default lock starts another Python process
    failure_count = 0
    with _exit_on_sigterm(), _open_interface(arguments) as interface:
        request_count = arguments.concurrency if arguments.url else 1
        calls = _prefetch_calls([partial(fetch_result, interface, item) for item in items], request_count)
        progress = tqdm(items, unit="file", disable=None if is_batch else True)  # None: only on a terminal
        for item, get_result in zip(progress, calls, strict=True):
            try:
                result = get_result()
                item.output_path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(item.output_path, result.chunks)
            except (SonokineError, OSError) as error:
                failure_count += 1
                print_message(item, str(error))
                continue
            for warning in result.warnings:
                print_message(item, f"warning: {warning}")
            tqdm.write(escape_control_characters(str(item.output_path)))
    if failure_count and is_batch:
        print(f"sonokine: {failure_count} of {len(items)} inputs gave no new result.", file=sys.stderr)
    return int(failure_count > 0)


def add_job_commands(commands: Subparsers) -> None:
    """Add a command to `commands` for each job in JOBS."""
    for job in JOBS.values():
        parser = commands.add_parser(job.name, help=job.summary, description=job.summary)
        parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=job.input_help)
        output_help = f"A file ({', '.join(job.formats)}); or a directory, for a batch"
        parser.add_argument("-o", "--output", required=True, help=output_help)
        parser.add_argument("--format", choices=job.formats, help=f"Of a batch's results (default: {job.formats[0]})")
        parser.add_argument("--force", action="store_true", help="Replace existing results")
        parser.add_argument("--url", help="Run on this server. Its key comes from SONOKINE_API_KEY")
        concurrency_help = "With --url, the requests of a batch that are in flight at once (default: %(default)s)"
        parser.add_argument("--concurrency", type=int, default=DEFAULT_CONCURRENCY, metavar="N", help=concurrency_help)
        for file_input in job.auxiliary_inputs:
            flag = "--" + file_input.name.replace("_", "-")
            parser.add_argument(flag, type=Path, metavar="FILE", help=file_input.description)
        add_flags(parser, job.options)
        add_flags(parser, Settings, ENGINE_SETTINGS)
        parser.set_defaults(run_command=partial(_run_job, job))
