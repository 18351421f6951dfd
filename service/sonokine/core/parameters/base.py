"""The field types and the validation that all options share."""

import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sonokine.core.errors import InvalidInputError


def split_list(value: Any) -> Any:
    """Parse `0,3`, `0 3`, `0:3`, `[0, 3]` and `2048x256` as lists, and wrap a single number in one."""
    if isinstance(value, str):
        comma_separated = re.sub(r"(?<=\d)\s*[x×]\s*(?=\d)", ",", value)
        return re.findall(r"[^\s,;:()\[\]]+", comma_separated)
    return (value,) if isinstance(value, int | float) else value


# These are plain assignments because pydantic would give a `type` alias its own entry in the JSON schema.
CommaSeparated = BeforeValidator(split_list)
Index = Annotated[int, Field(ge=0, le=10**7)]
Window = Annotated[tuple[Index, Index, Index, Index], CommaSeparated]
IndexPair = Annotated[tuple[Index, Index], CommaSeparated]
FrameRange = Annotated[IndexPair | None, Field(description="The first and last frame to use, as 10,80")]

MAX_FIELD_NAME_LENGTH = 40  # an unknown name is the client's text, and may be of any length
_VALIDATION_MESSAGES = {
    "extra_forbidden": "There is no such field; check its spelling",
    "missing": "A value is missing",
}
_VALIDATION_CODES = {"extra_forbidden": "unknown_option"}


def convert_validation_error(error: ValidationError) -> InvalidInputError:
    """Return an error with one sentence for each invalid field of `error`."""
    details = error.errors()
    fields = [str(detail["loc"][0])[:MAX_FIELD_NAME_LENGTH] for detail in details]
    sentences = [
        f"{field}: {_VALIDATION_MESSAGES.get(detail['type'], detail['msg'])}."
        for field, detail in zip(fields, details, strict=True)
    ]
    return InvalidInputError(
        " ".join(dict.fromkeys(sentences)),
        code=_VALIDATION_CODES.get(details[0]["type"], "invalid_option"),
        field=fields[0] if len(set(fields)) == 1 else None,
    )


class Options(BaseModel):
    """The options that every job has."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True, defer_build=True
    )

    model: str | None = Field(None, description="A name from /v1/models")
    variable: str | None = Field(None, description="The array to read, where the file holds several")
    frame_axis: int | None = Field(None, ge=0, le=2, description="The frame axis, where that is ambiguous")

    @classmethod
    def parse_fields(cls, fields: dict[str, Any]) -> Self:
        """Validate a user's `fields`, treating None as absent.

        Raises:
            InvalidInputError: If a field is unknown or its value is invalid.
        """
        try:
            return cls.model_validate({name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            raise convert_validation_error(error) from None
