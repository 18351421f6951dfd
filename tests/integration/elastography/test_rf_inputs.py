"""A pair gives the same maps however it was stored, and unusable input is rejected with its cause."""

import numpy as np
import pytest
from scipy import fft, signal

import sonokine
from elastography_support import compute_rf_envelope
from sonokine.core.errors import InvalidInputError
from sonokine_training.demo_data import PROBE, create_inclusion_scene
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from support import compute_relative_error, expect_error


def add_dead_lines(rf):
    return rf * ~np.isin(np.arange(rf.shape[1]), (20, 70, 71))


def append_zeros(rf):
    return np.pad(rf, ((0, 200), (0, 0)))


def convert_to_bmode(rf):
    level_db = 20 * np.log10(compute_rf_envelope(rf)[::4] + 0.01)
    return (200 + 4 * level_db).clip(0, 255).astype(np.uint8)


def estimate_converted_pair(pair, convert, **options):
    return sonokine.strain(convert(pair.pre), convert(pair.post), **options)


@pytest.mark.parametrize(
    ("convert", "tolerance"),
    [
        pytest.param(lambda rf: np.round(3000 * rf).astype(np.int16), 2e-5, id="int16"),
        pytest.param(lambda rf: np.round(3000 * rf + 32768).astype(np.uint16), 2e-5, id="offset uint16"),
        pytest.param(lambda rf: rf.astype(">f4"), 1e-6, id="big-endian"),
        pytest.param(lambda rf: rf.astype(float) * 1e-22, 1e-6, id="tiny float64"),
        pytest.param(lambda rf: rf * np.float32(1e-22), 1e-6, id="tiny float32"),
        pytest.param(lambda rf: rf + 7, 1e-6, id="DC offset"),
        pytest.param(lambda rf: rf.T.copy(), 1e-6, id="transposed"),
        pytest.param(append_zeros, 0.003, id="padded"),
        pytest.param(lambda rf: append_zeros(rf + 7), 0.003, id="padded after an offset"),
        pytest.param(add_dead_lines, 0.0012, id="dead lines"),
    ],
)
def test_storage_does_not_change_the_strain(compressed_pair, strain_result, convert, tolerance):
    strain = estimate_converted_pair(compressed_pair, convert).axial_strain
    assert compute_relative_error(strain[:1024], strain_result.axial_strain) < tolerance


@pytest.mark.parametrize(("pre_length", "post_length"), [(1024, 1019), (1019, 1024)])
def test_lengths_may_differ_by_a_few_samples(compressed_pair, strain_result, pre_length, post_length):
    strain = sonokine.strain(compressed_pair.pre[:pre_length], compressed_pair.post[:post_length]).axial_strain
    assert compute_relative_error(strain, strain_result.axial_strain[:pre_length]) < 0.0035


def test_padding_has_zero_confidence(compressed_pair):
    confidence = estimate_converted_pair(compressed_pair, append_zeros).confidence
    assert confidence[1050:].max() == 0
    assert np.median(confidence[:1000]) > 0.99


@pytest.mark.parametrize("decimation", [1, 2, 3])
def test_iq_gives_the_same_motion_as_rf(compressed_pair, strain_result, decimation):
    carrier = np.exp(-2j * np.pi * 7.5 / 30 * np.arange(1024))[:, None]

    def demodulate_rf(rf):
        return (signal.hilbert(rf, axis=0) * carrier)[::decimation]

    result = estimate_converted_pair(compressed_pair, demodulate_rf, sampling_mhz=30 / decimation, centre_mhz=7.5)
    assert compute_relative_error(result.axial_strain, strain_result.axial_strain[::decimation]) < 0.0025
    expected_displacement = strain_result.axial_displacement_samples[::decimation] / decimation
    assert compute_relative_error(result.axial_displacement_samples, expected_displacement) < 0.0002


def test_analytic_signal_is_not_modulated_twice(compressed_pair, strain_result):
    result = estimate_converted_pair(
        compressed_pair, lambda rf: signal.hilbert(rf, axis=0), sampling_mhz=30, centre_mhz=7.5
    )
    assert compute_relative_error(result.axial_strain, strain_result.axial_strain) < 1e-6


@pytest.mark.parametrize(
    ("convert", "code", "status", "pattern"),
    [
        pytest.param(lambda rf: np.where(rf == rf.max(), np.nan, rf), "non_finite_values", 422, "1 NaN", id="NaN"),
        pytest.param(np.zeros_like, "constant_frame", 422, "all zeros", id="zeros"),
        pytest.param(compute_rf_envelope, "no_carrier", 422, "envelope", id="envelope"),
        pytest.param(convert_to_bmode, "no_carrier", 422, "B-mode", id="B-mode"),
        pytest.param(lambda rf: np.random.default_rng(0).normal(size=rf.shape), "no_carrier", 422, "noise", id="noise"),
        pytest.param(lambda rf: rf * 1j + 1, "iq_frequencies_required", 422, "sampling_mhz and centre_mhz", id="IQ"),
        pytest.param(lambda rf: rf[:100], "frame_too_small", 422, "at least 128 by 16", id="too small"),
        pytest.param(lambda rf: np.tile(rf, (9, 1)), "frame_too_large", 413, "8192 by 1024", id="too large"),
    ],
)
def test_unusable_frames_are_rejected_with_their_cause(compressed_pair, convert, code, status, pattern):
    with expect_error(code, status=status, match=pattern):
        estimate_converted_pair(compressed_pair, convert)


