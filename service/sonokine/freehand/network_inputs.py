"""The priors that the default sweep network takes beside a sweep's features, in training and in serving."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sonokine.core.arrays import Array, Float32
from sonokine.core.geometry import compute_centre_lever_mm
from sonokine.core.profile import APPEARANCE_CHANNEL_COUNT, GainCurve
from sonokine.core.profile import CORRELATION_CHANNEL_COUNT as CORRELATION_CHANNEL_COUNT
from sonokine.freehand.filter_bank import DEPTH_BAND_COUNT

# Maps input tensors to output tensors, by their ONNX names.
type Network = Callable[[dict[str, Array]], dict[str, Array]]

FEATURE_INPUT_NAMES = frozenset({"correlation", "appearance", "in_plane", "size_mm"})
PRIOR_INPUT_NAMES = frozenset({"knowledge", "reference_mm", "reference_pace", "reference_seen"})
NETWORK_INPUT_NAMES = FEATURE_INPUT_NAMES | PRIOR_INPUT_NAMES
# A slide makes the tilt uncertain, in proportion to the angle that it subtends at this many image depths.
SLIDE_LEVER_DEPTHS = 2.5
UNIT_GAIN_CURVE: GainCurve = ((0.0, 1.0),)


@dataclass(frozen=True, slots=True)
class Calibration:
    """The measurements of one sweep of known extent, in the depth bands of one scan.

    Attributes:
        step_mm: The mean elevational translation of the image centre per step.
        decorrelation_rate: The mean decorrelation per step, in beam thicknesses, shape (band,).
        mean_features: The mean correlation channels, then the mean appearance channels, shape (band, channel).
        pivot_mm: The depth of the axis of rotation, or None for a slide.
        gain_curve: The correction of step lengths, as a function of the decorrelation rate.
    """

    step_mm: float
    decorrelation_rate: Array
    mean_features: Array
    pivot_mm: float | None
    gain_curve: GainCurve = UNIT_GAIN_CURVE

    @property
    def decorrelation_mm(self) -> Array:
        """The translation of the image centre that decorrelates each band by one beam thickness, shape (band,)."""
        return self.step_mm / self.decorrelation_rate


# The placeholder values that the network takes for an uncalibrated probe.
NO_CALIBRATION = Calibration(
    step_mm=1,
    decorrelation_rate=np.ones(DEPTH_BAND_COUNT),
    mean_features=np.zeros((DEPTH_BAND_COUNT, CORRELATION_CHANNEL_COUNT + APPEARANCE_CHANNEL_COUNT)),
    pivot_mm=None,
)


def compute_band_depths_mm(depth_mm: float) -> Array:
    """Return the depth of each band's centre in an image `depth_mm` deep, shape (band,)."""
    return (np.arange(DEPTH_BAND_COUNT) + 0.5) * depth_mm / DEPTH_BAND_COUNT


def compute_band_weights(depths_mm: Array, depth_mm: float) -> Array:
    """Return the matrix that interpolates values linearly onto an image's depth bands.

    Args:
        depths_mm: The ascending depths at which the values are known, shape (depth,).
        depth_mm: The depth of the image.

    Returns:
        Shape (band, depth).
    """
    band_depths_mm = compute_band_depths_mm(depth_mm)
    columns = [np.interp(band_depths_mm, depths_mm, basis_vector) for basis_vector in np.eye(len(depths_mm))]
    return np.stack(columns, axis=1)


def compute_curvature(pivot_mm: float | None, depth_mm: float) -> float:
    """Return the tilt in radians per image depth of translation.

    This is 0 for a slide (`pivot_mm` is None), 2 for a fan about the skin, and 0.4 for a typical motorised probe.
    """
    if pivot_mm is None:
        return 0.0
    return depth_mm / compute_centre_lever_mm(pivot_mm, depth_mm)


def build_prior_inputs(calibration: Calibration | None, pivot_mm: float | None, depth_mm: float) -> dict[str, Float32]:
    """Encode what is known about a sweep as network inputs.

    Args:
        calibration: The probe's calibration, if it has one.
        pivot_mm: The depth of the sweep's axis of rotation, if it is known.
        depth_mm: The depth of the image.

    Returns:
        The tensors of `PRIOR_INPUT_NAMES`, in the order in which the network takes them.
    """
    reference = calibration or NO_CALIBRATION
    motion_priors = [
        pivot_mm is not None,
        compute_curvature(pivot_mm, depth_mm),
        calibration is not None,
        compute_curvature(reference.pivot_mm, depth_mm),
    ]
    return {
        "knowledge": np.asarray(motion_priors, np.float32),
        "reference_mm": np.asarray([reference.step_mm], np.float32),
        "reference_pace": np.asarray(reference.decorrelation_rate, np.float32),
        "reference_seen": np.asarray(reference.mean_features, np.float32),
    }
