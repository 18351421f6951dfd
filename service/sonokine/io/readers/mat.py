"""MATLAB files up to version 7. Version 7.3 is HDF5.

SciPy trusts the types and dimensions in a file, so a damaged one could crash it or exhaust memory. Each variable is
therefore decompressed with a limit and validated here, and only then passed to SciPy.
"""

import io
import math
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.io
from zlib_ng import zlib_ng

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.io.readers.base import FileContents, LazyArray
from sonokine.io.readers.binary import decompress_exactly

HEADER_BYTES = 128
ENDIAN_INDICATOR = slice(126, 128)
TAG_BYTES = 8  # An element's type and size, as two uint32. Elements are aligned to this size too.
SMALL_TAG_BYTES = 4
ARRAY_FLAGS_BYTES = 8
COMPRESSED_TAG_SEARCH_BYTES = 4096  # The part of a compressed stream that is decompressed to get its first tag.

# Element types: the format's miMATRIX and miCOMPRESSED; and its integer, floating-point and Unicode types.
MATRIX_TYPE = 14
COMPRESSED_TYPE = 15
PRIMITIVE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}

# Array classes, in the low byte of the array flags.
CLASS_MASK = 0xFF
COMPLEX_FLAG = 0x800
CELL_CLASS = 1
STRUCT_CLASS = 2
OBJECT_CLASS = 3
SPARSE_CLASS = 5
FUNCTION_CLASS = 16
OPAQUE_CLASS = 17
CONTAINER_CLASSES = {CELL_CLASS, STRUCT_CLASS, OBJECT_CLASS, FUNCTION_CLASS, OPAQUE_CLASS}
# The decoded size of one value for char, double, single, and then int8, uint8 and so on up to uint64.
VALUE_BYTES_BY_CLASS = {4: 4, 6: 8, 7: 4, 8: 1, 9: 1, 10: 2, 11: 2, 12: 4, 13: 4, 14: 8, 15: 8}
DEFAULT_VALUE_BYTES = 8

DENSE_SUBELEMENT_COUNT = 3  # dimensions, name, real values
SPARSE_SUBELEMENT_COUNT = 5  # dimensions, name, row indices, column indices, real values
MAX_NESTING_DEPTH = 32
NESTED_MATRIX_OVERHEAD_BYTES = 256  # An allowance for the Python object that each nested matrix becomes.


class _Element(NamedTuple):
    data_type: int
    payload: memoryview


def read_mat(name: str, data: bytes) -> FileContents:
    """Decode every array of a MAT file, including those in structs and cells, under its MATLAB expression."""
    byte_order = "<" if data[ENDIAN_INDICATOR] == b"IM" else ">"
    decoded_bytes = 0
    arrays = {}
    for element in _iterate_elements(memoryview(data)[HEADER_BYTES:], byte_order):
        if element.data_type == COMPRESSED_TYPE:
            element = _decompress_element(name, element.payload, byte_order, decoded_bytes)
        if element.data_type != MATRIX_TYPE:
            raise ValueError("a top-level element is not a matrix")
        if _is_sparse_matrix(element.payload, byte_order):
            decoded_bytes += len(element.payload)
            continue
        decoded_bytes += max(len(element.payload), _validate_matrix(element.payload, byte_order))
        limits.check_decoded_size(name, decoded_bytes)
        for path, values in _load_variable(data[:HEADER_BYTES], element.payload, byte_order):
            arrays[path] = LazyArray.from_array(values)
    return FileContents(arrays, column_major=True)


def _iterate_elements(data: memoryview, byte_order: str) -> Iterator[_Element]:
    offset = 0
    while offset < len(data):
        data_type, byte_count = struct.unpack_from(f"{byte_order}2I", data, offset)
        small_byte_count, small_data_type = divmod(data_type, 2**16)
        if small_byte_count:  # The small element format: the tag's first half holds both, and its second the data.
            start = offset + SMALL_TAG_BYTES
            end = start + min(small_byte_count, TAG_BYTES - SMALL_TAG_BYTES)
            yield _Element(small_data_type, data[start:end])
            offset += TAG_BYTES
            continue
        start = offset + TAG_BYTES
        end = start + byte_count
        if end > len(data):
            raise ValueError("an element extends past its parent")
        yield _Element(data_type, data[start:end])
        padding_bytes = 0 if data_type == COMPRESSED_TYPE else -byte_count % TAG_BYTES
        offset = end + padding_bytes


