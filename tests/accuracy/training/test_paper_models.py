"""The bundled models of the two papers are served by name, and recover simulated motion."""

import numpy as np
import pytest
import torch

import sonokine
from sonokine.elastography.channels import AXIAL_STRAIN
from sonokine.inference.registry import PAPER_MODEL_DIRECTORY
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.engine.pretrained import find_pretrained_model
from sonokine_training.freehand.cohort import SimulatedCohort
from sonokine_training.freehand.fan_resampling import DEFAULT_PIVOT_MM, SLICE_STEP_DEG
from sonokine_training.networks.mpwc import MpwcNet
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from support import compute_relative_error


def test_mpwc_recovers_axial_strain_and_warns_of_its_lateral_maps():
    scene = create_inclusion_scene(PROBE, -0.015)
    pair = simulate_rf_pair(np.random.default_rng(9), PROBE, scene, RfArtifacts((-26, -20)))
    result = sonokine.strain(pair.pre, pair.post, model="mpwc++")
    assert compute_relative_error(result.axial_strain, pair.compute_ground_truth()[AXIAL_STRAIN]) < 0.07  # 0.059
    assert result.summary["warning_codes"] == ["lateral_motion_unreliable"]


def test_bundled_mpwc_weights_can_start_a_run(tmp_path):
    network = MpwcNet()
    find_pretrained_model("mpwc++", "strain", tmp_path / "tuned.pt").load_weights(network)
    assert network.is_normalized
    assert {parameter.dtype for parameter in network.parameters()} == {torch.float32}
    assert max(path.stat().st_size for path in PAPER_MODEL_DIRECTORY.iterdir()) < 8e6


@pytest.fixture(scope="module")
def unseen_volume():
    return SimulatedCohort(0).load_sweep(0)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("prevost", 0.2), ("seven-layer", 0.05), ("seven-layer-flow", 0.05)]
)  # 0.18, 0.03 and 0.04
def test_pair_network_measures_fans_of_two_speeds(unseen_volume, name, tolerance):
    options = {"pixel_mm": unseen_volume.pixel_mm, "pivot_mm": DEFAULT_PIVOT_MM, "crop": (0, 128, 0, 128)}
    strides = np.array([1, 3])
    mean_steps_deg = [
        sonokine.angles(unseen_volume.frames[::stride][:20], model=name, **options).step_deg.mean()
        for stride in strides
    ]
    assert mean_steps_deg == pytest.approx(strides * SLICE_STEP_DEG, rel=tolerance)
