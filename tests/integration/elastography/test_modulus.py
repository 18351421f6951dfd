"""The options, replies and refusals of the modulus job."""

import io

import numpy as np
import pytest
from PIL import Image

import sonokine
from support import encode_npy, expect_error

GEOMETRY = {"sampling_mhz": 30, "pitch_mm": 0.2}


def test_background_sets_the_scale(compressed_pair):
    windows = {"background": (440, 580, 54, 74), "target": (100, 300, 10, 50)}  # the stiff inclusion is the reference
    result = sonokine.modulus(compressed_pair.pre, compressed_pair.post, background_kpa=30, **windows, **GEOMETRY)
    assert result.relative_modulus.shape == result.confidence.shape == compressed_pair.pre.shape
    assert np.median(result.relative_modulus[440:580, 54:74]) == pytest.approx(1)
    np.testing.assert_allclose(result.modulus_kpa, 30 * result.relative_modulus)
    assert result.summary["modulus_ratio"] == pytest.approx(1 / 3, rel=0.1)
    assert "background_kpa=30" in result.summary["assumptions"][-1]
    assert result.warnings == []


def test_http_image_is_drawn_on_a_modulus_scale(http_client, compressed_pair):
    files = {"pre": encode_npy(compressed_pair.pre), "post": encode_npy(compressed_pair.post)}
    response = http_client.post("/v1/modulus", files=files, data=GEOMETRY | {"format": "png"})
    pixels = np.asarray(Image.open(io.BytesIO(response.content)), int)
    is_yellow = pixels[..., 0] - pixels[..., 2] > 150  # the top of the scale: the inclusion, which is 8 % of the map
    assert 0.01 < is_yellow.mean() < 0.04


def test_missing_geometry_is_rejected(compressed_pair):
    with expect_error("geometry_required", field="pitch_mm", status=422):
        sonokine.modulus(compressed_pair.pre, compressed_pair.post, sampling_mhz=30)


def test_identical_frames_are_rejected(compressed_pair):
    with expect_error("no_compression", status=422):
        sonokine.modulus(compressed_pair.pre, compressed_pair.pre.copy(), **GEOMETRY)


def test_noise_alone_has_a_warning_and_low_confidence(compressed_pair):
    rf = compressed_pair.pre[:512, :64]
    noisy_rf = rf + np.random.default_rng(0).normal(0, 0.2 * rf.std(), rf.shape)
    result = sonokine.modulus(rf, noisy_rf, **GEOMETRY)
    assert "low_quality" in result.warning_codes
    assert np.isfinite(result.relative_modulus).all()
    assert result.confidence.mean() < 0.3
