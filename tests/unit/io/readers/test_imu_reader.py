"""The gyroscope reader, on tables in the layouts of phone apps."""

import io
import zipfile

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sonokine.core.uploads import Upload
from sonokine.io.readers.imu import read_imu
from support import expect_error

TIME_S = np.arange(20) / 100
RATES = np.array([0.3, -0.2, 0.1]) * (1 + TIME_S[:, None])
NATIVE_LAYOUT = ("time_s,gyro_x_rad_s,gyro_y_rad_s,gyro_z_rad_s", "{t},{x},{y},{z}")
SENSOR_LOGGER_LAYOUT = ("time,seconds_elapsed,z,y,x", "1.79E+18,{t},{z},{y},{x}")
PHYPHOX_HEADER = '"Time (s)","Gyroscope x (rad/s)","Gyroscope y (rad/s)","Gyroscope z (rad/s)","Absolute (rad/s)"'
LAYOUTS = {
    "native": NATIVE_LAYOUT,
    "phyphox": (PHYPHOX_HEADER, "{t:E},{x:E},{y:E},{z:E},1"),
    "phyphox-tabs": ('"Time (s)"\t"X (rad/s)"\t"Y (rad/s)"\t"Z (rad/s)"', "{t}\t{x}\t{y}\t{z}"),
    "translated": ("Zeit (s),Gyroskop x (rad/s),Gyroskop y (rad/s),Gyroskop z (rad/s)", "{t},{x},{y},{z}"),
    "sensor-logger": SENSOR_LOGGER_LAYOUT,
    "physics-toolbox": ("# 100 Hz\n\ntime,gFx,gFy,gFz,wx,wy,wz,", "{t},0,0,1,{x},{y},{z},\n{t},0,0,1,{x},{y},{z},"),
    "physics-toolbox-clock": ("time,wx (rad/s),wy (rad/s),wz (rad/s)", "14:05:09:{ms:03},{x},{y},{z}"),
    "sensorlog": (
        "loggingTime(txt),accelerometerTimestamp_sinceReboot(s),accelerometerAccelerationX(G),"
        "gyroTimestamp_sinceReboot(s),gyroRotationX(rad/s),gyroRotationY(rad/s),gyroRotationZ(rad/s)",
        "2026-06-23 15:42:42.144 +0200,7,0,{t},{x},{y},{z}",
    ),
    "matlab-date": ("Timestamp,X,Y,Z", "30-Sep-2026 10:37:40.{ms:03},{x},{y},{z}"),
    "epoch-milliseconds": ("timestamp,X,Y,Z", "1790000000{ms:03},{x},{y},{z}"),
    "degrees": ("Time (ms),GyroX (°/s),GyroY (°/s),GyroZ (°/s)", "{ms},{x_deg},{y_deg},{z_deg}"),
    "other-sensors-rows": ("time,ax,wx,wy,wz", "{t},1,,,\n{t},,{x},{y},{z}"),
}


def format_table(header, row_format, rates=RATES):
    rows = [
        row_format.format(t=t, ms=round(1000 * t), x=x, y=y, z=z, x_deg=x_deg, y_deg=y_deg, z_deg=z_deg)
        for t, (x, y, z), (x_deg, y_deg, z_deg) in zip(TIME_S, rates, np.degrees(rates), strict=True)
    ]
    return "\n".join([header, *rows, ""])


def assert_reads_rates(data):
    recording = read_imu(Upload("imu.csv", data))
    np.testing.assert_allclose(recording.time_s, TIME_S, atol=1e-9)
    np.testing.assert_allclose(recording.rate_rad_s, RATES, rtol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_recording(layout):
    assert_reads_rates(format_table(*LAYOUTS[layout]).encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("layout", ["phyphox", "degrees"])
def test_semicolons_decimal_commas_and_encodings_are_read(layout, encoding):
    text = format_table(*LAYOUTS[layout]).replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    assert_reads_rates(text.encode(encoding))


def test_array_is_read():
    assert_reads_rates(np.column_stack([TIME_S, RATES]))


def test_gyroscope_is_selected_from_an_exported_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, factor in {"Accelerometer": 3, "Gyroscope": 1, "GyroscopeUncalibrated": 2}.items():
            archive.writestr(f"{name}.csv", format_table(*SENSOR_LOGGER_LAYOUT, factor * RATES))
    assert_reads_rates(file.getvalue())


def test_quaternions_give_rates_in_the_sensor_axes_whatever_their_sign():
    orientations = Rotation.from_rotvec([1, 2, 0.5]) * Rotation.from_rotvec(TIME_S[:, None] * RATES[0])
    quaternions = orientations.as_quat() * (-1) ** np.arange(len(TIME_S))[:, None]
    rows = (",".join(map(str, row)) for row in np.column_stack([TIME_S, quaternions]))
    recording = read_imu(Upload("imu.csv", "\n".join(["time_s,qx,qy,qz,qw", *rows]).encode()))
    np.testing.assert_allclose(recording.rate_rad_s, np.tile(RATES[0], (19, 1)))


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("imu.csv", "", "invalid_imu"),
        ("imu.csv", NATIVE_LAYOUT[0], "invalid_imu"),
        ("imu.csv", format_table("0,0,0,0", NATIVE_LAYOUT[1]), "invalid_imu"),
        ("imu.csv", format_table("time,gFx,gFy,gFz", NATIVE_LAYOUT[1]), "invalid_imu"),
        ("imu.csv", format_table(NATIVE_LAYOUT[0], "{t},DOE,{y},{z}"), "invalid_imu"),
        ("Accelerometer.csv", format_table(*SENSOR_LOGGER_LAYOUT), "invalid_imu"),
        ("imu.csv", format_table(*NATIVE_LAYOUT, np.degrees(RATES)), "implausible_imu"),
    ],
    ids=["empty", "no-rows", "no-header", "no-gyroscope", "text", "accelerometer", "degrees-as-radians"],
)
def test_unusable_table_is_rejected_without_quoting_it(name, text, code):
    with expect_error(code, field="imu", match=r"^(?!.*DOE)"):
        read_imu(Upload(name, text.encode()))
