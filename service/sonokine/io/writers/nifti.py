"""Gzipped NIfTI-1, through NiBabel."""

import numpy as np
from zlib_ng import gzip_ng

from sonokine.core.results import Voxels
from sonokine.io.writers.base import Chunks


def write_nifti(voxels: Voxels, description: str) -> Chunks:
    """Encode `voxels` as a .nii.gz file, whose header holds the first 80 characters of `description`."""
    import nibabel

    index_to_mm = np.eye(4)
    index_to_mm[:3, :3] = voxels.voxel_mm * voxels.axes
    index_to_mm[:3, 3] = voxels.origin_mm
    image = nibabel.Nifti1Image(voxels.values.T, index_to_mm)  # NIfTI is RAS, as the NRRD file and a sequence are.
    image.header.set_xyzt_units("mm")
    image.header["descrip"] = description
    return [gzip_ng.compress(image.to_bytes(), compresslevel=1, mtime=0)]
