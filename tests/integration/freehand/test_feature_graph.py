"""The graph with which CUDA computes a sweep's features. It runs on the CPU here."""

import numpy as np
import onnx
import pytest

from freehand_support import FRAME_SIZE_MM, create_speckle_volume
from sonokine.core.settings import Settings
from sonokine.freehand.feature_graph import FEATURE_GRAPH_PATH, WINDOW_FRAME_COUNT, extract_features
from sonokine.inference.session import Graph
from sonokine_training.freehand.feature_export import export_feature_graph
from support import find_operators_without_cuda_kernel


@pytest.mark.parametrize("is_bundled", [True, False])
def test_graph_agrees_with_opencv_across_windows(tmp_path, is_bundled):
    """If only the bundled graph fails, export it again."""
    path = FEATURE_GRAPH_PATH if is_bundled else tmp_path / "features.onnx"
    if not is_bundled:
        export_feature_graph(path)
    slices = create_speckle_volume()
    frames = [np.roll(slices[index], index // 4, axis=1) for index in range(WINDOW_FRAME_COUNT + 3)]
    moving = np.ones(frames[0].shape, bool)
    moving[:30, :30] = False

    responses, features, motion = extract_features(frames, moving, FRAME_SIZE_MM, Graph(path, Settings(device="cpu")))
    expected_responses, expected_features, expected_motion = extract_features(frames, moving, FRAME_SIZE_MM, None)
    np.testing.assert_allclose(motion, expected_motion, atol=1e-5)
    for name, expected in expected_features.items():
        assert np.abs(features[name] - expected).mean() < 1e-4, name
    for response, expected in zip(responses.filtered, expected_responses.filtered, strict=True):
        assert np.abs(response - expected).mean() < 1e-3


def test_graph_needs_only_cuda_kernels():
    assert find_operators_without_cuda_kernel(onnx.load(FEATURE_GRAPH_PATH)) == set()
