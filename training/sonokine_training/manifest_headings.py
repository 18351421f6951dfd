"""Find a manifest's heading row, and map its headings, as people type them, to column names."""

import csv
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sonokine.core.errors import SetupError
from sonokine.core.text import escape_control_characters

DELIMITERS = ",;\t|"
COMMENT_PREFIX = "#"
FREE_TEXT_HEADINGS = {"note", "notes", "comment", "comments", "remark", "remarks"}
UNIT_PATTERNS = {"deg": r"(in)?(°|deg|degrees?)$", "mm": r"(in)?(mm|millimet(re|er)s?)$"}


def _normalize_heading(heading: str) -> str:
    """Reduce "Pivot (mm)", "pivot_mm" and "Pivot in millimetres" to one key."""
    key = unicodedata.normalize("NFKC", heading).casefold()
    key = re.sub(r"[\s_\-.,:/*()\[\]]", "", key)
    for unit, pattern in UNIT_PATTERNS.items():
        key = re.sub(pattern, unit, key)
    return key


@dataclass(frozen=True, slots=True)
class ManifestSchema[EntryT: BaseModel]:
    """One kind of manifest.

    Attributes:
        entry_type: The model of a row. Its fields are the columns, and one of them is `file`.
        path_columns: The columns that name files.
        aliases: The other spellings of some columns. Case, spaces and punctuation are not significant.
    """

    entry_type: type[EntryT]
    path_columns: tuple[str, ...]
    aliases: Mapping[str, tuple[str, ...]]

    @property
    def required_columns(self) -> list[str]:
        return [name for name, field in self.entry_type.model_fields.items() if field.is_required()]

    def find_column(self, heading: str) -> str | None:
        """Return the column that `heading` names, if any."""
        key = _normalize_heading(heading)
        for column in self.entry_type.model_fields:
            if key in map(_normalize_heading, (column, *self.aliases.get(column, ()))):
                return column
        return None


def _sniff_heading_delimiter(line: str, schema: ManifestSchema[Any]) -> str | None:
    """Return the delimiter that splits `line` into headings that include the required columns, if there is one."""
    candidates = DELIMITERS
    with suppress(csv.Error):  # The line contains none of the candidates.
        while candidates:
            delimiter = csv.Sniffer().sniff(line, candidates).delimiter
            headings = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if set(map(schema.find_column, headings)).issuperset(schema.required_columns):
                return delimiter
            # The sniffer prefers a comma, even one within a heading: "file;subject;Pivot, mm".
            candidates = candidates.replace(delimiter, "")
    return None


def find_heading_row(lines: Sequence[str], path: Path, schema: ManifestSchema[Any]) -> tuple[int, str]:
    """Return the index of the heading row, which may follow a title, and the table's delimiter.

    Only that row is sniffed, because the others may contain decimal commas.
    """
    for line_index, line in enumerate(lines):
        if delimiter := _sniff_heading_delimiter(line, schema):
            return line_index, delimiter
    raise SetupError(
        f"{path} needs a heading row with the columns {' and '.join(schema.required_columns)}. "
        "Add one, and save it as CSV UTF-8.",
        code="manifest_heading_missing",
    )


def parse_headings(headings: Sequence[str], path: Path, schema: ManifestSchema[Any]) -> list[str | None]:
    """Return the column name for each heading: None for a column to ignore, and "" for one without a heading.

    Raises:
        SetupError: A heading is not understood, or two name the same column. Ignoring a misspelt heading would
            replace its values by the column's default without notice.
    """
    columns: list[str | None] = []
    for heading in map(str.strip, headings):
        key = _normalize_heading(heading)
        if not heading:
            is_row_label = not columns  # pandas and R write row labels in a first column with no heading.
            columns.append(None if is_row_label else "")
        elif heading.startswith(COMMENT_PREFIX) or key in FREE_TEXT_HEADINGS:
            columns.append(None)
        elif (column := schema.find_column(heading)) is None:
            raise SetupError(
                f'{path}: the column "{escape_control_characters(heading)}" is not understood. Rename it to one of '
                f"{', '.join(schema.entry_type.model_fields)}; or put {COMMENT_PREFIX} before its heading to have it "
                "ignored.",
                code="manifest_column_unknown",
            )
        elif column in columns:
            raise SetupError(
                f"{path} has two {column} columns. Remove one.", code="manifest_column_duplicate", field=column
            )
        else:
            columns.append(column)
    return columns
