"""The Python methods that `Engine` (in process) and `Client` (over HTTP) share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

from sonokine.core.uploads import Files
from sonokine.io.writers.base import Chunks
from sonokine.jobs.results.angles import AnglesResult
from sonokine.jobs.results.base import Result
from sonokine.jobs.results.hip import HipResult
from sonokine.jobs.results.modulus import ModulusResult
from sonokine.jobs.results.profile import ProfileResult
from sonokine.jobs.results.strain import StrainResult
from sonokine.jobs.results.track import TrackResult
from sonokine.jobs.results.volume import VolumeResult
from sonokine.jobs.sources import Source, collect_uploads
from sonokine.jobs.spec import AnyJobSpec, JobSpec
from sonokine.jobs.specs.elastography import MODULUS, SEQUENCE, STRAIN, TRACK
from sonokine.jobs.specs.freehand import ANGLES, CALIBRATE, VOLUME
from sonokine.jobs.specs.hip import HIP

WARNINGS_HEADER = "X-Sonokine-Warnings"  # a JSON list of `EncodedResult.warnings`, since most formats cannot hold them


@dataclass(frozen=True, slots=True)
class EncodedResult:
    """A result as the content of a file, and its warnings."""

    chunks: Chunks
    warnings: list[str]


def _request_bmode_by_default(options: dict[str, Any]) -> dict[str, Any]:
    """Add the B-mode, which `plot` needs, unless the caller chose the maps."""
    return {"bmode": not options.get("maps")} | options


def _collect_pair(pre: Source | None, post: Source | None, frames: Source | None) -> Files:
    """Return the uploads of a job on two frames. `pre` alone is a stack of frames."""
    if post is None and frames is None:
        return collect_uploads(frames=pre)
    return collect_uploads(pre=pre, post=post, frames=frames)


class Interface(ABC):
    """One method for each job.

    A recording is an array, a path, a directory or a list of paths. Keyword options are the HTTP fields, which
    docs/python.md links to. Every refusal raises `SonokineError`.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """Release connections and threads."""

    @abstractmethod
    def encode_result(self, job: AnyJobSpec, files: Files, fields: dict[str, Any], output_format: str) -> EncodedResult:
        """Run `job` on `files` with the options in `fields`, and return its result in `output_format`."""

    @abstractmethod
    def compute_result[ResultT: Result](
        self, job: JobSpec[Any, ResultT], files: Files, fields: dict[str, Any], result_type: type[ResultT]
    ) -> ResultT:
        """Run `job` on `files` with the options in `fields`, and return its result as a `result_type`."""

    def strain(
        self, /, pre: Source | None = None, post: Source | None = None, *, frames: Source | None = None, **options: Any
    ) -> StrainResult:
        """Return displacement and strain between two RF frames.

        Args:
            pre: The first frame, shape (sample, line); or, without `post`, a stack of frames.
            post: The second frame.
            frames: A stack of frames, in place of `pre` and `post`.
            **options: The fields of `StrainOptions`.
        """
        files = _collect_pair(pre, post, frames)
        return self.compute_result(STRAIN, files, _request_bmode_by_default(options), StrainResult)

    def sequence(self, /, frames: Source, **options: Any) -> StrainResult:
        """Return the strain accumulated over the best one-way compression or release in a sequence.

        Args:
            frames: RF frames, shape (frame, sample, line).
            **options: The fields of `SequenceOptions`.
        """
        files = collect_uploads(frames=frames)
        return self.compute_result(SEQUENCE, files, _request_bmode_by_default(options), StrainResult)

    def track(self, /, frames: Source, **options: Any) -> TrackResult:
        """Return the total displacement and strain at every frame of a cine, and curves for regions.

        Args:
            frames: RF frames, shape (frame, sample, line).
            **options: The fields of `TrackOptions`.
        """
        files = collect_uploads(frames=frames)
        return self.compute_result(TRACK, files, _request_bmode_by_default(options), TrackResult)

    def modulus(
        self, /, pre: Source | None = None, post: Source | None = None, *, frames: Source | None = None, **options: Any
    ) -> ModulusResult:
        """Return the relative Young's modulus from two RF frames of known geometry.

        Args:
            pre: The first frame, shape (sample, line); or, without `post`, a stack of frames.
            post: The second frame.
            frames: A stack of frames, in place of `pre` and `post`.
            **options: The fields of `ModulusOptions`.
        """
        files = _collect_pair(pre, post, frames)
        return self.compute_result(MODULUS, files, _request_bmode_by_default(options), ModulusResult)

    def angles(
        self, /, sweep: Source, *, profile: Source | None = None, imu: Source | None = None, **options: Any
    ) -> AnglesResult:
        """Return the angle and pose of each frame of a sweep.

        Args:
            sweep: B-mode frames, shape (frame, row, column).
            profile: The result of `calibrate`, or its file.
            imu: A gyroscope's CSV; or an array whose rows hold the time in seconds and three rates in rad/s.
            **options: The fields of `AnglesOptions`. Give `pixel_mm` or `depth_mm` if the file has no scale.
        """
        files = collect_uploads(sweep=sweep, profile=profile, imu=imu)
        return self.compute_result(ANGLES, files, options, AnglesResult)

    def calibrate(
        self,
        /,
        sweep: Source,
        *,
        imu: Source | None = None,
        poses: Source | None = None,
        image_to_probe: Source | None = None,
        **options: Any,
    ) -> ProfileResult:
        """Return a probe's profile.

        Args:
            sweep: B-mode frames, shape (frame, row, column).
            imu: A gyroscope's CSV; or an array whose rows hold the time in seconds and three rates in rad/s.
            poses: A tracker's matrices, shape (frame, 4, 4).
            image_to_probe: The probe's spatial calibration, shape (4, 4), or a PLUS configuration.
            **options: The fields of `CalibrateOptions`. Without `imu` or `poses`, give `extent_deg` or `extent_mm`.
        """
        files = collect_uploads(sweep=sweep, imu=imu, poses=poses, image_to_probe=image_to_probe)
        return self.compute_result(CALIBRATE, files, options, ProfileResult)

    def volume(
        self,
        /,
        sweep: Source,
        *,
        profile: Source | None = None,
        imu: Source | None = None,
        poses: Source | None = None,
        image_to_probe: Source | None = None,
        **options: Any,
    ) -> VolumeResult:
        """Return a 3D volume, from a tracker's poses if there are any, and otherwise from estimated ones.

        Args:
            sweep: B-mode frames, shape (frame, row, column).
            profile: The result of `calibrate`, or its file.
            imu: A gyroscope's CSV; or an array whose rows hold the time in seconds and three rates in rad/s.
            poses: A tracker's matrices, shape (frame, 4, 4).
            image_to_probe: The probe's spatial calibration, shape (4, 4), or a PLUS configuration.
            **options: The fields of `VolumeOptions`.
        """
        files = collect_uploads(sweep=sweep, profile=profile, imu=imu, poses=poses, image_to_probe=image_to_probe)
        return self.compute_result(VOLUME, files, options, VolumeResult)

    def hip(
        self,
        /,
        sweep: Source,
        *,
        profile: Source | None = None,
        imu: Source | None = None,
        poses: Source | None = None,
        image_to_probe: Source | None = None,
        **options: Any,
    ) -> HipResult:
        """Return an infant hip's standard plane, Graf's angles and head coverage. Research use only: no diagnosis.

        Args:
            sweep: A coronal still, shape (row, column); or a sweep, shape (frame, row, column).
            profile: The result of `calibrate`, or its file.
            imu: A gyroscope's CSV; or an array whose rows hold the time in seconds and three rates in rad/s.
            poses: A tracker's matrices, shape (frame, 4, 4).
            image_to_probe: The probe's spatial calibration, shape (4, 4), or a PLUS configuration.
            **options: The fields of `HipOptions`. `image`, which `plot` needs, is on by default.
        """
        files = collect_uploads(sweep=sweep, profile=profile, imu=imu, poses=poses, image_to_probe=image_to_probe)
        return self.compute_result(HIP, files, {"image": True} | options, HipResult)
