"""What a file declares, from disk through to a job's result."""

import cv2
import numpy as np
import pytest
import SimpleITK

import sonokine
from sonokine.core.errors import InvalidInputError
from support import PIXEL_MM
from writers import SWEEP_FRAMES, create_dicom_region, encode_dicom, encode_image, encode_with_itk


def test_header_gives_the_geometry_and_an_option_overrides_it(tmp_path, compressed_pair):
    paths = [tmp_path / "pre.mha", tmp_path / "post.mha"]
    for path, frame in zip(paths, (compressed_pair.pre, compressed_pair.post), strict=True):
        path.write_bytes(encode_with_itk(frame.T, "mha", spacing=(2.5e-5, 2e-4)))  # In metres, with depth along x.
    result = sonokine.strain(*paths)
    assert result.depth_mm[1] == pytest.approx(0.025)
    assert result.lateral_mm[1] == pytest.approx(0.2)
    assert sonokine.strain(*paths, pitch_mm=0.3).lateral_mm[1] == pytest.approx(0.3)


def test_variables_stored_with_the_frames_give_the_geometry(tmp_path, compressed_pair):
    np.savez(tmp_path / "pair.npz", pre=compressed_pair.pre, post=compressed_pair.post, fs=40e6, pitch_mm=0.1)
    assert sonokine.strain(tmp_path / "pair.npz").depth_mm[1] == pytest.approx(0.77 / 40)


def test_directory_of_images_gives_the_same_angles_as_its_frames(tmp_path):
    for index, frame in enumerate(SWEEP_FRAMES):
        (tmp_path / f"frame{index}.png").write_bytes(encode_image(frame, "PNG"))
    (tmp_path / "Thumbs.db").write_bytes(b"x")
    expected = sonokine.angles(SWEEP_FRAMES, pixel_mm=PIXEL_MM)
    np.testing.assert_array_equal(sonokine.angles(tmp_path, pixel_mm=PIXEL_MM).angle_deg, expected.angle_deg)


def test_scale_of_a_resized_dicom_is_not_used(tmp_path):
    stale_region = create_dicom_region((4, 414, 8, 595), (0.03, 0.02))
    path = tmp_path / "cine.dcm"
    path.write_bytes(encode_dicom(SWEEP_FRAMES, SequenceOfUltrasoundRegions=[stale_region]))
    with pytest.raises(InvalidInputError, match="resized after its scale was written"):
        sonokine.angles(path)


def test_burned_in_text_is_masked_in_returned_frames(tmp_path):
    overlay = np.zeros(SWEEP_FRAMES.shape[1:], np.uint8)
    cv2.putText(overlay, "DOE JANE", (20, 50), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    result = sonokine.angles(np.maximum(SWEEP_FRAMES, overlay), pixel_mm=PIXEL_MM, crop=(0, 144, 0, 128))
    result.save(tmp_path / "sweep.igs.mha")
    frames = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(str(tmp_path / "sweep.igs.mha")))
    left, top, width, height = cv2.boundingRect(overlay)
    # The mask is a solid block, because letter-shaped holes would still be legible.
    assert not frames[:, top + 1 : top + height - 1, left : left + width].any()
    np.testing.assert_array_equal(frames[:, 70:80, 40:60], SWEEP_FRAMES[:, 70:80, 40:60])
