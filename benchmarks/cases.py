"""A request to each job, at each size of `inputs`."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

import inputs

from freehand_support import FRAME_RATE_HZ, simulate_gyroscope
from sonokine.examples import EXAMPLE_DIRECTORY

SWEEP_SCALE = {"pixel_mm": inputs.SWEEP_PIXEL_MM}
GYROSCOPE_OFFSET_S = 1


@dataclass(frozen=True)
class Request:
    """The inputs of a job: each file field's array, bytes or path, and the options."""

    files: dict
    options: dict

    def run_job(self, interface, job):
        """Return the result of the method `job` of an engine or a client."""
        return getattr(interface, job)(**self.files, **self.options)


@dataclass(frozen=True)
class Case:
    """One row of the table. `create_request` takes the name of a size; no `output_format` means the default."""

    name: str
    job: str
    create_request: Callable[[str], Request]
    output_format: str | None = None


def create_pair_request(size):
    """Return two RF frames as arrays."""
    pre, post = inputs.simulate_compression(inputs.RF_SHAPES[size])
    return Request({"pre": pre, "post": post}, inputs.GEOMETRY)


def create_sequence_request(size):
    """Return a 3 % compression as one array."""
    return Request({"frames": inputs.simulate_compression((1024, 128), inputs.SEQUENCE_FRAME_COUNTS[size], -0.03)}, {})


def create_track_request(size):
    """Return the sequence, with maps that are small enough for the longest."""
    return Request(create_sequence_request(size).files, {"map_stride": "4,2"})


def create_sweep_request(size):
    """Return a sweep as an array."""
    frames, _ = inputs.simulate_sweep(inputs.SWEEP_FRAME_COUNTS[size])
    return Request({"sweep": frames}, SWEEP_SCALE)


def create_calibration_request(size):
    """Return a sweep with its true extent."""
    extent_deg = inputs.compute_extent_deg(inputs.SWEEP_FRAME_COUNTS[size])
    return Request(create_sweep_request(size).files, SWEEP_SCALE | {"extent_deg": extent_deg})


def create_tracked_request(size):
    """Return a sweep with its true poses."""
    frames, poses = inputs.simulate_sweep(inputs.SWEEP_FRAME_COUNTS[size])
    return Request({"sweep": frames, "poses": poses}, SWEEP_SCALE)


def create_gyroscope_request(size):
    """Return a sweep with a gyroscope's recording, whose offset and mounting must be estimated."""
    frames, poses = inputs.simulate_sweep(inputs.SWEEP_FRAME_COUNTS[size])
    imu = simulate_gyroscope(poses, np.eye(3), GYROSCOPE_OFFSET_S)
    return Request({"sweep": frames, "imu": imu}, SWEEP_SCALE | {"frame_rate_hz": FRAME_RATE_HZ})


def create_hip_still_request(size):
    """Return the example still as an array."""
    image = cv2.imread(str(EXAMPLE_DIRECTORY / "hip.png"), cv2.IMREAD_GRAYSCALE)
    scale = inputs.STILL_SIDES[size] / max(image.shape)
    return Request({"sweep": cv2.resize(image, None, fx=scale, fy=scale)}, {})


def create_hip_sweep_request(size):
    """Return a sweep of an infant hip as an array."""
    frames, pixel_mm = inputs.simulate_infant_hip_sweep(inputs.SWEEP_FRAME_COUNTS[size])
    return Request({"sweep": frames}, {"pixel_mm": pixel_mm})


JOB_CASES = (
    Case("strain", "strain", create_pair_request),
    Case("sequence", "sequence", create_sequence_request),
    Case("track", "track", create_track_request),
    Case("modulus", "modulus", create_pair_request),
    Case("angles", "angles", create_sweep_request),
    Case("angles, gyroscope", "angles", create_gyroscope_request),
    Case("calibrate", "calibrate", create_calibration_request),
    Case("volume", "volume", create_sweep_request),
    Case("volume, tracked", "volume", create_tracked_request),
    Case("hip, still", "hip", create_hip_still_request),
    Case("hip, sweep", "hip", create_hip_sweep_request),
)
