"""The modulus job recovers a finite-element phantom from its RF."""

import numpy as np
import pytest

import sonokine
from sonokine_training.demo_data import PROBE
from support import crop_interior

INCLUSION_RADIUS_MM = 4  # of `compressed_pair`
INCLUSION_MODULUS = 3


@pytest.mark.parametrize("prefix", ["", "backward_"], ids=["compression", "release"])
def test_inclusion_is_recovered_with_a_third_of_the_error_of_inverse_strain(modulus_result, prefix):
    depth_mm, width_mm = PROBE.size_mm
    distance_mm = np.hypot(modulus_result.depth_mm[:, None] - depth_mm / 2, modulus_result.lateral_mm - width_mm / 2)
    expected = np.where(distance_mm < INCLUSION_RADIUS_MM, INCLUSION_MODULUS, 1)
    modulus = modulus_result.maps[f"{prefix}relative_modulus"]
    inverse_strain = np.median(modulus_result.axial_strain) / modulus_result.axial_strain
    error, baseline_error = (
        np.abs(np.log(crop_interior(values / expected))).mean() for values in (modulus, inverse_strain)
    )
    assert error < 0.03
    assert error < baseline_error / 3
    assert np.median(modulus[distance_mm < 3]) == pytest.approx(INCLUSION_MODULUS, rel=0.1)


@pytest.fixture(scope="module")
def modulus_result(compressed_pair):
    geometry = {"sampling_mhz": PROBE.sampling_mhz, "pitch_mm": PROBE.pitch_mm}
    return sonokine.modulus(compressed_pair.pre, compressed_pair.post, maps="axial_strain", backward=True, **geometry)
