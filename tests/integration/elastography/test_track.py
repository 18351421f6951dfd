"""The track job: its accuracy over cycles, its options and its formats."""

import io
import tempfile
from dataclasses import replace

import cv2
import numpy as np
import pytest

import sonokine
from elastography_support import create_uniform_scene
from sonokine.core.parameters.strain import TrackOptions
from sonokine.elastography import tracking
from sonokine_training.demo_data import PROBE
from sonokine_training.simulation.rf_pair import simulate_rf_sequence
from support import encode_npy, expect_error

SMALL_PROBE = replace(PROBE, sample_count=384, line_count=48)
PEAK_STRAIN = -0.06
FRACTIONS = np.sin(np.linspace(0, 2 * np.pi, 13)) ** 2
REGIONS = [(40, 160, 10, 38), (200, 320, 10, 38)]


@pytest.fixture(scope="module")
def frames():
    """Two cycles of a uniform compression."""
    scene = create_uniform_scene(SMALL_PROBE, PEAK_STRAIN)
    return simulate_rf_sequence(np.random.default_rng(0), SMALL_PROBE, scene, FRACTIONS, noise_db=-25)


@pytest.fixture(scope="module")
def result(frames):
    return sonokine.track(frames, regions=REGIONS, frame_rate_hz=20)


def test_cycles_are_followed_without_drift(frames, result):
    assert result.axial_strain.shape == frames.shape
    for curves in result.summary["curves"]:
        np.testing.assert_allclose(curves["axial_strain"], PEAK_STRAIN * FRACTIONS, atol=3e-4)
        assert abs(curves["axial_displacement_samples"][-1]) < 0.01
        assert min(curves["confidence"]) > 0.9
    assert result.summary["peak_frame"] in (3, 9)
    assert result.warnings == []


def test_stride_subsamples_the_maps_and_keeps_the_curves(frames, result):
    strided = sonokine.track(frames, frame_range=(0, 2), map_stride=(5, 2), regions=REGIONS[0], maps="lateral_strain")
    assert list(strided.maps) == ["lateral_strain"]
    np.testing.assert_array_equal(strided.lateral_strain, result.lateral_strain[:3, ::5, ::2])
    [curves] = strided.summary["curves"]
    np.testing.assert_allclose(curves["axial_strain"], result.axial_strain[:3, 40:160, 10:38].mean((1, 2)), atol=1e-7)


def test_totals_start_from_the_reference_frame(frames):
    tracked = sonokine.track(frames, frame_range=(1, 4), reference_frame=2, regions=REGIONS[0])
    stretches = 1 + PEAK_STRAIN * FRACTIONS
    assert tracked.summary["frames"] == [1, 2, 3, 4]
    np.testing.assert_allclose(
        tracked.summary["curves"][0]["axial_strain"], stretches[1:5] / stretches[2] - 1, atol=3e-4
    )


def test_unrelated_frame_is_reported_as_lost(frames):
    tracked = sonokine.track(np.stack([frames[0], frames[1, ::-1, ::-1], frames[1]]))
    assert tracked.summary["lost_frames"] == [1]
    assert tracked.warning_codes == ["frames_lost"]
    assert not tracked.confidence[1].any()


def test_sector_is_scan_converted_and_drawn(frames):
    sector = {"sampling_mhz": 30, "radius_mm": 10, "line_spacing_deg": 1}
    tracked = sonokine.track(frames[:2], scan_convert=True, map_stride=(2, 3), **sector)
    assert tracked.axial_strain.shape == (2, len(tracked.depth_mm), len(tracked.lateral_mm))
    assert not tracked.confidence[:, tracked.sector_mask == 0].any()
    pixels = np.asarray(tracked.plot(), float)
    polar_pixels = np.asarray(sonokine.track(frames[:2], **sector).plot(), float)
    assert np.abs(pixels - polar_pixels).mean() < 3


def test_http_csv_has_a_row_for_each_region_and_frame(http_client, frames, result):
    fields = {"format": "csv", "frame_rate_hz": 20, "regions": [",".join(map(str, region)) for region in REGIONS]}
    response = http_client.post("/v1/strain/track", files={"frames": encode_npy(frames[:3])}, data=fields)
    table = np.genfromtxt(io.BytesIO(response.content), delimiter=",", names=True)
    assert table["region"].tolist() == [0, 0, 0, 1, 1, 1]
    np.testing.assert_allclose(table["time_s"][3:], [0, 0.05, 0.1])
    np.testing.assert_allclose(table["axial_strain"][3:], result.summary["curves"][1]["axial_strain"][:3], atol=1e-7)


def test_video_has_every_frame_and_leaves_no_file(frames, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    sonokine.track(frames[:3], frame_rate_hz=20).save(tmp_path / "cine.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["cine.mp4"]
    assert capfd.readouterr() == ("", "")
    video = cv2.VideoCapture(str(tmp_path / "cine.mp4"))
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (3, 20)
    images = [video.read()[1].astype(int) for _ in range(3)]
    yellow_fractions = [np.mean(image[..., 2] - image[..., 0] > 150) for image in images]  # zero strain is yellow
    assert yellow_fractions[0] > 0.1 > 0.01 > yellow_fractions[2]


def test_large_reply_is_rejected_before_inference_with_a_sufficient_stride(frames, monkeypatch):
    monkeypatch.setattr(tracking, "MAX_MAP_BYTES", frames[:2].nbytes // 2)
    with monkeypatch.context() as patch:
        patch.delattr(tracking, "estimate_motion")
        with expect_error("reply_too_large", field="map_stride", match="Give map_stride=2,1", status=413):
            sonokine.track(frames[:2], maps="axial_strain")
    assert sonokine.track(frames[:2], maps="axial_strain", map_stride=(2, 1)).axial_strain.shape == (2, 192, 48)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"reference_frame": 13}, "frame_index_out_of_range"),
        ({"regions": (0, 385, 0, 9)}, "window_out_of_range"),
        ({"regions": "0,9,0,9,5"}, "invalid_option"),
        ({"map_stride": (1, 48)}, "invalid_option"),
    ],
)
def test_invalid_option_is_named(frames, options, code):
    with expect_error(code, field=next(iter(options))):
        sonokine.track(frames, **options)


@pytest.mark.parametrize(
    "regions", ["1,2,3,4,5,6,7,8", "[1, 2, 3, 4],[5, 6, 7, 8]", ["1,2,3,4", "5,6,7,8"], np.arange(1, 9).reshape(2, 4)]
)
def test_regions_are_parsed_in_each_interface_s_form(regions):
    assert TrackOptions.parse_fields({"regions": regions}).regions == ((1, 2, 3, 4), (5, 6, 7, 8))
