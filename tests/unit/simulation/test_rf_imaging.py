"""The RF point-spread function, and the artifacts that are added to it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from sonokine_training.simulation.rf_artifacts import RfArtifacts, acquire_rf_frames
from sonokine_training.simulation.rf_imaging import RfImager
from sonokine_training.simulation.rf_probe import RfProbe, sample_rf_probe
from sonokine_training.simulation.sampling import sample_complex_noise

PROBE = RfProbe(centre_mhz=7.5, sampling_mhz=30, pitch_mm=0.1, sample_count=512, line_count=128, beam_mm=0.5)
NO_NOISE_DB = (-200, -200)


def render_point_target(probe, sample_index, line_index):
    imager = RfImager(probe)
    position_mm = np.array([[sample_index * probe.sample_mm], [line_index * probe.pitch_mm]])
    return imager.render_rf(imager.rasterize_scatterers(position_mm, np.ones(1)))


def measure_half_maximum_width(profile):
    return signal.peak_widths(profile, [profile.argmax()])[0].item()


def acquire_static_pair(artifacts, probe=PROBE, tissue_amplitude=1):
    rng = np.random.default_rng(0)
    imager = RfImager(probe)
    grid = tissue_amplitude * sample_complex_noise(rng, imager.grid_shape)
    return acquire_rf_frames(rng, imager, (grid, grid), artifacts)


@given(st.integers(0, 9999))
def test_random_probes_sample_above_the_nyquist_rate(seed):
    probe = sample_rf_probe(np.random.default_rng(seed))
    highest_mhz = probe.centre_mhz * (1 + probe.bandwidth / 2)
    assert probe.sampling_mhz > 2 * highest_mhz


def test_point_target_appears_at_its_position_with_the_probes_beam_width():
    envelope = np.abs(signal.hilbert(render_point_target(PROBE, 200, 40), axis=0))
    assert np.unravel_index(envelope.argmax(), envelope.shape) == (200, 40)
    assert measure_half_maximum_width(envelope[200]) * PROBE.pitch_mm == pytest.approx(PROBE.beam_mm, rel=0.06)


@pytest.mark.parametrize(("downshift", "expected_mhz"), [(0, 7.5), (0.2, 6.75)])
def test_centre_frequency_falls_linearly_with_depth(downshift, expected_mhz):
    rf = render_point_target(replace(PROBE, downshift=downshift), 256, 64)
    spectrum = np.abs(np.fft.rfft(rf.sum(1)))
    peak_mhz = np.fft.rfftfreq(PROBE.sample_count, 1 / PROBE.sampling_mhz)[spectrum.argmax()]
    assert peak_mhz == pytest.approx(expected_mhz, rel=0.03)


def test_static_tissue_without_noise_gives_equal_frames_of_unit_power():
    pre, post = acquire_static_pair(RfArtifacts(NO_NOISE_DB))
    np.testing.assert_allclose(pre, post, atol=1e-6)
    assert pre.var() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("sampling_mhz", [30, 60])
def test_noise_density_is_independent_of_the_sampling_rate(sampling_mhz):
    probe = replace(PROBE, sampling_mhz=sampling_mhz)
    noise, _ = acquire_static_pair(RfArtifacts(noise_db=(-20, -20)), probe, tissue_amplitude=0)
    assert noise.var() / sampling_mhz == pytest.approx(0.01 / 30, rel=0.015)


def test_dead_zone_has_no_echoes_and_padding_is_zero():
    pre, _ = acquire_static_pair(RfArtifacts(NO_NOISE_DB, dead_zone_fraction=0.25, padding_fraction=0.125))
    assert pre[:40].std() < 0.001
    assert pre[200:384].std() == pytest.approx(1, rel=0.05)
    assert not pre[448:].any()


def test_clipping_limits_the_rf_to_the_converters_range():
    unclipped, _ = acquire_static_pair(RfArtifacts())
    clipped, _ = acquire_static_pair(RfArtifacts(clip_level_sd=2))
    limit = 2 * unclipped.std()
    np.testing.assert_allclose(clipped, unclipped.clip(-limit, limit), rtol=1e-5)
