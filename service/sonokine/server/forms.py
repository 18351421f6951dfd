"""Read a job's multipart form."""

from pathlib import PureWindowsPath

from sonokine.core.errors import InvalidInputError
from sonokine.core.formats import MEDIA_TYPES, select_format
from sonokine.core.parameters.base import MAX_FIELD_NAME_LENGTH
from sonokine.jobs.spec import AnyJobSpec
from sonokine.jobs.workers.messages import UploadHeader
from sonokine.server.multipart import FormPart, decode_text

MAX_FILE_NAME_LENGTH = 120
MAX_DIRECTORY_NAME_LENGTH = 200  # three DICOM UIDs


def check_file_fields(job: AnyJobSpec, parts: list[FormPart]) -> None:
    """Refuse a form with no file field of `job`, with a file in another field, or with text in place of a file."""
    inputs = job.inputs
    if not any(part.name in inputs for part in parts):
        name = next(iter(inputs))
        raise InvalidInputError(
            f"The request has no file. Send a multipart form: with curl, -F {name}=@NAME.",
            code="missing_file",
            field=name,
        )
    for part in parts:
        name = part.name
        if part.file_name is not None:
            if name not in inputs:
                field = name[:MAX_FIELD_NAME_LENGTH]
                raise InvalidInputError(
                    f"{field} is not a file that this route takes. It takes: {', '.join(inputs)}.",
                    code="unknown_file_field",
                    field=field,
                )
        elif name in inputs and part.byte_count and not inputs[name].accepts_text:
            raise InvalidInputError(
                f"{name} was sent as text, and must be a file. With curl, write -F {name}=@NAME.",
                code="file_sent_as_text",
                field=name,
            )


def read_text_fields(job: AnyJobSpec, parts: list[FormPart]) -> dict[str, str]:
    """Return the options in `parts`, joining repeated ones by commas and omitting the empty ones of browsers."""
    values_by_name: dict[str, list[str]] = {}
    for part in parts:
        value = decode_text(part.text)
        if value.strip() and part.name not in job.inputs:
            values_by_name.setdefault(part.name, []).append(value)
    return {name: ",".join(values) for name, values in values_by_name.items()}


def _normalize_file_name(file_name: str) -> str:
    """Return a relative path with "/", whose directories tell series apart, or an absolute path's last component."""
    path = PureWindowsPath(file_name)  # it splits at both kinds of slash
    name = path.name[-MAX_FILE_NAME_LENGTH:]
    if path.anchor or len(path.parts) < 2:
        return name
    return f"{path.parent.as_posix()[-MAX_DIRECTORY_NAME_LENGTH:]}/{name}"


def list_uploads(parts: list[FormPart]) -> list[UploadHeader]:
    """Return the files in `parts`, omitting the nameless empty one that a browser sends for an unused input."""
    return [
        UploadHeader(part.name, _normalize_file_name(part.file_name or part.name), part.byte_count)
        for part in parts
        if part.file_name or part.byte_count
    ]


def negotiate_format(job: AnyJobSpec, requested_format: str | None, accept_header: str) -> str:
    """Return `requested_format`, else the first format in `accept_header`, else the job's default.

    A header that also accepts */* is ignored, because HTTP libraries list JSON there by default.
    """
    accepted_types = [part.partition(";")[0].strip().lower() for part in accept_header.split(",")]
    if requested_format or "*/*" in accepted_types:
        return select_format(requested_format, job.formats)
    formats_by_type = {MEDIA_TYPES[name]: name for name in job.formats}
    accepted_formats = (formats_by_type[media_type] for media_type in accepted_types if media_type in formats_by_type)
    return next(accepted_formats, job.formats[0])
