"""The default strain network: align the frames, measure the residual motion, and estimate the fields from it.

The samples of a batch are independent. Under autocast, only hidden features are in half precision.
"""

from typing import override

import torch
from torch import Tensor, nn

from sonokine_training.networks.fields import compute_normal_strains
from sonokine_training.networks.migrations import (
    FORMAT_1_NAMES,
    STRAIN_ADDITIONS,
    register_addition_migration,
    register_key_migration,
)
from sonokine_training.networks.strain.aligner import Aligner
from sonokine_training.networks.strain.format_1.refiner import Format1Refiner
from sonokine_training.networks.strain.measurement import BasebandPair, MeasurementFilters
from sonokine_training.networks.strain.refiner import Estimate, MatchQuality, Refiner

FORMAT_1_SUBMODULE = "refiner.regularization_head."  # only weights of format 1 have it


class StrainNetwork(nn.Module):
    """The graph that is exported. Backward maps come from the same weights, with the frames swapped.

    Loading weights of format 1 replaces the aligner and the refiner by the refiner that those weights belong to. So
    create optimisers after loading.
    """

    OUTPUTS = ("fields", "log_error", "coherence", "overlap")

    def __init__(self) -> None:
        super().__init__()
        self.filters = MeasurementFilters()
        self.aligner = Aligner()
        self.refiner: Refiner | Format1Refiner = Refiner()
        register_key_migration(self, FORMAT_1_NAMES["strain"])
        self.register_load_state_dict_pre_hook(_adopt_format_1_layout)
        register_addition_migration(self, STRAIN_ADDITIONS)

    def run_passes(
        self, reference: Tensor, target: Tensor, valid: Tensor, start: Tensor, lines_per_column: Tensor
    ) -> tuple[Tensor, Estimate, MatchQuality]:
        """Run both passes on the inputs of `forward`. No gradient flows from the second into the first.

        Returns:
            The first pass's fields on cells, the final estimate, and the measurement that this was refined from.
        """
        if isinstance(self.refiner, Format1Refiner):
            return self.refiner.run_passes(reference, target, valid, start, lines_per_column)
        frames = BasebandPair(self.filters, reference, target, valid)
        displacement = self.aligner(start, frames.measure_residual(start))
        first_fields = torch.cat([displacement, compute_normal_strains(displacement)], 1)
        displacement = displacement.detach()
        measurement = frames.measure_residual(displacement)
        return first_fields, self.refiner(frames, displacement, measurement, lines_per_column), measurement

    @override
    def forward(
        self, reference: Tensor, target: Tensor, valid: Tensor, start: Tensor, lines_per_column: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Run both passes. The parameters are named as the ONNX inputs are.

        Args:
            reference: The first frame's baseband, shape (batch, 2, 4 × row, 2 × column).
            target: The second frame's baseband, OVERSAMPLING times finer, shape (batch, 2, 10 × row, 5 × column).
            valid: 1 inside the frame and 0 in the padding, shape (batch, 1, 4 × row, 2 × column).
            start: The initial displacement on cells, in grid steps, shape (batch, 2, row, column). `row` and
                `column` must be multiples of 8, for the pyramid.
            lines_per_column: RF lines per lateral grid step, shape (batch, 1, 1, 1).

        Returns:
            The fields, shape (batch, 4, 2 × row, 2 × column); then the log error, coherence and overlap, each of
            shape (batch, 1, row, column).
        """
        _, estimate, measurement = self.run_passes(reference, target, valid, start, lines_per_column)
        return estimate.fine_fields, estimate.log_error, measurement.coherence, measurement.overlap


def _adopt_format_1_layout(network: StrainNetwork, state_dict: dict[str, Tensor], prefix: str, *_: object) -> None:
    is_format_1 = any(key.startswith(prefix + FORMAT_1_SUBMODULE) for key in state_dict)
    if is_format_1 and isinstance(network.refiner, Refiner):
        device = next(network.parameters()).device
        refiner = Format1Refiner().train(network.training)
        network.refiner = refiner.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        del network.aligner
