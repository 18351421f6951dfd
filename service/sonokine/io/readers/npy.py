"""NumPy's npy and npz. Nothing is ever unpickled."""

import io
import zipfile
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from sonokine.core.arrays import Array
from sonokine.core.errors import DecodeError
from sonokine.io.readers.archive import is_npz, open_archive, read_member
from sonokine.io.readers.base import FileContents, LazyArray
from sonokine.io.readers.binary import decode_array

MAX_HEADER_BYTES = 2**16


def read_npy(name: str, data: bytes) -> FileContents:
    """Read an npy file, without copying its values."""
    return FileContents.from_array(_decode_npy(name, data))


def read_npz(name: str, data: bytes) -> FileContents:
    """List the arrays of an npz file, skipping pickled ones. Each is decompressed only when it is loaded."""
    archive = open_archive(name, data)
    if not is_npz(archive):
        raise DecodeError(
            f"{name} is a zip archive of files, where one array file is expected. Unpack it first.",
            code="unexpected_archive",
        )
    arrays = {}
    for member in archive.infolist():
        with archive.open(member) as file:
            shape, _, dtype = _read_header(file)
        if dtype.hasobject:
            continue
        array = LazyArray(shape, dtype, partial(_load_member, name, archive, member))
        if member.file_size > array.nbytes + MAX_HEADER_BYTES:
            raise ValueError("the member is larger than its header declares")
        arrays[member.filename.removesuffix(".npy")] = array
    if not arrays:
        raise _create_pickle_error(name)
    return FileContents(arrays)


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Return the shape, whether the order is Fortran's, and the type."""
    version = npy_format.read_magic(file)
    if version == (1, 0):
        return npy_format.read_array_header_1_0(file)
    return npy_format.read_array_header_2_0(file)


def _decode_npy(name: str, data: bytes) -> Array:
    file = io.BytesIO(data)
    shape, is_fortran_order, dtype = _read_header(file)
    if dtype.hasobject:
        raise _create_pickle_error(name)
    payload = memoryview(data)[file.tell() :]
    if is_fortran_order:
        return decode_array(name, payload, shape[::-1], dtype).T
    return decode_array(name, payload, shape, dtype)


def _load_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    return _decode_npy(name, read_member(archive, member))


def _create_pickle_error(name: str) -> DecodeError:
    return DecodeError(
        f"{name} holds only pickled Python objects, which are never loaded. Save a plain numeric array.",
        code="pickled_data",
    )
