"""Bodies, their echoes, and how a patient deforms and shadows them."""

from dataclasses import replace

import numpy as np
import pytest

from sonokine_training.demo_data import SCANNER
from sonokine_training.simulation.anatomy import Abdomen, SchematicHip, SoftTissue
from sonokine_training.simulation.body import Body, Tissue
from sonokine_training.simulation.echoes import EchoModel
from sonokine_training.simulation.hip import InfantHip
from sonokine_training.simulation.patient import Patient, Shadows
from sonokine_training.simulation.pixel_grid import create_pixel_grid

GRID = create_pixel_grid(SCANNER)
POSITIONS_MM = (GRID.x_mm, GRID.y_mm, np.zeros_like(GRID.x_mm))


class BonePlate(Body):
    """Uniform tissue, with bone from 20 to 22 mm deep on the right."""

    def add_structures(self, x, y, z, layers):
        bone = (x > 0) & (np.abs(y - 21) < 1)
        return Tissue(np.zeros_like(y), y, np.zeros_like(y), bone.astype(np.float32))


def add_structures(body, x, y, z):
    """Evaluate the body's structures over flat layers of plain tissue."""
    return body.add_structures(x, y, z, Tissue(np.zeros_like(y), y, np.ones_like(y), np.zeros_like(y)))


@pytest.mark.parametrize("body_type", [InfantHip, SchematicHip, SoftTissue, Abdomen])
def test_tissue_is_float32_and_its_fractions_lie_between_0_and_1(body_type):
    tissue = body_type(np.random.default_rng(0), 40).evaluate_tissue(*POSITIONS_MM)
    assert tissue.echo_db.dtype == np.float32
    assert np.isfinite(tissue.echo_db).all()
    for fraction in (tissue.fibrous, tissue.bone):
        assert 0 <= fraction.min() <= fraction.max() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_femoral_head_is_hypoechoic_cartilage_under_a_roof_at_alpha(seed):
    hip = SchematicHip(np.random.default_rng(seed), 40)
    hip.nucleus_radius_mm = 0
    hip.ilium_height_mm = 30  # the roof then extends over both points
    roof_normal = np.array([np.sin(hip.alpha_rad), -np.cos(hip.alpha_rad)])
    roof_tangent = np.array([np.cos(hip.alpha_rad), np.sin(hip.alpha_rad)])
    roof_point = -(hip.head_radius_mm + hip.ROOF_GAP_MM) * roof_normal
    x, y = np.transpose([(0, 0), roof_point - 8 * roof_tangent, roof_point - 12 * roof_tangent])
    centre_x, centre_y, centre_z = hip.head_centre_mm
    tissue = add_structures(hip, hip.caudal_sign * (x + centre_x), y + centre_y, np.full(3, centre_z))
    assert tissue.echo_db == pytest.approx([hip.cartilage_db, hip.bone_db, hip.bone_db], abs=0.01)


def test_bone_attenuates_only_the_tissue_beneath_it():
    rng = np.random.default_rng(0)
    body = BonePlate(rng, 40)
    body.wave_mm = 0
    model = EchoModel(rng, body, SCANNER)
    model.grain = replace(model.grain, strength_db=0)
    model.gel_depth_mm = 0
    amplitude, _ = model.evaluate_echoes(*POSITIONS_MM)
    level_db = 20 * np.log10(amplitude)
    beneath = (GRID.x_mm > 1) & (GRID.y_mm > 23)
    elsewhere = (GRID.x_mm < -1) | (GRID.y_mm < 19)
    np.testing.assert_allclose(level_db[beneath], -2 * model.bone_attenuation_db_per_mm, rtol=1e-3)
    np.testing.assert_allclose(level_db[elsewhere], 0, atol=1e-5)


def test_deformation_leaves_the_skin_fixed_to_the_probe():
    patient = Patient(deformation=np.array([[0.02, 0.5, 0]]))
    x, y, _ = patient.displace_tissue(0, POSITIONS_MM, GRID.depth_fraction, np.zeros_like(GRID.y_mm))
    np.testing.assert_allclose(x - GRID.x_mm, 0.5 * GRID.depth_fraction, atol=1e-5)
    np.testing.assert_array_equal(y[0], 0)
    np.testing.assert_allclose(y[80], 20 * 1.02, rtol=1e-6)  # the nominal strain applies at mid-depth


def test_adhesion_decays_with_range():
    slip_fraction = Patient(adhesion=0.8, adhesion_depth_mm=5).compute_slip_fraction(np.array([0, 5, 500]))
    assert slip_fraction == pytest.approx([0.2, 1 - 0.8 / np.e, 1])


def test_shadows_begin_at_their_start_range_and_reach_their_attenuation():
    shadows = Shadows(attenuation_db=20, start_range_mm=5, width_mm=2, length_mm=2, noise_offset=0, threshold=-0.3)
    gain = shadows.compute_gain(GRID.azimuth_mm, GRID.range_mm, elevation_mm=0)
    np.testing.assert_array_equal(gain[GRID.range_mm <= 5], 1)
    assert (gain[-1].min(), gain[-1].max()) == pytest.approx((0.1, 1))
