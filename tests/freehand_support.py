"""Synthetic sweeps with known properties, for the tests of `sonokine.freehand`."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation, Slerp

import sonokine
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, OUT_OF_PLANE, compose_poses, create_fan_steps
from sonokine.freehand.filter_bank import FilterResponses
from sonokine.freehand.measurements import StepMeasurements
from support import PIXEL_MM

FRAME_SHAPE = (160, 152)
FRAME_SIZE_MM = (40, 38)
SPHERE_DIAMETER_MM = 12
SPHERE_CENTRE_MM = (19, 22, 8)
FAN_POSES = compose_poses(create_fan_steps(np.radians(np.full(40, 1.1)), 0, 40), FRAME_SIZE_MM)  # 44° about the skin

FRAME_RATE_HZ = 25
SENSOR_RATE_HZ = 100

SLICE_COUNT = 200
SLICES_PER_BEAM = 10  # slices of the speckle volume this far apart have a correlation of 1/16


def estimate_angles(frames, **options):
    return sonokine.angles(frames, pixel_mm=PIXEL_MM, **options)


def create_measurements(steps, **changes):
    """Return the measurements whose signed steps are `steps`, in an image of FRAME_SIZE_MM."""
    directions = np.where(steps[:, ELEVATIONAL_TRANSLATION] < 0, -1.0, 1.0)
    forward_steps = steps.copy()
    forward_steps[:, OUT_OF_PLANE] *= directions[:, None]
    measurements = StepMeasurements(
        forward_steps=forward_steps,
        directions=directions,
        relative_error=np.full(len(steps), 0.15),
        confidence=np.ones(len(steps)),
        is_unmeasurable=np.zeros(len(steps), bool),
        possible_excess=np.zeros(len(steps)),
        depth_mm=FRAME_SIZE_MM[0],
        scale_sd=0.25,
        curvature_sd=0.1,
    )
    return replace(measurements, **changes)


def simulate_gyroscope(poses, imu_to_image, offset_s, seed=0):
    """Return rows of a time and three rates in rad/s, with bias and noise. The probe rests before and after `poses`."""
    rng = np.random.default_rng(seed)
    frame_time_s = offset_s + np.arange(len(poses)) / FRAME_RATE_HZ
    edges_s = np.arange(0, frame_time_s[-1] + 1, 1 / SENSOR_RATE_HZ)
    orientations = Slerp(frame_time_s, Rotation.from_matrix(poses[:, :3, :3]))(edges_s.clip(offset_s, frame_time_s[-1]))
    rates = SENSOR_RATE_HZ * (orientations[:-1].inv() * orientations[1:]).as_rotvec() @ imu_to_image
    rates += np.radians(rng.normal(0, 0.4, 3) + rng.normal(0, 0.15, rates.shape))
    return np.column_stack([(edges_s[:-1] + edges_s[1:]) / 2, rates])


@cache
def create_speckle_volume():
    """Return independent Gaussian speckle, uint8, shape (SLICE_COUNT, 160, 152)."""
    noise = np.random.default_rng(0).standard_normal((SLICE_COUNT, *FRAME_SHAPE), np.float32)
    elevational_sigma = SLICES_PER_BEAM / (2 * np.sqrt(np.log(16)))
    speckle = ndimage.gaussian_filter(noise, (elevational_sigma, 1, 2), mode="wrap")
    volume = (128 + 30 * speckle / speckle.std()).clip(1, 255).astype(np.uint8)
    volume.flags.writeable = False
    return volume


def create_speckle_sweep(frame_count=20):
    """Return a writable slide through the speckle volume, at 0.3 beam thicknesses per step."""
    return create_speckle_volume()[: 3 * frame_count : 3].copy()


def filter_frames(frames, size_mm=FRAME_SIZE_MM):
    return FilterResponses.from_frames(frames, np.ones(frames[0].shape, bool), size_mm)


def draw_scanner_screen(frames):
    """Put 160×152 frames at row 40 and column 70 of a screen with a name, a counter, a ruler and a grey scale."""
    screens = np.pad(frames, ((0, 0), (40, 30), (70, 50)))
    for index, screen in enumerate(screens):
        cv2.putText(screen, "DOE^JANE 1970-01-01", (4, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255)
        cv2.putText(screen, f"{index}", (4, 215), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 255)
        screen[40:200:10, 228:234] = 255
        screen[60:160, 250:260] = np.arange(100)[:, None] * 2
    return screens


@cache
def render_sphere_fan():
    """Return the frames at FAN_POSES of a sphere of grey level 200 in a background of 60, with noise of ±20."""
    y, x = np.indices(FRAME_SHAPE) * PIXEL_MM
    image_points = np.stack([x, y, np.zeros_like(x), np.ones_like(x)])
    points = np.einsum("fab,brc->farc", FAN_POSES, image_points)[:, :3]
    is_inside = np.linalg.norm(points - np.reshape(SPHERE_CENTRE_MM, (3, 1, 1)), axis=1) < SPHERE_DIAMETER_MM / 2
    noise = np.random.default_rng(0).integers(-20, 20, is_inside.shape)
    frames = (np.where(is_inside, 200, 60) + noise).astype(np.uint8)
    frames.flags.writeable = False
    return frames