def test_single_line_is_rejected(compressed_pair):
    with pytest.raises(InvalidInputError, match="sample, line"):
        estimate_converted_pair(compressed_pair, lambda rf: rf[:, 0])


def test_frames_with_different_speckle_are_rejected(compressed_pair):
    other = simulate_rf_pair(np.random.default_rng(9), PROBE, create_inclusion_scene(PROBE, -0.01), RfArtifacts())
    with expect_error("speckle_mismatch", status=422):
        sonokine.strain(compressed_pair.pre, other.post)


def test_frames_with_different_shapes_are_rejected(compressed_pair):
    with expect_error("frame_shape_mismatch", status=422, match="1024×128 and post is 1024×100"):
        sonokine.strain(compressed_pair.pre, compressed_pair.post[:, :100])


def test_error_names_the_frame_that_has_no_carrier(compressed_pair):
    with expect_error("no_carrier", status=422, match="^post "):
        sonokine.strain(compressed_pair.pre, compute_rf_envelope(compressed_pair.post))


# A 5 MHz plane-wave acquisition, sampled at 20 MHz and simulated at a multiple of that.
ELEMENT_POSITIONS_MM = (np.arange(128) - 63.5) * 0.3
SAMPLING_MHZ = 20
OVERSAMPLING = 8
FINE_SAMPLE_COUNT = 1024 * OVERSAMPLING
FINE_SAMPLES_PER_MM = OVERSAMPLING * SAMPLING_MHZ / 1.54  # of path length
F_NUMBER = 1.5


def simulate_channel_data(strain, scatterer_count, half_width_mm=19, centre_mhz=5):
    """Return oversampled channel data, shape (sample, element), by summing each echo at its travel time."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-half_width_mm, half_width_mm, scatterer_count)
    depth_mm = rng.uniform(3, 40, scatterer_count) * (1 + strain)
    amplitudes = rng.normal(size=scatterer_count)
    impulses = []
    for element_mm in ELEMENT_POSITIONS_MM:
        return_path_mm = np.hypot(x - element_mm, depth_mm)
        directivity = np.sinc(0.9 * (x - element_mm) / return_path_mm)
        echoes = amplitudes * depth_mm / return_path_mm**1.5 * directivity
        delays = ((depth_mm + return_path_mm) * FINE_SAMPLES_PER_MM).astype(int)
        impulses.append(np.bincount(delays, echoes, FINE_SAMPLE_COUNT)[:FINE_SAMPLE_COUNT])
    frequency_mhz = fft.rfftfreq(FINE_SAMPLE_COUNT, 1 / (OVERSAMPLING * SAMPLING_MHZ))
    pulse_spectrum = np.exp(-0.5 * ((frequency_mhz - centre_mhz) / (0.27 * centre_mhz)) ** 2)
    return fft.irfft(fft.rfft(impulses) * pulse_spectrum).T


def beamform_channel_data(channel_data):
    """Return the delay-and-sum image, shape (sample, line)."""
    depth_mm = np.arange(1024)[:, None] * 0.77 / SAMPLING_MHZ
    image = np.zeros((len(depth_mm), len(ELEMENT_POSITIONS_MM)))
    for channel, element_mm in zip(channel_data.T, ELEMENT_POSITIONS_MM, strict=True):
        offset_mm = np.abs(ELEMENT_POSITIONS_MM - element_mm)
        delays = ((depth_mm + np.hypot(offset_mm, depth_mm)) * FINE_SAMPLES_PER_MM).astype(int)
        in_aperture = offset_mm * 2 * F_NUMBER <= depth_mm
        image += channel[delays.clip(0, FINE_SAMPLE_COUNT - 1)] * in_aperture
    return image


@pytest.mark.parametrize("scatterer_count", [300, 20_000])
def test_channel_data_is_rejected_until_it_is_beamformed(scatterer_count):
    pre = simulate_channel_data(0, scatterer_count)
    post = simulate_channel_data(-0.01, scatterer_count)
    with expect_error("channel_data", status=422):
        sonokine.strain(pre[::OVERSAMPLING], post[::OVERSAMPLING])
    summary = sonokine.strain(beamform_channel_data(pre), beamform_channel_data(post)).summary
    assert summary["mean_axial_strain"] == pytest.approx(-0.01, rel=0.05)


def test_channel_data_is_rejected_where_its_slope_aliases():
    """At 8 MHz the pitch is 1.6 wavelengths, and echoes from the centre reach the ends of the array steeply."""
    channel_data = simulate_channel_data(0, 3000, half_width_mm=6, centre_mhz=8)[:: OVERSAMPLING // 2]
    with expect_error("channel_data", status=422):
        sonokine.strain(channel_data, np.roll(channel_data, 1, axis=0))


def test_directory_of_single_frames_gives_the_same_strain(compressed_pair, strain_result, tmp_path):
    np.save(tmp_path / "frame9.npy", compressed_pair.pre)
    np.save(tmp_path / "frame10.npy", compressed_pair.post)
    np.testing.assert_array_equal(sonokine.strain(tmp_path).axial_strain, strain_result.axial_strain)
