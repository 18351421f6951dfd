"""The hip job through Python, HTTP and the command line, with the bundled model."""

import base64
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

import sonokine
from freehand_support import FRAME_RATE_HZ, simulate_gyroscope
from hip_support import UNSEEN_SEED, draw_name
from sonokine.cli import main
from sonokine.examples import EXAMPLE_DIRECTORY
from sonokine.hip_dysplasia.orientation import ORIENTATION_SIDES
from sonokine.hip_dysplasia.preprocessing import apply_orientation
from sonokine.jobs.results.hip import HipResult
from sonokine_training.simulation.hip_examination import simulate_hip_sweep, simulate_other_still
from support import expect_error

STILL_PATH = EXAMPLE_DIRECTORY / "hip.png"
STILL = np.asarray(Image.open(STILL_PATH))
METRICS_2D = ("alpha_deg", "beta_deg", "coverage_pct")
METRICS_3D = ("alpha_3d_deg", "coverage_3d_pct")
SCREEN_OFFSET = (150, 70)  # x, y


@pytest.fixture(scope="module")
def still_result():
    return sonokine.hip(STILL_PATH, age_weeks=6)


@pytest.fixture(scope="module")
def fan():
    return simulate_hip_sweep(UNSEEN_SEED, 0, frame_count=40)


@pytest.fixture(scope="module")
def tracked_result(fan):
    return measure_fan(fan, poses=fan.sweep.poses)


def measure_fan(fan, frames=None, **options):
    frames = fan.sweep.frames if frames is None else frames
    return sonokine.hip(frames, **{"pixel_mm": fan.sweep.scanner.pixel_mm, "frame_axis": 0, "image": False} | options)


def get_values(result, names=METRICS_2D):
    return [getattr(result, name) for name in names]


def decode_image(result):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(result.image_png))))


def create_screen():
    left, top = SCREEN_OFFSET
    screen = np.pad(STILL, ((top, 60), (left, 200)))
    screen[top:-60:20, -150:-140] = 255
    return np.maximum(screen, 255 * draw_name(screen.shape, (8, 8), 18)).astype(np.uint8)


def test_standard_still_is_typed_and_has_no_3d_metrics(still_result):
    assert (still_result.standard_plane, still_result.plane_failures, still_result.warnings) == (True, [], [])
    assert {"Ia", "Ib"} & set(still_result.graf_types)
    assert "IIb" not in still_result.graf_types
    assert get_values(still_result, METRICS_3D) == [None, None]


def test_drawn_lines_have_the_reported_angles(still_result):
    directions = {name: complex(*np.subtract(end, start)) for name, (start, end) in still_result.lines.items()}
    angles_deg = [np.angle(directions[name] / directions["baseline"], True) for name in ("bony_roof", "cartilage_roof")]
    assert angles_deg == pytest.approx([still_result.alpha_deg, -still_result.beta_deg], abs=0.1)


@pytest.mark.parametrize("orientation", range(1, 8))
def test_turned_still_is_detected_and_its_landmarks_are_in_its_own_pixels(still_result, orientation):
    result = sonokine.hip(apply_orientation(STILL, orientation))
    assert (result.cranial_side, result.probe_side) == ORIENTATION_SIDES[orientation]
    assert result.warning_codes == ["orientation_detected"]
    assert get_values(result) == pytest.approx(get_values(still_result), abs=0.5)
    x, y = np.round(result.landmarks["lower_limb"]).astype(int)
    row, column = apply_orientation(np.indices(STILL.shape), orientation)[:, y, x]
    assert (column, row) == pytest.approx(still_result.landmarks["lower_limb"], abs=1)


def test_given_side_is_used_and_a_wrong_one_is_named(still_result):
    result = sonokine.hip(STILL[:, ::-1], cranial_side="right")
    assert (result.alpha_deg, result.warnings) == (pytest.approx(still_result.alpha_deg, abs=0.5), [])
    result = sonokine.hip(STILL, cranial_side="right")
    assert (result.alpha_deg, result.warning_codes) == (None, ["orientation_mismatch"])
    with expect_error("conflicting_options", "cranial_side"):
        sonokine.hip(STILL, cranial_side="top", probe_side="top")


def test_whole_screen_gives_the_same_result(still_result):
    result = sonokine.hip(create_screen())
    assert get_values(result) == pytest.approx(get_values(still_result), abs=2)
    expected = np.add(still_result.landmarks["turning_point"], SCREEN_OFFSET)
    assert result.landmarks["turning_point"] == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("orientation", [0, 5])
def test_anisotropic_pixels_give_the_same_result(still_result, orientation):
    stored = cv2.resize(apply_orientation(STILL, orientation), None, fx=0.6, fy=1, interpolation=cv2.INTER_AREA)
    result = sonokine.hip(stored, pixel_mm=(0.12, 0.2))
    assert get_values(result) == pytest.approx(get_values(still_result), abs=2)
    assert result.head_diameter_mm == pytest.approx(2 * 0.12 * still_result.head_radii_px[0], rel=0.03)
    assert result.head_radii_px[0] / result.head_radii_px[1] == pytest.approx(0.6, abs=0.01)


def test_two_hips_on_one_screen_get_a_warning():
    assert "multiple_hips" in sonokine.hip(np.hstack([STILL, STILL])).warning_codes


