"""HDF5, and MATLAB 7.3, which is HDF5 with its axes reversed. Nothing outside the file is ever opened."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import h5py
import numpy as np
from zlib_ng import zlib_ng

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import TooLargeError
from sonokine.io.readers.base import FileContents, LazyArray
from sonokine.io.readers.error_handling import create_external_data_error

MAX_OBJECT_COUNT = 20_000
MAX_NESTING_DEPTH = 12
MAX_UNCHECKED_CHUNK_BYTES = 2**16  # Deflate compresses about a thousandfold at most, so smaller chunks are harmless.
CHUNK_OVERHEAD_BYTES = 64
MATLAB_COMPLEX_FIELDS = ("real", "imag")
EXTERNAL_DATA_REMEDY = "Save the array in the file itself."

type NamedObject = tuple[str, h5py.HLObject]


def read_hdf5(name: str, data: bytes) -> FileContents:
    """List the datasets of an HDF5 or MATLAB 7.3 file. Each is decoded only when it is loaded."""
    is_matlab = data.startswith(b"MATLAB")
    file = h5py.File(io.BytesIO(data), "r")
    walker = _ObjectWalker(name, is_matlab)
    objects = list(islice(walker.walk_object("", file, depth=0), MAX_OBJECT_COUNT + 1))
    if len(objects) > MAX_OBJECT_COUNT:
        raise TooLargeError(
            f"{name} exceeds the limit of {MAX_OBJECT_COUNT} HDF5 objects. Save the frames alone.",
            code="too_many_objects",
        )
    arrays = {path: _create_lazy_array(node, is_matlab) for path, node in objects if _is_nonempty_dataset(node)}
    return FileContents(arrays, column_major=is_matlab)


@dataclass(frozen=True, slots=True)
class _ObjectWalker:
    """A depth-first traversal that follows only hard links and MATLAB's cell references."""

    file_name: str
    is_matlab: bool

    def walk_object(self, path: str, node: h5py.HLObject, depth: int) -> Iterator[NamedObject]:
        """Yield `node` and its descendants, each with the name that a user would address it by."""
        yield path, node
        if depth > MAX_NESTING_DEPTH:
            return
        if isinstance(node, h5py.Group):
            for child_path, child in self._iterate_members(path, node):
                yield from self.walk_object(child_path, child, depth + 1)
        elif isinstance(node, h5py.Dataset):
            self._check_storage(node)
            for child_path, child in self._iterate_cells(path, node):
                yield from self.walk_object(child_path, child, depth + 1)

    def _iterate_members(self, path: str, group: h5py.Group) -> Iterator[NamedObject]:
        separator = "." if self.is_matlab else "/"
        prefix = path + separator if path else ""
        for key in group:
            link = group.get(key, getlink=True)
            if isinstance(link, h5py.ExternalLink):
                raise create_external_data_error(self.file_name, EXTERNAL_DATA_REMEDY)
            is_internal = key.startswith("#")  # MATLAB stores the contents of cells in the group "#refs#".
            if isinstance(link, h5py.HardLink) and not is_internal:
                yield prefix + key, group[key]

    def _iterate_cells(self, path: str, dataset: h5py.Dataset) -> Iterator[NamedObject]:
        is_cell_array = self.is_matlab and h5py.check_dtype(ref=dataset.dtype)
        if is_cell_array and dataset.size <= MAX_OBJECT_COUNT:
            for matlab_index, reference in enumerate(_read_values(dataset).ravel(), 1):
                yield f"{path}{{{matlab_index}}}", dataset.file[reference]

    def _check_storage(self, dataset: h5py.Dataset) -> None:
        if dataset.external or dataset.is_virtual:
            raise create_external_data_error(self.file_name, EXTERNAL_DATA_REMEDY)
        limits.check_decoded_size(self.file_name, _get_chunk_bytes(dataset))


def _is_nonempty_dataset(node: h5py.HLObject) -> bool:
    return isinstance(node, h5py.Dataset) and node.shape is not None and "MATLAB_empty" not in node.attrs


def _get_chunk_bytes(dataset: h5py.Dataset) -> int:
    return math.prod(dataset.chunks or (1,)) * dataset.dtype.itemsize


def _create_lazy_array(dataset: h5py.Dataset, is_matlab: bool) -> LazyArray:
    shape = dataset.shape[::-1] if is_matlab else dataset.shape
    dtype = dataset.dtype
    if dtype.names == MATLAB_COMPLEX_FIELDS:
        dtype = np.result_type(dtype["real"], np.complex64)
    return LazyArray(shape, dtype, partial(_load_dataset, dataset, is_matlab))


def _load_dataset(dataset: h5py.Dataset, is_matlab: bool) -> Array:
    values = _read_values(dataset)
    if values.dtype.names:
        values = values["real"] + 1j * values["imag"]
    return values.T if is_matlab else values


def _read_values(dataset: h5py.Dataset) -> Array:
    _check_compressed_chunks(dataset)
    return np.asarray(dataset[()])


def _check_compressed_chunks(dataset: h5py.Dataset) -> None:
    """Decompress each large chunk with a limit first, because HDF5 decompresses for as long as a stream goes on."""
    properties = dataset.id.get_create_plist()
    filter_ids = [properties.get_filter(index)[0] for index in range(properties.get_nfilters())]
    if h5py.h5z.FILTER_DEFLATE not in filter_ids:
        return
    deflate_index = filter_ids.index(h5py.h5z.FILTER_DEFLATE)
    later_filter_ids = set(filter_ids[deflate_index + 1 :])
    if later_filter_ids - {h5py.h5z.FILTER_FLETCHER32}:
        raise ValueError("a filter other than a checksum follows deflate, so the chunks cannot be checked")
    max_bytes = 2 * _get_chunk_bytes(dataset) + CHUNK_OVERHEAD_BYTES
    chunks: list[h5py.h5d.StoreInfo] = []
    dataset.id.chunk_iter(chunks.append)
    for chunk in chunks:
        if chunk.size <= MAX_UNCHECKED_CHUNK_BYTES:
            continue
        skipped_filter_mask, stream = dataset.id.read_direct_chunk(chunk.chunk_offset)
        is_deflated = not skipped_filter_mask & (1 << deflate_index)
        if is_deflated and len(zlib_ng.decompressobj().decompress(stream, max_bytes)) == max_bytes:
            raise ValueError("a chunk is larger than the dataset declares")
