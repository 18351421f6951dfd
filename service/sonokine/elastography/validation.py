"""Reject frames that are not beamformed RF or IQ of a supported size."""

from functools import cache

import numpy as np

from sonokine.core import limits
from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.parallel import parallel_map
from sonokine.elastography import channels
from sonokine.elastography.backends import copy_to_host
from sonokine.elastography.demodulation import standardize_rf

MIN_CARRIER_STRENGTH = 0.2
CARRIER_LINE_COUNT = 24  # approximate; the carrier is measured in a subset of the lines
CARRIER_SEGMENT_SAMPLES = 128
CARRIER_LAG_COUNT = 15  # covers half of the longest supported period
CARRIER_SEGMENT_QUANTILE = 0.7  # the stronger segments decide, because noise or padding may fill the others

# Whether I and Q alternate is measured in a part of the frame, by correlations of signs.
LAYOUT_SAMPLE_COUNT = 1024
LAYOUT_LINE_COUNT = 64
MAX_COMPONENT_CORRELATION = 0.06
MIN_PARITY_DIFFERENCE = 0.15

# Thresholds on the mean sine of a phase difference across the wavefronts.
MAX_WAVEFRONT_TILT = 0.07
MAX_WAVEFRONT_CURVATURE = 0.05
CURVATURE_LAG_COLUMNS = 4
CHANCE_LEVEL = 2.2  # divided by the square root of the point count: the mean that random phases may reach
# Three of the four deeper zones must exceed a threshold, which one curved bone cannot cause.
DEPTH_ZONE_COUNT = 6
SHALLOW_ZONE_COUNT = 2
MIN_DELAYED_ZONE_COUNT = 3

# Steeper wavefronts show as more coherence in one diagonal direction than in the other. On its weaker side,
# beamformed data has an excess of up to about 0.07, and channel data of 0.2 to 0.5.
STEEP_LAG_ROWS = (1, 2)
COHERENCE_ROW_COUNT = 16
MAX_WAVEFRONT_DESCENT = 0.15
MIN_STEEP_ZONE_COUNT = 2


def check_values(frame: Array, name: str) -> None:
    """Raise InvalidInputError if `frame` is constant or has non-finite values. `name` labels it in the message."""
    minimum = frame.min()
    maximum = frame.max()
    # Complex values are ordered by their real parts, so their extremes can be finite when others are not.
    is_finite = np.isfinite(frame if np.iscomplexobj(frame) else [minimum, maximum]).all()
    if not is_finite:
        non_finite_count = np.count_nonzero(~np.isfinite(frame))
        raise InvalidInputError(
            f"{name} has {non_finite_count} NaN or infinite values. Replace them with zeros, or export it again.",
            code="non_finite_values",
        )
    if minimum == maximum:
        description = "all zeros" if minimum == 0 else "one constant value"
        raise InvalidInputError(
            f"{name} is {description}, so it contains no echoes. Check the frame index and the export.",
            code="constant_frame",
        )


def check_size(shape: tuple[int, ...], name: str) -> None:
    """Raise TooLargeError or InvalidInputError if `shape`, as (samples, lines), is outside the limits."""
    sample_count, line_count = shape
    max_samples, max_lines = limits.MAX_RF_SHAPE
    min_samples, min_lines = limits.MIN_RF_SHAPE
    description = f"{name} has {sample_count} samples by {line_count} lines"
    if sample_count > max_samples or line_count > max_lines:
        raise TooLargeError(
            f"{description}; the limit is {max_samples} by {max_lines}. Crop it.", code="frame_too_large"
        )
    if sample_count < min_samples or line_count < min_lines:
        raise InvalidInputError(
            f"{description}; strain needs at least {min_samples} by {min_lines}. Send a larger part of the frame.",
            code="frame_too_small",
        )


