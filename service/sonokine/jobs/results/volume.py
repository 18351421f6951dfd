"""The result of the `volume` job."""

import io
import json
from dataclasses import dataclass
from typing import Any, ClassVar, Self, override

import nrrd
import numpy as np
from PIL import Image

from sonokine.core.formats import VOLUME_FORMATS
from sonokine.core.results import Voxels
from sonokine.io.writers.png import write_png
from sonokine.io.writers.volume import write_volume_nifti, write_volume_nrrd
from sonokine.jobs.results.base import Result, SummaryWarningsMixin, WriterTable

VOXEL_SIZE_DECIMALS = 9  # Removes the rounding error in the length of a rotated axis.


@dataclass(frozen=True, repr=False)
class VolumeResult(Voxels, SummaryWarningsMixin, Result):
    """A volume.

    Attributes:
        summary: The frames used, the meaning of the axes and the warnings. With estimated poses, also the extent
            and the model.
    """

    summary: dict[str, Any]

    formats = VOLUME_FORMATS
    writers: ClassVar[WriterTable] = {
        "nrrd": lambda result: write_volume_nrrd(result, result.summary),
        "nii.gz": lambda result: write_volume_nifti(result, result.summary),
        "png": lambda result: write_png(result.plot()),
    }

    @override
    def __repr__(self) -> str:
        return f"VolumeResult({self.values.shape} voxels of {self.voxel_mm} mm, warnings={self.warnings})"

    @classmethod
    @override
    def decode(cls, data: bytes) -> Self:
        file = io.BytesIO(data)
        header = nrrd.read_header(file)
        values = nrrd.read_data(header, file, index_order="C")
        voxel_edges_mm = np.transpose(header["space directions"])
        voxel_mm = round(float(np.linalg.norm(voxel_edges_mm[:, 0])), VOXEL_SIZE_DECIMALS)
        return cls(
            values=np.require(values, requirements="W"),  # pynrrd may return a read-only view
            voxel_mm=voxel_mm,
            origin_mm=header["space origin"],
            axes=voxel_edges_mm / voxel_mm,
            summary=json.loads(header["summary"]),
        )

    def plot(self) -> Image.Image:
        """Draw the three orthogonal planes through the centre of the volume."""
        from sonokine.io.plots.volume import draw_volume

        return draw_volume(self, self.warnings)
