"""The strain network's fused operators compute what their plain forms do."""

import pytest
import torch
from torch.nn import functional as F

from sonokine.elastography.coarse_search import CELL_SHAPE
from sonokine.inference.session import open_session
from sonokine_training.engine.export import export_onnx
from sonokine_training.networks.layers import box_filter, upsample_bilinear, warp_image
from sonokine_training.networks.strain.cell_sampling import (
    DEFORMABLE_CONVOLUTION_OPSET,
    CellSampler,
    PointScattering,
    build_interpolation_kernels,
    create_gathering_filter,
)
from sonokine_training.networks.strain.operators import (
    AXIAL_DERIVATIVE_KERNEL,
    Feature,
    FeatureProjection,
    Softsign,
    halve_maps,
    pad_with_slope,
    sum_windows,
    upsample_with_slope,
)
from sonokine_training.networks.strain.refiner import Refiner
from sonokine_training.networks.strain.upsample_head import UpsampleHead


@pytest.fixture
def maps():
    torch.manual_seed(0)
    return torch.randn(2, 3, 6, 5)


def test_softsign_has_the_values_and_the_gradient_of_torch_softsign(maps):
    values = maps.double().requires_grad_()
    torch.testing.assert_close(Softsign.apply(values), F.softsign(values))
    assert torch.autograd.gradcheck(Softsign.apply, values, fast_mode=True)


def test_projection_applies_the_gain_and_offset_of_each_feature(maps):
    projection = FeatureProjection(6, 4)
    expected = F.conv2d(torch.cat([2 * maps - 1, maps], 1), projection.weight, projection.bias)
    torch.testing.assert_close(projection([Feature(maps, gain=2, offset=-1), Feature(maps)]), expected)


def test_upsampling_differs_from_the_separable_form_only_in_the_corners(maps):
    difference = upsample_with_slope(maps) - upsample_bilinear(maps)
    assert difference[..., 1:-1, :].abs().max() < 1e-5
    assert difference[..., 1:-1].abs().max() < 1e-5


def test_window_sums_and_halving_give_the_means_of_pooling(maps):
    torch.testing.assert_close(
        sum_windows(maps, (5, 3)) / sum_windows(torch.ones_like(maps), (5, 3)), box_filter(maps, (5, 3))
    )
    torch.testing.assert_close(halve_maps(maps[..., :4]), F.avg_pool2d(maps[..., :4], 2))


def test_interpolation_kernels_give_the_points_of_upsampling(maps):
    image = maps[:, :1]
    points = F.conv2d(pad_with_slope(image), build_interpolation_kernels((2, 2))[:, None])
    torch.testing.assert_close(F.pixel_shuffle(points, 2), upsample_with_slope(image))


def test_scattering_is_a_pixel_shuffle():
    points = torch.arange(8 * 3 * 5.0).view(1, 8, 3, 5)
    assert torch.equal(PointScattering(2, (2, 2))(points), F.pixel_shuffle(points, 2))


def test_gradients_are_central_differences_and_one_sided_at_the_borders(maps):
    displacement = maps[:, :2]
    expected = torch.cat(torch.gradient(displacement, spacing=list(CELL_SHAPE), dim=(2, 3)), 1)
    torch.testing.assert_close(torch.cat(Refiner().compute_gradients(displacement), 1), expected)


def test_gathering_filter_stores_a_dense_convolution_by_cell(maps):
    image = maps[:, :1, :, :4]
    kernel = AXIAL_DERIVATIVE_KERNEL[None, None]
    expected = F.pixel_unshuffle(F.conv2d(image, kernel, padding=1), 2)
    torch.testing.assert_close(create_gathering_filter(kernel, (2, 2))(image), expected)


def test_displaced_cells_sample_what_a_warp_does(maps):
    offsets = 3 * torch.randn(2, 2, 6, 5)
    torch.testing.assert_close(CellSampler(3, (1, 1))(maps, offsets), warp_image(maps, *offsets.split(1, 1)))


@pytest.mark.parametrize(("point_shape", "stride", "margin"), [((4, 2), (10, 5), 0), ((2, 2), (1, 1), 3)])
def test_exported_sampler_equals_torch_within_and_beyond_the_image(tmp_path, point_shape, stride, margin):
    torch.manual_seed(0)
    sampler = CellSampler(2, point_shape, stride, margin)
    inputs = {
        "image": torch.randn(1, 2, 6 * stride[0] + 2 * margin, 5 * stride[1] + 2 * margin),
        "offsets": 4 * torch.randn(1, 2 * len(sampler.taps), 6, 5),
    }
    path = tmp_path / "sampler.onnx"
    export_onnx(sampler, inputs, ("samples",), {}, path, DEFORMABLE_CONVOLUTION_OPSET)
    [samples] = open_session(path, 1, False).run(None, {name: values.numpy() for name, values in inputs.items()})
    torch.testing.assert_close(torch.from_numpy(samples), sampler(**inputs), atol=1e-4, rtol=0)


@pytest.mark.parametrize("offset_sd", [0.5, 30])
def test_strains_are_sampled_with_a_replicated_border_at_any_distance(maps, offset_sd):
    strains = maps[:, :2]
    offsets = offset_sd * torch.randn(2, 8, 6, 5)
    padded_strains = F.pad(strains, (1, 1, 1, 1), "replicate")
    quadrants = UpsampleHead()._sample_strains(padded_strains, offsets, torch.ones_like(maps[:, :1]))
    lateral, axial = (2 * F.pixel_shuffle(offsets, 2)).split(1, 1)
    torch.testing.assert_close(F.pixel_shuffle(quadrants, 2), warp_image(strains, axial, lateral, "border"))
