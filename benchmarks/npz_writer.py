"""Compare sonokine's npz writer with `numpy.savez` on the default strain request: `python benchmarks/npz_writer.py`.

A hand-written writer is kept only while the library would slow that request by more than 5 %. The writers' figures are
median CPU times with the server's allocator settings. The request's is its median latency, which needs an idle machine.
"""

import io
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
import numpy as np

import inputs

from measurement import encode_pair_files, measure_median_ms
from sonokine.core.allocator import keep_freed_memory
from sonokine.io.writers.npy import write_npz
from support import run_server

REQUEST_BUDGET_S = 5
WRITER_REPEAT_COUNT = 200


def write_npz_with_numpy(arrays):
    """Encode `arrays` with `numpy.savez`, without copying the finished file."""
    file = io.BytesIO()
    np.savez(file, **arrays)
    return [file.getbuffer()]


def measure_cpu_ms(actions, repeat_count):
    """Return the median CPU time of each action. They run in rotation, so that drift affects all alike."""
    durations_s = {action: [] for action in actions}
    for _ in range(repeat_count):
        for action in actions:
            start = time.process_time()
            action()
            durations_s[action].append(time.process_time() - start)
    return [1e3 * statistics.median(durations) for durations in durations_s.values()]


def main():
    """Print the time of the request and of both writers."""
    keep_freed_memory()
    files = encode_pair_files(inputs.simulate_compression(inputs.RF_SHAPES["usual"]))
    with (
        tempfile.TemporaryDirectory() as directory_name,
        run_server(Path(directory_name)) as server,
        httpx.Client(base_url=server.url, timeout=60) as client,
    ):
        send_request = partial(client.post, "/v1/strain", files=files, data=inputs.GEOMETRY)
        arrays = dict(np.load(io.BytesIO(send_request().raise_for_status().content)))
        request_ms = measure_median_ms(send_request, REQUEST_BUDGET_S)

    writers = [partial(write_npz, arrays), partial(write_npz_with_numpy, arrays)]
    custom_ms, numpy_ms = measure_cpu_ms(writers, WRITER_REPEAT_COUNT)
    print(f"Request, client included: {request_ms:.1f} ms")
    print(f"write_npz: {custom_ms:.1f} ms; numpy.savez: {numpy_ms:.1f} ms")
    print(f"numpy.savez would add {(numpy_ms - custom_ms) / request_ms:.1%} to the request.")


if __name__ == "__main__":
    main()
