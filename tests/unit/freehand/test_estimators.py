"""The estimator table, and the pairwise estimator through the pipeline, with a stub in place of a model."""

from types import SimpleNamespace

import numpy as np
import pytest

from freehand_support import create_measurements, create_speckle_sweep
from sonokine.core.geometry import create_fan_steps
from sonokine.core.parameters.sweep import AnglesOptions, CalibrateOptions
from sonokine.core.profile import Profile
from sonokine.core.sweep import Sweep
from sonokine.freehand.estimators import ESTIMATORS, SweepEstimator
from sonokine.freehand.pipeline import calibrate_probe, compute_trajectory
from sonokine.inference.cards import FanGeometry
from support import PIXEL_MM, ROOT, expect_error


class StubModel:
    """Predicts `step_deg` for every pair, and records its inputs."""

    def __init__(self, arch="prevost", step_deg=0.5):
        self.card = SimpleNamespace(
            name="stub",
            arch=arch,
            geometry=FanGeometry(pivot_mm=-80, depth_mm=40, width_mm=38),
            figures={"final_drift_mean_pct": -10, "final_drift_sd_pct": 0},
        )
        self.identity = {"name": "stub"}
        self.step_deg = step_deg
        self.inputs = []

    def compute_outputs(self, inputs):
        self.inputs.append(inputs)
        return {"step_deg": np.full(len(inputs["pairs"]), self.step_deg)}


def run_pipeline(model, frames=None, profile=None, **options):
    sweep = Sweep(create_speckle_sweep(21) if frames is None else frames, "sweep", pixel_mm=(PIXEL_MM, PIXEL_MM))
    trajectory, _ = compute_trajectory(sweep, AnglesOptions.parse_fields(options), profile, model)
    return trajectory


def test_new_architecture_needs_only_an_estimator(monkeypatch):
    class OscillatingEstimator(SweepEstimator):
        input_names = frozenset()

        def measure_steps(self, scan, frame_indices, options, calibration, model):
            return create_measurements(create_fan_steps(np.radians([1, 1, -1]), 0, scan.depth_mm))

    monkeypatch.setitem(ESTIMATORS, "oscillating", OscillatingEstimator())
    trajectory = run_pipeline(StubModel("oscillating"), create_speckle_sweep()[[0, 1, 1, 2, 3]], extent_deg=10)
    np.testing.assert_allclose(trajectory.angle_deg, [0, 5, 5, 10, 5], atol=1e-3)
    assert trajectory.warning_codes == ["direction_reversal"]
    assert "frame 3." in trajectory.warnings[0]


@pytest.mark.parametrize(("arch", "channel_count"), [("prevost", 2), ("seven-layer", 2), ("seven-layer-flow", 4)])
def test_pairwise_model_receives_its_declared_inputs_and_sets_the_extent(arch, channel_count):
    model = StubModel(arch)
    trajectory = run_pipeline(model, pivot_mm=-80)
    assert all(inputs.keys() == ESTIMATORS[arch].input_names for inputs in model.inputs)
    assert np.concatenate([inputs["pairs"] for inputs in model.inputs]).shape == (20, channel_count, 128, 128)
    assert trajectory.extent_deg == pytest.approx(10)
    assert trajectory.extent_interval_deg == pytest.approx((8.45, 11.55), abs=0.02)  # the card's 10 %, and tissue
    assert trajectory.warning_codes == []


def test_pairwise_angle_is_inversely_proportional_to_the_lever():
    assert run_pipeline(StubModel(), pivot_mm=0).extent_deg == pytest.approx(10 * 100 / 20)


def test_pairwise_step_near_the_training_limit_has_low_confidence():
    assert run_pipeline(StubModel(step_deg=3.3), pivot_mm=-80).warning_codes == ["low_confidence_steps"]


def test_pairwise_model_needs_a_pivot_and_its_training_geometry():
    with expect_error("missing_pivot", field="pivot_mm"):
        run_pipeline(StubModel())
    with expect_error("model_geometry_mismatch", field="model"):
        run_pipeline(StubModel(), pivot_mm=0, pixel_mm=0.3)


def test_pairwise_model_rejects_profiles_and_calibration():
    profile = Profile.model_validate_json((ROOT / "tests/stored/profile-1.json").read_bytes())
    with expect_error("profile_not_supported", field="profile"):
        run_pipeline(StubModel(), profile=profile, pivot_mm=0)
    with expect_error("profile_not_supported", field="model"):
        calibrate_probe(
            Sweep(create_speckle_sweep(), "sweep"), CalibrateOptions.parse_fields({"extent_deg": 20}), StubModel()
        )