def _decompress_element(name: str, stream: memoryview, byte_order: str, decoded_bytes: int) -> _Element:
    """Return the one element in `stream`, if it fits the limit together with the `decoded_bytes` before it."""
    tag = zlib_ng.decompressobj().decompress(stream[:COMPRESSED_TAG_SEARCH_BYTES], TAG_BYTES)
    _, byte_count = struct.unpack(f"{byte_order}2I", tag)
    limits.check_decoded_size(name, decoded_bytes + byte_count)
    decompressed = decompress_exactly(name, stream, TAG_BYTES + byte_count)
    [element] = _iterate_elements(memoryview(decompressed), byte_order)
    return element


def _is_sparse_matrix(payload: memoryview, byte_order: str) -> bool:
    """Return whether a matrix is sparse, and so never holds frames."""
    if not payload:
        return False
    [flags] = struct.unpack_from(f"{byte_order}I", payload, TAG_BYTES)
    return bool(flags & CLASS_MASK == SPARSE_CLASS)


def _validate_matrix(payload: memoryview, byte_order: str, depth: int = 0) -> int:
    """Check the structure of a matrix and of those nested in it, and return their decoded size in bytes."""
    if not payload:
        return 0
    if depth > MAX_NESTING_DEPTH:
        raise ValueError("matrices are nested too deeply")
    flags_element, *subelements = _iterate_elements(payload, byte_order)
    if len(flags_element.payload) != ARRAY_FLAGS_BYTES:
        raise ValueError("the array flags have the wrong size")
    if not {element.data_type for element in subelements} <= PRIMITIVE_TYPES | {MATRIX_TYPE}:
        raise ValueError("a subelement has an unknown type")
    [flags] = struct.unpack_from(f"{byte_order}I", flags_element.payload)
    array_class = flags & CLASS_MASK
    is_complex = bool(flags & COMPLEX_FLAG)

    value_count = 1
    # An opaque matrix has no dimensions, and a sparse one stores only some of its values.
    if array_class not in (OPAQUE_CLASS, SPARSE_CLASS):
        value_count = math.prod(np.frombuffer(subelements[0].payload, f"{byte_order}u4").tolist())
    if value_count > len(payload):
        raise ValueError("the dimensions declare more values than the matrix has bytes")

    nested_matrices = [element.payload for element in subelements if element.data_type == MATRIX_TYPE]
    if array_class not in CONTAINER_CLASSES:
        expected_count = SPARSE_SUBELEMENT_COUNT if array_class == SPARSE_CLASS else DENSE_SUBELEMENT_COUNT
        if is_complex:
            expected_count += 1
        if nested_matrices or len(subelements) != expected_count:
            raise ValueError("a numeric matrix has the wrong subelements")

    byte_count = value_count * VALUE_BYTES_BY_CLASS.get(array_class, DEFAULT_VALUE_BYTES)
    if is_complex:
        byte_count *= 2
    for nested_matrix in nested_matrices:
        byte_count += NESTED_MATRIX_OVERHEAD_BYTES + _validate_matrix(nested_matrix, byte_order, depth + 1)
    return byte_count


def _load_variable(file_header: bytes, payload: memoryview, byte_order: str) -> Iterator[tuple[str, Array]]:
    """Pass one validated matrix to SciPy as an uncompressed file of its own, and yield the arrays in it."""
    tag = struct.pack(f"{byte_order}2I", MATRIX_TYPE, len(payload))
    file = io.BytesIO(b"".join([file_header, tag, payload]))
    for variable_name, value in scipy.io.loadmat(file).items():
        if not variable_name.startswith("__"):  # SciPy's own entries, such as __header__
            yield from _flatten_value(variable_name, value)


def _flatten_value(path: str, value: object) -> Iterator[tuple[str, Array]]:
    """Yield the plain arrays in `value`, each with the MATLAB expression that addresses it."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names:
        for matlab_index, record in enumerate(value.ravel("F"), 1):
            record_path = f"{path}({matlab_index})" if value.size > 1 else path
            for field_name in value.dtype.names:
                yield from _flatten_value(f"{record_path}.{field_name}", record[field_name])
    elif value.dtype.hasobject:
        for matlab_index, cell in enumerate(value.ravel("F"), 1):
            yield from _flatten_value(f"{path}{{{matlab_index}}}", cell)
    else:
        yield path, value
