"""Ordering of a sweep's files, and detection of two sweeps, from their names."""

import pytest

from sonokine.core.errors import InvalidInputError
from sonokine.core.uploads import Upload
from sonokine.io.readers.file_selection import select_sweep_files


def select_names(names):
    return [upload.name for upload in select_sweep_files("sweep", [Upload(name, b"") for name in names])]


def test_unnumbered_file_precedes_its_numbered_duplicates():
    expected = ["image.png", "image (1).png", "image (2).png", "image (10).png"]
    assert select_names(expected[::-1]) == expected


@pytest.mark.parametrize("pattern", ["sweep_{}_{:03}.png", "Scan-{}-{}.png"])
def test_two_numbered_sweeps_are_rejected(pattern):
    with pytest.raises(InvalidInputError, match="2 numbered series"):
        select_names([pattern.format(series, index) for series in (1, 2) for index in range(10)])


@pytest.mark.parametrize("pattern", ["t_{}_{:02}.png", "scan_10153{}_{:03}.png"])
def test_seconds_and_their_fractions_are_one_sweep(pattern):
    expected = [pattern.format(second, index) for second in (1, 2) for index in range(10)]
    assert select_names(expected[::-1]) == expected
