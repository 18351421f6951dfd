"""Labels from trained models, for `sonokine train strain --teachers`.

Most of the gradient of the error from the truth is noise that no network can remove. A teacher's estimate is a function
of the inputs, so a network that imitates it converges in far fewer steps.
"""

from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from sonokine.core.arrays import Array
from sonokine.inference.session import open_session
from sonokine_training.elastography.loss import compute_field_errors, compute_loss_weights
from sonokine_training.elastography.samples import INPUT_NAMES, Sample, get_scene_kind, mirror_sample, simulate_sample
from sonokine_training.engine.tensors import to_tensors

ERROR_EXPONENT = 12  # a teacher whose error is 20 % larger gets about a tenth of the weight
TRUTH_FRACTION = 0.25  # of a label; it counters the biases that all teachers share
# The teachers blur sharp edges, and take part of a shear for rotation.
UNDISTILLED_KINDS = ("inclusion", "gel", "affine")

_open_teacher = cache(open_session)


def _run_teacher(path: Path, sample: Sample) -> Sample:
    inputs = {name: sample[name].numpy() for name in INPUT_NAMES}
    [fields] = _open_teacher(path, 1, False).run(["fields"], inputs)
    return sample | {"label": torch.from_numpy(fields)}


def _estimate_fields(path: Path, sample: Sample) -> Tensor:
    """Return the mean of a teacher's estimates for `sample` and for its mirror image."""
    mirrored = mirror_sample(_run_teacher(path, mirror_sample(sample)))
    return (_run_teacher(path, sample)["label"] + mirrored["label"]) / 2


def combine_estimates(estimates: list[Tensor], truth: Tensor, weights: Tensor) -> Tensor:
    """Return a label in which each field comes mostly from the estimate that has its smallest error."""
    errors = torch.stack([compute_field_errors(estimate, truth, weights) for estimate in estimates])
    teacher_weights = torch.softmax(-ERROR_EXPONENT * errors.clamp(min=1e-12).log(), 0)
    combined = (torch.cat(estimates) * teacher_weights[..., None, None]).sum(0, keepdim=True)
    return combined.lerp(truth, TRUTH_FRACTION)


def simulate_labelled_sample(seed: int, teachers: tuple[Path, ...], index: int) -> dict[str, Array]:
    """Return `simulate_sample`, with the "label" of the models in the ONNX files `teachers`."""
    arrays = simulate_sample(seed, index)
    if get_scene_kind(index) in UNDISTILLED_KINDS:
        return arrays | {"label": arrays["truth"]}
    sample = to_tensors(arrays, torch.device("cpu"))
    estimates = [_estimate_fields(path, sample) for path in teachers]
    label = combine_estimates(estimates, sample["truth"], compute_loss_weights(sample["valid"], sample["truth"]))
    return arrays | {"label": label.numpy()}
