import pytest

from sonokine.hip_dysplasia.graf_types import list_graf_types


@pytest.mark.parametrize(
    ("alpha_deg", "beta_deg", "age_weeks", "expected"),
    [
        ((60, 70), (40, 54), None, ["Ia"]),
        ((62, 70), (50, 60), 30, ["Ia", "Ib"]),
        ((62, 70), None, None, ["Ia", "Ib"]),
        ((55, 63), (56, 66), 6, ["Ib", "IIa"]),
        ((51, 59.9), (56, 66), None, ["IIa", "IIb"]),
        ((51, 59), (56, 66), 0, ["IIa"]),
        ((51, 59), (56, 66), 12, ["IIa"]),
        ((51, 59), (56, 66), 12.5, ["IIa", "IIb"]),
        ((51, 59), (56, 66), 13, ["IIb"]),
        ((44, 49), (60, 76), 6, ["IIc"]),
        ((44, 49), (78, 90), 6, ["D"]),
        ((40, 49), (70, 90), 6, ["IIc", "D", "III", "IV"]),
        ((30, 42), (70, 90), 6, ["III", "IV"]),
    ],
)
def test_every_type_that_the_intervals_allow_is_listed(alpha_deg, beta_deg, age_weeks, expected):
    assert list_graf_types(alpha_deg, beta_deg, age_weeks, is_decentred=False) == expected


def test_decentred_hip_may_be_dislocated_whatever_its_alpha():
    assert list_graf_types((44, 49), (78, 90), 6, is_decentred=True) == ["D", "III", "IV"]
