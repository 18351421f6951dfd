"""Follow tissue through a cine with one pair estimate for each frame, and without drift.

Summing consecutive steps would sum their errors. Instead each frame is compared with a keyframe whose total motion is
known: among those in a similar state of deformation, the one with the fewest compositions from the reference frame.
A cycle therefore reuses its keyframes, and a frame that has returned to the reference state is compared with the
reference frame itself.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from sonokine.core.arrays import Array
from sonokine.elastography import channels
from sonokine.elastography.backends import CPU_BACKEND
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.motion import Motion
from sonokine.elastography.sequence import KEYFRAME_STRAIN, MIN_KEYFRAME_COHERENCE_RATIO

MAX_ESTIMATES_PER_FRAME = 1.2
MAX_KEYFRAME_COUNT = 12  # bounds the memory; 20 % of strain needs about 7
# Below this ratio to the coherence of consecutive frames, an estimate is repeated against the previous frame.
MIN_ACCEPTED_COHERENCE_RATIO = 0.75
RADIUS_SHRINK_FACTOR = 0.8  # times the distance at which a keyframe lost coherence
STATE_SHAPE = (8, 8)  # the resolution at which deformations are compared
DISPLACEMENT_WEIGHT = 0.5  # a shift of 2 % of the frame counts as 1 % of strain


@dataclass(eq=False, slots=True)
class TrackedFrame:
    """A frame whose motion is known, so that it can serve as a keyframe.

    Attributes:
        frame: The prepared frame.
        motion: The total motion from the reference frame.
        composition_count: The number of pair estimates that `motion` is composed of.
        state: `_compute_state` of `motion`.
        radius: The greatest `_compute_distance` of a frame that may be compared with this one.
    """

    frame: PreparedFrame
    motion: Motion
    composition_count: int
    state: Array
    radius: float = KEYFRAME_STRAIN


class KeyframeTracker:
    """Estimates the total motion of a cine's frames.

    Attributes:
        pair_strain: The mean axial strain of largest magnitude among the pair estimates in use.
    """

    def __init__(
        self,
        reference: PreparedFrame,
        frame_count: int,
        estimate_pair: Callable[[PreparedFrame, PreparedFrame], Motion],
    ) -> None:
        """Start at `reference`, one of `frame_count` frames. `estimate_pair` returns the motion between two frames."""
        stationary = estimate_pair(reference, reference)  # identical frames need no inference
        self._reference = TrackedFrame(reference, stationary, 0, _compute_state(stationary))
        self._estimate_pair = estimate_pair
        self._keyframes = [self._reference]  # after the reference, in order of last use
        self._retries_left = int(MAX_ESTIMATES_PER_FRAME * frame_count) - (frame_count - 1)
        self._step_coherence = 0.0  # of the latest consecutive frames that differ
        self.pair_strain = 0.0

    @property
    def reference_motion(self) -> Motion:
        """The motion of the reference frame, which is 0."""
        return self._reference.motion

    def track_frames(self, frames: Iterable[PreparedFrame]) -> Iterator[tuple[PreparedFrame, Motion]]:
        """Yield each of `frames` with its total motion. They lead away from the reference, in either direction.

        A frame that matches no other keeps the preceding motion, with no overlap and `matched` false.
        """
        previous = self._reference
        predicted_state = previous.state
        for frame in frames:
            current = self._track_frame(frame, previous, predicted_state)
            if current is None:
                zeros = np.zeros_like(previous.motion.overlap_mask)
                predicted_state = previous.state
                yield frame, replace(previous.motion, overlap_mask=zeros, correlation=zeros, matched=False)
                continue
            predicted_state = 2 * current.state - previous.state
            previous = current
            yield frame, current.motion

    def _track_frame(self, frame: PreparedFrame, previous: TrackedFrame, predicted_state: Array) -> TrackedFrame | None:
        keyframe = self._select_keyframe(previous, predicted_state)
        motion = self._estimate_pair(keyframe.frame, frame)
        if keyframe is not previous:
            coherence = motion.coherence if motion.matched else 0.0
            if coherence <= MIN_KEYFRAME_COHERENCE_RATIO * self._step_coherence:
                keyframe.radius = RADIUS_SHRINK_FACTOR * _compute_distance(keyframe.state, predicted_state)
            if coherence <= MIN_ACCEPTED_COHERENCE_RATIO * self._step_coherence:
                return self._retry_frame(frame, previous, keyframe, motion)
        return self._accept_motion(frame, previous, keyframe, motion)

    def _retry_frame(
        self, frame: PreparedFrame, previous: TrackedFrame, keyframe: TrackedFrame, keyframe_motion: Motion
    ) -> TrackedFrame | None:
        """Compare `frame` with `previous`. If that is no more coherent, the frame is at fault and not `keyframe`."""
        self._retries_left -= 1
        motion = self._estimate_pair(previous.frame, frame)
        if motion.matched and MIN_KEYFRAME_COHERENCE_RATIO * motion.coherence > keyframe_motion.coherence:
            return self._accept_motion(frame, previous, previous, motion)
        keyframe.radius = KEYFRAME_STRAIN
        if keyframe_motion.matched:
            self._step_coherence = motion.coherence
            return self._accept_motion(frame, previous, keyframe, keyframe_motion)
        return self._accept_motion(frame, previous, previous, motion)

    def _select_keyframe(self, previous: TrackedFrame, predicted_state: Array) -> TrackedFrame:
        """Return the frame to compare with. Only `previous` is certain to need no retry."""
        distances = {keyframe: _compute_distance(keyframe.state, predicted_state) for keyframe in self._keyframes}
        candidates = [keyframe for keyframe, distance in distances.items() if distance < keyframe.radius]
        if not (candidates and self._retries_left):
            return previous
        return min(candidates, key=lambda keyframe: (keyframe.composition_count, distances[keyframe]))

    def _accept_motion(
        self, frame: PreparedFrame, previous: TrackedFrame, keyframe: TrackedFrame, motion: Motion
    ) -> TrackedFrame | None:
        """Return `frame` with its total motion, given its `motion` from `keyframe`; None if they do not match."""
        if not motion.matched:
            return None
        if (keyframe is previous or not self._step_coherence) and not motion.is_stationary:
            self._step_coherence = motion.coherence
        self.pair_strain = max(self.pair_strain, motion.mean_axial_strain, key=abs)
        if keyframe is not self._reference:
            others = [other for other in self._keyframes[1:] if other is not keyframe]
            self._keyframes[1:] = [*others, keyframe][1 - MAX_KEYFRAME_COUNT :]
            motion = keyframe.motion.compose_with(motion)
        return TrackedFrame(frame, motion, keyframe.composition_count + 1, _compute_state(motion))


def _compute_state(motion: Motion) -> Array:
    """Return the fields of `motion` in units of strain, averaged over regions; shape (field, *STATE_SHAPE)."""
    state = np.stack([CPU_BACKEND.resize_image(field * motion.overlap_mask, STATE_SHAPE) for field in motion.fields])
    state /= motion.overlap_mask.mean() + 1e-9
    state[channels.AXIAL_DISPLACEMENT] *= DISPLACEMENT_WEIGHT / motion.grid.row_count
    state[channels.LATERAL_DISPLACEMENT] *= DISPLACEMENT_WEIGHT / motion.grid.column_count
    return state


def _compute_distance(first_state: Array, second_state: Array) -> float:
    """Return the mean absolute difference of two states, in the field in which it is largest."""
    return float(np.abs(first_state - second_state).mean(axis=(1, 2)).max())
