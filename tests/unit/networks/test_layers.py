"""The shared tensor operations, and the kinematics of the strain network's fields."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from sonokine_training.networks import fields, layers
from sonokine_training.networks.layers import AXIAL_DIM, LATERAL_DIM

SLOPES = st.floats(-2, 2)


def create_ramp(axial_slope, lateral_slope, factor=(1, 1)):
    """Return a plane over 6×5 unit pixels, sampled at the centres of pixels `factor` times smaller."""
    y = (torch.arange(6 * factor[0]) + 0.5) / factor[0]
    x = (torch.arange(5 * factor[1]) + 0.5) / factor[1]
    return (axial_slope * y[:, None] + lateral_slope * x)[None, None]


@given(SLOPES, SLOPES, st.sampled_from([(2, 2), (4, 2), (2, 1)]))
def test_upsampling_reproduces_a_ramp_up_to_the_borders(axial_slope, lateral_slope, factor):
    upsampled = layers.upsample_bilinear(create_ramp(axial_slope, lateral_slope), factor)
    torch.testing.assert_close(upsampled, create_ramp(axial_slope, lateral_slope, factor))


@given(SLOPES, SLOPES)
def test_derivative_of_a_ramp_is_constant_up_to_the_borders(axial_slope, lateral_slope):
    ramp = create_ramp(axial_slope, lateral_slope)
    torch.testing.assert_close(layers.compute_derivative(ramp, AXIAL_DIM), torch.full_like(ramp, axial_slope))
    torch.testing.assert_close(layers.compute_derivative(ramp, LATERAL_DIM), torch.full_like(ramp, lateral_slope))


def test_box_filter_crops_its_window_at_the_borders():
    row = torch.tensor([0.0, 3.0, 9.0]).view(1, 1, 1, 3)
    assert layers.box_filter(row).flatten().tolist() == [1.5, 4, 6]


def test_warp_samples_at_position_plus_displacement_and_pads_with_zeros():
    image = create_ramp(1, 10)
    warped = layers.warp_image(image, torch.full_like(image, 2), torch.full_like(image, 1))
    torch.testing.assert_close(warped, F.pad(image[..., 2:, 1:], (0, 1, 0, 2)), rtol=0, atol=1e-4)


@pytest.mark.parametrize("channel_count", [2, 4, 7])
def test_padding_channels_do_not_change_an_input_projection(channel_count):
    projection = layers.InputProjection(channel_count, 3)
    maps = torch.randn(2, channel_count, 4, 4)
    expected = F.conv2d(maps, projection.weight, projection.bias)
    torch.testing.assert_close(projection(list(maps.split(1, 1))), expected)


def test_normal_strains_are_gradients_per_grid_step():
    axial = create_ramp(0.01 * fields.CELL_HEIGHT, 0.3)
    lateral = create_ramp(0.2, -0.005 * fields.CELL_WIDTH)
    strains = fields.compute_normal_strains(torch.cat([axial, lateral], 1))
    torch.testing.assert_close(strains, torch.tensor([0.01, -0.005]).view(1, 2, 1, 1).expand_as(strains))


def test_decoupling_zeroes_a_poisson_lateral_strain_and_is_invertible():
    poisson_ratio = torch.tensor(0.4)
    motion = torch.randn(1, fields.FIELD_COUNT, 3, 3)
    motion[:, fields.LATERAL_STRAIN] = -poisson_ratio * motion[:, fields.AXIAL_STRAIN]
    decoupled = fields.decouple_lateral_strain(motion, poisson_ratio)
    assert not decoupled[:, fields.LATERAL_STRAIN].any()
    torch.testing.assert_close(fields.recouple_lateral_strain(decoupled, poisson_ratio), motion)


def test_consistency_correction_removes_only_what_the_strain_does_not_explain():
    displacement = create_ramp(0.01 * fields.CELL_HEIGHT, 0)
    strain = torch.full_like(displacement, 0.01)
    correction = fields.compute_consistency_correction(displacement, strain, AXIAL_DIM)
    torch.testing.assert_close(correction, torch.zeros_like(correction))

    displacement[0, 0, 2, 0] += 1
    correction = fields.compute_consistency_correction(displacement, strain, AXIAL_DIM)
    assert float(correction[0, 0, 2, 0]) == pytest.approx(1 / 5 - 1)
