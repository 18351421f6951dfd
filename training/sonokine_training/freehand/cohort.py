"""Sweeps with known poses, grouped by subject: simulated hips, or a user's volumes or tracked sweeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import override

import numpy as np
from scipy.spatial.transform import Rotation

from sonokine.core.arrays import Array, make_index_grid
from sonokine.core.errors import SetupError
from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name
from sonokine.core.geometry import create_fan_steps
from sonokine.core.parameters.sweep import VolumeOptions
from sonokine.core.sweep import Sweep
from sonokine.freehand.preprocessing import orient_probe_to_top
from sonokine.freehand.volume import compute_pixel_to_tracked_transform
from sonokine.io.readers.poses import read_tracking_files
from sonokine.io.readers.sweep import read_sweep
from sonokine.jobs.sources import collect_uploads
from sonokine_training.fingerprint import compute_content_fingerprint
from sonokine_training.freehand.fan_resampling import DEFAULT_PIVOT_MM, resample_fan, slice_cartesian
from sonokine_training.freehand.manifest import PATH_COLUMNS, Entry, read_manifest
from sonokine_training.simulation.anatomy import SchematicHip
from sonokine_training.simulation.probe_motion import ProbeMotion
from sonokine_training.simulation.scanner import Scanner
from sonokine_training.simulation.sweep import render_sweep

# Kaderdina et al.'s probe: 7.5 MHz, 40 mm deep and 38 mm wide, with 123 frames over 30.1°.
MOTORIZED_SCANNER = Scanner(
    shape=(160, 152),
    pixel_mm=0.25,
    centre_mhz=7.5,
    axial_mm=0.3,
    lateral_mm=0.65,
    thickness_mm=1.3,
    focus_mm=18,
    focal_zone_mm=28,
    noise_db=(-30, -20),
    fade_db=8,
    smoothing_px=0.5,
)
MOTOR_FRAME_COUNT = 123
MOTOR_SPAN_DEG = 30.1
SIMULATED_SUBJECT_COUNT = 118
TISSUE_GREY_RANGE = (0.38, 0.52)  # The operator sets the gain for each subject.

# Their split of subjects. The remaining 70 % are for training.
TEST_FRACTION = 0.2
VALIDATION_FRACTION = 0.1
MIN_SUBJECT_COUNT = 3
DESCRIPTION_NAME = "card-description.txt"  # Beside a manifest, it replaces the default description of the data.

# Appended to the run's seed, so that each purpose has an independent random stream.
SPLIT_STREAM = 4
SIMULATION_STREAM = 5


def get_size_mm(sweep: Sweep) -> tuple[float, float]:
    """Return the depth and the width of a cohort's sweep."""
    depth_mm, width_mm = np.multiply(sweep.frames.shape[1:], sweep.pixel_mm or 0).tolist()
    return depth_mm, width_mm


def split_subjects(subjects: Iterable[str], seed: int) -> dict[str, set[str]]:
    """Assign each distinct subject to "train", "validation" or "test", at random in the ratio 70:10:20."""
    shuffled = np.random.default_rng([seed, SPLIT_STREAM]).permutation(sorted(set(subjects))).tolist()
    if len(shuffled) < MIN_SUBJECT_COUNT:
        raise SetupError(
            f"The subject count is {len(shuffled)}. Training, validation and testing need separate subjects, "
            "so list at least three.",
            code="too_few_subjects",
            field="subject",
        )
    test_stop = max(1, round(TEST_FRACTION * len(shuffled)))
    validation_stop = test_stop + max(1, round(VALIDATION_FRACTION * len(shuffled)))
    return {
        "test": set(shuffled[:test_stop]),
        "validation": set(shuffled[test_stop:validation_stop]),
        "train": set(shuffled[validation_stop:]),
    }


