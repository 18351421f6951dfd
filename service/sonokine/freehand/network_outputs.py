"""The outputs of the default sweep network."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sonokine.core.arrays import Array


@dataclass(frozen=True, slots=True)
class NetworkOutputs:
    """The network's estimates for one sweep.

    Attributes:
        steps: As `sonokine.core.geometry` defines them, each directed forwards, shape (step, 6).
        log_step_error: The logarithm of each step's relative error, shape (step,).
        interval_factors: The 90 % half-width of the extent, per degree of tilt and per degree of slide (see
            `SLIDE_LEVER_DEPTHS`), shape (2,).
        decorrelation: In beam thicknesses, shape (step, band, column).
        patch_weights: The reliability of each value of `decorrelation`, in the same shape.
        band_decorrelation_rate: The mean decorrelation per step, shape (band,).
        mean_features: The mean correlation channels, then the mean appearance channels, shape (band, channel).
    """

    steps: Array
    log_step_error: Array
    interval_factors: Array
    decorrelation: Array
    patch_weights: Array
    band_decorrelation_rate: Array
    mean_features: Array

    @property
    def step_decorrelation(self) -> Array:
        """The weighted mean of `decorrelation` over the patches, shape (step,)."""
        return np.average(self.decorrelation, axis=(1, 2), weights=self.patch_weights)

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array]) -> Self:
        """Read the tensors by their ONNX output names, which are a stored format."""
        return cls(
            steps=tensors["steps"],
            log_step_error=tensors["log_step_error"],
            interval_factors=tensors["spread"],
            decorrelation=tensors["beams"],
            patch_weights=tensors["weight"],
            band_decorrelation_rate=tensors["pace"],
            mean_features=tensors["seen"],
        )
