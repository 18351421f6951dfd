"""The bundled models, custom models, and the devices that they run on."""

import json
import logging
import shutil
from functools import partial

import numpy as np
import onnx
import pytest

import sonokine
from sonokine.core.settings import Settings
from sonokine.inference import registry
from sonokine.inference.registry import BUNDLED_MODEL_DIRECTORY
from sonokine.inference.replay import MIN_RUN_COUNT, ReplayCache
from sonokine.inference.session import open_session, ort, wrap_inputs
from sonokine.jobs.specs import JOBS
from support import (
    EXAMPLE_DIRECTORY,
    PIXEL_MM,
    ROOT,
    compute_relative_error,
    expect_error,
    find_operators_without_cuda_kernel,
)

ENGINE = sonokine.Engine()
MODELS = ENGINE.models
HAS_CUDA = MODELS.get_model("strain", None).device == "cuda"
PAIR_PATHS = (EXAMPLE_DIRECTORY / "pre.npy", EXAMPLE_DIRECTORY / "post.npy")


def copy_bundled_model(directory, name, source="strain", **card_changes):
    shutil.copy(BUNDLED_MODEL_DIRECTORY / f"{source}.onnx", directory / f"{name}.onnx")
    card = json.loads((BUNDLED_MODEL_DIRECTORY / f"{source}.card.json").read_text()) | {"name": name} | card_changes
    (directory / f"{name}.card.json").write_text(json.dumps(card))


@pytest.mark.parametrize("task", ["strain", "angles"])
def test_bundled_model_is_small_has_its_command_and_needs_only_cuda_kernels(task):
    assert all((BUNDLED_MODEL_DIRECTORY / f"{task}{suffix}").stat().st_size < 8e6 for suffix in (".onnx", ".pt"))
    assert MODELS.get_model(task, None).card.command.startswith(f"sonokine train {task}")
    assert find_operators_without_cuda_kernel(onnx.load(BUNDLED_MODEL_DIRECTORY / f"{task}.onnx")) == set()


def test_kernel_check_finds_an_unsupported_operator():
    graph = onnx.helper.make_graph([onnx.helper.make_node("Atan", ["x"], ["y"])], "g", [], [])
    assert find_operators_without_cuda_kernel(onnx.helper.make_model(graph)) == {"Atan"}


@pytest.mark.skipif(not HAS_CUDA, reason="needs a GPU")
@pytest.mark.parametrize("cuda_features", [False, True])
def test_cuda_agrees_with_the_cpu(cuda_features):
    engines = [sonokine.Engine(device=device, cuda_features=cuda_features) for device in ("cuda", "cpu")]
    results = [engine.strain(*PAIR_PATHS) for engine in engines]
    assert [result.summary["device"] for result in results] == ["cuda", "cpu"]
    assert np.abs(results[0].axial_strain - results[1].axial_strain).mean() < 2e-5
    np.testing.assert_allclose(
        *(engine.angles(EXAMPLE_DIRECTORY / "sweep.npz").angle_deg for engine in engines), atol=0.02
    )


@pytest.mark.skipif(HAS_CUDA, reason="needs a machine with no GPU")
def test_unavailable_cuda_is_an_error_if_required_and_is_otherwise_logged(caplog):
    with expect_error("cuda_unavailable", field="device"):
        sonokine.Engine(device="cuda").strain(*PAIR_PATHS)
    with caplog.at_level(logging.WARNING, "sonokine"):
        assert sonokine.Engine().models.get_model("angles", None).device == "cpu"
    assert "cuda" in caplog.records[-1].fields["cause"].lower()


def test_custom_model_becomes_the_default_and_several_need_a_choice(tmp_path):
    copy_bundled_model(tmp_path, "first")
    defaults = sonokine.Engine(models=tmp_path).models.defaults
    assert (defaults["strain"].card.name, defaults["angles"].card.name) == ("first", "angles")

    copy_bundled_model(tmp_path, "second")
    with expect_error("ambiguous_default_model", match="--default NAME"):
        sonokine.Engine(models=tmp_path)
    assert sonokine.Engine(models=tmp_path, default="second").models.get_model("strain", None).card.name == "second"