def test_text_over_the_joint_does_not_reach_the_image(still_result):
    strokes = draw_name(STILL.shape, np.add(still_result.landmarks["head_centre"], (-90, -20)), 18)
    result = sonokine.hip(np.maximum(STILL, 255 * strokes).astype(np.uint8))
    pixels = decode_image(result)
    top, bottom, left, right = result.image_box
    is_stroke = cv2.resize(strokes[top:bottom, left:right], pixels.shape[::-1]) > 0
    assert is_stroke.sum() > 300
    assert not pixels[is_stroke].any()
    assert pixels.mean() > 0.7 * decode_image(still_result).mean()


@pytest.mark.parametrize("roof_fraction", [0.5, 0.7, 0.9])
def test_plane_without_the_lower_limb_gets_no_type(still_result, roof_fraction):
    roof_rows = [still_result.landmarks[name][1] for name in ("turning_point", "lower_limb")]
    cut_row = round(np.interp(roof_fraction, (0, 1), roof_rows))
    result = sonokine.hip(STILL[:cut_row])
    assert (result.standard_plane, result.graf_types) == (False, [])
    assert "lower_limb" in result.plane_failures


@pytest.mark.parametrize(
    "create_image",
    [
        *(lambda index=index: simulate_other_still(UNSEEN_SEED, index) for index in range(4)),
        lambda: simulate_other_still(2**32 + 1, 45),  # the network scores this one as a hip
        lambda: np.zeros((200, 200), np.uint8),
        lambda: np.random.default_rng(0).integers(256, size=(3, 900), dtype=np.uint8),
    ],
)
def test_image_without_a_hip_gets_a_reason_and_no_numbers(create_image):
    result = sonokine.hip(create_image())
    assert get_values(result, METRICS_2D + METRICS_3D) == [None] * 5
    assert (result.hip_found, result.graf_types, result.image_png) == (False, [], None)
    assert (result.warning_codes, result.warnings) == (["no_hip"], [result.reason])


def test_tracked_sweep_gives_the_standard_frame_and_the_3d_metrics(fan, tracked_result):
    assert abs(fan.sections[tracked_result.standard_frame].plane_offset_mm) < 1.5
    assert tracked_result.pose_source == "tracker"
    assert None not in get_values(tracked_result, METRICS_3D)


def test_estimated_and_gyroscope_poses_agree_with_the_tracker(fan, tracked_result):
    imu = simulate_gyroscope(fan.sweep.poses, np.eye(3), offset_s=0.5)
    results = {
        "estimated": measure_fan(fan, apply_orientation(fan.sweep.frames, 5)),
        "gyroscope": measure_fan(fan, imu=imu, frame_rate_hz=FRAME_RATE_HZ),
    }
    for source, result in results.items():
        assert result.pose_source == source
        assert get_values(result, METRICS_3D) == pytest.approx(get_values(tracked_result, METRICS_3D), abs=4)


def test_sweep_without_a_scale_keeps_its_2d_metrics(fan, tracked_result):
    result = measure_fan(fan, pixel_mm=None, frame_range=(5, 39))
    assert (result.alpha_3d_deg, result.warning_codes[-1]) == (None, "missing_scale")
    assert abs(result.standard_frame - tracked_result.standard_frame) <= 2


def test_sweep_that_ends_at_the_standard_plane_has_no_3d_metrics(fan, tracked_result):
    result = measure_fan(fan, poses=fan.sweep.poses, frame_range=(0, tracked_result.standard_frame - 1))
    assert (result.alpha_3d_deg, result.warning_codes[-1]) == (None, "narrow_sweep")


def test_cine_of_a_stationary_probe_has_no_3d_metrics(still_result):
    result = sonokine.hip(np.stack([STILL] * 5), pixel_mm=0.12, frame_axis=0)
    assert result.alpha_deg == pytest.approx(still_result.alpha_deg, abs=2)
    assert (result.alpha_3d_deg, result.warning_codes[0]) == (None, "narrow_sweep")


def test_pose_model_must_be_an_angles_model():
    with expect_error("unknown_model", "pose_model"):
        sonokine.hip(STILL, pose_model="hip")


def test_http_reply_equals_the_python_result_and_states_its_limits(http_client, still_result):
    files = {"sweep": ("still.png", STILL_PATH.read_bytes())}
    response = http_client.post("/v1/hip", files=files, data={"age_weeks": "6", "image": "true"})
    assert HipResult.decode(response.content) == still_result
    reply = http_client.post("/v1/hip", files=files).json()
    assert "no diagnosis" in reply["notice"]
    assert (reply["simulation_only"], reply["image_png"]) == (["beta_deg", "alpha_3d_deg", "coverage_3d_pct"], None)
    with expect_error("image_unavailable", "image"):
        HipResult.decode(json.dumps(reply).encode()).plot()


def test_command_draws_a_batch_of_stills(tmp_path, capsys):
    Image.fromarray(np.zeros_like(STILL)).save(tmp_path / "blank.png")
    assert main(["hip", str(STILL_PATH), str(tmp_path / "blank.png"), "-o", f"{tmp_path}/out/", "--format", "png"]) == 0
    assert "No infant hip" in capsys.readouterr().err

    def count_baseline_pixels(name):
        pixels = np.asarray(Image.open(tmp_path / "out" / name), int)
        return np.count_nonzero(np.abs(pixels - (0xFF, 0xD5, 0x4A)).max(axis=-1) < 20)

    assert count_baseline_pixels("hip.hip.png") > 200
    assert count_baseline_pixels("blank.hip.png") == 0
