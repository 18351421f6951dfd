"""Sweep files, written by independent libraries."""

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonokine.core.errors import DecodeError
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.sweep import read_sweep
from support import expect_error
from writers import (
    FRAME_RATE_HZ,
    SWEEP_ENCODERS,
    SWEEP_FRAMES,
    create_dicom_region,
    encode_dicom,
    encode_hdf5,
    encode_image,
    encode_npz,
    encode_slicer_sequence,
    encode_with_itk,
    encode_zip,
    move_frame_axis_last,
)

# The largest mean absolute error, in grey levels, of each lossy codec.
LOSSY_TOLERANCES = {"zip of JPEG": 0.5, "DICOM, JPEG": 0.5, "MP4": 3, "AVI": 3, "WebM": 2.5, "WMV": 3, "MPEG-2": 3}
LOSSLESS_FORMATS = [format_name for format_name in SWEEP_ENCODERS if format_name not in LOSSY_TOLERANCES]


def read_file(data, poses=None, **options):
    return read_sweep([Upload("scan.dat", data)], SweepOptions(**options), poses)


def format_matrix(matrix):
    return " ".join(map(str, matrix.ravel()))


@pytest.mark.parametrize("format_name", SWEEP_ENCODERS)
def test_every_format_gives_the_same_frames_and_is_rejected_when_truncated(format_name):
    data = SWEEP_ENCODERS[format_name](SWEEP_FRAMES)
    mean_error = np.abs(read_file(data).frames - SWEEP_FRAMES.astype(float)).mean()
    assert mean_error <= LOSSY_TOLERANCES.get(format_name, 0)
    for kept_fraction in (0.5, 0.95):
        with pytest.raises(DecodeError, match=r"scan\.dat.*truncated") as caught:
            read_file(data[: int(kept_fraction * len(data))])
        # pydicom drops the unterminated pixel data of a compressed file, unless its warning is raised as an error.
        assert caught.value.code in ("damaged_file", "no_pixel_data")
        assert caught.value.field == "sweep"


@settings(max_examples=8)
@given(shape=st.tuples(st.integers(2, 6), st.integers(32, 45), st.integers(32, 45)), seed=st.integers(0, 2**32))
def test_any_frames_round_trip_through_every_lossless_format(shape, seed):
    frames = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    for format_name in LOSSLESS_FORMATS:
        decoded = read_file(SWEEP_ENCODERS[format_name](frames)).frames
        np.testing.assert_array_equal(decoded, frames, err_msg=format_name, strict=True)


@pytest.mark.parametrize("extension", ["nrrd", "nii.gz", "mha"])
def test_volume_format_gives_its_spacing(extension):
    sweep = read_file(encode_with_itk(SWEEP_FRAMES, extension, spacing=(0.2, 0.3, 0.5)))
    assert (*sweep.pixel_mm, sweep.slice_mm) == pytest.approx((0.3, 0.2, 0.5))


def test_placeholder_spacing_is_ignored():
    assert read_file(encode_with_itk(SWEEP_FRAMES, "mha", spacing=(1, 1, 1))).pixel_mm is None


def test_nifti_in_metres_is_converted_to_millimetres():
    image = nibabel.Nifti1Image(SWEEP_FRAMES.T, np.diag([2.5e-4, 2.5e-4, 1e-3, 1]))
    image.header.set_xyzt_units("meter")
    assert read_file(image.to_bytes()).pixel_mm == pytest.approx((0.25, 0.25))


def test_single_images_are_stacked_in_natural_order_and_must_match():
    uploads = [Upload(f"frame{index}.png", encode_image(SWEEP_FRAMES[index], "PNG")) for index in reversed(range(12))]
    uploads.append(Upload("Thumbs.db", b"x"))
    np.testing.assert_array_equal(read_sweep(uploads, SweepOptions()).frames, SWEEP_FRAMES[:12])
    uploads.append(Upload("frame12.png", encode_image(SWEEP_FRAMES[0, :100], "PNG")))
    with expect_error("inconsistent_frames", field="sweep", match="frame12.png differs", status=422):
        read_sweep(uploads, SweepOptions())


def test_images_of_two_dicom_series_are_rejected():
    uploads = [Upload(uid, encode_dicom(SWEEP_FRAMES[0], SeriesInstanceUID=uid)) for uid in ("1.1", "1.2")]
    with expect_error("multiple_series", field="sweep"):
        read_sweep(uploads, SweepOptions())


