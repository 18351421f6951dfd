"""The result of the `hip` job."""

import json
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, override

from PIL import Image

from sonokine.core.errors import InvalidInputError
from sonokine.core.formats import HIP_FORMATS
from sonokine.core.hip import HipMeasurements
from sonokine.io.writers.json_writer import write_json
from sonokine.io.writers.png import write_png
from sonokine.jobs.results.base import Result, WriterTable

# The fields in which JSON holds tuples as lists.
TUPLE_FIELDS = (
    "alpha_interval_deg",
    "beta_interval_deg",
    "coverage_interval_pct",
    "alpha_3d_interval_deg",
    "coverage_3d_interval_pct",
    "landmarks",
    "lines",
    "head_radii_px",
    "image_box",
)


def _convert_lists_to_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _convert_lists_to_tuples(item) for name, item in value.items()}
    return tuple(map(_convert_lists_to_tuples, value)) if isinstance(value, list) else value


@dataclass(frozen=True, kw_only=True, repr=False)
class HipResult(HipMeasurements, Result):
    """The measurements of an infant hip."""

    formats = HIP_FORMATS
    writers: ClassVar[WriterTable] = {
        "json": lambda result: write_json(vars(result)),
        "png": lambda result: write_png(result.plot()),
    }

    @override
    def __repr__(self) -> str:
        names = ("alpha_deg", "beta_deg", "coverage_pct", "standard_plane", "graf_types", "warnings", "notice")
        return f"HipResult({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @classmethod
    @override
    def decode(cls, data: bytes) -> Self:
        values = json.loads(data)
        values |= {name: _convert_lists_to_tuples(values[name]) for name in TUPLE_FIELDS}
        return cls(**{member.name: values[member.name] for member in fields(cls)})

    def plot(self) -> Image.Image:
        """Draw Graf's lines and the head's circle on the measured image, beside the values and the checklist."""
        from sonokine.io.plots.hip import draw_hip

        if self.hip_found and self.image_png is None:
            raise InvalidInputError(
                "This result has no image to draw on. Repeat the call with image=True.",
                code="image_unavailable",
                field="image",
            )
        return draw_hip(self)
