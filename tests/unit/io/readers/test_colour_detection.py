"""Doppler colour, told from tints and chroma noise."""

import numpy as np
import pytest

from sonokine.core.parameters.sweep import SweepOptions
from sonokine.core.uploads import Upload
from sonokine.io.readers.sweep import read_sweep
from writers import SWEEP_FRAMES, encode_image

TINTS = {"grey": (1, 1, 1), "sepia": (1, 0.8, 0.55), "blue": (0.45, 0.7, 1), "gold": (1, 0.75, 0.2)}


def create_tinted_frames(tint_name):
    frames = SWEEP_FRAMES[:4, ..., None] * np.array(TINTS[tint_name], float)
    frames += np.random.default_rng(0).normal(0, 4, frames.shape)
    frames[:, :8] = 255  # A white banner.
    return frames.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("tint_name", TINTS)
def test_tint_and_chroma_noise_are_not_colour(tint_name):
    assert read_sweep([Upload("scan", create_tinted_frames(tint_name))], SweepOptions()).colour_mask is None


@pytest.mark.parametrize("tint_name", ["grey", "sepia", "blue"])
def test_doppler_in_any_frame_is_colour(tint_name):
    frames = create_tinted_frames(tint_name)
    frames[0, 40:60, 20:50] = (200, 20, 0)
    frames[2, 60:80, 20:50] = (0, 40, 220)
    expected = np.zeros(frames.shape[1:3], bool)
    expected[40:80, 20:50] = True
    images = [Upload(f"{index}.png", encode_image(frame, "PNG")) for index, frame in enumerate(frames)]
    for uploads in ([Upload("scan", frames)], [Upload("scan", frames / 255)], images):
        np.testing.assert_array_equal(read_sweep(uploads, SweepOptions()).colour_mask, expected)
