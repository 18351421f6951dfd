"""The `sonokine` command, called in process."""

import re
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

import sonokine
from sonokine.cli import main
from sonokine.jobs.interface import EncodedResult
from support import EXAMPLE_DIRECTORY, find_free_port


@pytest.fixture(autouse=True)
def example_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["example", "."]) == 0


def run_command(command_line):
    return main(command_line.split())


def test_in_process_and_on_a_server_write_the_same_bytes(tmp_path, server):
    for index, command_line in enumerate(
        ("strain pre.npy post.npy --maps axial_strain", "sequence press.npz", "volume sweep.npz --pivot-mm -5")
    ):
        assert (
            run_command(f"{command_line} -o local{index}.nrrd")
            == run_command(f"{command_line} -o remote{index}.nrrd --url {server.url}")
            == 0
        )
        assert (tmp_path / f"local{index}.nrrd").read_bytes() == (tmp_path / f"remote{index}.nrrd").read_bytes()


def test_modulus_command_writes_the_maps_of_the_python_api(server):
    command_line = "modulus pre.npy post.npy --sampling-mhz 40 --pitch-mm 0.2 --background-kpa 20"
    assert run_command(f"{command_line} -o local.npz") == 0
    assert run_command(f"{command_line} -o remote.npz --url {server.url}") == 0
    expected = sonokine.modulus("pre.npy", "post.npy", sampling_mhz=40, pitch_mm=0.2).relative_modulus
    for name in ("local.npz", "remote.npz"):
        with np.load(name) as saved:
            np.testing.assert_allclose(saved["modulus_kpa"], 20 * expected, rtol=1e-4)


def test_track_command_writes_a_curve_for_each_repeated_region(tmp_path, server):
    command_line = "track press.npz --frame-range 0,2 --frame-rate-hz 20 --regions 50,150,5,20 --regions 200,300,5,20"
    assert run_command(f"{command_line} -o local.csv") == 0
    assert run_command(f"{command_line} -o remote.csv --url {server.url}") == 0
    assert (tmp_path / "local.csv").read_bytes() == (tmp_path / "remote.csv").read_bytes()
    table = np.genfromtxt("local.csv", delimiter=",", names=True)
    result = sonokine.track("press.npz", frame_range=(0, 2), regions=[(50, 150, 5, 20), (200, 300, 5, 20)])
    expected = np.concatenate([curves["axial_strain"] for curves in result.summary["curves"]])
    np.testing.assert_allclose(table["axial_strain"], expected, atol=1e-6)
    np.testing.assert_allclose(table["time_s"], [0, 0.05, 0.1] * 2)


def test_batch_continues_after_a_bad_file_and_overwrites_nothing(tmp_path, capsys):
    input_directory = tmp_path / "scans"
    input_directory.mkdir()
    (input_directory / "a\x1b[2J.npz").write_bytes(b"broken")
    for name in ("b.npz", "b.dat", "c.npz", ".DS_Store"):
        shutil.copy("sweep.npz", input_directory / name)
    output_directory = tmp_path / "out"
    output_directory.mkdir()
    (output_directory / "c.angles.csv").write_text("existing")
    assert run_command("angles scans -o out --format csv --frame-range 0,9") == 1
    assert sorted(path.name for path in output_directory.iterdir()) == [
        "b.dat.angles.csv",
        "b.npz.angles.csv",
        "c.angles.csv",
    ]
    assert (output_directory / "c.angles.csv").read_text() == "existing"
    errors = capsys.readouterr().err
    assert "2 of 4" in errors
    assert "\x1b" not in errors


def test_two_directories_are_paired_by_name(tmp_path, capsys):
    for side in ("pre", "post"):
        (tmp_path / side).mkdir()
        shutil.copy(f"{side}.npy", tmp_path / side / "b.npy")
    shutil.copy("pre.npy", tmp_path / "pre" / "a.npy")
    assert run_command("strain pre post -o maps/") == 1
    assert "a.npy cannot be read" in capsys.readouterr().err
    with np.load("maps/b.strain.npz") as saved:
        np.testing.assert_array_equal(saved["axial_strain"], sonokine.strain("pre.npy", "post.npy").axial_strain)


def test_input_is_never_replaced(tmp_path):
    assert run_command("sequence press.npz -o press.npz --force") == 1
    assert (tmp_path / "press.npz").read_bytes() == (EXAMPLE_DIRECTORY / "press.npz").read_bytes()
    (tmp_path / "pre.npy").write_text("existing")
    assert run_command("example .") == 1
    assert (tmp_path / "pre.npy").read_text() == "existing"


