"""Convert frames as users store them (RF or IQ, in either orientation) to standardized, depth-first RF."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.strain import RfOptions
from sonokine.core.rf import Geometry, RfFrames
from sonokine.core.warnings import ResultWarning
from sonokine.elastography import validation
from sonokine.elastography.demodulation import round_up_to_odd, standardize_rf
from sonokine.elastography.iq_convention import IqConvention, determine_convention, get_upsampling_factor

# Frames may differ in length by the larger of these.
LENGTH_TOLERANCE_FRACTION = 0.02
LENGTH_TOLERANCE_SAMPLES = 8

MAX_DEAD_LINE_RUN = 3  # a longer run is not interpolated
DEAD_LINE_SAMPLE_COUNT = 64  # approximate; a line is tested on a subset of its samples

# The supported range of centre_mhz / sampling_mhz for IQ.
MIN_IQ_CYCLES_PER_SAMPLE = 1 / 20
MAX_IQ_CYCLES_PER_SAMPLE = 4


@dataclass(frozen=True, slots=True)
class RfPreprocessor:
    """Converts every frame of a recording in the way that its first frame requires.

    Attributes:
        source: The frames as they were stored.
        depth_axis: The axis of a stored frame along which depth increases.
        shape: The first frame's (samples, lines), which is also the shape of the output maps.
        geometry: The spacing of the stored samples and lines.
        iq_convention: How IQ frames relate to RF, or None for RF.
    """

    source: RfFrames
    depth_axis: int
    shape: tuple[int, int]
    geometry: Geometry
    iq_convention: IqConvention | None

    @property
    def upsampling_factor(self) -> int:
        """RF samples per stored sample. It is 1 for RF."""
        return self.iq_convention.upsampling_factor if self.iq_convention else 1

    @property
    def warnings(self) -> tuple[ResultWarning, ...]:
        """The corrections that the frames needed."""
        return self.iq_convention.warnings if self.iq_convention else ()

    @classmethod
    def from_frames(cls, source: RfFrames, options: RfOptions) -> Self:
        """Validate the first frame of `source`, and determine the recording's layout from it and from `options`."""
        if all(np.iscomplexobj(frame) and not frame.imag.any() for frame in source.frames):  # RF in a complex dtype
            source = replace(source, frames=[frame.real for frame in source.frames])
        frame = source.frames[0]
        name = source.names[0]
        long_side = max(frame.shape)
        short_side = min(frame.shape)
        max_samples, max_lines = limits.MAX_RF_SHAPE
        if long_side > max_samples or short_side > max_lines:  # too large in either orientation
            validation.check_size((long_side, short_side), name)
        validation.check_values(frame, name)

        iq_convention = None
        if np.iscomplexobj(frame):
            depth_axis, iq_convention = _inspect_iq(source, options)
        else:
            depth_axis = _inspect_rf(source, options)
        shape = (frame.shape[depth_axis], frame.shape[1 - depth_axis])
        return cls(source, depth_axis, shape, source.get_geometry(depth_axis, options), iq_convention)

    def preprocess_frame(self, index: int) -> Float32:
        """Validate the frame at `index`, and return it as standardized RF of shape (factor × samples, lines)."""
        frame = np.moveaxis(self.source.frames[index], self.depth_axis, 0)
        if index > 0:  # from_frames has validated the first
            self._check_later_frame(frame, index)
        if self.iq_convention:
            frame = self.iq_convention.convert_to_rf(frame)
        sample_count = self.shape[0] * self.upsampling_factor
        rf = standardize_rf(frame[:sample_count])
        interpolate_dead_lines(rf)
        if len(rf) < sample_count:
            return np.pad(rf, ((0, sample_count - len(rf)), (0, 0)))
        return rf

    def _check_later_frame(self, frame: Array, index: int) -> None:
        """Raise InvalidInputError unless the depth-first `frame` is usable, and is stored like the first."""
        first_name = self.source.names[0]
        name = self.source.names[index]
        sample_count, line_count = self.shape
        length_tolerance = max(LENGTH_TOLERANCE_SAMPLES, LENGTH_TOLERANCE_FRACTION * sample_count)
        if frame.shape[1] != line_count or abs(len(frame) - sample_count) > length_tolerance:
            raise InvalidInputError(
                f"The frames do not match: {first_name} is {_format_shape(self.source.frames[0])} and {name} is "
                f"{_format_shape(self.source.frames[index])}. Send frames from one recording, saved the same way.",
                code="frame_shape_mismatch",
            )
        is_iq = self.iq_convention is not None
        if np.iscomplexobj(frame) != is_iq:
            raise InvalidInputError(
                f"The frames do not match: of {first_name} and {name}, only one is complex IQ. "
                "Send both as RF, or both as IQ.",
                code="frame_type_mismatch",
            )
        validation.check_values(frame, name)
        if not is_iq:
            validation.find_depth_axis(frame, name, expected_axis=0)


def _format_shape(frame: Array) -> str:
    return "×".join(map(str, frame.shape))


