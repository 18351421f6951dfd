"""The user's stills and masks, which `--stills DIR` lists in manifest.csv."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from sonokine.core.arrays import Array
from sonokine.core.errors import SetupError
from sonokine.core.parameters.sweep import SweepOptions
from sonokine.hip_dysplasia.network_interface import LANDMARK_NAMES, MASK_NAMES
from sonokine.hip_dysplasia.preprocessing import compute_resized_shape
from sonokine.io.readers.sweep import read_sweep
from sonokine.jobs.sources import collect_uploads
from sonokine_training.fingerprint import compute_content_fingerprint
from sonokine_training.hip.samples import DEFAULT_DIAMETER_FRACTION, LabelledStill, create_scores, label_other_anatomy
from sonokine_training.manifest import iterate_manifest
from sonokine_training.manifest_headings import ManifestSchema

PATH_COLUMNS = ("file", "mask")
CREDIT_NAME = "credit.txt"
MAX_DIAMETER_PX = 110  # a still with a larger head is reduced, since no view shows one above 66 pixels
HEAD_INDEX = MASK_NAMES.index("head")


class StillEntry(BaseModel):
    """One row of the manifest. Positions are in the image's pixels."""

    model_config = ConfigDict(allow_inf_nan=False)

    file: str
    mask: str | None = None
    hip: bool = True
    standard: bool | None = None
    split: Literal["train", "validation"] = "train"
    turning_point_x: float | None = Field(None, ge=0)
    turning_point_y: float | None = Field(None, ge=0)
    lower_limb_x: float | None = Field(None, ge=0)
    lower_limb_y: float | None = Field(None, ge=0)
    labrum_x: float | None = Field(None, ge=0)
    labrum_y: float | None = Field(None, ge=0)


def _create_error(message: str, code: str) -> SetupError:
    return SetupError(message, code=code, field="stills")


def _read_entries(directory: Path) -> list[StillEntry]:
    schema = ManifestSchema(StillEntry, PATH_COLUMNS, aliases={"file": ("file name", "image")})
    entries = [entry for entry, _ in iterate_manifest(directory, schema)]
    if not any(entry.split == "train" for entry in entries):
        raise _create_error(f"The manifest in {directory} lists no still whose split is train. Add one.", "no_stills")
    return entries


def _read_image(path: Path) -> Array:
    """Return the grey levels of a still in any format that the service reads."""
    frames = read_sweep(collect_uploads(sweep=path)["sweep"], SweepOptions.parse_fields({})).frames
    if len(frames) > 1:
        raise _create_error(f"{path} has {len(frames)} frames. Save the labelled frame alone.", "not_a_still")
    return frames[0]


def _read_labels(path: Path) -> Array:
    """Return a mask's values as they are stored, or its indices if it has a palette."""
    try:
        with Image.open(path) as image:
            return np.array(image if len(image.getbands()) == 1 else image.convert("L"))
    except OSError:
        raise _create_error(f"{path} is missing, or is not an image. Save the mask as PNG.", "invalid_mask") from None


def _read_masks(path: Path, shape: tuple[int, ...]) -> Array:
    """Return one boolean mask for each of MASK_NAMES, from an image whose labels number them from 1."""
    labels = _read_labels(path)
    if labels.shape != shape:
        message = f"{path} has shape {labels.shape} and its image has {shape}. Save them at one size."
        raise _create_error(message, "invalid_mask")
    if labels.max() > len(MASK_NAMES):
        legend = ", ".join(f"{label} {name}" for label, name in enumerate(MASK_NAMES, start=1))
        raise _create_error(f"{path} has the label {labels.max()}. Use 0 for the background, {legend}.", "invalid_mask")
    masks = np.stack([labels == label for label in range(1, len(MASK_NAMES) + 1)]).astype(np.uint8)
    if masks[HEAD_INDEX].any():  # the head includes whatever overlaps it
        cv2.fillConvexPoly(masks[HEAD_INDEX], cv2.convexHull(cv2.findNonZero(masks[HEAD_INDEX])), 1)
    return masks.astype(bool)


