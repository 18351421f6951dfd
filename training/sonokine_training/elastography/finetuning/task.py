"""The fine-tuning task: the paper's schedule, and the selection of the weights to keep."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import override

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor
from torch.optim import Optimizer

from sonokine.core.arrays import Array
from sonokine_training.elastography.finetuning.objective import Batch, Objective, PairSampler
from sonokine_training.elastography.finetuning.pair_selection import PairStore
from sonokine_training.elastography.validation import OVERALL_ERROR
from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.paths import RunPaths
from sonokine_training.engine.task import Evaluation, Task

EPOCH_COUNT = 40
STAGE_COUNT = 4  # the learning rate halves at each stage, which is every 10 epochs
WARMUP_STEPS = 20
HELD_OUT_WINDOW_COUNT = 24
SIMULATED_PAIR_COUNT = 40
INTERPOLATION_FRACTIONS = (0.7, 0.5, 0.3)
SIMULATED_ERROR_TOLERANCE = 1.03  # smaller changes are within the noise of so few pairs
COLOUR_RANGE_QUANTILES = (0.01, 0.99)


@dataclass(frozen=True, slots=True)
class Candidate:
    """The scores of one interpolation between the starting weights and the fine-tuned weights.

    Attributes:
        fraction: 0 for the starting weights, and 1 for the fine-tuned ones.
        held_out_loss: The geometric mean of the loss on the held-out pairs.
        metrics: The errors on simulated pairs.
    """

    fraction: float
    held_out_loss: float
    metrics: dict[str, float]

    def list_regressions(self, baseline: Candidate) -> list[str]:
        """Return the names of the data sets on which this is worse than `baseline`, or not finite."""
        error_threshold = SIMULATED_ERROR_TOLERANCE * baseline.metrics[OVERALL_ERROR]
        checks = {
            "the held-out pairs": self.held_out_loss <= baseline.held_out_loss,
            "simulated truth": self.metrics[OVERALL_ERROR] <= error_threshold,
        }
        return [name for name, has_passed in checks.items() if not has_passed]

    def describe_change(self, baseline: Candidate) -> str:
        """Return a phrase with the scores of `baseline` and of this candidate."""
        return (
            f"the held-out loss from {baseline.held_out_loss:.4g} to {self.held_out_loss:.4g}, and the strain error on "
            f"simulated truth from {baseline.metrics[OVERALL_ERROR]:.3g} % to {self.metrics[OVERALL_ERROR]:.3g} %"
        )


def compute_paper_schedule(step: int, step_count: int) -> float:
    """Return the learning rate of `step` over the initial learning rate."""
    return min(1, (step + 1) / WARMUP_STEPS) / 2 ** (STAGE_COUNT * step // step_count)


def _format_verdict(initial: Candidate, tuned: Candidate, selected: Candidate) -> str:
    sentences = [f"Fine-tuning took {tuned.describe_change(initial)}."]
    if regressions := tuned.list_regressions(initial):
        sentences.append(f"That is worse on {' and on '.join(regressions)}.")
    if selected is initial:
        sentences.append("The starting weights were kept.")
    elif selected is tuned:
        sentences.append("The fine-tuned weights were kept.")
    else:
        change = selected.describe_change(initial)
        sentences.append(f"Weights {selected.fraction:.0%} of the way were kept, which take {change}.")
    return " ".join(sentences)


def _write_comparison_image(strain_before: Array, strain_after: Array, caption: str, path: Path) -> None:
    strains_pct = 100 * np.stack([strain_before, strain_after])
    low, high = np.quantile(strains_pct, COLOUR_RANGE_QUANTILES)
    figure = Figure((10, 5), layout="constrained")
    for axes, strain_pct, title in zip(figure.subplots(1, 2), strains_pct, ("Before", "After"), strict=True):
        image = axes.imshow(strain_pct, vmin=low, vmax=high, aspect="auto")
        axes.set(title=title, xticks=[], yticks=[])
    figure.colorbar(image, label="Axial strain (%), on a held-out pair")
    figure.supxlabel(caption, size=8, wrap=True)
    figure.savefig(path, dpi=90)


class FinetuneTask(Task[Batch]):
    """`sonokine finetune`.

    Args:
        config: The run's configuration.
        paths: The run's files.
        objective: The loss, and the network with its starting weights loaded.
        pairs: The user's pairs, as `objective` prepared them.
        force: Whether to keep the fine-tuned weights even if they are worse.
        credit: The source of the recordings, for the card.

    Attributes:
        verdict: After the evaluation, sentences that give the scores and say which weights were kept.
    """

    def __init__(
        self,
        config: TrainingConfig,
        paths: RunPaths,
        objective: Objective,
        pairs: PairStore,
        force: bool = False,
        credit: str = "",
    ) -> None:
        super().__init__(config, paths, objective.device)
        self.objective = objective
        self.pairs = pairs
        self.force = force
        self.credit = credit
        self.network = objective.network
        self.source = objective.create_source(PairSampler.for_current_rank(pairs, config), self.cache_directory)
        self.initial_weights = copy.deepcopy(self.network.state_dict())
        self.verdict: str | None = None

    @override
    def create_optimizers(self) -> list[Optimizer]:
        return self.objective.create_optimizers()

    @override
    def get_learning_rate_factor(self, step: int) -> float:
        return compute_paper_schedule(step, self.step_count)

    @override
    def compute_loss(self, batch: Batch) -> Tensor:
        return self.objective.compute_loss(batch)

    @override
    def export_network(self, path: Path) -> None:
        self.objective.export_network(path)

    def _load_candidate(self, tuned_weights: dict[str, Tensor], fraction: float) -> Candidate:
        """Load the interpolated weights into the network, and score them."""
        self.network.load_state_dict(
            {name: initial.lerp(tuned_weights[name], fraction) for name, initial in self.initial_weights.items()}
        )
        held_out = self.pairs.held_out_indices
        positions = np.linspace(0, len(held_out), HELD_OUT_WINDOW_COUNT, endpoint=False).astype(int)
        losses = [
            self.objective.compute_held_out_loss(self.pairs.load_pair(held_out[position]), np.random.default_rng(seed))
            for seed, position in enumerate(positions)
        ]
        held_out_loss = float(torch.stack(losses).log().mean().exp())
        return Candidate(fraction, held_out_loss, self.objective.validate_network(SIMULATED_PAIR_COUNT))

    def _load_best_interpolation(self, tuned_weights: dict[str, Tensor], initial: Candidate) -> Candidate:
        """An interpolation often has most of the improvement, and little of the forgetting."""
        for fraction in INTERPOLATION_FRACTIONS:
            candidate = self._load_candidate(tuned_weights, fraction)
            if not candidate.list_regressions(initial):
                return candidate
        self.network.load_state_dict(self.initial_weights)
        return initial

    @override
    @torch.no_grad()
    def evaluate_network(self) -> Evaluation:
        tuned_weights = copy.deepcopy(self.network.state_dict())
        displayed_pair = self.pairs.load_pair(self.pairs.held_out_indices[0])
        initial = self._load_candidate(tuned_weights, 0)
        strain_before = self.objective.estimate_axial_strain(displayed_pair)
        selected = tuned = self._load_candidate(tuned_weights, 1)
        if tuned.list_regressions(initial) and not self.force:
            selected = self._load_best_interpolation(tuned_weights, initial)
        self.verdict = _format_verdict(initial, tuned, selected)
        strain_after = self.objective.estimate_axial_strain(displayed_pair)
        _write_comparison_image(strain_before, strain_after, self.verdict, self.paths.comparison_image)

        credit = f" ({self.credit})" if self.credit else ""
        description = (
            f"Unlabelled RF{credit}: {len(self.pairs.training_indices)} pairs to train on and "
            f"{len(self.pairs.held_out_indices)} held "
            f"out; recordings: {self.pairs.recording_count}. {self.verdict}"
        )
        changes = {
            "held_out_loss_before": round(initial.held_out_loss, 4),
            "held_out_loss_after": round(selected.held_out_loss, 4),
            "share_kept": selected.fraction,
        }
        return Evaluation(description, selected.metrics | changes)
