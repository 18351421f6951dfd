"""`sonokine evaluate` compares every model, and writes a table, a figure and a JSON report."""

import hashlib
import json

import numpy as np
import pytest
import SimpleITK
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from sonokine.cli import main
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine_training.demo_data import simulate_hip_fan
from sonokine_training.freehand.cohort import CustomCohort
from sonokine_training.freehand.protocol import compute_true_angles
from support import EXAMPLE_DIRECTORY

CONSTANT_STEP_DEG = 0.47


@pytest.fixture(scope="module")
def fan_directory(tmp_path_factory):
    """Three subjects' 5° fans in three formats, which serve both as volumes and as tracked sweeps."""
    directory = tmp_path_factory.mktemp("fans")
    rows = ["file,subject,geometry,span_deg,pivot_mm,poses"]
    for subject, suffix in enumerate(("nrrd", "nii.gz", "mha")):
        sweep = simulate_hip_fan(subject, np.full(20, 0.25), pivot_mm=-81)
        image = SimpleITK.GetImageFromArray(sweep.frames)
        image.SetSpacing((0.25, 0.25, 1))
        SimpleITK.WriteImage(image, str(directory / f"{subject}.{suffix}"))
        np.save(directory / f"{subject}.npy", sweep.poses)
        rows.append(f"{subject}.{suffix},baby {subject},fan,5,-81,{subject}.npy")
    (directory / "manifest.csv").write_text("\n".join(rows))
    return directory


def save_constant_pair_model(directory, arch, channel_count):
    """Save a model named `arch` that predicts CONSTANT_STEP_DEG for every pair."""
    step = numpy_helper.from_array(np.array([CONSTANT_STEP_DEG], np.float32))
    nodes = [
        helper.make_node("Shape", ["pairs"], ["pair_count"], end=1),
        helper.make_node("ConstantOfShape", ["pair_count"], ["step_deg"], value=step),
    ]
    pairs = helper.make_tensor_value_info("pairs", TensorProto.FLOAT, ["pair", channel_count, 128, 128])
    steps = helper.make_tensor_value_info("step_deg", TensorProto.FLOAT, ["pair"])
    graph = helper.make_graph(nodes, arch, [pairs], [steps])
    data = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()
    card = json.loads((BUNDLED_MODEL_DIRECTORY / "angles.card.json").read_text())
    card |= {"name": arch, "arch": arch, "sha256": hashlib.sha256(data).hexdigest()}
    card["geometry"] = {"pivot_mm": -81, "depth_mm": 40, "width_mm": 38}
    (directory / f"{arch}.onnx").write_bytes(data)
    (directory / f"{arch}.card.json").write_text(json.dumps(card))


def count_colours(path):
    with Image.open(path) as image:
        return len(image.getcolors(image.width * image.height))


@pytest.mark.parametrize("index", range(3))
def test_tracked_sweeps_keep_their_angles(fan_directory, index):
    sweep = CustomCohort(fan_directory, volumes=False, seed=0).load_sweep(index)
    np.testing.assert_allclose(compute_true_angles(sweep), np.arange(21) * 0.25, atol=1e-6)


def test_evaluate_angles_compares_every_sweep_model(fan_directory, tmp_path, capsys):
    channel_counts = {"prevost": 2, "seven-layer": 2, "seven-layer-flow": 4}
    for arch, channel_count in channel_counts.items():
        save_constant_pair_model(tmp_path, arch, channel_count)
    argv = ["evaluate", "angles", "--models", str(tmp_path), "--volumes", str(fan_directory), "--out", str(tmp_path)]
    assert main(argv) == 0
    metrics = json.loads((tmp_path / "figures.json").read_text())["models"]
    assert set(metrics) == {*channel_counts, "angles, blind", "angles, calibrated"}
    assert metrics["angles, calibrated"]["final_drift_sd_pct"] < 10  # measured: 7.6
    # The constant is twice the true step at stride 1, and exact at stride 2.
    expected_error_deg = np.abs(0.235 * np.arange(1, 13) - CONSTANT_STEP_DEG).mean()
    for arch in channel_counts:
        assert metrics[arch]["mean_prediction_error_deg"] == pytest.approx(expected_error_deg, abs=1e-3)
        assert (metrics[arch]["final_drift_mean_pct"], metrics[arch]["final_drift_sd_pct"]) == (50, 50)
    assert "| prevost | 1.10° | 50.0 ± 50.0 % |" in capsys.readouterr().out
    assert count_colours(tmp_path / "figure2.png") > 500


def test_evaluate_strain_compares_model_with_overwind(tmp_path, capsys):
    sample_count, line_count = np.load(EXAMPLE_DIRECTORY / "pre.npy").shape
    depth_range = f"{sample_count // 2 - 40},{sample_count // 2 + 40}"
    target = f"{depth_range},{line_count // 2 - 7},{line_count // 2 + 7}"
    background = f"{depth_range},6,20"
    argv = [
        "evaluate",
        "strain",
        str(EXAMPLE_DIRECTORY / "pre.npy"),
        str(EXAMPLE_DIRECTORY / "post.npy"),
        "--out",
        str(tmp_path),
    ]
    assert main(argv) == 1
    assert "--target" in capsys.readouterr().err
    assert main([*argv, "--target", target, "--background", background]) == 0
    assert "| OVERWIND |" in capsys.readouterr().out
    methods = json.loads((tmp_path / "figures.json").read_text())["methods"]
    assert methods["OVERWIND"]["ssim_pct"] == pytest.approx(100)
    assert list(methods["strain"]["cnr_by_window"]) == ["5", "15", "30", "40"]
    assert methods["strain"]["cnr"]["mean"] > 300  # measured: 437
    baseline_ratio = methods["OVERWIND"]["strain_ratio"]["mean"]
    assert methods["strain"]["strain_ratio"]["mean"] == pytest.approx(baseline_ratio, abs=0.005)
    assert count_colours(tmp_path / "strain.png") > 500
