"""Scanners' formats, IQ stored as real values, and recordings in several files."""

import numpy as np
import pytest
import scipy.sparse
from scipy import ndimage

from rf_writers import (
    encode_clarius,
    encode_clarius_sidecar,
    encode_detached_files,
    encode_lzop,
    encode_plus_rf,
    encode_records,
    encode_tar,
    encode_uff,
    encode_ultrasonix,
    pack_iq,
)
from sonokine.core.parameters.strain import SequenceOptions, StrainOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.rf import read_pair, read_sequence
from support import expect_error
from writers import RF_STACK, encode_hdf5, encode_mat

PRE, POST = RF_STACK
IQ_STACK = np.round(ndimage.gaussian_filter(RF_STACK + 1j * RF_STACK[::-1], (0, 1, 1)))
LINEAR_SCAN = {"scan/x_axis": 2e-4 * np.arange(20), "scan/z_axis": 0.005 + 3.85e-5 * np.arange(160)}


def list_uploads(files):
    return [Upload(name, data) for name, data in files.items()]


def read_files(files, **options):
    return read_sequence(list_uploads(files), SequenceOptions(**options))


def read_file(data, **options):
    return read_files({"scan": data}, **options)


@pytest.mark.parametrize("iq_layout", ["interleaved", "lines", "last-axis"])
def test_iq_layout_gives_complex_frames(iq_layout):
    np.testing.assert_array_equal(read_file(pack_iq(IQ_STACK, iq_layout), iq_layout=iq_layout).frames, IQ_STACK)


@pytest.mark.parametrize("iq_layout", ["interleaved", "lines"])
def test_depth_axis_of_packed_iq_is_inferred_from_its_values(iq_layout):
    stack = read_file(pack_iq(IQ_STACK, iq_layout).swapaxes(1, 2), iq_layout=iq_layout)
    assert stack.metadata["depth_axis"] == 1
    np.testing.assert_array_equal(stack.frames, IQ_STACK.swapaxes(1, 2))


def test_iq_layout_must_fit_the_shape():
    with expect_error("iq_layout_mismatch", field="iq_layout"):
        read_file(RF_STACK[:, 1:], iq_layout="interleaved", depth_axis=0)
    with expect_error("iq_layout_mismatch", field="iq_layout"):
        read_file(RF_STACK, iq_layout="last-axis")
    with expect_error("iq_layout_required", field="iq_layout"):
        read_file(pack_iq(IQ_STACK, "last-axis"))


@pytest.mark.parametrize("orientation", ["FM", "FU", "NM", "NU"])
@pytest.mark.parametrize(
    ("image_type", "iq_layout"), [("RF_REAL", None), ("RF_IQ_LINE", "interleaved"), ("RF_I_LINE_Q_LINE", "lines")]
)
def test_plus_types_are_read_in_every_orientation(image_type, iq_layout, orientation):
    expected = IQ_STACK if iq_layout else RF_STACK
    flipped = expected[:, :: -1 if "N" in orientation else 1, :: -1 if "U" in orientation else 1]
    stored_values = (pack_iq(flipped, iq_layout) if iq_layout else flipped).swapaxes(1, 2)
    np.testing.assert_array_equal(read_file(encode_plus_rf(stored_values, image_type, orientation)).frames, expected)


def test_raw_frame_headers_are_skipped():
    data = b"head" + encode_records(RF_STACK, b"odd")
    options = {"raw_shape": "2,20,160", "raw_type": "int16", "raw_offset_bytes": 4}
    np.testing.assert_array_equal(read_file(data, raw_frame_header_bytes=3, **options).frames, RF_STACK.swapaxes(1, 2))
    with expect_error("raw_size_mismatch", match="raw_frame_header_bytes=0"):
        read_file(data, **options)


@pytest.mark.parametrize("frame_tag", [b"", bytes(4)], ids=["version 6", "version 5"])
def test_ultrasonix_is_read_with_or_without_frame_tags(frame_tag):
    data = encode_ultrasonix(RF_STACK, frame_tag)
    stack = read_file(data)
    np.testing.assert_array_equal(stack.frames, RF_STACK)
    assert stack.metadata == {"sampling_mhz": 40, "frame_rate_hz": 23, "depth_axis": 0}
    with expect_error("damaged_file"):
        read_file(data[:-100])


