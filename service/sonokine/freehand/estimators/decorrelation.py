"""The default estimator, which measures the probe's steps by how quickly speckle decorrelates at each depth."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Self, override

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, OUT_OF_PLANE
from sonokine.core.parameters.sweep import CalibrateOptions, SweepOptions
from sonokine.core.profile import GainCurve, Profile
from sonokine.core.timing import time_stage
from sonokine.freehand.anatomy_matching import detect_anatomy_reversals, match_known_passes
from sonokine.freehand.calibration import adapt_profile, create_profile
from sonokine.freehand.correlation import select_adjacent_correlation
from sonokine.freehand.estimators.base import SweepEstimator
from sonokine.freehand.feature_graph import extract_features, select_feature_graph
from sonokine.freehand.filter_bank import COARSE_BANDPASS, COVERAGE_CHANNEL, MEDIUM_LATERAL, FilterResponses
from sonokine.freehand.loop_closure import Reversals
from sonokine.freehand.measurements import (
    MAX_POSSIBLE_EXCESS,
    MIN_SKIN_FAN_CURVATURE,
    StepMeasurements,
    compute_mean_curvature,
    convert_reversals_to_directions,
    locate_reversals,
)
from sonokine.freehand.network_inputs import (
    NETWORK_INPUT_NAMES,
    UNIT_GAIN_CURVE,
    Calibration,
    Network,
    build_prior_inputs,
    compute_band_depths_mm,
)
from sonokine.freehand.network_outputs import NetworkOutputs
from sonokine.freehand.preprocessing import Scan
from sonokine.freehand.registration import accumulate_motion
from sonokine.freehand.reversal_detection import detect_speckle_reversals
from sonokine.freehand.solver import Constraints, solve_trajectory
from sonokine.freehand.systematic_errors import compute_systematic_errors
from sonokine.freehand.trajectory import StepEstimates
from sonokine.inference.session import Graph, Model

MIN_RELATED_CORRELATION = 0.13  # unrelated images stay below this, even after registration
MIN_MEASURABLE_CORRELATION = 0.2  # below this correlation of speckle, a step may have any length
HALF_CONFIDENCE_ERROR = 0.5  # the relative error of a step whose confidence is 0.5
# Without speckle, the network still measures a step by anatomy, unless its predicted error rises through this range.
JUMP_ERROR_RANGE = (0.35, 0.6)
RATE_WINDOW_STEPS = 15
SLIDE_PIVOT_MM = -1e6  # rotation about an axis this distant is translation

MIN_CALIBRATION_DECORRELATION = 2  # beam thicknesses, over the whole sweep
MAX_UNMEASURABLE_FRACTION = 0.25  # of the steps of a calibration sweep
PLAUSIBLE_DECORRELATION_DEPTHS = (0.003, 0.2)  # the decorrelation length, as a fraction of the image depth
# The gain curve is fitted by subsampling the calibration sweep, which imitates faster sweeps of the same extent.
SUBSAMPLING_STRIDES = (2, 3, 4)
MIN_SUBSAMPLED_STEPS = 15
MIN_RATE_EXPONENT = 0.5  # a rate that grows more slowly than the stride to this power has saturated
GAIN_FIT_ITERATIONS = 12
BASE_GAIN_RANGE = (0.5, 2)  # at the calibration sweep's own rate
RELATIVE_GAIN_RANGE = (1, 2.4)  # at higher rates, as a multiple of the base gain

type ExtentMeasure = Callable[[StepEstimates], float]


class DecorrelationEstimator(SweepEstimator):
    """Estimates all six components of each step, with its direction and uncertainty, from the whole sweep."""

    input_names = NETWORK_INPUT_NAMES
    supports_profiles = True

    @override
    def measure_steps(
        self, scan: Scan, frame_indices: Array, options: SweepOptions, calibration: Calibration | None, model: Model
    ) -> StepMeasurements:
        feature_graph = select_feature_graph(model)
        analysis = DecorrelationAnalysis(
            scan,
            frame_indices,
            model.compute_outputs,
            options.pivot_mm,
            calibration,
            options.reversal_frames,
            feature_graph,
        )
        return analysis.measure_steps()

    @override
    def calibrate_probe(self, scan: Scan, options: CalibrateOptions, model: Model) -> Profile:
        analysis = _analyze_calibration_sweep(scan, options, model.compute_outputs)
        if options.extent_deg:
            pivot_mm = options.pivot_mm or 0.0
            calibration = analysis.fit_calibration(options.extent_deg, lambda steps: steps.extent_deg, pivot_mm)
            _check_decorrelation_length(calibration, scan, "extent_deg", options.extent_deg)
        else:
            assert options.extent_mm  # the pipeline requires one of the two
            calibration = analysis.fit_calibration(options.extent_mm, lambda steps: steps.extent_mm, options.pivot_mm)
            _check_decorrelation_length(calibration, scan, "extent_mm", options.extent_mm)
        return create_profile(scan, calibration, model.compute_outputs)

    @override
    def load_calibration(self, profile: Profile, scan: Scan, model: Model) -> Calibration:
        return adapt_profile(profile, scan, model.compute_outputs)


class DecorrelationAnalysis:
    """The features of one sweep, and the network's outputs for them under one set of priors.

    Attributes:
        scan: The preprocessed sweep.
        frame_indices: The analysed frames of `scan`, shape (step + 1,).
        network: The default sweep network.
        pivot_mm: The depth of the axis of rotation, if it is known.
        calibration: The probe's calibration, if it has one.
        features: The network inputs that do not depend on the priors.
        outputs: The network outputs.
        is_unmeasurable: Whether each step decorrelates the speckle almost completely, shape (step,).
        decorrelation_rate: Beam thicknesses per step, as a moving average, shape (step,).
        reversals: The detected reversals, or those of `reversal_frames`, as indices into `frame_indices`.

    Raises:
        InvalidInputError: If consecutive frames are unrelated images.
    """

    def __init__(
        self,
        scan: Scan,
        frame_indices: Array,
        network: Network,
        pivot_mm: float | None,
        calibration: Calibration | None = None,
        reversal_frames: Sequence[int] | None = None,
        feature_graph: Graph | None = None,
    ) -> None:
        self.scan = scan
        self.frame_indices = frame_indices
        self.network = network
        self.pivot_mm = pivot_mm
        self.calibration = calibration
        frames = [scan.frames[index] for index in frame_indices]
        responses, self.features, motion = extract_features(frames, scan.moving, scan.size_mm, feature_graph)
        self._check_frames_related()
        self.outputs = self._run_network()
        self.is_unmeasurable = self._find_unmeasurable_steps()
        self.decorrelation_rate = self._compute_decorrelation_rate()
        with time_stage("derive"):
            self.reversals = self._find_reversals(responses, accumulate_motion(motion, scan.size_mm), reversal_frames)

    def replace_priors(self, pivot_mm: float | None, calibration: Calibration | None) -> Self:
        """Return a copy with other priors, which change the steps and their errors but not the decorrelation."""
        analysis = copy(self)
        analysis.pivot_mm = pivot_mm
        analysis.calibration = calibration
        analysis.outputs = analysis._run_network()
        return analysis

    def estimate_steps(self, gain_curve: GainCurve | None = None) -> StepEstimates:
        """Return the trajectory that `measure_steps` gives with no other constraint than the pivot."""
        return solve_trajectory(self.measure_steps(gain_curve), Constraints(self.pivot_mm))

    def measure_steps(self, gain_curve: GainCurve | None = None) -> StepMeasurements:
        """Return the network's steps, with their directions and their uncertainty.

        Args:
            gain_curve: The correction of step lengths. The default is the calibration's, if there is one.
        """
        if gain_curve is None:
            gain_curve = self.calibration.gain_curve if self.calibration else UNIT_GAIN_CURVE
        curve_rates, curve_gains = np.transpose(gain_curve)
        gains = np.interp(self.decorrelation_rate, curve_rates, curve_gains)
        steps = self.outputs.steps.astype(float)
        steps[:, OUT_OF_PLANE] *= gains[:, None]

        # An unmeasurable step has a relative error of at least 1.
        predicted_error = np.exp(self.outputs.log_step_error)
        relative_error = np.maximum(predicted_error, self.is_unmeasurable)
        confidence = 1 / (1 + np.square(relative_error / HALF_CONFIDENCE_ERROR))
        depth_mm = self.scan.depth_mm
        errors = compute_systematic_errors(
            self.outputs, depth_mm, has_pivot=self.pivot_mm is not None, calibration=self.calibration
        )
        jump_excess = np.interp(predicted_error, JUMP_ERROR_RANGE, (0, MAX_POSSIBLE_EXCESS))
        band_weights = self.outputs.patch_weights.sum(axis=(0, 2))
        return StepMeasurements(
            forward_steps=steps,
            directions=convert_reversals_to_directions(self.reversals.indices, self.decorrelation_rate),
            relative_error=relative_error,
            confidence=confidence,
            is_unmeasurable=self.is_unmeasurable,
            possible_excess=self.is_unmeasurable * jump_excess,
            depth_mm=depth_mm,
            scale_sd=errors.scale_sd,
            curvature_sd=errors.curvature_sd,
            lever_sd=errors.lever_sd,
            centroid_depths=float(np.average(compute_band_depths_mm(1), weights=band_weights)) - 0.5,
            loop_closures=self.reversals.loop_closures,
        )

    def fit_calibration(self, extent: float, measure_extent: ExtentMeasure, pivot_mm: float | None) -> Calibration:
        """Fit the calibration under which this sweep has its known extent, with frames skipped or not.

        Args:
            extent: The known extent, in degrees or millimetres.
            measure_extent: Returns the extent of estimated steps, in the same unit.
            pivot_mm: The depth of the axis of rotation, or None for a slide.
        """
        uncalibrated = self.replace_priors(SLIDE_PIVOT_MM if pivot_mm is None else pivot_mm, None).estimate_steps()
        uncalibrated_step_mm = float(np.abs(uncalibrated.steps[:, ELEVATIONAL_TRANSLATION]).mean())
        step_mm = uncalibrated_step_mm * extent / (measure_extent(uncalibrated) + 1e-9)
        calibration = Calibration(step_mm, self.outputs.band_decorrelation_rate, self.outputs.mean_features, pivot_mm)
        analyses = self.replace_priors(self.pivot_mm, calibration)._analyze_at_higher_rates()
        return replace(calibration, gain_curve=_fit_gain_curve(analyses, extent, measure_extent))

    def _run_network(self) -> NetworkOutputs:
        priors = build_prior_inputs(self.calibration, self.pivot_mm, self.scan.depth_mm)
        return NetworkOutputs.from_tensors(self.network(self.features | priors))

    def _check_frames_related(self) -> None:
        correlation = select_adjacent_correlation(self.features["correlation"])
        coverage = self.features["appearance"][:, [COVERAGE_CHANNEL]]
        patch_axes = (2, 3)
        correlation_by_filter = (correlation * coverage).sum(patch_axes) / (coverage.sum(patch_axes) + 1e-6)
        if np.median(correlation_by_filter.max(axis=1)) < MIN_RELATED_CORRELATION:
            raise InvalidInputError(
                f"Consecutive frames of {self.scan.source.name} are unrelated images. Send one continuous sweep, "
                "in order, with the probe moving less than 1 mm per frame.",
                code="unrelated_frames",
                field="sweep",
            )

    def _find_unmeasurable_steps(self) -> Array:
        speckle_correlation = select_adjacent_correlation(self.features["correlation"])[:, MEDIUM_LATERAL]
        weights = self.outputs.patch_weights
        patch_axes = (1, 2)
        return (speckle_correlation * weights).sum(patch_axes) < MIN_MEASURABLE_CORRELATION * weights.sum(patch_axes)

    def _find_reversals(
        self, responses: FilterResponses, transforms: Array, reversal_frames: Sequence[int] | None
    ) -> Reversals:
        outputs = self.outputs
        anatomy = responses.filtered[COARSE_BANDPASS]
        if reversal_frames is not None:
            indices = locate_reversals(reversal_frames, self.scan.source.first_frame_index + self.frame_indices)
            return match_known_passes(anatomy, outputs.step_decorrelation, indices)
        speckle = responses.filtered[MEDIUM_LATERAL]
        reversals = detect_speckle_reversals(speckle, transforms, outputs.decorrelation, outputs.patch_weights)
        # A probe that turns on one spot retraces its speckle, so matching anatomy alone means a symmetric organ.
        if (
            self.pivot_mm is not None
            or compute_mean_curvature(outputs.steps, self.scan.depth_mm) > MIN_SKIN_FAN_CURVATURE
        ):
            return reversals
        return detect_anatomy_reversals(anatomy, transforms, outputs.step_decorrelation, reversals)

    def _compute_decorrelation_rate(self) -> Array:
        padded = np.pad(self.outputs.step_decorrelation, RATE_WINDOW_STEPS // 2, "reflect")
        return np.convolve(padded, np.full(RATE_WINDOW_STEPS, 1 / RATE_WINDOW_STEPS), "valid")

    def _analyze_at_higher_rates(self) -> list[DecorrelationAnalysis]:
        """Return this analysis, then those of the same sweep at increasing strides while it stays measurable."""
        analyses: list[DecorrelationAnalysis] = [self]
        step_count = len(self.frame_indices) - 1
        reversal_frames = (self.scan.source.first_frame_index + self.frame_indices[self.reversals.indices]).tolist()
        for stride in SUBSAMPLING_STRIDES:
            if step_count // stride < MIN_SUBSAMPLED_STEPS:
                break
            selection = np.linspace(0, step_count, step_count // stride + 1).round().astype(int)
            try:
                analysis = DecorrelationAnalysis(
                    self.scan,
                    self.frame_indices[selection],
                    self.network,
                    self.pivot_mm,
                    self.calibration,
                    reversal_frames,
                )
            except InvalidInputError:  # the frames are too far apart to be related
                break
            rate_ratio = analysis.decorrelation_rate.mean() / analyses[-1].decorrelation_rate.mean()
            if rate_ratio < (stride / (stride - 1)) ** MIN_RATE_EXPONENT:
                break
            analyses.append(analysis)
        return analyses


def _fit_gain_curve(analyses: list[DecorrelationAnalysis], extent: float, measure_extent: ExtentMeasure) -> GainCurve:
    """Find, by fixed-point iteration, the gain at each analysis's mean rate that gives it the known extent."""
    rates = [float(analysis.decorrelation_rate.mean()) for analysis in analyses]
    gains = np.ones(len(analyses))
    for _ in range(GAIN_FIT_ITERATIONS):
        gain_curve = tuple(zip(rates, gains.tolist(), strict=True))
        gains *= [extent / (measure_extent(analysis.estimate_steps(gain_curve)) + 1e-9) for analysis in analyses]
        base_gain = gains[0]
        gains = base_gain.clip(*BASE_GAIN_RANGE) * (gains / base_gain).clip(*RELATIVE_GAIN_RANGE)
    return gain_curve


