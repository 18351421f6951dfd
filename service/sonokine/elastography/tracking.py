"""Displacement and strain over time: maps for every frame of a cine, and curves for regions."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Float32, crop_window
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.parallel import parallel_map
from sonokine.core.parameters.strain import TrackOptions
from sonokine.core.results import StrainMaps
from sonokine.core.rf import RfFrames
from sonokine.core.timing import time_stage
from sonokine.core.warnings import ResultWarning
from sonokine.elastography.bmode import BMODE_MAP_NAME
from sonokine.elastography.colour_ranges import compute_colour_ranges
from sonokine.elastography.estimation import estimate_motion
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.keyframes import KeyframeTracker
from sonokine.elastography.maps import get_default_map_names
from sonokine.elastography.motion import Motion
from sonokine.elastography.pipeline import Recording
from sonokine.elastography.sequence import check_frame_count, create_mismatch_error
from sonokine.inference.session import Model

# Of one reply. Encoding it as MAT takes up to three times this, and a server's job may use about 1.5 GB.
MAX_MAP_BYTES = 384 * limits.MIB
MAX_LISTED_FRAMES = 8  # in a warning


def compute_track(source: RfFrames, options: TrackOptions, model: Model) -> StrainMaps:
    """Estimate the total displacement and strain from the reference frame to every frame of `source`.

    Args:
        source: Two or more frames of RF or IQ, in time order.
        options: The request's options.
        model: A strain model.

    Returns:
        Maps of shape (frame, sample, line), at the reference frame's positions. The summary is that of the frame
        with the most strain, with `curves` and the other keys that docs/tracking.md lists.

    Raises:
        InvalidInputError: A frame or an option is unusable, or no frame matches the reference.
        TooLargeError: The frames or the reply exceed a limit. The reply's size is checked before any inference.
    """
    check_frame_count(source)
    reference_index = _get_reference_index(source, options)
    recording = Recording(source, options, model)
    builder = TrackBuilder(recording, options)
    [reference] = recording.prepare_frames(reference_index)
    tracker = KeyframeTracker(
        reference, len(source.frames), lambda first, second: estimate_motion(first, second, model)[0]
    )

    builder.add_frame(reference_index, reference, tracker.reference_motion)
    for indices in (range(reference_index + 1, len(source.frames)), range(reference_index - 1, -1, -1)):
        for index, (frame, motion) in zip(
            indices, tracker.track_frames(_prepare_each(recording, indices)), strict=True
        ):
            builder.add_frame(index, frame, motion)
    if len(builder.lost_indices) == len(source.frames) - 1:
        raise create_mismatch_error(source.select_frames([reference_index]))
    return builder.build_result(reference, reference_index, tracker.pair_strain)


def _get_reference_index(source: RfFrames, options: TrackOptions) -> int:
    if options.reference_frame is None:
        return 0
    if options.reference_frame not in source.frame_indices:
        raise InvalidInputError(
            f"reference_frame={options.reference_frame} must be one of the frames in use, "
            f"{source.frame_indices[0]} to {source.frame_indices[-1]}.",
            code="frame_index_out_of_range",
            field="reference_frame",
        )
    return source.frame_indices.index(options.reference_frame)


def _prepare_each(recording: Recording, indices: range) -> Iterator[PreparedFrame]:
    """Yield the frames at `indices`, preparing two at a time so that they run in parallel."""
    for start in range(0, len(indices), 2):
        yield from recording.prepare_frames(*indices[start : start + 2])


class TrackBuilder:
    """Collects each frame's maps and region means, so that only the reply grows with the frame count.

    Attributes:
        lost_indices: The frames added so far that matched no other.
    """

    def __init__(self, recording: Recording, options: TrackOptions) -> None:
        """Validate the windows, the stride and the reply's size."""
        self._recording = recording
        self._frame_count = len(recording.source.frames)
        sample_count, line_count = recording.preprocessor.shape
        self._regions = options.regions or ((0, sample_count, 0, line_count),)
        _check_windows(options, recording.preprocessor.shape)
        self._stride = _select_stride(recording, options)
        self._curve_names = get_default_map_names(recording.preprocessor.geometry)
        self._frame_rate_hz = recording.source.get_parameter("frame_rate_hz", options)
        self._maps: dict[str, Float32] = {}
        self._curves: dict[str, Float32] = {}  # shape (region, frame)
        self._quality = np.zeros(self._frame_count)
        self._colour_ranges: dict[str, tuple[float, float]] = {}
        self._peak: tuple[int, Motion] | None = None
        self.lost_indices: list[int] = []

    def add_frame(self, index: int, frame: PreparedFrame, motion: Motion) -> None:
        """Add the frame at `index`, whose total motion is `motion`."""
        if not motion.matched:
            self.lost_indices.append(index)
        elif self._peak is None or motion.strain_scale > self._peak[1].strain_scale:
            self._peak = (index, motion)
        assert self._peak, "the reference frame is added first"
        # Otherwise an accurate return to zero strain would have no confidence.
        motion = replace(motion, min_strain_scale=self._peak[1].strain_scale)
        self._quality[index] = motion.quality

        requested_names = self._recording.map_names
        names = list(dict.fromkeys([*requested_names, *self._curve_names]))
        maps = self._recording.compute_maps(motion, frame, names)
        requested_maps = dict(list(maps.items())[: len(requested_names)])
        self._store_maps(index, self._recording.convert_maps(requested_maps))
        with time_stage("derive"):
            self._store_curves(index, maps)
            if motion.matched:
                self._extend_colour_ranges(compute_colour_ranges(requested_maps, motion))

    def build_result(self, reference: PreparedFrame, reference_index: int, pair_strain: float) -> StrainMaps:
        """Return the reply, once every frame has been added. `pair_strain` is as in `collect_warnings`."""
        assert self._peak
        peak_index, peak_motion = self._peak
        recording = self._recording
        frame_indices = recording.source.frame_indices
        lost_frames = [frame_indices[index] for index in sorted(self.lost_indices)]
        summary = recording.build_summary(
            recording.create_map_builder(peak_motion, reference),
            recording.compute_maps(peak_motion, reference),
            range(self._frame_count),
            pair_strain=pair_strain,
            job_warnings=[_create_lost_frames_warning(lost_frames)] if lost_frames else [],
        )
        geometry = recording.preprocessor.geometry
        summary.update(
            reference_frame=frame_indices[reference_index],
            peak_frame=frame_indices[peak_index],
            lost_frames=lost_frames,
            frame_quality=self._quality.tolist(),
            frame_rate_hz=self._frame_rate_hz,
            frame_shape=list(recording.preprocessor.shape),
            sample_mm=geometry.sample_mm,
            pitch_mm=geometry.pitch_mm,
            map_stride=list(self._stride),
            cine_colour_range=self._colour_ranges,
            curves=self._serialize_curves(),
        )
        return StrainMaps(self._maps | self._compute_coordinates(), summary)

    def _store_maps(self, index: int, maps: dict[str, Float32]) -> None:
        strided_maps = {name: self._apply_stride(name, values) for name, values in maps.items()}
        for name, values in strided_maps.items():
            if name not in self._maps:
                self._maps[name] = np.empty((self._frame_count, *values.shape), np.float32)
        parallel_map(np.copyto, [self._maps[name][index] for name in strided_maps], strided_maps.values())

    def _store_curves(self, index: int, maps: dict[str, Float32]) -> None:
        for name, values in maps.items():
            if name != BMODE_MAP_NAME:
                curves = self._curves.setdefault(name, np.zeros((len(self._regions), self._frame_count), np.float32))
                curves[:, index] = [crop_window(values, region, "regions").mean() for region in self._regions]

    def _extend_colour_ranges(self, ranges: dict[str, tuple[float, float]]) -> None:
        for name, (lower, upper) in ranges.items():
            earlier_lower, earlier_upper = self._colour_ranges.get(name, (lower, upper))
            self._colour_ranges[name] = (min(lower, earlier_lower), max(upper, earlier_upper))

    def _apply_stride(self, name: str, values: Float32) -> Float32:
        """Subsample the map or coordinate axis `name`."""
        sample_stride, line_stride = self._stride
        if values.ndim == 2:
            return values[::sample_stride, ::line_stride]
        return values[:: sample_stride if name == "depth_mm" else line_stride]

    def _compute_coordinates(self) -> dict[str, Float32]:
        coordinates = {name: self._apply_stride(name, values) for name, values in self._recording.coordinates.items()}
        if self._frame_rate_hz:
            frame_indices = np.array(self._recording.source.frame_indices)
            coordinates["time_s"] = (frame_indices / self._frame_rate_hz).astype(np.float32)
        return coordinates

    def _serialize_curves(self) -> list[dict[str, Any]]:
        return [
            {"region": list(region)} | {name: self._curves[name][index].tolist() for name in sorted(self._curves)}
            for index, region in enumerate(self._regions)
        ]


