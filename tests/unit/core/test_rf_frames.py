"""The geometry of decoded RF frames."""

import numpy as np
import pytest

from sonokine.core.parameters.strain import RfOptions
from sonokine.core.rf import Geometry, RfFrames, Sector
from support import expect_error


def create_rf_frames(**fields):
    return RfFrames([np.zeros((128, 16))], ["scan"], [0], **fields)


def test_header_spacing_follows_the_depth_axis():
    rf_frames = create_rf_frames(spacing_mm=(0.2, 0.025))
    assert rf_frames.get_geometry(1, RfOptions()) == Geometry(sample_mm=0.025, pitch_mm=0.2)
    assert rf_frames.get_geometry(0, RfOptions()) == Geometry(sample_mm=0.2, pitch_mm=0.025)


def test_options_override_metadata_which_overrides_header_spacing():
    rf_frames = create_rf_frames(spacing_mm=(0.025, 0.2), metadata={"sampling_mhz": 40, "pitch_mm": 0.1})
    assert rf_frames.get_geometry(0, RfOptions()).steps_mm == pytest.approx((0.77 / 40, 0.1))
    options = RfOptions(sampling_mhz=20, pitch_mm=0.3, sound_speed_m_s=1500)
    assert rf_frames.get_geometry(0, options).steps_mm == pytest.approx((0.75 / 20, 0.3))


def test_spacing_is_unknown_unless_both_axes_are_known():
    assert create_rf_frames().get_geometry(0, RfOptions(sampling_mhz=40)).steps_mm is None


@pytest.mark.parametrize(
    ("metadata", "options", "expected"),
    [
        ({"radius_mm": 0.0, "line_spacing_deg": 0.5}, {}, Sector(0, 0.5)),
        ({"radius_mm": 40.0, "line_spacing_deg": 0.5}, {"radius_mm": 0}, Sector(0, 0.5)),
        ({}, {"radius_mm": 180 / np.pi, "pitch_mm": 0.4}, Sector(180 / np.pi, pytest.approx(0.4))),
    ],
    ids=["phased file", "option over file", "pitch along the surface"],
)
def test_sector_comes_from_the_options_or_the_file(metadata, options, expected):
    rf_frames = RfFrames([np.zeros((200, 64))], ["frame"], [0], metadata=metadata)
    assert rf_frames.get_geometry(0, RfOptions(sampling_mhz=20, **options)).sector == expected


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"line_spacing_deg": 0.5}, "incomplete_sector", "radius_mm"),
        ({"radius_mm": 0, "pitch_mm": 0.3}, "incomplete_sector", "line_spacing_deg"),
        ({"radius_mm": 40, "line_spacing_deg": 0.5}, "geometry_required", "sampling_mhz"),
        ({"radius_mm": 40, "line_spacing_deg": 10, "sampling_mhz": 20}, "sector_out_of_range", "line_spacing_deg"),
    ],
)
def test_unusable_sector_is_rejected(options, code, field):
    with expect_error(code, field=field):
        RfFrames([np.zeros((200, 64))], ["frame"], [0]).get_geometry(0, RfOptions(**options))
