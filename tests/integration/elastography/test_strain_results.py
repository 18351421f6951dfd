"""The maps, summary and warnings that the strain options select."""

import numpy as np
import pytest

import sonokine
from sonokine.core.limits import MAX_SEQUENCE_FRAMES
from sonokine.core.parameters.strain import SequenceOptions
from sonokine.core.rf import RfFrames
from sonokine.elastography.metrics import compute_least_squares_strain
from sonokine.elastography.sequence import compute_sequence_strain
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.simulation.rf_pair import simulate_rf_sequence
from support import expect_error


def simulate_compression(seed, fractions, noise_db):
    """Return one frame at each of `fractions` of a 1 % compression."""
    scene = create_inclusion_scene(PROBE, -0.01)
    return simulate_rf_sequence(np.random.default_rng(seed), PROBE, scene, fractions, noise_db)


def test_clean_pair_has_no_warnings(strain_result):
    assert strain_result.summary["warnings"] == []
    assert strain_result.summary["warning_codes"] == []


def test_identical_frames_give_zero_and_a_warning(compressed_pair):
    result = sonokine.strain(compressed_pair.pre, compressed_pair.pre.copy(), backward=True)
    assert not result.axial_strain.any()
    assert not result.lateral_displacement_lines.any()
    assert not result.backward_axial_strain.any()
    assert result.summary["warning_codes"] == ["identical_frames"]
    [message] = result.summary["warnings"]
    assert "identical" in message


def test_millimetres_follow_from_the_geometry(compressed_pair, strain_result):
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, sampling_mhz=30, pitch_mm=0.2, units="mm")
    sample_mm = 0.77 / 30
    expected_axial_mm = strain_result.axial_displacement_samples * sample_mm
    np.testing.assert_allclose(result.axial_displacement_mm, expected_axial_mm, atol=1e-6)
    np.testing.assert_allclose(
        result.lateral_displacement_mm, strain_result.lateral_displacement_lines * 0.2, atol=1e-6
    )
    assert result.depth_mm[-1] == pytest.approx(1023 * sample_mm)
    assert result.lateral_mm[-1] == pytest.approx(127 * 0.2)
    assert result.summary["depth_over_width"] == pytest.approx(1024 * sample_mm / (128 * 0.2))


def test_window_samples_selects_least_squares_strain(compressed_pair, strain_result):
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, window_samples=41, maps="axial_strain")
    assert list(result.maps) == ["axial_strain"]
    expected = compute_least_squares_strain(strain_result.axial_displacement_samples, 41)
    np.testing.assert_array_equal(result.axial_strain, expected)


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"units": "mm"}, "geometry_required", "units"),
        ({"maps": "shear_strain"}, "geometry_required", "maps"),
        ({"strain_tensor": "green-lagrange"}, "geometry_required", "strain_tensor"),
        ({"scan_convert": True}, "geometry_required", "scan_convert"),
        ({"target": (0, 9, 0, 9)}, "contrast_window_required", "background"),
        ({"background": (0, 9, 0, 9)}, "contrast_window_required", "target"),
    ],
)
def test_option_without_its_prerequisite_is_rejected(compressed_pair, options, code, field):
    with expect_error(code, field=field, status=422):
        sonokine.strain(compressed_pair.pre, compressed_pair.post, **options)


def test_sequence_selects_the_best_monotonic_run_and_ranks_its_steps():
    frames = simulate_compression(5, [0.1, 0, 0.3, 0.32, 0.7, 1, 0.8], noise_db=-14)
    summary = sonokine.sequence(frames).summary
    assert summary["frame_range"] == [1, 5]
    assert summary["steps"][-1]["pair"] == [2, 3]
    assert summary["motion_above_noise"]
    assert sonokine.sequence(frames, frame_range=(4, 6)).summary["frames"] == [4, 5]


@pytest.mark.parametrize("noise_db", [-12, -40])
def test_sequence_of_noise_alone_has_a_warning(noise_db):
    summary = sonokine.sequence(simulate_compression(6, [0] * 4, noise_db)).summary
    assert not summary["motion_above_noise"]
    assert summary["warning_codes"][0] == "low_quality"


def test_sequence_of_unrelated_frames_is_rejected(compressed_pair):
    rf = compressed_pair.pre
    with expect_error("speckle_mismatch", field="frames", status=422):
        sonokine.sequence(np.stack([rf[:500, :60], rf[500:1000, 60:120], rf[:500, 60:120]]))


def test_sequence_above_the_frame_limit_is_rejected(compressed_pair):
    frame_count = MAX_SEQUENCE_FRAMES + 1
    source = RfFrames([compressed_pair.pre] * frame_count, ["frame"] * frame_count, list(range(frame_count)))
    with expect_error("too_many_frames", field="frames", status=413):
        compute_sequence_strain(source, SequenceOptions(), model=None)


def test_sector_reply_has_angles_and_physical_lateral_strain(compressed_pair, strain_result):
    sector = {"sampling_mhz": 30, "radius_mm": 20, "line_spacing_deg": 0.5}
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, **sector)
    assert result.angle_deg[[0, -1]].tolist() == [-31.75, 31.75]
    assert result.summary["sector"] == {"radius_mm": 20, "line_spacing_deg": 0.5}
    hoop_strain = strain_result.axial_displacement_samples * (0.77 / 30) / (20 + result.depth_mm[:, None])
    assert np.abs(result.lateral_strain - strain_result.lateral_strain - hoop_strain).mean() < 4e-5


def test_correlation_and_lateral_confidence_are_returned_on_request(compressed_pair, strain_result):
    names = ["correlation", "lateral_confidence"]
    assert not set(names) & set(strain_result.maps)
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, maps=names)
    assert list(result.maps) == names
    assert 0.9 < np.median(result.correlation) <= 1
    assert 0.5 < np.median(result.lateral_confidence) < np.median(strain_result.confidence)


def test_bundled_compression_model_is_served_only_by_name(compressed_pair, strain_result):
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, model="compression")
    assert result.summary["model"]["name"] == "compression"
    assert strain_result.summary["model"]["name"] == "strain"
    assert result.summary["mean_axial_strain"] == pytest.approx(strain_result.summary["mean_axial_strain"], rel=0.01)
