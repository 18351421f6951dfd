"""Load tests of a real server on loopback: `python benchmarks/load.py [--quick] [SCENARIO ...]`.

Each scenario prints its measurements, and fails if one is outside its documented bound. Timings need an idle machine.
`replicas` and `scaling` need nginx on PATH.
"""

import argparse
import gzip
import io
import os
import socket
import struct
import subprocess
import tempfile
import threading
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import psutil

import inputs

from measurement import encode_pair_files, list_process_tree, measure_median_ms, measure_pss_mb, sample_pss_mb
from sonokine.core import limits
from support import (
    API_KEY,
    COMMAND,
    ROOT,
    begin_upload,
    encode_npy,
    find_free_port,
    read_metric,
    run_server,
    send_job,
    wait_until,
)

MEGABYTE = 2**20
MEMORY_LIMIT_MB = 2048
ZIP_DIRECTORY_BYTES = 1000  # This much of the end of an npz file holds every map's checksum.
AUTHORIZATION = {"Authorization": f"Bearer {API_KEY}"}
TIMEOUT = {"timeout": httpx.Timeout(300).as_dict()}
FILE_PART_HEADER = b'--b\r\nContent-Disposition: form-data; name="pre"; filename="a"\r\n\r\n'
CLIENT_COUNT = 32
LONG_SWEEP_FRAME_COUNT = 2000
MAX_SLOWDOWN = 5  # of a small request beside a long job
QUICK_SCALE = 0.1  # of each duration and request count
SOAK_REQUEST_COUNT = 1000
REPLICA_HOSTS = ("127.0.0.2", "127.0.0.3")
BATCH_FILE_COUNT = 80
MIN_REPLICA_GAIN = 1.7
DISCONNECT_INTERVAL = 10  # requests


@dataclass(frozen=True)
class LoadReport:
    """The count of each HTTP status, the distinct checksums of successful replies, and their number a second."""

    status_counts: Counter
    checksums: set
    throughput: float


def encode_request(url, route, files, **fields):
    """Return a request whose body is already encoded, so that it can be sent repeatedly at little cost."""
    request = httpx.Request("POST", url + route, files=files, data=fields, headers=AUTHORIZATION)
    return httpx.Request("POST", request.url, content=request.read(), headers=request.headers, extensions=TIMEOUT)


def generate_load(requests, client_count, duration_s):
    """Send `requests` in rotation from `client_count` clients, each as often as Retry-After allows."""
    start = time.monotonic()

    def run_client(client, first_index):
        replies = []
        while not replies or time.monotonic() < start + duration_s:
            response = client.send(requests[(first_index + len(replies)) % len(requests)])
            replies.append((response.status_code, zlib.crc32(response.content[-ZIP_DIRECTORY_BYTES:])))
            time.sleep(int(response.headers.get("Retry-After", 0)))
        return replies

    with httpx.Client(limits=httpx.Limits()) as client, ThreadPoolExecutor(client_count) as executor:
        futures = [executor.submit(run_client, client, index) for index in range(client_count)]
        replies = [reply for future in futures for reply in future.result()]
    status_counts = Counter(status for status, _ in replies)
    checksums = {checksum for status, checksum in replies if status == 200}
    return LoadReport(status_counts, checksums, throughput=status_counts[200] / (time.monotonic() - start))


def check_concurrency(directory, scale):
    """32 clients get the same replies and throughput as one, while the liveness probe stays quick."""
    files = encode_pair_files(inputs.simulate_compression(inputs.RF_SHAPES["usual"]))
    with run_server(directory) as server, ThreadPoolExecutor(1) as executor, httpx.Client() as client:
        requests = [encode_request(server.url, "/v1/strain", files)]
        single = generate_load(requests, client_count=1, duration_s=10 * scale)
        future = executor.submit(generate_load, requests, CLIENT_COUNT, duration_s=30 * scale)
        latencies_ms = []
        while not future.done():
            response = client.get(f"{server.url}/health/live").raise_for_status()
            latencies_ms.append(1e3 * response.elapsed.total_seconds())
            time.sleep(0.2)
        concurrent = future.result()

    relative_throughput = concurrent.throughput / single.throughput
    print(f"32 clients: {dict(concurrent.status_counts)}")
    print(f"{concurrent.throughput:.1f} replies a second, {relative_throughput:.0%} of one client's")
    print(f"/health/live: median {np.median(latencies_ms):.0f} ms, maximum {max(latencies_ms):.0f} ms")
    assert set(concurrent.status_counts) <= {200, 503}
    assert concurrent.checksums == single.checksums
    assert relative_throughput >= 0.9
    assert max(latencies_ms) < 100


