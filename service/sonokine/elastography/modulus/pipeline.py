"""The maps and the summary of a modulus reply."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sonokine.core.arrays import Float32, crop_window
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.strain import ModulusOptions
from sonokine.core.results import StrainMaps
from sonokine.core.rf import RfFrames
from sonokine.core.warnings import ResultWarning
from sonokine.elastography.bmode import BMODE_MAP_NAME
from sonokine.elastography.colour_ranges import compute_modulus_range
from sonokine.elastography.maps import MapBuilder, create_geometry_error
from sonokine.elastography.modulus.inversion import MIN_INVERTED_STRAIN, ModulusFit, compute_log_strain, fit_modulus
from sonokine.elastography.modulus.measurements import Measurements
from sonokine.elastography.pipeline import Recording, estimate_matching_motion
from sonokine.elastography.warnings import MIN_QUALITY
from sonokine.inference.session import Model

MAX_EXPANSION_RATIO = 3  # a compression along the beam gives at most 1
# Residuals are in units of the mean strain. Phantoms give a mean of about 0.01, and a living arm 0.09.
HALF_CONFIDENCE_RESIDUAL = 0.1
MAX_MEAN_RESIDUAL = 0.04


@dataclass(frozen=True, slots=True)
class ModulusEstimate:
    """The maps of one direction of a pair, at the frame's samples and lines, and how they were fitted."""

    maps: dict[str, Float32]
    fit: ModulusFit
    mean_residual: float


def compute_modulus(source: RfFrames, options: ModulusOptions, model: Model) -> StrainMaps:
    """Estimate the relative Young's modulus from two frames of a compression or a release.

    Args:
        source: Two frames of RF or IQ.
        options: The request's options.
        model: A strain model.

    Returns:
        `relative_modulus`, `confidence`, and any other maps that `options` request, at the first frame's positions.

    Raises:
        InvalidInputError: As for `compute_strain`; or the geometry is unknown; or the frames show no compression.
        TooLargeError: The frames exceed the size limit.
    """
    recording = Recording(source, options, model)
    if not recording.preprocessor.geometry.is_known:
        missing_field = "pitch_mm" if recording.preprocessor.geometry.sample_mm else "sampling_mhz"
        raise create_geometry_error("The modulus", missing_field)
    pre, post = recording.prepare_frames(0, 1)
    motions = estimate_matching_motion(pre, post, model, backward=options.backward)
    other_names = [name for name in recording.map_names if options.maps or name == BMODE_MAP_NAME]

    builder = recording.create_map_builder(motions[0], pre)
    estimate = _estimate_modulus(builder, options)
    other_maps = recording.compute_maps(motions[0], pre, other_names)
    maps = recording.convert_maps(other_maps | estimate.maps)
    if options.backward:
        backward = _estimate_modulus(recording.create_map_builder(motions[1], post), options)
        backward_maps = recording.convert_maps(recording.compute_maps(motions[1], post, other_names) | backward.maps)
        maps |= {f"backward_{name}": values for name, values in backward_maps.items()}

    summary = recording.build_summary(
        builder,
        {"confidence": estimate.maps["confidence"]} | other_maps,
        [0, 1],
        job_warnings=_warn_of_misfit(estimate),
    )
    return StrainMaps(maps | recording.coordinates, _extend_summary(summary, estimate, options))


