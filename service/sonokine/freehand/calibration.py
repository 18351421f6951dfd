"""Conversions between a `Calibration`, which belongs to one scan and one model, and a stored `Profile`."""

import math
from functools import partial

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.errors import InvalidInputError
from sonokine.core.geometry import compute_centre_lever_mm
from sonokine.core.profile import CORRELATION_CHANNEL_COUNT, Profile
from sonokine.freehand.correlation import IN_PLANE_COMPONENT_COUNT, build_feature_inputs
from sonokine.freehand.filter_bank import COVERAGE_CHANNEL, PATCH_COLUMN_COUNT
from sonokine.freehand.network_inputs import (
    Calibration,
    Network,
    build_prior_inputs,
    compute_band_depths_mm,
    compute_band_weights,
)
from sonokine.freehand.network_outputs import NetworkOutputs
from sonokine.freehand.preprocessing import Scan

# The channels of `Calibration.mean_features`.
CORRELATION_CHANNELS = slice(None, CORRELATION_CHANNEL_COUNT)
APPEARANCE_CHANNELS = slice(CORRELATION_CHANNEL_COUNT, None)

STEADY_SWEEP_STEPS = 32
STORED_DECORRELATION_RANGE_MM = (0.01, 100)  # inside the range that `Profile` accepts
PIXEL_SIZE_TOLERANCE = 0.01
REGION_SIZE_TOLERANCE = 0.05
# With the same frame shape and pixel size, a region of another size is attributed to shadows.
SHADOWED_REGION_SIZE_TOLERANCE = 0.35


def create_profile(scan: Scan, calibration: Calibration, network: Network) -> Profile:
    """Convert a calibration to its stored form.

    Args:
        scan: The sweep on which `calibration` was measured.
        calibration: The measurements.
        network: The network that measured them. Its bias is recorded, so that other models can use the profile.
    """
    mean_features = calibration.mean_features.astype(float).round(4)
    decorrelation_mm = calibration.decorrelation_mm.astype(float).clip(*STORED_DECORRELATION_RANGE_MM)
    return Profile(
        picture_pixels=scan.source.frames.shape[1:],
        pixel_mm=scan.pixel_mm,
        region_mm=scan.size_mm,
        pivot_mm=calibration.pivot_mm,
        step_mm=round(calibration.step_mm, 6),
        steady_pace=round(_estimate_steady_rate(network, mean_features, scan.size_mm), 6),
        pace_gain=tuple((round(decorrelation, 5), round(gain, 4)) for decorrelation, gain in calibration.gain_curve),
        depth_mm=compute_band_depths_mm(scan.depth_mm).round(3).tolist(),
        decorrelation_mm=decorrelation_mm.round(5).tolist(),
        correlation=mean_features[:, CORRELATION_CHANNELS].tolist(),
        appearance=mean_features[:, APPEARANCE_CHANNELS].tolist(),
    )


def adapt_profile(profile: Profile, scan: Scan, network: Network) -> Calibration:
    """Convert a stored profile to the depth bands of `scan` and the bias of `network`.

    Raises:
        InvalidInputError: If the profile was made for a region of another size.
    """
    _check_region_size(profile, scan)
    profile_depth_mm, _ = profile.region_mm

    # Each model has its own bias. Estimating the rate from the stored features gives the ratio of the two biases.
    _, profile_features = _interpolate_profile(profile, profile_depth_mm)
    bias = _estimate_steady_rate(network, profile_features, profile.region_mm) / profile.steady_pace

    # Where shadows shorten the region, its centre is nearer the pivot, and moves less for the same tilt.
    step_mm = profile.step_mm
    if profile.pivot_mm is not None:
        scan_lever_mm = compute_centre_lever_mm(profile.pivot_mm, scan.depth_mm)
        step_mm *= scan_lever_mm / compute_centre_lever_mm(profile.pivot_mm, profile_depth_mm)

    decorrelation_mm, mean_features = _interpolate_profile(profile, scan.depth_mm)
    return Calibration(
        step_mm=step_mm,
        decorrelation_rate=bias * profile.step_mm / decorrelation_mm,
        mean_features=mean_features,
        pivot_mm=profile.pivot_mm,
        gain_curve=tuple((bias * decorrelation, gain) for decorrelation, gain in profile.pace_gain),
    )


def _check_region_size(profile: Profile, scan: Scan) -> None:
    has_same_shape = scan.source.frames.shape[1:] == profile.picture_pixels
    has_same_scale = np.allclose(scan.pixel_mm, profile.pixel_mm, rtol=PIXEL_SIZE_TOLERANCE, atol=0)
    tolerance = SHADOWED_REGION_SIZE_TOLERANCE if has_same_shape and has_same_scale else REGION_SIZE_TOLERANCE
    # The tolerance is relative to the larger size, since a shadow may have shortened either region.
    if not all(map(partial(math.isclose, rel_tol=tolerance), scan.size_mm, profile.region_mm, strict=True)):
        profile_depth_mm, profile_width_mm = profile.region_mm
        depth_mm, width_mm = scan.size_mm
        raise InvalidInputError(
            f"The profile was made for an image {profile_depth_mm:.0f} mm deep and {profile_width_mm:.0f} mm wide, "
            f"but {scan.source.name} is {depth_mm:.0f} by {width_mm:.0f} mm. Calibrate again with this preset.",
            code="profile_mismatch",
            field="profile",
        )


def _interpolate_profile(profile: Profile, depth_mm: float) -> tuple[Array, Array]:
    """Return the decorrelation lengths (band,) and mean features (band, channel) for an image `depth_mm` deep."""
    table = np.column_stack([profile.decorrelation_mm, profile.correlation, profile.appearance])
    table = compute_band_weights(np.array(profile.depth_mm), depth_mm) @ table
    return table[:, 0], table[:, 1:]


def _estimate_steady_rate(network: Network, mean_features: Array, size_mm: tuple[float, float]) -> float:
    """Return the decorrelation rate that `network` estimates for a sweep whose every step has `mean_features`."""
    patch_features = np.tile(mean_features.T[..., None], (STEADY_SWEEP_STEPS, 1, 1, PATCH_COLUMN_COUNT))
    inputs = build_feature_inputs(
        correlation=patch_features[:, CORRELATION_CHANNELS],
        appearance=patch_features[:, APPEARANCE_CHANNELS],
        in_plane=np.zeros((STEADY_SWEEP_STEPS, IN_PLANE_COMPONENT_COUNT)),
        size_mm=size_mm,
    )
    depth_mm, _ = size_mm
    outputs = NetworkOutputs.from_tensors(network(inputs | build_prior_inputs(None, None, depth_mm)))
    coverage = mean_features[:, APPEARANCE_CHANNELS][:, COVERAGE_CHANNEL]
    mean_log_rate = np.average(np.log(outputs.band_decorrelation_rate), weights=coverage.clip(1e-3))
    return float(np.exp(mean_log_rate))