def create_sweep_files(frame_count, shape=inputs.SWEEP_SHAPE):
    frames, _ = inputs.simulate_sweep(frame_count, shape)
    return {"sweep": ("sweep.npy", encode_npy(frames))}


def create_mixed_requests(url):
    """Return small and usual requests to each kind of job, and one long volume."""
    small_pair = encode_pair_files(inputs.simulate_compression(inputs.RF_SHAPES["small"]))
    usual_pair = encode_pair_files(inputs.simulate_compression(inputs.RF_SHAPES["usual"]))
    sequence = {"frames": ("frames.npy", encode_npy(inputs.simulate_compression((1024, 128), 10)))}
    sweep = create_sweep_files(inputs.SWEEP_FRAME_COUNTS["usual"])
    short_requests = [
        encode_request(url, "/v1/strain", small_pair),
        encode_request(url, "/v1/strain", usual_pair),
        encode_request(url, "/v1/strain/sequence", sequence, frame_axis=0),
        encode_request(url, "/v1/angles", sweep, pixel_mm=inputs.SWEEP_PIXEL_MM),
        encode_request(url, "/v1/volume", sweep, pixel_mm=inputs.SWEEP_PIXEL_MM),
    ]
    return [create_long_request(url), *3 * short_requests]


def create_long_request(url):
    return encode_request(url, "/v1/volume", create_sweep_files(LONG_SWEEP_FRAME_COUNT), pixel_mm=inputs.SWEEP_PIXEL_MM)


def check_mixed(directory, scale):
    """32 clients with jobs of every size get only 200 and 503, within the memory limit."""
    with run_server(directory) as server:
        requests = create_mixed_requests(server.url)
        with sample_pss_mb(server.process) as samples_mb:
            report = generate_load(requests, CLIENT_COUNT, duration_s=30 * scale)
    print(f"{CLIENT_COUNT} mixed clients: {dict(report.status_counts)}")
    print(f"Process tree: {samples_mb[0]:.0f} MB at the start, {max(samples_mb):.0f} MB at the peak")
    assert {200} <= set(report.status_counts) <= {200, 503}
    assert max(samples_mb) < MEMORY_LIMIT_MB


def check_latency(directory, scale):
    """A small request beside a 2,000-frame volume takes at most MAX_SLOWDOWN times as long as alone."""
    files = encode_pair_files(inputs.simulate_compression((1024, 128)))
    with run_server(directory) as server, ThreadPoolExecutor(1) as executor, httpx.Client() as client:
        small_request = encode_request(server.url, "/v1/strain", files)
        long_request = create_long_request(server.url)
        alone_ms = measure_median_ms(lambda: client.send(small_request).raise_for_status(), budget_s=5 * scale)
        future = executor.submit(client.send, long_request)
        wait_until(lambda: read_metric(server, "running_jobs") or future.done())
        latencies_ms = []
        while not future.done():
            latencies_ms.append(1e3 * client.send(small_request).raise_for_status().elapsed.total_seconds())
            time.sleep(0.1)
        long_s = future.result().raise_for_status().elapsed.total_seconds()

    print(f"A small request alone: {alone_ms:.0f} ms")
    print(
        f"Beside a {long_s:.1f} s volume: median {np.median(latencies_ms):.0f} ms, maximum {max(latencies_ms):.0f} ms"
    )
    assert max(latencies_ms) <= MAX_SLOWDOWN * alone_ms


