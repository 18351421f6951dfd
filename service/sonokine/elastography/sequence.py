"""Strain accumulated over the best compression, release or stretch in a sequence of frames.

Consecutive frames are measured first, to select the frame range. The range is then divided into keyframe pairs,
whose motions are composed: one pair with a large strain is more accurate than the sum of its smoothed steps.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.parameters.strain import SequenceOptions
from sonokine.core.results import StrainMaps
from sonokine.core.rf import RfFrames
from sonokine.elastography.estimation import estimate_motion
from sonokine.elastography.motion import Motion
from sonokine.elastography.pipeline import Recording
from sonokine.elastography.warnings import MIN_QUALITY
from sonokine.inference.session import Model

KEYFRAME_STRAIN = 0.035  # the strain at which a single pair is most accurate
MIN_KEYFRAME_COHERENCE_RATIO = 0.85  # of a keyframe pair's coherence to the lowest among its steps
MAX_TOTAL_STRAIN = 0.2  # beyond this, too much of the first frame has left the field of view
# A run's score falls by this fraction of the strain that its reversals undo. A tremor therefore does not end a run,
# but one compression is preferred to several cycles with the same net strain.
REVERSAL_PENALTY = 0.1


@dataclass(frozen=True, slots=True)
class StepSummary:
    """The scalar properties of the `Motion` between two consecutive frames. Step i leads from frame i to i + 1."""

    mean_axial_strain: float
    quality: float
    coherence: float
    matched: bool
    mean_lateral_strain: float = 0.0


def compute_sequence_strain(source: RfFrames, options: SequenceOptions, model: Model) -> StrainMaps:
    """Estimate the total displacement and strain over the frame range that `select_frame_range` returns.

    Args:
        source: Two or more frames of RF or IQ, in time order.
        options: The request's options.
        model: A strain model.

    Returns:
        Maps at the positions of the range's first frame. The summary adds `frame_range`, `motion_above_noise` and
        `steps` to that of a pair.

    Raises:
        InvalidInputError: A frame or an option is unusable, or no two consecutive frames match.
        TooLargeError: The frames exceed the limit on size or count.
    """
    check_frame_count(source)
    recording = Recording(source, options, model)
    steps = _measure_steps(recording)
    if not any(step.matched for step in steps):
        raise create_mismatch_error(source)

    first, last = select_frame_range(steps)
    motion, pair_strain = _accumulate_motion(recording, steps, first, last)
    [reference] = recording.prepare_frames(first)
    result = recording.build_result(motion, reference, list(range(first, last + 1)), pair_strain)
    result.summary.update(
        frame_range=[source.frame_indices[first], source.frame_indices[last]],
        motion_above_noise=not motion.is_stationary and motion.quality >= MIN_QUALITY,
        steps=_rank_steps(steps, source.frame_indices),
    )
    return result


def check_frame_count(source: RfFrames) -> None:
    """Raise TooLargeError if `source` has more than MAX_SEQUENCE_FRAMES frames."""
    if len(source.frames) > limits.MAX_SEQUENCE_FRAMES:
        raise TooLargeError(
            f"There are {len(source.frames)} frames, and the limit is {limits.MAX_SEQUENCE_FRAMES}. Give frame_range.",
            code="too_many_frames",
            field="frames",
        )


def create_mismatch_error(source: RfFrames) -> InvalidInputError:
    """Return the error for a recording in which no two frames match."""
    return InvalidInputError(
        f"No two consecutive frames match, from {source.names[0]} onwards. "
        "Check frame_axis, or record at a higher frame rate.",
        code="speckle_mismatch",
        field="frames",
    )


def select_frame_range(steps: list[StepSummary]) -> tuple[int, int]:
    """Return the first and last frame index of the run with the largest net strain, weighted by quality.

    A run may contain reversals. It ends before a step that does not match, or that takes it beyond MAX_TOTAL_STRAIN.
    """
    best_score = -np.inf
    best_range = (0, 1)
    for first in range(len(steps)):
        scores = _score_runs(steps[first:])
        if len(scores) and scores.max() > best_score:
            best_score = scores.max()
            best_range = (first, first + 1 + int(scores.argmax()))
    return best_range


def _score_runs(steps: list[StepSummary]) -> Array:
    """Return the score of each permitted run that starts with the first of `steps`, by increasing length."""
    strains = _stack_strains(steps)
    net_strain = _compute_magnitude(strains.cumsum(0))
    step_strain = _compute_magnitude(strains)
    path_strain = step_strain.cumsum()
    mean_quality = np.cumsum(step_strain * [step.quality for step in steps]) / (path_strain + 1e-12)
    reversed_strain = (path_strain - net_strain) / 2
    is_within_limit = (net_strain <= MAX_TOTAL_STRAIN) | (np.arange(len(steps)) == 0)
    is_permitted = np.logical_and.accumulate(is_within_limit & np.array([step.matched for step in steps]))
    return (mean_quality * (net_strain - REVERSAL_PENALTY * reversed_strain))[is_permitted]


def _stack_strains(steps: list[StepSummary]) -> Array:
    """Return the mean axial and lateral strain of each step, shape (step, 2)."""
    return np.array([(step.mean_axial_strain, step.mean_lateral_strain) for step in steps])


def _compute_magnitude(strains: Array) -> Array:
    """Return the larger magnitude on the last axis, so that lateral noise does not affect an axial compression."""
    return np.abs(strains).max(-1)


def select_next_keyframe(steps: list[StepSummary], first: int, last: int) -> int:
    """Return the keyframe after `first`, dividing the strain up to `last` into equal parts under KEYFRAME_STRAIN."""
    totals = _stack_strains(steps[first:last]).cumsum(0)
    remaining_strain = _compute_magnitude(totals[-1])
    if remaining_strain < KEYFRAME_STRAIN:
        return last
    pair_count = remaining_strain // KEYFRAME_STRAIN + 1
    return first + 1 + int(_compute_magnitude(totals - totals[-1] / pair_count).argmin())


def _measure_steps(recording: Recording) -> list[StepSummary]:
    """Estimate the motion between each two consecutive frames, keeping only the summaries to limit memory."""
    steps = []
    [previous] = recording.prepare_frames(0)
    for index in range(1, len(recording.source.frames)):
        [current] = recording.prepare_frames(index)
        [motion] = estimate_motion(previous, current, recording.model)
        steps.append(
            StepSummary(
                motion.mean_axial_strain, motion.quality, motion.coherence, motion.matched, motion.mean_lateral_strain
            )
        )
        previous = current
    return steps


def _accumulate_motion(recording: Recording, steps: list[StepSummary], first: int, last: int) -> tuple[Motion, float]:
    """Return the motion from frame `first` to `last`, and the largest mean axial strain among its keyframe pairs."""
    keyframe, total_motion = _estimate_keyframe_pair(recording, steps, first, last)
    pair_strain = total_motion.mean_axial_strain
    while keyframe < last:
        keyframe, motion = _estimate_keyframe_pair(recording, steps, keyframe, last)
        total_motion = total_motion.compose_with(motion)
        pair_strain = max(pair_strain, motion.mean_axial_strain, key=abs)
    return total_motion, pair_strain


def _estimate_keyframe_pair(
    recording: Recording, steps: list[StepSummary], first: int, last: int
) -> tuple[int, Motion]:
    """Return the next keyframe and the motion to it from `first`, halving their distance until they are coherent."""
    keyframe = select_next_keyframe(steps, first, last)
    while True:
        reference, deformed = recording.prepare_frames(first, keyframe)
        [motion] = estimate_motion(reference, deformed, recording.model)
        step_coherence = min(step.coherence for step in steps[first:keyframe])
        is_coherent = motion.matched and motion.coherence >= MIN_KEYFRAME_COHERENCE_RATIO * step_coherence
        if keyframe == first + 1 or is_coherent:
            return keyframe, motion
        keyframe = (first + keyframe + 1) // 2


def _rank_steps(steps: list[StepSummary], frame_indices: list[int]) -> list[dict[str, Any]]:
    """Return the summary's `steps`, by decreasing quality. Identical frames rank as quality 0."""
    entries: list[dict[str, Any]] = [
        {
            "pair": frame_indices[index : index + 2],
            "mean_axial_strain": step.mean_axial_strain,
            "mean_lateral_strain": step.mean_lateral_strain,
            "quality": step.quality,
        }
        for index, step in enumerate(steps)
    ]
    return sorted(entries, key=lambda entry: entry["quality"] if entry["mean_axial_strain"] else 0.0, reverse=True)