def test_dicom_scale_comes_from_the_tissue_region():
    trace = create_dicom_region((0, 143, 0, 127), (0.5, 0.01), spatial_format=4, units=4)
    tissue = create_dicom_region((4, 144, 8, 128), (0.03, 0.02))
    sweep = read_file(encode_dicom(SWEEP_FRAMES, SequenceOfUltrasoundRegions=[trace, tissue]))
    assert sweep.pixel_mm == pytest.approx((0.3, 0.2))
    assert sweep.box == (4, 144, 8, 128)
    np.testing.assert_allclose(sweep.time_s, np.arange(len(SWEEP_FRAMES)) / FRAME_RATE_HZ)


def test_dicom_without_regions_uses_pixel_spacing():
    assert read_file(encode_dicom(SWEEP_FRAMES, PixelSpacing=[0.3, 0.2])).pixel_mm == pytest.approx((0.3, 0.2))


def test_npy_with_frames_last_needs_frame_axis():
    frames_last = move_frame_axis_last(SWEEP_FRAMES)
    with expect_error("ambiguous_frame_axis", field="frame_axis", status=422):
        read_file(frames_last)
    np.testing.assert_array_equal(read_file(frames_last, frame_axis=2).frames, SWEEP_FRAMES)


def test_frame_range_selects_frames_times_and_poses():
    frame_count = len(SWEEP_FRAMES)
    poses = np.tile(np.eye(4), (frame_count, 1, 1))
    poses[:, 2, 3] = np.arange(frame_count)
    data = encode_npz(frames=SWEEP_FRAMES, time_s=100 + np.arange(frame_count), pixel_mm=[0.3, 0.2])
    sweep = read_file(data, poses, frame_range=(2, 4))
    np.testing.assert_array_equal(sweep.frames, SWEEP_FRAMES[2:5])
    np.testing.assert_array_equal(sweep.time_s, [2, 3, 4])
    np.testing.assert_array_equal(sweep.poses, poses[2:5])
    assert sweep.first_frame_index == 2
    assert sweep.pixel_mm == (0.3, 0.2)
    with expect_error("invalid_frame_range", field="frame_range"):
        read_file(data, frame_range=(2, frame_count))
    with expect_error("pose_count_mismatch", field="poses"):
        read_file(data, poses[1:])


def test_values_beyond_255_are_scaled_to_their_extremes():
    frames = np.random.default_rng(0).integers(0, 256, (3, 40, 40), np.uint8)
    np.testing.assert_array_equal(read_file(frames * 10.0 + 500).frames, frames)


def test_rf_and_non_finite_values_are_rejected():
    with expect_error("rf_input", field="sweep"):
        read_file(np.random.default_rng(0).normal(size=(3, 128, 64)))
    with expect_error("non_finite_values", field="sweep"):
        read_file(np.full((3, 40, 40), np.nan))


def test_plus_sequence_gives_relative_poses_times_and_mf_orientation():
    reference_to_tracker = np.eye(4)
    reference_to_tracker[:3, 3] = (5, 6, 7)
    image_to_reference = np.diag([0.2, 0.3, 0.25, 1])
    header = {"UltrasoundImageOrientation": "UN"}
    for index, status in enumerate(["OK", "INVALID", "OK"]):
        prefix = f"Seq_Frame{index:04d}_"
        header[prefix + "ReferenceToTrackerTransform"] = format_matrix(reference_to_tracker)
        header[prefix + "ImageToTrackerTransform"] = format_matrix(reference_to_tracker @ image_to_reference)
        header[prefix + "ImageToTrackerTransformStatus"] = status
        header[prefix + "Timestamp"] = str(10 + index / 2)
    sweep = read_file(encode_with_itk(SWEEP_FRAMES[:3], "nrrd", header=header))
    np.testing.assert_array_equal(sweep.frames, SWEEP_FRAMES[:3, ::-1, ::-1])
    np.testing.assert_allclose(sweep.poses, [image_to_reference, np.full((4, 4), np.nan), image_to_reference])
    np.testing.assert_array_equal(sweep.time_s, [0, 0.5, 1])
    assert sweep.pose_target == "pixels"
    assert sweep.pixel_mm == pytest.approx((0.3, 0.2))


@pytest.mark.parametrize("frame_axis", [0, 3])
def test_slicer_sequence_gives_frames_spacing_and_times(frame_axis):
    sweep = read_file(encode_slicer_sequence(SWEEP_FRAMES, frame_axis))
    np.testing.assert_array_equal(sweep.frames, SWEEP_FRAMES)
    np.testing.assert_allclose(sweep.time_s, np.arange(len(SWEEP_FRAMES)) / FRAME_RATE_HZ)
    assert sweep.pixel_mm == pytest.approx((0.3, 0.2))


