"""How a job's command line maps inputs to outputs."""

from sonokine.cli.batch import plan_work
from sonokine.jobs.specs import JOBS
from support import expect_error


def create_files(directory, *names):
    directory.mkdir(exist_ok=True)
    for name in names:
        (directory / name).touch()
    return directory


def test_detached_header_and_its_data_are_one_recording(tmp_path):
    scans = create_files(tmp_path / "scans", "a.mhd", "a.zraw", "b.nhdr", "b.raw.gz", "c.raw")
    items, _ = plan_work(JOBS["angles"], [scans], str(tmp_path / "results"), None)
    assert {item.output_path.name: item.sources["sweep"] for item in items} == {
        "a.angles.json": [scans / "a.mhd", scans / "a.zraw"],
        "b.angles.json": [scans / "b.nhdr", scans / "b.raw.gz"],
        "c.angles.json": scans / "c.raw",
    }


def test_two_directories_pair_detached_headers_and_need_an_output_directory(tmp_path):
    directories = [create_files(tmp_path / name, "a.mhd", "a.raw") for name in ("pre", "post")]
    [item], _ = plan_work(JOBS["strain"], directories, str(tmp_path / "results"), None)
    assert item.sources == {path.name: [path / "a.mhd", path / "a.raw"] for path in directories}
    with expect_error("batch_needs_directory"):
        plan_work(JOBS["strain"], directories, "maps.npz", None)
