"""`sonokine train`, from the command line to a served model, on runs of a few steps."""

import json

import numpy as np
import onnx
import pytest

import sonokine
from engine_support import interrupt_at_step, write_cohort_directory
from sonokine.cli import main
from sonokine.core.settings import Settings
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.inference.session import Model
from sonokine_training.freehand import protocol
from sonokine_training.parameters import TrainOptions
from sonokine_training.train import run_training
from support import EXAMPLE_DIRECTORY, ROOT, expect_error, find_operators_without_cuda_kernel

DATA_FLAGS = {
    "prevost": "--sweeps",
    "seven-layer": "--volumes",
    "seven-layer-flow": "--volumes",
    "default": "--sweeps",
}


def test_strain_training_resumes_and_ends_in_a_served_model(tmp_path):
    argv = ["train", "strain", "--out", str(tmp_path), "--steps", "4", "--device", "cpu"]
    with interrupt_at_step(2) as started_steps:
        assert (main(argv), main([*argv, "--seed", "1"]), main(argv)) == (130, 1, 0)
    assert started_steps == [0, 1, 2, 2, 3]
    summary = (
        sonokine.Engine(models=tmp_path).strain(EXAMPLE_DIRECTORY / "pre.npy", EXAMPLE_DIRECTORY / "post.npy").summary
    )
    assert summary["model"]["name"] == "own-strain"
    assert summary["mean_axial_strain"] == pytest.approx(-0.015, rel=0.1)
    card = (tmp_path / "own-strain.card.json").read_text()
    assert str(tmp_path) not in card
    assert json.loads(card)["command"].endswith("--steps 4 --seed 0 --batch-size 4")
    assert {path.name for path in (tmp_path / "own-strain.work").iterdir()} == {"checkpoint.pt", "metrics.jsonl"}


def test_zero_steps_are_refused(tmp_path):
    try:
        exit_status = main(["train", "strain", "--out", str(tmp_path), "--steps", "0"])
    except SystemExit as error:
        exit_status = error.code
    assert exit_status == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"job": "strain", "narrow": True}, "unsupported_option", "narrow"),
        ({"job": "strain", "arch": "mpwc++", "narrow": True, "from": "strain"}, "unsupported_option", "narrow"),
        ({"job": "strain", "arch": "prevost"}, "unknown_architecture", "arch"),
        ({"job": "strain", "sweeps": "a"}, "unsupported_option", "sweeps"),
        ({"job": "angles", "sweeps": "a", "volumes": "b"}, "conflicting_options", "sweeps"),
        ({"job": "strain", "from": "angles"}, "pretrained_model_not_found", "from"),
        ({"job": "strain", "arch": "mpwc++", "from": "strain"}, "architecture_mismatch", "arch"),
    ],
)
def test_inconsistent_options_are_refused(tmp_path, options, code, field):
    with expect_error(code, field=field):
        run_training(TrainOptions(out=tmp_path, **options), Settings())


def test_run_that_would_replace_its_starting_model_is_refused(tmp_path):
    (tmp_path / "strain.card.json").write_bytes((BUNDLED_MODEL_DIRECTORY / "strain.card.json").read_bytes())
    options = TrainOptions(job="strain", name="strain", out=tmp_path, pretrained_model=str(tmp_path))
    with expect_error("pretrained_weights_missing", field="from"):
        run_training(options, Settings())
    (tmp_path / "strain.pt").touch()
    with expect_error("output_replaces_pretrained_model", field="out"):
        run_training(options, Settings())


@pytest.fixture(scope="module")
def cohort_directory(tmp_path_factory):
    return write_cohort_directory(tmp_path_factory.mktemp("cohort"))


@pytest.fixture(scope="module")
def sweep_model_directory(cohort_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    for arch, data_flag in DATA_FLAGS.items():
        argv = ["train", "angles", "--arch", arch, data_flag, str(cohort_directory), "--name", arch, "--steps", "1"]
        argv += ["--narrow"] * (arch in ("prevost", "seven-layer"))
        argv += ["--teachers", str(ROOT / "models/initial")] * (arch == "default")
        assert main([*argv, "--out", str(directory), "--workers", "0", "--batch-size", "4"]) == 0
    return directory


@pytest.mark.parametrize("arch", DATA_FLAGS)
def test_trained_sweep_model_uses_only_cuda_kernels(sweep_model_directory, arch):
    assert find_operators_without_cuda_kernel(onnx.load(sweep_model_directory / f"{arch}.onnx")) == set()


def test_pairwise_model_is_served_only_for_its_geometry(sweep_model_directory, monkeypatch):
    engine = sonokine.Engine(models=sweep_model_directory, default="angles")

    def estimate_extent_deg(**options):
        options |= {"frame_range": (0, 4), "crop": (0, 160, 0, 152), "model": "prevost"}
        return engine.angles(EXAMPLE_DIRECTORY / "sweep.npz", **options).extent_deg

    with monkeypatch.context() as patch:
        patch.setattr(Model, "compute_outputs", lambda _, inputs: {"step_deg": np.full(len(inputs["pairs"]), 0.5)})
        assert estimate_extent_deg(pivot_mm=-81) == pytest.approx(2)
        assert estimate_extent_deg(pivot_mm=0) == pytest.approx(2 * 101 / 20)
    with expect_error("missing_pivot", field="pivot_mm", status=422):
        estimate_extent_deg()
    with expect_error("model_geometry_mismatch", match="40", status=422):
        estimate_extent_deg(pivot_mm=0, pixel_mm=0.4)


def test_evaluation_compares_every_trained_sweep_model(sweep_model_directory, cohort_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "REFERENCE_FRAME_COUNT", 1)
    argv = ["evaluate", "angles", "--models", str(sweep_model_directory), "--volumes", str(cohort_directory)]
    assert main([*argv, "--out", str(tmp_path)]) == 0
    metrics = json.loads((tmp_path / "figures.json").read_text())["models"]
    assert {"prevost", "seven-layer", "seven-layer-flow", "angles, blind", "angles, calibrated"} < set(metrics)
    assert metrics["angles, calibrated"]["final_drift_sd_pct"] < 25
    assert (tmp_path / "figure2.png").stat().st_size > 10_000
