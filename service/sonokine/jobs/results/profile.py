"""The result of the `calibrate` job."""

from typing import ClassVar, Self, override

from pydantic import ValidationError

from sonokine.core.errors import InvalidInputError
from sonokine.core.formats import PROFILE_FORMATS
from sonokine.core.profile import Profile
from sonokine.core.text import decode_text
from sonokine.io.writers.base import Chunks
from sonokine.jobs.results.base import Result, WriterTable


def _write_profile_json(profile: Profile) -> Chunks:
    return [profile.model_dump_json(indent=2).encode() + b"\n"]


class ProfileResult(Profile, Result):
    """A probe profile. Save it, and pass it as `profile=` with later sweeps from the same probe and preset."""

    formats: ClassVar[tuple[str, ...]] = PROFILE_FORMATS
    writers: ClassVar[WriterTable] = {"json": _write_profile_json}

    @property
    @override
    def warnings(self) -> list[str]:
        """Always empty: a sweep that is unfit for calibration is refused."""
        return []

    @classmethod
    @override
    def decode(cls, data: bytes) -> Self:
        """Read a profile's JSON. It may be in UTF-8, UTF-16 or UTF-32, since a shell may have re-encoded it.

        Raises:
            InvalidInputError: `data` is not a profile, or has a newer format than this version reads.
        """
        try:
            return cls.model_validate_json(decode_text(data))
        except (UnicodeDecodeError, ValidationError) as error:
            # The cause is dropped, because its text quotes the upload.
            if isinstance(error, ValidationError) and error.errors()[0]["loc"] == ("format",):
                raise InvalidInputError(
                    "profile was written by a newer sonokine. Upgrade, or calibrate again.",
                    code="unsupported_profile_format",
                    field="profile",
                ) from None
            raise InvalidInputError(
                "profile is not a probe profile. Send the JSON file that calibration returned, unchanged.",
                code="invalid_profile",
                field="profile",
            ) from None
