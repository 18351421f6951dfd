import numpy as np
import pytest
import torch

from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, MASK_NAMES, SCORE_NAMES
from sonokine.hip_dysplasia.preprocessing import undo_orientation
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.hip.augmentation import create_views
from sonokine_training.hip.loss import compute_hip_loss, create_heat_maps
from sonokine_training.hip.samples import LabelledStill, create_scores
from sonokine_training.networks.hip import HipNetwork, HipOutputs

HEAD = MASK_NAMES.index("head")
LOWER_LIMB = LANDMARK_NAMES.index("lower_limb")
HEAD_CENTRE = LANDMARK_NAMES.index("head_centre")


@pytest.fixture(scope="module")
def views():
    """Views of a standard still whose head is a white disc, to the right of and above the joint's centre."""
    rows, columns = np.indices((160, 160))
    masks = np.zeros((len(MASK_NAMES), 160, 160), bool)
    masks[HEAD] = np.hypot(columns - 95, rows - 75) < 25
    still = LabelledStill(
        image=200 * masks[HEAD].astype(np.uint8),
        masks=masks,
        has_masks=np.ones(len(MASK_NAMES), bool),
        landmarks_px=np.array([[70, 80], [80, 140], [75, 60], [95, 75]], float),
        scores=create_scores(hip=1, standard_plane=1, straight_ilium=1, lower_limb=1, labrum=1),
        plane_offset=np.array(0.1),
        centre_px=np.array([80.0, 80.0]),
        diameter_px=np.array(50.0),
    )
    return create_views(np.random.default_rng(0), [still] * 120, 96)


def test_image_mask_and_landmark_move_together(views):
    heads = views["masks"][:, HEAD]
    is_whole = (heads.sum((1, 2)) > 400) & (heads[:, [0, -1]].max((1, 2)) + heads[:, :, [0, -1]].max((1, 2)) == 0)
    indices = np.flatnonzero(is_whole & (views["orientation"] == 0))
    centroids_px = np.array([np.argwhere(heads[index] > 0.5).mean(0)[::-1] for index in indices])
    assert np.median(np.abs(centroids_px - views["landmarks_px"][indices, HEAD_CENTRE])) < 0.3
    correlations = [np.corrcoef(heads[index].flat, views["image"][index].flat)[0, 1] for index in indices]
    assert np.median(correlations) > 0.93


def test_turned_view_is_labelled_with_the_orientation_that_serving_undoes(views):
    indices = np.flatnonzero(views["orientation"] > 0)
    images = [undo_orientation(views["image"][index, 0], int(views["orientation"][index])) for index in indices]
    correlations = [
        np.corrcoef(*map(np.ravel, pair))[0, 1] for pair in zip(images, views["masks"][indices, HEAD], strict=True)
    ]
    assert np.median(correlations) > 0.9
    assert not views["has_masks"][indices].any()


def test_view_that_cuts_off_the_lower_limb_is_not_standard(views):
    is_lost = views["landmarks_px"][:, LOWER_LIMB, 0] < -100
    is_standard = views["scores"][:, SCORE_NAMES.index("standard_plane")] == 1
    assert is_lost.any()
    assert is_standard.any()
    assert not (is_lost & is_standard).any()


def test_heat_map_is_centred_on_its_landmark():
    heat_map = create_heat_maps(torch.tensor([[[20.5, 12.5]]]), torch.Size((16, 24)))[0, 0]
    assert heat_map[6, 10] == 1


def test_unknown_labels_give_no_gradient(views):
    targets = to_tensors({name: values[:2] for name, values in views.items()}, torch.device("cpu"))
    for name in ("landmarks_px", "scores", "orientation", "plane_offset"):
        targets[name] = torch.full_like(targets[name], torch.nan)
    targets["has_masks"] = torch.eye(len(MASK_NAMES))[[HEAD, HEAD]]
    logits = HipOutputs(*(values.detach().requires_grad_() for values in HipNetwork().compute_logits(targets["image"])))
    compute_hip_loss(logits, targets).backward()
    assert [bool(values.grad.any()) for values in logits] == [True, False, False, False, False]
    assert logits.masks.grad.abs().sum((0, 2, 3)).nonzero().tolist() == [[HEAD]]
