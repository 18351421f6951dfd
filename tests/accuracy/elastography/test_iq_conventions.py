"""IQ gives the true strain in every convention, and IQ that is right is left alone."""

import numpy as np
import pytest
from scipy import signal

import sonokine
from elastography_support import create_uniform_scene, simulate_scene
from rf_writers import pack_iq
from sonokine.elastography.iq_convention import determine_convention
from sonokine_training.demo_data import PROBE
from support import expect_error

STRAIN = -0.01
RF_SAMPLING_MHZ = 30
CENTRE_MHZ = 7.5


def simulate_analytic_pair(strain):
    pair = simulate_scene(create_uniform_scene(PROBE, strain))
    return signal.hilbert(np.stack([pair.pre, pair.post]), axis=1)


@pytest.fixture(scope="module")
def analytic_pair():
    return simulate_analytic_pair(STRAIN)


def demodulate_frames(analytic, demodulation_mhz=CENTRE_MHZ, decimation=3):
    time_us = np.arange(analytic.shape[1])[:, None] / RF_SAMPLING_MHZ
    return (analytic * np.exp(-2j * np.pi * demodulation_mhz * time_us))[:, ::decimation]


def add_noise(iq, snr_db):
    real, imaginary = np.random.default_rng(0).normal(size=(2, *iq.shape))
    return iq + iq.real.std() * 10 ** (-snr_db / 20) * (real + 1j * imaginary)


@pytest.mark.parametrize(
    ("demodulation_mhz", "centre_mhz", "decimation", "is_conjugated", "expected_codes"),
    [
        pytest.param(9, 9, 3, False, [], id="off centre"),
        pytest.param(0, 7.5, 2, False, ["iq_carrier_retained"], id="carrier at the Nyquist frequency"),
        pytest.param(0, 7.5, 3, False, ["iq_carrier_retained"], id="aliased carrier"),
        pytest.param(7.5, 7.5, 3, True, ["iq_conjugated"], id="conjugated"),
        pytest.param(0, 7.5, 3, True, ["iq_carrier_retained", "iq_conjugated"], id="conjugated carrier"),
        pytest.param(7.5, 6, 3, False, ["iq_frequency_corrected"], id="centre too low"),
        pytest.param(7.5, 11, 3, True, ["iq_conjugated", "iq_frequency_corrected"], id="conjugated, centre too high"),
    ],
)
def test_every_convention_gives_the_true_strain(
    analytic_pair, demodulation_mhz, centre_mhz, decimation, is_conjugated, expected_codes
):
    iq = demodulate_frames(analytic_pair, demodulation_mhz, decimation)
    frames = iq.conj() if is_conjugated else iq
    summary = sonokine.strain(*frames, sampling_mhz=RF_SAMPLING_MHZ / decimation, centre_mhz=centre_mhz).summary
    assert summary["mean_axial_strain"] == pytest.approx(STRAIN, rel=0.02)
    assert summary["warning_codes"] == expected_codes


@pytest.mark.parametrize("strain", [0, -0.001, 0.06])
def test_correct_iq_is_never_corrected(strain):
    iq = demodulate_frames(simulate_analytic_pair(strain))
    for snr_db in (40, 10, 0):
        convention = determine_convention(list(add_noise(iq, snr_db)), 10, CENTRE_MHZ)
        assert convention.warnings == ()
        assert convention.echo_frequency - convention.centroid == pytest.approx(CENTRE_MHZ / 10)


def test_motion_is_found_late_in_a_cine(analytic_pair):
    pre, post = demodulate_frames(analytic_pair).conj()
    assert determine_convention([pre] * 9 + [post], 10, CENTRE_MHZ).echo_frequency < 0


def test_centre_frequency_beyond_correction_is_rejected(analytic_pair):
    with expect_error("iq_phase_mismatch", field="centre_mhz", status=422):
        determine_convention(list(demodulate_frames(analytic_pair)), 10, 32)


@pytest.mark.parametrize("iq_layout", ["interleaved", "lines"])
@pytest.mark.parametrize("demodulation_mhz", [0, 5, 7.5])
@pytest.mark.parametrize("options", [{}, {"sampling_mhz": 10, "centre_mhz": CENTRE_MHZ}], ids=["blind", "stated"])
def test_missing_iq_layout_is_diagnosed(analytic_pair, iq_layout, demodulation_mhz, options):
    iq = demodulate_frames(analytic_pair, demodulation_mhz)
    with pytest.raises(sonokine.SonokineError, match="iq_layout"):
        sonokine.strain(*pack_iq(1000 * iq / iq.std(), iq_layout), **options)
