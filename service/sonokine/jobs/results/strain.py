"""The result of the `strain` and `sequence` jobs."""

import io
import json
from dataclasses import dataclass
from typing import ClassVar, Self, override

import numpy as np
from PIL import Image

from sonokine.core.arrays import Float32
from sonokine.core.formats import STRAIN_FORMATS
from sonokine.core.results import StrainMaps
from sonokine.io.writers.png import write_png
from sonokine.io.writers.strain import write_strain_json, write_strain_mat, write_strain_npz, write_strain_nrrd
from sonokine.jobs.results.base import Result, SummaryWarningsMixin, WriterTable


@dataclass(frozen=True, repr=False)
class StrainResult(StrainMaps, SummaryWarningsMixin, Result):
    """Strain maps and their summary. Each of `maps` is also an attribute, such as `result.axial_strain`."""

    formats = STRAIN_FORMATS
    writers: ClassVar[WriterTable] = {
        "npz": write_strain_npz,
        "mat": write_strain_mat,
        "nrrd": write_strain_nrrd,
        "png": lambda result: write_png(result.plot()),
        "json": write_strain_json,
    }

    def __getattr__(self, name: str) -> Float32:
        # `maps` itself is missing while an instance is being copied or unpickled.
        if name == "maps" or name not in self.maps:
            raise AttributeError(f"{type(self).__name__} has no map or attribute {name!r}")
        return self.maps[name]

    @override
    def __repr__(self) -> str:
        return f"{type(self).__name__}(maps={list(self.maps)}, summary={self.summary})"

    @classmethod
    @override
    def decode(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as archive:
            maps = dict(archive)
        summary = json.loads(maps.pop("summary").item())
        return cls(maps, summary)

    def plot(self, name: str | None = None) -> Image.Image:
        """Draw the B-mode image beside the map `name`: by default axial strain, or else the first map requested."""
        from sonokine.io.plots.strain import draw_strain

        return draw_strain(self, name)
