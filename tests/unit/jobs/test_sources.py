"""Paths and directories as uploads."""

import pytest

from sonokine.core import limits
from sonokine.jobs.sources import collect_uploads
from support import expect_error


def create_tree(directory, names):
    for name in names:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(b"data")


@pytest.mark.parametrize(
    ("names", "source", "expected_names"),
    [
        (["1.png", "thumbnails/1.png"], ".", {"1.png"}),
        ([".DS_Store", "frames/1.png"], ".", {".DS_Store", "frames/1.png"}),
        (["dicomdir", "README", "DICOM/I1"], ".", {"dicomdir", "README", "DICOM/I1"}),
        (["DICOMDIR", "DICOM/I1"], "DICOMDIR", {"DICOMDIR", "DICOM/I1"}),
    ],
)
def test_subdirectories_are_read_only_for_a_medium_or_an_empty_top_level(tmp_path, names, source, expected_names):
    create_tree(tmp_path, names)
    assert {upload.name for upload in collect_uploads(sweep=tmp_path / source)["sweep"]} == expected_names


def test_upload_limit_applies_to_the_files_together(tmp_path, monkeypatch):
    create_tree(tmp_path, ["1.png", "2.png"])
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 7)
    with expect_error("upload_too_large"):
        collect_uploads(sweep=tmp_path)
