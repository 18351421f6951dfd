"""Run jobs in this process. The server and the command line do so too."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, Concatenate, override

from sonokine.core.allocator import raise_dynamic_thresholds
from sonokine.core.errors import InvalidInputError
from sonokine.core.logs import log_event
from sonokine.core.parallel import use_executor
from sonokine.core.parameters.base import Options
from sonokine.core.settings import Settings
from sonokine.core.timing import time_stage
from sonokine.core.uploads import Files
from sonokine.inference.registry import ModelRegistry
from sonokine.jobs.interface import EncodedResult, Interface
from sonokine.jobs.models import find_input_names
from sonokine.jobs.results.base import Result
from sonokine.jobs.sources import collect_uploads
from sonokine.jobs.spec import AnyJobSpec, JobSpec
from sonokine.jobs.specs import JOBS


def _check_file_counts(job: AnyJobSpec, files: Files) -> None:
    """Refuse a missing recording, and several files in a field that takes one."""
    for field, uploads in files.items():
        if len(uploads) > 1 and not job.inputs[field].accepts_many:
            raise InvalidInputError(
                f"{field} takes one file, and {len(uploads)} were given.", code="too_many_files", field=field
            )
    field = job.recording_input.name
    if not files.get(field) and not any(files.get(file_input.name) for file_input in job.pair_inputs):
        raise InvalidInputError(
            f"The file {field} is missing. Send it as a file: with curl, -F {field}=@NAME.",
            code="missing_file",
            field=field,
        )


@dataclass(frozen=True, slots=True)
class _Resources:
    models: ModelRegistry
    executor: ThreadPoolExecutor


class Engine(Interface):
    """Runs jobs in this process, as in `Engine(models="DIR", device="cpu")`.

    Args:
        settings: The settings; by default, those of the environment.
        **overrides: Fields of `Settings` that replace those in `settings`.
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self._settings = Settings(**(dict(settings or {}) | overrides))
        self._resources_by_process: dict[int, _Resources] = {}
        self._get_resources()
        raise_dynamic_thresholds()

    def _get_resources(self) -> _Resources:
        """Return the models and threads of this process.

        A forked child inherits its parent's, but not their threads. It would deadlock in using or in freeing them,
        so it keeps them and creates its own.
        """
        process_id = os.getpid()
        if process_id not in self._resources_by_process:
            models = ModelRegistry(self._settings, find_input_names)
            executor = ThreadPoolExecutor(max(1, self._settings.threads - 1))  # the caller's thread works too
            self._resources_by_process[process_id] = _Resources(models, executor)
        return self._resources_by_process[process_id]

    @property
    def models(self) -> ModelRegistry:
        """The models that this engine can run."""
        return self._get_resources().models

    @override
    def close(self) -> None:
        self._get_resources().executor.shutdown()

    def _use_threads(self) -> AbstractContextManager[None]:
        return use_executor(self._get_resources().executor if self._settings.threads > 1 else None)

    def _run_job[OptionsT: Options, ResultT: Result](
        self, job: JobSpec[OptionsT, ResultT], files: Files, options: OptionsT
    ) -> ResultT:
        _check_file_counts(job, files)
        tasks = {"model": job.model_task, **job.auxiliary_model_tasks}
        models = [self.models.get_model(task, getattr(options, field), field) for field, task in tasks.items()]
        with self._use_threads():
            return job.run(files, options, *models)

    @override
    def encode_result(self, job: AnyJobSpec, files: Files, fields: dict[str, Any], output_format: str) -> EncodedResult:
        options = job.options.parse_fields(fields)
        if job.adapt_options:
            options = job.adapt_options(options, output_format)
        result: Result = self._run_job(job, files, options)
        with time_stage("encode"), self._use_threads():
            return EncodedResult(result.encode(output_format), result.warnings)

    @override
    def compute_result[ResultT: Result](
        self, job: JobSpec[Any, ResultT], files: Files, fields: dict[str, Any], result_type: type[ResultT]
    ) -> ResultT:
        return self._run_job(job, files, job.options.parse_fields(fields))

    def warm_up(self) -> None:
        """Run each preloaded model once, so that a faulty one is found before the first request."""
        for model in self.models.preloaded_models:
            log_event(logging.INFO, "model loaded", **model.identity)
            for job in JOBS.values():
                if job.example and job.model_task == model.card.job:
                    fields = {**job.example.options, "model": model.card.name}
                    with suppress(InvalidInputError):  # a custom model may not suit the example
                        self._run_job(job, collect_uploads(**job.example.files), job.options.parse_fields(fields))


@cache
def _get_default_engine() -> Engine:
    return Engine()


def _bind_default_engine[**P, ResultT](method: Callable[Concatenate[Engine, P], ResultT]) -> Callable[P, ResultT]:
    """Return a function that calls `method` on an engine that is created on first use."""

    @wraps(method.__get__(Engine), assigned=("__name__", "__doc__"))
    def call_method(*args: P.args, **kwargs: P.kwargs) -> ResultT:
        return method(_get_default_engine(), *args, **kwargs)

    call_method.__qualname__ = method.__name__  # so that it can be pickled for a process pool
    return call_method


strain = _bind_default_engine(Engine.strain)
sequence = _bind_default_engine(Engine.sequence)
track = _bind_default_engine(Engine.track)
modulus = _bind_default_engine(Engine.modulus)
angles = _bind_default_engine(Engine.angles)
calibrate = _bind_default_engine(Engine.calibrate)
volume = _bind_default_engine(Engine.volume)
hip = _bind_default_engine(Engine.hip)
