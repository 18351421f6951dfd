"""`sonokine train hip`, from the user's stills and masks to a served model."""

import cv2
import numpy as np
import onnx
import pytest

from sonokine.cli import main
from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES
from sonokine.inference.cards import ModelCard
from sonokine_training.hip.custom_stills import MAX_DIAMETER_PX, CustomStills
from sonokine_training.simulation.hip_examination import simulate_hip_still
from support import expect_error, find_operators_without_cuda_kernel

ENLARGEMENT = 4
STILL = simulate_hip_still(0, 0)


@pytest.fixture
def still_directory(tmp_path):
    """A large colour still with a mask of the ilium and the head, one without a mask, and an image of no hip."""
    ilium, head, *_ = STILL.section.compute_masks()
    labels = np.where(ilium, 1, 2 * head).astype(np.uint8)
    image = np.dstack([cv2.resize(STILL.image, None, fx=ENLARGEMENT, fy=ENLARGEMENT)] * 3)
    cv2.imwrite(tmp_path / "baby-a.png", image)
    cv2.imwrite(tmp_path / "mask.png", labels.repeat(ENLARGEMENT, 0).repeat(ENLARGEMENT, 1))
    cv2.imwrite(tmp_path / "baby-b.jpg", STILL.image)
    cv2.imwrite(tmp_path / "other.png", STILL.image[:40])
    rows = ["File;Mask;Hip;Standard;Split;Labrum x;Labrum y", "baby-a.png;mask.png;;yes;;200,5;300"]
    rows += ["baby-b.jpg;;;0;validation;;", "other.png;;no;;;;"]
    (tmp_path / "manifest.csv").write_text("\n".join(rows), "utf-8-sig")
    (tmp_path / "credit.txt").write_text("from a test\n")
    return tmp_path


def test_labels_are_reduced_with_their_image(still_directory):
    hip, other = CustomStills(still_directory).splits["train"]
    scale = len(hip.image) / len(STILL.image)
    assert hip.diameter_px == pytest.approx(MAX_DIAMETER_PX)
    assert hip.has_masks.tolist() == [True, True, False, False, False]
    landmarks_px = dict(zip(LANDMARK_NAMES, hip.landmarks_px, strict=True))
    expected_centre_px = (STILL.section.locate_landmarks()[LANDMARK_NAMES.index("head_centre")] + 0.5) * scale - 0.5
    assert landmarks_px["head_centre"] == pytest.approx(expected_centre_px, abs=0.5)
    assert landmarks_px["labrum"] == pytest.approx(np.array([200.5, 300]) * scale / ENLARGEMENT, abs=0.5)
    assert np.isnan(landmarks_px["lower_limb"]).all()
    assert (hip.scores[0], other.scores[0]) == (1, 0)


@pytest.mark.parametrize("mask", [np.zeros((8, 8), np.uint8), np.full((704, 704), 255, np.uint8)])
def test_mask_of_another_size_or_with_an_unknown_label_is_refused(still_directory, mask):
    cv2.imwrite(still_directory / "mask.png", mask)
    with expect_error("invalid_mask", "stills"):
        CustomStills(still_directory)


def test_training_on_custom_stills_continues_the_bundled_model(still_directory, tmp_path):
    output_directory = tmp_path / "model"
    argv = ["train", "hip", "--stills", str(still_directory), "--out", str(output_directory), "--steps", "2"]
    assert main([*argv, "--batch-size", "6", "--workers", "0", "--device", "cpu"]) == 0
    card = ModelCard.read_file(output_directory / "own-hip.card.json")
    assert card.command.endswith("--batch-size 6 --from hip --stills DIR")
    assert "2 labelled stills (from a test)" in card.data
    assert "baby" not in card.model_dump_json()
    assert "held_out_hip_accuracy_pct" in card.figures
    assert not find_operators_without_cuda_kernel(onnx.load(output_directory / "own-hip.onnx"))