def _estimate_modulus(builder: MapBuilder, options: ModulusOptions) -> ModulusEstimate:
    motion = builder.motion
    if not motion.axial_strain.any():
        raise _create_compression_error("The frames are identical")
    measurements = Measurements.from_motion(motion, builder.physical_grid)
    if abs(measurements.expansion_ratio) > MAX_EXPANSION_RATIO and motion.quality >= MIN_QUALITY:
        raise _create_compression_error("The strain between the frames is mainly lateral")
    fit = fit_modulus(measurements, correct_depth=options.depth_correction == "auto")

    # Stress is nearly uniform within an element, so detail that is finer than the mesh is inverse strain.
    confidence = motion.confidence[measurements.window].clip(0, 1)
    element_log_strain = measurements.upsample_elements(compute_log_strain(measurements.strain))
    detail = element_log_strain - compute_log_strain(measurements.point_strain)
    log_modulus = measurements.upsample_elements(fit.log_modulus) + confidence * detail
    grid_shape = motion.overlap_mask.shape
    modulus = builder.resample_to_frame(np.exp(measurements.extend_to_grid(log_modulus, grid_shape)))
    modulus /= np.median(crop_window(modulus, options.background, "background") if options.background else modulus)

    # Where strain vanishes or reverses, it gives only a lower limit on the modulus.
    confidence *= (measurements.point_strain / MIN_INVERTED_STRAIN).clip(0, 1)
    confidence /= 1 + (measurements.upsample_elements(fit.residual) / HALF_CONFIDENCE_RESIDUAL) ** 2
    maps = {"relative_modulus": modulus}
    if options.background_kpa:
        maps["modulus_kpa"] = modulus * np.float32(options.background_kpa)
    maps["confidence"] = builder.resample_to_frame(
        measurements.extend_to_grid(confidence, grid_shape, fill_with_zeros=True)
    )
    return ModulusEstimate(maps, fit, float(np.average(np.abs(fit.residual), weights=measurements.confidence)))


def _create_compression_error(cause: str) -> InvalidInputError:
    return InvalidInputError(
        f"{cause}, and the modulus needs a compression along the beam. Send two frames 0.5 to 3 % of strain apart.",
        code="no_compression",
    )


def _warn_of_misfit(estimate: ModulusEstimate) -> list[ResultWarning]:
    if estimate.mean_residual <= MAX_MEAN_RESIDUAL:
        return []
    message = (
        f"The motion does not fit a passive elastic body: model_residual is {estimate.mean_residual:.2f}, above "
        f"{MAX_MEAN_RESIDUAL:g}. Sliding, pulsation, muscle activity or noise may be the cause, and the modulus is "
        "unreliable."
    )
    return [ResultWarning("elastic_model_mismatch", message)]


def _extend_summary(summary: dict[str, Any], estimate: ModulusEstimate, options: ModulusOptions) -> dict[str, Any]:
    """Return the pair's `summary` with the keys of the modulus."""
    maps = estimate.maps
    fit = estimate.fit
    ranges = {name: compute_modulus_range(maps[name], maps["confidence"]) for name in maps if "modulus" in name}
    depth_stress_ratio = 1.0 if fit.depth_profile is None else float(np.exp(np.ptp(fit.depth_profile)))
    summary = summary | {
        "colour_range": ranges | summary["colour_range"],
        "assumptions": _list_assumptions(fit, depth_stress_ratio, options),
        "lame_ratio": fit.lame_ratio,
        "depth_stress_ratio": depth_stress_ratio,
        "model_residual": estimate.mean_residual,
    }
    if options.target:
        summary["modulus_ratio"] = float(np.median(crop_window(maps["relative_modulus"], options.target, "target")))
    return summary


def _list_assumptions(fit: ModulusFit, depth_stress_ratio: float, options: ModulusOptions) -> list[str]:
    reference = "the background window" if options.background else "the frame"
    assumptions = [
        "The tissue is isotropic, linearly elastic and incompressible, and in static equilibrium under forces from "
        "outside the frame. It does not slide, flow or contract.",
        f"The model is two-dimensional, with λ/μ = {fit.lame_ratio:.1f} from the measured lateral expansion: 2 is "
        "plane stress, and 50 nearly plane strain. Structures extend through the image plane.",
        "The modulus is piecewise smooth. A structure that spans the frame's whole depth is poorly determined.",
        f"No force is measured, so the modulus is relative to its median in {reference}.",
    ]
    if fit.depth_profile is None:
        assumptions.append("No correction was made for load that spreads out of the image plane with depth.")
    else:
        assumptions.append(
            f"A smooth change with depth that all lines share, by a factor of {depth_stress_ratio:.1f}, was "
            "attributed to the probe's load and removed. If it is a true gradient, give depth_correction=off."
        )
    if options.background_kpa:
        assumptions.append(f"That median is background_kpa={options.background_kpa:g}, which was given, not measured.")
    return assumptions
