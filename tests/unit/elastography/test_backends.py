"""The CUDA backend, on a mock of CuPy, beside the CPU's."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sonokine
from elastography_support import create_uniform_scene, simulate_scene
from mock_cupy import DeviceArray, install_mock_cupy
from sonokine.elastography import coarse_search
from sonokine.elastography.backends import CPU_BACKEND, copy_to_host, load_cuda_backend
from sonokine.elastography.demodulation import BandSpectrum, Grid, compute_valid_mask, standardize_rf
from sonokine.elastography.network_inputs import build_network_inputs
from sonokine.examples import EXAMPLE_DIRECTORY
from sonokine.inference.session import Model
from sonokine_training.demo_data import PROBE
from support import expect_error

PAIR_PATHS = (EXAMPLE_DIRECTORY / "pre.npy", EXAMPLE_DIRECTORY / "post.npy")


@pytest.fixture
def cuda_backend(monkeypatch):
    install_mock_cupy(monkeypatch)
    load_cuda_backend.cache_clear()
    yield load_cuda_backend()
    load_cuda_backend.cache_clear()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(row_count=st.integers(2, 40), column_count=st.integers(2, 40), sigma=st.sampled_from([0.5, 0.75, 0.9, 2.7]))
def test_image_operations_agree_up_to_the_borders(cuda_backend, row_count, column_count, sigma):
    rng = np.random.default_rng(0)
    image = rng.random((row_count, column_count), np.float32)
    channels = rng.random((row_count, column_count, 3), np.float32)
    positions = rng.uniform(-2, max(image.shape) + 1, (2, 9, 9)).astype(np.float32)

    def apply_operations(backend):
        device_image, device_channels, device_positions = map(backend.convert_array, (image, channels, positions))
        return [
            backend.average_windows(device_image, (3, 15)),
            backend.average_windows(device_channels, (15, 15)),
            backend.apply_gaussian_blur(device_channels, sigma),
            backend.resize_image(device_image, (row_count // 2, column_count // 2)),
            backend.sample_image(device_image, *device_positions),
            backend.sample_image(device_image, *device_positions, is_nearest=True),
        ]

    for actual, expected in zip(apply_operations(cuda_backend), apply_operations(CPU_BACKEND), strict=True):
        np.testing.assert_allclose(copy_to_host(actual), expected, atol=1e-4)


@pytest.mark.parametrize("max_full_search_points", [10**6, 1000])
def test_network_inputs_stay_on_the_device_and_equal_those_of_the_cpu(
    cuda_backend, monkeypatch, max_full_search_points
):
    monkeypatch.setattr(coarse_search, "MAX_FULL_SEARCH_POINTS", max_full_search_points)
    probe = replace(PROBE, line_count=192)
    pair = simulate_scene(create_uniform_scene(probe, -0.03), probe)
    frames = [standardize_rf(rf) for rf in (pair.pre, pair.post)]
    grid = Grid.from_rf(frames[0])
    assert grid.column_count >= coarse_search.MIN_HALVED_SIDE

    def build_inputs(backend):
        bands = [BandSpectrum.from_rf(backend.convert_array(rf), grid) for rf in frames]
        return build_network_inputs(*bands, compute_valid_mask(*frames, grid))

    expected = build_inputs(CPU_BACKEND)
    for name, values in build_inputs(cuda_backend).items():
        assert isinstance(values, DeviceArray)
        assert values.dtype == np.float32
        np.testing.assert_allclose(copy_to_host(values), expected[name], atol=2e-3)


def test_graph_reads_device_arrays_and_the_maps_are_on_the_host(cuda_backend, monkeypatch):
    expected = sonokine.strain(*PAIR_PATHS)
    monkeypatch.setattr(Model, "has_cuda_features", True)
    actual = sonokine.strain(*PAIR_PATHS)
    np.testing.assert_allclose(actual.axial_strain, expected.axial_strain, atol=1e-4)
    np.testing.assert_allclose(actual.bmode_db, expected.bmode_db, atol=1e-2)


def test_missing_cupy_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setattr(Model, "has_cuda_features", True)
    with expect_error("cuda_unavailable", field="cuda_features", match="cuda extra"):
        sonokine.strain(*PAIR_PATHS)
