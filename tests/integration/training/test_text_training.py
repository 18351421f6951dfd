"""`sonokine train text`, and the bundled result."""

import numpy as np

from sonokine.cli import main
from sonokine.freehand.text_network import INPUT_NAME, TEXT_GRAPH_PATH, compute_text_features
from sonokine.inference.cards import ModelCard, compute_sha256
from sonokine.inference.session import open_session
from sonokine_training.text.overlays import draw_text_lines


def test_trained_graph_gives_a_probability_for_each_cell(tmp_path):
    assert main(["train", "text", "--out", str(tmp_path), "--steps", "2", "--workers", "0", "--device", "cpu"]) == 0
    features = compute_text_features(np.random.default_rng(0).integers(256, size=(40, 136)))
    [probabilities] = open_session(tmp_path / "own-text.onnx", 1, cuda=False).run(None, {INPUT_NAME: features[None]})
    assert probabilities.shape == (1, 1, 5, 17)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


def test_boxes_enclose_the_drawn_text():
    background = np.full((96, 96), 100, np.float32)
    for seed in range(30):
        image, boxes = draw_text_lines(np.random.default_rng(seed), background, line_count=1)
        change = np.abs(image - background)
        assert boxes.any() == change.any()
        assert boxes[change > change.max() / 2].all()


def test_bundled_graph_is_the_one_that_its_card_describes():
    assert ModelCard.read_file(TEXT_GRAPH_PATH.with_suffix(".card.json")).sha256 == compute_sha256(TEXT_GRAPH_PATH)