@pytest.mark.parametrize("frames", [RF_STACK, IQ_STACK], ids=["rf", "iq"])
@pytest.mark.parametrize("packaging", ["raw", "lzo", "tar"])
def test_clarius_export_is_read_with_its_sidecar(frames, packaging):
    stem = "2026-01-02T03-04-05+0000_" + ("rf" if frames is RF_STACK else "iq")
    data = encode_clarius(frames)
    files = {f"{stem}.raw": data} if packaging == "raw" else {f"{stem}.raw.lzo": encode_lzop(data)}
    files |= {f"{stem}.yml": encode_clarius_sidecar(frames), f"{stem}.tgc": b"x", "a_env.raw": b"x", "a_env.yml": b"x"}
    stack = read_files({"export.tar": encode_tar(files)} if packaging == "tar" else files)
    np.testing.assert_array_equal(stack.frames, frames)
    assert stack.metadata["sampling_mhz"] == 15.4
    assert stack.metadata.get("centre_mhz") == (10 if frames is IQ_STACK else None)


@pytest.mark.parametrize(
    ("sidecar_options", "expected"),
    [
        pytest.param({}, {}, id="no pitch"),
        pytest.param({"probe_fields": "  pitch: 260\n"}, {"pitch_mm": 0.13}, id="linear"),
        pytest.param(
            {"probe_fields": "  pitch: 300\n  radius: 45\n"},
            {"radius_mm": 46, "line_spacing_deg": np.degrees(0.15 / 45)},
            id="convex",
        ),
        pytest.param(
            {"element_step": 0, "angle_step_deg": 0.5}, {"radius_mm": 1, "line_spacing_deg": 0.5}, id="phased"
        ),
    ],
)
def test_clarius_sidecar_gives_the_geometry(sidecar_options, expected):
    """Sample 0 lies 1 mm below the surface."""
    files = {"a.raw": encode_clarius(RF_STACK), "a.yml": encode_clarius_sidecar(RF_STACK, **sidecar_options)}
    common_metadata = {"sampling_mhz": 15.4, "frame_rate_hz": 11, "depth_axis": 0}
    assert read_files(files).metadata == pytest.approx(common_metadata | expected)


