"""Select, from a directory of unlabelled RF, the pairs of frames that move enough to train on."""

import json
import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from sonokine.core.arrays import Array
from sonokine.core.errors import SetupError, SonokineError
from sonokine.core.file_names import IGNORED_FILE_PATTERN, sort_by_name
from sonokine.core.parameters.strain import RfOptions
from sonokine.core.rf import RfFrames
from sonokine.core.text import escape_control_characters
from sonokine.elastography.channels import AXIAL_DISPLACEMENT
from sonokine.elastography.estimation import estimate_motion
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.motion import Motion
from sonokine.elastography.pipeline import Recording
from sonokine.inference.session import Model
from sonokine.io.readers.rf import read_frames
from sonokine.jobs.sources import collect_uploads
from sonokine_training.fingerprint import compute_content_fingerprint

MIN_PEAK_DISPLACEMENT_SAMPLES = 3  # Tehrani et al.'s rule, on the largest axial displacement.
PEAK_QUANTILE = 0.995  # A maximum that ignores outliers.
MAX_PENDING_FRAMES = 8
HELD_OUT_FRACTION = 0.2
INDEX_FILE_NAME = "index.json"


@dataclass(frozen=True, slots=True)
class SelectedPair:
    """Two frames of one recording.

    Attributes:
        frames: The earlier frame and the later one.
        motions: The forward and the backward motion, as estimated by the model that selected the pair.
    """

    frames: list[PreparedFrame]
    motions: list[Motion]


class _Frame(NamedTuple):
    recording_path: Path  # A file of several frames, or the directory of a file of one.
    number: int  # Counted over all recordings.
    rf: RfFrames


def list_rf_files(directory: Path) -> list[Path]:
    """Return the files under `directory`, in natural order and without hidden and system files."""
    if not directory.is_dir():
        raise SetupError(f"{directory} is not a directory. Give the directory of RF files.", code="directory_missing")
    files = [
        path
        for path in directory.rglob("*")
        if path.is_file() and not IGNORED_FILE_PATTERN.search(path.relative_to(directory).as_posix())
    ]
    files = sort_by_name(sorted(files), lambda path: path.name)
    return sort_by_name(files, lambda path: str(path.parent).replace(".", "/"))  # a directory has no extension


def compute_fingerprint(files: list[Path], *parameters: object) -> str:
    """Return a digest of the recordings' contents and of `parameters`.

    It also covers which files share a directory, because single frames are paired within their directory.
    """
    directory_indices: dict[Path, int] = {}
    grouping = [directory_indices.setdefault(path.parent, len(directory_indices)) for path in files]
    return compute_content_fingerprint(files, grouping, *parameters)


def _report_skipped(error: SonokineError) -> None:
    tqdm.write(escape_control_characters(f"Skipped: {error}"), sys.stderr)


def _iterate_frames(files: list[Path], options: RfOptions) -> Iterator[_Frame]:
    frame_number = 0
    for path in tqdm(files, "reading", unit="file"):
        try:
            [upload] = collect_uploads(frames=path)["frames"]
            rf_frames = read_frames(upload, options)
        except SonokineError as error:
            _report_skipped(error)
            continue
        recording_path = path if len(rf_frames.frames) > 1 else path.parent
        for index in range(len(rf_frames.frames)):
            yield _Frame(recording_path, frame_number, rf_frames.select_frames([index]))
            frame_number += 1


def _measure_pair(
    first: RfFrames, second: RfFrames, options: RfOptions, model: Model
) -> tuple[SelectedPair, float] | None:
    """Return the pair and its peak axial displacement in samples, or None if the frames do not match."""
    rf_frames = replace(first, frames=first.frames + second.frames, names=first.names + second.names)
    try:
        recording = Recording(rf_frames, options, model)
        pre, post = recording.prepare_frames(0, 1)
        forward, backward = estimate_motion(pre, post, model, backward=True)
    except SonokineError as error:
        _report_skipped(error)
        return None
    if not (forward.matched and backward.matched):
        return None
    overlap_mask = forward.overlap_mask > 0.5
    peak_rows = np.quantile(np.abs(forward.fields[AXIAL_DISPLACEMENT][overlap_mask]), PEAK_QUANTILE)
    peak_samples = peak_rows * recording.grid.samples_per_row / recording.preprocessor.upsampling_factor
    return SelectedPair([pre, post], [forward, backward]), peak_samples


