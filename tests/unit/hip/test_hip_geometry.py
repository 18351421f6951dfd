"""The fits, on the masks that a perfect network would give."""

from dataclasses import astuple, replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hip_support import create_true_segmentation, list_standard_stills
from sonokine.hip_dysplasia import coronal_plane
from sonokine.hip_dysplasia.anatomy import LATERAL, average_anatomies, fit_anatomy
from sonokine.hip_dysplasia.contours import place_contours
from sonokine.hip_dysplasia.fitting import Hyperplane, fit_hyperplane, measure_angle_deg
from sonokine.hip_dysplasia.metrics import estimate_metrics
from sonokine.hip_dysplasia.metrics_3d import estimate_metrics_3d
from sonokine.hip_dysplasia.standard_plane import assess_plane
from sonokine_training.simulation.hip_truth import HipSection, measure_volume_metrics

LARGE_AREA = 1e4
RADIUS_PX = 30


@pytest.fixture(scope="module")
def segmentation():
    return create_true_segmentation(list_standard_stills(1)[0].section)


@pytest.fixture(scope="module")
def anatomy(segmentation):
    return fit_anatomy(segmentation)


@cache
def slice_hip(yaw_deg):
    """Return a hip's shape, and the anatomy, plane and score of slices that are turned by `yaw_deg` and uneven."""
    shape = list_standard_stills(1)[0].section.shape
    pixel_mm = shape.head_radius_mm / RADIUS_PX
    rotation = Rotation.from_euler("y", yaw_deg, degrees=True).as_matrix()
    anatomies = {}
    planes = {}
    scores = {}
    for index, z in enumerate([*np.linspace(-0.8, -0.1, 6), *np.linspace(0, 0.8, 13)]):
        image_to_hip = np.eye(4)
        image_to_hip[:3] = np.column_stack([rotation / shape.head_radius_mm, rotation @ (-2.4, -1.5, z)])
        section = HipSection(shape, image_to_hip, (4 * RADIUS_PX, 6 * RADIUS_PX), pixel_mm)
        anatomies[index] = fit_anatomy(create_true_segmentation(section), RADIUS_PX)
        planes[index] = np.diag([pixel_mm, pixel_mm, z * shape.head_radius_mm])
        scores[index] = section.score_checklist()["straight_ilium"]
    return shape, anatomies, planes, scores


def measure_slices(yaw_deg=0, z_scale=1, drift=(0, 0), first_index=0, scale_sd=0):
    """Return the errors of alpha3D and FHC3D, or None if there are no values.

    `drift` is the linear and the quadratic term of a caudal error in the slices' positions, in head radii.
    """
    shape, anatomies, planes, scores = slice_hip(yaw_deg)
    planes = {index: plane * (1, 1, z_scale) for index, plane in planes.items() if index >= first_index}
    for plane in planes.values():
        plane[0, 2] = plane[2, 2] * (drift[0] + drift[1] * plane[2, 2] / shape.head_radius_mm)
    contours = place_contours(anatomies, planes, 6)
    metrics = estimate_metrics_3d(list(contours.values()), np.array([scores[index] for index in contours]), scale_sd)
    expected = measure_volume_metrics(shape)
    return metrics and np.subtract([estimate.value for estimate in metrics], astuple(expected))


def test_true_masks_give_the_true_metrics():
    errors = []
    for still in list_standard_stills(8):
        anatomy = fit_anatomy(create_true_segmentation(still.section))
        metrics = estimate_metrics(anatomy, [anatomy], plane_score=1)
        expected = still.section.measure_metrics()
        errors.append([estimate.value - getattr(expected, name) for name, estimate in metrics._asdict().items()])
    assert (np.abs(errors).mean(axis=0) < (1, 1, 1.5)).all()


def test_baseline_follows_the_whole_wing_where_it_rises_towards_the_rim():
    """The wing is level, and rises by 0.15 head radii over its last one."""
    rows, columns = np.indices((6 * RADIUS_PX, 7 * RADIUS_PX), np.float32) / RADIUS_PX
    still = list_standard_stills(1)[0]
    image_to_hip = np.eye(4)
    image_to_hip[:3] = np.column_stack([np.eye(3) / still.section.shape.head_radius_mm, (-4, -2.5, 0)])
    section = HipSection(still.section.shape, image_to_hip, rows.shape, still.section.shape.head_radius_mm / RADIUS_PX)
    level = create_true_segmentation(section)
    source_rows = RADIUS_PX * (rows - 0.15 * np.clip(4 - columns, 0, 1))
    ilium = cv2.remap(level.masks["ilium"], RADIUS_PX * columns, source_rows, cv2.INTER_LINEAR)
    anatomy = fit_anatomy(replace(level, masks=level.masks | {"ilium": ilium}))
    expected_normal = fit_anatomy(level).baseline.normal
    assert measure_angle_deg(fit_hyperplane(anatomy.wing, LATERAL).normal, expected_normal) > 3
    assert measure_angle_deg(anatomy.baseline.normal, expected_normal) < 1.5


