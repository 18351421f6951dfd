"""The interface between the strain pipeline and a model architecture."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from sonokine.core.arrays import Float32
from sonokine.core.parallel import DeferredCall
from sonokine.core.warnings import ResultWarning
from sonokine.elastography.demodulation import BandSpectrum
from sonokine.elastography.motion import Motion
from sonokine.inference.session import Model


@dataclass(frozen=True, slots=True)
class PreparedFrame:
    """A frame that is ready for an estimator.

    Attributes:
        rf: Standardized RF, shape (sample, line).
        band: The spectrum of `rf` around its carrier, on the recording's grid.
        name: The frame's label in error messages.
        bmode: The call of `compute_bmode_db`, if the reply is known to need it. An estimator may start it.
    """

    rf: Float32
    band: BandSpectrum
    name: str
    bmode: DeferredCall[Float32] | None = None


class StrainEstimator(ABC):
    """Builds one architecture's inputs, runs its model, and converts the outputs to a `Motion`.

    Estimators hold no state: one instance serves every model of its architecture, on any thread.

    Attributes:
        input_names: The names of the ONNX graph's inputs.
        predicts_strain: Whether the network outputs strain. If not, the estimator derives it from displacement.
        mismatch_advice: A sentence to add to the error for frames that do not match, if the model may be the cause.
    """

    input_names: ClassVar[frozenset[str]]
    predicts_strain: ClassVar[bool]
    mismatch_advice: ClassVar[str] = ""

    def list_model_warnings(self, model: Model) -> list[ResultWarning]:
        """Return the warnings that apply to every result of `model`."""
        return []

    @abstractmethod
    def estimate_motion(
        self, first: PreparedFrame, second: PreparedFrame, valid_mask: Float32, model: Model, *, backward: bool
    ) -> list[Motion]:
        """Estimate the motion between two different frames.

        Args:
            first: The reference frame.
            second: The deformed frame, on the same grid.
            valid_mask: 1 where both frames hold signal, shape (grid.row_count, grid.column_count).
            model: A model of this architecture.
            backward: Whether to also estimate the motion from `second` to `first`.

        Returns:
            The forward motion, followed by the backward motion if it was requested.
        """
