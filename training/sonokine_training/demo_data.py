"""Regenerate the files that `sonokine example` copies: `python -m sonokine_training.demo_data`.

Tests and benchmarks use the same probes and scenes.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from sonokine.core.arrays import Array
from sonokine.core.geometry import create_fan_steps
from sonokine.examples import EXAMPLE_DIRECTORY
from sonokine_training.simulation.anatomy import SchematicHip
from sonokine_training.simulation.deformation import FULL_PROBE_OVERHANG
from sonokine_training.simulation.finite_element import COMPRESSION_LOAD, solve_load_cases
from sonokine_training.simulation.hip_examination import simulate_hip_still
from sonokine_training.simulation.phantom import RASTER_SHAPE, RASTER_SIZE, Phantom, compute_ellipse_distance
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.rf_artifacts import RfArtifacts
from sonokine_training.simulation.rf_pair import simulate_rf_pair, simulate_rf_sequence
from sonokine_training.simulation.rf_probe import RfProbe
from sonokine_training.simulation.scanner import Scanner
from sonokine_training.simulation.scene import Scene
from sonokine_training.simulation.sweep import SimulatedSweep, render_sweep

PROBE = RfProbe(centre_mhz=7.5, sampling_mhz=30, pitch_mm=0.2, sample_count=1024, line_count=128, beam_mm=0.45)
SCANNER = Scanner(
    shape=(160, 152),
    pixel_mm=0.25,
    centre_mhz=7.5,
    axial_mm=0.3,
    lateral_mm=0.6,
    thickness_mm=1.25,
    focus_mm=18,
    focal_zone_mm=30,
    noise_db=(-34, -26),
    fade_db=10,
    tissue_grey=0.4,
    gamma=1.3,
)
FAN_EXTENT_DEG = 30
BODY_MARGIN = 0.3  # how far the body extends below and beside the scene, in sides of its square
HIP_STREAM = 3  # the last element of a hip's seed
HIP_STILL = {"seed": 2**32, "index": 23, "side_px": 384}  # a mature hip in the standard plane, unseen in training
PAIR_COUNTS_PER_UNIT = 200  # int16 counts for RF of amplitude 1
SEQUENCE_COUNTS_PER_UNIT = 25  # fewer, so that the file compresses better


def create_inclusion_scene(probe: RfProbe, strain: float, radius_mm: float = 4, stiffness: float = 3) -> Scene:
    """Return a frictionless compression of tissue with a circular, isoechoic inclusion at the centre of the frame.

    Args:
        probe: Sets the scene's size.
        strain: Mean axial strain of the body; compression is negative.
        radius_mm: Radius of the inclusion.
        stiffness: The inclusion's modulus over the background's.
    """
    depth_mm, width_mm = probe.size_mm
    side_mm = max(depth_mm, width_mm)
    radius = radius_mm / side_mm
    distance = compute_ellipse_distance(centre=(depth_mm / 2 / side_mm, 0.5), radii=(radius, radius), angle_rad=0)
    inclusion_mask = np.clip(distance * RASTER_SIZE + 0.5, 0, 1)
    load_cases = solve_load_cases(
        Phantom(np.log(stiffness) * inclusion_mask, regions=[], interfaces=[]),
        lame_ratio=4,
        margins=(BODY_MARGIN, BODY_MARGIN),
        probe_overhang=FULL_PROBE_OVERHANG,
        bonded=(False, False),
    )
    compression_mm = -(1 + BODY_MARGIN) * strain * side_mm
    return Scene(
        side_mm=side_mm,
        corner_mm=np.array([0, (width_mm - side_mm) / 2]),
        displacement_mm=load_cases[COMPRESSION_LOAD] * compression_mm,
        echo_db=np.zeros(RASTER_SHAPE),
    )


def simulate_hip_fan(
    subject: int, tilt_steps_deg: Array, scanner: Scanner = SCANNER, pivot_mm: float = 0
) -> SimulatedSweep:
    """Return an ideal fan over an infant hip that does not move.

    Args:
        subject: Seed of the anatomy and the speckle.
        tilt_steps_deg: Rotation between consecutive frames, shape (step,).
        scanner: The probe and preset.
        pivot_mm: Depth of the rotation axis; negative is above the probe's face.
    """
    rng = np.random.default_rng([subject, HIP_STREAM])
    depth_mm, _ = scanner.size_mm
    steps = create_fan_steps(np.radians(tilt_steps_deg), pivot_mm, depth_mm)
    return render_sweep(rng, SchematicHip(rng, depth_mm), scanner, ProbeMotion(steps, pivot_mm))


def _quantize_rf(rf: Array, counts_per_unit: int) -> Array:
    return np.asarray(np.round(counts_per_unit * rf), np.int16)


def _write_rf_examples(output_directory: Path) -> None:
    rng = np.random.default_rng(0)
    scene = create_inclusion_scene(PROBE, strain=-0.015)
    pair = simulate_rf_pair(rng, PROBE, scene, RfArtifacts(noise_db=(-26, -20)))
    np.save(output_directory / "pre.npy", _quantize_rf(pair.pre, PAIR_COUNTS_PER_UNIT))
    np.save(output_directory / "post.npy", _quantize_rf(pair.post, PAIR_COUNTS_PER_UNIT))
    sequence = simulate_rf_sequence(rng, PROBE, scene, displacement_fractions=[0, 0.2, 0.5, 0.8, 1], noise_db=-16)
    np.savez_compressed(
        output_directory / "press.npz",
        rf=_quantize_rf(sequence, SEQUENCE_COUNTS_PER_UNIT),
        sampling_mhz=PROBE.sampling_mhz,
        pitch_mm=PROBE.pitch_mm,
    )


def _write_sweep_example(path: Path, subject: int, relative_speeds: Array) -> None:
    sweep = simulate_hip_fan(subject, FAN_EXTENT_DEG * relative_speeds / relative_speeds.sum())
    np.savez_compressed(path, frames=sweep.frames, pixel_mm=SCANNER.pixel_mm)


def main() -> None:
    """Overwrite the example files in the `sonokine.examples` package."""
    _write_rf_examples(EXAMPLE_DIRECTORY)
    uneven_speeds = 1.3 + np.sin(np.linspace(0, 5, 63))
    _write_sweep_example(EXAMPLE_DIRECTORY / "sweep.npz", subject=1, relative_speeds=uneven_speeds)
    _write_sweep_example(EXAMPLE_DIRECTORY / "calibration.npz", subject=2, relative_speeds=np.ones(47))
    Image.fromarray(simulate_hip_still(**HIP_STILL).image).save(EXAMPLE_DIRECTORY / "hip.png")


if __name__ == "__main__":
    main()
