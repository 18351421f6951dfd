"""No file runs code, opens another file, exceeds the memory limit, or puts its contents in the log."""

import gzip
import io
import logging
import re
import struct
import tracemalloc
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib import format as npy_format

from sonokine.core.errors import SonokineError
from sonokine.core.parameters.strain import StrainOptions
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.detection import FILE_FORMATS
from sonokine.io.readers.error_handling import translate_decode_errors
from sonokine.io.readers.rf import read_pair
from sonokine.io.readers.sweep import read_sweep
from support import encode_npy, expect_error
from writers import (
    PATIENT_NAME,
    RF_PAIR_ENCODERS,
    RF_STACK,
    SWEEP_ENCODERS,
    SWEEP_FRAMES,
    encode_dicom,
    encode_hdf5,
    encode_zip,
)


def read_as_sweep(data, name="upload"):
    return read_sweep([Upload(name, data)], SweepOptions())


def read_as_rf(data):
    return read_pair({"frames": [Upload("upload", data)]}, StrainOptions())


@pytest.mark.parametrize("file_format", FILE_FORMATS, ids=lambda file_format: file_format.reader_path)
def test_every_format_has_an_importable_reader(file_format):
    assert callable(file_format.import_reader())


def test_nothing_is_unpickled(tmp_path):
    marker = tmp_path / "unpickled"

    class CreatesMarkerWhenUnpickled:
        def __reduce__(self):
            return marker.mkdir, ()

    pickled_npy = encode_npy(np.array([CreatesMarkerWhenUnpickled()]), allow_pickle=True)
    for data in (pickled_npy, encode_zip({"frames.npy": pickled_npy})):
        with expect_error("pickled_data", status=415):
            read_as_sweep(data)
    assert not marker.exists()


def test_references_to_other_files_are_rejected(tmp_path):
    shape = SWEEP_FRAMES.shape
    raw_path = tmp_path / "other.raw"
    raw_path.write_bytes(SWEEP_FRAMES.tobytes())
    hdf5_path = tmp_path / "other.h5"
    hdf5_path.write_bytes(encode_hdf5(lambda file: file.create_dataset("x", data=SWEEP_FRAMES)))
    virtual_layout = h5py.VirtualLayout(shape, "u1")
    virtual_layout[:] = h5py.VirtualSource(str(hdf5_path), "x", shape)
    referring_files = [
        encode_hdf5(lambda file: file.update(x=h5py.ExternalLink(str(hdf5_path), "x"))),
        encode_hdf5(
            lambda file: file.create_dataset("x", shape, "u1", external=[(str(raw_path), 0, SWEEP_FRAMES.size)])
        ),
        encode_hdf5(lambda file: file.create_virtual_dataset("x", virtual_layout)),
        f"NDims = 3\nDimSize = 128 144 34\nElementType = MET_UCHAR\nElementDataFile = {raw_path}\n".encode(),
        f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 128 144 34\nencoding: raw\ndata file: {raw_path}\n\n".encode(),
    ]
    for data in referring_files:
        with expect_error("external_data", status=415):
            read_as_sweep(data)


def test_playlists_are_rejected(tmp_path):
    video_path = tmp_path / "video.avi"
    video_path.write_bytes(SWEEP_ENCODERS["AVI"](SWEEP_FRAMES))
    for playlist in (f"#EXTM3U\n#EXTINF:1,\n{video_path}\n", f"ffconcat version 1.0\nfile {video_path}\n"):
        with expect_error("unsupported_format", status=415):
            read_as_sweep(playlist.encode())


def test_hdf5_chunk_cannot_decompress_past_its_declared_size():
    frames = np.random.default_rng(0).integers(0, 255, (8, 128, 144), np.uint8)

    def encode_with_excess(excess_bytes):
        def write_chunk(file):
            dataset = file.create_dataset("x", frames.shape, "u1", chunks=frames.shape, compression="gzip")
            dataset.id.write_direct_chunk((0, 0, 0), zlib.compress(frames.tobytes() + bytes(excess_bytes)))

        return encode_hdf5(write_chunk)

    np.testing.assert_array_equal(read_as_sweep(encode_with_excess(0)).frames, frames)
    with expect_error("damaged_file", status=415):
        read_as_sweep(encode_with_excess(10**7))


def encode_npy_header(shape):
    file = io.BytesIO()
    npy_format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return file.getvalue()


def encode_png_header(side):
    def encode_chunk(chunk_type, body):
        return struct.pack(">I", len(body)) + chunk_type + body + struct.pack(">I", zlib.crc32(chunk_type + body))

    image_header = struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + encode_chunk(b"IHDR", image_header) + encode_chunk(b"IDAT", b"")


def encode_mat_declaring(byte_count):
    matrix_type = 14
    compressed_type = 15
    stream = zlib.compress(struct.pack("<2I", matrix_type, byte_count) + bytes(100))
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<2I", compressed_type, len(stream)) + stream


