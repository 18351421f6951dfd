"""Parse a multipart body as it arrives, into the request's buffer.

Starlette's parser would write large files to the temporary directory, and reports its limits as a bare 400.
"""

from collections import Counter
from dataclasses import dataclass, field

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from sonokine.core import limits
from sonokine.core.errors import BadRequestError, TooLargeError
from sonokine.core.parameters.base import MAX_FIELD_NAME_LENGTH
from sonokine.jobs.spec import AnyJobSpec
from sonokine.jobs.workers.memory import RequestBuffer


@dataclass(slots=True)
class FormPart:
    """One field of a form.

    Attributes:
        name: The field's name.
        file_name: The name that the client gave its file, or None for a text field.
        byte_count: The length of the content, if that is in the request's buffer: a file, or a file input as text.
        text: The content of any other text field.
    """

    name: str
    file_name: str | None = None
    byte_count: int = 0
    text: bytearray = field(default_factory=bytearray)


def decode_text(data: bytes | bytearray) -> str:
    """Decode a form's text as UTF-8, or else as Latin-1."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


class _FormCollector:
    """The callbacks of the multipart parser. They enforce the limits on parts."""

    def __init__(self, job: AnyJobSpec, buffer: RequestBuffer) -> None:
        self.parts: list[FormPart] = []
        self.is_inside_part = False
        self._inputs = job.inputs
        self._buffer = buffer
        self._header_name = b""
        self._header_value = b""
        self._disposition = b""
        self._file_counts: Counter[str | None] = Counter()  # every unknown field counts under None
        self._text_field_count = 0
        self._option_bytes = 0

    def append_header_name(self, data: bytes, start: int, end: int) -> None:
        self._header_name += data[start:end]

    def append_header_value(self, data: bytes, start: int, end: int) -> None:
        self._header_value += data[start:end]

    def finish_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = self._header_value
        self._header_name = self._header_value = b""

    def start_part(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        if b"name" not in parameters:
            raise BadRequestError("A part of the form has no name in its Content-Disposition header.")
        file_name = decode_text(parameters[b"filename"]) if b"filename" in parameters else None
        self.parts.append(FormPart(decode_text(parameters[b"name"]), file_name))
        self.is_inside_part = True
        self._count_part(self.parts[-1])

    def _count_part(self, part: FormPart) -> None:
        if part.file_name is None:
            self._text_field_count += 1
            if self._text_field_count > limits.MAX_TEXT_FIELD_COUNT:
                raise TooLargeError(
                    f"The form exceeds the limit of {limits.MAX_TEXT_FIELD_COUNT} text fields. Join lists by commas.",
                    code="too_many_fields",
                )
            return
        key = part.name if part.name in self._inputs else None
        self._file_counts[key] += 1
        if self._file_counts[key] > limits.MAX_FILE_COUNT:
            raise TooLargeError(
                f"{key or 'The form'} exceeds the limit of {limits.MAX_FILE_COUNT} files. Send fewer frames.",
                code="too_many_files",
                field=key,
            )

    def append_content(self, data: bytes, start: int, end: int) -> None:
        part = self.parts[-1]
        if part.file_name is not None:
            self._buffer.append_block(data[start:end])
            part.byte_count += end - start
            return
        part.text += data[start:end]
        if part.name in self._inputs:
            _check_text_size(part, len(part.text), limits.MAX_TEXT_INPUT_BYTES, "a text field. Send it as a file")
        else:
            self._option_bytes += end - start
            _check_text_size(part, self._option_bytes, limits.MAX_OPTIONS_BYTES, "all options together. Shorten it")

    def finish_part(self) -> None:
        part = self.parts[-1]
        self.is_inside_part = False
        if part.name in self._inputs and part.text.strip():
            content = decode_text(part.text).encode()
            self._buffer.append_block(content)
            part.byte_count = len(content)
            part.text.clear()


def _check_text_size(part: FormPart, byte_count: int, max_byte_count: int, description: str) -> None:
    if byte_count > max_byte_count:
        name = part.name[:MAX_FIELD_NAME_LENGTH]
        raise TooLargeError(
            f"{name} exceeds the limit of {max_byte_count // limits.MIB} MiB for {description}.",
            code="field_too_large",
            field=name,
        )


async def read_form(job: AnyJobSpec, request: Request, buffer: RequestBuffer) -> list[FormPart]:
    """Return the parts of the form in `request`, and append the content of its files to `buffer`, in order."""
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    if media_type != b"multipart/form-data":
        # Such a form holds no file. Its fields let the error say what was sent instead.
        form = await request.form(max_fields=limits.MAX_TEXT_FIELD_COUNT)
        return [
            FormPart(name, byte_count=len(str(value).strip())) for name, value in form.items() if name in job.inputs
        ]
    if b"boundary" not in parameters:
        raise BadRequestError("Content-Type has no boundary. Let the HTTP library set that header.")

    collector = _FormCollector(job, buffer)
    try:
        parser = MultipartParser(
            parameters[b"boundary"],
            {
                "on_header_field": collector.append_header_name,
                "on_header_value": collector.append_header_value,
                "on_header_end": collector.finish_header,
                "on_headers_finished": collector.start_part,
                "on_part_data": collector.append_content,
                "on_part_end": collector.finish_part,
            },
        )
        async for chunk in request.stream():
            parser.write(chunk)
    except FormParserError:
        raise BadRequestError("The body is not well-formed multipart data.") from None
    if collector.is_inside_part:
        raise BadRequestError("The multipart body ends before its closing boundary. Send it again.")
    return collector.parts
