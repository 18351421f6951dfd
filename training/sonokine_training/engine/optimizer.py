"""Muon for the hidden layers and Adam for the rest: this reaches Adam's error in far fewer steps."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import override

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

NEWTON_SCHULZ_STEPS = 5
LINEAR_COEFFICIENT = 3.4445  # this and the next two define Jordan et al.'s quintic iteration
CUBIC_COEFFICIENT = -4.775
QUINTIC_COEFFICIENT = 2.0315
NORM_EPSILON = 1e-12
UPDATE_RMS = 0.2  # about that of Adam's updates, so that one learning rate serves both optimisers
MIN_HIDDEN_WIDTH = 20  # narrower matrices are input or output layers
DEFAULT_WEIGHT_DECAY = 0.02
ADAM_BETAS = (0.9, 0.98)


def orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Move all singular values towards 1, by Jordan et al.'s Newton-Schulz iteration.

    Args:
        matrices: Shape (matrix, row, column).
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize_matrices(matrices.mT).mT
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + NORM_EPSILON)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=CUBIC_COEFFICIENT, alpha=QUINTIC_COEFFICIENT)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=LINEAR_COEFFICIENT)
    return matrices


class Muon(Optimizer):
    """Nesterov momentum with orthogonalised updates, and decoupled weight decay.

    `torch.optim.Muon` rejects convolutions, and iterates in bfloat16, which most CPUs emulate slowly.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.93) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @override
    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        loss = closure() if closure else None
        for group in self.param_groups:
            # Parameters of equal shape are updated together, which saves kernel launches on a GPU.
            parameters_by_shape = defaultdict(list)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameters_by_shape[parameter.shape].append(parameter)
            for parameters in parameters_by_shape.values():
                self._update_parameters(parameters, group["lr"], group["weight_decay"], group["momentum"])
        return loss

    @torch.no_grad()
    def _update_parameters(
        self, parameters: list[Tensor], learning_rate: float, weight_decay: float, momentum: float
    ) -> None:
        directions = []
        for parameter in parameters:
            assert parameter.grad is not None
            state = self.state[parameter]
            if not state:
                state["momentum_buffer"] = torch.zeros_like(parameter)
            state["momentum_buffer"].lerp_(parameter.grad, 1 - momentum)
            directions.append(parameter.grad.lerp(state["momentum_buffer"], momentum))
        updates = orthogonalize_matrices(torch.stack(directions).flatten(2))
        step_size = learning_rate * UPDATE_RMS * max(updates.shape[1:]) ** 0.5
        for parameter, update in zip(parameters, updates, strict=True):
            parameter.mul_(1 - learning_rate * weight_decay)
            parameter.sub_(update.reshape(parameter.shape), alpha=step_size)


def is_hidden_matrix(parameter: Tensor) -> bool:
    """Return whether `parameter` is the weight of a hidden layer, which Muon updates."""
    return parameter.dim() > 1 and min(len(parameter), parameter[0].numel()) >= MIN_HIDDEN_WIDTH


def create_adam(parameters: Iterable[Tensor], learning_rate: float) -> Adam:
    """Return Adam with this project's settings."""
    return Adam(parameters, learning_rate, ADAM_BETAS, fused=True)


def create_muon_and_adam(
    network: nn.Module, learning_rate: float, weight_decay: float = DEFAULT_WEIGHT_DECAY
) -> list[Optimizer]:
    """Return Muon for the hidden matrices of `network`, and Adam, without weight decay, for its other parameters."""
    hidden_matrices = [parameter for parameter in network.parameters() if is_hidden_matrix(parameter)]
    other_parameters = [parameter for parameter in network.parameters() if not is_hidden_matrix(parameter)]
    return [Muon(hidden_matrices, learning_rate, weight_decay), create_adam(other_parameters, learning_rate)]