@pytest.mark.parametrize("status_key", ["ImageStatus", "Status"])
def test_invalid_plus_frames_repeat_a_valid_one_and_lose_their_pose(status_key):
    header = {}
    for index, status in enumerate(["INVALID", "OK", "INVALID", "OK"]):
        header[f"Seq_Frame{index:04d}_ImageToReferenceTransform"] = format_matrix(np.eye(4))
        header[f"Seq_Frame{index:04d}_{status_key}"] = status
    sweep = read_file(encode_with_itk(SWEEP_FRAMES[:4], "nrrd", header=header))
    np.testing.assert_array_equal(sweep.frames, SWEEP_FRAMES[[1, 1, 1, 3]])
    assert np.isnan(sweep.poses[:, 0, 0]).tolist() == [True, False, True, False]
    assert [warning.code for warning in sweep.warnings] == ["invalid_frames"]


@pytest.mark.parametrize("maximum", [0.01, 1, 1.02, 3, 60.5, 255])
def test_float_frames_keep_their_contrast_at_any_maximum(maximum):
    frames = np.random.default_rng(0).integers(0, 256, (3, 40, 40), np.uint8)
    values = np.where(frames > 0, frames, -8.5) / 255 * maximum  # Interpolation undershoots black.
    np.testing.assert_array_equal(read_file(values).frames, frames)


def test_dark_integer_frames_are_not_stretched():
    np.testing.assert_array_equal(read_file((SWEEP_FRAMES // 8).astype(float)).frames, SWEEP_FRAMES // 8)


@pytest.mark.parametrize(
    "name_formats",
    [("a/{}.png", "b/{}.png"), ("left_{}.png", "right_{}.png"), ("scan1_{}.png", "scan2_{}.png"), ("{}.png", "{}.bmp")],
)
def test_archive_of_two_sweeps_is_rejected(name_formats):
    image = encode_image(SWEEP_FRAMES[0], "PNG")
    members = {name_format.format(index): image for name_format in name_formats for index in range(10)}
    with expect_error("multiple_series", field="sweep"):
        read_file(encode_zip(members))


@pytest.mark.parametrize("name_format", ["t_{seconds}.png", "time_{whole}_{part}.png", "{index}/image.png"])
def test_archive_of_one_sweep_is_read_in_order(name_format):
    members = {
        name_format.format(index=index, seconds=index / 8, whole=index // 10, part=index % 10): encode_image(
            frame, "BMP"
        )
        for index, frame in enumerate(SWEEP_FRAMES)
    }
    np.testing.assert_array_equal(read_file(encode_zip(dict(reversed(members.items())))).frames, SWEEP_FRAMES)


def test_detached_header_is_read_with_its_data_file_loose_or_zipped():
    header = b"NDims = 3\nDimSize = 128 144 34\nElementType = MET_UCHAR\nElementDataFile = scan.raw\n"
    members = {"scan.mhd": header, "scan.raw": SWEEP_FRAMES.tobytes()}
    for uploads in ([Upload(*member) for member in members.items()], [Upload("scan.zip", encode_zip(members))]):
        np.testing.assert_array_equal(read_sweep(uploads, SweepOptions()).frames, SWEEP_FRAMES)


def test_tus_rec_and_dualtrack_files_give_their_poses():
    poses = np.tile(np.eye(4), (len(SWEEP_FRAMES), 1, 1))
    poses[:, 2, 3] = np.arange(len(poses))
    sweep = read_file(encode_hdf5(lambda file: file.update(frames=SWEEP_FRAMES, tforms=poses)))
    np.testing.assert_array_equal(sweep.poses, poses)
    assert sweep.pose_target == "probe"

    pixel_to_image = np.diag([0.2, 0.3, 1, 1])
    pixel_to_image[:2, 3] = (-12.7, -21.45)
    arrays = {"images": SWEEP_FRAMES, "tracking": poses, "pixel_to_image": pixel_to_image}
    for sent_poses in (None, poses):
        sweep = read_file(encode_hdf5(lambda file: file.update(arrays)), sent_poses)
        np.testing.assert_allclose(sweep.poses, poses @ pixel_to_image)
        assert sweep.pose_target == "pixels"
        assert sweep.pixel_mm == pytest.approx((0.3, 0.2))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0,25", (0.25,)), ("0,2;0,25", (0.2, 0.25)), ("0.2,0.25", (0.2, 0.25)), ("1.0,2", (1, 2)), ("1 2", (1, 2))],
)
def test_unambiguous_comma_in_pixel_mm_is_parsed(text, expected):
    assert SweepOptions.parse_fields({"pixel_mm": text}).pixel_mm == expected


def test_ambiguous_comma_in_pixel_mm_is_rejected():
    with expect_error("invalid_option", field="pixel_mm", match="decimal"):
        SweepOptions.parse_fields({"pixel_mm": "1,5"})
