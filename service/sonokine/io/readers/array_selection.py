"""Selection of one array among those in a file, and lookup of the metadata stored with it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.uploads import Upload
from sonokine.io.readers.base import FileContents, LazyArray, format_shape
from sonokine.io.readers.detection import FILE_FORMATS, FileFormat, create_unsupported_format_error, detect_format
from sonokine.io.readers.error_handling import translate_decode_errors

MAX_LISTED_ARRAYS = 6
MAX_LISTED_NAME_LENGTH = 60
NUMERIC_DTYPE_KINDS = "iufc"  # signed, unsigned, floating-point, complex


@dataclass(frozen=True, slots=True)
class ArrayFile:
    """An opened upload.

    Attributes:
        name: The upload's name, for error messages.
        format_description: A noun phrase for its format, for errors that appear only when an array is loaded.
        contents: Its arrays and metadata.
    """

    name: str
    format_description: str
    contents: FileContents

    @classmethod
    def from_upload(cls, upload: Upload, file_formats: tuple[FileFormat, ...] = FILE_FORMATS) -> Self:
        """Open `upload` with the reader for its format, which is one of `file_formats`."""
        if not isinstance(upload.data, bytes):
            return cls(upload.name, "an array", FileContents.from_array(np.asarray(upload.data)))
        file_format = detect_format(upload.data, file_formats)
        if file_format is None:
            raise create_unsupported_format_error(upload)
        with translate_decode_errors(upload.name, file_format.description):
            read_contents = file_format.import_reader()
            contents = read_contents(upload.name, upload.data)
        return cls(upload.name, file_format.description, contents)

    @property
    def numeric_arrays(self) -> dict[str, LazyArray]:
        return {name: array for name, array in self.contents.arrays.items() if array.dtype.kind in NUMERIC_DTYPE_KINDS}

    def load_array(self, array: LazyArray) -> Array:
        """Check the size of `array`, and return its values in native byte order, without axes of length 1."""
        limits.check_decoded_size(self.name, array.nbytes)
        with translate_decode_errors(self.name, self.format_description):
            values = array.load()
            native_dtype = values.dtype.newbyteorder("=")
            return values.astype(native_dtype, copy=False).reshape(array.squeezed_shape)

    def select_array(
        self,
        arrays: dict[str, LazyArray],
        is_candidate: Callable[[LazyArray], bool],
        *,
        content_description: str,
        variable: str | None = None,
        variable_field: str | None = None,
    ) -> LazyArray:
        """Return the array named `variable`, or else the only candidate.

        A file's only array is returned even if it is no candidate, so that the caller can say what is wrong with it.

        Args:
            arrays: The arrays to select from, by name.
            is_candidate: Whether an array's shape and type are plausible for the expected content.
            content_description: The expected content, for error messages, such as "RF".
            variable: The name that the user requested.
            variable_field: The option that sets `variable`, if there is one.
        """
        if variable:
            return self._get_named_array(arrays, variable, variable_field)
        candidates = {name: array for name, array in arrays.items() if is_candidate(array)}
        if len(candidates) > 1:
            remedy = f"Name one with {variable_field}=." if variable_field else "Save one of them alone."
            raise InvalidInputError(
                f"{self.name} holds several arrays that could be {content_description}: "
                f"{describe_arrays(candidates)}. {remedy}",
                code="ambiguous_array",
                field=variable_field,
            )
        if not candidates and len(arrays) != 1:
            raise InvalidInputError(
                f"{self.name} holds no array that could be {content_description}; it holds {describe_arrays(arrays)}. "
                f"Save {content_description} as a numeric array.",
                code="no_suitable_array",
            )
        [selected] = (candidates or arrays).values()
        return selected

    def find_metadata(self, aliases: tuple[str, ...], max_size: int = 1) -> Array | None:
        """Return a small real array, as float64, from any level of a struct or group.

        Args:
            aliases: The lower-case names that the array may have.
            max_size: The largest number of elements that it may have.

        Returns:
            The values, or None if no array matches, or if several match and differ.
        """
        matches = [
            self.load_array(array)
            for name, array in self.numeric_arrays.items()
            if _get_leaf_name(name) in aliases and not array.is_complex and 0 < array.size <= max_size
        ]
        if matches and all(np.array_equal(matches[0], values, equal_nan=True) for values in matches):
            return matches[0].astype(float)
        return None

    def _get_named_array(self, arrays: dict[str, LazyArray], variable: str, variable_field: str | None) -> LazyArray:
        for name, array in arrays.items():
            if _normalize_name(name) == _normalize_name(variable):
                return array
        raise InvalidInputError(
            f"{self.name} has no array called {variable[:MAX_LISTED_NAME_LENGTH]}. It holds {describe_arrays(arrays)}.",
            code="variable_not_found",
            field=variable_field,
        )


def describe_arrays(arrays: dict[str, LazyArray]) -> str:
    """Return the names and shapes of the first few `arrays`, for an error message."""
    if not arrays:
        return "no numeric array"
    listing = ", ".join(
        f"{name[:MAX_LISTED_NAME_LENGTH] or 'an array'} ({format_shape(array.squeezed_shape)})"
        for name, array in islice(arrays.items(), MAX_LISTED_ARRAYS)
    )
    omitted_count = len(arrays) - MAX_LISTED_ARRAYS
    return f"{listing} and {omitted_count} more" if omitted_count > 0 else listing


def _normalize_name(name: str) -> str:
    """Remove a leading slash and each MATLAB index of 1: to a user, `IData` and `IData{1}` are the same array."""
    return re.sub(r"\{1\}|\(1\)|^/", "", name)


def _get_leaf_name(name: str) -> str:
    """Return the last component of a struct or group path, in lower case."""
    return re.split(r"[./]", _normalize_name(name))[-1].casefold()
