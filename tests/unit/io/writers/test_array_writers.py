import io
import json
import struct

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sonokine.io.writers.json_writer import ROWS_PER_BLOCK, write_json
from sonokine.io.writers.mat import write_mat
from sonokine.io.writers.npy import write_npy, write_npz
from sonokine.io.writers.nrrd import write_nrrd

FINITE_FLOATS = st.floats(allow_nan=False, allow_infinity=False, width=32)
MAPS = arrays(np.float32, array_shapes(min_dims=2, max_dims=3), elements=FINITE_FLOATS)
ANY_ARRAYS = arrays(st.sampled_from(["u1", ">i2", "f4", "c8"]), array_shapes(min_dims=0, min_side=0))


def open_chunks(chunks):
    return io.BytesIO(b"".join(chunks))


@given(ANY_ARRAYS)
def test_numpy_reads_npy_of_any_type_and_memory_order(values):
    for view in (values, values.T):
        np.testing.assert_array_equal(np.load(open_chunks(write_npy(view))), view, strict=True)


@given(st.dictionaries(st.sampled_from(["a", "axial_strain", "summary"]), ANY_ARRAYS, min_size=1))
def test_numpy_reads_npz_with_valid_checksums(expected):
    with np.load(open_chunks(write_npz(expected))) as archive:
        assert archive.zip.testzip() is None
        assert list(archive) == list(expected)
        for name, values in expected.items():
            np.testing.assert_array_equal(archive[name], values, strict=True)


def test_npz_local_header_holds_the_size_that_the_page_reads():
    values = np.zeros((3, 4), np.float32)
    (size,) = struct.unpack_from("<I", b"".join(write_npz({"map": values})), offset=18)
    assert size == len(b"".join(write_npy(values)))


def test_npz_does_not_copy_the_arrays():
    values = np.zeros((3, 4), np.float32)
    assert any(np.shares_memory(np.frombuffer(chunk, np.uint8), values) for chunk in write_npz({"map": values}))


@given(MAPS)
def test_json_holds_every_float32_exactly(values):
    for view in (values, values.T):
        decoded = json.load(open_chunks(write_json({"map": view})))
        np.testing.assert_array_equal(np.array(decoded["map"], np.float32), view, strict=True)


@pytest.mark.parametrize("row_count", [0, ROWS_PER_BLOCK, 2 * ROWS_PER_BLOCK + 1])
def test_json_joins_blocks_of_rows(row_count):
    values = np.arange(2 * row_count).reshape(row_count, 2)
    decoded = json.load(open_chunks(write_json({"map": values, "axis": values[:, 0], "summary": {"quality": 1}})))
    assert decoded == {"map": values.tolist(), "axis": values[:, 0].tolist(), "summary": {"quality": 1}}


@given(MAPS)
def test_mat_holds_maps_of_any_shape_and_axes_as_columns(values):
    axis = np.arange(len(values), dtype=np.float32)
    variables = scipy.io.loadmat(open_chunks(write_mat({"summary": "{}", "depth_mm": axis, "map": values})))
    np.testing.assert_array_equal(variables["map"], values, strict=True)
    np.testing.assert_array_equal(variables["depth_mm"], axis[:, None], strict=True)
    assert variables["summary"].item() == "{}"


def test_nrrd_has_no_timestamp_and_keeps_data_that_resembles_a_comment():
    data = b"\n# on 2000\n"
    content = b"".join(write_nrrd(np.frombuffer(data, np.uint8), {}, {"note": "5°"}))
    header = b'NRRD0005\ntype: uint8\ndimension: 1\nsizes: 11\nencoding: raw\nnote:="5\\u00b0"\n\n'
    assert content == header + data
