"""Read manifest.csv, the list of a user's volumes or tracked sweeps."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sonokine.core.errors import SetupError
from sonokine_training.manifest import iterate_manifest
from sonokine_training.manifest_headings import ManifestSchema

PATH_COLUMNS = ("file", "poses", "image_to_probe")
COLUMN_ALIASES = {
    "file": ("file name",),
    "subject": ("subject id",),
    "span_deg": ("span",),
    "pivot_mm": ("pivot",),
    "pixel_mm": ("pixel size mm", "pixel spacing mm"),
    "slice_mm": ("slice spacing mm",),
    "poses": ("poses file",),
}


class Entry(BaseModel):
    """One row of a manifest. Paths are relative to its directory, and spelt as they are on disk.

    Attributes:
        file: A volume or a sweep: one file, or a directory that holds a series.
        subject: The subject's identifier, case-folded and in Unicode form NFC.
        geometry: For a volume, whether its slices are parallel or form an evenly spaced fan.
        span_deg: The angle between the first and the last slice of a fan.
        pivot_mm: The depth of the rotation axis; negative above the image.
        pixel_mm: The pixel spacing, which overrides the file's.
        slice_mm: The spacing of parallel slices, which overrides the file's.
        frame_axis: The array axis that runs over frames.
        probe_side: The edge of the image at which the probe lies.
        poses: The file of tracker poses.
        image_to_probe: The file of the spatial calibration matrix.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    file: str
    subject: str
    geometry: Literal["cartesian", "fan"] | None = None
    span_deg: float | None = Field(None, gt=0, le=180)
    pivot_mm: float | None = Field(None, ge=-1000, le=10)
    pixel_mm: float | None = Field(None, gt=0, le=5)
    slice_mm: float | None = Field(None, gt=0, le=10)
    frame_axis: int | None = Field(None, ge=0, le=2)
    probe_side: Literal["top", "left", "right", "bottom"] = "top"
    poses: str | None = None
    image_to_probe: str | None = None


def _validate_volume_geometry(entry: Entry, location: str) -> None:
    is_complete_fan = entry.geometry == "fan" and None not in (entry.span_deg, entry.pivot_mm)
    if entry.geometry != "cartesian" and not is_complete_fan:
        raise SetupError(
            f"{location}: geometry must be cartesian; or fan, with span_deg and pivot_mm.",
            code="manifest_geometry_incomplete",
            field="geometry",
        )


def read_manifest(directory: Path, volumes: bool) -> list[Entry]:
    """Read and validate the manifest in `directory`.

    Args:
        directory: The directory of the manifest and of the files that it lists.
        volumes: Whether the files are volumes, which need a geometry, rather than tracked sweeps.

    Returns:
        The entries in file order, without blank rows and comments.
    """
    entries = []
    for entry, location in iterate_manifest(directory, ManifestSchema(Entry, PATH_COLUMNS, COLUMN_ALIASES)):
        if volumes:
            _validate_volume_geometry(entry, location)
        entries.append(entry)
    return entries
