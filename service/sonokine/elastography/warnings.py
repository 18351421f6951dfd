"""The warnings that accompany a strain result."""

from sonokine.core.warnings import ResultWarning
from sonokine.elastography.block_matching import MAX_STRAIN
from sonokine.elastography.motion import Motion

MIN_QUALITY = 0.5
# The documented range is 3 to 20; the margins allow for the error in the measured period.
MIN_SAMPLES_PER_PERIOD = 2.7
MAX_SAMPLES_PER_PERIOD = 23


def collect_warnings(
    motion: Motion, samples_per_period: float, depth_axis: int, pair_strain: float | None = None
) -> list[ResultWarning]:
    """Return the warnings that apply to a result.

    Args:
        motion: The estimated motion.
        samples_per_period: The carrier period of the RF, after any conversion from IQ.
        depth_axis: The depth axis of the stored frames.
        pair_strain: If `motion` is composed of several pairs, their mean axial strain of largest magnitude.
    """
    warnings = []
    if motion.is_stationary:
        warnings.append(ResultWarning("identical_frames", "The frames are identical, so every map of motion is 0."))
    quality = motion.quality
    if quality < MIN_QUALITY:
        message = (
            f"The strain is largely lost in noise: quality is {quality:.2f}, below {MIN_QUALITY:g}. "
            "Compress by 0.5 to 3 %, along the beam."
        )
        warnings.append(ResultWarning("low_quality", message))
    strain = motion.mean_axial_strain if pair_strain is None else pair_strain
    if abs(strain) > MAX_STRAIN:
        message = (
            f"The mean axial strain between two frames is {100 * strain:.1f} %, beyond ±{100 * MAX_STRAIN:g} %. "
            "Use frames that are closer in time."
        )
        warnings.append(ResultWarning("strain_out_of_range", message))
    if not MIN_SAMPLES_PER_PERIOD < samples_per_period < MAX_SAMPLES_PER_PERIOD:
        message = f"The carrier has {samples_per_period:.1f} samples per period; the supported range is 3 to 20."
        warnings.append(ResultWarning("carrier_period_out_of_range", message))
    if depth_axis == 1:
        message = "The frames were stored as (line, depth). The maps are (depth, line)."
        warnings.append(ResultWarning("frames_transposed", message))
    return warnings
