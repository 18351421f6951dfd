"""DICOM's transfer syntaxes, colour layouts, regions and media."""

import logging
import warnings

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid

from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.sweep import read_sweep
from support import expect_error
from writers import (
    SWEEP_FRAMES,
    convert_to_rgb,
    create_dicom_region,
    encode_compressed_dicom,
    encode_dicom,
    encode_image,
    encode_video,
    encode_zip,
)

FRAMES = SWEEP_FRAMES[:4]
RGB_FRAMES = convert_to_rgb(FRAMES)
RGB_FRAMES[:, 48:80, 32:64] = (250, 40, 0)
GRAY_FRAMES = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in RGB_FRAMES])
# The transfer syntax, PhotometricInterpretation, and encoder of one RGB frame.
COLOUR_ENCODINGS = {
    "JPEG": (uid.JPEGBaseline8Bit, "YBR_FULL_422", lambda frame: encode_image(frame, "JPEG", quality=98)),
    "JPEG, stale tag": (uid.JPEGBaseline8Bit, "RGB", lambda frame: encode_image(frame, "JPEG", quality=98)),
    "JPEG, RGB": (uid.JPEGBaseline8Bit, "RGB", lambda frame: encode_image(frame, "JPEG", quality=98, keep_rgb=True)),
    "JPEG Lossless": (uid.JPEGLosslessSV1, "RGB", lambda frame: imagecodecs.jpeg8_encode(frame, lossless=True)),
    "JPEG-LS": (uid.JPEGLSLossless, "RGB", imagecodecs.jpegls_encode),
    "JPEG 2000": (uid.JPEG2000Lossless, "YBR_RCT", lambda frame: encode_image(frame, "JPEG2000", no_jp2=True, mct=1)),
    "JPEG 2000 in JP2": (uid.JPEG2000Lossless, "RGB", lambda frame: encode_image(frame, "JPEG2000")),
}


def read_file(data, **options):
    return read_sweep([Upload("scan", data)], SweepOptions(**options))


@pytest.mark.parametrize("planar_configuration", [0, 1])
@pytest.mark.parametrize("encoding_name", COLOUR_ENCODINGS)
def test_compressed_colour_gives_luminance_and_colour_mask(encoding_name, planar_configuration):
    syntax, interpretation, encode_frame = COLOUR_ENCODINGS[encoding_name]
    tags = {"SamplesPerPixel": 3, "PhotometricInterpretation": interpretation}
    streams = list(map(encode_frame, RGB_FRAMES))
    sweep = read_file(
        encode_compressed_dicom(FRAMES, syntax, streams, PlanarConfiguration=planar_configuration, **tags)
    )
    assert np.abs(sweep.frames - GRAY_FRAMES.astype(float)).mean() < 0.5
    assert sweep.colour_mask[48:80, 32:64].all()
    assert sweep.colour_mask.sum() <= 36 * 36


def test_adobe_segment_without_its_transform_flag_is_ignored():
    stream = encode_image(RGB_FRAMES[0], "JPEG", quality=98)
    stream = stream[:2] + b"\xff\xee\x00\x07Adobe" + stream[2:]
    tags = {"SamplesPerPixel": 3, "PhotometricInterpretation": "YBR_FULL_422"}
    sweep = read_file(encode_compressed_dicom(FRAMES[:1], uid.JPEGBaseline8Bit, [stream], **tags))
    assert np.abs(sweep.frames - GRAY_FRAMES[:1].astype(float)).mean() < 0.5


def test_uncompressed_ybr_422_gives_its_luminance():
    packed = np.full((FRAMES.size // 2, 4), 128, np.uint8)
    packed[:, :2] = FRAMES.reshape(-1, 2)
    tags = {"SamplesPerPixel": 3, "PlanarConfiguration": 0, "PhotometricInterpretation": "YBR_FULL_422"}
    sweep = read_file(encode_dicom(FRAMES, PixelData=packed.tobytes(), **tags))
    np.testing.assert_array_equal(sweep.frames, FRAMES)
    assert sweep.colour_mask is None


def test_video_stream_is_decoded_and_must_hold_every_frame():
    streams = [encode_video(SWEEP_FRAMES, "ts", "mpg2")]
    sweep = read_file(encode_compressed_dicom(SWEEP_FRAMES, uid.MPEG2MPML, streams))
    assert np.abs(sweep.frames - SWEEP_FRAMES.astype(float)).mean() < 3
    with expect_error("damaged_file"):
        read_file(encode_compressed_dicom(SWEEP_FRAMES, uid.MPEG2MPML, streams, NumberOfFrames=50))


def test_frame_that_is_truncated_or_of_another_size_is_rejected():
    stream = encode_image(FRAMES[0], "JPEG")
    for damaged_stream in (stream[: len(stream) // 2], encode_image(FRAMES[0, :1], "JPEG")):
        with expect_error("damaged_file"):
            read_file(encode_compressed_dicom(FRAMES[:2], uid.JPEGBaseline8Bit, [stream, damaged_stream]))


@pytest.mark.parametrize("keyword", ["SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"])
def test_enhanced_image_gives_its_pixel_measures(keyword):
    group = Dataset()
    group.PixelMeasuresSequence = [Dataset()]
    group.PixelMeasuresSequence[0].update({"PixelSpacing": [0.3, 0.2], "SpacingBetweenSlices": 0.5})
    sweep = read_file(encode_dicom(FRAMES, **{keyword: [group]}))
    assert (*sweep.pixel_mm, sweep.slice_mm) == pytest.approx((0.3, 0.2, 0.5))


def test_pixel_aspect_ratio_is_width_over_height():
    assert read_file(encode_dicom(FRAMES, PixelAspectRatio=[4, 5])).pixel_aspect_ratio == 1.25


def test_live_region_is_selected_unless_crop_lies_in_another():
    frames = np.concatenate([np.broadcast_to(FRAMES[0], FRAMES.shape), FRAMES], axis=2)
    regions = [
        create_dicom_region((0, 143, 0, 127), (0.01, 0.01)),
        create_dicom_region((0, 143, 128, 250), (0.02, 0.02)),
    ]
    data = encode_dicom(frames, SequenceOfUltrasoundRegions=regions)
    series = {
        str(index): encode_dicom(frame, SequenceOfUltrasoundRegions=regions) for index, frame in enumerate(frames)
    }
    for sweep in (read_file(data), read_file(encode_zip(series))):
        assert sweep.box == (0, 144, 128, 251)
        assert sweep.pixel_mm == pytest.approx((0.2, 0.2))
    assert read_file(data, crop=(10, 100, 10, 100)).pixel_mm == pytest.approx((0.1, 0.1))


def test_medium_gives_its_only_cine():
    members = {"DICOMDIR": b"index", "VIEWER.EXE": b"MZ", "A/1": encode_dicom(FRAMES[0]), "B/1": encode_dicom(FRAMES)}
    np.testing.assert_array_equal(read_file(encode_zip(members)).frames, FRAMES)
    with expect_error("multiple_series", match="2 cines"):
        read_file(encode_zip(members | {"B/2": encode_dicom(FRAMES)}))


def test_pydicom_is_silenced_only_while_an_upload_is_read(caplog):
    data = encode_dicom(FRAMES, SeriesInstanceUID="1.2.34567").replace(b"1.2.34567", b"Doe^Jane.")
    with warnings.catch_warnings(record=True) as caught, caplog.at_level(logging.WARNING):
        warnings.simplefilter("always")
        read_file(data)
        assert not caught
        assert not caplog.records
        pydicom.uid.UID("Doe^Jane")
    assert len(caught) == len(caplog.records) == 1
