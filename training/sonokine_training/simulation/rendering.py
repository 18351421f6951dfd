"""Render the frames that a scanner acquires along a trajectory. Each frame's true plane cuts the anatomy."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import OUT_OF_PLANE, TILT, compose_poses
from sonokine_training.simulation.acoustics import FWHM_PER_SIGMA, convert_db_to_amplitude
from sonokine_training.simulation.body import Body
from sonokine_training.simulation.echoes import EchoModel
from sonokine_training.simulation.patient import Patient
from sonokine_training.simulation.pixel_grid import PixelGrid, create_pixel_grid
from sonokine_training.simulation.postprocessing import convert_power_to_grey, encode_frame
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.sampling import Rng, sample_log_uniform
from sonokine_training.simulation.scanner import Scanner
from sonokine_training.simulation.solid_noise import evaluate_solid_noise
from sonokine_training.simulation.speckle import SpeckleModel, sample_noise_origin

FADE_DEPTH_EXPONENT = 1.5  # uncompensated attenuation in dB grows with this power of the depth
REVERBERATION_WIDTH_MM = 8  # lateral correlation length, multiplied by the body's scale
BREATHING_SIGMAS_PER_DEPTH = 5


def _sample_reverberation_power(rng: Rng, scanner: Scanner, grid: PixelGrid, body_scale: float) -> Array:
    """Return static bands that are parallel to the face and decay with range."""
    bands = evaluate_solid_noise(
        grid.x_mm / (REVERBERATION_WIDTH_MM * body_scale),
        grid.range_mm / (scanner.axial_mm / FWHM_PER_SIGMA),
        np.full_like(grid.x_mm, rng.uniform(0, 80)),
    )
    decay_depth_fraction = sample_log_uniform(rng, 0.02, 0.12)
    amplitude = convert_db_to_amplitude(scanner.reverberation_db) * np.exp(-grid.depth_fraction / decay_depth_fraction)
    return ((amplitude * bands) ** 2).astype(np.float32)


def _create_breathing_field(scanner: Scanner, grid: PixelGrid, noise_offset: float) -> Array:
    """Return a smooth displacement that grows from 0 at the face to unit variance at the bottom."""
    sigma_mm = scanner.depth_mm / BREATHING_SIGMAS_PER_DEPTH
    noise = evaluate_solid_noise(grid.x_mm / sigma_mm, grid.y_mm / sigma_mm, np.full_like(grid.y_mm, noise_offset))
    return grid.depth_fraction * noise


def _compute_centred_poses(scanner: Scanner, motion: ProbeMotion, reference_index: int) -> tuple[Array, Array]:
    """Return two float32 transforms for each frame, shape (frame, 4, 4), whose x is from the image's centre line.

    The first maps to the body, in the axes of frame `reference_index`. The second maps to frame 0 by in-plane motion
    alone.
    """
    depth_mm, width_mm = scanner.size_mm
    centre_to_corner = np.eye(4)
    centre_to_corner[0, 3] = width_mm / 2
    # A curved body is rendered as a flat one, whose elevation is the arc length at each depth.
    surface_tilt_rad = np.zeros(len(motion.steps)) if motion.surface_tilt_rad is None else motion.surface_tilt_rad
    flat_steps = motion.steps.astype(float)
    flat_steps[:, TILT] -= surface_tilt_rad
    poses = compose_poses(flat_steps, scanner.size_mm)
    world_poses = np.linalg.inv(poses[reference_index] @ centre_to_corner) @ poses @ centre_to_corner
    surface_angle_rad = np.cumulative_sum(surface_tilt_rad, include_initial=True)
    world_poses[:, 2] += np.outer(surface_angle_rad - surface_angle_rad[reference_index], (0, 1, 0, -depth_mm / 2))

    in_plane_steps = motion.steps.astype(float)
    in_plane_steps[:, OUT_OF_PLANE] = 0
    in_plane_poses = np.linalg.inv(centre_to_corner) @ compose_poses(in_plane_steps, scanner.size_mm) @ centre_to_corner
    return world_poses.astype(np.float32), in_plane_poses.astype(np.float32)


def _transform_coordinate(pose_row: Array, x: Array | float, y: Array | float) -> Array:
    """Return one coordinate of the image positions (x, y, 0) under a pose, given that row of the pose."""
    x_coefficient, y_coefficient, _, translation = pose_row
    return x_coefficient * x + y_coefficient * y + translation


def _generate_echo_power(
    rng: Rng, body: Body, scanner: Scanner, grid: PixelGrid, motion: ProbeMotion, patient: Patient
) -> Iterator[Array]:
    """Yield the power that each frame acquires, shape (row, column); plain tissue is 1."""
    steps = motion.steps
    directions = np.ones(len(steps)) if motion.speckle_directions is None else motion.speckle_directions
    reverberation_power = _sample_reverberation_power(rng, scanner, grid, body.scale)
    reference_index = motion.reference_index
    if reference_index is None:
        reference_index = int((len(steps) + 1) * rng.uniform(0.35, 0.65))
    world_poses, in_plane_poses = _compute_centred_poses(scanner, motion, reference_index)
    tissue_rng = rng if patient.tissue_seed is None else np.random.default_rng(patient.tissue_seed)
    echo_model = EchoModel(tissue_rng, body, scanner)
    depth_gain = convert_db_to_amplitude(-scanner.fade_db * grid.depth_fraction**FADE_DEPTH_EXPONENT).astype(np.float32)
    noise_origin = sample_noise_origin(rng)
    speckle_model = SpeckleModel(scanner, patient, grid, depth_gain, noise_origin)
    breathing_field = _create_breathing_field(scanner, grid, noise_offset=noise_origin[0])

    for frame_index, (world_pose, in_plane_pose) in enumerate(zip(world_poses, in_plane_poses, strict=True)):
        _, _, elevation_row, _ = world_pose
        positions_mm = (grid.x_mm, grid.y_mm, _transform_coordinate(elevation_row, grid.x_mm, grid.y_mm))
        x, y, tissue_step_mm = patient.displace_tissue(frame_index, positions_mm, grid.depth_fraction, breathing_field)
        if frame_index:
            speckle_model.advance_elevation(
                steps[frame_index - 1].tolist(), tissue_step_mm, int(directions[frame_index - 1])
            )

        world_x, world_y, world_z = (_transform_coordinate(row, x, y) for row in world_pose[:3])
        amplitude, specular_fraction = echo_model.evaluate_echoes(world_x, world_y, world_z)
        gain = depth_gain
        if patient.shadows:
            centre_elevation_mm = float(_transform_coordinate(elevation_row, 0, scanner.depth_mm / 2))
            gain = gain * patient.shadows.compute_gain(grid.azimuth_mm, grid.range_mm, centre_elevation_mm)
        amplitude *= gain

        in_plane_x, in_plane_y = (_transform_coordinate(row, x, y) for row in in_plane_pose[:2])
        beam_positions_mm = scanner.compute_beam_coordinates(in_plane_x, in_plane_y)
        yield speckle_model.add_echo_power(
            rng, reverberation_power, frame_index, beam_positions_mm, amplitude, specular_fraction
        )


def _compound_looks(look_powers: Iterable[Array], look_count: int) -> Iterator[Array]:
    """Yield the running mean of the last `look_count` looks."""
    recent_looks: deque[Array] = deque(maxlen=look_count)
    for look_power in look_powers:
        recent_looks.append(look_power)
        yield np.mean(recent_looks, 0)


def render_frames(rng: Rng, body: Body, scanner: Scanner, motion: ProbeMotion, patient: Patient) -> Array:
    """Return every frame that the scanner acquires, uint8 of shape (frame, row, column).

    Args:
        rng: Source of the speckle's position and of the noise.
        body: The anatomy.
        scanner: The probe and preset.
        motion: The trajectory.
        patient: How the body moves and degrades the image.
    """
    grid = create_pixel_grid(scanner)
    field_of_view = scanner.compute_field_of_view(grid.x_mm, grid.y_mm)
    powers = _generate_echo_power(rng, body, scanner, grid, motion, patient)
    if scanner.rolling_compounding:
        powers = _compound_looks(powers, scanner.looks)
    frames = []
    grey = None
    frame = None
    for power in powers:
        grey = convert_power_to_grey(scanner, power, previous_grey=grey)
        frame = encode_frame(scanner, grey * field_of_view, previous_frame=frame)
        frames.append(frame)
    return np.stack(frames)
