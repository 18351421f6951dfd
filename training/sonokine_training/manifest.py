"""Read a manifest.csv, the list of a user's training files, as spreadsheets and people write it."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sonokine.core.errors import SetupError
from sonokine.core.parameters.base import convert_validation_error
from sonokine.core.text import decode_text
from sonokine_training.manifest_headings import COMMENT_PREFIX, ManifestSchema, find_heading_row, parse_headings

MANIFEST_NAME = "manifest.csv"


def _normalize_unicode(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _resolve_file_name(directory: Path, name: str) -> str:
    """Return `name` in the Unicode form that it has on disk, or unchanged if there is no such file.

    macOS writes decomposed names (NFD) and keyboards type composed ones (NFC). On Linux they are different names.
    """
    if (directory / name).exists():
        return name
    resolved = Path()
    for component in Path(name).parts:
        names_on_disk = {_normalize_unicode(path.name): path.name for path in (directory / resolved).glob("*")}
        resolved /= names_on_disk.get(_normalize_unicode(component), component)
    return resolved.as_posix() if (directory / resolved).exists() else name


def _parse_cell(column: str, text: str, directory: Path, schema: ManifestSchema[Any]) -> str:
    """Remove a spreadsheet's formatting from a cell."""
    text = text.strip()
    if column in schema.path_columns:
        return _resolve_file_name(directory, text.replace("\\", "/"))
    if column.endswith(("_mm", "_deg", "_x", "_y")):
        number = re.sub(r"\s*(mm|deg|°)$", "", text)
        # These values need no thousands separator, so a comma is a decimal comma.
        return number.replace(",", ".").replace("−", "-")
    return _normalize_unicode(_normalize_unicode(text).casefold())


def _is_comment(
    row: Sequence[str], columns: Sequence[str | None], directory: Path, schema: ManifestSchema[Any]
) -> bool:
    """Return whether `row` starts with COMMENT_PREFIX, other than in the name of a file that exists."""
    if not row[0].startswith(COMMENT_PREFIX):
        return False
    first_column = columns[0]
    if first_column is None or first_column not in schema.path_columns:
        return True
    return not (directory / _parse_cell(first_column, row[0], directory, schema)).exists()


def _parse_row[EntryT: BaseModel](
    row: Sequence[str], columns: Sequence[str | None], directory: Path, location: str, schema: ManifestSchema[EntryT]
) -> EntryT:
    values = {}
    for column_number, (column, text) in enumerate(zip_longest(columns, row, fillvalue=""), 1):
        if column is None or not text or text.isspace():
            continue
        if not column:
            raise SetupError(
                f"{location}: column {column_number} has a value but no heading. "
                "Add its heading, and quote any cell that contains a comma.",
                code="manifest_column_unnamed",
            )
        values[column] = _parse_cell(column, text, directory, schema)
    try:
        return schema.entry_type.model_validate(values)
    except ValidationError as error:
        raise SetupError(
            f"{location}: {convert_validation_error(error)}",
            code="manifest_value_invalid",
            field=str(error.errors()[0]["loc"][0]),
        ) from None


def _read_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise SetupError(
            f"{path.parent} has no {path.name}. It lists each file: see docs/training.md.",
            code="manifest_missing",
        )
    try:
        return decode_text(path.read_bytes()).splitlines()
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8. Save it as CSV UTF-8.", code="manifest_encoding_unsupported") from None


def iterate_manifest[EntryT: BaseModel](
    directory: Path, schema: ManifestSchema[EntryT]
) -> Iterator[tuple[EntryT, str]]:
    """Yield each validated row of the manifest in `directory`, with its location for an error message.

    Blank rows and comments are skipped. Each row's `file` exists, and no other row lists it.
    """
    path = directory / MANIFEST_NAME
    lines = _read_lines(path)
    heading_index, delimiter = find_heading_row(lines, path, schema)
    reader = csv.reader(lines[heading_index:], delimiter=delimiter, skipinitialspace=True)
    columns = parse_headings(next(reader), path, schema)
    files: set[str] = set()
    for row in reader:
        if not "".join(row).strip() or _is_comment(row, columns, directory, schema):
            continue
        location = f"{path}, line {heading_index + reader.line_num}"
        entry = _parse_row(row, columns, directory, location, schema)
        file = entry.model_dump()["file"]
        if not (directory / file).exists():
            raise SetupError(
                f"{location}: {file} does not exist. Give its path relative to {directory}.",
                code="manifest_file_missing",
                field="file",
            )
        if file in files:
            raise SetupError(
                f"{location}: {file} is listed twice. Remove one row.",
                code="manifest_file_duplicate",
                field="file",
            )
        files.add(file)
        yield entry, location