def _compute_centroid(mask: Array) -> Array:
    """Return the x and y of a mask's centroid; NaN if it is empty."""
    return np.argwhere(mask).mean(0)[::-1] if mask.any() else np.full(2, np.nan)


def _label_hip(entry: StillEntry, image: Array, masks: Array, has_masks: Array) -> LabelledStill:
    landmarks = {name: [getattr(entry, f"{name}_{axis}", None) for axis in "xy"] for name in LANDMARK_NAMES}
    landmarks_px = np.array(list(landmarks.values()), float)
    head_centre_px = _compute_centroid(masks[HEAD_INDEX])
    landmarks_px[LANDMARK_NAMES.index("head_centre")] = head_centre_px
    landmarks_px[np.isnan(landmarks_px).any(1)] = np.nan
    diameter_px = DEFAULT_DIAMETER_FRACTION * max(image.shape)
    centre_px = np.array(image.shape[::-1]) / 2
    if masks[HEAD_INDEX].any():
        diameter_px = 2 * np.sqrt(masks[HEAD_INDEX].sum() / np.pi)
        centre_px = head_centre_px - (0.4 * diameter_px, 0)
    # A standard plane passes every item of the checklist. Which item fails in any other is unknown.
    items = {"straight_ilium": 1, "lower_limb": 1, "labrum": 1} if entry.standard else {}
    scores = create_scores(hip=1, standard_plane=np.nan if entry.standard is None else entry.standard, **items)
    return LabelledStill(
        image, masks, has_masks, landmarks_px, scores, np.array(np.nan), centre_px, np.array(diameter_px)
    )


def _reduce_still(still: LabelledStill) -> LabelledStill:
    """Return `still` with a head of at most MAX_DIAMETER_PX, which bounds the memory and the time that it takes."""
    scale = MAX_DIAMETER_PX / float(still.diameter_px)
    if scale >= 1:
        return still
    size = compute_resized_shape(still.image.shape, round(scale * max(still.image.shape)))[::-1]
    scales = np.divide(size, still.image.shape[::-1])
    masks = [cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0.5 for mask in still.masks]
    return replace(
        still,
        image=cv2.resize(still.image, size, interpolation=cv2.INTER_AREA),
        masks=np.stack(masks),
        landmarks_px=(still.landmarks_px + 0.5) * scales - 0.5,
        centre_px=still.centre_px * scales,
        diameter_px=still.diameter_px * scale,
    )


def _load_still(directory: Path, entry: StillEntry) -> LabelledStill:
    image = _read_image(directory / entry.file)
    if not entry.hip:
        return _reduce_still(label_other_anatomy(image))
    masks = np.zeros((len(MASK_NAMES), *image.shape), bool)
    if entry.mask:
        masks = _read_masks(directory / entry.mask, image.shape)
    # A structure that a mask lacks may be unlabelled rather than absent.
    return _reduce_still(_label_hip(entry, image, masks, has_masks=masks.any((1, 2))))


class CustomStills:
    """The stills that a manifest lists, in memory.

    Attributes:
        splits: The stills of "train" and of "validation".
        fingerprint: A digest of the files' contents and of the manifest's other columns.
        description: The card's account of the data, with the text of credit.txt if there is one.
    """

    def __init__(self, directory: Path) -> None:
        entries = _read_entries(directory)
        self.splits: dict[str, list[LabelledStill]] = {"train": [], "validation": []}
        for entry in entries:
            self.splits[entry.split].append(_load_still(directory, entry))
        paths = [directory / name for entry in entries for name in (entry.file, entry.mask) if name]
        metadata = [entry.model_dump(exclude=set(PATH_COLUMNS)) for entry in entries]
        self.fingerprint = compute_content_fingerprint(paths, metadata)
        credit_path = directory / CREDIT_NAME
        credit = credit_path.read_text("utf-8-sig", "replace").strip() if credit_path.is_file() else "the user's own"
        self.description = f"{len(self.splits['train'])} labelled stills ({credit})"
