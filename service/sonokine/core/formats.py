"""The output formats of each result type. The first format of each tuple is the default."""

from sonokine.core.errors import InvalidInputError

MEDIA_TYPES = {
    "npz": "application/x-npz",
    "mat": "application/x-matlab-data",
    "nrrd": "application/x-nrrd",
    "png": "image/png",
    "json": "application/json",
    "csv": "text/csv",
    "mp4": "video/mp4",
    "igs.mha": "application/x-metaimage",
    "nii.gz": "application/gzip",
}
STRAIN_FORMATS: tuple[str, ...] = ("npz", "mat", "nrrd", "png", "json")
TRACK_FORMATS: tuple[str, ...] = ("npz", "mat", "csv", "png", "mp4")
TRAJECTORY_FORMATS = ("json", "csv", "png", "igs.mha")
PROFILE_FORMATS = ("json",)
VOLUME_FORMATS = ("nrrd", "nii.gz", "png")
HIP_FORMATS = ("json", "png")


def select_format(requested: str | None, formats: tuple[str, ...]) -> str:
    """Return the member of `formats` that `requested` names, or the default if it is empty."""
    selected = (requested or formats[0]).strip().lower()
    if selected not in formats:
        raise InvalidInputError(
            f"format must be one of: {', '.join(formats)}.", code="unsupported_output_format", field="format"
        )
    return selected


def infer_format(path: str, formats: tuple[str, ...]) -> str:
    """Return the member of `formats` that is the extension of `path`."""
    for name in formats:
        if path.lower().endswith(f".{name}"):
            return name
    extensions = ", ".join(f".{name}" for name in formats)
    raise InvalidInputError(f"{path} must end in one of: {extensions}.", code="unsupported_output_format")
