"""The sweep estimators. To serve a new model architecture, subclass `SweepEstimator` and add it to `ESTIMATORS`."""

from sonokine.freehand.estimators.base import SweepEstimator
from sonokine.freehand.estimators.decorrelation import DecorrelationEstimator
from sonokine.freehand.estimators.pairwise import PairwiseEstimator

__all__ = ["ESTIMATORS", "SweepEstimator"]

# Keyed by the `arch` of a model card.
ESTIMATORS: dict[str, SweepEstimator] = {
    "default": DecorrelationEstimator(),
    "prevost": PairwiseEstimator(),
    "seven-layer": PairwiseEstimator(),
    "seven-layer-flow": PairwiseEstimator(),
}
