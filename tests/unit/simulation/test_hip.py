import math
from dataclasses import replace

import numpy as np
import pytest

from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, MASK_NAMES
from sonokine_training.simulation.hip_examination import simulate_hip_still, simulate_hip_sweep
from sonokine_training.simulation.hip_shape import sample_hip_shape
from sonokine_training.simulation.hip_truth import HipSection, measure_standard_metrics, measure_volume_metrics

SHAPES = [sample_hip_shape(np.random.default_rng(seed)) for seed in range(150)]
PIXEL_MM = 0.1


def create_section(shape, elevation=0.0, roll_deg=0.0):
    """Return a 50 mm image with the rim at its centre, `elevation` head radii in front of the standard plane."""
    cosine = math.cos(math.radians(roll_deg))
    sine = math.sin(math.radians(roll_deg))
    image_to_hip = np.eye(4)
    image_to_hip[:3, :3] = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]) / shape.head_radius_mm
    image_to_hip[:3, 3] = image_to_hip[:3, :3] @ (-25, -25, 0) + (0, 0, elevation)
    return HipSection(shape, image_to_hip, (500, 500), PIXEL_MM)


def get_mask(section, name):
    return section.compute_masks()[MASK_NAMES.index(name)]


def test_hips_range_from_normal_to_decentred_with_coverage_that_follows_alpha():
    metrics = [measure_standard_metrics(shape) for shape in SHAPES]
    alpha_deg, beta_deg, coverage_pct = np.transpose([(m.alpha_deg, m.beta_deg, m.coverage_pct) for m in metrics])
    assert alpha_deg.min() < 36
    assert alpha_deg.max() > 74
    assert np.corrcoef(alpha_deg, coverage_pct)[0, 1] == pytest.approx(0.85, abs=0.06)
    is_decentred = np.array([shape.is_decentred for shape in SHAPES])
    assert np.percentile(beta_deg[is_decentred], 10) > 77  # Graf's limit for a centred hip
    assert np.median(beta_deg[alpha_deg > 60]) < 70


@pytest.mark.parametrize("shape", SHAPES[:3])
def test_metrics_agree_with_lines_drawn_on_the_masks(shape):
    section = create_section(shape, roll_deg=-5)
    radius_px = shape.head_radius_mm / PIXEL_MM
    columns = np.arange(250 - round(1.7 * radius_px), 250 - round(0.45 * radius_px))
    slope, intercept = np.polyfit(columns, get_mask(section, "ilium")[:, columns].argmax(0), 1)
    landmarks = dict(zip(LANDMARK_NAMES, section.locate_landmarks(), strict=True))
    roof_x, roof_y = landmarks["lower_limb"] - landmarks["turning_point"]
    head_rows, head_columns = np.nonzero(get_mask(section, "head"))
    covered_px = head_rows.max() - (slope * head_columns.mean() + intercept)

    metrics = section.measure_metrics()
    assert metrics.alpha_deg == pytest.approx(math.degrees(math.atan2(roof_y, roof_x) - math.atan(slope)), abs=0.7)
    assert metrics.coverage_pct == pytest.approx(max(0, 100 * covered_px / np.ptp(head_rows)), abs=1)


def test_volume_metrics_of_a_hip_without_curvature_equal_their_analytic_values():
    ilium = replace(SHAPES[0].ilium, roof_angle_rad=math.radians(55), roof_concavity=0, socket_curvature=(0, 0))
    ilium = replace(ilium, wing_twist=0, wing_curvature=0, flare=0, ripple=(0, 1, 0))
    metrics = measure_volume_metrics(replace(SHAPES[0], ilium=ilium, head_centre=(1.3, -0.2, 0)))
    assert metrics.alpha_deg == pytest.approx(55, abs=0.1)
    assert metrics.coverage_pct == pytest.approx(35.2, abs=0.1)  # a cap of 40 % of the diameter


@pytest.mark.parametrize("shape", SHAPES[:3])
def test_off_the_standard_plane_the_ilium_slopes_and_the_lower_limb_is_lost(shape):
    front, middle, back = (create_section(shape, elevation) for elevation in (0.6, 0, -0.6))
    assert front.measure_metrics().alpha_deg < middle.measure_metrics().alpha_deg - 4
    assert front.plane_offset_mm == pytest.approx(0.6 * shape.head_radius_mm)
    assert middle.score_checklist()["lower_limb"] == middle.score_checklist()["straight_ilium"] == 1
    for section in (front, back):
        assert section.score_checklist()["lower_limb"] == section.score_checklist()["straight_ilium"] == 0
    assert not create_section(shape, roll_deg=20).is_standard


def compute_bone_contrast(image, section):
    return image[get_mask(section, "ilium")].mean() - image[get_mask(section, "head")].mean()


def test_masks_lie_on_the_echoes_of_a_still():
    stills = [simulate_hip_still(0, index) for index in range(8)]
    assert min(compute_bone_contrast(s.image, s.section) for s in stills if s.section.is_standard) > 40


def test_repeated_fans_show_one_hip_and_cross_its_standard_plane():
    first, second = (simulate_hip_sweep(0, 0, placement, frame_count=12) for placement in range(2))
    assert first.metrics_3d == second.metrics_3d
    assert not np.allclose(first.sweep.poses, second.sweep.poses, atol=0.1)
    offsets_mm = [section.plane_offset_mm for section in first.sections]
    assert min(offsets_mm) < -3 < 3 < max(offsets_mm)
    for index in (3, 8):
        assert compute_bone_contrast(first.sweep.frames[index], first.sections[index]) > 30
