"""Find the time and the rotation among the headings of a sensor's CSV.

Headings are matched in lower case, with each run of other characters than letters and digits as one space.

| App | Time | Rotation |
|---|---|---|
| phyphox | `Time (s)` | `Gyroscope x (rad/s)`, or `X (rad/s)` |
| Sensor Logger | `seconds_elapsed` | `z`, `y`, `x`; or `qz`, `qy`, `qx`, `qw` |
| Physics Toolbox | `time` | `wx`, or `wx (rad/s)` |
| SensorLog | `gyroTimestamp_sinceReboot(s)` | `gyroRotationX(rad/s)`, `motionRotationRateX(rad/s)` |
| MATLAB Mobile | `Timestamp` | `X`, `Y`, `Z` |
"""

import math
import re
from dataclasses import dataclass

RATE_AXES = "xyz"
QUATERNION_COMPONENTS = "wxyz"

_DEGREE_UNIT = r"(?:deg(?:rees)?(?: per)? s(?:ec)?|dps)"
_RATE_UNIT = rf"(?:rad(?: per)? s(?:ec)?|{_DEGREE_UNIT})"
_RATE_NAME = r"(?:gyr|gyro|gyroscope|gyro ?rotation|(?:motion)? ?rotation ?rate|angular ?velocity|omega|w)"
_UNNAMED_SENSOR_PATTERN = "{axis}"
# In order of preference. A unit of angular velocity identifies a column in any language.
VALUE_PATTERNS = (
    (RATE_AXES, rf"{_RATE_NAME} ?{{axis}}(?: {_RATE_UNIT})?"),
    (RATE_AXES, rf".*{{axis}} {_RATE_UNIT}"),
    (QUATERNION_COMPONENTS, r"(?:q|quat|(?:motion)?quaternion) ?{axis}(?: r)?"),
    (RATE_AXES, _UNNAMED_SENSOR_PATTERN),
)
# In order of preference. SensorLog gives each sensor its own column of times.
TIME_PATTERNS = (r"seconds elapsed", r"(?:t|time|timestamp)(?: .*)?", r"(?:logging|sample) ?time.*", r"\w+ s")
TIME_UNITS_S = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}


@dataclass(frozen=True, slots=True)
class ImuColumns:
    """Where a table holds a gyroscope's samples.

    Attributes:
        time_index: The column of times.
        time_unit_s: The unit of the times, or None if their heading states none.
        value_indices: The columns of the rates about x, y and z, or of the quaternion's w, x, y and z.
        value_unit: The factor that converts rates to rad/s.
        names_sensor: Whether the headings identify the values as rotation.
    """

    time_index: int
    time_unit_s: float | None
    value_indices: tuple[int, ...]
    value_unit: float
    names_sensor: bool


def find_imu_columns(header: list[str]) -> ImuColumns | None:
    """Return the columns of the time and the rotation, or None if `header` lacks either."""
    headings = [re.sub(r"[\W_]+", " ", heading.lower().replace("°", " deg ")).strip() for heading in header]
    for axes, pattern in VALUE_PATTERNS:
        matches = [_find_heading(headings, pattern.format(axis=axis)) for axis in axes]
        value_indices = tuple(index for index in matches if index is not None)
        if len(value_indices) < len(axes):
            continue
        value_heading = headings[value_indices[0]]
        time_index = _find_time_heading(headings, "motion" if value_heading.startswith("motion") else "gyro")
        if time_index is None:
            return None
        time_units_s = (TIME_UNITS_S[word] for word in headings[time_index].split() if word in TIME_UNITS_S)
        return ImuColumns(
            time_index=time_index,
            time_unit_s=next(time_units_s, None),
            value_indices=value_indices,
            value_unit=math.radians(1) if re.search(rf"{_DEGREE_UNIT}$", value_heading) else 1,
            names_sensor=pattern != _UNNAMED_SENSOR_PATTERN,
        )
    return None


def _find_time_heading(headings: list[str], sensor_name: str) -> int | None:
    matches = (_find_heading(headings, pattern) for pattern in (f"{sensor_name} ?timestamp.*", *TIME_PATTERNS))
    return next((index for index in matches if index is not None), None)


def _find_heading(headings: list[str], pattern: str) -> int | None:
    return next((index for index, heading in enumerate(headings) if re.fullmatch(pattern, heading)), None)
