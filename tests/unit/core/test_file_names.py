"""Filtering and ordering of file names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name


@given(st.lists(st.integers(0, 10**20)))
def test_numbered_names_sort_by_value(numbers):
    names = [f"frame{number}.png" for number in numbers]
    assert sort_by_name(names, str) == [f"frame{number}.png" for number in sorted(numbers)]


def test_sorting_ignores_case():
    assert sort_by_name(["B1", "a2", "A10"], str) == ["a2", "A10", "B1"]


@pytest.mark.parametrize("path", ["__MACOSX/a.png", "scan/.DS_Store", "scan/thumbs.db", "desktop.ini", "DICOMDIR"])
def test_file_manager_files_are_ignored(path):
    assert IGNORED_FILE_PATTERN.search(path)


@pytest.mark.parametrize("path", ["frame1.png", "./frame1.png", ".scans/frame1.png", "myDICOMDIR"])
def test_data_files_are_not_ignored(path):
    assert not IGNORED_FILE_PATTERN.search(path)


SERIES = {
    "counter": [f"frame{index}.png" for index in range(25)],
    "hyphenated counter": [f"frame-{index}.png" for index in range(25)],
    "counter after one dot": [f"scan1.{index}.png" for index in range(25)],
    "UID": [f"1.2.{index}.dcm" for index in range(25)],
    "seconds": [f"t_{index / 20}.png" for index in range(50)],
    "seconds without trailing zeros": [f"t_{index / 8:g}.png" for index in range(50)],
    "padded seconds": [f"t_{index / 10:.2f}.png" for index in range(120)],
    "decimal comma": [f"t_{index / 20}.png".replace(".", ",", 1) for index in range(50)],
    "signed": [f"angle{index / 4}deg.png" for index in range(-12, 12)],
    "explicit plus": [f"{index:+03d}.png" for index in range(-12, 12)],
    "all negative": [f"z_{index}.png" for index in range(-12, 0)],
    "date and time": [f"2020-01-02 10-{second // 60:02d}-{second % 60:02d}.png" for second in range(50, 70)],
}


@pytest.mark.parametrize("series_name", SERIES)
def test_series_is_sorted_by_the_value_of_its_numbers(series_name):
    names = SERIES[series_name]
    assert sort_by_name(sorted(names, reverse=True), str) == names
