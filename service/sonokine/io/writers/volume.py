"""A volume as files."""

from typing import Any

from sonokine.core.results import Voxels
from sonokine.io.writers.base import Chunks
from sonokine.io.writers.nifti import write_nifti
from sonokine.io.writers.nrrd import write_nrrd


def write_volume_nrrd(voxels: Voxels, summary: dict[str, Any]) -> Chunks:
    """Encode `voxels` with their position in space, and `summary` as a key that holds JSON."""
    fields = {
        "kinds": ["domain", "domain", "domain"],
        # SlicerIGSIO takes the poses of a sequence as RAS. With the same label, a volume and its sequence coincide.
        "space": "right-anterior-superior",
        "space directions": voxels.voxel_mm * voxels.axes.T,
        "space origin": voxels.origin_mm,
        "space units": ["mm", "mm", "mm"],
    }
    return write_nrrd(voxels.values, fields, {"summary": summary})


def write_volume_nifti(voxels: Voxels, summary: dict[str, Any]) -> Chunks:
    """Encode `voxels`, with a description that says whether their poses were estimated or tracked."""
    poses_are_estimated = "model" in summary
    axes_note = "May be a mirror image." if poses_are_estimated else "Tracker's axes."
    return write_nifti(voxels, f"{axes_note} No anatomical orientation is claimed.")