def _check_windows(options: TrackOptions, frame_shape: tuple[int, int]) -> None:
    frame = np.broadcast_to(0, frame_shape)
    regions = [("regions", region) for region in options.regions or ()]
    for field, window in [*regions, ("target", options.target), ("background", options.background)]:
        if window:
            crop_window(frame, window, field)


def _select_stride(recording: Recording, options: TrackOptions) -> tuple[int, int]:
    """Return `map_stride`, raised to satisfy `max_map_side`, or raise an error if the maps are too small or large."""
    shape = recording.map_shape
    sample_stride, line_stride = (
        max(stride, math.ceil(size / (options.max_map_side or size)))
        for size, stride in zip(shape, options.map_stride, strict=True)
    )
    if sample_stride >= shape[0] or line_stride >= shape[1]:
        raise InvalidInputError(
            f"map_stride={sample_stride},{line_stride} must be less than the maps' shape, {shape[0]},{shape[1]}.",
            code="invalid_option",
            field="map_stride",
        )
    _check_reply_size(shape, (sample_stride, line_stride), len(recording.source.frames), len(recording.map_names))
    return sample_stride, line_stride


def _check_reply_size(shape: tuple[int, int], stride: tuple[int, int], frame_count: int, map_count: int) -> None:
    def count_bytes(strides: list[int]) -> int:
        point_count = math.prod(math.ceil(size / step) for size, step in zip(shape, strides, strict=True))
        return frame_count * map_count * point_count * np.dtype(np.float32).itemsize

    byte_count = count_bytes(list(stride))
    if byte_count <= MAX_MAP_BYTES:
        return
    sufficient_stride = list(stride)
    while count_bytes(sufficient_stride) > MAX_MAP_BYTES:
        longer_axis = int(np.argmax(np.divide(shape, sufficient_stride)))
        sufficient_stride[longer_axis] += 1
    raise TooLargeError(
        f"{map_count} maps of {frame_count} frames at map_stride={stride[0]},{stride[1]} would take "
        f"{math.ceil(byte_count / limits.MIB)} MiB, and the limit is {MAX_MAP_BYTES // limits.MIB} MiB. "
        f"Give map_stride={sufficient_stride[0]},{sufficient_stride[1]}, or fewer maps, or a shorter frame_range.",
        code="reply_too_large",
        field="map_stride",
    )


def _create_lost_frames_warning(frames: list[int]) -> ResultWarning:
    listed = ", ".join(map(str, frames[:MAX_LISTED_FRAMES])) + (", …" if len(frames) > MAX_LISTED_FRAMES else "")
    return ResultWarning(
        "frames_lost",
        f"These frames match no tracked frame: {listed} ({len(frames)} in all). Their maps repeat the last tracked "
        "frame's, with confidence 0. Check the probe's contact, or give frame_range or reference_frame.",
    )
