"""The inputs, output files and errors of `sonokine.volume`."""

import cv2
import numpy as np
import pytest
import SimpleITK

import sonokine
from freehand_support import FAN_POSES, SPHERE_CENTRE_MM, render_sphere_fan
from sonokine.io.writers.metaimage import write_sequence
from support import PIXEL_MM, expect_error
from writers import RAS_TO_LPS

VOLUME_EXTENSIONS = ["nrrd", "nii.gz"]


def reconstruct_sphere(poses=FAN_POSES, **options):
    return sonokine.volume(render_sphere_fan(), poses=poses, pixel_mm=PIXEL_MM, **options)


def format_matrix(matrix):
    return " ".join(map(str, matrix.ravel()))


@pytest.fixture(scope="module")
def sphere_volume():
    return reconstruct_sphere()


def test_static_shadow_and_brief_echo_are_kept_and_text_is_removed(simulated_fan):
    frames = simulated_fan.frames[:41].copy()
    frames[:, 30:130, 30:120] = 16
    # The beam blurs an echo, unlike a glyph. Region detection does not sample frame 11.
    rows, columns = np.mgrid[-9:10, -9:10]
    frames[11, 44:63, 64:83] = np.rint(16 + 184 * np.exp(-(rows**2 + columns**2) / (2 * 2.5**2)))
    for frame in frames:
        cv2.putText(frame, "DOE", (55, 110), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 60)
    poses = np.tile(np.eye(4), (41, 1, 1))
    poses[:, 2, 3] = np.arange(41) * PIXEL_MM
    values = sonokine.volume(frames, poses=poses, pixel_mm=PIXEL_MM).values
    assert values[11, 53, 73] == 200
    assert (values[20, 40:80, 40:110] == 16).all()
    assert not values[:, 100:110, 56:82].any()


@pytest.mark.parametrize("extension", VOLUME_EXTENSIONS)
def test_itk_reads_the_volume_at_its_physical_position(tmp_path, sphere_volume, extension):
    path = tmp_path / f"sphere.{extension}"
    sphere_volume.save(path)
    image = SimpleITK.ReadImage(str(path))
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(image), sphere_volume.values)
    assert image[image.TransformPhysicalPointToIndex(RAS_TO_LPS * SPHERE_CENTRE_MM)] > 170
    assert image.GetSpacing() == pytest.approx((sphere_volume.voxel_mm,) * 3)


def test_plus_sequence_is_positioned_by_its_configuration(tmp_path, sphere_volume):
    image_to_probe = np.array([[0, 0.25, 0, 5], [-0.25, 0, 0, 7], [0, 0, 0.25, 9], [0, 0, 0, 1]])
    probe_to_image_mm = np.diag([0.25, 0.25, 0.25, 1]) @ np.linalg.inv(image_to_probe)
    fields = {"UltrasoundImageOrientation": "UF"}
    for index, pose in enumerate(FAN_POSES):
        reference_to_tracker = np.eye(4)
        reference_to_tracker[0, 3] = index  # the reference marker moves with the patient
        probe_to_tracker = reference_to_tracker @ pose @ probe_to_image_mm
        fields[f"Seq_Frame{index:04d}_ProbeToTrackerTransform"] = format_matrix(probe_to_tracker)
        fields[f"Seq_Frame{index:04d}_ReferenceToTrackerTransform"] = format_matrix(reference_to_tracker)
    fields["Seq_Frame0002_ProbeToTrackerTransform"] = format_matrix(np.zeros((4, 4)))
    fields["Seq_Frame0002_ProbeToTrackerTransformStatus"] = "INVALID"
    sequence_path = tmp_path / "scan.igs.mha"
    sequence_path.write_bytes(b"".join(write_sequence(render_sphere_fan()[..., ::-1], fields)))
    configuration_path = tmp_path / "configuration.xml"
    transform_element = f'<Transform From="Image" To="Probe" Matrix="{format_matrix(image_to_probe)}"/>'
    configuration_path.write_text(f"<PlusConfiguration>{transform_element}</PlusConfiguration>")

    result = sonokine.volume(sequence_path, image_to_probe=configuration_path)
    assert np.corrcoef(result.values.ravel(), sphere_volume.values.ravel())[0, 1] > 0.99
    assert result.summary["frames"] == [0, 1, *range(3, 41)]
    assert result.summary["warning_codes"] == ["frames_without_pose"]
    assert result.summary["warnings"] == ["Frames omitted for an invalid pose: 1."]
    with expect_error("missing_image_to_probe", field="image_to_probe", status=422):
        sonokine.volume(sequence_path)


