"""One estimator for each strain model architecture.

To serve a new architecture, subclass `StrainEstimator` in a module here and add it to `ESTIMATORS`.
"""

from sonokine.elastography.estimators.base import StrainEstimator
from sonokine.elastography.estimators.default import DefaultEstimator
from sonokine.elastography.estimators.mpwc import MpwcEstimator

__all__ = ["ESTIMATORS", "StrainEstimator"]

# Keyed by the `arch` of a model's card.
ESTIMATORS: dict[str, StrainEstimator] = {
    "default": DefaultEstimator(),
    "mpwc++": MpwcEstimator(),
}