def test_paper_model_is_checked_on_first_use_and_yields_to_a_custom_one(tmp_path, monkeypatch):
    paper_directory = tmp_path / "papers"
    paper_directory.mkdir()
    copy_bundled_model(paper_directory, "paper", sha256="0" * 64)
    monkeypatch.setattr(registry, "PAPER_MODEL_DIRECTORY", paper_directory)
    engine = sonokine.Engine()
    assert [model.card.name for model in engine.models.preloaded_models] == ["strain", "angles"]
    with expect_error("model_checksum_mismatch"):
        engine.strain(*PAIR_PATHS, model="paper")
    with expect_error("model_checksum_mismatch"):
        sonokine.Engine(default="paper").warm_up()

    copy_bundled_model(tmp_path, "paper")
    assert sonokine.Engine(models=tmp_path).models.get_model("strain", "paper").path.parent == tmp_path


def test_custom_model_takes_a_bundled_name_but_not_that_of_another_custom_one(tmp_path):
    copy_bundled_model(tmp_path, "hip", source="angles")
    copy_bundled_model(tmp_path, "strain")
    models = sonokine.Engine(models=tmp_path, default="hip").models
    for name in (None, "hip"):
        assert models.get_model("angles", name).path.parent == tmp_path
        assert models.get_model("hip", name).path.parent == BUNDLED_MODEL_DIRECTORY
    assert [model.path.parent for model in models.models if model.card.name == "strain"] == [tmp_path]

    for suffix in (".onnx", ".card.json"):
        shutil.copy(tmp_path / f"hip{suffix}", tmp_path / f"copy{suffix}")
    with expect_error("duplicate_model_name"):
        sonokine.Engine(models=tmp_path)


@pytest.mark.parametrize("task", ["strain", "angles", "hip"])
def test_bundled_model_loads_with_the_fixed_shapes_of_a_cuda_graph(task, monkeypatch):
    graph_inputs = {}
    model = MODELS.get_model(task, None)
    run_graph = model.compute_outputs
    monkeypatch.setattr(model, "compute_outputs", lambda inputs: graph_inputs.update(inputs) or run_graph(inputs))
    job = JOBS[task]
    getattr(ENGINE, task)(**job.example.files, **job.example.options)

    open_static_session = partial(open_session, model.path, 1, False)
    cache = ReplayCache(model.session, open_static_session, ort.OrtValue.ortvalue_from_numpy, wrap_inputs)
    [expected, *_] = [cache.run_graph(graph_inputs) for _ in range(MIN_RUN_COUNT)]
    monkeypatch.setattr(model.session, "run", None)  # only the replay can run now
    for values, expected_values in zip(cache.run_graph(graph_inputs), expected, strict=True):
        assert np.abs(values - expected_values).mean() <= 1e-3 * np.abs(expected_values).mean()


def test_keywords_override_the_given_settings(tmp_path):
    copy_bundled_model(tmp_path, "custom")
    engine = sonokine.Engine(Settings(device="cpu"), models=tmp_path)
    assert engine.models.get_model("strain", None).card.name == "custom"


@pytest.mark.parametrize(
    ("changes", "expected_code"),
    [
        ({"sha256": "0" * 64}, "model_checksum_mismatch"),
        ({"source": "angles", "job": "strain"}, "model_inputs_mismatch"),
        ({"arch": "transformer"}, "unknown_architecture"),
        ({"format": 99}, "invalid_model_card"),
    ],
)
def test_faulty_model_is_refused_at_start(tmp_path, changes, expected_code):
    copy_bundled_model(tmp_path, "custom", **changes)
    with expect_error(expected_code):
        sonokine.Engine(models=tmp_path).warm_up()


def test_model_without_a_valid_card_is_refused(tmp_path):
    copy_bundled_model(tmp_path, "custom")
    (tmp_path / "custom.card.json").write_text("{")
    with expect_error("invalid_model_card"):
        sonokine.Engine(models=tmp_path)
    (tmp_path / "custom.card.json").unlink()
    with expect_error("model_card_not_found"):
        sonokine.Engine(models=tmp_path)


def test_models_and_cards_of_format_1_are_served(compressed_pair, simulated_fan):
    """A change to the networks' inputs would silently degrade the models that users have trained."""
    with sonokine.Engine(models=ROOT / "tests/stored") as engine:
        strain = engine.strain(compressed_pair.pre, compressed_pair.post)
        angles = engine.angles(simulated_fan.frames, pixel_mm=PIXEL_MM)
    assert (strain.summary["model"]["name"], angles.model["name"]) == ("strain-1", "angles-1")
    assert compute_relative_error(strain.axial_strain, compressed_pair.compute_ground_truth()[2]) < 0.025
    assert np.corrcoef(angles.step_deg, simulated_fan.motion.steps[:, 3])[0, 1] > 0.95
    assert angles.extent_interval_deg[0] < 16 < angles.extent_interval_deg[1]
