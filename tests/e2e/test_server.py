"""A real server, under the conditions of a deployment."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
import pytest

import sonokine
from sonokine.core import limits
from support import (
    API_KEY,
    COMMAND,
    EXAMPLE_DIRECTORY,
    begin_upload,
    expect_error,
    read_example_pair,
    read_metric,
    run_server,
    wait_until,
)


@pytest.fixture(scope="module")
def keyed_server(tmp_path_factory):
    flags = ("--workers", "1", "--queue", "2", "--stall-seconds", "3")
    with run_server(tmp_path_factory.mktemp("keyed_server"), *flags, SONOKINE_API_KEY=API_KEY) as server:
        yield server


def read_response(connection):
    with connection:
        return connection.recv(4096).decode().lower()


def get_queue_depth(server):
    return read_metric(server, "queue_depth")


def test_key_and_size_are_checked_before_the_body_is_read(keyed_server):
    assert read_response(begin_upload(keyed_server, 1000, key="wrong")).startswith("http/1.1 401")
    assert read_response(begin_upload(keyed_server, limits.MAX_UPLOAD_BYTES + 1)).startswith("http/1.1 413")
    assert httpx.get(f"{keyed_server.url}/health/live").status_code == 200
    with sonokine.Client(keyed_server.url) as client, expect_error("unauthorized", status=401):
        client.models()


def test_full_queue_gives_503_idle_upload_gives_408_and_client_retries(keyed_server):
    stalled = [begin_upload(keyed_server, 1000) for _ in range(2)]
    wait_until(lambda: get_queue_depth(keyed_server) == 2)
    rejection = read_response(begin_upload(keyed_server, 1000))
    assert rejection.startswith("http/1.1 503")
    assert "retry-after: 1" in rejection
    with sonokine.Client(keyed_server.url, api_key=API_KEY) as client:
        assert client.strain(EXAMPLE_DIRECTORY / "pre.npy", EXAMPLE_DIRECTORY / "post.npy").summary["quality"] > 0.9
    assert [read_response(connection)[:12] for connection in stalled] == ["http/1.1 408"] * 2


def test_disconnect_releases_the_queue_slot_and_no_upload_is_in_a_file(keyed_server):
    part = b'--b\r\nContent-Disposition: form-data; name="pre"; filename="a"\r\n\r\n' + bytes(20_000_000)
    process = psutil.Process(keyed_server.process.pid)
    with begin_upload(keyed_server, 30_000_000, body=part):
        wait_until(lambda: get_queue_depth(keyed_server) == 1)
        assert {file.path for file in process.open_files()} == {str(keyed_server.log_path)}
    wait_until(lambda: get_queue_depth(keyed_server) == 0)
    assert not list(keyed_server.temporary_directory.iterdir())
    assert "error" not in keyed_server.log_path.read_text()


def test_only_the_workers_load_onnx_runtime(keyed_server):
    process = psutil.Process(keyed_server.process.pid)
    members = (process, *process.children())
    assert [any("onnxruntime" in mapping.path for mapping in member.memory_maps()) for member in members] == [
        False,
        True,
    ]


def test_invalid_configuration_stops_the_start_with_a_message(tmp_path):
    argv = [COMMAND, "serve", "--port", "0", "--workers", "1", "--models", tmp_path / "absent"]
    completed = subprocess.run(argv, capture_output=True, text=True, timeout=90)
    assert (completed.returncode, completed.stderr) == (1, f"sonokine: models={tmp_path}/absent does not exist.\n")


def test_concurrent_clients_get_the_in_process_maps(server):
    expected = sonokine.strain(EXAMPLE_DIRECTORY / "pre.npy", EXAMPLE_DIRECTORY / "post.npy")
    pre, post = (np.load(EXAMPLE_DIRECTORY / name) for name in ("pre.npy", "post.npy"))
    with sonokine.Client(server.url) as client, ThreadPoolExecutor(8) as executor:
        for result in executor.map(lambda _: client.strain(pre, post), range(8)):
            assert result.maps.keys() == expected.maps.keys()
            np.testing.assert_array_equal(result.axial_strain, expected.axial_strain)
    connections = psutil.Process(server.process.pid).net_connections()
    assert {connection.laddr.port for connection in connections} == {server.port}


def test_client_gives_the_same_sweep_results_as_in_process(server):
    with sonokine.Client(server.url) as client:
        profile = client.calibrate(EXAMPLE_DIRECTORY / "calibration.npz", extent_deg=30)
        assert profile == sonokine.calibrate(EXAMPLE_DIRECTORY / "calibration.npz", extent_deg=30)
        options = {"profile": profile, "frame_range": (5, 40), "mirror": True}
        local, remote = (run(EXAMPLE_DIRECTORY / "sweep.npz", **options) for run in (sonokine.angles, client.angles))
        np.testing.assert_array_equal(local.poses, remote.poses)
        assert local.plot() == remote.plot()
        local, remote = (run(EXAMPLE_DIRECTORY / "sweep.npz", **options) for run in (sonokine.volume, client.volume))
        np.testing.assert_array_equal(local.values, remote.values)
        np.testing.assert_allclose(np.c_[local.axes, local.origin_mm], np.c_[remote.axes, remote.origin_mm], atol=1e-9)


def test_sigterm_lets_a_request_finish(tmp_path):
    request = httpx.Request(
        "POST", "http://x", files=read_example_pair(), headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    body = request.read()
    with run_server(tmp_path, "--workers", "1") as server:
        connection = begin_upload(server, len(body), body=body[:1000])
        wait_until(lambda: get_queue_depth(server) == 1)
        [worker] = psutil.Process(server.process.pid).children()
        for process in (worker, server.process):  # as systemd does
            process.send_signal(signal.SIGTERM)
        wait_until(lambda: "Waiting for connections" in server.log_path.read_text())
        with connection, connection.makefile("rb") as reply:
            connection.sendall(body[1000:])
            data = reply.read()
        assert data.startswith(b"HTTP/1.1 200")
        assert data[-22:-18] == b"PK\5\6"
        server.process.wait(30)
        assert not worker.is_running()
    lines = [json.loads(line) for line in server.log_path.read_text().splitlines()]
    assert [line["status"] for line in lines if line["message"] == "request"] == [200]
