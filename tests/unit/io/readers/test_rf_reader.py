"""RF files, written by independent libraries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sonokine.core.parameters.strain import SequenceOptions, StrainOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.rf import read_pair, read_sequence
from support import encode_npy, expect_error
from writers import (
    RF_PAIR_ENCODERS,
    RF_STACK,
    SWEEP_ENCODERS,
    SWEEP_FRAMES,
    create_cell_array,
    encode_mat,
    encode_mat_73,
    encode_npz,
    encode_with_itk,
    move_frame_axis_last,
)

PRE, POST = RF_STACK


def read_stack(data, name="scan.npz", **options):
    return read_pair({"frames": [Upload(name, data)]}, StrainOptions(**options))


def read_two_files(pre, post, **options):
    return read_pair({"pre": [Upload("a", pre)], "post": [Upload("b", post)]}, StrainOptions(**options))


@pytest.mark.parametrize("format_name", RF_PAIR_ENCODERS)
def test_every_format_gives_the_same_frames_whatever_its_extension(format_name):
    np.testing.assert_array_equal(read_stack(RF_PAIR_ENCODERS[format_name](RF_STACK)).frames, RF_STACK)


@given(
    arrays(
        st.sampled_from(["u1", "i2", "u2", "i4", "f4", "f8"]),
        st.tuples(st.just(2), st.integers(128, 140), st.integers(16, 24)),
    )
)
def test_any_real_pair_round_trips_through_every_format(pair):
    for format_name, encode_pair in RF_PAIR_ENCODERS.items():
        frames = np.array(read_stack(encode_pair(pair)).frames)
        np.testing.assert_array_equal(frames, pair, err_msg=format_name, strict=True)


@pytest.mark.parametrize("format_name", RF_PAIR_ENCODERS)
@pytest.mark.parametrize("kept_fraction", [0.02, 0.5, 0.98])
def test_truncated_file_is_rejected(format_name, kept_fraction):
    data = RF_PAIR_ENCODERS[format_name](RF_STACK)
    with expect_error("damaged_file", field="frames", match="scan.npz", status=415):
        read_stack(data[: int(kept_fraction * len(data))])


def test_big_endian_values_are_converted_to_native_order():
    frames = read_stack(encode_npy(RF_STACK.astype(">i2"))).frames
    assert frames[0].dtype.isnative
    np.testing.assert_array_equal(frames, RF_STACK)


def test_raw_binary_needs_its_shape_and_type():
    data = b"header" + RF_STACK.tobytes()
    pair = read_stack(data, "scan.bin", raw_shape="2x160x20", raw_type="int16", raw_offset_bytes=6)
    np.testing.assert_array_equal(pair.frames, RF_STACK)
    with expect_error("raw_size_mismatch", field="raw_shape", match="12806 bytes.*12800", status=422):
        read_stack(data, "scan.bin", raw_shape="2,160,20", raw_type="int16")
    with expect_error("incomplete_raw_layout", field="raw_type"):
        read_stack(data, "scan.bin", raw_shape="2,160,20")
    with expect_error("unsupported_format", match="raw_shape and raw_type", status=415):
        read_stack(data, "scan.bin")


def test_verasonics_i_and_q_are_merged_and_channel_data_is_skipped():
    in_phase = move_frame_axis_last(RF_STACK)[:, :, None, None].astype(float)
    data = encode_mat(
        IData=create_cell_array(in_phase), QData=create_cell_array(-2 * in_phase), RcvData=create_cell_array(PRE)
    )
    np.testing.assert_array_equal(read_stack(data).frames, RF_STACK * (1 - 2j))
    with expect_error("channel_data", status=422):
        read_stack(encode_mat(RcvData=create_cell_array(move_frame_axis_last(RF_STACK))))


@pytest.mark.parametrize(("i_name", "q_name"), [("I", "Q"), ("i_data", "q_data"), ("scan_I", "scan_Q")])
def test_arrays_named_i_and_q_are_merged(i_name, q_name):
    data = encode_npz(**{i_name: RF_STACK, q_name: -RF_STACK})
    np.testing.assert_array_equal(read_stack(data).frames, RF_STACK * (1 - 1j))


def test_complex_mat_73_is_read():
    records = np.rec.fromarrays([RF_STACK.T, -RF_STACK.T], dtype=[("real", "f4"), ("imag", "f4")])
    data = encode_mat_73(lambda file: file.create_dataset("iq", data=records))
    np.testing.assert_array_equal(read_stack(data).frames, RF_STACK * (1 - 1j))


def test_ambiguous_file_lists_its_arrays_and_variable_selects_one():
    data = encode_mat(RfData=RF_STACK, RfFiltered=-RF_STACK)
    listing = r"RfData \(2×160×20\), RfFiltered \(2×160×20\). Name one with variable="
    with expect_error("ambiguous_array", field="variable", match=listing, status=422):
        read_stack(data)
    with expect_error("variable_not_found", field="variable", match="RfFiltered"):
        read_stack(data, variable="Rf")
    np.testing.assert_array_equal(read_stack(data, variable="RfFiltered").frames, -RF_STACK)


def test_before_and_after_are_read_in_that_order():
    np.testing.assert_array_equal(read_stack(encode_npz(rf_after=POST, rf_before=PRE)).frames, RF_STACK)


def test_pre_variable_and_post_variable_select_the_pair():
    data = encode_npz(a=POST, b=PRE)
    np.testing.assert_array_equal(read_stack(data, pre_variable="b", post_variable="a").frames, RF_STACK)
    np.testing.assert_array_equal(read_two_files(data, data, pre_variable="b", variable="a").frames, RF_STACK)
    with expect_error("incomplete_variable_pair", field="post_variable"):
        read_stack(data, pre_variable="b")


def test_ambiguous_stack_needs_frame_axis_or_pair():
    with expect_error("ambiguous_frame_axis", field="frame_axis", status=422):
        read_stack(np.ones((40, 160, 20)), pair="0,1")
    with expect_error("ambiguous_pair", field="pair", match="holds 3 frames", status=422):
        read_stack(np.ones((3, 160, 20)))
    with expect_error("frame_index_out_of_range", field="pair", match="has frames 0 to 1", status=422):
        read_stack(RF_STACK, pair="0,2")


@pytest.mark.parametrize(("shape", "frame_axis"), [((18, 160, 20), 0), ((18, 20, 160), 0), ((160, 20, 18), 2)])
def test_frame_axis_follows_the_numpy_and_matlab_conventions(shape, frame_axis):
    stack = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_array_equal(read_stack(stack, pair="3,7").frames, np.moveaxis(stack, frame_axis, 0)[[3, 7]])


def test_metadata_is_converted_from_si_units_and_implausible_values_are_ignored():
    pair = read_stack(encode_npz(rf=RF_STACK, fs=40e6, line_spacing=2e-4, c=3, pitch=0.3))
    assert pair.metadata == pytest.approx({"sampling_mhz": 40, "pitch_mm": 0.2})


def test_errors_name_the_file_field_at_fault():
    with expect_error("empty_file", field="post"):
        read_two_files(PRE, b"")
    with expect_error("expected_single_frame", field="pre"):
        read_two_files(RF_STACK, POST)


def test_files_with_different_spacings_are_rejected():
    with expect_error("spacing_mismatch"):
        read_two_files(encode_with_itk(PRE, "mha", spacing=(0.2, 0.02)), encode_with_itk(POST, "mha", spacing=(2, 2)))


@pytest.mark.parametrize("format_name", ["DICOM", "TIFF", "AVI"])
def test_bmode_format_is_rejected(format_name):
    with expect_error("bmode_input", field="frames", status=422):
        read_stack(SWEEP_ENCODERS[format_name](SWEEP_FRAMES[:2]))


def test_vendor_format_is_named_from_its_extension():
    with expect_error("unsupported_format", match="Siemens URI", status=415):
        read_stack(bytes(range(200)), "scan.rfd")


def test_sequence_holds_the_frames_of_its_inclusive_range():
    stack = np.random.default_rng(0).normal(size=(5, 160, 20))
    sequence = read_sequence([Upload("scan", stack)], SequenceOptions(frame_range=(1, 3)))
    np.testing.assert_array_equal(sequence.frames, stack[1:4])
    assert sequence.frame_indices == [1, 2, 3]
    with expect_error("too_few_frames", field="frames"):
        read_sequence([Upload("scan", PRE)], SequenceOptions())
