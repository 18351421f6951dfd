"""What the deployment files must agree on. docker/check.sh goes further, with the compose binary."""

import re
import subprocess
import sys
import tomllib
import zipfile

import yaml
from packaging.requirements import Requirement

from sonokine.core import limits
from sonokine.core.settings import Settings
from support import ROOT

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def test_requirements_pin_every_dependency_within_its_range():
    text = (ROOT / "requirements.txt").read_text()
    pins = dict(re.findall(r"^([\w-]+)==([\w.]+)", text, re.MULTILINE))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    for requirement in map(Requirement, project["dependencies"] + extras):
        if requirement.name != "sonokine":
            assert pins[requirement.name.lower()] in requirement.specifier
    assert "://" not in text


def test_python_version_is_the_same_in_the_package_and_the_image():
    version = (ROOT / ".python-version").read_text().strip()
    assert f"python:{version}-" in (ROOT / "docker/Dockerfile").read_text()
    assert f'requires-python = ">={version},' in (ROOT / "pyproject.toml").read_text()


def test_only_loopback_is_published_and_every_root_is_read_only():
    assert [port[:10] for service in COMPOSE.values() for port in service.get("ports", [])] == ["127.0.0.1:"]
    assert all(service["read_only"] for service in COMPOSE.values())


def test_proxy_and_container_limits_cover_the_service_limits():
    proxy = (ROOT / "docker/nginx.conf").read_text()
    settings = Settings.model_construct()
    max_request_s = settings.request_seconds + settings.stall_seconds
    assert int(re.search(r"client_max_body_size (\d+)m", proxy)[1]) * limits.MIB == limits.MAX_UPLOAD_BYTES
    assert int(re.search(r"proxy_read_timeout (\d+)s", proxy)[1]) > max_request_s
    assert int(re.search(r"size=(\d+)m", COMPOSE["sonokine"]["tmpfs"][0])[1]) * limits.MIB > limits.MAX_UPLOAD_BYTES
    assert int(COMPOSE["sonokine"]["stop_grace_period"].removesuffix("s")) > max_request_s
    deployment, _ = yaml.safe_load_all((ROOT / "docker/kubernetes.yml").read_text())
    assert deployment["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] > max_request_s


def test_proxy_keeps_the_host_and_does_not_ask_replicas_to_close():
    proxy = (ROOT / "docker/nginx.conf").read_text()
    assert dict(re.findall(r"proxy_set_header (\w+) (\S+);", proxy)) == {"Host": "$http_host", "Connection": '""'}


def test_rolling_update_needs_no_spare_gpu():
    deployment, _ = yaml.safe_load_all((ROOT / "docker/kubernetes.yml").read_text())
    assert deployment["spec"]["strategy"]["rollingUpdate"] == {"maxSurge": 0, "maxUnavailable": 1}


def test_wheel_holds_the_models_the_page_and_the_examples(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {
        "sonokine",
        "sonokine_models",
        "sonokine_training",
    }
    assert {
        "sonokine_models/strain.onnx",
        "sonokine_models/angles.pt",
        "sonokine/server/web/main.js",
        "sonokine/examples/files/pre.npy",
    } < names