@pytest.mark.parametrize(
    ("sidecar", "code"),
    [
        (encode_clarius_sidecar(RF_STACK[:, 1:]), "sidecar_mismatch"),
        (encode_clarius_sidecar(RF_STACK, element_step=0), "doppler_input"),
        (encode_clarius_sidecar(RF_STACK) + b"type: Channel\n", "channel_data"),
        (b"timestamp: 1", "invalid_sidecar"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_clarius_sidecar_is_rejected(sidecar, code):
    with expect_error(code):
        read_files({"a.raw": encode_clarius(RF_STACK), "a.yml": sidecar})


def test_lzop_checksum_detects_damage():
    data = bytearray(encode_lzop(encode_clarius(RF_STACK)))
    data[-20] ^= 1
    with expect_error("damaged_file"):
        read_file(bytes(data))


@pytest.mark.parametrize("frames", [RF_STACK, IQ_STACK], ids=["rf", "iq"])
def test_uff_linear_scan_gives_frames_and_geometry(frames):
    stack = read_file(encode_uff(frames, LINEAR_SCAN | {"modulation_frequency": 0, "pulse/center_frequency": 5e6}))
    np.testing.assert_array_equal(stack.frames, frames)
    expected = {"sampling_mhz": 20, "centre_mhz": 5, "pitch_mm": 0.2, "depth_axis": 0}
    assert stack.metadata == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("origin_radius_m", [0, 0.04])
def test_uff_sector_scan_gives_radius_and_line_spacing(origin_radius_m):
    azimuths = np.radians(0.5 * np.arange(-10, 10))
    fields = {"scan/azimuth_axis": azimuths, "scan/depth_axis": LINEAR_SCAN["scan/z_axis"]}
    for number, azimuth in enumerate(azimuths, 1):
        origin = origin_radius_m * (np.exp(1j * azimuth) - 1)
        fields[f"scan/origin/origin_{number:04d}/distance"] = abs(origin)
        fields[f"scan/origin/origin_{number:04d}/azimuth"] = np.angle(origin)
    metadata = read_file(encode_uff(RF_STACK, fields)).metadata
    assert metadata["radius_mm"] == pytest.approx(5 + 1000 * origin_radius_m, rel=1e-4)
    assert metadata["line_spacing_deg"] == pytest.approx(0.5)


def test_uff_that_is_not_an_image_is_rejected():
    with expect_error("channel_data"):
        read_file(encode_uff(RF_STACK, {"initial_time": 0}))
    separate_waves = {"b/data": np.ones((1, 3, 1, 3200))} | {f"b/{path}": axis for path, axis in LINEAR_SCAN.items()}
    with expect_error("channel_data"):
        read_file(encode_hdf5(lambda file: file.update(separate_waves)))
    with expect_error("unsupported_scan"):
        read_file(encode_uff(RF_STACK, LINEAR_SCAN | {"scan/z_axis": np.arange(160) ** 2}))


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("extension", ["mhd", "nhdr"])
def test_header_is_read_with_its_data_file(extension, compressed):
    files = encode_detached_files(RF_STACK, f"scan.{extension}", compressed)
    np.testing.assert_array_equal(read_files(files).frames, RF_STACK)
    renamed_files = {name.replace("scan", "renamed"): data for name, data in files.items()}
    np.testing.assert_array_equal(read_files(renamed_files).frames, RF_STACK)
    first, second = list_uploads(files)
    np.testing.assert_array_equal(read_pair({"pre": [first], "post": [second]}, StrainOptions()).frames, RF_STACK)


def test_header_size_is_skipped_and_only_uploads_are_searched(tmp_path):
    (path := tmp_path / "data.raw").write_bytes(RF_STACK.tobytes())
    header = f"NDims = 3\nDimSize = 20 160 2\nElementType = MET_SHORT\nHeaderSize = 3\nElementDataFile = {path}\n"
    stack = read_files({"a.mhd": header.encode(), "data.raw": b"abc" + (-RF_STACK).tobytes()})
    np.testing.assert_array_equal(stack.frames, -RF_STACK)
    with expect_error("external_data"):
        read_files({"a.mhd": header.encode(), "b.raw": RF_STACK.tobytes()})


@pytest.mark.parametrize("names", [("f10.npy", "f9.npy"), ("post.npy", "pre.npy"), ("t_0.1.npy", "t_0.05.npy")])
def test_single_frames_are_read_in_time_order(names):
    files = {names[0]: POST, ".DS_Store": b"x", names[1]: PRE}
    np.testing.assert_array_equal(read_files(files).frames, RF_STACK)


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({}, "empty_input"),
        ({"relaxed.npy": PRE, "compressed.npy": POST}, "ambiguous_frame_order"),
        ({"1.npy": PRE, "2.npy": RF_STACK}, "expected_single_frame"),
    ],
)
def test_unusable_set_of_files_is_rejected(files, code):
    with expect_error(code, field="frames", status=422):
        read_files(files)


@pytest.mark.parametrize(("variable", "field", "value"), [("fs", "sampling_mhz", 40), ("c", "sound_speed_m_s", 1500)])
def test_files_must_agree_on_each_parameter_that_no_option_overrides(variable, field, value):
    files = {"1": encode_mat(rf=PRE, **{variable: value}), "2": encode_mat(rf=POST, **{variable: 1.02 * value})}
    with expect_error("metadata_mismatch", field=field, status=422):
        read_files(files)
    np.testing.assert_array_equal(read_files(files, **{field: value}).frames, RF_STACK)


def test_sparse_matrices_in_a_mat_file_are_skipped():
    weights = scipy.sparse.eye(500, format="csc")
    data = encode_mat(rf=RF_STACK, weights=weights, settings={"weights": weights})
    np.testing.assert_array_equal(read_file(data).frames, RF_STACK)
