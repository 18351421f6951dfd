"""Each output format, read back by a library other than sonokine."""

import io
import json

import nibabel
import nrrd
import numpy as np
import pytest
import scipy.io
import SimpleITK
from PIL import Image

from results_support import (
    FRAMES,
    PITCH_MM,
    SAMPLE_MM,
    create_angles_result,
    create_strain_result,
    create_volume_result,
    encode_to_bytes,
)
from writers import RAS_TO_LPS


def read_npz(file):
    with np.load(file, allow_pickle=False) as archive:
        variables = dict(archive)
    return variables | {"summary": json.loads(variables["summary"].item())}


def read_mat(file):
    variables = scipy.io.loadmat(file, squeeze_me=True)
    return variables | {"summary": json.loads(variables["summary"])}


@pytest.mark.parametrize(("output_format", "read_file"), [("npz", read_npz), ("mat", read_mat), ("json", json.load)])
def test_strain_file_holds_every_map_and_the_summary_exactly(output_format, read_file):
    result = create_strain_result()
    variables = read_file(io.BytesIO(encode_to_bytes(result, output_format)))
    assert variables["summary"] == result.summary
    for name, values in result.maps.items():
        np.testing.assert_array_equal(np.asarray(variables[name], np.float32), values, strict=True)


@pytest.mark.parametrize(("with_geometry", "expected_spacing"), [(True, (PITCH_MM, SAMPLE_MM)), (False, (1, 1))])
def test_itk_reads_strain_nrrd_as_one_channel_for_each_map(tmp_path, with_geometry, expected_spacing):
    result = create_strain_result(with_geometry=with_geometry)
    path = str(tmp_path / "maps.nrrd")
    result.save(path)
    header = nrrd.read_header(path)
    names = json.loads(header["maps"])
    assert names == ["axial_displacement_samples", "axial_strain", "confidence", "bmode_db"]
    assert json.loads(header["summary"]) == result.summary
    image = SimpleITK.ReadImage(path)
    assert image.GetSpacing() == pytest.approx(expected_spacing)
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image), np.dstack([result.maps[name] for name in names]))


@pytest.mark.parametrize("create_result", [create_strain_result, create_angles_result, create_volume_result])
def test_png_holds_the_plot(create_result):
    result = create_result()
    with Image.open(io.BytesIO(encode_to_bytes(result, "png")), formats=["PNG"]) as image:
        np.testing.assert_array_equal(image, result.plot())


def test_angles_json_omits_unknown_times():
    values = json.loads(encode_to_bytes(create_angles_result(), "json"))
    assert values["angle_deg"] == [0, 1, 3, 6]
    assert values["warning_codes"] == ["example_warning"]
    assert not {"time_s", "load_frames"} & values.keys()


@pytest.mark.parametrize("time_s", [None, np.array([0, 0.1, 0.2, 0.4])])
def test_csv_row_holds_a_frame_and_the_step_that_leads_to_it(time_s):
    result = create_angles_result(time_s=time_s)
    table = np.genfromtxt(io.BytesIO(encode_to_bytes(result, "csv")), delimiter=",", names=True)
    expected = {
        "frame": [3, 4, 5, 6],
        "time_s": time_s,
        "angle_deg": [0, 1, 3, 6],
        "step_deg": [0, 1, 2, 3],
        "travel_mm": [0, 0.5, 1.5, 3],
        "confidence": [1, 0.9, 0.8, 0.7],
        **{f"pose_{row}{column}": result.poses[:, row, column] for row in range(3) for column in range(4)},
    }
    assert list(table.dtype.names) == [name for name, values in expected.items() if values is not None]
    for name in table.dtype.names:
        np.testing.assert_allclose(table[name], expected[name], rtol=1e-6)


@pytest.mark.parametrize(("time_s", "expected_last_time_s"), [(None, 6 / 30), (np.array([0, 0.1, 0.2, 0.4]), 0.4)])
def test_itk_reads_the_sequence_with_its_poses_and_times(tmp_path, time_s, expected_last_time_s):
    result = create_angles_result(time_s=time_s)
    result.save(tmp_path / "sweep.igs.mha")
    image = SimpleITK.ReadImage(tmp_path / "sweep.igs.mha")
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image), FRAMES)
    assert float(image.GetMetaData("Seq_Frame0003_Timestamp")) == pytest.approx(expected_last_time_s)
    transform = np.array(image.GetMetaData("Seq_Frame0003_ImageToReferenceTransform").split(), float).reshape(4, 4)
    column_row = (5, 3, 0, 1)
    position_mm = (5 * 0.4, 3 * 0.2, 0, 1)
    np.testing.assert_allclose(transform @ column_row, result.poses[3] @ position_mm, atol=1e-8)


@pytest.mark.parametrize("output_format", ["nrrd", "nii.gz"])
def test_itk_reads_an_oblique_volume_at_its_position(tmp_path, output_format):
    result = create_volume_result()
    result.save(tmp_path / f"volume.{output_format}")
    image = SimpleITK.ReadImage(tmp_path / f"volume.{output_format}")
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image), result.values)
    assert image.GetSpacing() == pytest.approx((result.voxel_mm,) * 3)
    expected_mm = result.origin_mm + result.voxel_mm * result.axes @ (4, 3, 2)
    np.testing.assert_allclose(image.TransformIndexToPhysicalPoint((4, 3, 2)), RAS_TO_LPS * expected_mm, atol=1e-6)


@pytest.mark.parametrize(("summary", "expected"), [({"model": {}}, "May be a mirror image."), ({}, "Tracker's axes.")])
def test_nifti_description_says_whether_the_volume_may_be_mirrored(tmp_path, summary, expected):
    create_volume_result(**summary).save(tmp_path / "volume.nii.gz")
    description = nibabel.load(tmp_path / "volume.nii.gz").header["descrip"].item().decode()
    assert description == f"{expected} No anatomical orientation is claimed."
