"""The conversion of stored frames to standardized RF."""

import numpy as np
import pytest

from elastography_support import create_band_limited_rf
from sonokine.core.parameters.strain import RfOptions
from sonokine.core.rf import RfFrames
from sonokine.elastography.iq_convention import IqConvention
from sonokine.elastography.preprocessing import RfPreprocessor, interpolate_dead_lines
from support import expect_error

RF = create_band_limited_rf(shape=(256, 32))
IQ = RF * (1 + 1j)
IQ_OPTIONS = {"sampling_mhz": 20, "centre_mhz": 5}


@pytest.mark.parametrize(("cycles_per_sample", "upsampling_factor"), [(0.25, 1), (0.75, 3)])
def test_modulation_adds_the_carrier_frequency(cycles_per_sample, upsampling_factor):
    iq = np.exp(2j * np.pi * 0.05 * np.arange(240))[:, None].repeat(16, 1)
    convention = IqConvention(0.05, cycles_per_sample + 0.05, upsampling_factor=upsampling_factor)
    rf = convention.convert_to_rf(iq)[:, 0]
    expected = np.cos(2 * np.pi * (cycles_per_sample + 0.05) * np.arange(240 * upsampling_factor) / upsampling_factor)
    assert np.corrcoef(rf, expected)[0, 1] > 0.999


def test_runs_of_up_to_three_interior_dead_lines_are_interpolated():
    expected = RF[:, :1] * np.arange(1, 33, dtype=np.float32)
    expected[:, [0, 20, 21, 22, 23]] = 0
    rf = expected.copy()
    rf[:, [3, 10, 11, 12]] = 0
    interpolate_dead_lines(rf)
    np.testing.assert_allclose(rf, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("pre", "post", "options", "code", "field"),
    [
        (RF, RF, {"depth_axis": 1}, "wrong_depth_axis", "depth_axis"),
        (RF, RF[:-9], {}, "frame_shape_mismatch", None),
        (RF, IQ, {}, "frame_type_mismatch", None),
        (RF, np.ones_like(RF), {}, "constant_frame", None),
        (IQ, np.where(RF > 0, IQ, complex(0, np.inf)), IQ_OPTIONS, "non_finite_values", None),
        (IQ, IQ, {"sampling_mhz": 20}, "iq_frequencies_required", "centre_mhz"),
        (IQ, IQ, {"sampling_mhz": 200, "centre_mhz": 5}, "iq_frequencies_out_of_range", None),
        (IQ.T, IQ.T, IQ_OPTIONS, "ambiguous_depth_axis", "depth_axis"),
    ],
)
def test_invalid_frames_are_rejected_with_their_cause(pre, post, options, code, field):
    source = RfFrames([pre, post], ["pre", "post"], [0, 1])
    with expect_error(code, field=field):
        RfPreprocessor.from_frames(source, RfOptions(**options)).preprocess_frame(1)


def test_rf_in_a_complex_dtype_is_not_taken_for_iq():
    rng = np.random.default_rng(0)
    rf = np.cos(1.2 * np.arange(400)[:, None] + rng.uniform(0, 2 * np.pi, 32))
    options = RfOptions(sampling_mhz=40, centre_mhz=7.5)
    real, stored_as_complex = (
        RfPreprocessor.from_frames(RfFrames([frame, frame], ["pre", "post"], [0, 1]), options)
        for frame in (rf, rf + 0j)
    )
    np.testing.assert_array_equal(stored_as_complex.preprocess_frame(1), real.preprocess_frame(1))
    assert not stored_as_complex.warnings
