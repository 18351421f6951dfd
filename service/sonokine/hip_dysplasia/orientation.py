"""Turn frames upright, with the probe at the top and cranial at the left, and map points back to the upload.

The pipeline's points are (x, y) in an upright frame, with both in units of its row spacing, so that angles are true.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from sonokine.core.arrays import Array, Box
from sonokine.core.errors import InvalidInputError
from sonokine.core.parameters.hip import HipOptions
from sonokine.hip_dysplasia.preprocessing import undo_orientation


class Sides(NamedTuple):
    """The sides of an image at which the iliac wing and the probe are. The names are those of the options."""

    cranial_side: str
    probe_side: str


# By the argument of `apply_orientation`.
ORIENTATION_SIDES = (
    Sides("left", "top"),
    Sides("bottom", "left"),
    Sides("right", "bottom"),
    Sides("top", "right"),
    Sides("right", "top"),
    Sides("top", "left"),
    Sides("left", "bottom"),
    Sides("bottom", "right"),
)


def list_allowed_orientations(options: HipOptions) -> list[int]:
    """Return the orientations that agree with the sides that the user gave.

    Raises:
        InvalidInputError: If both sides were given, and are not adjacent.
    """
    given_names = options.model_fields_set.intersection(Sides._fields)
    orientations = [
        orientation
        for orientation, sides in enumerate(ORIENTATION_SIDES)
        if all(getattr(sides, name) == getattr(options, name) for name in given_names)
    ]
    if not orientations:
        raise InvalidInputError(
            f"cranial_side={options.cranial_side} and probe_side={options.probe_side} must be adjacent sides of the "
            "image as it is stored. Change or omit one of them.",
            code="conflicting_options",
            field="cranial_side",
        )
    return orientations


def compute_view_transform(shape: tuple[int, ...], create_view: Callable[[Array], Array]) -> Array:
    """Return the 3×3 matrix from a view's (column, row, 1) to that of the image it was made from.

    Args:
        shape: The (row, column) shape of the image.
        create_view: Crops, rotates or mirrors an array of shape (..., row, column), to at least 2 by 2.
    """
    rows, columns = np.broadcast_arrays(*np.indices(shape, sparse=True))
    corner = np.array([create_view(columns)[:2, :2], create_view(rows)[:2, :2], np.ones((2, 2))])
    origin = corner[:, 0, 0]
    return np.column_stack([corner[:, 0, 1] - origin, corner[:, 1, 0] - origin, origin])


def transform_points(matrix: Array, points: Array) -> Array:
    """Apply `matrix`, shape (dimension, 3), which acts on (x, y, 1), to `points`, shape (..., 2)."""
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def _create_upright_view(images: Array, area: Box, orientation: int) -> Array:
    top, bottom, left, right = area
    return undo_orientation(images[..., top:bottom, left:right], orientation)


@dataclass(frozen=True, slots=True)
class UprightFrames:
    """An upright view of the uploaded frames.

    Attributes:
        frames: Grey levels, uint8, shape (frame, row, column).
        orientation: The orientation of the uploaded frames.
        aspect_ratio: The spacing of the columns of `frames` over that of its rows.
        to_upload: The 3×3 matrix from the pipeline's (x, y, 1) to the upload's (column, row, 1).
    """

    frames: Array
    orientation: int
    aspect_ratio: float
    to_upload: Array

    @classmethod
    def from_upload(cls, frames: Array, area: Box, aspect_ratio: float, orientation: int) -> Self:
        """Return the view of `area` in uploaded `frames`, whose pixels have `aspect_ratio` (width over height)."""
        create_view = partial(_create_upright_view, area=area, orientation=orientation)
        upright_aspect_ratio = 1 / aspect_ratio if orientation % 2 else aspect_ratio
        to_upload = compute_view_transform(frames.shape[1:], create_view) @ np.diag([1 / upright_aspect_ratio, 1, 1])
        return cls(create_view(frames), orientation, upright_aspect_ratio, to_upload)

    @property
    def sides(self) -> Sides:
        """Where the iliac wing and the probe are in the upload."""
        return ORIENTATION_SIDES[self.orientation]

    @property
    def box(self) -> Box:
        """The whole of `frames`."""
        _, row_count, column_count = self.frames.shape
        return 0, row_count, 0, column_count

    @property
    def upload_scales(self) -> Array:
        """The upload's pixels along its x and its y in one unit of length, shape (2,)."""
        return np.asarray(np.abs(self.to_upload[:2, :2]).sum(axis=1))

    def compute_box(self, corners: Array) -> Box:
        """Return the pixels of `frames` between a top-left and a bottom-right point, shape (2, 2)."""
        _, row_count, column_count = self.frames.shape
        indices = (corners / (self.aspect_ratio, 1)).round().astype(int)
        left, top = indices[0].clip(0, (column_count - 2, row_count - 2)).tolist()
        right, bottom = indices[1].clip((left + 2, top + 2), (column_count, row_count)).tolist()
        return top, bottom, left, right

    def convert_box_to_upload(self, box: Box) -> Box:
        """Return the pixels of the upload that are `box` of `frames`."""
        top, bottom, left, right = box
        corners = np.array([[left, top], [right - 1, bottom - 1]]) * (self.aspect_ratio, 1)
        columns, rows = np.sort(self.convert_to_upload(corners).round().astype(int).T).tolist()
        return rows[0], rows[1] + 1, columns[0], columns[1] + 1

    def convert_to_upload(self, points: Array) -> Array:
        """Return the upload's (column, row) for `points`, shape (..., 2)."""
        return transform_points(self.to_upload[:2], points)
