"""Poses and calibrations, in each layout and text encoding."""

import json

import numpy as np
import pytest

from sonokine.core.uploads import Upload
from sonokine.io.readers.poses import MAX_TEXT_BYTES, read_tracking_files
from support import encode_npy, expect_error
from writers import encode_mat, encode_npz

POSES = np.tile(np.eye(4), (3, 1, 1))
POSES[:, :3] = np.random.default_rng(0).normal(size=(3, 3, 4))


def format_rows(separator):
    return "\r\n".join(separator.join(map(str, pose.ravel())) for pose in POSES)


def read_poses(data):
    poses, _ = read_tracking_files({"poses": [Upload("poses.txt", data)]})
    return poses


TEXTS = {
    "CSV": format_rows(","),
    "semicolons": format_rows(";"),
    "tabs, after comments": "# tracker\n% log\n" + format_rows("\t"),
    "decimal commas": format_rows(";").replace(".", ","),
    "title and heading": "Scan 2\n\n" + ",".join(f"m{index}" for index in range(16)) + "\n" + format_rows(","),
    "JSON list": json.dumps(POSES.tolist()),
    "JSON reply": json.dumps({"poses": POSES.tolist()}),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32-be"])
@pytest.mark.parametrize("layout", TEXTS)
def test_text_is_read_in_every_unicode_encoding(layout, encoding):
    np.testing.assert_array_equal(read_poses(TEXTS[layout].encode(encoding)), POSES)


def test_arrays_are_read_as_matrices_rows_or_matlab_pages():
    for data in (POSES, encode_npy(POSES.reshape(-1, 16)), encode_mat(T=np.moveaxis(POSES, 0, 2), n=3)):
        np.testing.assert_array_equal(read_poses(data), POSES)


@pytest.mark.parametrize("data", [b"", b"1 2 3", b"x " * 16, POSES.swapaxes(1, 2)], ids=range(4))
def test_anything_but_homogeneous_matrices_is_rejected(data):
    with expect_error("invalid_matrices", field="poses", status=422):
        read_poses(data)


def test_oversized_text_is_rejected():
    with expect_error("text_too_large", field="poses", status=413):
        read_poses(b"0" * (MAX_TEXT_BYTES + 1))


def test_calibration_is_one_matrix_and_can_come_from_a_plus_configuration():
    matrix_text = " ".join(map(str, POSES[0].ravel()))
    xml = f'<Config><Transform From="Image" To="Probe" Matrix="\n{matrix_text} "/></Config>'
    poses, image_to_probe = read_tracking_files({"image_to_probe": [Upload("config.xml", xml.encode())]})
    assert poses is None
    np.testing.assert_array_equal(image_to_probe, POSES[0])
    with expect_error("missing_transform", field="image_to_probe"):
        read_tracking_files({"image_to_probe": [Upload("config.xml", b"<Config/>")]})
    with expect_error("invalid_matrix_count", field="image_to_probe"):
        read_tracking_files({"image_to_probe": [Upload("poses", POSES)]})


@pytest.mark.parametrize("cell", ["missing", "#N/A"])
def test_row_with_an_invalid_value_is_not_skipped_as_a_heading_or_comment(cell):
    with expect_error("invalid_matrices", field="poses", match="Line 1 "):
        read_poses(f"{cell},{format_rows(',').partition(',')[2]}".encode())


def test_thousands_points_beside_decimal_commas_are_rejected():
    with expect_error("invalid_matrices", field="poses"):
        read_poses(b"1;0;0;1.043;0;1;0;0,5;0;0;1;0;0;0;0;1")


def test_tus_rec_calibration_is_the_product_of_its_two_matrices():
    scaling = np.diag([0.2, 0.3, 1, 1])
    lines = []
    for heading, matrix in (("scaling_from_pixel_to_mm,,,", scaling), ("spatial_calibration,,,", POSES[0])):
        lines += [heading, *(",".join(map(str, row)) for row in matrix)]
    _, image_to_probe = read_tracking_files({"image_to_probe": [Upload("calib_matrix.csv", "\n".join(lines).encode())]})
    np.testing.assert_allclose(image_to_probe, POSES[0] @ scaling)


def test_one_file_can_give_both_poses_and_calibration():
    uploads = [Upload("scan.npz", encode_npz(tracking=POSES, pixel_to_image=POSES[1]))]
    poses, image_to_probe = read_tracking_files({"poses": uploads, "image_to_probe": uploads})
    np.testing.assert_array_equal(poses, POSES)
    np.testing.assert_array_equal(image_to_probe, POSES[1])
