"""The description of a job, from which the HTTP route, the command and the Python method are all derived."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate

from sonokine.core.parameters.base import Options

if TYPE_CHECKING:
    from sonokine.core.uploads import Files
    from sonokine.inference.session import Model
    from sonokine.jobs.results.base import Result


@dataclass(frozen=True, slots=True)
class FileInput:
    """A file field of a job.

    Attributes:
        name: The name of the HTTP field, the Python keyword and, for an auxiliary input, the flag.
        description: What the file holds.
        accepts_many: Whether the field may be repeated, or be a directory, to give one file for each frame.
        accepts_text: Whether an HTTP client may send the content as a text field.
    """

    name: str
    description: str
    accepts_many: bool = False
    accepts_text: bool = False


@dataclass(frozen=True, slots=True)
class JobExample:
    """A small request on bundled files, with which a server warms up a model."""

    files: Mapping[str, Path]
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class JobSpec[OptionsT: Options, ResultT: Result]:
    """Everything that the interfaces need to know about a job.

    A module that defines one must import no numerical library at its top level, because `sonokine --help` and the
    HTTP client import it. `run` imports its readers and its pipeline when it is called.

    Attributes:
        name: The name of the command and of the Python method.
        route: The path of the HTTP route.
        summary: One line that says what the job computes.
        reply_description: What a successful reply holds.
        input_help: What the command's positional arguments are.
        download_name: The stem of the file name that an HTTP reply suggests, if not `name`.
        recording_input: The field of the recording.
        pair_inputs: Two fields that together may replace `recording_input`.
        auxiliary_inputs: Optional further file fields.
        options: The model of the job's options.
        formats: The output formats; the first is the default, and the one that `ResultT.decode` reads.
        model_task: The `job` in the cards of the models that can serve this job.
        auxiliary_model_tasks: The tasks of any further models that `run` takes, by the option that names each.
        run: Decodes the files, runs the pipeline and returns the result. It may empty the files to free memory.
        adapt_options: Returns the options to run with, given the user's options and the output format.
        example: A request that warms up each model of `model_task`. One job for each task has it.
    """

    name: str
    route: str
    summary: str
    reply_description: str
    input_help: str
    download_name: str | None = None
    recording_input: FileInput
    pair_inputs: tuple[FileInput, FileInput] | tuple[()] = ()
    auxiliary_inputs: tuple[FileInput, ...] = ()
    options: type[OptionsT]
    formats: tuple[str, ...]
    model_task: str
    auxiliary_model_tasks: Mapping[str, str] = field(default_factory=dict)
    run: Callable[Concatenate[Files, OptionsT, Model, ...], ResultT]
    adapt_options: Callable[[OptionsT, str], OptionsT] | None = None
    example: JobExample | None = None

    @property
    def inputs(self) -> dict[str, FileInput]:
        """Every file field, by name."""
        file_inputs = (*self.pair_inputs, self.recording_input, *self.auxiliary_inputs)
        return {file_input.name: file_input for file_input in file_inputs}


type AnyJobSpec = JobSpec[Any, Any]
