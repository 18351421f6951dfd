"""Small results with known contents, built without a model."""

import numpy as np
from scipy.spatial.transform import Rotation

from sonokine.jobs.results.angles import AnglesResult
from sonokine.jobs.results.profile import ProfileResult
from sonokine.jobs.results.strain import StrainResult
from sonokine.jobs.results.volume import VolumeResult
from support import ROOT

SAMPLE_MM = 0.025
PITCH_MM = 0.2
WARNING = "A turn of 5° costs $5 or $\\bad{."  # Not ASCII, and invalid as Matplotlib's mathtext.
PROFILE_PATH = ROOT / "tests/stored/profile-1.json"
FRAMES = np.random.default_rng(0).integers(0, 256, (4, 6, 8), np.uint8)


def create_strain_result(shape=(160, 20), with_geometry=True, **summary):
    rng = np.random.default_rng(0)
    maps = {
        "axial_displacement_samples": rng.uniform(-5, 5, shape),
        "axial_strain": rng.uniform(-0.02, 0, shape),
        "confidence": np.ones(shape),
        "bmode_db": rng.uniform(-50, 0, shape),
    }
    if with_geometry:
        maps["depth_mm"] = SAMPLE_MM * np.arange(shape[0])
        maps["lateral_mm"] = PITCH_MM * np.arange(shape[1])
    default_summary = {
        "mean_axial_strain": -0.01,
        "quality": 0.9,
        "depth_over_width": 1.0,
        "colour_range": {"axial_displacement_samples": [-5, 5], "axial_strain": [-0.02, 0], "confidence": [0, 1]},
        "warnings": [WARNING],
        "warning_codes": ["example_warning"],
    }
    return StrainResult({name: values.astype(np.float32) for name, values in maps.items()}, default_summary | summary)


def create_angles_result(**changes):
    angle_deg = np.array([0.0, 1.0, 3.0, 6.0])
    poses = np.tile(np.eye(4), (4, 1, 1))
    poses[:, :3, :3] = Rotation.from_euler("x", angle_deg[:, None], degrees=True).as_matrix()
    poses[:, 2, 3] = angle_deg / 10
    fields = {
        "frames": np.arange(3, 7),
        "step_deg": np.diff(angle_deg),
        "angle_deg": angle_deg,
        "travel_mm": angle_deg / 2,
        "poses": poses,
        "confidence": np.array([0.9, 0.8, 0.7]),
        "time_s": None,
        "extent_deg": 6.0,
        "extent_interval_deg": (4.5, 8.0),
        "travel_interval_mm": (2.0, 4.5),
        "reversal_frames": [],
        "contact": np.ones(4, bool),
        "imu_offset_s": None,
        "imu_to_image": None,
        "calibrated": False,
        "crop": (1, 7, 2, 10),
        "pixel_mm": (0.2, 0.4),
        "region_mm": (1.2, 3.2),
        "warnings": [WARNING],
        "warning_codes": ["example_warning"],
        "model": {"name": "angles"},
        "load_frames": FRAMES.copy,
    }
    return AnglesResult(**fields | changes)


def create_volume_result(shape=(5, 6, 7), **summary):
    return VolumeResult(
        values=np.random.default_rng(0).integers(0, 256, shape, np.uint8),
        voxel_mm=0.3,
        origin_mm=np.array([1.0, -2.0, 3.0]),
        axes=Rotation.from_euler("xyz", (30, 20, 10), degrees=True).as_matrix(),
        summary={"warnings": [WARNING], "warning_codes": ["example_warning"]} | summary,
    )


def create_profile_result():
    return ProfileResult.decode(PROFILE_PATH.read_bytes())


def encode_to_bytes(result, output_format=None):
    return b"".join(result.encode(output_format or result.formats[0]))
