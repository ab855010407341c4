"""Ridge regression in the space of the features, for many rows and few columns.

X  (n, d)  rows          V = XᵀX + diag(λ)
y  (n,)    targets       θ = V⁻¹·Xᵀy
λ  (d,)    penalties     leverage(x) = xᵀ·V⁻¹·x, the estimate's variance in units of the noise's
"""

import numpy as np
from scipy.linalg import blas

from bandit_hpo.surrogate.kernels import Array
from bandit_hpo.surrogate.regression import inverse_factor


class RidgeRegression:
    """The solution for `gram` = XᵀX and `moment` = Xᵀy, which further rows update in O(d²)."""

    def __init__(self, gram: Array, moment: Array, *, penalty: float | Array) -> None:
        whiten = inverse_factor(gram, penalty)
        self.inverse: Array = whiten.T @ whiten
        self.coefficients: Array = whiten.T @ (whiten @ moment)

    def leverage(self, rows: Array) -> Array:
        return np.maximum(np.vecdot(rows @ self.inverse, rows), 0)

    def add(self, row: Array, target: float) -> None:
        """Take in one more row, by Sherman and Morrison's formula."""
        direction = self.inverse @ row
        step = 1 / (1 + max(float(row @ direction), 0))
        self.coefficients = self.coefficients + step * (target - row @ self.coefficients) * direction
        self.inverse = blas.dger(-step, direction, direction, a=self.inverse.T, overwrite_a=True).T
