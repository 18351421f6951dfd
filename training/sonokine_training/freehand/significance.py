"""Kaderdina et al.'s tests of whether models differ: a repeated-measures ANOVA, then paired t-tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

from sonokine.core.arrays import Array


@dataclass(frozen=True, slots=True)
class PairedTest:
    """A paired t-test of `first` minus `second`. The p-value has Bonferroni's adjustment for all pairs of models."""

    first: str
    second: str
    t: float
    adjusted_p: float


@dataclass(frozen=True, slots=True)
class Significance:
    """A one-way repeated-measures ANOVA, with no correction for sphericity, and its post-hoc tests."""

    f: float
    degrees_of_freedom: tuple[int, int]
    p: float
    t_tests: list[PairedTest]


def _run_paired_tests(scores_by_model: Mapping[str, Array]) -> list[PairedTest]:
    pair_count = math.comb(len(scores_by_model), 2)
    tests = []
    for first, second in combinations(scores_by_model, 2):
        differences = scores_by_model[first] - scores_by_model[second]
        if np.ptp(differences) > 0:  # t is undefined otherwise
            result = stats.ttest_1samp(differences, 0)
            tests.append(PairedTest(first, second, float(result.statistic), min(1, pair_count * float(result.pvalue))))
    return tests


def compute_significance(scores_by_model: Mapping[str, Array]) -> Significance | None:
    """Test whether the models' mean scores differ.

    Args:
        scores_by_model: Each model's score on the same subjects, shape (subject,).

    Returns:
        None if there are fewer than two models or two subjects, or no variance within subjects to test against.
    """
    if len(scores_by_model) < 2:
        return None
    scores = np.stack(list(scores_by_model.values()))
    model_count, subject_count = scores.shape
    within_subject = scores - scores.mean(0)
    model_effects = within_subject.mean(1, keepdims=True)
    error_squares = np.square(within_subject - model_effects).sum()
    if np.isclose(error_squares, 0):
        return None
    model_freedom = model_count - 1
    error_freedom = model_freedom * (subject_count - 1)
    f = float(subject_count * np.square(model_effects).sum() / model_freedom / (error_squares / error_freedom))
    p = float(stats.f.sf(f, model_freedom, error_freedom))
    return Significance(f, (model_freedom, error_freedom), p, _run_paired_tests(scores_by_model))
