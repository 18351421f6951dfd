"""Distinguishing noise from probe motion."""

import numpy as np
import pytest

from freehand_support import create_speckle_sweep, create_speckle_volume
from sonokine.freehand.stationary_detection import is_probe_stationary


@pytest.mark.parametrize("noise_sd", [0, 4, 20])
def test_one_image_with_noise_is_stationary(noise_sd):
    image = create_speckle_volume()[0]
    frames = image + np.random.default_rng(0).normal(0, noise_sd, (20, *image.shape))
    assert is_probe_stationary(frames.round().clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("frame_count", [2, 20])
def test_decorrelating_speckle_is_not_stationary(frame_count):
    assert not is_probe_stationary(create_speckle_sweep(frame_count))


def test_unrelated_images_are_not_stationary():
    assert not is_probe_stationary(create_speckle_volume()[::20])
