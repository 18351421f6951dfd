"""Warnings that accompany a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict


@dataclass(frozen=True, slots=True)
class ResultWarning:
    """A reason to interpret a result with care.

    Attributes:
        code: A stable snake_case identifier, for programs to branch on.
        message: One or two sentences for the user.
    """

    code: str
    message: str


class WarningFields(TypedDict):
    """The keys under which every reply lists its warnings, both in the same order."""

    warnings: list[str]
    warning_codes: list[str]


def serialize_warnings(warnings: Sequence[ResultWarning]) -> WarningFields:
    """Return the `warnings` and `warning_codes` keys of a reply."""
    return {
        "warnings": [warning.message for warning in warnings],
        "warning_codes": [warning.code for warning in warnings],
    }
