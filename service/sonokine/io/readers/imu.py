"""A gyroscope recording from CSV, as phone apps export it, or from an array."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import PurePosixPath

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError, TooLargeError
from sonokine.core.file_names import IGNORED_FILE_PATTERN
from sonokine.core.imu import ImuRecording
from sonokine.core.limits import MIB
from sonokine.core.text import decode_text
from sonokine.core.uploads import Upload
from sonokine.io.readers.archive import is_npz, open_archive, read_member
from sonokine.io.readers.array_selection import ArrayFile
from sonokine.io.readers.detection import ZIP_FORMAT, detect_format
from sonokine.io.readers.error_handling import set_default_error_field, translate_decode_errors
from sonokine.io.readers.imu_headings import QUATERNION_COMPONENTS, RATE_AXES, ImuColumns, find_imu_columns

MAX_TEXT_BYTES = 16 * MIB  # about half an hour at 100 Hz
DELIMITERS = ",;\t"
PREAMBLE_PATTERN = re.compile(r'\s*("?[#%]|sep=|$)')  # comments, Excel's delimiter hint and blank lines
CLOCK_TIME_PATTERN = re.compile(r"(\d{1,2}):(\d\d):(\d\d)(?:[.,:](\d+))?")
SECONDS_PER_DAY = 86_400

# Sensor Logger and MATLAB Mobile give every sensor the headings x, y and z, and name it only in the file's name.
GYROSCOPE_FILE_PATTERN = re.compile(r"gyro|ang(ular)?.?vel|^raw data", re.IGNORECASE)
OTHER_SENSOR_FILE_PATTERN = re.compile(r"accel|gravity|magnet|magfield|orient", re.IGNORECASE)

MIN_SAMPLE_COUNT = 3
TIME_UNITS_S = (1, 1e-3, 1e-6, 1e-9)
MAX_SAMPLE_INTERVAL_S = 0.25
MAX_MEDIAN_RATE_RAD_S = 3  # a hand turns a probe at under 1 rad/s; gravity reads 9.8, and the Earth's field 25 to 65
MAX_RATE_RAD_S = 1000
QUATERNION_NORM_TOLERANCE = 0.05


def read_imu(upload: Upload) -> ImuRecording:
    """Read angular velocities, or quaternions from the sensor's axes to any fixed axes.

    Args:
        upload: CSV with a header, an app's zip that holds it, or an array whose columns are the time in seconds and
            then either x, y, z in rad/s or the quaternion's w, x, y, z.

    Raises:
        InvalidInputError: If `upload` holds no plausible gyroscope recording.
    """
    with set_default_error_field("imu"), translate_decode_errors(upload.name, "a gyroscope recording"):
        data = _extract_text(upload)
        time_s, values = _read_array(upload) if data is None else _parse_table(upload.name, data)
        return _create_recording(upload.name, time_s, values)


def _extract_text(upload: Upload) -> bytes | None:
    """Return the CSV that `upload` is or contains, or None if it is an array or an array file."""
    if not isinstance(upload.data, bytes):
        return None
    file_format = detect_format(upload.data)
    if file_format is None:
        _check_text_size(upload.name, len(upload.data))
        return upload.data
    if file_format is not ZIP_FORMAT or is_npz(archive := open_archive(upload.name, upload.data)):
        return None
    tables = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(".csv") and not IGNORED_FILE_PATTERN.search(member.filename)
    ]
    if len(tables) > 1:
        tables = [member for member in tables if GYROSCOPE_FILE_PATTERN.search(PurePosixPath(member.filename).name)]
    if len(tables) > 1:
        tables = [member for member in tables if "uncalibrated" not in member.filename.lower()]
    if len(tables) != 1:
        raise InvalidInputError(
            f"{upload.name} holds {len(tables)} CSV files from a gyroscope. Extract it, and send the one to use.",
            code="invalid_imu",
        )
    _check_text_size(upload.name, tables[0].file_size)
    return read_member(archive, tables[0])


def _check_text_size(name: str, byte_count: int) -> None:
    if byte_count > MAX_TEXT_BYTES:
        raise TooLargeError(
            f"{name} exceeds the limit of {MAX_TEXT_BYTES // MIB} MiB for imu. Keep only the rows around the sweep.",
            code="text_too_large",
        )


def _read_array(upload: Upload) -> tuple[Array, Array]:
    row_shapes = [(1 + len(RATE_AXES),), (1 + len(QUATERNION_COMPONENTS),)]
    file = ArrayFile.from_upload(upload)
    array = file.select_array(
        file.numeric_arrays,
        lambda candidate: candidate.squeezed_shape[1:] in row_shapes,
        content_description="gyroscope samples (a time, then 3 rates or a quaternion, in each row)",
    )
    table = np.asarray(file.load_array(array).real, float).squeeze()
    if table.shape[1:] not in row_shapes:
        raise InvalidInputError(
            f"{upload.name} has shape {table.shape}. Each row must hold a time, then 3 rates or a quaternion.",
            code="invalid_imu",
        )
    return table[:, 0], table[:, 1:]


def _parse_table(name: str, data: bytes) -> tuple[Array, Array]:
    """Return the times in seconds, and the rates in rad/s or the quaternions. An empty cell gives NaN."""
    rows = _split_rows(decode_text(data))
    columns = find_imu_columns(next(rows, []))
    if columns is None:
        raise InvalidInputError(
            f"{name} has no headings for a time and a gyroscope. Export the gyroscope as CSV, or use the headings "
            "time_s, then gyro_x_rad_s, gyro_y_rad_s, gyro_z_rad_s or qw, qx, qy, qz.",
            code="invalid_imu",
        )
    if not columns.names_sensor and OTHER_SENSOR_FILE_PATTERN.search(name) and not GYROSCOPE_FILE_PATTERN.search(name):
        raise InvalidInputError(
            f"The name of {name} indicates another sensor. Send the gyroscope's file.", code="invalid_imu"
        )
    indices = (columns.time_index, *columns.value_indices)
    selected_rows = [[row[index] for index in indices] for row in rows if len(row) > max(indices)]
    _check_sample_count(name, len(selected_rows))
    time_cells, *value_cells = zip(*selected_rows, strict=True)
    try:
        values = np.column_stack([_parse_numbers(cells) for cells in value_cells])
        return _parse_times(time_cells, columns), values * columns.value_unit
    except ValueError:  # Its message quotes the cell.
        raise InvalidInputError(
            f"{name} has a time or a rate that is not a number. Export it again, with one row of headings.",
            code="invalid_imu",
        ) from None


def _split_rows(text: str) -> Iterator[list[str]]:
    lines = list(dropwhile(PREAMBLE_PATTERN.match, io.StringIO(text, newline=None)))
    try:
        # Only the header is examined, since decimal commas would be taken for delimiters.
        delimiter = csv.Sniffer().sniff("".join(lines[:1]).replace('"', ""), DELIMITERS).delimiter
    except csv.Error:
        return iter([])
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _parse_numbers(cells: tuple[str, ...]) -> Array:
    return np.array([cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan" for cell in cells], float)


def _parse_times(cells: tuple[str, ...], columns: ImuColumns) -> Array:
    """Return seconds: as written if that is their unit, and otherwise counted from the first row."""
    if CLOCK_TIME_PATTERN.search(cells[0]):
        time_s = np.unwrap([_parse_clock_time(cell) for cell in cells if cell], period=SECONDS_PER_DAY)
        times = np.full(len(cells), np.nan)
        times[np.array(cells) != ""] = time_s - time_s[0]
        return times
    times = _parse_numbers(cells)
    unit_s = columns.time_unit_s or _infer_time_unit_s(times)
    return times if unit_s == 1 else (times - np.fmin.reduce(times)) * unit_s


def _parse_clock_time(cell: str) -> float:
    """Return the seconds since midnight of a time such as 14:05:09.250 or 14:05:09:250, with or without a date."""
    match = CLOCK_TIME_PATTERN.search(cell)
    if match is None:
        raise ValueError("a cell holds no time of day")
    hours, minutes, seconds, fraction = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _infer_time_unit_s(times: Array) -> float:
    """Return the largest unit in which `times` have a usable sampling interval."""
    distinct_times = np.unique(times[np.isfinite(times)])
    interval = np.median(np.diff(distinct_times)) if len(distinct_times) > 1 else 0
    return next((unit_s for unit_s in TIME_UNITS_S if interval * unit_s < 1), 1)


def _check_sample_count(name: str, sample_count: int) -> None:
    if sample_count < MIN_SAMPLE_COUNT:
        raise InvalidInputError(
            f"{name} holds {sample_count} gyroscope samples with distinct times. Record during the whole sweep.",
            code="invalid_imu",
        )


def _create_recording(name: str, time_s: Array, values: Array) -> ImuRecording:
    """Drop incomplete rows and repeated times, which apps write when they log several sensors together."""
    is_complete = np.isfinite(time_s) & np.isfinite(values).all(axis=1)
    time_s, first_indices = np.unique(time_s[is_complete], return_index=True)
    values = values[is_complete][first_indices]
    _check_sample_count(name, len(time_s))
    interval_s = np.median(np.diff(time_s))
    if interval_s > MAX_SAMPLE_INTERVAL_S:
        raise InvalidInputError(
            f"{name} has a sample every {interval_s:.2g} s; the maximum is {MAX_SAMPLE_INTERVAL_S} s. "
            "Record at 50 Hz or more, and check the unit of time.",
            code="invalid_imu",
        )
    is_quaternion = values.shape[1] == len(QUATERNION_COMPONENTS)
    recording = _differentiate_quaternions(name, time_s, values) if is_quaternion else ImuRecording(time_s, values)
    largest_rates = np.abs(recording.rate_rad_s).max(axis=1)
    if np.median(largest_rates) > MAX_MEDIAN_RATE_RAD_S or largest_rates.max() > MAX_RATE_RAD_S:
        raise InvalidInputError(
            f"The values in {name} are too large for a probe's rotation in rad/s. Check that they are the "
            "gyroscope's; for degrees per second, put (deg/s) in the headings.",
            code="implausible_imu",
        )
    return recording


def _differentiate_quaternions(name: str, time_s: Array, quaternions: Array) -> ImuRecording:
    """Return the mean angular velocity between each orientation and the next."""
    from scipy.spatial.transform import Rotation  # Imported here, because it takes longer than processing a sweep.

    if not np.allclose(np.linalg.norm(quaternions, axis=1), 1, atol=QUATERNION_NORM_TOLERANCE):
        raise InvalidInputError(f"The quaternions in {name} must have a norm of 1.", code="implausible_imu")
    orientations = Rotation.from_quat(quaternions, scalar_first=True)
    rotation_rad = (orientations[:-1].inv() * orientations[1:]).as_rotvec()
    return ImuRecording((time_s[:-1] + time_s[1:]) / 2, rotation_rad / np.diff(time_s)[:, None])
