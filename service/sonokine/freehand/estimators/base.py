"""The interface between the sweep pipeline and a family of models."""

from abc import ABC, abstractmethod

from sonokine.core.arrays import Array
from sonokine.core.parameters.sweep import CalibrateOptions, SweepOptions
from sonokine.core.profile import Profile
from sonokine.freehand.measurements import StepMeasurements
from sonokine.freehand.network_inputs import Calibration
from sonokine.freehand.preprocessing import Scan
from sonokine.inference.session import Model


class SweepEstimator(ABC):
    """Prepares a model's inputs from a scan, and converts its outputs to the probe's steps.

    One instance serves concurrent requests, so it must hold no per-request state.

    Attributes:
        input_names: The inputs that a model's ONNX graph must declare.
        supports_profiles: Whether `calibrate_probe` and `load_calibration` are implemented. The pipeline calls
            neither if this is False.
    """

    input_names: frozenset[str]
    supports_profiles: bool = False

    @abstractmethod
    def measure_steps(
        self, scan: Scan, frame_indices: Array, options: SweepOptions, calibration: Calibration | None, model: Model
    ) -> StepMeasurements:
        """Measure the probe's motion between the selected frames.

        Args:
            scan: The preprocessed sweep.
            frame_indices: Two or more ascending indices into `scan.frames`, with repeated frames excluded.
            options: The request's options. The estimator applies only `pivot_mm` and `reversal_frames`.
            calibration: The result of `load_calibration`, or None if the request has no profile.
            model: A model of this estimator's architecture.

        Returns:
            `len(frame_indices) - 1` steps.
        """

    def calibrate_probe(self, scan: Scan, options: CalibrateOptions, model: Model) -> Profile:
        """Create a profile from a scan whose extent is either `options.extent_deg` or `options.extent_mm`."""
        raise NotImplementedError(f"{type(self).__name__} does not support profiles.")

    def load_calibration(self, profile: Profile, scan: Scan, model: Model) -> Calibration:
        """Check that `profile` applies to `scan`, and convert it for `measure_steps`."""
        raise NotImplementedError(f"{type(self).__name__} does not support profiles.")