@pytest.mark.parametrize("extension", VOLUME_EXTENSIONS)
def test_exported_sequence_and_direct_volume_coincide(tmp_path, simulated_fan, angles_result, extension):
    sequence_path = tmp_path / "sweep.igs.mha"
    indirect_path = tmp_path / "indirect.nrrd"
    direct_path = tmp_path / f"direct.{extension}"
    angles_result.save(sequence_path)
    sonokine.volume(sequence_path).save(indirect_path)
    sonokine.volume(simulated_fan.frames, pixel_mm=PIXEL_MM).save(direct_path)
    direct_image = SimpleITK.ReadImage(str(direct_path))
    indirect_image = SimpleITK.Resample(SimpleITK.ReadImage(str(indirect_path)), direct_image)
    direct_values = SimpleITK.GetArrayFromImage(direct_image).ravel()
    indirect_values = SimpleITK.GetArrayFromImage(indirect_image).ravel()
    assert np.corrcoef(direct_values, indirect_values)[0, 1] > 0.97


def test_volume_from_estimated_poses_has_the_warnings_of_the_trajectory(simulated_fan, angles_result):
    summary = sonokine.volume(simulated_fan.frames, pixel_mm=PIXEL_MM, voxel_mm=1).summary
    assert summary["warnings"] == angles_result.warnings
    assert summary["warning_codes"] == ["uncalibrated"]


@pytest.mark.parametrize("delimiter", [",", ";", " ", "\t"])
def test_poses_may_be_delimited_text(tmp_path, sphere_volume, delimiter):
    path = tmp_path / "poses.csv"
    np.savetxt(path, FAN_POSES.reshape(-1, 16), delimiter=delimiter, newline="\r\n", encoding="utf-8-sig")
    np.testing.assert_array_equal(reconstruct_sphere(poses=path).values, sphere_volume.values)


@pytest.mark.parametrize(
    ("poses", "message_pattern"),
    [(FAN_POSES[1:], r"40 .* 41 frames"), (FAN_POSES.mT + np.eye(4, k=-3), "0 0 0 1")],
    ids=["count", "last-row"],
)
def test_malformed_poses_are_rejected(poses, message_pattern):
    with pytest.raises(sonokine.SonokineError, match=message_pattern) as caught:
        reconstruct_sphere(poses)
    assert caught.value.status == 422


def test_slide_in_metres_is_rejected():
    poses = np.tile(np.eye(4), (41, 1, 1))
    poses[:, 2, 3] = np.arange(41) * 0.0005
    with expect_error("implausible_poses", field="poses", status=422):
        reconstruct_sphere(poses)


def test_fan_in_metres_has_a_warning(sphere_volume):
    poses = FAN_POSES.copy()
    poses[:, :3, 3] = poses[:, :3, 1] * 0.03  # the axis is 30 mm above the image
    assert reconstruct_sphere(poses, voxel_mm=1).summary["warning_codes"] == ["pose_units"]
    assert sphere_volume.summary["warning_codes"] == []


def test_frames_without_contact_are_left_out(simulated_fan):
    frames = simulated_fan.frames[:41].copy()
    frames[35:] = 0
    frames[35:, :10:3] = 200
    tracked_summary = sonokine.volume(frames, poses=FAN_POSES, pixel_mm=PIXEL_MM, voxel_mm=1).summary
    assert tracked_summary["frames"] == list(range(35))
    assert tracked_summary["warning_codes"] == ["no_contact"]
    assert sonokine.volume(frames, pixel_mm=PIXEL_MM, voxel_mm=1).summary["frames"] == list(range(35))


def test_volume_over_the_voxel_limit_is_rejected():
    with expect_error("too_many_voxels", field="voxel_mm", match="voxel_mm=", status=413):
        reconstruct_sphere(voxel_mm=0.02)


def test_stationary_probe_is_rejected(simulated_fan):
    frames = simulated_fan.frames[[3, 3, 3]]
    with expect_error("no_motion", field="sweep", status=422):
        sonokine.volume(frames, pixel_mm=PIXEL_MM)
    with expect_error("too_few_tracked_frames", field="sweep", status=422):
        sonokine.volume(frames, poses=FAN_POSES[:3], pixel_mm=PIXEL_MM)


def test_pose_estimation_options_are_rejected_for_a_tracked_sweep(probe_profile):
    with expect_error("option_not_applicable", field="pivot_mm", status=422):
        reconstruct_sphere(pivot_mm=0)
    with expect_error("option_not_applicable", field="profile", status=422):
        reconstruct_sphere(profile=probe_profile)


def test_image_to_probe_without_poses_is_rejected():
    with expect_error("missing_poses", field="poses", status=422):
        reconstruct_sphere(poses=None, image_to_probe=np.eye(4))