def compute_carrier_strength(frame: Array) -> float:
    """Return how far below 0 the normalized autocorrelation of `frame` along axis 0 falls.

    RF is anticorrelated at a lag of half a period, and gives up to 1. An image or noise gives about 0.
    """
    lines = standardize_rf(frame[:, :: max(1, frame.shape[1] // CARRIER_LINE_COUNT)]).T.copy()
    segment_length = min(CARRIER_SEGMENT_SAMPLES, len(frame))
    segment_count = len(frame) // segment_length
    segments = lines[:, : segment_count * segment_length].reshape(-1, segment_count, segment_length)
    segments = segments - segments.mean(2, keepdims=True)
    lags = range(min(CARRIER_LAG_COUNT, segment_length))
    autocorrelation = np.stack([np.vecdot(segments[..., lag:], segments[..., : segment_length - lag]) for lag in lags])
    energy = autocorrelation[0]  # (line, segment)
    has_signal = energy > 1e-7 * energy.mean()
    normalized = autocorrelation / np.where(has_signal, energy, np.inf)
    anticorrelation = -normalized.sum(1) / np.maximum(has_signal.sum(0), 1)
    return float(np.quantile(anticorrelation, CARRIER_SEGMENT_QUANTILE, axis=1).max())


def find_depth_axis(frame: Array, name: str, expected_axis: int | None) -> int:
    """Return the axis of a real `frame` that has the carrier.

    Args:
        frame: A 2D array.
        name: Its label in error messages.
        expected_axis: The axis that must have the carrier, or None to select the one with the stronger carrier.

    Raises:
        InvalidInputError: That axis has no carrier.
    """

    @cache
    def measure_strength(axis: int) -> float:
        return compute_carrier_strength(np.moveaxis(frame, axis, 0))

    axis = int(np.argmax(parallel_map(measure_strength, (0, 1)))) if expected_axis is None else expected_axis
    if measure_strength(axis) >= MIN_CARRIER_STRENGTH:
        return axis
    if measure_strength(1 - axis) >= MIN_CARRIER_STRENGTH:
        raise InvalidInputError(
            f"{name} has its carrier along its other axis. Check depth_axis, and how each frame was saved.",
            code="wrong_depth_axis",
            field="depth_axis",
        )
    raise InvalidInputError(
        f"{name} has no carrier: it appears to be a B-mode or envelope image, or noise. Strain needs beamformed RF, "
        "at 3 to 20 samples per period, or IQ. Export the data before envelope detection; or, if I and Q alternate in "
        "it, give iq_layout.",
        code="no_carrier",
    )


def check_real_rf(frame: Array, name: str) -> None:
    """Raise InvalidInputError if I and Q alternate in a real `frame`, shape (sample, line), that has a carrier.

    The statistics of RF are the same at even and odd positions. In IQ, each I is uncorrelated with its own Q, but
    correlated with that of a neighbouring sample, in opposite senses at even and odd positions.
    """
    first_line = max(0, frame.shape[1] - LAYOUT_LINE_COUNT) // 4 * 2
    lines = frame[:LAYOUT_SAMPLE_COUNT, first_line : first_line + LAYOUT_LINE_COUNT]
    signs = np.sign(standardize_rf(lines))  # so that bright echoes do not decide

    axial_products = signs[:-1] * signs[1:]
    is_interleaved = (
        abs(axial_products[::2].mean()) < MAX_COMPONENT_CORRELATION
        and abs(axial_products[1::2].mean() - axial_products[::2].mean()) > MIN_PARITY_DIFFERENCE
    )
    lateral_products = signs[:, :-1] * signs[:, 1:]
    rotations = signs[:-1, :-1] * signs[1:, 1:] - signs[1:, :-1] * signs[:-1, 1:]
    has_line_pairs = (
        abs(lateral_products[:, ::2].mean()) < MAX_COMPONENT_CORRELATION
        and abs(rotations[:, ::2].mean() - rotations[:, 1::2].mean()) > 2 * MIN_PARITY_DIFFERENCE
    )
    if is_interleaved or has_line_pairs:
        iq_layout = "interleaved" if is_interleaved else "lines"
        raise InvalidInputError(
            f"{name} appears to be IQ stored as real values. Give iq_layout={iq_layout}, sampling_mhz and centre_mhz.",
            code="iq_layout_required",
            field="iq_layout",
        )


def check_beamformed(baseband: Float32, name: str) -> None:
    """Raise InvalidInputError if a frame is channel data, in which each echo is a hyperbola, delayed at its sides.

    Sparse echoes show that curvature. Dense echoes leave a tilt at both ends of the array. After beamforming,
    wavefronts are flat, or tilted in the opposite direction where the array's end truncates the aperture.

    Args:
        baseband: The frame on its grid, shape (2, row, column), on any backend.
        name: Its label in the error message.
    """
    baseband = copy_to_host(baseband)
    phasor = baseband[channels.REAL] + 1j * baseband[channels.IMAGINARY]
    magnitude = np.abs(phasor)
    phasor *= 1 / (magnitude + 1e-3 * magnitude.mean() + 1e-30)
    if _has_curved_phase(phasor[::2]) or _has_steep_sides(phasor):
        raise InvalidInputError(
            f"{name} appears to be channel data: its wavefronts are curved, as they are before beamforming. "
            "Beamform it (delay and sum), and send the resulting RF or IQ lines.",
            code="channel_data",
        )


def _has_curved_phase(phasor: Array) -> bool:
    """Return whether the phase of `phasor`, unit complex values by (row, column), is delayed at the sides."""
    slope = (phasor[:, 1:] * phasor[:, :-1].conj()).imag
    edge_width = phasor.shape[1] // 4
    tilt = np.concatenate([slope[:, :edge_width], -slope[:, -edge_width:]], 1)

    lag = CURVATURE_LAG_COLUMNS
    left = phasor[:, : -2 * lag]
    centre = phasor[:, lag:-lag]
    right = phasor[:, 2 * lag :]
    curvature = -(right * left * np.square(centre).conj()).imag

    return _is_delayed_at_sides(tilt, MAX_WAVEFRONT_TILT) or _is_delayed_at_sides(curvature, MAX_WAVEFRONT_CURVATURE)


def _has_steep_sides(phasor: Array) -> bool:
    """Return whether wavefronts descend towards both sides by about a row per column, where their phase aliases."""
    edge_width = phasor.shape[1] // 4
    sides = (phasor[:, edge_width::-1], phasor[:, -edge_width - 1 :])  # Columns run outwards in both.
    descents = [
        sum(_measure_coherence(side, lag) - _measure_coherence(side, -lag) for lag in STEEP_LAG_ROWS) for side in sides
    ]
    zones = np.array_split(np.array(descents), min(DEPTH_ZONE_COUNT, len(phasor) // COHERENCE_ROW_COUNT), axis=1)
    return bool(sum(zone.mean(1).min() > MAX_WAVEFRONT_DESCENT for zone in zones) >= MIN_STEEP_ZONE_COUNT)


def _measure_coherence(phasor: Array, lag_rows: int) -> Array:
    """Return, for each band of rows, the squared coherence of each column with the next one `lag_rows` deeper."""
    products = np.roll(phasor[:, 1:], -lag_rows, axis=0) * phasor[:, :-1].conj()
    band_count = len(products) // COHERENCE_ROW_COUNT
    bands = products[: band_count * COHERENCE_ROW_COUNT].reshape(band_count, COHERENCE_ROW_COUNT, -1)
    return np.asarray(np.mean(np.abs(bands.mean(1)) ** 2, axis=1))


def _is_delayed_at_sides(phase_delay: Array, threshold: float) -> bool:
    """Return whether the mean of `phase_delay` exceeds `threshold`, and chance, in enough of the deeper zones."""
    zones = np.array_split(phase_delay, DEPTH_ZONE_COUNT)[SHALLOW_ZONE_COUNT:]
    delayed_count = sum(zone.mean() > max(threshold, CHANCE_LEVEL / np.sqrt(zone.size + 1)) for zone in zones)
    return bool(delayed_count >= MIN_DELAYED_ZONE_COUNT)
