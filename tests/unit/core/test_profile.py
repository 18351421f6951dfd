"""Validation of the stored probe profile."""

import json

import pytest
from pydantic import ValidationError

from sonokine.core.profile import Profile
from support import ROOT

STORED_FIELDS = json.loads((ROOT / "tests/stored/profile-1.json").read_text())


def test_format_1_profile_is_written_back_unchanged():
    assert json.loads(Profile(**STORED_FIELDS).model_dump_json()) == STORED_FIELDS


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("format", 2),
        ("depth_mm", STORED_FIELDS["depth_mm"][::-1]),
        ("decorrelation_mm", STORED_FIELDS["decorrelation_mm"][1:]),
        ("decorrelation_mm", [0.0] * 8),
        ("correlation", STORED_FIELDS["correlation"][1:]),
        ("correlation", [[1.5] * 35] * 8),
        ("appearance", [[0.0] * 8] * 8),
        ("pace_gain", []),
        ("pace_gain", [(index, 1) for index in range(17)]),
        ("pace_gain", [(0.2, 1), (0.1, 1)]),
        ("pace_gain", [(0.1, 5)]),
        ("pace_gain", [(float("nan"), 1)]),
        ("pivot_mm", 20),
    ],
)
def test_invalid_field_is_rejected_by_name(field, value):
    with pytest.raises(ValidationError) as caught:
        Profile(**STORED_FIELDS | {field: value})
    error = caught.value.errors()[0]
    assert field in error["loc"] or field in error["msg"]
