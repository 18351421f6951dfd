"""Map a job command's inputs to its outputs: one result, or a directory of them."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sonokine.core.errors import InvalidInputError
from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name
from sonokine.core.formats import infer_format, select_format
from sonokine.jobs.dicom_media import is_dicom_medium
from sonokine.jobs.spec import AnyJobSpec

type Sources = dict[str, Path | list[Path]]  # by file field

DOUBLE_EXTENSIONS = (".nii.gz", ".igs.mha")
HEADER_EXTENSIONS = (".mhd", ".nhdr", ".yml")
DATA_EXTENSIONS = (".raw", ".zraw", ".raw.gz", ".raw.lzo")


@dataclass(frozen=True, slots=True)
class WorkItem:
    """One run of a job."""

    sources: Sources
    output_path: Path


def _list_directory(directory: Path) -> list[Path]:
    paths = (path for path in directory.iterdir() if not IGNORED_FILE_PATTERN.search(path.name))
    return sort_by_name(sorted(paths), lambda path: path.name)


def _expand_input(path: Path) -> list[Path]:
    """Return the recordings that a batch's argument names. A DICOM medium is one recording."""
    return _list_directory(path) if path.is_dir() and not is_dicom_medium(path) else [path]


def _get_stem(path: Path) -> str:
    if path.is_dir():
        return path.name
    return Path(path.stem).stem if path.name.lower().endswith(DOUBLE_EXTENSIONS) else path.stem


def _choose_output_stems(paths: list[Path]) -> list[str]:
    """Return each input's stem, or its whole name where two inputs share a stem."""
    stem_counts = Counter(_get_stem(path).casefold() for path in paths)
    stems = [_get_stem(path) if stem_counts[_get_stem(path).casefold()] == 1 else path.name for path in paths]
    if len({stem.casefold() for stem in stems}) < len(stems):
        raise InvalidInputError(
            "Two inputs have the same name, so one result would replace the other. Run their directories separately.",
            code="duplicate_input_name",
        )
    return stems


def _group_recordings(paths: list[Path]) -> dict[Path, Path | list[Path]]:
    """Return each recording by its main file: one path, or a detached header with the data file of the same stem."""
    data_paths = {
        path: [path.with_suffix(extension) for extension in DATA_EXTENSIONS if path.with_suffix(extension) in paths]
        for path in paths
        if path.suffix.lower() in HEADER_EXTENSIONS
    }
    grouped_paths = set(chain.from_iterable(data_paths.values()))
    return {
        path: [path, *data_paths[path]] if data_paths.get(path) else path for path in paths if path not in grouped_paths
    }


def _pair_by_name(job: AnyJobSpec, directories: list[Path]) -> dict[Path, Sources]:
    """Pair the recordings of two directories by name: by order, one missing file would shift every later pair."""
    recordings = {
        path: source
        for directory in directories
        for path, source in _group_recordings(_list_directory(directory)).items()
    }
    return {
        directories[0] / path.name: {
            file_input.name: recordings.get(directory / path.name, directory / path.name)
            for file_input, directory in zip(job.pair_inputs, directories, strict=True)
        }
        for path in recordings
    }


def _plan_batch(job: AnyJobSpec, input_paths: list[Path], output_directory: Path, output_format: str) -> list[WorkItem]:
    if len(input_paths) == len(job.pair_inputs) and all(path.is_dir() for path in input_paths):
        sources_by_path = _pair_by_name(job, input_paths)
    else:
        entries = [entry for path in input_paths for entry in _expand_input(path)]
        recordings = _group_recordings([entry for entry in entries if entry.resolve() != output_directory.resolve()])
        sources_by_path = {path: {job.recording_input.name: source} for path, source in recordings.items()}
    paths = list(sources_by_path)
    if not paths:
        raise InvalidInputError(f"{input_paths[0]} has no files in it.", code="empty_directory")
    return [
        WorkItem(sources, output_directory / f"{stem}.{job.name}.{output_format}")
        for sources, stem in zip(sources_by_path.values(), _choose_output_stems(paths), strict=True)
    ]


def _assign_inputs(job: AnyJobSpec, input_paths: list[Path]) -> Sources:
    """Return the sources of a single run."""
    has_directory = any(path.is_dir() for path in input_paths)
    if len(input_paths) == len(job.pair_inputs) and not has_directory:
        return {file_input.name: path for file_input, path in zip(job.pair_inputs, input_paths, strict=True)}
    if has_directory and len(input_paths) > 1:
        raise InvalidInputError(
            "These inputs make a batch, so -o must be a directory, as in -o results/.", code="batch_needs_directory"
        )
    return {job.recording_input.name: input_paths if len(input_paths) > 1 else input_paths[0]}


def plan_work(
    job: AnyJobSpec, input_paths: list[Path], output: str, requested_format: str | None
) -> tuple[list[WorkItem], str]:
    """Return the runs that a command line asks for, and their output format.

    Args:
        job: The job to run.
        input_paths: The positional arguments.
        output: The value of -o as typed. A directory, or a name without an extension, selects a batch.
        requested_format: The value of --format.
    """
    for path in input_paths:
        if not path.exists():
            raise InvalidInputError(f"{path} does not exist.", code="file_not_found")
    output_path = Path(output)
    if output_path.is_dir() or output.endswith(("/", "\\")) or not output_path.suffix:
        output_format = select_format(requested_format, job.formats)
        return _plan_batch(job, input_paths, output_path, output_format), output_format
    output_format = infer_format(output, job.formats)
    if requested_format not in (None, output_format):
        raise InvalidInputError(
            f"--format {requested_format} conflicts with -o {output}. Remove --format.",
            code="conflicting_options",
            field="format",
        )
    return [WorkItem(_assign_inputs(job, input_paths), output_path)], output_format
