import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonokine.core.arguments import CommandParser, add_flags, get_flag_values
from sonokine.core.parameters.strain import StrainOptions
from sonokine.core.parameters.sweep import AnglesOptions
from support import expect_error

INDICES = st.integers(0, 10_000)


@given(INDICES, INDICES, st.sampled_from(["{},{}", "{} {}", "{}:{}", "[{}, {}]", "({}; {})", "{}x{}", "{} × {}"]))
def test_list_notations_are_equivalent_as_field_and_as_flag(first, second, template):
    text = template.format(first, second)
    parser = CommandParser()
    add_flags(parser, StrainOptions)
    flag_values = get_flag_values(parser.parse_args(["--pair", text]), StrainOptions)
    assert StrainOptions.parse_fields({"pair": text}).pair == (first, second)
    assert StrainOptions.parse_fields(flag_values).pair == (first, second)


def test_flags_reach_the_model_as_typed_and_absent_ones_stay_unset():
    parser = CommandParser()
    add_flags(parser, AnglesOptions)
    arguments = parser.parse_args(["--variable", "scan.rf{2}", "--pivot-mm", "-5", "--mirror"])
    options = AnglesOptions.parse_fields(get_flag_values(arguments, AnglesOptions))
    assert options.model_dump(exclude_unset=True) == {"variable": "scan.rf{2}", "pivot_mm": -5, "mirror": True}


@pytest.mark.parametrize(
    ("fields", "expected_code"), [({"pitch_mm": "wide"}, "invalid_option"), ({"pich_mm": 1}, "unknown_option")]
)
def test_invalid_field_is_named(fields, expected_code):
    with expect_error(expected_code, field=next(iter(fields)), status=422):
        StrainOptions.parse_fields(fields)
