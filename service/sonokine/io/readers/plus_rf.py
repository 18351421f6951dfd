"""The layout of RF in a PLUS sequence file.

An orientation's letters give the directions of x and y: far from or near to the probe (F, N), and towards its marked
or unmarked side (M, U). PLUS keeps each I before its Q in every orientation.
"""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sonokine.core.arrays import Array
from sonokine.core.parameters.rf_input import IqLayout
from sonokine.core.rf import RfFrames
from sonokine.io.readers.base import Header

IQ_LAYOUTS_BY_IMAGE_TYPE: dict[str, IqLayout | None] = {
    "RF_REAL": None,
    "RF_IQ_LINE": "interleaved",
    "RF_I_LINE_Q_LINE": "lines",
}
ORIENTATION_PATTERN = re.compile(r"[FN][MU]|[MU][FN]")
DEFAULT_ORIENTATION = "FM"


@dataclass(frozen=True, slots=True)
class PlusRfLayout:
    """How a PLUS sequence stores RF.

    Attributes:
        iq_layout: How I and Q alternate, or None for real RF.
        orientation: The directions of x and y, such as "FM".
    """

    iq_layout: IqLayout | None
    orientation: str

    @classmethod
    def from_header(cls, header: Header) -> Self | None:
        """Return the layout, or None unless the MetaImage or NRRD `header` declares one of PLUS's RF types."""
        fields = {key.replace(" ", "").lower(): value.upper() for key, value in header.items() if key[:1] in "Uu"}
        image_type = fields.get("ultrasoundimagetype")
        if image_type not in IQ_LAYOUTS_BY_IMAGE_TYPE:
            return None
        orientation = ORIENTATION_PATTERN.match(fields.get("ultrasoundimageorientation", ""))
        return cls(IQ_LAYOUTS_BY_IMAGE_TYPE[image_type], orientation[0] if orientation else DEFAULT_ORIENTATION)

    @property
    def depth_axis(self) -> int:
        """The depth axis of a stored frame, whose axes are (y, x)."""
        return 1 if self.orientation[0] in "FN" else 0

    def orient_frames(self, source: RfFrames) -> RfFrames:
        """Return `source` with depth increasing along axis 0, and lines running towards the marked side."""
        spacing_mm = source.spacing_mm
        if spacing_mm and self.depth_axis == 1:
            spacing_mm = spacing_mm[::-1]
        frames = [self._orient_frame(frame) for frame in source.frames]
        return replace(source, frames=frames, spacing_mm=spacing_mm, metadata=source.metadata | {"depth_axis": 0})

    def _orient_frame(self, frame: Array) -> Array:
        reversed_axes = [axis for axis, letter in enumerate("NU") if letter in self.orientation]
        return np.flip(np.moveaxis(frame, self.depth_axis, 0), tuple(reversed_axes))
