"""Helpers that several test files, and the benchmarks, share."""

import io
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import httpx
import numpy as np
import pytest

from sonokine.core.errors import SonokineError
from sonokine.examples import EXAMPLE_DIRECTORY

ROOT = Path(__file__).parents[1]
COMMAND = str(Path(sys.executable).with_name("sonokine"))
PIXEL_MM = 0.25
API_KEY = "correct horse"
CUDA_LIBRARY_PATH = Path(find_spec("onnxruntime").origin).parent / "capi/libonnxruntime_providers_cuda.so"
# Operators whose CUDA kernel class has another name.
KERNEL_CLASS_NAMES = {
    "AveragePool": "Pool",
    "MaxPool": "Pool",
    "Split": "Split_18",
    "Identity": "IdentityOp",
    "LayerNormalization": "LayerNorm",
    "Min": "VariadicElementwiseOp",
    "Max": "VariadicElementwiseOp",
}


def encode_npy(values, **options):
    file = io.BytesIO()
    np.save(file, values, **options)
    return file.getvalue()


def read_example_pair():
    return {field: (f"{field}.npy", (EXAMPLE_DIRECTORY / f"{field}.npy").read_bytes()) for field in ("pre", "post")}


def crop_interior(image):
    row_count, column_count = image.shape
    return image[row_count // 10 : -row_count // 10, column_count // 10 : -column_count // 10]


def compute_relative_error(estimate, truth):
    return np.abs(crop_interior(estimate - truth)).mean() / np.abs(crop_interior(truth)).mean()


@contextmanager
def expect_error(code, field=None, match=None, status=None):
    """Require a SonokineError with this `code`, and with any of `field`, `status` and message pattern given."""
    with pytest.raises(SonokineError, match=match) as caught:
        yield caught
    assert caught.value.code == code
    assert field in (None, caught.value.field)
    assert status in (None, caught.value.status)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Server:
    url: str
    port: int
    process: subprocess.Popen
    log_path: Path
    temporary_directory: Path


@cache
def _get_polling_client():
    """Return one client for all polls, because creating one loads the TLS certificates. It keeps no connection."""
    return httpx.Client(trust_env=False, timeout=30, headers={"Connection": "close"})


def wait_until(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"The condition was not met within {timeout_s=}."
        time.sleep(0.02)


@contextmanager
def run_server(directory, *flags, command=(COMMAND,), host="127.0.0.1", port=None, **variables):
    """Run `sonokine serve` in `directory`, with the environment `variables` added, and yield it once it is ready."""
    port = port or find_free_port()
    url = f"http://{host}:{port}"
    log_path = directory / "server.log"
    temporary_directory = directory / "tmp"
    temporary_directory.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"TMPDIR": str(temporary_directory)} | variables

    def is_ready():
        assert process.poll() is None, log_path.read_text()
        with suppress(httpx.TransportError):
            return _get_polling_client().get(f"{url}/health/ready").is_success

    argv = [*command, "serve", "--host", host, "--port", str(port), *flags]
    with (
        log_path.open("w") as log_file,
        subprocess.Popen(argv, stdout=log_file, stderr=log_file, env=environment, cwd=directory) as process,
    ):
        try:
            wait_until(is_ready)
            yield Server(url, port, process, log_path, temporary_directory)
        finally:
            process.terminate()


def begin_upload(server, content_length, key=API_KEY, body=b""):
    """Send the headers of a strain request and only `body`, and return the open connection."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    headers = f"Host: localhost\r\nAuthorization: Bearer {key}\r\nContent-Length: {content_length}\r\n"
    headers += "Content-Type: multipart/form-data; boundary=b"
    connection.sendall(f"POST /v1/strain HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
    return connection


def send_job(server, route, files, **fields):
    """Send a whole request, and return the open connection with its response unread."""
    request = httpx.Request("POST", server.url + route, files=files, data=fields)
    header_lines = b"".join(b"%s: %s\r\n" % header for header in request.headers.raw)
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(f"POST {route} HTTP/1.1\r\n".encode() + header_lines + b"\r\n" + request.read())
    return connection


def read_metric(server, name):
    """Return the value of the gauge `sonokine_NAME`."""
    text = _get_polling_client().get(f"{server.url}/metrics").text
    return float(re.search(rf"^sonokine_{name} (.+)$", text, re.MULTILINE)[1])


def find_operators_without_cuda_kernel(model):
    """Return the model's operators that have no kernel class in the installed runtime's CUDA library.

    The runtime's own list of kernels cannot be read without a GPU. Constants and shapes never leave the CPU.
    """
    if not CUDA_LIBRARY_PATH.exists():
        pytest.skip("this build of ONNX Runtime has no CUDA library to read")
    symbols = re.findall(rb"N11onnxruntime(?:7contrib)?4cuda(\d+)(\w+)", CUDA_LIBRARY_PATH.read_bytes())
    class_names = {name[: int(length)].decode() for length, name in symbols}
    operators = {node.op_type for node in model.graph.node} - {"Constant", "Shape"}
    return {operator for operator in operators if KERNEL_CLASS_NAMES.get(operator, operator) not in class_names}
