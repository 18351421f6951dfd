"""A B-mode scanner's beam geometry and post-processing."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.pixel_grid import create_pixel_grid
from sonokine_training.simulation.postprocessing import convert_power_to_grey, encode_frame
from sonokine_training.simulation.scanner import sample_scanner


def test_beam_is_root_two_times_as_thick_one_focal_zone_from_the_focus():
    range_mm = SCANNER.focus_mm + np.array([0, SCANNER.focal_zone_mm])
    assert SCANNER.compute_thickness_mm(range_mm) == pytest.approx(SCANNER.thickness_mm * np.sqrt([1, 2]))


def test_tilt_lever_at_the_focus_is_twice_the_wavenumber_times_sigma_squared():
    wavenumber = 2 * np.pi * SCANNER.centre_mhz / 1.54
    sigma_mm = SCANNER.thickness_mm / np.sqrt(8 * np.log(2))
    assert SCANNER.compute_tilt_lever_mm(np.array(SCANNER.focus_mm)) == pytest.approx(
        2 * wavenumber * sigma_mm**2, rel=2e-4
    )


def test_convex_field_of_view_has_the_area_of_an_annular_sector():
    scanner = replace(SCANNER, shape=(200, 240), pixel_mm=0.75, radius_mm=50, half_angle_rad=0.45)
    grid = create_pixel_grid(scanner)
    area_mm2 = scanner.compute_field_of_view(grid.x_mm, grid.y_mm).sum() * scanner.pixel_mm**2
    outer_radius_mm = 150 + 50 * np.cos(0.45)
    assert area_mm2 == pytest.approx(0.45 * (outer_radius_mm**2 - 50**2), rel=0.002)


@given(st.integers(0, 9999), st.booleans())
def test_random_scanners_resolve_their_speckle(seed, convex):
    scanner = sample_scanner(np.random.default_rng(seed), convex)
    assert scanner.is_convex == convex
    assert scanner.pixel_mm < min(scanner.axial_mm, scanner.lateral_mm)


def test_log_compression_spreads_the_dynamic_range_from_black_to_white():
    level_db = np.array([[-60, -11, 0, 11, 60]], np.float32)
    grey = convert_power_to_grey(SCANNER, 10 ** (level_db / 10), previous_grey=None)
    np.testing.assert_allclose(grey, [[0, 0.2, 0.4, 0.6, 1]], atol=1e-5)


def test_persistence_is_the_weight_of_the_previous_frame():
    power = np.ones((4, 4), np.float32)
    grey = convert_power_to_grey(replace(SCANNER, persistence=0.25), power, previous_grey=np.ones((4, 4)))
    np.testing.assert_allclose(grey, 0.75 * SCANNER.tissue_grey + 0.25, rtol=1e-6)


def test_codec_repeats_only_the_blocks_that_change_less_than_its_threshold():
    scanner = replace(SCANNER, gamma=1, codec_skip_threshold=1.5)
    grey_levels = np.tile(np.repeat([101, 102], 4), (4, 1))
    frame = encode_frame(scanner, grey_levels / 255, previous_frame=np.full((4, 8), 100, np.uint8))
    np.testing.assert_array_equal(frame, np.tile(np.repeat([100, 102], 4), (4, 1)))
