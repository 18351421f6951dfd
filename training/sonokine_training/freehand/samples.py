"""Convert sweeps with known poses to training arrays, using the service's feature extraction."""

from dataclasses import replace

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, OUT_OF_PLANE, decompose_poses
from sonokine.freehand.correlation import compute_step_features
from sonokine.freehand.filter_bank import FilterResponses
from sonokine.freehand.network_inputs import compute_band_depths_mm
from sonokine.freehand.region_detection import Region, find_region
from sonokine_training.simulation.scenarios import sample_probe_sweeps, sample_scenario
from sonokine_training.simulation.sweep import SimulatedSweep

# One sweep's network inputs and labels, by name:
#   correlation, appearance, in_plane   the features of each step; the first axis is the step
#   size_mm                             the depth and width of the ultrasound region
#   steps                               the true steps, shape (step, 6), as core.geometry defines them
#   pivot_mm                            the rotation axis's depth below the region's top; NaN if there is no fixed axis
#   thickness_mm, tilt_lever_mm         the beam, shape (band,); only for simulated sweeps
type SweepArrays = dict[str, Array]

# The names of a simulated probe's sweeps.
CALIBRATION_SWEEP = "calibration"
EVALUATION_SWEEP = "other"
SUBSAMPLED_PREFIX = "skipping_"
SUBSAMPLED_PREFIXES = (SUBSAMPLED_PREFIX, "skipping_more_")

HALF_PRECISION_NAMES = ("correlation", "appearance")

# Subsampling costs a tenth of rendering. Probes alternate between these strides, one for each prefix.
SUBSAMPLING_STRIDES = ((2, 4), (2, 3), (3, 5))
MIN_SUBSAMPLED_STEP_COUNT = 8
MAX_SUBSAMPLED_MEAN_STEP_BEAMS = 1.7


def _filter_region(frames: Array, pixel_mm: tuple[float, float]) -> tuple[FilterResponses, Region]:
    _, row_count, column_count = frames.shape
    row_mm, column_mm = pixel_mm
    region = find_region(frames) or Region.create_empty((0, 0, row_count, column_count))
    size_mm = (region.row_count * row_mm, region.column_count * column_mm)
    return FilterResponses.from_frames(region.crop_images(frames), region.moving, size_mm), region


def _build_arrays(
    responses: FilterResponses, region: Region, poses: Array, pixel_mm: tuple[float, float]
) -> SweepArrays:
    inputs, _ = compute_step_features(responses)
    row_mm, column_mm = pixel_mm
    region_to_image = np.eye(4)
    region_to_image[:2, 3] = (region.left * column_mm, region.top * row_mm)
    steps = decompose_poses(poses @ region_to_image, responses.size_mm)
    steps[:, OUT_OF_PLANE] *= np.where(steps[:, [ELEVATIONAL_TRANSLATION]] < 0, -1, 1)

    half_precision_inputs = {name: inputs[name].astype(np.float16) for name in HALF_PRECISION_NAMES}
    return inputs | half_precision_inputs | {"steps": steps.astype(np.float32)}


def build_tracked_sample(frames: Array, poses: Array, pixel_mm: tuple[float, float]) -> tuple[SweepArrays, Region]:
    """Compute a sweep's network inputs and true steps.

    Args:
        frames: Grey levels with the probe at the top, shape (frame, row, column).
        poses: Transforms of image millimetres, shape (frame, 4, 4).
        pixel_mm: The spacing of rows and of columns.

    Returns:
        The inputs and "steps", in which each step is mirrored if necessary so that the region's centre moves forwards;
        and the ultrasound region that they describe.
    """
    responses, region = _filter_region(frames, pixel_mm)
    return _build_arrays(responses, region, poses, pixel_mm), region


def _build_simulator_labels(sweep: SimulatedSweep, region: Region) -> SweepArrays:
    """Return the labels that only a simulator has: the beam and the pivot."""
    scanner = sweep.scanner
    top_mm = region.top * scanner.pixel_mm
    band_depths_mm = top_mm + compute_band_depths_mm(region.row_count * scanner.pixel_mm)
    _, beam_distances_mm = scanner.compute_beam_coordinates(np.zeros_like(band_depths_mm), band_depths_mm)
    pivot_mm = sweep.motion.pivot_mm
    return {
        "thickness_mm": scanner.compute_thickness_mm(beam_distances_mm),
        "tilt_lever_mm": scanner.compute_tilt_lever_mm(beam_distances_mm),
        "pivot_mm": np.array(np.nan if pivot_mm is None else pivot_mm - top_mm),
    }


def _build_simulated_arrays(sweep: SimulatedSweep, strides: tuple[int, ...]) -> dict[str, SweepArrays]:
    """Return the arrays at the full frame rate, and at each of `strides` that is usable, by their name's prefix."""
    pixel_mm = (sweep.scanner.pixel_mm, sweep.scanner.pixel_mm)
    responses, region = _filter_region(sweep.frames, pixel_mm)
    labels = _build_simulator_labels(sweep, region)
    arrays = {"": _build_arrays(responses, region, sweep.poses, pixel_mm) | labels}
    step_beams = arrays[""]["steps"][:, ELEVATIONAL_TRANSLATION] / sweep.scanner.thickness_mm
    for prefix, stride in zip(SUBSAMPLED_PREFIXES, strides, strict=True):
        is_long_enough = len(step_beams) // stride >= MIN_SUBSAMPLED_STEP_COUNT
        if is_long_enough and stride * step_beams.mean() <= MAX_SUBSAMPLED_MEAN_STEP_BEAMS:
            filtered = tuple(images[::stride] for images in responses.filtered)
            subsampled = replace(responses, filtered=filtered, appearance=responses.appearance[::stride])
            arrays[prefix] = _build_arrays(subsampled, region, sweep.poses[::stride], pixel_mm) | labels
    return arrays


def simulate_sample(seed: int, index: int) -> dict[str, Array]:
    """Simulate one probe's two sweeps, and subsampled copies of them.

    Args:
        seed: Identifies the series of probes.
        index: The probe's index in it.

    Returns:
        The arrays of all the sweeps, under flat keys "SWEEP.ARRAY" that `select_sweep` separates.
    """
    sweeps = sample_probe_sweeps(seed, index, sample_scenario(seed, index))
    strides = SUBSAMPLING_STRIDES[index % len(SUBSAMPLING_STRIDES)]
    return {
        f"{prefix}{name}.{key}": values
        for name, sweep in zip((CALIBRATION_SWEEP, EVALUATION_SWEEP), sweeps, strict=True)
        for prefix, arrays in _build_simulated_arrays(sweep, strides).items()
        for key, values in arrays.items()
    }


def select_sweep(probe_arrays: dict[str, Array], name: str) -> SweepArrays:
    """Return one sweep of `simulate_sample`'s result. It is empty if there is no sweep of that name."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): values for key, values in probe_arrays.items() if key.startswith(prefix)}
