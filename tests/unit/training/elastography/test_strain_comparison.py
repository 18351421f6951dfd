"""The statistics that compare strain estimates, on inputs with a closed-form answer."""

import numpy as np
import pytest
import torch
from scipy import stats

from sonokine_training.elastography.evaluation import compute_friedman_p_value, compute_patch_contrast, compute_ssim_pct
from sonokine_training.elastography.validation import OVERALL_ERROR, compute_confidence_error_ratio, summarize_errors

SCORES = np.arange(10.0)


def test_patch_contrast_matches_known_noise_level():
    strain = np.random.default_rng(0).normal(-0.02, 0.001, (300, 120))
    strain[:150] += 0.01
    contrast = compute_patch_contrast(strain, (0, 150, 0, 120), (150, 300, 0, 120))
    assert len(contrast.cnr) == 2401
    assert contrast.cnr.mean() == pytest.approx(10, rel=0.02)
    assert contrast.strain_ratio.mean() == pytest.approx(0.5, rel=0.01)


def test_friedman_p_value_of_three_consistently_ranked_methods():
    # χ² = 2n, on two degrees of freedom.
    assert compute_friedman_p_value([SCORES, SCORES + 1, SCORES + 2]) == pytest.approx(np.exp(-10))


def test_friedman_p_value_of_two_methods_is_sign_test():
    differences = np.r_[-1, -1, np.ones(8)]
    assert compute_friedman_p_value([SCORES, SCORES + differences]) == pytest.approx(2 * stats.norm.sf(6 / 10**0.5))
    assert compute_friedman_p_value([SCORES, SCORES]) == 1


def test_summary_has_medians_and_geometric_mean():
    summary = summarize_errors(("other", "axial_strain_error_pct"), [[1, 1], [2, 2], [9, 32]])
    assert summary == {"unseen_pairs": 3, "other": 2, "axial_strain_error_pct": 2, OVERALL_ERROR: 4}


def test_confidence_error_ratio_orders_errors_by_uncertainty():
    errors = torch.arange(20.0, 0, -1)
    assert compute_confidence_error_ratio(errors, errors) == pytest.approx(5.5 / 19.5)
    assert compute_confidence_error_ratio(errors, -errors) == pytest.approx(15.5 / 1.5)


def test_ssim_uses_an_11_by_11_gaussian_window():
    first, second = np.random.default_rng(0).random((2, 11, 11))  # one position of the window
    taps = np.exp(-((np.arange(11) - 5) ** 2) / (2 * 1.5**2))
    weights = np.outer(taps, taps).ravel()
    first_mean, second_mean = (np.average(image.ravel(), weights=weights) for image in (first, second))
    covariance = np.cov(first.ravel(), second.ravel(), aweights=weights, bias=True)
    luminance = (2 * first_mean * second_mean + 0.01**2) / (first_mean**2 + second_mean**2 + 0.01**2)
    structure = (2 * covariance[0, 1] + 0.03**2) / (np.trace(covariance) + 0.03**2)
    assert compute_ssim_pct(first, second, np.array([0, 1])) == pytest.approx(100 * luminance * structure)