def _select_pairs(files: list[Path], options: RfOptions, model: Model) -> Iterator[tuple[_Frame, _Frame, SelectedPair]]:
    """Pair each frame with the first later frame of its recording that has moved enough."""
    pending: deque[_Frame] = deque(maxlen=MAX_PENDING_FRAMES)
    for frame in _iterate_frames(files, options):
        candidates = [earlier for earlier in pending if earlier.recording_path == frame.recording_path]
        pending.clear()
        for earlier in candidates:
            measurement = _measure_pair(earlier.rf, frame.rf, options, model)
            if measurement is None:
                continue
            pair, peak_samples = measurement
            if peak_samples > MIN_PEAK_DISPLACEMENT_SAMPLES:
                yield earlier, frame, pair
            else:
                pending.append(earlier)
        pending.append(frame)


def split_pairs(pair_index: Array, seed: int) -> tuple[list[int], list[int]]:
    """Split pairs into a training set and a held-out set that share no frame.

    Whole recordings are held out, but never the longest. If there is only one, its end is held out.

    Args:
        pair_index: Each pair's recording, first frame and last frame; shape (pair, 3).
        seed: Determines which recordings are held out.

    Returns:
        The indices of the training pairs, and of the held-out pairs.
    """
    recording_ids, first_frames, last_frames = pair_index.T
    unique_ids, pair_counts = np.unique(recording_ids, return_counts=True)
    if len(unique_ids) > 1:
        candidate_ids = np.random.default_rng(seed).permutation(np.delete(unique_ids, pair_counts.argmax()))
        held_out_count = max(1, round(HELD_OUT_FRACTION * len(unique_ids)))
        is_held_out = np.isin(recording_ids, candidate_ids[:held_out_count])
        is_training = ~is_held_out
    else:
        held_out_count = max(1, round(HELD_OUT_FRACTION * len(pair_index)))
        boundary_frame = np.sort(first_frames)[-held_out_count]
        is_held_out = first_frames >= boundary_frame
        is_training = last_frames < boundary_frame
    return np.flatnonzero(is_training).tolist(), np.flatnonzero(is_held_out).tolist()


class PairStore:
    """The selected pairs on disk, as the arrays that an objective needs. Instances are picklable.

    Attributes:
        cache_directory: The directory that `write_pairs` filled.
        recording_count: The number of recordings that yielded a pair.
        training_indices: The indices of the training pairs.
        held_out_indices: The indices of the held-out pairs.
    """

    def __init__(self, cache_directory: Path, seed: int) -> None:
        self.cache_directory = cache_directory
        pair_index = json.loads((cache_directory / INDEX_FILE_NAME).read_text())
        self.recording_count = len({recording_id for recording_id, _, _ in pair_index})
        self.training_indices, self.held_out_indices = (
            split_pairs(np.array(pair_index), seed) if pair_index else ([], [])
        )
        if not self.training_indices:
            raise SetupError(
                f"Too few pairs of frames match and move by over {MIN_PEAK_DISPLACEMENT_SAMPLES} samples: "
                f"{len(pair_index)}. Fine-tuning needs some to train on and others to hold out. "
                "Add recordings of a slow compression.",
                code="too_few_pairs",
            )

    @staticmethod
    def write_pairs(
        cache_directory: Path,
        files: list[Path],
        options: RfOptions,
        model: Model,
        build_sample: Callable[[SelectedPair], dict[str, Array]],
    ) -> None:
        """Select and store the pairs, unless `cache_directory` already holds them.

        Args:
            cache_directory: Where to write. The index is written last, so an interrupted call starts again.
            files: A result of `list_rf_files`. Unreadable files are reported and skipped.
            options: How to read the files.
            model: Estimates each candidate pair's motion.
            build_sample: Converts a pair to the arrays to store.
        """
        index_path = cache_directory / INDEX_FILE_NAME
        if index_path.exists():
            return
        cache_directory.mkdir(parents=True, exist_ok=True)
        recording_ids: dict[Path, int] = {}
        pair_index: list[tuple[int, int, int]] = []
        for first, last, pair in _select_pairs(files, options, model):
            np.savez(cache_directory / f"{len(pair_index)}.npz", allow_pickle=False, **build_sample(pair))
            recording_id = recording_ids.setdefault(first.recording_path, len(recording_ids))
            pair_index.append((recording_id, first.number, last.number))
        index_path.write_text(json.dumps(pair_index))

    def load_pair(self, index: int) -> dict[str, Array]:
        """Return the arrays of one pair."""
        with np.load(self.cache_directory / f"{index}.npz") as arrays:
            return dict(arrays)
