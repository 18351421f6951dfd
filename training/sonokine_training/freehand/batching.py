"""Build batches of sweeps, and compute their loss as the service uses the network.

One sweep of each probe calibrates it, and the others are estimated with the resulting profile.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from sonokine.core.arrays import Array
from sonokine.core.geometry import ELEVATIONAL_TRANSLATION, OUT_OF_PLANE, TILT, compute_centre_lever_mm
from sonokine.freehand.network_inputs import (
    NO_CALIBRATION,
    Calibration,
    build_prior_inputs,
    compute_band_depths_mm,
    compute_band_weights,
)
from sonokine_training.engine.tensors import to_tensors
from sonokine_training.freehand.augmentation import (
    PER_STEP_NAMES,
    ProbeAugmentation,
    crop_steps,
    mirror_sweep,
    reverse_sweep,
    splice_frame_rates,
)
from sonokine_training.freehand.loss import (
    MAX_CURVATURE,
    GroundTruth,
    compute_beam_loss,
    compute_decorrelation_loss,
    compute_feature_imitation_loss,
    compute_imitation_loss,
    compute_log_length_ratio,
    compute_step_loss,
)
from sonokine_training.freehand.samples import (
    CALIBRATION_SWEEP,
    EVALUATION_SWEEP,
    SUBSAMPLED_PREFIXES,
    SweepArrays,
    select_sweep,
)
from sonokine_training.networks.beam import MIN_ROLLING_CURVATURE, Priors
from sonokine_training.networks.decorrelation import PatchFeatures
from sonokine_training.networks.packed_sequence import PackedSequence
from sonokine_training.networks.sweep import Prediction, SweepNetwork
from sonokine_training.simulation.sampling import Rng, sample_bernoulli

INPUT_NAMES = ("correlation", "appearance", "in_plane", "size_mm")

MAX_MOTOR_PIVOT_MM = -5  # The pivot of a hand-held fan is deeper than this.
# Users usually give a motor's pivot, and seldom that of a hand-held fan.
OMIT_MOTOR_PIVOT_PROBABILITY = 0.3
OMIT_HANDHELD_PIVOT_PROBABILITY = 0.8
MEAN_PIVOT_PROBABILITY = 0.15  # A sweep with no fixed axis still has a mean one, which a gyroscope measures.
MIN_PIVOT_CURVATURE = 1e-4  # keeps the axis of a straight slide finite

SWAP_ROLES_PROBABILITY = 0.3
OMIT_FULL_RATE_PROBABILITY = 0.25
SUBSAMPLE_SECOND_SWEEP_PROBABILITY = 0.7
SPLICE_PROBABILITY = 0.35
CROP_PROBABILITY = 0.5
MAX_CROP_FRACTION = 0.25  # at each end

# What a sweep needs in order to calibrate. Distances are in beam thicknesses.
MIN_CALIBRATION_STEP_COUNT = 20
MIN_CALIBRATION_DISTANCE = 3
MAX_CALIBRATION_MEAN_STEP = 1.2
MIN_CALIBRATION_CURVATURE = -0.25  # A roll cannot calibrate.

MAX_SLIDE_CURVATURE = 0.7  # radians per image depth; a user would describe a straighter sweep as a slide
MIN_CALIBRATION_STEP_MM = 1e-3
PROFILE_GAIN_RANGE = (0.5, 2)
CALIBRATED_CASE = 1  # Case 0 is uncalibrated.
CONSISTENCY_WEIGHT = 2.0
STEP_IMITATION_WEIGHT = 4.0
FEATURE_IMITATION_WEIGHT = 10.0


@dataclass(frozen=True, slots=True)
class SweepSample:
    """One sweep of a batch.

    Attributes:
        arrays: Its network inputs and labels.
        pivot_mm: The pivot that its user gives, if any.
        is_subsampled: Whether it is the preceding sample with frames skipped.
    """

    arrays: SweepArrays
    pivot_mm: float | None
    is_subsampled: bool = False

    @property
    def depth_mm(self) -> float:
        return float(self.arrays["size_mm"][0])


def _compute_mean_curvature(arrays: SweepArrays) -> float:
    """Return the total tilt in radians per image depth of total translation."""
    total = arrays["steps"].sum(0)
    curvature = total[TILT] * arrays["size_mm"][0] / (total[ELEVATIONAL_TRANSLATION] + MIN_CALIBRATION_STEP_MM)
    return float(np.clip(curvature, MIN_ROLLING_CURVATURE, MAX_CURVATURE))


def create_sample(arrays: SweepArrays, rng: Rng) -> SweepSample:
    """Return a sample that gives or omits its pivot at random, as users do."""
    pivot_mm = float(arrays["pivot_mm"])
    if np.isnan(pivot_mm):
        depth_mm = float(arrays["size_mm"][0])
        mean_pivot_mm = depth_mm / 2 - depth_mm / (_compute_mean_curvature(arrays) or MIN_PIVOT_CURVATURE)
        return SweepSample(arrays, mean_pivot_mm if sample_bernoulli(rng, MEAN_PIVOT_PROBABILITY) else None)
    is_motorized = pivot_mm < MAX_MOTOR_PIVOT_MM
    omit_probability = OMIT_MOTOR_PIVOT_PROBABILITY if is_motorized else OMIT_HANDHELD_PIVOT_PROBABILITY
    return SweepSample(arrays, None if sample_bernoulli(rng, omit_probability) else pivot_mm)


def _can_calibrate(arrays: SweepArrays) -> bool:
    step_lengths = arrays["steps"][:, ELEVATIONAL_TRANSLATION] / arrays["thickness_mm"].mean()
    return (
        len(step_lengths) >= MIN_CALIBRATION_STEP_COUNT
        and step_lengths.sum() > MIN_CALIBRATION_DISTANCE
        and step_lengths.mean() < MAX_CALIBRATION_MEAN_STEP
        and _compute_mean_curvature(arrays) > MIN_CALIBRATION_CURVATURE
    )


def _sample_crop_fractions(rng: Rng) -> tuple[float, float]:
    if sample_bernoulli(rng, CROP_PROBABILITY):
        return rng.uniform(0, MAX_CROP_FRACTION), rng.uniform(1 - MAX_CROP_FRACTION, 1)
    return 0, 1


def _select_frame_rates(probe_arrays: dict[str, Array], name: str, is_reference: bool, rng: Rng) -> list[SweepArrays]:
    """Return one sweep at each of its frame rates, from the highest.

    At random, it starts at a lower rate, is played backwards, and is mirrored.
    """
    versions = [
        arrays for prefix in ("", *SUBSAMPLED_PREFIXES) if (arrays := select_sweep(probe_arrays, prefix + name))
    ]
    can_omit_full_rate = len(versions) > 1 and (not is_reference or _can_calibrate(versions[1]))
    if can_omit_full_rate and sample_bernoulli(rng, OMIT_FULL_RATE_PROBABILITY):
        versions = versions[1:]
    for transform in (reverse_sweep, mirror_sweep):
        if sample_bernoulli(rng, 0.5):
            versions = [transform(arrays) for arrays in versions]
    return versions


def build_probe_samples(probe_arrays: dict[str, Array], rng: Rng) -> list[SweepSample]:
    """Augment one simulated probe's sweeps.

    Args:
        probe_arrays: A result of `samples.simulate_sample`.
        rng: Draws the augmentations.

    Returns:
        Its two sweeps, of which the first calibrates. One is followed by its subsampled copy, if it has one.
    """
    augmentation = ProbeAugmentation.sample_random(rng)
    names = [CALIBRATION_SWEEP, EVALUATION_SWEEP]
    if sample_bernoulli(rng, SWAP_ROLES_PROBABILITY) and _can_calibrate(select_sweep(probe_arrays, EVALUATION_SWEEP)):
        names.reverse()
    name_to_subsample = names[1] if sample_bernoulli(rng, SUBSAMPLE_SECOND_SWEEP_PROBABILITY) else names[0]
    samples = []
    for name in names:
        crop_fractions = _sample_crop_fractions(rng)
        full_rate, *lower_rates = _select_frame_rates(probe_arrays, name, name == names[0], rng)
        segment = crop_steps(full_rate, *crop_fractions)
        sample = create_sample(augmentation.apply_to_sweep(segment, rng), rng)
        samples.append(sample)

        if name == name_to_subsample and lower_rates:
            subsampled = lower_rates[rng.integers(len(lower_rates))]
            if sample_bernoulli(rng, SPLICE_PROBABILITY):
                subsampled = splice_frame_rates(full_rate, subsampled, rng)
            segment = crop_steps(subsampled, *crop_fractions)
            samples.append(SweepSample(augmentation.apply_to_sweep(segment, rng), sample.pivot_mm, is_subsampled=True))
    return samples


def _describe_calibration(reference: SweepSample, depth_mm: float) -> Calibration:
    """Describe `reference` as its user would, for a region `depth_mm` deep: a slide, or a fan about a motor or skin."""
    mean_step = reference.arrays["steps"].mean(0)
    pivot_mm = float(reference.arrays["pivot_mm"])
    is_motorized = pivot_mm < MAX_MOTOR_PIVOT_MM  # False for NaN.
    if not is_motorized:
        if _compute_mean_curvature(reference.arrays) < MAX_SLIDE_CURVATURE:
            return replace(NO_CALIBRATION, step_mm=max(mean_step[ELEVATIONAL_TRANSLATION], MIN_CALIBRATION_STEP_MM))
        pivot_mm = 0
    step_mm = mean_step[TILT] * compute_centre_lever_mm(pivot_mm, depth_mm)
    return replace(NO_CALIBRATION, step_mm=max(step_mm, MIN_CALIBRATION_STEP_MM), pivot_mm=pivot_mm)


def _pack_samples(samples: list[SweepSample], device: torch.device) -> GroundTruth:
    packed_arrays = {}
    for name in samples[0].arrays:
        values = [sample.arrays[name] for sample in samples]
        packed_arrays[name] = np.concatenate(values) if name in PER_STEP_NAMES else np.stack(values)
    step_counts = torch.tensor([len(sample.arrays["steps"]) for sample in samples], device=device)
    return GroundTruth(to_tensors(packed_arrays, device), PackedSequence.from_lengths(step_counts))


def _extract_features(network: SweepNetwork, truth: GroundTruth) -> PatchFeatures:
    correlation, appearance, in_plane, size_mm = (truth.batch[name] for name in INPUT_NAMES)
    return network.estimate_decorrelation(correlation, appearance, in_plane, size_mm, truth.sequence)


def _predict_steps(network: SweepNetwork, features: PatchFeatures, truth: GroundTruth, priors: Priors) -> Prediction:
    return network.predict_steps(features, truth.batch["in_plane"], truth.batch["size_mm"], priors, truth.sequence)


def _build_priors(samples: list[SweepSample], calibrations: list[Calibration] | None, device: torch.device) -> Priors:
    """Return priors with one case for each sample: calibrated if `calibrations` is given."""
    inputs = [
        build_prior_inputs(calibrations[index] if calibrations else None, sample.pivot_mm, sample.depth_mm)
        for index, sample in enumerate(samples)
    ]
    stacked_inputs = {name: np.stack([row[name] for row in inputs])[:, None] for name in inputs[0]}
    return Priors(**to_tensors(stacked_inputs, device))


def _build_two_case_priors(
    samples: list[SweepSample], calibrations: list[Calibration], features: PatchFeatures, reference_indices: Tensor
) -> Priors:
    """Return the uncalibrated and the calibrated case. The profile comes from `features`, so it has a gradient."""
    device = reference_indices.device
    band_weights = [
        compute_band_weights(compute_band_depths_mm(samples[reference_index].depth_mm), sample.depth_mm)
        for sample, reference_index in zip(samples, reference_indices.tolist(), strict=True)
    ]
    # Interpolates from the reference's depth bands to the sample's: (sweep, case, band, reference band).
    interpolation = torch.from_numpy(np.stack(band_weights)).to(features.decorrelation_rate)[:, None]
    calibrated = _build_priors(samples, calibrations, device)._replace(
        reference_pace=1 / (interpolation / features.decorrelation_rate[reference_indices, None, None]).sum(-1),
        reference_seen=interpolation @ features.mean_features[reference_indices, None],
    )
    uncalibrated = _build_priors(samples, None, device)
    return Priors(*(torch.cat(cases, dim=1) for cases in zip(uncalibrated, calibrated, strict=True)))


def _apply_profile_gain(
    prediction: Prediction, truth: GroundTruth, calibrations: list[Calibration], reference_indices: Tensor
) -> Prediction:
    """Scale the calibrated case as the service scales a profile: until its reference sweep has the true extent.

    The reference sweeps themselves are not scaled, so that their error remains in the loss.
    """
    device = reference_indices.device
    extent_components = torch.tensor(
        [ELEVATIONAL_TRANSLATION if calibration.pivot_mm is None else TILT for calibration in calibrations],
        device=device,
    )
    true_extents = truth.sequence.sum_by_sweep(truth.steps)[reference_indices, 0, extent_components]
    predicted_extents = truth.sequence.sum_by_sweep(prediction.steps)[
        reference_indices, CALIBRATED_CASE, extent_components
    ]
    gains = (true_extents / predicted_extents.clamp(min=1e-6)).clamp(*PROFILE_GAIN_RANGE)
    is_reference = reference_indices == torch.arange(len(reference_indices), device=device)
    gains = torch.where(is_reference, 1, gains)

    scaled_mask = torch.zeros(prediction.steps.shape[1:], device=device)
    scaled_mask[CALIBRATED_CASE, OUT_OF_PLANE] = 1
    factors = 1 + scaled_mask * (truth.sequence.broadcast_to_steps(gains) - 1)[:, None, None]
    return prediction._replace(steps=prediction.steps * factors)


def _compute_consistency_loss(prediction: Prediction, truth: GroundTruth, samples: list[SweepSample]) -> Tensor:
    """Sum the changes in total length that skipping frames causes.

    The supervised loss alone would let every speed regress towards the mean speed.
    """
    is_subsampled = torch.tensor([sample.is_subsampled for sample in samples[1:]], device=truth.steps.device)
    change_from_previous = compute_log_length_ratio(prediction, truth).diff(dim=0).abs().mean(1)
    return (change_from_previous * is_subsampled).sum()


def compute_uncalibrated_loss(network: SweepNetwork, samples: list[SweepSample]) -> Tensor:
    """Return the scalar loss of tracked sweeps, which have no beam labels and no calibration."""
    device = network.interval_gain.device
    truth = _pack_samples(samples, device)
    features = _extract_features(network, truth)
    prediction = _predict_steps(network, features, truth, _build_priors(samples, None, device))
    return compute_step_loss(prediction, truth)


def compute_probe_loss(
    network: SweepNetwork, probes: list[list[SweepSample]], teacher: SweepNetwork | None = None
) -> Tensor:
    """Return the scalar loss of simulated probes, uncalibrated and calibrated.

    The gradient passes through the calibration. The network therefore learns to make its bias the same in all of a
    probe's sweeps, so that a profile cancels it.

    Args:
        network: The network to train.
        probes: One result of `build_probe_samples` for each probe.
        teacher: A frozen network whose estimates of fans `network` also imitates.
    """
    device = network.interval_gain.device
    samples = [sample for probe in probes for sample in probe]
    sample_counts = [len(probe) for probe in probes]
    probe_offsets = np.cumsum(sample_counts) - sample_counts
    reference_indices = torch.from_numpy(np.repeat(probe_offsets, sample_counts)).to(device)
    calibrations = [_describe_calibration(probe[0], sample.depth_mm) for probe in probes for sample in probe]

    truth = _pack_samples(samples, device)

    def predict_both_cases(estimator: SweepNetwork) -> tuple[PatchFeatures, Prediction]:
        features = _extract_features(estimator, truth)
        priors = _build_two_case_priors(samples, calibrations, features, reference_indices)
        prediction = _predict_steps(estimator, features, truth, priors)
        return features, _apply_profile_gain(prediction, truth, calibrations, reference_indices)

    features, prediction = predict_both_cases(network)
    consistency_loss = _compute_consistency_loss(prediction, truth, samples) / len(probes)
    step_loss = compute_step_loss(prediction, truth)
    beam_loss = compute_beam_loss(prediction.beam, truth)
    decorrelation_loss = compute_decorrelation_loss(features.estimates, truth, reference_indices)
    loss = step_loss + beam_loss + decorrelation_loss + CONSISTENCY_WEIGHT * consistency_loss
    if teacher is None:
        return loss
    teacher_features, teacher_prediction = predict_both_cases(teacher)
    step_imitation_loss = compute_imitation_loss(prediction.steps, teacher_prediction.steps, truth)
    feature_imitation_loss = compute_feature_imitation_loss(
        (features.estimates[-1], prediction.beam), (teacher_features.estimates[-1], teacher_prediction.beam), truth
    )
    return loss + STEP_IMITATION_WEIGHT * step_imitation_loss + FEATURE_IMITATION_WEIGHT * feature_imitation_loss
