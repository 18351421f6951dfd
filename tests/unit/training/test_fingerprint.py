"""Training data is identified by its contents."""

import os
import shutil

import pytest

from sonokine_training.elastography.finetuning.pair_selection import compute_fingerprint, list_rf_files
from sonokine_training.freehand.cohort import CustomCohort

MANIFEST = "file,subject,poses\na.nrrd,a,a.npy\nb.nrrd,b,\nseries,c,\n"
DATA_FILES = ("a.nrrd", "a.npy", "b.nrrd", "series/frame2.png", "series/frame10.png")


def fingerprint_recordings(directory):
    return compute_fingerprint([path for path in list_rf_files(directory) if path.name != "manifest.csv"])


def fingerprint_cohort(directory):
    return CustomCohort(directory, False, 0).fingerprint


@pytest.fixture
def data_directory(tmp_path):
    directory = tmp_path / "original"
    (directory / "series").mkdir(parents=True)
    for name in DATA_FILES:
        (directory / name).write_text(f"contents of {name}")
    (directory / "manifest.csv").write_text(MANIFEST)
    return directory


@pytest.mark.parametrize("fingerprint", [fingerprint_recordings, fingerprint_cohort])
def test_moved_and_renamed_copy_has_same_fingerprint(fingerprint, data_directory, tmp_path):
    copy = shutil.copytree(data_directory, tmp_path / "moved")
    os.utime(copy / "a.nrrd", (0, 0))
    (copy / "b.nrrd").rename(copy / "b-renamed.nrrd")
    (copy / "manifest.csv").write_text(MANIFEST.replace("b.nrrd", "b-renamed.nrrd"))
    (copy / "series/.DS_Store").write_text("file manager's metadata")
    assert fingerprint(copy) == fingerprint(data_directory)


@pytest.mark.parametrize("name", DATA_FILES)
@pytest.mark.parametrize("fingerprint", [fingerprint_recordings, fingerprint_cohort])
def test_edit_that_keeps_size_and_timestamp_changes_fingerprint(fingerprint, data_directory, name):
    original_fingerprint = fingerprint(data_directory)
    path = data_directory / name
    status = path.stat()
    path.write_text(path.read_text().upper())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(data_directory) != original_fingerprint


def test_manifest_metadata_changes_cohort_fingerprint(data_directory):
    original_fingerprint = fingerprint_cohort(data_directory)
    (data_directory / "manifest.csv").write_text(MANIFEST.replace(",b,", ",z,"))
    assert fingerprint_cohort(data_directory) != original_fingerprint


def test_parameters_and_directory_grouping_change_recording_fingerprint(data_directory):
    files = [data_directory / "a.nrrd", data_directory / "b.nrrd"]
    original_fingerprint = compute_fingerprint(files)
    assert compute_fingerprint(files, "model digest") != original_fingerprint
    files[1] = files[1].rename(data_directory / "series/b.nrrd")
    assert compute_fingerprint(files) != original_fingerprint


def test_unreadable_file_is_left_for_its_decoder_to_report(tmp_path):
    assert len(compute_fingerprint([tmp_path / "deleted.npy"])) == 16
