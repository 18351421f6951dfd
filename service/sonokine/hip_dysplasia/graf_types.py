"""Graf's classification, applied to intervals."""

from math import inf
from typing import NamedTuple

from sonokine.core.hip import Interval

UNBOUNDED = (-inf, inf)
# IIa becomes IIb at three months, which sources put at 12 or at 13 weeks. Between those ages both are allowed.
IIA_AGES_WEEKS = (-inf, 13.0)
IIB_AGES_WEEKS = (12.0, inf)
DECENTRED_TYPES = ("III", "IV")  # They differ in the course of the perichondrium, which is not segmented.


class TypeDefinition(NamedTuple):
    """The ranges that define a type."""

    alpha_deg: Interval
    beta_deg: Interval = UNBOUNDED
    age_weeks: Interval = UNBOUNDED


TYPE_DEFINITIONS = {
    "Ia": TypeDefinition((60, inf), (-inf, 55)),
    "Ib": TypeDefinition((60, inf), (55, inf)),
    "IIa": TypeDefinition((50, 60), age_weeks=IIA_AGES_WEEKS),
    "IIb": TypeDefinition((50, 60), age_weeks=IIB_AGES_WEEKS),
    "IIc": TypeDefinition((43, 50), (-inf, 77)),
    "D": TypeDefinition((43, 50), (77, inf)),
    "III": TypeDefinition((-inf, 43)),
    "IV": TypeDefinition((-inf, 43)),
}


def _has_overlap(interval: Interval, half_open_range: Interval) -> bool:
    return interval[0] < half_open_range[1] and interval[1] >= half_open_range[0]


def list_graf_types(
    alpha_interval_deg: Interval, beta_interval_deg: Interval | None, age_weeks: float | None, is_decentred: bool
) -> list[str]:
    """Return every type that the intervals and the age allow, from normal to dislocated.

    An unknown beta or age excludes no type. Graf types a decentred hip by its shape, so III and IV are then allowed
    whatever alpha is.
    """
    return [
        name
        for name, definition in TYPE_DEFINITIONS.items()
        if (is_decentred and name in DECENTRED_TYPES)
        or (
            _has_overlap(alpha_interval_deg, definition.alpha_deg)
            and _has_overlap(beta_interval_deg or UNBOUNDED, definition.beta_deg)
            and (age_weeks is None or definition.age_weeks[0] < age_weeks < definition.age_weeks[1])
        )
    ]
