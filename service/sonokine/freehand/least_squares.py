"""Sparse linear least squares with robust terms, and the variance of its solution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from sonokine.core.arrays import Array

CAUCHY_SCALE = 2.385  # standard deviations; 95 % efficient for Gaussian errors
MAX_ITERATIONS = 5
WEIGHT_TOLERANCE = 0.05

# The indices of unknowns and their coefficients. Each is a scalar, or has one value for each row.
type Summand = tuple[Array | int, Array | float]


@dataclass(frozen=True, slots=True)
class Solution:
    """The estimated unknowns, shape (unknown,), and the factorised inverse of their covariance."""

    values: Array
    information: SuperLU

    def compute_standard_deviation(self, gradient: Array) -> float:
        """Return the standard deviation of a function of the unknowns, from its gradient, shape (unknown,)."""
        return float(np.sqrt(max(0, gradient @ self.information.solve(gradient))))


class LeastSquaresProblem:
    """Linear terms over a vector of unknowns. Time is linear in their number, if few unknowns are in many terms."""

    def __init__(self) -> None:
        self._unknown_count = 0
        self._row_count = 0
        self._rows: list[Array] = []
        self._columns: list[Array] = []
        self._coefficients: list[Array] = []
        self._targets: list[Array] = []
        self._is_robust: list[Array] = []

    def add_unknowns(self, count: int) -> Array:
        """Return the indices of `count` new unknowns, which terms must then determine."""
        self._unknown_count += count
        return np.arange(self._unknown_count - count, self._unknown_count)

    def add_parameters(self, count: int, prior_sd: float, prior_mean: float = 0) -> Array:
        """Return the indices of `count` new unknowns that have independent Gaussian priors."""
        indices = self.add_unknowns(count)
        self.add_terms([(indices, 1)], prior_mean, prior_sd)
        return indices

    def add_terms(
        self, summands: Sequence[Summand], target: Array | float, sd: Array | float, robust: bool = False
    ) -> None:
        """Add rows in which the sum of `summands` is measured as `target`, with the standard deviation `sd`.

        Args:
            summands: The unknowns of each row, and their coefficients.
            target: A scalar, or shape (row,).
            sd: Likewise.
            robust: Whether a large residual reduces the row's weight, by the Cauchy loss.
        """
        shape = np.broadcast_shapes((1,), np.shape(target), *(np.shape(indices) for indices, _ in summands))
        rows = self._row_count + np.arange(shape[0])
        self._row_count += len(rows)
        for indices, coefficients in summands:
            self._rows.append(rows)
            self._columns.append(np.broadcast_to(indices, shape))
            self._coefficients.append(np.broadcast_to(np.divide(coefficients, sd), shape))
        self._targets.append(np.broadcast_to(np.divide(target, sd), shape))
        self._is_robust.append(np.full(shape, robust))

    def compute_solution(self) -> Solution:
        """Minimise the terms by iteratively reweighted least squares."""
        positions = (np.concatenate(self._rows), np.concatenate(self._columns))
        design = sparse.csc_array((np.concatenate(self._coefficients), positions))
        weighted = design.copy()
        targets = np.concatenate(self._targets)
        is_robust = np.concatenate(self._is_robust)
        weights = np.ones(len(targets))
        for _ in range(MAX_ITERATIONS):
            weighted.data = design.data * weights[design.indices]
            # The matrix is positive definite, so it needs no pivoting, which would destroy its sparsity.
            information = splu((weighted.T @ design).T, diag_pivot_thresh=0)
            values = information.solve(targets @ weighted)
            previous_weights = weights
            weights = 1 / (1 + is_robust * np.square((design @ values - targets) / CAUCHY_SCALE))
            if np.abs(weights - previous_weights).max() < WEIGHT_TOLERANCE:
                break
        return Solution(values, information)