def check_downloads(directory, scale):
    """Replies of 200 MB that are never read stay within the memory limit, and a small request is still served."""
    frames, _ = inputs.simulate_sweep(6, (800, 760))
    np.savez_compressed(archive := io.BytesIO(), frames.repeat(60, axis=0))
    files = {"sweep": ("sweep.npz", archive.getvalue())}
    small_files = encode_pair_files(inputs.simulate_compression(inputs.RF_SHAPES["small"]))
    with (
        run_server(directory, "--stall-seconds", "600") as server,
        sample_pss_mb(server.process) as samples_mb,
        ExitStack() as connections,
    ):
        statuses = []
        for _ in range(12):
            connection = connections.enter_context(send_job(server, "/v1/angles", files, depth_mm=40, format="igs.mha"))
            statuses.append(int(connection.recv(12).split()[1]))
        httpx.post(f"{server.url}/v1/strain", files=small_files, timeout=60).raise_for_status()
    print(f"Unread replies: {dict(Counter(statuses))}, {max(samples_mb):.0f} MB at the peak")
    assert {200} <= set(statuses) <= {200, 503}
    assert max(samples_mb) < MEMORY_LIMIT_MB


def send_random_request(client, rng, index):
    """Send a job of random size: 15 of every 20 are strain, 4 are angles and 1 is a volume."""
    if index % 4:
        sample_count = int(np.exp(rng.uniform(np.log(256), np.log(2400))))
        line_count = int(np.exp(rng.uniform(np.log(32), np.log(384))))
        frames = inputs.simulate_compression((2400, 384))[:, :sample_count, :line_count]
        return client.post("/v1/strain", files=encode_pair_files(frames))
    frames, _ = inputs.simulate_sweep(64)
    content = encode_npy(frames[: rng.integers(4, 64), : rng.integers(150, 200)])
    route = "/v1/angles" if index % 20 else "/v1/volume"
    return client.post(route, files={"sweep": ("sweep.npy", content)}, data={"pixel_mm": inputs.SWEEP_PIXEL_MM})


def check_soak(directory, scale):
    """Varied requests and interrupted uploads leak no memory, descriptor, file or connection."""
    rng = np.random.default_rng(0)
    request_count = round(scale * SOAK_REQUEST_COUNT)
    partial_body = FILE_PART_HEADER + bytes(18_000_000)
    with run_server(directory) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        processes = list_process_tree(server.process)
        initial_descriptor_count = sum(process.num_fds() for process in processes)
        memory_mb = []
        for index in range(request_count):
            if index % DISCONNECT_INTERVAL == 0:
                begin_upload(server, 30_000_000, body=partial_body).close()
            send_random_request(client, rng, index).raise_for_status()
            memory_mb.append(measure_pss_mb(server.process))

        quarter_peaks_mb = np.reshape(memory_mb, (4, -1)).max(axis=1).round().tolist()
        print(f"{request_count:,} requests and {request_count // DISCONNECT_INTERVAL} disconnections")
        print(f"Peak memory in each quarter: {quarter_peaks_mb} MB")
        assert quarter_peaks_mb[-1] < min(1024, 1.1 * max(quarter_peaks_mb[:2]))
        assert sum(process.num_fds() for process in processes) <= initial_descriptor_count + 1
        assert not list(server.temporary_directory.iterdir())
        ports = {connection.laddr.port for process in processes for connection in process.net_connections()}
        assert ports == {server.port}


def create_largest_pair_files():
    """Return float64 RF frames of the largest shape that the service accepts."""
    max_sample_count, max_line_count = limits.MAX_RF_SHAPE
    tile = inputs.simulate_compression(inputs.RF_SHAPES["usual"], 2, -0.003)[:, :1800]
    frames = np.tile(tile, (1, 5, 3))[:, :max_sample_count, :max_line_count]
    return encode_pair_files(frames.astype(float))


def begin_large_upload(server, connections):
    """Leave most of the largest allowed upload in the server, unless it refuses that."""
    body = FILE_PART_HEADER + bytes(limits.MAX_UPLOAD_BYTES - 2 * MEGABYTE)
    connections.enter_context(begin_upload(server, limits.MAX_UPLOAD_BYTES, body=body))


