"""The frames of a tracked sweep that each of its cached samples holds."""

from hypothesis import given
from hypothesis import strategies as st

from sonokine_training.freehand.task import EXCERPT_STEP_RANGE, FRAME_STRIDES, VARIANT_COUNT, select_variant_frames


@given(cache_index=st.integers(0, 10_000), frame_count=st.integers(2, 300))
def test_every_variant_has_at_least_one_step(cache_index, frame_count):
    assert len(range(frame_count)[select_variant_frames(cache_index, frame_count)]) >= 2


def test_variants_are_the_whole_sweep_at_each_stride_and_then_excerpts():
    variants = [range(200)[select_variant_frames(5 * VARIANT_COUNT + index, 200)] for index in range(VARIANT_COUNT)]
    assert variants[: len(FRAME_STRIDES)] == [range(0, 200, stride) for stride in FRAME_STRIDES]
    excerpts = variants[len(FRAME_STRIDES) :]
    assert max(map(len, excerpts)) <= EXCERPT_STEP_RANGE[1] + 1
    assert {excerpt.step for excerpt in excerpts} == set(FRAME_STRIDES)
    assert len({excerpt.start for excerpt in excerpts}) > 1
