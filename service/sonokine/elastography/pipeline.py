"""Strain from one pair of frames."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sonokine.core.arrays import Float32
from sonokine.core.errors import InvalidInputError
from sonokine.core.parallel import DeferredCall, parallel_map, run_parallel
from sonokine.core.parameters.strain import RfOptions, StrainOptions
from sonokine.core.results import StrainMaps
from sonokine.core.rf import RfFrames
from sonokine.core.scan_conversion import ScanConverter, compute_sector_outline
from sonokine.core.timing import time_stage
from sonokine.core.warnings import ResultWarning, serialize_warnings
from sonokine.elastography.backends import select_backend
from sonokine.elastography.bmode import compute_bmode_db
from sonokine.elastography.colour_ranges import compute_colour_ranges
from sonokine.elastography.demodulation import BandSpectrum, Grid
from sonokine.elastography.estimation import estimate_motion
from sonokine.elastography.estimators import ESTIMATORS
from sonokine.elastography.estimators.base import PreparedFrame
from sonokine.elastography.maps import MapBuilder, select_map_names
from sonokine.elastography.metrics import compute_contrast_metrics
from sonokine.elastography.motion import Motion
from sonokine.elastography.preprocessing import RfPreprocessor
from sonokine.elastography.warnings import collect_warnings
from sonokine.inference.session import Model

PERIODS_PER_SPECKLE = 1.9  # a typical speckle width, for the aspect ratio of a frame whose geometry is unknown


def compute_strain(source: RfFrames, options: StrainOptions, model: Model) -> StrainMaps:
    """Estimate displacement and strain from the first frame of `source` to the second.

    Args:
        source: Two frames of RF or IQ.
        options: The request's options.
        model: A strain model of any architecture in `ESTIMATORS`.

    Raises:
        InvalidInputError: A frame or an option is unusable, or the frames show different speckle.
        TooLargeError: The frames exceed the size limit.
    """
    recording = Recording(source, options, model)
    pre, post = recording.prepare_frames(0, 1)
    if options.bmode:
        pre = replace(pre, bmode=DeferredCall(partial(compute_bmode_db, pre.band)))
    motions = estimate_matching_motion(pre, post, model, backward=options.backward)
    result = recording.build_result(motions[0], pre, frame_indices=[0, 1])
    if options.backward:
        backward_maps = recording.convert_maps(recording.compute_maps(motions[1], post))
        result.maps.update({f"backward_{name}": values for name, values in backward_maps.items()})
    return result


def estimate_matching_motion(pre: PreparedFrame, post: PreparedFrame, model: Model, *, backward: bool) -> list[Motion]:
    """Return `estimate_motion` of a pair, or raise InvalidInputError if its frames show different speckle."""
    motions = estimate_motion(pre, post, model, backward)
    forward = motions[0]
    if not forward.matched:
        message = (
            f"{pre.name} and {post.name} do not match: their speckle differs (coherence {forward.coherence:.2f}). "
            "Send frames of the same plane, close in time, with under 8 % of strain between them. "
            f"{ESTIMATORS[model.card.arch].mismatch_advice}"
        )
        raise InvalidInputError(message.rstrip(), code="speckle_mismatch")
    return motions


class Recording:
    """Two or more frames from one probe, which are prepared on demand on the first frame's grid.

    The constructor validates the options and the first two frames.

    Attributes:
        source: The frames as they were stored.
        options: The request's options.
        model: The strain model.
        preprocessor: The preprocessor that converts the stored frames to RF.
        map_names: The maps that `options` request.
        grid: The baseband grid of every frame.
    """

    def __init__(self, source: RfFrames, options: RfOptions, model: Model) -> None:
        self.source = source
        self.options = options
        self.model = model
        with time_stage("check"):
            self.preprocessor = RfPreprocessor.from_frames(source, options)
            self.map_names = select_map_names(options, self.preprocessor.geometry)
            options.check_windows()
            first_rf_and_grid, second_rf = run_parallel(
                self._preprocess_first_frame, lambda: self.preprocessor.preprocess_frame(1)
            )
        first_rf, self.grid = first_rf_and_grid
        self._cached_rf = {0: first_rf, 1: second_rf}

    def prepare_frames(self, *indices: int) -> list[PreparedFrame]:
        """Prepare the frames at `indices`, in parallel."""
        with time_stage("prepare"):
            return parallel_map(self._prepare_frame, indices)

    def create_map_builder(self, motion: Motion, bmode_frame: PreparedFrame) -> MapBuilder:
        """Return the builder of the maps of `motion`, and of the B-mode of `bmode_frame`."""
        return MapBuilder(motion, bmode_frame, self.preprocessor, self.options)

    def compute_maps(
        self, motion: Motion, bmode_frame: PreparedFrame, names: Sequence[str] | None = None
    ) -> dict[str, Float32]:
        """Compute the maps `names`, by default the requested ones, at the frame's samples and lines, by reply key."""
        builder = self.create_map_builder(motion, bmode_frame)
        with time_stage("derive"):
            # The B-mode is the last map and by far the slowest, so starting from the end balances the threads.
            reversed_names = reversed(self.map_names if names is None else names)
            return dict(reversed(parallel_map(builder.compute_map, reversed_names)))

    def convert_maps(self, maps: dict[str, Float32]) -> dict[str, Float32]:
        """Return `maps` on the grid of the reply: scan-converted if that is requested, and otherwise unchanged."""
        if self._scan_converter is None:
            return maps
        with time_stage("derive"):
            return self._scan_converter.convert_maps(maps)

    @property
    def coordinates(self) -> dict[str, Float32]:
        """The axes of the reply's grid, by reply key; empty if the geometry is unknown."""
        return self._scan_converter.coordinates if self._scan_converter else self._compute_frame_axes()

    @property
    def map_shape(self) -> tuple[int, int]:
        """The rows and columns of the reply's grid."""
        if self._scan_converter is None:
            return self.preprocessor.shape
        return len(self._scan_converter.depth_mm), len(self._scan_converter.lateral_mm)

    def build_result(
        self, motion: Motion, reference: PreparedFrame, frame_indices: list[int], pair_strain: float | None = None
    ) -> StrainMaps:
        """Return the maps, coordinate axes and summary of a reply.

        Args:
            motion: The motion to report.
            reference: Its first frame.
            frame_indices: The indices in `source` of the frames that it spans.
            pair_strain: As in `collect_warnings`.
        """
        maps = self.compute_maps(motion, reference)
        builder = self.create_map_builder(motion, reference)
        summary = self.build_summary(builder, maps, frame_indices, pair_strain=pair_strain)
        return StrainMaps(self.convert_maps(maps) | self.coordinates, summary)

    def build_summary(
        self,
        builder: MapBuilder,
        maps: dict[str, Float32],
        frame_indices: Sequence[int],
        *,
        pair_strain: float | None = None,
        job_warnings: Sequence[ResultWarning] = (),
    ) -> dict[str, Any]:
        """Return the summary that every RF job shares.

        Args:
            builder: Holds the motion to report.
            maps: The maps that need a colour range, at the frame's samples and lines.
            frame_indices: The indices in `source` of the frames that the motion spans.
            pair_strain: As in `collect_warnings`.
            job_warnings: Warnings to list after those of the motion.
        """
        motion = builder.motion
        model_warnings = ESTIMATORS[self.model.card.arch].list_model_warnings(self.model)
        motion_warnings = collect_warnings(motion, self.grid.samples_per_row, self.preprocessor.depth_axis, pair_strain)
        mean_axial_strain, mean_lateral_strain = builder.compute_mean_strains()
        summary: dict[str, Any] = {
            "frames": [self.source.frame_indices[index] for index in frame_indices],
            "mean_axial_strain": mean_axial_strain,
            "mean_lateral_strain": mean_lateral_strain,
            "quality": motion.quality,
            "coherence": motion.coherence,
            "samples_per_period": self.grid.samples_per_row / self.preprocessor.upsampling_factor,
            "depth_axis": self.preprocessor.depth_axis,
            "depth_over_width": self._compute_aspect_ratio(),
            "colour_range": compute_colour_ranges(maps, motion),
            **serialize_warnings([*motion_warnings, *self.preprocessor.warnings, *model_warnings, *job_warnings]),
            "model": self.model.identity,
            "device": self.model.device,
        }
        if sector := self.preprocessor.geometry.sector:
            summary["sector"] = asdict(sector)
        if self.options.target and self.options.background:
            strain = builder.compute_axial_strain()
            summary |= compute_contrast_metrics(strain, self.options.target, self.options.background)
        return summary

    @cached_property
    def _scan_converter(self) -> ScanConverter | None:
        sector = self.preprocessor.geometry.sector
        if sector is None or not self.options.scan_convert:
            return None
        axes = self._compute_frame_axes()
        return ScanConverter.from_axes(sector.radius_mm, axes["depth_mm"], axes["angle_deg"])

    def _preprocess_first_frame(self) -> tuple[Float32, Grid]:
        rf = self.preprocessor.preprocess_frame(0)
        return rf, Grid.from_rf(rf)

    def _prepare_frame(self, index: int) -> PreparedFrame:
        rf = self._cached_rf.get(index)
        if rf is None:
            rf = self.preprocessor.preprocess_frame(index)
        band = BandSpectrum.from_rf(select_backend(self.model).convert_array(rf), self.grid)
        return PreparedFrame(rf, band, self.source.names[index])

    def _compute_aspect_ratio(self) -> float:
        """Return the frame's depth divided by its width; an estimate if the geometry is unknown."""
        geometry = self.preprocessor.geometry
        if geometry.sector:
            axes = self._compute_frame_axes()
            outline = compute_sector_outline(geometry.sector.radius_mm, axes["depth_mm"], axes["angle_deg"])
            return float(np.ptp(outline.real) / np.ptp(outline.imag))
        if geometry.steps_mm is None:
            period_count = self.grid.frame_shape[0] / self.grid.samples_per_row
            return period_count / (self.grid.column_count * PERIODS_PER_SPECKLE)
        sample_mm, pitch_mm = geometry.steps_mm
        sample_count, line_count = self.preprocessor.shape
        return sample_count * sample_mm / (line_count * pitch_mm)

    def _compute_frame_axes(self) -> dict[str, Float32]:
        """Return the position of each sample and each line, or nothing if the geometry is unknown."""
        geometry = self.preprocessor.geometry
        samples, lines = (np.arange(count) for count in self.preprocessor.shape)
        if not geometry.sample_mm:
            return {}
        axes = {"depth_mm": samples * geometry.sample_mm}
        if geometry.sector:
            axes["angle_deg"] = (lines - lines.mean()) * geometry.sector.line_spacing_deg
        elif geometry.pitch_mm:
            axes["lateral_mm"] = lines * geometry.pitch_mm
        else:
            return {}
        return {name: positions.astype(np.float32) for name, positions in axes.items()}
