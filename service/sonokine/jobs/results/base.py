"""The behaviour that all results share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sonokine.core.formats import infer_format, select_format
from sonokine.io.writers.base import Chunks, write_atomically

# Each writer takes the result of the class that lists it.
type WriterTable = Mapping[str, Callable[[Any], Chunks]]


class Result(ABC):
    """The output of a job.

    Attributes:
        formats: The output formats. The first is the default, and is the one that `decode` reads.
        writers: The function that encodes each of `formats`.
    """

    formats: ClassVar[tuple[str, ...]]
    writers: ClassVar[WriterTable]

    if TYPE_CHECKING:  # at run time, a property would keep a dataclass from storing the field

        @property
        def warnings(self) -> list[str]:
            """One sentence for each warning. Each subclass has it as a field or a property."""

    @classmethod
    @abstractmethod
    def decode(cls, data: bytes) -> Self:
        """Read a result from the bytes of its default format."""

    def encode(self, output_format: str) -> Chunks:
        """Return the result as a file in `output_format`, which must be one of `formats`."""
        writer = self.writers[select_format(output_format, self.formats)]
        return writer(self)

    def save(self, path: str | Path) -> None:
        """Write the result in the format that the extension of `path` names. A failure keeps any earlier file."""
        output_format = infer_format(str(path), self.formats)
        write_atomically(path, self.encode(output_format))


class SummaryWarningsMixin:
    """Exposes the warnings in a result's `summary` as attributes, as `AnglesResult` has them."""

    summary: dict[str, Any]

    @property
    def warnings(self) -> list[str]:
        """One sentence for each warning."""
        return list(self.summary["warnings"])

    @property
    def warning_codes(self) -> list[str]:
        """A stable identifier for each of `warnings`."""
        return list(self.summary["warning_codes"])
