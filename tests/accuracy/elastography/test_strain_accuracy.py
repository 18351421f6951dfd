"""The default model recovers the simulated motion of a pair of frames."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sonokine
from elastography_support import create_uniform_scene, simulate_scene
from sonokine.elastography.channels import AXIAL_DISPLACEMENT, AXIAL_STRAIN, DISPLACEMENTS
from sonokine.elastography.coarse_search import MAX_FULL_SEARCH_POINTS
from sonokine.elastography.demodulation import Grid
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.simulation.phantom import RASTER_AXIS, compute_ellipse_distance
from support import compute_relative_error, crop_interior

PIXEL_SIZE_MM = np.reshape((PROBE.sample_mm, PROBE.pitch_mm), (2, 1, 1))


def test_maps_match_the_true_motion(compressed_pair, strain_result):
    axial, lateral, axial_strain, lateral_strain = compressed_pair.compute_ground_truth()
    assert np.abs(crop_interior(strain_result.axial_displacement_samples - axial)).mean() < 0.002
    assert np.abs(crop_interior(strain_result.lateral_displacement_lines - lateral)).mean() < 0.003
    assert compute_relative_error(strain_result.axial_strain, axial_strain) < 0.007
    assert compute_relative_error(strain_result.lateral_strain, lateral_strain) < 0.027


def test_shear_strain_matches_the_true_motion(compressed_pair):
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, sampling_mhz=30, pitch_mm=0.2, units="mm")
    axial_mm, lateral_mm = compressed_pair.compute_ground_truth()[DISPLACEMENTS] * PIXEL_SIZE_MM
    expected = (np.gradient(axial_mm, PROBE.pitch_mm, axis=1) + np.gradient(lateral_mm, PROBE.sample_mm, axis=0)) / 2
    assert compute_relative_error(result.shear_strain, expected) < 0.21


@pytest.mark.parametrize("axis", [0, 1], ids=["axial", "lateral"])
def test_uniform_shear_is_recovered(axis):
    scene = create_uniform_scene(PROBE, -0.01)
    position = np.meshgrid(RASTER_AXIS, RASTER_AXIS, indexing="ij")[1 - axis]
    scene.displacement_mm[axis] += 0.01 * scene.side_mm * (position - 0.5)
    pair = simulate_scene(scene)
    shear = sonokine.strain(pair.pre, pair.post, sampling_mhz=30, pitch_mm=0.2).shear_strain
    assert compute_relative_error(shear, np.full_like(shear, 0.005)) < 0.017


@pytest.mark.parametrize("strain", [-0.08, -0.002, 0.08])
def test_compression_and_release_are_recovered_up_to_8_percent(strain):
    pair = simulate_scene(create_uniform_scene(PROBE, strain))
    predicted = sonokine.strain(pair.pre, pair.post).axial_strain
    assert compute_relative_error(predicted[:900], pair.compute_ground_truth()[AXIAL_STRAIN, :900]) < 0.002


def test_frame_above_the_full_search_limit_is_recovered():
    probe = replace(PROBE, sample_count=2800, line_count=256, pitch_mm=0.3)
    pair = simulate_scene(create_uniform_scene(probe, -0.07), probe)
    grid = Grid.from_rf(pair.pre)
    assert grid.row_count * grid.column_count > MAX_FULL_SEARCH_POINTS
    predicted = sonokine.strain(pair.pre, pair.post).axial_strain
    assert compute_relative_error(predicted, pair.compute_ground_truth()[AXIAL_STRAIN]) < 0.0005


def measure_displacement_error(samples_per_period, sample_count, line_count, pitch_mm):
    """Check the maps of a simulated pair, and return its mean axial displacement error in carrier periods."""
    sampling_mhz = samples_per_period * PROBE.centre_mhz
    probe = replace(
        PROBE, sampling_mhz=sampling_mhz, sample_count=sample_count, line_count=line_count, pitch_mm=pitch_mm
    )
    pair = simulate_scene(create_uniform_scene(probe, -0.015), probe)
    result = sonokine.strain(pair.pre, pair.post)
    for values in result.maps.values():
        assert values.shape == (sample_count, line_count)
        assert values.dtype == np.float32
        assert np.isfinite(values).all()
    assert 0 <= result.confidence.min() <= result.confidence.max() <= 1
    error_samples = np.abs(
        crop_interior(result.axial_displacement_samples - pair.compute_ground_truth()[AXIAL_DISPLACEMENT])
    ).mean()
    return error_samples / samples_per_period


@settings(max_examples=10)
@given(
    samples_per_period=st.floats(3, 20),
    sample_count=st.integers(128, 1500),
    line_count=st.integers(16, 90),
    pitch_mm=st.floats(0.07, 0.3),
)
def test_displacement_is_recovered_at_any_shape_and_sampling(samples_per_period, sample_count, line_count, pitch_mm):
    assume(sample_count >= 20 * samples_per_period)  # shorter frames are less accurate: see the next test
    assert measure_displacement_error(samples_per_period, sample_count, line_count, pitch_mm) < 0.006


def test_displacement_is_approximate_in_the_smallest_frame_of_ten_periods():
    assert measure_displacement_error(samples_per_period=13.4, sample_count=128, line_count=16, pitch_mm=0.25) < 0.02


def test_swapping_frames_negates_strain(compressed_pair, strain_result):
    result = sonokine.strain(compressed_pair.pre, compressed_pair.post, backward=True)
    np.testing.assert_array_equal(result.axial_strain, strain_result.axial_strain)
    assert compute_relative_error(-result.backward_axial_strain, strain_result.axial_strain) < 0.02


@pytest.mark.parametrize("level_db", [-10, 10])
def test_echo_contrast_causes_no_strain_contrast(level_db):
    is_inside = compute_ellipse_distance((0.5, 0.5), (0.15, 0.15), 0) > 0
    pair = simulate_scene(create_uniform_scene(PROBE, -0.01, level_db * is_inside))
    strain = sonokine.strain(pair.pre, pair.post).axial_strain
    assert np.abs(crop_interior(strain) / -0.01 - 1).max() < 0.003


def test_linear_strain_gradient_has_no_steps():
    pair = simulate_scene(create_uniform_scene(PROBE, -0.008, gradient=1.5))
    depth_profile = crop_interior(sonokine.strain(pair.pre, pair.post).axial_strain).mean(1)
    increments = np.diff(depth_profile[::48])
    assert np.abs(increments / increments.mean() - 1).max() < 0.04


def test_laterally_constrained_soft_layer_has_the_background_lateral_strain():
    scene = create_uniform_scene(PROBE, -0.015)
    scene.displacement_mm[AXIAL_DISPLACEMENT] -= 0.015 * scene.side_mm * np.clip(RASTER_AXIS[:, None] - 0.45, 0, 0.1)
    pair = simulate_scene(scene)
    result = sonokine.strain(pair.pre, pair.post)
    layer = np.s_[490:530, 20:-20]
    assert result.axial_strain[layer].mean() == pytest.approx(-0.03, rel=0.01)
    assert result.lateral_strain[layer].mean() == pytest.approx(0.0075, rel=0.08)


def test_2_mm_inclusion_keeps_most_of_its_contrast():
    pair = simulate_scene(create_inclusion_scene(PROBE, -0.01, radius_mm=1))
    y, x = np.indices(pair.pre.shape) * PIXEL_SIZE_MM
    radius_mm = np.hypot(y - PROBE.size_mm[0] / 2, x - PROBE.size_mm[1] / 2)

    def compute_contrast(strain):
        return strain[radius_mm < 1].mean() - strain[(radius_mm > 3) & (radius_mm < 6)].mean()

    predicted = compute_contrast(sonokine.strain(pair.pre, pair.post).axial_strain)
    assert predicted / compute_contrast(pair.compute_ground_truth()[AXIAL_STRAIN]) > 0.9


def test_low_confidence_marks_large_errors():
    pair = simulate_scene(create_inclusion_scene(PROBE, -0.01), noise_db=(-30, -2))
    result = sonokine.strain(pair.pre, pair.post)
    errors = np.abs(result.axial_strain - pair.compute_ground_truth()[AXIAL_STRAIN]).ravel()
    errors_by_confidence = errors[result.confidence.argsort(None)]
    upper_half_error = errors_by_confidence[errors.size // 2 :].mean()
    lowest_decile_error = errors_by_confidence[: errors.size // 10].mean()
    assert upper_half_error / lowest_decile_error < 0.27


def test_anechoic_cyst_has_low_confidence():
    distance = compute_ellipse_distance((0.5, 0.5), (0.2, 0.2), 0)
    pair = simulate_scene(create_uniform_scene(PROBE, -0.01, -60 * (distance > 0)))
    confidence = sonokine.strain(pair.pre, pair.post).confidence
    pixel_distance = pair.scene.interpolate_raster(distance, np.indices(confidence.shape) * PIXEL_SIZE_MM)
    assert confidence[pixel_distance > 0.05].mean() < 0.05
    assert confidence[(pixel_distance < -0.05) & (pixel_distance > -0.15)].mean() > 0.98


def test_lateral_stretch_has_high_quality_and_static_noise_has_low_quality():
    scene = create_uniform_scene(PROBE, -0.04)
    scene.displacement_mm[AXIAL_DISPLACEMENT] = 0
    stretched = simulate_scene(scene)
    static = simulate_scene(create_uniform_scene(PROBE, 0), noise_db=(-15, -15))
    assert sonokine.strain(stretched.pre, stretched.post).summary["quality"] > 0.95
    assert sonokine.strain(static.pre, static.post).summary["quality"] < 0.3
