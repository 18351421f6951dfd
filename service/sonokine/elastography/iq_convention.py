"""Determine how IQ was demodulated, and convert it to RF.

IQ may be baseband or keep its carrier, may be conjugated, and may come with a wrong `centre_mhz`. Each gives a
plausible but wrong strain if it is taken for another. The spectrum suggests a convention, and motion verifies it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import fft

from sonokine.core.arrays import Array, Float32
from sonokine.core.errors import InvalidInputError
from sonokine.core.warnings import ResultWarning
from sonokine.elastography.demodulation import standardize_rf
from sonokine.elastography.phase_measurement import PeriodMeasurement, measure_period

MIN_SAMPLES_PER_PERIOD = 3.5  # IQ is upsampled to at least this before it is modulated
MIN_RF_SAMPLES_PER_PERIOD = 3  # the same for the echoes, whose frequency may exceed the stated one
UPSAMPLING_PADDING_SAMPLES = 16  # limits wrap-around between the two ends of a line
CENTROID_LINE_COUNT = 32  # approximate; the centroid is measured in a subset of the lines
KEYFRAME_COUNT = 5  # of a cine, in which motion is sought

# The following are fractions of the carrier's frequency or period.
ECHO_FREQUENCY_SPREAD = 0.2  # about centre_mhz, mostly from attenuation
SYSTEMATIC_ERROR = 0.015  # of a measured period, from clutter and out-of-plane motion
PRECISE_ERROR = 0.025  # A measured period that is this precise can replace the stated one.
EQUIVALENT_DIFFERENCE = 0.02  # Conventions that differ by less give the same strain.
MAX_CORRECTION_FACTOR = 3  # The measurement's own scale comes from centre_mhz, so it cannot reach further.

MAX_DEVIATION = 4  # standard errors, beyond which motion contradicts a convention
WARNING_DEVIATION = 3
# A cost is a sum of squared deviations, or -2 log(probability).
CONJUGATION_COST = MAX_DEVIATION**2
RETAINED_CARRIER_COST = 2.0  # Baseband is the usual convention.
MIN_COST_MARGIN = RETAINED_CARRIER_COST  # by which a convention must beat the next one, to need no warning


@dataclass(frozen=True, slots=True)
class IqConvention:
    """How stored IQ relates to RF.

    Attributes:
        centroid: The centre of the stored spectrum, from -0.5 to 0.5 cycles per sample.
        echo_frequency: The RF frequency that `centroid` stands for, in cycles per sample. It is negative for I - jQ.
        keeps_carrier: Whether the IQ was never demodulated, so that the two differ only by aliasing.
        upsampling_factor: RF samples per stored sample.
        warnings: The corrections that this convention makes.
    """

    centroid: float
    echo_frequency: float
    keeps_carrier: bool = False
    upsampling_factor: int = 1
    warnings: tuple[ResultWarning, ...] = ()

    def convert_to_rf(self, iq: Array) -> Float32:
        """Return the RF of `iq`, shape (sample, line), up to a gain, with `upsampling_factor` times the samples."""
        factor = self.upsampling_factor
        if factor == 1:
            return _modulate_lines(_standardize_iq(iq), self.echo_frequency - self.centroid).real
        centred = _modulate_lines(_standardize_iq(iq), -self.centroid)
        return _modulate_lines(_upsample_axially(centred, factor), self.echo_frequency / factor).real


def get_upsampling_factor(cycles_per_sample: float) -> int:
    """Return the RF samples per IQ sample that a carrier of this frequency needs."""
    return math.ceil(MIN_SAMPLES_PER_PERIOD * cycles_per_sample)


def determine_convention(frames: list[Array], sampling_mhz: float, centre_mhz: float) -> IqConvention:
    """Return the convention that best explains the spectrum of `frames` and the motion between them.

    Args:
        frames: IQ, each of shape (sample, line). The first must be valid; unusable later ones are passed over.
        sampling_mhz: The rate of complex samples.
        centre_mhz: The stated demodulation frequency, or the carrier's frequency if it was kept.

    Raises:
        InvalidInputError: The motion contradicts every convention, and is too small to give the right frequency.
    """
    stated_frequency = centre_mhz / sampling_mhz
    centroid = _compute_centroid(frames[0])
    measurement = _measure_best_period(frames, centroid, stated_frequency)
    candidates = _list_candidates(centroid, stated_frequency)
    costs = {candidate: _compute_cost(candidate, stated_frequency, measurement) for candidate in candidates}
    best, runner_up, *_ = sorted(candidates, key=costs.__getitem__)

    deviation = _compute_deviation(best, measurement) if measurement else 0
    if measurement and deviation > MAX_DEVIATION:
        best = _adopt_measurement(centroid, measurement, sampling_mhz, centre_mhz)
    elif deviation > WARNING_DEVIATION:
        message = (
            f"The phase of the IQ agrees poorly with centre_mhz={centre_mhz:g}, which scales the strain. Check it."
        )
        best = replace(best, warnings=(ResultWarning("iq_convention_unverified", message),))
    elif costs[runner_up] - costs[best] < MIN_COST_MARGIN and runner_up.keeps_carrier != best.keeps_carrier:
        best = replace(best, warnings=_describe_ambiguity(best, runner_up))
    warnings = (*_describe_convention(best), *best.warnings)
    # The stated frequency sets the factor unless it is far too low, so that the limits on size follow from the options.
    factor = max(
        get_upsampling_factor(stated_frequency), math.ceil(MIN_RF_SAMPLES_PER_PERIOD * abs(best.echo_frequency))
    )
    return replace(best, upsampling_factor=factor, warnings=warnings)


def _compute_centroid(iq: Array) -> float:
    """Return the mean phase step along depth, in cycles. Each sample counts equally, so bright echoes do not decide."""
    lines = _standardize_iq(iq[:, :: max(1, iq.shape[1] // CENTROID_LINE_COUNT)])
    steps = lines[1:] * lines[:-1].conj()
    is_varying = lines[1:] != lines[:-1]  # Padding has no phase step.
    return float(np.angle(np.sum(steps / (np.abs(steps) + 1e-6), where=is_varying))) / (2 * np.pi)


def _iterate_pairs(frame_count: int) -> Iterator[tuple[int, int]]:
    """Yield pairs of frame indices at several times and distances, since a cine may move anywhere and at any rate."""
    keyframes = np.unique(np.linspace(0, frame_count - 1, KEYFRAME_COUNT).round().astype(int)).tolist()
    yield from dict.fromkeys(
        [*pairwise(keyframes), *((index, index + 1) for index in keyframes[:-1]), *pairwise(keyframes[::2])]
    )


def _measure_best_period(frames: list[Array], centroid: float, stated_frequency: float) -> PeriodMeasurement | None:
    best = None
    for first, second in _iterate_pairs(len(frames)):
        sample_count = min(len(frames[first]), len(frames[second]))
        pre = frames[first][:sample_count]
        post = frames[second][:sample_count]
        if pre.shape != post.shape or not all(np.iscomplexobj(iq) and np.isfinite(iq).all() for iq in (pre, post)):
            continue
        measurement = measure_period(pre, post, centroid, stated_frequency)
        if measurement and (best is None or measurement.error_samples < best.error_samples):
            best = measurement
        if best and best.error_samples * stated_frequency < SYSTEMATIC_ERROR:
            break
    return best


def _list_candidates(centroid: float, stated_frequency: float) -> list[IqConvention]:
    """Return the conventions that agree with `stated_frequency`: with and without the carrier, and their conjugates."""
    candidates = []
    for frequency in (stated_frequency, -stated_frequency):
        baseband = IqConvention(centroid, centroid + frequency)
        candidates.append(baseband)
        # Aliasing hides a whole number of cycles per sample.
        for cycle_count in {math.floor(frequency - centroid), math.ceil(frequency - centroid)}:
            is_distinct = abs(cycle_count - frequency) > EQUIVALENT_DIFFERENCE * stated_frequency
            if is_distinct and (centroid + cycle_count) * frequency > 0:
                candidates.append(IqConvention(centroid, centroid + cycle_count, keeps_carrier=True))
    return candidates


def _compute_deviation(candidate: IqConvention, measurement: PeriodMeasurement) -> float:
    """Return the distance in standard errors from the measured period to that of `candidate`."""
    frequency = candidate.echo_frequency
    relative_error = math.hypot(measurement.error_samples * frequency, SYSTEMATIC_ERROR)
    return abs(measurement.period_samples * frequency - 1) / relative_error


def _compute_cost(candidate: IqConvention, stated_frequency: float, measurement: PeriodMeasurement | None) -> float:
    cost = ((abs(candidate.echo_frequency) / stated_frequency - 1) / ECHO_FREQUENCY_SPREAD) ** 2
    cost += CONJUGATION_COST * (candidate.echo_frequency < 0) + RETAINED_CARRIER_COST * candidate.keeps_carrier
    return cost + (_compute_deviation(candidate, measurement) ** 2 if measurement else 0)


def _adopt_measurement(
    centroid: float, measurement: PeriodMeasurement, sampling_mhz: float, centre_mhz: float
) -> IqConvention:
    """Return the convention with the measured frequency, for IQ whose motion contradicts `centre_mhz`."""
    period_samples = measurement.period_samples
    contradiction = (
        f"The phase of the IQ contradicts centre_mhz={centre_mhz:g} at sampling_mhz={sampling_mhz:g}: "
        "it does not match the motion of the envelope"
    )
    period_ratio = abs(period_samples) * centre_mhz / sampling_mhz
    is_in_range = 1 / MAX_CORRECTION_FACTOR < period_ratio < MAX_CORRECTION_FACTOR
    if not is_in_range or measurement.error_samples > PRECISE_ERROR * abs(period_samples):
        raise InvalidInputError(
            f"{contradiction}. Give the demodulation frequency as centre_mhz, and the rate of complex samples as "
            "sampling_mhz.",
            code="iq_phase_mismatch",
            field="centre_mhz",
        )
    demodulation_mhz = abs(1 / period_samples - centroid) * sampling_mhz
    message = (
        f"{contradiction}. The measured demodulation frequency, {demodulation_mhz:.2f} MHz, was used. "
        "Check both options: if sampling_mhz is the wrong one, so is every value in mm."
    )
    return IqConvention(centroid, 1 / period_samples, warnings=(ResultWarning("iq_frequency_corrected", message),))


def _describe_convention(convention: IqConvention) -> Iterator[ResultWarning]:
    if convention.keeps_carrier:
        yield ResultWarning("iq_carrier_retained", "The IQ keeps its carrier, so it was not modulated again.")
    if convention.echo_frequency < 0:
        message = "The IQ is conjugated (I - jQ, or I and Q are swapped): its phase opposes its envelope's motion. "
        yield ResultWarning("iq_conjugated", message + "This was corrected.")


def _describe_ambiguity(best: IqConvention, runner_up: IqConvention) -> tuple[ResultWarning]:
    factor = best.echo_frequency / runner_up.echo_frequency
    message = (
        "The frames move too little to show whether the IQ keeps its carrier. If it "
        f"{'does' if runner_up.keeps_carrier else 'does not'}, the axial motion is {factor:.2f} times that reported. "
        "Check centre_mhz, or send frames with more strain."
    )
    return (ResultWarning("iq_convention_unverified", message),)


def _standardize_iq(iq: Array) -> Array:
    real, imaginary = np.split(standardize_rf(np.concatenate([iq.real, iq.imag])), 2)
    return real + 1j * imaginary


def _modulate_lines(iq: Array, cycles_per_sample: float) -> Array:
    """Multiply `iq`, shape (sample, line), by a carrier, in place."""
    carrier = np.exp(2j * np.pi * cycles_per_sample * np.arange(len(iq)))
    iq *= carrier.astype(np.complex64)[:, None]
    return iq


def _upsample_axially(iq: Array, factor: int) -> Array:
    """Interpolate by zero-padding the spectrum. The amplitude falls by `factor`."""
    fft_length = fft.next_fast_len(len(iq) + UPSAMPLING_PADDING_SAMPLES)
    positive_bins, negative_bins = np.split(fft.fft(iq, fft_length, axis=0), [fft_length // 2])
    zero_bins = np.zeros(((factor - 1) * fft_length, iq.shape[1]), positive_bins.dtype)
    return fft.ifft(np.concatenate([positive_bins, zero_bins, negative_bins]), axis=0)[: factor * len(iq)]
