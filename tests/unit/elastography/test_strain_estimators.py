"""Each estimator's inputs and outputs, with a stub in place of the ONNX model."""

from types import SimpleNamespace

import numpy as np
import pytest

from elastography_support import create_band_limited_rf
from sonokine.core import limits
from sonokine.elastography import channels
from sonokine.elastography.demodulation import BandSpectrum, Grid, standardize_rf
from sonokine.elastography.estimation import estimate_motion
from sonokine.elastography.estimators import ESTIMATORS
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.network_inputs import STRAIN_FLOOR
from support import expect_error

SHIFT_SAMPLES = 16  # two carrier periods


@pytest.fixture(scope="module")
def frames():
    rf = standardize_rf(create_band_limited_rf(shape=(600, 50)))
    grid = Grid.from_rf(rf)
    shifted = np.roll(rf, SHIFT_SAMPLES, axis=0)
    return [PreparedFrame(frame, BandSpectrum.from_rf(frame, grid), "frame") for frame in (rf, shifted)]


def create_stub_model(arch, compute_outputs):
    def run_model(inputs):
        assert inputs.keys() == ESTIMATORS[arch].input_names
        return compute_outputs(inputs)

    return SimpleNamespace(card=SimpleNamespace(arch=arch, name="stub"), compute_outputs=run_model)


def compute_default_outputs(inputs):
    """Return the initial displacement unchanged, with a strain of -2 % and a relative error of 0.1."""
    displacement = inputs["start"].repeat(2, axis=2).repeat(2, axis=3)
    ones = np.ones_like(inputs["start"][:, :1])
    fields = np.concatenate([displacement, np.full_like(displacement, -0.02)], 1)
    return {"fields": fields, "log_error": np.log(0.1 * ones), "coherence": 0.8 * ones, "overlap": ones}


def compute_mpwc_outputs(inputs):
    displacement = np.zeros((2, 2, *inputs["frames"].shape[-2:]), np.float32)
    displacement[:, channels.AXIAL_DISPLACEMENT] = np.reshape([SHIFT_SAMPLES, -SHIFT_SAMPLES], (2, 1, 1))
    return {"displacement": displacement[inputs["directions"]]}


@pytest.mark.parametrize(
    ("arch", "compute_outputs"), [("default", compute_default_outputs), ("mpwc++", compute_mpwc_outputs)]
)
def test_estimator_returns_the_forward_and_then_the_backward_motion(frames, arch, compute_outputs):
    model = create_stub_model(arch, compute_outputs)
    motions = estimate_motion(*frames, model, backward=True)
    shifts = [np.median(motion.axial_displacement) * motion.grid.samples_per_row for motion in motions]
    assert shifts == pytest.approx([SHIFT_SAMPLES, -SHIFT_SAMPLES], abs=0.3)
    assert all(motion.matched for motion in motions)
    [forward] = estimate_motion(*frames, model)
    np.testing.assert_array_equal(forward.fields, motions[0].fields)


def test_default_estimator_scales_the_error_by_the_mean_strain(frames):
    [motion] = estimate_motion(*frames, create_stub_model("default", compute_default_outputs))
    np.testing.assert_allclose(motion.strain_error, 0.1 * (0.02 + STRAIN_FLOOR), rtol=1e-5)
    assert motion.coherence == pytest.approx(0.8)


def test_mpwc_size_limit_is_halved_by_backward(frames, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MPWC_SAMPLES", frames[0].rf.size)
    model = create_stub_model("mpwc++", compute_mpwc_outputs)
    estimate_motion(*frames, model)
    with expect_error("frame_too_large_for_model", field="model", status=413):
        estimate_motion(*frames, model, backward=True)