class Cohort(ABC):
    """An indexed set of sweeps, split by subject. Instances are picklable, for data loader workers.

    Attributes:
        subjects: The subject of each sweep.
        split_indices: The sweep indices of "train", "validation" and "test".
        description: A phrase for the model card, with no file or subject name.
    """

    description: str

    def __init__(self, subjects: list[str], seed: int | None) -> None:
        """Split the subjects by `seed`. With None, all of them are for testing."""
        self.subjects = subjects
        subjects_by_part = {"test": set(subjects)} if seed is None else split_subjects(subjects, seed)
        self.split_indices = {
            part: [index for index, subject in enumerate(subjects) if subject in members]
            for part, members in subjects_by_part.items()
        }

    @abstractmethod
    def load_sweep(self, index: int) -> Sweep:
        """Return a sweep with the probe at the top, `pixel_mm`, and `poses` that transform image millimetres."""

    @abstractmethod
    def get_pivot_mm(self, index: int) -> float | None:
        """Return the depth of a sweep's rotation axis, or None if it has no fixed axis."""


class SimulatedCohort(Cohort):
    """Simulated infant hips, each swept once by the same motorised probe."""

    def __init__(self, seed: int, count: int = SIMULATED_SUBJECT_COUNT) -> None:
        super().__init__([f"{index:04d}" for index in range(count)], seed)
        self.seed = seed
        self.description = f"{count} simulated infant hips, one volume each, from one motorised probe"

    @override
    def get_pivot_mm(self, index: int) -> float:
        return DEFAULT_PIVOT_MM

    def render_volume(self, index: int) -> Array:
        """Return a subject's frames as the probe acquires them, uint8 of shape (frame, row, column)."""
        rng = np.random.default_rng([self.seed, index, SIMULATION_STREAM])
        depth_mm, _ = MOTORIZED_SCANNER.size_mm
        step_count = MOTOR_FRAME_COUNT - 1
        tilts_rad = np.full(step_count, np.radians(MOTOR_SPAN_DEG) / step_count)
        probe_motion = ProbeMotion(create_fan_steps(tilts_rad, DEFAULT_PIVOT_MM, depth_mm))
        scanner = replace(MOTORIZED_SCANNER, tissue_grey=rng.uniform(*TISSUE_GREY_RANGE))
        return render_sweep(rng, SchematicHip(rng, depth_mm), scanner, probe_motion).frames

    @override
    def load_sweep(self, index: int) -> Sweep:
        pixel_mm = MOTORIZED_SCANNER.pixel_mm
        volume = Sweep(self.render_volume(index), f"subject {index}", pixel_mm=(pixel_mm, pixel_mm))
        return resample_fan(volume, MOTOR_SPAN_DEG, DEFAULT_PIVOT_MM)


class CustomCohort(Cohort):
    """The files that a user's manifest lists.

    Attributes:
        directory: The directory of the manifest.
        holds_volumes: Whether the files are volumes, rather than tracked sweeps.
        entries: The manifest's rows.
    """

    def __init__(self, directory: Path, volumes: bool, seed: int | None) -> None:
        self.directory = directory
        self.holds_volumes = volumes
        self.entries = read_manifest(directory, volumes)
        super().__init__([entry.subject for entry in self.entries], seed)
        data_type = "volumes" if volumes else "tracked sweeps"
        self.description = f"{len(self.entries)} of the user's own {data_type}, from {len(set(self.subjects))} subjects"
        description_path = directory / DESCRIPTION_NAME
        if description_path.is_file():
            self.description = " ".join(description_path.read_text("utf-8-sig", "replace").split())

    @cached_property
    def fingerprint(self) -> str:
        """A fingerprint of the files' contents and of the manifest's other columns."""
        paths: list[Path] = []
        for entry in self.entries:
            for path in self._get_paths(entry).values():
                paths += _list_series_files(path)
        metadata = [entry.model_dump(exclude=set(PATH_COLUMNS)) for entry in self.entries]
        return compute_content_fingerprint(paths, metadata)

    def _get_paths(self, entry: Entry) -> dict[str, Path]:
        """Return the paths that `entry` gives, by upload field."""
        names = {"sweep": entry.file, "poses": entry.poses, "image_to_probe": entry.image_to_probe}
        return {field: self.directory / name for field, name in names.items() if name}

    @override
    def get_pivot_mm(self, index: int) -> float | None:
        pivot_mm = self.entries[index].pivot_mm
        return DEFAULT_PIVOT_MM if pivot_mm is None and self.holds_volumes else pivot_mm

    @override
    def load_sweep(self, index: int) -> Sweep:
        entry = self.entries[index]
        files = collect_uploads(**self._get_paths(entry))
        poses, image_to_probe = read_tracking_files(files)
        options = VolumeOptions.parse_fields({"pixel_mm": entry.pixel_mm, "frame_axis": entry.frame_axis})
        sweep = read_sweep(files["sweep"], options, poses)
        if not self.holds_volumes:
            return _orient_tracked_sweep(sweep, options, image_to_probe, entry.probe_side)
        volume = _orient_volume(sweep, entry)
        pivot_mm = self.get_pivot_mm(index) or 0.0
        if entry.geometry == "fan":
            return resample_fan(volume, entry.span_deg or 0, pivot_mm)
        return slice_cartesian(volume, pivot_mm)


