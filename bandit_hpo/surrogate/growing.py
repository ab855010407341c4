"""A kernel regression that takes one more row in O(n²). The symbols are those of `regression`.

c = k(X, x)     w = L⁻¹·c     d² = k(x, x) + γ − w·w     the new row of L⁻¹ is (−wᵀL⁻¹, 1) / d
"""

import copy
from typing import Self

import numpy as np

from bandit_hpo.surrogate.kernels import Array
from bandit_hpo.surrogate.regression import KernelRegression


class GrowingRegression(KernelRegression):
    """Every row must have its target."""

    def appended(self, row: Array, target: float, *, ridge: float) -> Self:
        """The regression with `row`, of shape (1, p), as well. This one stays as it is."""
        grown, n = copy.copy(self), self._known
        grown._inputs, grown._known = np.concatenate([self._inputs, row]), n + 1
        covariance = self._kernel(row, grown._inputs)[0]
        whitened = self._whiten @ covariance[:n]
        # The floor is for rounding, which can leave a variance of nearly nothing negative.
        pivot = np.sqrt(max(covariance[n] - whitened @ whitened, 1e-10 * covariance[n]) + ridge)
        grown._whiten = np.zeros((n + 1, n + 1), order="F")
        grown._whiten[:n, :n] = self._whiten
        grown._whiten[n] = np.append(-whitened @ self._whiten, 1) / pivot
        surprise = (target - covariance[:n] @ self._weights) / pivot
        grown._weights = np.append(self._weights, 0) + surprise * grown._whiten[n]
        return grown
