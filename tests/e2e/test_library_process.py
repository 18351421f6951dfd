"""The Python API leaves its caller's process usable. Each test runs in a new interpreter."""

import subprocess
import sys

from support import EXAMPLE_DIRECTORY

PREAMBLE = """
import multiprocessing, os, signal, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, sonokine, threadpoolctl

pre, post = np.load("pre.npy")[:512, :64], np.load("post.npy")[:512, :64]
"""


def run_script(script):
    argv = [sys.executable, "-c", PREAMBLE + script]
    return subprocess.run(argv, cwd=EXAMPLE_DIRECTORY, capture_output=True, text=True, timeout=120)


def test_engines_work_in_a_forked_child():
    completed = run_script("""
engine = sonokine.Engine(threads=2)

def run_jobs():
    results = [engine.strain(pre, post), sonokine.strain(frames=np.stack([pre, post]))]
    volume = sonokine.volume("sweep.npz", frame_range=(0, 15))
    return [float(result.axial_strain.mean()) for result in results] + [float(volume.values.mean())]

expected = run_jobs()
import cv2
cv2.resize(np.zeros((2000, 2000), np.float32), (1500, 1500))  # starts OpenCV's threads, which a child does not inherit
with multiprocessing.get_context("fork").Pool(1) as pool:
    np.testing.assert_allclose(pool.apply(run_jobs), expected, rtol=1e-4)
""")
    assert completed.returncode == 0, completed.stderr


def test_concurrent_jobs_restore_the_blas_thread_count(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    completed = run_script("""
sonokine.strain(pre, post)  # loads every BLAS library
with ThreadPoolExecutor(4) as executor:
    list(executor.map(sonokine.strain, [pre] * 12, [post] * 12))
print({library["num_threads"] for library in threadpoolctl.threadpool_info() if library["user_api"] == "blas"})
""")
    assert completed.stdout == "{2}\n", completed.stderr


def test_sigterm_during_a_write_leaves_no_file(tmp_path):
    completed = run_script(f"""
from sonokine.cli import main
from sonokine.jobs.results.strain import StrainResult

def encode_and_terminate(*_):
    yield b"first chunk"
    os.kill(os.getpid(), signal.SIGTERM)
    yield b"second chunk"

StrainResult.encode = encode_and_terminate
main(["strain", "pre.npy", "post.npy", "-o", {str(tmp_path / "maps.npz")!r}])
""")
    assert completed.returncode == 143, completed.stderr
    assert not list(tmp_path.iterdir())