def check_peak_memory(name, server, client, route, files, options):
    """Run one job while two of the largest uploads arrive. No cgroup is made: the process tree's PSS must fit."""
    # httpx copies the unsent part of a bytes object after each send, which takes quadratic time. It streams a file.
    files = {field: (file_name, io.BytesIO(content)) for field, (file_name, content) in files.items()}
    with sample_pss_mb(server.process) as samples_mb, ThreadPoolExecutor(1) as executor, ExitStack() as connections:
        future = executor.submit(client.post, route, files=files, data=options)
        wait_until(lambda: read_metric(server, "running_jobs") or future.done())
        for _ in range(2):
            begin_large_upload(server, connections)
        response = future.result()
    print(f"{name}: {response.elapsed.total_seconds():.1f} s, {max(samples_mb):.0f} MB")
    assert response.status_code == 200, response.text
    assert max(samples_mb) < MEMORY_LIMIT_MB


def check_rejection_time(server, client):
    """An oversized upload and a decompression bomb are each refused within a second."""
    start = time.monotonic()
    with begin_upload(server, limits.MAX_UPLOAD_BYTES + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    oversized_s = time.monotonic() - start

    header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 1000 1000 1000\nencoding: gzip\n\n"
    response = client.post("/v1/angles", files={"sweep": ("bomb", header + gzip.compress(bytes(10**9), 1))})
    bomb_s = response.elapsed.total_seconds()
    print(f"Refused an oversized upload in {oversized_s:.3f} s, and a decompression bomb in {bomb_s:.3f} s")
    assert response.status_code == 413
    assert max(oversized_s, bomb_s) < 1


def check_limits(directory, scale):
    """The largest accepted inputs fit in MEMORY_LIMIT_MB with uploads waiting, and larger ones are refused quickly."""
    frame_count = limits.MAX_UPLOAD_BYTES // 512**2 - 1
    flags = ("--stall-seconds", "600", "--request-seconds", "600")
    with run_server(directory, *flags) as server, httpx.Client(base_url=server.url, timeout=600) as client:
        name = "8192×1024, both directions"
        options = {"backward": "true", **inputs.GEOMETRY}
        check_peak_memory(name, server, client, "/v1/strain", create_largest_pair_files(), options)

        name = f"A volume from {frame_count} frames of 512×512"
        options = {"depth_mm": 40, "voxel_mm": 0.115}
        check_peak_memory(name, server, client, "/v1/volume", create_sweep_files(frame_count, (512, 512)), options)
        check_rejection_time(server, client)


def create_dns_response(query, addresses):
    """Answer a DNS query with an A record for each of `addresses` (RFC 1035, section 4.1)."""
    query_id = query[:2]
    question = query[12:]
    # The flags of a successful response, then the counts of questions, answers and two empty sections.
    header = query_id + struct.pack(">5H", 0x8180, 1, len(addresses), 0, 0)
    # A pointer to the question's name, then type A, class IN, a TTL of 2 s and the length of an address.
    record_header = b"\xc0\x0c" + struct.pack(">2HIH", 1, 1, 2, 4)
    return header + question + b"".join(record_header + socket.inet_aton(address) for address in addresses)


@contextmanager
def run_dns_server(addresses):
    """Replace Docker's DNS by a server that resolves every name to `addresses`, and yield its port."""

    def answer_queries(listener):
        with suppress(OSError):
            while True:
                query, sender = listener.recvfrom(512)
                listener.sendto(create_dns_response(query, addresses), sender)

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        threading.Thread(target=answer_queries, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1]


@contextmanager
def run_proxy(directory, dns_port, upstream_port):
    """Run the bundled nginx.conf, with only its addresses and its temporary directory changed, and yield its URL."""
    port = find_free_port()
    replacements = {
        "127.0.0.11": f"127.0.0.1:{dns_port}",
        "/tmp/": f"{directory}/",
        ":8000": f":{upstream_port}",
        "listen 8080": f"listen 127.0.0.1:{port}",
    }
    configuration = (ROOT / "docker/nginx.conf").read_text()
    for old, new in replacements.items():
        configuration = configuration.replace(old, new)
    configuration_path = directory / "nginx.conf"
    configuration_path.write_text(configuration)
    directory.chmod(0o755)

    argv = ["nginx", "-c", configuration_path, "-g", "daemon off;"]
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as proxy:
        try:
            process = psutil.Process(proxy.pid)
            wait_until(lambda: any(connection.laddr.port == port for connection in process.net_connections()))
            yield f"http://127.0.0.1:{port}"
        finally:
            proxy.terminate()


def check_refusals(url):
    """A replica's refusal of a large upload reaches the client, although the replica has not read the body."""
    files = {"pre": ("pre.npy", bytes(30 * MEGABYTE))}
    with httpx.Client(base_url=url, timeout=60, headers={"Authorization": "Bearer wrong"}) as client:
        status_counts = Counter(client.post("/v1/strain", files=files).status_code for _ in range(20))
    print(f"A wrong key behind the proxy: {dict(status_counts)}")
    assert set(status_counts) == {401}


@contextmanager
def run_replicas(directory, hosts):
    """Run a one-thread server on each loopback address of `hosts` behind the proxy, and yield its URL and them."""
    port = find_free_port()
    with ExitStack() as stack:
        flags = ("--threads", "1", "--workers", "1", "--api-key", API_KEY)
        servers = [stack.enter_context(run_server(directory / host, *flags, host=host, port=port)) for host in hosts]
        dns_port = stack.enter_context(run_dns_server(hosts))
        yield stack.enter_context(run_proxy(directory, dns_port, port)), servers


def measure_batch_s(directory, hosts):
    """Return the duration of one `sonokine volume --url` command on the sweeps in `directory`."""
    with run_replicas(directory, hosts) as (url, servers):
        argv = [COMMAND, "volume", directory / "sweeps", "-o", f"{directory}/results/", "--force", "--url", url]
        argv.append(f"--pixel-mm={inputs.SWEEP_PIXEL_MM}")
        start = time.perf_counter()
        subprocess.run(argv, check=True, capture_output=True, env=os.environ | {"SONOKINE_API_KEY": API_KEY})
        duration_s = time.perf_counter() - start
        print(f"{len(hosts)} of 2 replicas: {duration_s:.1f} s, served {count_served_requests(servers)}")
    return duration_s


def count_served_requests(servers):
    return [server.log_path.read_text().count('"status": 200') for server in servers]


def check_scaling(directory, _scale):
    """A batch with --url is at least MIN_REPLICA_GAIN times as fast with two replicas as with one.

    The batch always has its full size, because the command's start would dominate a smaller one.
    """
    (directory / "sweeps").mkdir()
    np.save(directory / "sweep.npy", inputs.simulate_sweep(inputs.SWEEP_FRAME_COUNTS["usual"])[0])
    for index in range(BATCH_FILE_COUNT):
        (directory / "sweeps" / f"{index}.npy").hardlink_to(directory / "sweep.npy")
    gain = measure_batch_s(directory, REPLICA_HOSTS[:1]) / measure_batch_s(directory, REPLICA_HOSTS)
    print(f"Two replicas run the batch {gain:.2f} times as fast as one.")
    assert gain >= MIN_REPLICA_GAIN


def check_replicas(directory, scale):
    """Behind nginx, a wrong key gets 401, and no request is lost when one of two replicas stops."""
    with run_replicas(directory, REPLICA_HOSTS) as (url, servers):
        files = encode_pair_files(inputs.simulate_compression((1024, 128)))
        check_refusals(url)
        duration_s = max(4, 12 * scale)
        threading.Timer(duration_s / 2, servers[0].process.terminate).start()
        report = generate_load([encode_request(url, "/v1/strain", files)], client_count=8, duration_s=duration_s)

        served_counts = count_served_requests(servers)
        print(f"One of two replicas stopped under load: {dict(report.status_counts)}, served {served_counts}")
        assert set(report.status_counts) == {200}
        assert len(report.checksums) == 1
        assert min(served_counts) > 0
        servers[0].process.wait(30)


SCENARIOS = {
    "concurrency": check_concurrency,
    "mixed": check_mixed,
    "latency": check_latency,
    "downloads": check_downloads,
    "soak": check_soak,
    "limits": check_limits,
    "replicas": check_replicas,
    "scaling": check_scaling,
}


def main():
    """Run the scenarios named in argv, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS, help="By default, all")
    parser.add_argument("--quick", action="store_true", help="Use a tenth of each duration and request count")
    arguments = parser.parse_args()
    for name in arguments.scenarios or SCENARIOS:
        with tempfile.TemporaryDirectory() as directory_name:
            SCENARIOS[name](Path(directory_name), QUICK_SCALE if arguments.quick else 1)


if __name__ == "__main__":
    main()