@pytest.mark.parametrize(
    ("command_line", "exit_code", "expected_text"),
    [
        ("strain pre.npy post.npy -o a.png --pitch-mm wide", 2, "pitch_mm"),
        ("strain pre.npy nothing.npy -o a.png", 1, "does not exist"),
        ("strain pre.npy post.npy -o a.xlsx", 1, "must end in"),
        ("serve --models nowhere", 1, "does not exist"),
        ("train angles --out m --arch nothing", 1, "Choose from"),
        ("train angles --out m --steps 0", 2, "steps"),
    ],
)
def test_error_is_reported_in_one_line(capsys, command_line, exit_code, expected_text):
    assert run_command(command_line) == exit_code
    assert re.fullmatch(f"sonokine: .*{expected_text}.*\n", capsys.readouterr().err)


def list_imported_modules(code):
    script = f"import sys, sonokine\n{code}\nprint(*sys.modules)"
    completed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(completed.stdout.split())


@pytest.mark.parametrize(
    ("code", "forbidden_modules"),
    [
        ("import sonokine.cli; sonokine.cli.build_parser().format_help()", {"numpy", "cv2", "onnxruntime", "fastapi"}),
        ("sonokine.Client", {"cv2", "onnxruntime", "scipy", "matplotlib"}),
        (
            "import sonokine.server.app; sonokine.strain('pre.npy', 'post.npy')",
            {"torch", "sonokine_training", "matplotlib"},
        ),
        (
            "import sonokine.cli; assert not sonokine.cli.main(['strain', 'pre.npy', 'post.npy', '-o', 'new.npz'])",
            {"pytest", "sonokine.freehand", "scipy.sparse", "multiprocessing.resource_tracker"},
        ),
    ],
)
def test_interface_imports_only_what_it_needs(code, forbidden_modules):
    assert not list_imported_modules(code) & forbidden_modules


@pytest.mark.parametrize("link_type", [None, "hardlink_to", "symlink_to"])
def test_force_does_not_replace_a_file_in_an_input_directory(tmp_path, capsys, link_type):
    frame_path = tmp_path / "frames" / "0.png"
    frame_path.parent.mkdir()
    frame_path.write_bytes(b"frame")
    output_path = tmp_path / "link.png" if link_type else frame_path
    if link_type:
        getattr(output_path, link_type)(frame_path)
    assert run_command(f"angles frames -o {output_path} --force") == 1
    assert "is an input" in capsys.readouterr().err
    assert frame_path.read_bytes() == b"frame"


def test_warnings_go_to_standard_error_in_any_format(capsys, server):
    warnings = sonokine.angles("sweep.npz", frame_range=(0, 19)).warnings
    assert warnings
    expected_errors = "".join(f"sonokine: warning: {warning}\n" for warning in warnings)
    for flags in ("", f"--url {server.url}"):
        assert run_command(f"angles sweep.npz --frame-range 0,19 -o angles.csv --force {flags}") == 0
        assert capsys.readouterr() == ("angles.csv\n", expected_errors)


@pytest.mark.parametrize("api_key", ["s3cret\r", "s3cret\nX: y", "s3cret\N{EM DASH}"])
def test_api_key_and_url_password_are_never_printed(monkeypatch, capsys, api_key):
    monkeypatch.setenv("SONOKINE_API_KEY", api_key)
    assert run_command(f"angles sweep.npz -o a.json --url http://user:s3cret@127.0.0.1:{find_free_port()}") == 1
    with pytest.raises(SystemExit):
        run_command("angles sweep.npz -o a.json --api-key s3cret")
    assert "s3cret" not in "".join(capsys.readouterr())


def test_batch_on_a_server_keeps_several_requests_in_flight(tmp_path, monkeypatch):
    barrier = threading.Barrier(3, timeout=30)

    def echo_upload(_client, _job, files, *_):
        barrier.wait()
        return EncodedResult([files["sweep"][0].data], [])

    monkeypatch.setattr(sonokine.Client, "encode_result", echo_upload)
    (tmp_path / "scans").mkdir()
    for index in range(6):
        (tmp_path / "scans" / f"{index}.dcm").write_text(str(index))
    assert run_command("angles scans -o results --url http://127.0.0.1 --concurrency 3") == 0
    assert [(tmp_path / "results" / f"{index}.angles.json").read_text() for index in range(6)] == list("012345")
