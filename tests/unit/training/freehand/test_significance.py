"""The repeated-measures ANOVA and its t-tests, against hand calculation and SciPy."""

import numpy as np
import pytest
from scipy import stats

from sonokine_training.freehand.significance import compute_significance

SCORES = {"a": np.array([1.0, 12, 23]), "b": np.array([3.0, 12, 24]), "c": np.array([5.0, 18, 25])}


def test_anova_removes_the_differences_between_subjects():
    result = compute_significance(SCORES)
    # The models' sum of squares is 26, and the residual's is 8.
    assert result.degrees_of_freedom == (2, 4)
    assert result.f == pytest.approx((26 / 2) / (8 / 4))
    assert result.p == pytest.approx((1 + 26 / 8) ** -2)


def test_anova_of_two_models_is_the_paired_t_test():
    result = compute_significance({name: SCORES[name] for name in "ac"})
    expected = stats.ttest_rel(SCORES["a"], SCORES["c"])
    assert (result.f, result.p) == pytest.approx((expected.statistic**2, expected.pvalue))


def test_t_tests_are_adjusted_for_three_comparisons():
    tests = compute_significance(SCORES).t_tests
    assert [(test.first, test.second) for test in tests] == [("a", "b"), ("a", "c"), ("b", "c")]
    for test in tests:
        expected = stats.ttest_rel(SCORES[test.first], SCORES[test.second])
        assert (test.t, test.adjusted_p) == pytest.approx((expected.statistic, 3 * expected.pvalue))


@pytest.mark.parametrize(
    "scores",
    [{}, {"a": SCORES["a"]}, {"a": np.ones(1), "b": np.zeros(1)}, {"a": SCORES["a"], "b": SCORES["a"]}],
    ids=["no model", "one model", "one subject", "equal scores"],
)
def test_undefined_anova_has_no_result(scores):
    assert compute_significance(scores) is None