def _list_series_files(path: Path) -> list[Path]:
    """Return the files of the series in a directory, in natural order; or `[path]` if it is not a directory."""
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if file.is_file() and not IGNORED_FILE_PATTERN.search(file.name)]
    return sort_by_name(files, attrgetter("name"))


def _orient_volume(volume: Sweep, entry: Entry) -> Sweep:
    """Put the probe at the top, and apply the spacings that `entry` overrides."""
    pixel_mm = (entry.pixel_mm, entry.pixel_mm) if entry.pixel_mm else volume.pixel_mm
    if pixel_mm and entry.probe_side in ("left", "right"):
        pixel_mm = pixel_mm[::-1]
    return replace(
        volume,
        frames=orient_probe_to_top(volume.frames, entry.probe_side),
        pixel_mm=pixel_mm,
        slice_mm=entry.slice_mm or volume.slice_mm,
    )


def _locate_origin_pixels(frame: Array, probe_side: str) -> Array:
    """Return where the upright image's first pixel, and its neighbours to the right and below, lie in `frame`.

    Returns:
        Homogeneous pixel coordinates (x, y, 0, 1), shape (4, 3).
    """
    upright_rows = [0, 0, 1]
    upright_columns = [0, 1, 0]
    index_images = np.broadcast_arrays(*make_index_grid(frame))
    y, x = (orient_probe_to_top(image, probe_side)[upright_rows, upright_columns] for image in index_images)
    return np.stack([x, y, np.zeros_like(x), np.ones_like(x)])


def _orient_tracked_sweep(sweep: Sweep, options: VolumeOptions, image_to_probe: Array | None, probe_side: str) -> Sweep:
    """Return the tracked frames with the probe at the top, and rigid poses of the upright image's millimetres."""
    if sweep.poses is None or (is_tracked := np.isfinite(sweep.poses).all((1, 2))).sum() < 2:
        raise SetupError(
            f"{sweep.name} has no tracker poses. Name their file in the manifest's poses column.",
            code="missing_poses",
            field="poses",
        )
    pixel_to_world = sweep.poses[is_tracked] @ compute_pixel_to_tracked_transform(sweep, options, image_to_probe)
    world_points = pixel_to_world @ _locate_origin_pixels(sweep.frames[0], probe_side)
    origin, right_neighbor, lower_neighbor = np.unstack(world_points[:, :3], axis=-1)
    column_step = right_neighbor - origin
    row_step = lower_neighbor - origin
    column_mm = float(np.linalg.norm(column_step[0]))
    row_mm = float(np.linalg.norm(row_step[0]))
    lateral_axis = column_step / column_mm
    axial_axis = row_step / row_mm
    axes = np.stack([lateral_axis, axial_axis, np.cross(lateral_axis, axial_axis)], -1)

    poses = np.tile(np.eye(4), (len(origin), 1, 1))
    poses[:, :3, :3] = Rotation.from_matrix(axes).as_matrix()  # The nearest orthonormal matrices.
    poses[:, :3, 3] = origin
    frames = np.ascontiguousarray(orient_probe_to_top(sweep.frames[is_tracked], probe_side))
    return replace(sweep, frames=frames, pixel_mm=(row_mm, column_mm), poses=poses)
