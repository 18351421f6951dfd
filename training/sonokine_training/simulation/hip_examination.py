"""Random stills and fans of infant hips with their truth, and stills of other anatomy."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import STEP_COMPONENT_COUNT
from sonokine_training.simulation.anatomy import Abdomen, FluidFilledAbdomen, SoftTissue
from sonokine_training.simulation.body import Body
from sonokine_training.simulation.echoes import sample_fine_textures
from sonokine_training.simulation.hip import HipPlacement, InfantHip, sample_rim_depth_mm
from sonokine_training.simulation.hip_shape import HipShape, sample_hip_shape
from sonokine_training.simulation.hip_truth import (
    HipSection,
    SectionMetrics,
    VolumeMetrics,
    measure_standard_metrics,
    measure_volume_metrics,
)
from sonokine_training.simulation.limb import Limb
from sonokine_training.simulation.patient import Patient
from sonokine_training.simulation.probe_motion import ProbeMotion, sample_freehand_fan
from sonokine_training.simulation.rendering import render_frames
from sonokine_training.simulation.sampling import Rng, sample_bernoulli, sample_log_uniform, sample_sign
from sonokine_training.simulation.scanner import (
    MIN_AXIAL_RESOLUTION_PX,
    MIN_LATERAL_RESOLUTION_PX,
    Scanner,
    sample_scanner,
)
from sonokine_training.simulation.sweep import SimulatedSweep, render_sweep

STILL_SIDE_PX = 176
STILL_FIELD_RANGE = (4.2, 7)  # a still's side, in head radii
SWEEP_SHAPE = (176, 168)
SWEEP_DEPTH_RANGE = (5.2, 6.6)  # in head radii
FAN_EXTENT_RANGE_DEG = (28, 42)
# The last element of a generator's seed, which keeps random streams independent.
STILL_STREAM = 11
OTHER_ANATOMY_STREAM = 12
SUBJECT_STREAM = 13
PLACEMENT_STREAM = 14


@dataclass(frozen=True, slots=True)
class ProbeError:
    """Standard deviations of the probe's distance from the standard plane, in head radii, and of its rotation."""

    offset: float
    tilt_deg: float
    yaw_deg: float
    roll_deg: float


# How well a still is aimed, and how often. The last is a frame from anywhere in a sweep.
STILL_ERROR_PROBABILITIES = {
    ProbeError(offset=0.1, tilt_deg=3, yaw_deg=3, roll_deg=3.5): 0.46,
    ProbeError(offset=0.28, tilt_deg=7, yaw_deg=7, roll_deg=11): 0.24,
    ProbeError(offset=0.65, tilt_deg=11, yaw_deg=6, roll_deg=6): 0.3,
}
SWEEP_ERROR = ProbeError(offset=0.15, tilt_deg=4, yaw_deg=4, roll_deg=3.5)


@dataclass(frozen=True, slots=True)
class HipStill:
    """A coronal image, uint8 of shape (row, column) with cranial at the left, and its plane through the hip."""

    image: Array
    section: HipSection

    @property
    def pixel_mm(self) -> float:
        return self.section.pixel_mm


@dataclass(frozen=True, slots=True)
class HipSweep:
    """A freehand fan over a hip.

    Attributes:
        sweep: The frames, with cranial at the left, and their poses.
        sections: Each frame's plane through the hip.
        metrics: The metrics of the hip's standard plane, which no frame need coincide with.
        metrics_3d: alpha3D and FHC3D.
    """

    sweep: SimulatedSweep
    sections: list[HipSection]
    metrics: SectionMetrics
    metrics_3d: VolumeMetrics


def _resize_scanner(scanner: Scanner, shape: tuple[int, int], depth_mm: float) -> Scanner:
    """Return `scanner` with another image, and without the processing that spans several frames."""
    pixel_mm = depth_mm / shape[0]
    depth_ratio = depth_mm / scanner.depth_mm
    return replace(
        scanner,
        shape=shape,
        pixel_mm=pixel_mm,
        axial_mm=max(scanner.axial_mm, MIN_AXIAL_RESOLUTION_PX * pixel_mm),
        lateral_mm=max(scanner.lateral_mm, MIN_LATERAL_RESOLUTION_PX * pixel_mm),
        focus_mm=scanner.focus_mm * depth_ratio,
        focal_zone_mm=scanner.focal_zone_mm * depth_ratio,
        looks=2 if scanner.rolling_compounding else min(scanner.looks, 2),
        rolling_compounding=False,
        frame_stride=1.0,
        persistence=0.0,
    )


def _sample_still_preset(rng: Rng, scanner: Scanner) -> Scanner:
    """Return `scanner` with the darker, smoother presets of paediatric scanners, most of the time."""
    if sample_bernoulli(rng, 0.2):
        return scanner
    top_noise_db = -rng.uniform(17, 38)
    return replace(
        scanner,
        noise_db=(top_noise_db, min(top_noise_db + rng.uniform(0, 20), -4)),
        fade_db=rng.uniform(-4, 16),
        dynamic_range_db=rng.uniform(42, 70),
        tissue_grey=rng.uniform(0.24, 0.48),
        gamma=rng.uniform(0.9, 1.7),
        speckle_free_fraction=rng.uniform(0.45, 0.95),
        sparse_scatterer_db=0.0,
        smoothing_px=rng.uniform(0.3, 0.8),
    )


