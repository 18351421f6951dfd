"""A real server whose jobs crash, hang and exhaust its memory."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest

import fault_engine
from sonokine.core import limits
from sonokine.jobs.workers.memory import SMALL_UPLOAD_BYTES
from support import begin_upload, read_metric, run_server, send_job, wait_until

FAULT_COMMAND = (sys.executable, fault_engine.__file__)
MEMORY_MB = 640  # leaves about 400 MiB beside the idle processes
SMALL_JOB = "create_reply 1"


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    flags = ("--workers", "2", "--memory-mb", str(MEMORY_MB))
    with run_server(tmp_path_factory.mktemp("fault_server"), *flags, command=FAULT_COMMAND) as server:
        yield server


@pytest.fixture
def fault_server(running_server):
    wait_until(lambda: read_metric(running_server, "idle_workers") == 2)
    wait_until(lambda: read_metric(running_server, "queue_depth") == 0)
    return running_server


def create_files(behaviour, padding_bytes=0):
    return {"pre": ("pre", behaviour.encode()), "post": ("post", bytes(padding_bytes))}


def post_job(server, behaviour, padding_bytes=0):
    return httpx.post(f"{server.url}/v1/strain", files=create_files(behaviour, padding_bytes), timeout=120)


def read_log(server):
    assert fault_engine.SECRET not in server.log_path.read_text()
    return [json.loads(line) for line in server.log_path.read_text().splitlines()]


def wait_for_hung_processes(pid_path):
    wait_until(lambda: pid_path.exists() and pid_path.read_text())
    return [psutil.Process(int(pid)) for pid in pid_path.read_text().split()]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("stage", "expected_status", "expected_code"),
    [("decode", 415, "decoder_crashed"), ("infer", 500, "worker_crashed")],
)
def test_crash_is_a_problem_reply_and_a_log_line(fault_server, stage, expected_status, expected_code):
    response = post_job(fault_server, f"abort_process {stage}")
    assert (response.status_code, response.json()["code"]) == (expected_status, expected_code)
    assert post_job(fault_server, SMALL_JOB).status_code == 200
    crashes = [line for line in read_log(fault_server) if line["message"] == "worker crashed"]
    assert (crashes[-1]["stage"], crashes[-1]["exit_code"]) == (stage, -6)


def test_bug_is_logged_by_location_and_never_by_message(fault_server):
    response = post_job(fault_server, "raise_bug")
    request_id = response.headers["x-request-id"]
    assert (response.status_code, response.json()["code"]) == (500, "internal_error")
    assert request_id in response.json()["detail"]
    assert fault_engine.SECRET not in response.text
    wait_until(lambda: request_id in fault_server.log_path.read_text())
    [bug] = [line["bug"] for line in read_log(fault_server) if line.get("id") == request_id]
    assert bug[0] == "ValueError"
    assert bug[-1].startswith("fault_engine.py:")


def test_disconnect_kills_the_worker_and_its_child(fault_server, tmp_path):
    with send_job(fault_server, "/v1/strain", create_files(f"block_process {tmp_path}/pids")):
        processes = wait_for_hung_processes(tmp_path / "pids")
        assert post_job(fault_server, SMALL_JOB).status_code == 200
    wait_until(lambda: all(map(has_ended, processes)))
    wait_until(lambda: not list(fault_server.temporary_directory.iterdir()))


def test_time_limit_stops_a_job_and_workers_die_with_the_server(tmp_path):
    with run_server(tmp_path, "--workers", "1", "--request-seconds", "3", command=FAULT_COMMAND) as server:
        response = post_job(server, f"block_process {tmp_path}/first")
        assert (response.status_code, response.json()["code"]) == (504, "request_timeout")
        wait_until(lambda: read_metric(server, "idle_workers") == 1)
        assert not psutil.pid_exists(int((tmp_path / "first").read_text().split()[0]))

        with send_job(server, "/v1/strain", create_files(f"block_process {tmp_path}/second")):
            processes = wait_for_hung_processes(tmp_path / "second")
            problem = post_job(server, SMALL_JOB).json()
            assert (problem["status"], problem["code"]) == (503, "queue_timeout")
            server.process.kill()
            wait_until(lambda: all(map(has_ended, processes)))


def test_idle_worker_that_exits_is_replaced(fault_server):
    initial_count = read_metric(fault_server, "replaced_workers")
    psutil.Process(fault_server.process.pid).children()[0].kill()
    wait_until(lambda: read_metric(fault_server, "replaced_workers") == initial_count + 1)
    assert post_job(fault_server, SMALL_JOB).status_code == 200


@pytest.mark.parametrize(
    ("command", "padding_bytes"), [("allocate_memory 0", SMALL_UPLOAD_BYTES), ("decode_large_file", 0)]
)
def test_large_jobs_leave_a_worker_for_small_requests(fault_server, tmp_path, command, padding_bytes):
    behaviour = f"{command} {tmp_path}/release"
    replacement_count = read_metric(fault_server, "replaced_workers")
    with ThreadPoolExecutor() as executor:
        try:
            futures = [executor.submit(post_job, fault_server, behaviour, padding_bytes) for _ in range(2)]
            wait_until(lambda: read_metric(fault_server, "queue_depth") == 2)
            wait_until(lambda: read_metric(fault_server, "running_jobs") == 1)
            for _ in range(3):
                assert post_job(fault_server, SMALL_JOB).status_code == 200
        finally:
            (tmp_path / "release").touch()
    assert [future.result().status_code for future in futures] == [200, 200]
    assert read_metric(fault_server, "replaced_workers") == replacement_count


def test_job_that_cannot_fit_alone_gets_413(fault_server):
    problem = post_job(fault_server, f"allocate_memory {MEMORY_MB}").json()
    assert (problem["status"], problem["code"]) == (413, "out_of_memory")
    assert f"memory_mb={MEMORY_MB}" in problem["detail"]


def test_jobs_that_fit_only_one_at_a_time_both_succeed(fault_server, tmp_path):
    initial_count = read_metric(fault_server, "replaced_workers")
    with ThreadPoolExecutor() as executor:
        try:
            futures = [
                executor.submit(post_job, fault_server, f"allocate_memory 272 {tmp_path}/release") for _ in range(2)
            ]
            wait_until(lambda: read_metric(fault_server, "replaced_workers") > initial_count)
        finally:
            (tmp_path / "release").touch()
    assert [future.result().status_code for future in futures] == [200, 200]


def test_growing_job_evicts_an_upload(fault_server):
    body = b'--b\r\nContent-Disposition: form-data; name="pre"; filename="a"\r\n\r\n' + bytes(200 * limits.MIB)
    with begin_upload(fault_server, len(body) + 1000, body=body) as connection:
        assert post_job(fault_server, "allocate_memory 304").status_code == 200
        assert connection.recv(12) == b"HTTP/1.1 503"


def test_unread_replies_stay_within_the_budget(fault_server):
    with ExitStack() as connections:
        for _ in range(2):
            connection = connections.enter_context(
                send_job(fault_server, "/v1/strain", create_files(f"create_reply {MEMORY_MB}"))
            )
            assert connection.recv(12) in (b"HTTP/1.1 200", b"HTTP/1.1 503")
            wait_until(lambda: read_metric(fault_server, "memory_bytes") > 400 * limits.MIB)
        assert psutil.Process(fault_server.process.pid).memory_info().rss < MEMORY_MB * limits.MIB


def test_slow_upload_reserves_no_memory(fault_server):
    with begin_upload(fault_server, 300 * limits.MIB):
        wait_until(lambda: read_metric(fault_server, "queue_depth") == 1)
        assert post_job(fault_server, SMALL_JOB, 120 * limits.MIB).status_code == 200


def test_relative_directories_reach_the_worker_and_absolute_ones_do_not(fault_server):
    files = [("sweep", (name, b"x")) for name in ("A/IM1", "B\\IM1", "/home/a/IM2", "C:\\a\\IM3")]
    lines = httpx.post(f"{fault_server.url}/v1/volume", files=files).text.splitlines()
    assert [line.split()[1] for line in lines] == ["A/IM1", "B/IM1", "IM2", "IM3"]


def post_volume(server, file_count, **fields):
    files = [("sweep", (f"{index}.png", b"x")) for index in range(file_count)]
    return httpx.post(
        f"{server.url}/v1/volume", files=[*files, ("profile", ("p.json", b"{}"))], data=fields, timeout=60
    )


def test_most_files_and_long_text_reach_the_worker(fault_server):
    lines = post_volume(fault_server, limits.MAX_FILE_COUNT, poses="1" * 2 * limits.MIB).text.splitlines()
    assert len(lines) == limits.MAX_FILE_COUNT + 2
    assert {"sweep 3999.png 1", "profile p.json 2", f"poses poses {2 * limits.MIB}"} < set(lines)


@pytest.mark.parametrize(
    ("file_count", "fields", "expected_code", "expected_text"),
    [
        (limits.MAX_FILE_COUNT + 1, {}, "too_many_files", "sweep exceeds the limit of 4000 files"),
        (1, {"poses": "1" * (limits.MAX_TEXT_INPUT_BYTES + 1)}, "field_too_large", "poses exceeds the limit of 16 MiB"),
        (1, {"model": "1" * (limits.MAX_OPTIONS_BYTES + 1)}, "field_too_large", "model exceeds the limit of 1 MiB"),
        (1, {"crop": ["1"] * (limits.MAX_TEXT_FIELD_COUNT + 1)}, "too_many_fields", "limit of 100 text fields"),
    ],
    ids=["files", "text input", "option", "fields"],
)
def test_form_past_a_limit_gets_413_that_names_it(fault_server, file_count, fields, expected_code, expected_text):
    problem = post_volume(fault_server, file_count, **fields).json()
    assert (problem["status"], problem["code"]) == (413, expected_code)
    assert expected_text in problem["detail"]
