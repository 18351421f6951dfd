"""The types that every reader returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from sonokine.core.arrays import Array, Box
from sonokine.core.parameters.rf_input import IqLayout
from sonokine.core.sweep import DEFAULT_MISSING_SCALE_REASON

UNNAMED_ARRAY = ""  # The key of the only array in a format that does not name its arrays.
PLACEHOLDER_SPACING = (1, 1)  # What writers store when they do not know the spacing.
MIN_PLAUSIBLE_SPACING_MM = 0.002  # A smaller value must be in metres.
MM_PER_M = 1000

type Header = dict[str, str]


@dataclass(frozen=True, slots=True)
class LazyArray:
    """An array in a file, whose size is known before it is decoded.

    Attributes:
        shape: The shape that the file declares.
        dtype: The type of the decoded values.
        load: Decodes the values. Call it through `ArrayFile.load_array`, which checks the size first.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], Array]

    @classmethod
    def from_array(cls, values: Array) -> Self:
        """Wrap values that are already decoded."""
        return cls(values.shape, values.dtype, lambda: values)

    @property
    def squeezed_shape(self) -> tuple[int, ...]:
        """The shape without the axes of length 1 that MATLAB and scanners pad it with."""
        return tuple(length for length in self.shape if length != 1)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c"


@dataclass(frozen=True, slots=True)
class FileContents:
    """The arrays and metadata of one file.

    Attributes:
        arrays: Every array, by its variable name or path.
        frames_first: Whether the format itself defines the first of three axes as the frame axis.
        column_major: Whether the file is from MATLAB, whose users put the frame axis last.
        spacing_mm: The spacing along the last two axes.
        slice_mm: The spacing along the first of three axes.
        missing_scale_reason: Why `spacing_mm` is None, as a predicate that follows the file's name in a message.
        box: The ultrasound region that the file declares.
        time_s: The time of each frame, shape (frame,).
        header: The text fields of a MetaImage or NRRD header, or the DICOM tags that order a series.
        rf_metadata: The acquisition parameters in a scanner's own format, by option name and in that option's unit.
        iq_layout: How such a format stores IQ as real values.
    """

    arrays: dict[str, LazyArray]
    frames_first: bool = False
    column_major: bool = False
    spacing_mm: tuple[float, float] | None = None
    slice_mm: float | None = None
    missing_scale_reason: str = DEFAULT_MISSING_SCALE_REASON
    box: Box | None = None
    time_s: Array | None = None
    header: Header = field(default_factory=dict)
    rf_metadata: dict[str, float] = field(default_factory=dict)
    iq_layout: IqLayout | None = None

    @classmethod
    def from_array(cls, values: Array) -> Self:
        """Wrap one decoded array that has no metadata."""
        return cls({UNNAMED_ARRAY: LazyArray.from_array(values)})

    @classmethod
    def from_volume(cls, values: Array, axis_spacings: list[float], header: Header) -> Self:
        """Wrap the array of a medical image format.

        Args:
            values: The image, slowest axis first.
            axis_spacings: The header's spacing along x, y and z, as far as it gives them; nominally in mm.
            header: The header's text fields.
        """
        spacing_mm = None
        slice_mm = None
        if len(axis_spacings) >= 2:
            spacing_mm = convert_header_spacing(axis_spacings[0], axis_spacings[1])
        if spacing_mm and len(axis_spacings) >= 3:
            # z has the same unit as x, so it takes the same correction.
            _, column_mm = spacing_mm
            slice_mm = axis_spacings[2] * column_mm / axis_spacings[0]
        arrays = {UNNAMED_ARRAY: LazyArray.from_array(values)}
        return cls(arrays, frames_first=True, spacing_mm=spacing_mm, slice_mm=slice_mm, header=header)


def convert_header_spacing(x: float, y: float) -> tuple[float, float] | None:
    """Return the (row, column) spacing in mm for a header's `x` and `y`; None if invalid or a placeholder."""
    is_valid = 0 < x < math.inf and 0 < y < math.inf
    if not is_valid or (x, y) == PLACEHOLDER_SPACING:
        return None
    if max(x, y) < MIN_PLAUSIBLE_SPACING_MM:
        return MM_PER_M * y, MM_PER_M * x
    return y, x


def format_shape(shape: tuple[int, ...]) -> str:
    """Return `shape` as messages give it, such as "2×160×20"."""
    return "×".join(map(str, shape)) or "1"