def _sample_placement(
    rng: Rng, shape: HipShape, scanner: Scanner, rim_depth_mm: float, error: ProbeError
) -> HipPlacement:
    _, width_mm = scanner.size_mm
    rim_x_mm = rng.uniform(-0.04, 0.18) * width_mm - 1.2 * shape.head_radius_mm
    tilt_rad, yaw_rad, roll_rad = np.radians(rng.normal(0, (error.tilt_deg, error.yaw_deg, error.roll_deg))).tolist()
    rim_z_mm = rng.normal(0, error.offset) * shape.head_radius_mm
    return HipPlacement((rim_x_mm, rim_depth_mm, rim_z_mm), (tilt_rad, yaw_rad, roll_rad))


def _create_section(hip: InfantHip, scanner: Scanner, pose: Array) -> HipSection:
    """Return the plane of an image whose `pose` leads to the image that defines the world's axes."""
    image_to_world = pose.copy()
    image_to_world[0, 3] -= scanner.size_mm[1] / 2
    return HipSection(hip.shape, hip.world_to_hip @ image_to_world, scanner.shape, scanner.pixel_mm)


def _render_still(rng: Rng, body: Body, scanner: Scanner) -> Array:
    has_clutter = sample_bernoulli(rng, 0.5)
    patient = Patient(clutter_db=-rng.uniform(5, 22) if has_clutter else 0)
    return render_frames(rng, body, scanner, ProbeMotion(np.zeros((0, STEP_COMPONENT_COUNT))), patient)[0]


def simulate_hip_still(seed: int, index: int, side_px: int = STILL_SIDE_PX) -> HipStill:
    """Return still number `index` of the series that `seed` identifies. About half show the standard plane."""
    rng = np.random.default_rng([seed, index, STILL_STREAM])
    shape = sample_hip_shape(rng)
    depth_mm = sample_log_uniform(rng, *STILL_FIELD_RANGE) * shape.head_radius_mm
    scanner = _resize_scanner(sample_scanner(rng, convex=False), (side_px, side_px), depth_mm)
    scanner = _sample_still_preset(rng, scanner)
    errors = list(STILL_ERROR_PROBABILITIES)
    error = errors[rng.choice(len(errors), p=list(STILL_ERROR_PROBABILITIES.values()))]
    placement = _sample_placement(rng, shape, scanner, sample_rim_depth_mm(rng, shape, depth_mm), error)
    hip = InfantHip(rng, depth_mm, shape, placement)
    return HipStill(_render_still(rng, hip, scanner), _create_section(hip, scanner, np.eye(4)))


def simulate_other_still(seed: int, index: int) -> Array:
    """Return a still of a limb, an abdomen or soft tissue, uint8 of the same shape as a hip's."""
    rng = np.random.default_rng([seed, index, OTHER_ANATOMY_STREAM])
    scanner = sample_scanner(rng, convex=sample_bernoulli(rng, 0.3))
    scanner = _sample_still_preset(rng, _resize_scanner(scanner, (STILL_SIDE_PX, STILL_SIDE_PX), scanner.depth_mm))
    body: Body
    if scanner.is_convex:
        body = (FluidFilledAbdomen if sample_bernoulli(rng, 0.5) else Abdomen)(rng, scanner.depth_mm)
    elif sample_bernoulli(rng, 0.6):
        body = Limb(rng, scanner.depth_mm, rng, is_transverse=sample_bernoulli(rng, 0.6))
    else:
        body = SoftTissue(rng, scanner.depth_mm)
    if sample_bernoulli(rng, 0.3):
        body.fine_textures = sample_fine_textures(rng, rng, scanner)
    return _render_still(rng, body, scanner)


def simulate_hip_sweep(seed: int, index: int, placement: int = 0, frame_count: int = 96) -> HipSweep:
    """Return a freehand fan through the standard plane of a hip that does not move.

    Args:
        seed: Identifies the series.
        index: Selects the hip and the scanner.
        placement: Selects the probe's position and motion, for repeated sweeps of one hip.
        frame_count: Number of frames.
    """
    subject_rng = np.random.default_rng([seed, index, SUBJECT_STREAM])
    shape = sample_hip_shape(subject_rng)
    depth_mm = subject_rng.uniform(*SWEEP_DEPTH_RANGE) * shape.head_radius_mm
    scanner = _resize_scanner(sample_scanner(subject_rng, convex=False), SWEEP_SHAPE, depth_mm)
    rim_depth_mm = sample_rim_depth_mm(subject_rng, shape, depth_mm)

    rng = np.random.default_rng([seed, index, placement, PLACEMENT_STREAM])
    hip = InfantHip(subject_rng, depth_mm, shape, _sample_placement(rng, shape, scanner, rim_depth_mm, SWEEP_ERROR))
    extent_rad = sample_sign(rng) * math.radians(rng.uniform(*FAN_EXTENT_RANGE_DEG))
    motion = sample_freehand_fan(rng, scanner, frame_count, extent_rad)
    patient = Patient(tissue_seed=int(subject_rng.integers(2**32)))
    sweep = render_sweep(rng, hip, scanner, motion, patient)
    poses = np.linalg.inv(sweep.poses[motion.reference_index]) @ sweep.poses
    sections = [_create_section(hip, scanner, pose) for pose in poses]
    return HipSweep(sweep, sections, measure_standard_metrics(shape), measure_volume_metrics(shape))
