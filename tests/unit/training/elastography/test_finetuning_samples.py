"""Windows of real pairs, and the labels that a synthetic warp gives them."""

import json
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sonokine.elastography.channels import AXIAL_DISPLACEMENT, AXIAL_STRAIN, DISPLACEMENTS
from sonokine_training.elastography.finetuning.pair_selection import PairStore, list_rf_files, split_pairs
from sonokine_training.elastography.finetuning.synthetic_warp import apply_synthetic_warp
from sonokine_training.elastography.finetuning.windows import sample_window
from support import expect_error


def create_uniform_compression(strain, row_count=64, column_count=32):
    fields = torch.zeros(1, 4, row_count // 2, column_count)
    fields[:, AXIAL_DISPLACEMENT] = strain * 2 * torch.arange(row_count // 2)[:, None]
    fields[:, AXIAL_STRAIN] = strain
    baseband = torch.ones(1, 2, row_count, column_count)
    return {
        "reference": baseband,
        "target": baseband,
        "valid": torch.ones(1, 1, row_count, column_count),
        "start": torch.nn.functional.avg_pool2d(fields[:, DISPLACEMENTS], 2),
        "truth": fields,
    }


def test_rf_files_are_listed_in_natural_order_without_hidden_files(tmp_path):
    for name in ("frame10.npy", "frame2.npy", ".DS_Store"):
        (tmp_path / name).touch()
    assert [path.name for path in list_rf_files(tmp_path)] == ["frame2.npy", "frame10.npy"]
    with expect_error("directory_missing"):
        list_rf_files(tmp_path / "frame2.npy")


@given(st.lists(st.integers(1, 12), min_size=1, max_size=6), st.integers(0, 99))
def test_held_out_pairs_share_no_frame_with_training_pairs(pair_counts, seed):
    pair_index = np.array(
        [
            (recording, 100 * recording + frame, 100 * recording + frame + 2)
            for recording, pair_count in enumerate(pair_counts)
            for frame in range(pair_count)
        ]
    )
    training, held_out = split_pairs(pair_index, seed)
    assert held_out
    assert not set(pair_index[training, 1:].flat) & set(pair_index[held_out, 1:].flat)
    if len(pair_counts) > 1:
        assert not set(pair_index[training, 0]) & set(pair_index[held_out, 0])
        assert np.argmax(pair_counts) in pair_index[training, 0]


@pytest.mark.parametrize("pair_index", [[], [[0, 0, 1]]])
def test_store_without_training_pairs_is_refused(tmp_path, pair_index):
    (tmp_path / "index.json").write_text(json.dumps(pair_index))
    with expect_error("too_few_pairs"):
        PairStore(tmp_path, 0)


def test_store_is_picklable(tmp_path):
    (tmp_path / "index.json").write_text(json.dumps([[0, 0, 1], [0, 1, 2], [1, 3, 4]]))
    store = pickle.loads(pickle.dumps(PairStore(tmp_path, 0)))
    assert (store.training_indices, store.held_out_indices, store.recording_count) == ([0, 1], [2], 2)


@given(st.integers(-30, 30), st.integers(-9, 9), st.integers(0, 99))
def test_window_displacement_is_relative_to_both_windows(axial_shift, lateral_shift, seed):
    shift = np.array([axial_shift, lateral_shift], np.float32)
    displacements = np.stack([shift, -shift])[..., None, None]
    coordinates = np.broadcast_to(np.indices((400, 100), np.float32), (2, 2, 400, 100)).copy()
    truth = np.zeros((2, 4, 200, 100), np.float32)
    truth[:, DISPLACEMENTS] = displacements
    arrays = {
        "reference": coordinates,
        "target": coordinates,
        "valid": np.ones((2, 1, 400, 100), np.float32),
        "start": np.broadcast_to(displacements, (2, 2, 100, 50)),
        "truth": truth,
        "lines_per_column": np.ones((2, 1, 1, 1), np.float32),
    }
    windows = sample_window(arrays, np.random.default_rng(seed), torch.device("cpu"))
    for window, expected in zip(windows, (shift, -shift), strict=True):
        assert window["reference"].shape == (1, 2, 320, 80)
        corner_offset = (window["target"] - window["reference"])[0, :, 0, 0]
        for name in ("start", "truth"):
            np.testing.assert_array_equal(window[name][0, DISPLACEMENTS, 0, 0] + corner_offset, expected)


@pytest.mark.parametrize("seed", range(4))
def test_synthetic_label_strain_is_gradient_of_its_displacement(seed):
    real = create_uniform_compression(-0.01)
    sample, weights = apply_synthetic_warp(real, real, create_uniform_compression(-0.05), np.random.default_rng(seed))
    truth = sample["truth"][0]
    synthetic_strain = (1 + truth[AXIAL_STRAIN]) / (1 - 0.01) - 1
    assert 0.007 <= synthetic_strain.abs().mean() <= 0.03 + 1e-6
    gradient = truth[AXIAL_DISPLACEMENT].diff(dim=0) / 2
    torch.testing.assert_close(gradient[2:-2], truth[AXIAL_STRAIN, 2:-3], rtol=0, atol=1e-5)
    torch.testing.assert_close(sample["start"][0], torch.nn.functional.avg_pool2d(truth[DISPLACEMENTS], 2))
    assert weights[..., 8:-8, 8:-8].min() > 0.99
