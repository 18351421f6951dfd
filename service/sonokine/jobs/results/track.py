"""The result of the `track` job."""

from dataclasses import dataclass
from typing import ClassVar, override

from PIL import Image

from sonokine.core.formats import TRACK_FORMATS
from sonokine.io.writers.base import Chunks
from sonokine.io.writers.mp4 import write_mp4
from sonokine.io.writers.png import write_png
from sonokine.io.writers.strain import write_curves_csv, write_strain_mat, write_strain_npz
from sonokine.jobs.results.base import WriterTable
from sonokine.jobs.results.strain import StrainResult

DEFAULT_PLAYBACK_RATE_HZ = 10  # where the frame rate is unknown
PLAYBACK_RATE_RANGE_HZ = (1, 60)  # a faster recording plays in slow motion, so that a display drops no frame


def _write_video(result: TrackResult) -> Chunks:
    from sonokine.io.plots.track import draw_track_frames

    lowest_hz, highest_hz = PLAYBACK_RATE_RANGE_HZ
    rate_hz = result.summary["frame_rate_hz"] or DEFAULT_PLAYBACK_RATE_HZ
    return write_mp4(draw_track_frames(result), min(max(rate_hz, lowest_hz), highest_hz))


@dataclass(frozen=True, repr=False)
class TrackResult(StrainResult):
    """Maps of shape (frame, sample, line), and their summary, whose `curves` hold each region's means."""

    formats = TRACK_FORMATS
    writers: ClassVar[WriterTable] = {
        "npz": write_strain_npz,
        "mat": write_strain_mat,
        "csv": write_curves_csv,
        "png": lambda result: write_png(result.plot()),
        "mp4": _write_video,
    }

    @override
    def plot(self, name: str | None = None) -> Image.Image:
        """Draw the curves beside the peak frame's map `name`: by default axial strain, or else the first map."""
        from sonokine.io.plots.track import draw_track

        return draw_track(self, name)
