"""The sample stream, and the worker processes."""

from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sonokine_training.engine.checkpoint import read_checkpoint
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.engine.workers import map_in_workers
from support import expect_error


def create_image_sample(index):
    return {"image": np.zeros((1 + index % 8, 1 + index // 8), np.float16), "index": np.array(index)}


@given(st.integers(1, 4), st.integers(1, 8), st.integers(1, 5))
def test_ranks_simulate_disjoint_whole_groups(world_size, group_size, group_count):
    indices = []
    for rank in range(world_size):
        stream = SampleStream(SampleCache(Path(), dict), 1, 1, 1, group_size, rank=rank, world_size=world_size)
        rank_indices = [stream.get_cache_index(position) for position in range(group_count * group_size)]
        assert len({index // group_size for index in rank_indices}) == group_count
        indices += rank_indices
    assert sorted(indices) == list(range(world_size * group_count * group_size))


def test_window_grows_then_slides_then_stops():
    stream = SampleStream(SampleCache(Path(), dict), initial_count=2, samples_per_step=0.5, window_size=4, max_count=9)
    assert [stream.get_window(step) for step in (0, 3, 10, 99)] == [range(2), range(3), range(3, 7), range(5, 9)]


def test_similar_samples_are_one_bucket_and_every_shape_is_equally_likely(tmp_path):
    cache = SampleCache(tmp_path, create_image_sample)
    cache.store_samples(range(64))
    stream = SampleStream(cache, 64, 0, 64)
    rng = np.random.default_rng(0)
    counts = Counter()
    for _ in range(160):
        samples = stream.draw_similar_samples(0, 4, rng, "image")
        assert np.ptp([sample["image"].shape for sample in samples], axis=0).tolist() == [1, 1]
        counts.update(int(sample["index"]) for sample in samples)
    assert len(counts) == 64
    assert stats.chisquare([counts[16 * row + 2 * column] for row, column in np.ndindex(4, 4)]).pvalue > 0.01


def test_error_in_a_worker_keeps_its_code_and_message(tmp_path):
    path = tmp_path / "empty.pt"
    path.touch()
    with expect_error("invalid_checkpoint") as caught:
        list(map_in_workers(read_checkpoint, [path], worker_count=1))
    assert str(caught.value).startswith(str(path))