def _analyze_calibration_sweep(scan: Scan, options: CalibrateOptions, network: Network) -> DecorrelationAnalysis:
    """Analyse `scan`, and reject it if the probe moves too little or too fast for calibration."""
    frame_indices = scan.find_distinct_frames()
    analysis = None
    if len(frame_indices) > 1:
        analysis = DecorrelationAnalysis(scan, frame_indices, network, options.pivot_mm, None, options.reversal_frames)
    if analysis is None or analysis.decorrelation_rate.sum() < MIN_CALIBRATION_DECORRELATION:
        raise InvalidInputError(
            f"The probe moves too little in {scan.source.name}. Calibrate on a longer sweep, such as 30° or 30 mm.",
            code="insufficient_motion",
            field="sweep",
        )
    unmeasurable_fraction = analysis.is_unmeasurable.mean()
    if unmeasurable_fraction > MAX_UNMEASURABLE_FRACTION:
        raise InvalidInputError(
            f"The probe moves too fast in {scan.source.name} for calibration: {100 * unmeasurable_fraction:.0f} % of "
            f"the steps are too long to measure, and the limit is {100 * MAX_UNMEASURABLE_FRACTION:.0f} %. "
            "Sweep more slowly.",
            code="motion_too_fast",
            field="sweep",
        )
    return analysis


def _check_decorrelation_length(calibration: Calibration, scan: Scan, extent_field: str, extent: float) -> None:
    median_mm = float(np.median(calibration.decorrelation_mm))
    min_depths, max_depths = PLAUSIBLE_DECORRELATION_DEPTHS
    if not min_depths < median_mm / scan.depth_mm < max_depths:
        raise InvalidInputError(
            f"{extent_field}={extent:g} implies a decorrelation length of {median_mm:.2g} mm; the plausible range at "
            f"this depth is {min_depths * scan.depth_mm:.2g} to {max_depths * scan.depth_mm:.2g} mm. "
            "Check the extent, the scale and pivot_mm, and that the sweep is a fan if you give extent_deg.",
            code="implausible_extent",
            field=extent_field,
        )
