"""The result of the `modulus` job."""

from dataclasses import dataclass
from typing import override

from PIL import Image

from sonokine.jobs.results.strain import StrainResult


@dataclass(frozen=True, repr=False)
class ModulusResult(StrainResult):
    """The maps `relative_modulus` and `confidence`, and a summary whose `assumptions` describe the mechanical model."""

    @override
    def plot(self, name: str | None = None) -> Image.Image:
        """Draw the B-mode image beside the map `name`: by default the modulus, in kPa if it is known."""
        return super().plot(name or ("modulus_kpa" if "modulus_kpa" in self.maps else "relative_modulus"))