def test_head_cut_by_the_image_edge_keeps_its_circle(segmentation, anatomy):
    column_count = 2 * round((anatomy.head.centre[0] + 0.3 * anatomy.head.radius) / 2)
    masks = {name: mask[:, :column_count] for name, mask in segmentation.masks.items()}
    heat_maps = {name: cells[:, : column_count // 2] for name, cells in segmentation.heat_maps.items()}
    head = fit_anatomy(replace(segmentation, masks=masks, heat_maps=heat_maps)).head
    assert head.radius == pytest.approx(anatomy.head.radius, abs=0.5)
    assert head.centre == pytest.approx(anatomy.head.centre, abs=0.5)


@pytest.mark.parametrize("name", ["head", "ilium"])
def test_frame_without_head_or_ilium_has_no_anatomy(segmentation, name):
    masks = segmentation.masks | {name: np.zeros_like(segmentation.masks[name])}
    assert fit_anatomy(replace(segmentation, masks=masks)) is None


@pytest.mark.parametrize(("landmark", "metric"), [("lower_limb", "alpha_deg"), ("labrum", "beta_deg")])
def test_missing_landmark_fails_its_item_and_removes_only_its_angle(segmentation, landmark, metric):
    heat_maps = segmentation.heat_maps | {landmark: np.zeros_like(segmentation.heat_maps[landmark])}
    anatomy = fit_anatomy(replace(segmentation, heat_maps=heat_maps))
    metrics = estimate_metrics(anatomy, [anatomy], plane_score=0)
    assert [name for name, estimate in metrics._asdict().items() if estimate.value is None] == [metric]
    assert landmark in assess_plane(anatomy, segmentation.scores, LARGE_AREA).failures


def test_intervals_widen_with_disagreement_and_a_poor_plane(anatomy):
    shifted = replace(anatomy, roof_line=anatomy.roof_line + np.array([[4, 0], [0, 0]]))

    def measure_width(fits, plane_score):
        return np.ptp(estimate_metrics(average_anatomies(fits), fits, plane_score).alpha_deg.interval)

    assert measure_width([anatomy], 1) + 1 < min(measure_width([anatomy, shifted], 1), measure_width([anatomy], 0))


@pytest.mark.parametrize(
    ("low_scores", "border_area", "expected"),
    [
        ((), 0, []),
        (("labrum", "straight_ilium", "standard_plane"), LARGE_AREA, ["straight_ilium", "labrum", "middle_plane"]),
        (("standard_plane",), 0, ["chondro_osseous_border"]),
        (("standard_plane",), LARGE_AREA, ["middle_plane"]),
    ],
)
def test_checklist_names_what_failed(segmentation, anatomy, low_scores, border_area, expected):
    plane = assess_plane(anatomy, segmentation.scores | dict.fromkeys(low_scores, 0.02), border_area)
    assert plane.failures == expected
    assert (plane.score < 0.5) == bool(expected)


def test_sloping_ilium_is_not_standard(segmentation, anatomy):
    normal = np.array([np.sin(np.radians(20)), -np.cos(np.radians(20))])
    sloping = replace(anatomy, baseline=Hyperplane(anatomy.baseline.point, normal))
    assert assess_plane(sloping, segmentation.scores, LARGE_AREA).failures == ["parallel_ilium"]


@pytest.mark.parametrize("z_scale", [1, -1])
def test_true_contours_give_the_true_3d_metrics_in_either_mirror_image(z_scale):
    assert (np.abs(measure_slices(z_scale=z_scale)) < (1, 2)).all()


@pytest.mark.parametrize("drift", [(0.25, 0), (0, 0.6)])
def test_caudal_drift_of_the_poses_does_not_change_the_3d_metrics(drift):
    assert measure_slices(drift=drift) == pytest.approx(measure_slices(), abs=0.2)


@pytest.mark.parametrize("z_scale", [0.75, 1.3])
def test_round_head_corrects_an_uncertain_scale(z_scale):
    def measure_error(scale_sd):
        return abs(measure_slices(z_scale=z_scale, scale_sd=scale_sd) - measure_slices())[1]

    assert measure_error(scale_sd=0.3) < 0.5 * measure_error(scale_sd=0)


def test_wing_plane_follows_the_baseline():
    _, anatomies, planes, scores = slice_hip(0)

    def measure_coverage_pct(depth_px):
        shift_px = np.array([0, depth_px])
        shifted = {
            index: replace(anatomy, baseline=anatomy.baseline._replace(point=anatomy.baseline.point + shift_px))
            for index, anatomy in anatomies.items()
        }
        frames = list(place_contours(shifted, planes, 6).values())
        return estimate_metrics_3d(frames, np.array(list(scores.values())), scale_sd=0).coverage_pct.value

    # Near the head's centre, a tenth of the radius holds 7.5 % of the volume.
    assert measure_coverage_pct(0) - measure_coverage_pct(0.1 * RADIUS_PX) == pytest.approx(7.5, abs=1)


def test_slices_that_miss_a_part_of_the_slab_give_its_whole_plane(monkeypatch):
    monkeypatch.setattr(coronal_plane, "CUE_GAINS", np.zeros(4))  # the yaw cues need both sides
    assert measure_slices(first_index=3) == pytest.approx(measure_slices(), abs=0.5)


def test_frames_in_one_plane_give_no_3d_metrics():
    assert measure_slices(z_scale=0) is None


def test_yaw_correction_reduces_the_3d_errors(monkeypatch):
    corrected_errors = measure_slices(yaw_deg=7)
    monkeypatch.setattr(coronal_plane, "CUE_GAINS", np.zeros(4))
    assert (np.abs(corrected_errors) < 0.8 * np.abs(measure_slices(yaw_deg=7))).all()
