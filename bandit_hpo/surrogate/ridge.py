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


def left_out_errors(rows: Array, targets: Array, penalties: Array, groups: np.ndarray) -> Array:
    """(penalties, n). Each target's error in a fit on the other `groups`, with a free intercept."""
    rows, targets = rows - rows.mean(axis=0), targets - targets.mean()
    # `axes` is U·S of the rows' singular value decomposition, from the smaller of the two Gram matrices.
    if len(rows) <= rows.shape[1]:
        squares, vectors = np.linalg.eigh(rows @ rows.T)
        axes = vectors * np.sqrt(squares.clip(0))
    else:
        squares, vectors = np.linalg.eigh(rows.T @ rows)
        axes = rows @ vectors
    shrinkage = 1 / (squares.clip(0) + penalties[:, None])
    errors = targets - (shrinkage * (targets @ axes)) @ axes.T
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = group.argsort()
    # A group's errors without it are (I − H)⁻¹ times those with it, where H is its block of the hat matrix.
    for size in np.unique(sizes):
        members = order[sizes[group[order]] == size].reshape(-1, size)
        own = axes[members]
        hat = 1 / len(rows) + np.tensordot(shrinkage, own[:, None] * own[:, :, None], (1, 3))
        rest = (1 + 1e-12) * np.eye(size) - hat
        errors[:, members] = np.linalg.solve(rest, errors[:, members, None])[..., 0]
    return errors


def fit_with_intercept(rows: Array, targets: Array, *, penalty: float, weights: Array | None = None) -> Array:
    """The coefficients, after an intercept that has no penalty."""
    centre, mean = np.average(rows, axis=0, weights=weights), np.average(targets, weights=weights)
    roots = np.ones(len(rows)) if weights is None else np.sqrt(weights)
    rows, targets = (rows - centre) * roots[:, None], (targets - mean) * roots
    if len(rows) < rows.shape[1]:
        whiten = inverse_factor(rows @ rows.T, penalty)
        slopes = (whiten @ targets) @ whiten @ rows
    else:
        whiten = inverse_factor(rows.T @ rows, penalty)
        slopes = (whiten @ (targets @ rows)) @ whiten
    return np.r_[mean - centre @ slopes, slopes]
