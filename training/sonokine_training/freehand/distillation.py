"""The teacher of `sonokine train angles --teachers`.

A short run sees far fewer probes than the teacher did, and so loses accuracy on fans while it learns slides and rolls.
Imitating the teacher's estimates of fans, and ending nearer to its weights, limits that loss.
"""

from pathlib import Path

import torch

from sonokine_training.engine.pretrained import find_teachers
from sonokine_training.engine.tensors import blend_weights
from sonokine_training.networks.sweep import OPTIONAL_MODULE, SweepNetwork

# Of the final weights. A smaller fraction is better on limbs; this is about the smallest that passes tests/accuracy.
TEACHER_FRACTION = 0.3


def load_teacher(directory: Path) -> SweepNetwork:
    """Return the one default sweep model in `directory`, frozen, or raise SetupError."""
    [weights_path] = find_teachers(directory, "angles", ".pt", max_count=1)
    teacher = SweepNetwork()
    teacher.load_state_dict(torch.load(weights_path, "cpu", weights_only=True))
    return teacher.eval().requires_grad_(False)


def blend_with_teacher(network: SweepNetwork, teacher: SweepNetwork) -> None:
    """Move the weights of `network` towards the teacher's, except those of the module that a teacher may lack."""
    targets = {name: values for name, values in teacher.named_parameters() if not name.startswith(OPTIONAL_MODULE)}
    blend_weights(network, targets, TEACHER_FRACTION)
