"""A kernel that is a product over axes, so that averages over any set of axes have a closed form.

φⱼ  (n, mⱼ)  axis j's columns of the features: functions of one input, orthonormal and of mean zero
λ   (p,)     a variance for each column in the product
κ   (p,)     and one in a linear part, for what an axis does alone

k(a, b) = variance·Πⱼ (1 + Σ λ·φⱼ(a)·φⱼ(b)) + Σ κ·φ(a)·φ(b)
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_hpo.surrogate.kernels import Array


@dataclass(frozen=True)
class Product:
    """The product part of the kernel above. `Linear` is the other."""

    axes: Sequence[slice]
    variances: Array
    variance: float = 1.0

    def _factor(self, axis: slice, left: Array, right: Array) -> Array:
        factor: Array = (left[:, axis] * self.variances[axis]) @ right[:, axis].T
        factor += 1
        return factor

    def __call__(self, left: Array, right: Array) -> Array:
        total = np.full((len(left), len(right)), self.variance)
        for axis in self.axes:
            total *= self._factor(axis, left, right)
        return total

    def diagonal(self, rows: Array) -> Array:
        factors = [1 + rows[:, axis] ** 2 @ self.variances[axis] for axis in self.axes]
        return self.variance * np.prod(factors, axis=0)

    def slopes(self, rows: Array, weighted: Array) -> Array:
        """The gradient of Σ W∘K along log λ, where `weighted` is W∘K."""
        slopes = np.zeros(len(self.variances))
        for axis in self.axes:
            others = self._factor(axis, rows, rows)
            np.divide(weighted, others, out=others)
            slopes[axis] = np.einsum("ij,ij->j", others @ rows[:, axis], rows[:, axis])
        return slopes * self.variances