def encode_zip_declaring(byte_count):
    data = bytearray(encode_zip({"a.png": bytes(100)}))
    uncompressed_size_offset = data.index(zipfile.stringCentralDir) + 24
    struct.pack_into("<I", data, uncompressed_size_offset, byte_count)
    return bytes(data)


HUGE_SHAPE = (4000, 4000, 4000)
GZIPPED_ZEROS = gzip.compress(bytes(40_000_000))
NRRD_HEADER = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: %s\nencoding: gzip\n\n"
# Each file, and the HTTP status of its error.
OVERSIZED_FILES = {
    "npy": (encode_npy_header(HUGE_SHAPE), 413),
    "npz": (encode_zip({"a.npy": encode_npy_header(HUGE_SHAPE)}), 413),
    "zip": (encode_zip_declaring(2**31), 413),
    "zip with bzip2": (encode_zip({"a.png": bytes(100)}, zipfile.ZIP_BZIP2), 415),
    "MAT": (encode_mat_declaring(2**31), 413),
    "HDF5": (encode_hdf5(lambda file: file.create_dataset("x", HUGE_SHAPE, "u1", chunks=(1, 64, 64))), 413),
    "MetaImage": (b"NDims = 3\nDimSize = 4000 4000 4000\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n", 413),
    "NRRD": (NRRD_HEADER % b"4000 4000 4000" + GZIPPED_ZEROS, 413),
    "NRRD larger than declared": (NRRD_HEADER % b"40 40 40" + GZIPPED_ZEROS, 415),
    "gzip": (GZIPPED_ZEROS, 415),
    "PNG": (encode_png_header(60_000), 413),
    "PNG within Pillow's limit": (encode_png_header(5000), 413),
    "DICOM": (encode_dicom(SWEEP_FRAMES, NumberOfFrames=3000, Rows=4000, Columns=4000), 413),
}


@pytest.mark.parametrize("case_name", OVERSIZED_FILES)
def test_size_is_checked_before_allocation(case_name):
    data, expected_status = OVERSIZED_FILES[case_name]
    tracemalloc.start()
    try:
        with pytest.raises(SonokineError, match="upload") as caught:
            read_as_sweep(data)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert caught.value.status == expected_status
    assert peak_bytes < 20_000_000


@pytest.fixture(scope="module")
def valid_files():
    rf_files = [encode_pair(RF_STACK) for encode_pair in RF_PAIR_ENCODERS.values()]
    sweep_files = [
        encode_sweep(SWEEP_FRAMES) for name, encode_sweep in SWEEP_ENCODERS.items() if name != "DICOM series"
    ]
    return rf_files + sweep_files


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=250)
@given(st.data())
def test_damaged_file_is_read_or_rejected_and_never_crashes(valid_files, data):
    damaged = bytearray(valid_files[data.draw(st.integers(0, len(valid_files) - 1))])
    mutations = data.draw(st.lists(st.tuples(st.integers(0, 900), st.integers(0, 255)), min_size=1, max_size=4))
    for offset, value in mutations:
        damaged[offset] = value
    for read_file in (read_as_sweep, read_as_rf):
        try:
            status = 200 if len(read_file(bytes(damaged)).frames) else None
        except SonokineError as error:
            status = error.status
        assert status in (200, 413, 415, 422)


@pytest.fixture
def captured_log(caplog, monkeypatch):
    """What sonokine logs, whatever a server in another test did to its logger."""
    monkeypatch.setattr(logging.getLogger("sonokine"), "propagate", False)
    monkeypatch.setattr(logging.getLogger("sonokine"), "handlers", [caplog.handler])
    with caplog.at_level(logging.WARNING, "sonokine"):
        yield caplog


def test_decode_failure_logs_its_cause_and_no_content_or_file_name(captured_log):
    # The KeyError's message quotes the ElementType.
    data = f"NDims = 2\nDimSize = 2 2\nElementType = {PATIENT_NAME}\nElementDataFile = LOCAL\n".encode()
    with expect_error("damaged_file") as caught:
        read_as_sweep(data, name="Smith.mha")
    [record] = captured_log.records
    exception_type, *locations = record.fields["cause"]
    assert record.fields["file_format"] == "a MetaImage file"
    assert exception_type == "KeyError"
    assert re.fullmatch(r"metaimage\.py:\d+", locations[-1])
    assert PATIENT_NAME not in repr(vars(record)) + str(caught.value)
    assert "Smith" not in repr(vars(record))


def test_memory_error_is_logged_and_reported_as_too_large(captured_log):
    with expect_error("out_of_memory", status=413), translate_decode_errors("upload", "a video"):
        raise MemoryError
    [record] = captured_log.records
    assert record.fields["cause"][0] == "MemoryError"
