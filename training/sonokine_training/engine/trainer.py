"""One optimiser step: autocast, gradient averaging, clipping, and the skipping of non-finite steps."""

import math
from dataclasses import dataclass
from typing import Any, override

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.lr_scheduler import LambdaLR

from sonokine_training.engine import distributed
from sonokine_training.engine.runtime import Runtime
from sonokine_training.engine.task import Task

type OptimizerState = dict[str, dict[str, Tensor]]  # by parameter name, then by the optimiser's own key


@dataclass(frozen=True, slots=True)
class StepResult:
    """The measurements of one step. The loss is the mean over all ranks, and the norm is taken before clipping."""

    loss: float
    gradient_norm: float
    learning_rate: float

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.loss) and math.isfinite(self.gradient_norm)


class _LossModule(nn.Module):
    """A task's loss as a module's forward pass, which is the only call that DistributedDataParallel tracks."""

    def __init__(self, task: Task[Any]) -> None:
        super().__init__()
        self.network = task.network
        self.compute_loss = task.compute_loss

    @override
    def forward(self, batch: object) -> Tensor:
        return self.compute_loss(batch)


class Trainer[BatchT]:
    """Updates the network of `task`, one step at a time from `first_step`."""

    def __init__(self, task: Task[BatchT], runtime: Runtime, first_step: int = 0) -> None:
        self.task = task
        self.runtime = runtime
        self.parameters: dict[str, Tensor] = dict(task.network.named_parameters())
        self.buffers = list(task.network.buffers())
        self.optimizers = task.create_optimizers()
        self.schedulers = [
            LambdaLR(optimizer, lambda offset: task.get_learning_rate_factor(first_step + offset))
            for optimizer in self.optimizers
        ]
        self.loss_module: nn.Module = _LossModule(task).train()
        if distributed.get_world_size() > 1:
            # Some losses do not use every output. This option also stops the gradient buckets from being rebuilt
            # after the first step, which would give a resumed run another order of summation.
            self.loss_module = DistributedDataParallel(self.loss_module, find_unused_parameters=True)

    def run_step(self, step: int, batch: BatchT) -> StepResult:
        """Update the weights from `batch`. If the loss or a gradient is not finite, only the schedule advances."""
        # Dropout draws from torch's generator. Seeding it for each step leaves no state to checkpoint.
        seed_sequence = np.random.SeedSequence([self.task.config.seed, step, distributed.get_rank()])
        torch.manual_seed(int(seed_sequence.generate_state(1, np.uint64)[0]))
        saved_buffers = [buffer.clone() for buffer in self.buffers]

        with torch.autocast(self.runtime.device.type, torch.bfloat16, enabled=self.runtime.use_bfloat16):
            loss = self.loss_module(batch)
        loss.backward()
        gradient_norm = nn.utils.clip_grad_norm_(self.parameters.values(), self.task.MAX_GRADIENT_NORM)
        mean_loss = distributed.average_across_ranks(loss.detach())
        loss_value, norm_value = torch.stack([mean_loss, gradient_norm]).tolist()  # one host synchronisation
        result = StepResult(loss_value, norm_value, float(self.schedulers[0].get_last_lr()[0]))

        if not result.is_finite:
            self.task.network.zero_grad()  # an optimiser ignores parameters without a gradient
            for buffer, saved_buffer in zip(self.buffers, saved_buffers, strict=True):
                buffer.copy_(saved_buffer)  # the forward pass has corrupted any running statistics
        for optimizer, scheduler in zip(self.optimizers, self.schedulers, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            scheduler.step()
        return result

    def get_optimizer_state(self) -> OptimizerState:
        """Return the optimisers' state by parameter name, which is independent of the order of the parameters."""
        names = {parameter: name for name, parameter in self.parameters.items()}
        return {
            names[parameter]: state for optimizer in self.optimizers for parameter, state in optimizer.state.items()
        }

    def load_optimizer_state(self, saved_state: OptimizerState) -> None:
        """Restore the result of `get_optimizer_state`, on the parameters' device."""
        names = {parameter: name for name, parameter in self.parameters.items()}
        for optimizer in self.optimizers:
            ordered_names = [names[parameter] for group in optimizer.param_groups for parameter in group["params"]]
            state = {index: saved_state[name] for index, name in enumerate(ordered_names) if name in saved_state}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