def _get_stated_depth_axis(source: RfFrames, options: RfOptions) -> int | None:
    """Return the depth axis that the reader determined, or else the option's."""
    return int(source.metadata["depth_axis"]) if "depth_axis" in source.metadata else options.depth_axis


def _inspect_rf(source: RfFrames, options: RfOptions) -> int:
    """Validate the first frame of real `source`, and return its depth axis."""
    frame = source.frames[0]
    name = source.names[0]
    sampling_mhz = source.get_parameter("sampling_mhz", options)
    centre_mhz = source.get_parameter("centre_mhz", options)
    if sampling_mhz and centre_mhz and centre_mhz >= sampling_mhz / 2:
        raise InvalidInputError(
            f"{name} is real, but RF at centre_mhz={centre_mhz:g} needs more than twice that rate, and "
            f"sampling_mhz={sampling_mhz:g}. If it is IQ stored as real values, give iq_layout; otherwise check both.",
            code="iq_layout_required",
            field="iq_layout",
        )
    min_samples, min_lines = limits.MIN_RF_SHAPE
    if max(frame.shape) < min_samples or min(frame.shape) < min_lines:  # too small to measure a carrier in
        validation.check_size(frame.shape, name)
    depth_axis = validation.find_depth_axis(frame, name, _get_stated_depth_axis(source, options))
    depth_first = np.moveaxis(frame, depth_axis, 0)
    validation.check_size(depth_first.shape, name)
    validation.check_real_rf(depth_first, name)
    return depth_axis


def _inspect_iq(source: RfFrames, options: RfOptions) -> tuple[int, IqConvention]:
    """Validate the first frame of complex `source`, and return its depth axis and its convention."""
    name = source.names[0]
    sampling_mhz, centre_mhz = _get_iq_frequencies(source, options)
    depth_axis = _get_iq_depth_axis(source, options)
    frames = [np.moveaxis(frame, depth_axis, 0) for frame in source.frames]
    _check_converted_size(frames[0], name, get_upsampling_factor(centre_mhz / sampling_mhz))
    convention = determine_convention(frames, sampling_mhz, centre_mhz)
    _check_converted_size(frames[0], name, convention.upsampling_factor)
    return depth_axis, convention


def _check_converted_size(iq: Array, name: str, upsampling_factor: int) -> None:
    sample_count, line_count = iq.shape
    rf_name = name if upsampling_factor == 1 else f"{name}, converted to RF,"
    validation.check_size((sample_count * upsampling_factor, line_count), rf_name)


def _get_iq_frequencies(source: RfFrames, options: RfOptions) -> tuple[float, float]:
    """Return `sampling_mhz` and `centre_mhz`."""
    sampling_mhz = source.get_parameter("sampling_mhz", options)
    centre_mhz = source.get_parameter("centre_mhz", options)
    if not (sampling_mhz and centre_mhz):
        raise InvalidInputError(
            f"{source.names[0]} is complex IQ, which has no carrier to measure. Give sampling_mhz and centre_mhz.",
            code="iq_frequencies_required",
            field="centre_mhz" if sampling_mhz else "sampling_mhz",
        )
    cycles_per_sample = centre_mhz / sampling_mhz
    if not MIN_IQ_CYCLES_PER_SAMPLE <= cycles_per_sample <= MAX_IQ_CYCLES_PER_SAMPLE:
        raise InvalidInputError(
            f"sampling_mhz={sampling_mhz:g} must be {1 / MAX_IQ_CYCLES_PER_SAMPLE:g} to "
            f"{1 / MIN_IQ_CYCLES_PER_SAMPLE:g} times centre_mhz={centre_mhz:g}. Check both.",
            code="iq_frequencies_out_of_range",
        )
    return sampling_mhz, centre_mhz


def _get_iq_depth_axis(source: RfFrames, options: RfOptions) -> int:
    """Return the depth axis of IQ frames, which have no carrier to reveal it."""
    depth_axis = _get_stated_depth_axis(source, options)
    if depth_axis is not None:
        return depth_axis
    frame = source.frames[0]
    name = source.names[0]
    if frame.shape[1] > frame.shape[0]:
        raise InvalidInputError(
            f"{name} is IQ with more columns than rows ({_format_shape(frame)}), so its axes are ambiguous. "
            "Give depth_axis.",
            code="ambiguous_depth_axis",
            field="depth_axis",
        )
    return 0


def interpolate_dead_lines(rf: Float32) -> None:
    """Replace short runs of constant lines in `rf`, shape (sample, line), in place, by linear interpolation.

    A dead line is stationary while tissue moves past it, so it would bias the lateral estimate towards 0.
    """
    sample_stride = round_up_to_odd(len(rf) // DEAD_LINE_SAMPLE_COUNT)
    active_lines = np.flatnonzero(np.ptp(rf[::sample_stride], axis=0) > 0)
    for left, right in pairwise(active_lines.tolist()):
        dead_count = right - left - 1
        if 0 < dead_count <= MAX_DEAD_LINE_RUN:
            rf[:, left : right + 1] = np.linspace(rf[:, left], rf[:, right], dead_count + 2, axis=1)
