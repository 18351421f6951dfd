"""The strain network's measurement of residual motion, which has no learnt weights."""

import pytest

from networks_support import create_baseband_inputs
from sonokine_training.networks.fields import AXIAL, LATERAL
from sonokine_training.networks.strain.measurement import BasebandPair, MeasurementFilters


def measure_residual(inputs):
    frames = BasebandPair(MeasurementFilters(), inputs["reference"], inputs["target"], inputs["valid"])
    return frames.measure_residual(inputs["start"])


@pytest.mark.parametrize("axial_shift", [-0.1, 0.02, 0.1])
def test_phase_gives_the_axial_shift(axial_shift):
    measurement = measure_residual(create_baseband_inputs(0, axial_shift))
    assert float(measurement.phase_shift.mean()) == pytest.approx(axial_shift, abs=3e-4)
    assert measurement.coherence.min() > 0.99


def test_residual_is_relative_to_the_displacement():
    inputs = create_baseband_inputs(0, axial_shift=0.1)
    inputs["start"][:, AXIAL] = 0.07
    assert float(measure_residual(inputs).phase_shift.mean()) == pytest.approx(0.03, abs=3e-4)


def test_envelope_recovers_most_of_a_lateral_offset():
    inputs = create_baseband_inputs(0, axial_shift=0)
    inputs["start"][:, LATERAL] = 0.2
    # One linearised, ridge-regularised step recovers most of the offset. Measured: -0.159.
    assert -0.2 <= measure_residual(inputs).envelope_shifts[:, 0].median() < -0.15


def test_tissue_that_leaves_the_frame_has_no_overlap_and_no_weight():
    inputs = create_baseband_inputs(0)
    inputs["start"][:, LATERAL] = 4  # two cells
    measurement = measure_residual(inputs)
    assert (measurement.overlap[..., :-2] == 1).all()
    assert not measurement.overlap[..., -2:].any()
    assert not measurement.phase_weight[..., -2:].any()
    assert not measurement.envelope_weights[..., -2:].any()
