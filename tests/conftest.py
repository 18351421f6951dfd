import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings

import sonokine
from sonokine.core.settings import Settings
from sonokine.server.app import create_app
from sonokine_training.demo_data import PROBE, create_inclusion_scene, simulate_hip_fan
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair
from support import PIXEL_MM, run_server

settings.register_profile(
    "quick", derandomize=True, max_examples=20, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def compressed_pair():
    """A 1 % press on a stiff inclusion."""
    return simulate_rf_pair(np.random.default_rng(1), PROBE, create_inclusion_scene(PROBE, -0.01), RfArtifacts())


@pytest.fixture(scope="session")
def strain_result(compressed_pair):
    return sonokine.strain(compressed_pair.pre, compressed_pair.post)


@pytest.fixture(scope="session")
def simulated_fan():
    """16° at an uneven pace."""
    pace = 1.4 + np.sin(np.linspace(0, 5, 47))
    return simulate_hip_fan(11, 16 * pace / pace.sum())


@pytest.fixture(scope="session")
def angles_result(simulated_fan):
    return sonokine.angles(simulated_fan.frames, pixel_mm=PIXEL_MM)


@pytest.fixture(scope="session")
def probe_profile():
    return sonokine.calibrate(simulate_hip_fan(12, np.full(50, 0.4)).frames, pixel_mm=PIXEL_MM, extent_deg=20)


@pytest.fixture(scope="session")
def http_client():
    # The budget counts this whole process, which holds torch and the other tests' arrays.
    with TestClient(create_app(Settings(workers=1, memory_mb=2**16)), base_url="http://localhost") as client:
        yield client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The real command, in its own process."""
    with run_server(tmp_path_factory.mktemp("server")) as running:
        yield running
