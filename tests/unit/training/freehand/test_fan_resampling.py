"""A resampled slice shows the part of the volume at which its pose points."""

import numpy as np
import pytest

from sonokine.core.sweep import Sweep
from sonokine_training.freehand.fan_resampling import resample_fan, slice_cartesian
from sonokine_training.freehand.protocol import compute_true_angles
from support import expect_error

SLICE_ANGLES_DEG = (np.arange(128) - 63.5) * 0.235


def create_ramp_volume(**metadata):
    """Return a volume whose grey level is its slice index."""
    return Sweep(np.broadcast_to(np.arange(240, dtype=np.uint8)[:, None, None], (240, 64, 64)), "ramp", **metadata)


def test_slices_of_cartesian_volume_lie_at_their_poses():
    fan = slice_cartesian(create_ramp_volume(pixel_mm=(0.625, 0.6), slice_mm=0.3), pivot_mm=-81)
    assert fan.frames.shape == (128, 128, 128)
    np.testing.assert_allclose(np.diff(compute_true_angles(fan)), 0.235)
    expected_mm = (81 + 20) * np.sin(np.radians(SLICE_ANGLES_DEG))
    np.testing.assert_allclose((fan.frames[:, 64, 64] - 119.5) * 0.3, expected_mm, atol=0.25)


def test_fan_is_resampled_about_its_middle():
    fan = resample_fan(create_ramp_volume(pixel_mm=(0.625, 0.6)), span_deg=40, pivot_mm=-81)
    np.testing.assert_allclose(fan.frames[:, 64, 64], 119.5 + SLICE_ANGLES_DEG * 239 / 40, atol=0.5)
    assert fan.pixel_mm == pytest.approx((0.3125, 0.3))


def test_unusable_geometry_is_refused():
    with expect_error("missing_scale", field="pixel_mm"):
        resample_fan(create_ramp_volume(), span_deg=5, pivot_mm=-81)
    with expect_error("missing_slice_spacing", field="slice_mm"):
        slice_cartesian(create_ramp_volume(pixel_mm=(1, 1)), pivot_mm=-81)
    with expect_error("volume_span_too_small", match="3.7°"):
        resample_fan(create_ramp_volume(pixel_mm=(1, 1)), span_deg=3.7, pivot_mm=-81)
