"""The confidence, composition and warnings of a Motion."""

from dataclasses import replace

import numpy as np
import pytest

from sonokine.elastography.demodulation import Grid
from sonokine.elastography.motion import HALF_CONFIDENCE_ERROR, ROWS_PER_POINT, Motion
from sonokine.elastography.warnings import collect_warnings

GRID = Grid((512, 32), 64, 32, fft_samples=8, fft_periods=1)
SHAPE = (GRID.row_count // ROWS_PER_POINT, GRID.column_count)


def create_uniform_motion(axial_strain, lateral_strain=0.0, strain_error=0.0, lateral_strain_error=0.0):
    y, x = np.indices(SHAPE)
    ones = np.ones(SHAPE, np.float32)
    fields = [axial_strain * ROWS_PER_POINT * y, lateral_strain * x, axial_strain * ones, lateral_strain * ones]
    return Motion(
        GRID,
        np.array(fields, np.float32),
        strain_error=strain_error * ones,
        lateral_strain_error=lateral_strain_error * ones,
        correlation=0.9 * ones,
        overlap_mask=ones,
        coherence=0.9,
        matched=True,
    )


def test_composition_multiplies_stretch_ratios():
    composed = create_uniform_motion(-0.1, -0.05).compose_with(create_uniform_motion(-0.2, -0.1))
    expected = create_uniform_motion(0.9 * 0.8 - 1, 0.95 * 0.9 - 1)
    np.testing.assert_allclose(composed.fields, expected.fields, atol=1e-5)


def test_composition_adds_errors_in_quadrature_and_keeps_the_lower_coherence():
    later = replace(create_uniform_motion(-0.01, strain_error=0.004), coherence=0.4, matched=False)
    composed = create_uniform_motion(-0.01, strain_error=0.003).compose_with(later)
    np.testing.assert_allclose(composed.strain_error, 0.005, rtol=1e-5)
    assert composed.coherence == 0.4
    assert composed.quality == 0


def test_confidence_is_half_at_the_reference_error_and_zero_outside_the_overlap():
    motion = create_uniform_motion(-0.02, strain_error=0.02 * HALF_CONFIDENCE_ERROR)
    motion.overlap_mask[20:] = 0
    np.testing.assert_allclose(motion.confidence, 0.5 * motion.overlap_mask, rtol=1e-5)
    assert motion.quality == pytest.approx(0.5)


def test_composition_keeps_the_lower_correlation_of_each_point():
    first = create_uniform_motion(0, lateral_strain_error=0.003)
    later = create_uniform_motion(0, lateral_strain_error=0.004)
    first.correlation[:10] = 0.2
    later.correlation[20:] = 0.5
    composed = first.compose_with(later)
    np.testing.assert_allclose(composed.correlation[[0, 15, 25], 0], [0.2, 0.9, 0.5], rtol=1e-5)
    np.testing.assert_allclose(composed.lateral_strain_error, 0.005, rtol=1e-5)


def test_both_confidences_are_zero_without_coherent_echoes():
    motion = create_uniform_motion(-0.02, 0.01)
    motion.correlation[20:] = 0.25
    for confidence in (motion.confidence, motion.lateral_confidence):
        np.testing.assert_array_equal(confidence, motion.correlation > 0.5)


def test_min_strain_scale_keeps_the_confidence_of_a_motion_that_returned_to_zero():
    motion = create_uniform_motion(1e-5, strain_error=0.02 * HALF_CONFIDENCE_ERROR)
    assert replace(motion, min_strain_scale=0.02).quality == pytest.approx(0.5)


def test_quality_counts_lateral_strain_only_above_its_noise():
    errors = {"strain_error": 1e-4, "lateral_strain_error": 5e-4}
    assert create_uniform_motion(1e-4, 0.02, **errors).quality > 0.98
    assert create_uniform_motion(1e-4, 8e-4, **errors).quality < 0.1


@pytest.mark.parametrize(
    ("motion", "samples_per_period", "depth_axis", "expected_codes"),
    [
        (create_uniform_motion(-0.08), 3, 0, []),
        (create_uniform_motion(0), 8, 0, ["identical_frames"]),
        (create_uniform_motion(-0.01, strain_error=0.003), 8, 0, ["low_quality"]),
        (create_uniform_motion(0.09), 8, 0, ["strain_out_of_range"]),
        (create_uniform_motion(-0.01), 2.5, 0, ["carrier_period_out_of_range"]),
        (create_uniform_motion(-0.01), 25, 1, ["carrier_period_out_of_range", "frames_transposed"]),
    ],
)
def test_each_warning_has_its_own_condition(motion, samples_per_period, depth_axis, expected_codes):
    assert [warning.code for warning in collect_warnings(motion, samples_per_period, depth_axis)] == expected_codes


def test_mean_strain_ignores_regions_without_coherent_echoes():
    motion = create_uniform_motion(-0.01, 0.005)
    motion.fields[2:, :8] = 0
    motion.correlation[:8] = 0.25
    assert (motion.mean_axial_strain, motion.mean_lateral_strain) == pytest.approx((-0.01, 0.005))
