"""Input files, as every interface passes them to a job."""

from dataclasses import dataclass

from sonokine.core.arrays import Array


@dataclass(frozen=True, slots=True)
class Upload:
    """One input file.

    Attributes:
        name: The file's name, for messages to the sender. It is never logged.
        data: The file's content, or an array that a Python caller passed in its place.
    """

    name: str
    data: bytes | Array


type Files = dict[str, list[Upload]]  # by field name
