"""Kernels. Each maps rows of features, (n, p) and (m, p), to their (n, m) covariances."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Kernel(Protocol):
    def __call__(self, left: Array, right: Array) -> Array: ...

    def diagonal(self, rows: Array) -> Array:
        """The variance of each row."""


def squared_distances(left: Array, right: Array) -> Array:
    squares: Array = (-2 * left) @ right.T
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return np.abs(squares, out=squares)  # Rounding can leave a zero slightly negative.


@dataclass(frozen=True)
class Linear:
    """k(a, b) = Σ variances·a·b over `columns`. With it, kernel regression is ridge regression."""

    variances: Array | float = 1.0
    columns: slice = field(default_factory=lambda: slice(None))

    def __call__(self, left: Array, right: Array) -> Array:
        return left[:, self.columns] @ (right[:, self.columns] * self.variances).T

    def diagonal(self, rows: Array) -> Array:
        rows = rows[:, self.columns]
        variance: Array = np.einsum("ij,ij->i", rows * self.variances, rows)
        return variance


@dataclass(frozen=True)
class Matern52:
    """k = variance·(1 + r + r²/3)·exp(−r), with r = √5·‖(a − b) / lengths‖ over `columns`."""

    lengths: Array | float = 1.0
    variance: float = 1.0
    columns: slice = field(default_factory=lambda: slice(None))

    def stretch(self, rows: Array) -> Array:
        """Coordinates in which distance is r."""
        stretched: Array = rows[:, self.columns] * (5**0.5 / self.lengths)
        return stretched

    def terms(self, left: Array, right: Array) -> tuple[Array, Array]:
        """k, and −6·dk/d(r²), which is k without its last term."""
        # In place, since this is where a study spends its time.
        squares = squared_distances(self.stretch(left), self.stretch(right))
        slope = np.sqrt(squares)
        decay = np.subtract(np.log(self.variance), slope)
        np.exp(decay, out=decay)
        slope += 1
        slope *= decay
        squares *= decay
        squares *= 1 / 3
        squares += slope
        return squares, slope

    def __call__(self, left: Array, right: Array) -> Array:
        return self.terms(left, right)[0]

    def diagonal(self, rows: Array) -> Array:
        return np.full(len(rows), self.variance)


@dataclass(frozen=True)
class Sum:
    first: Kernel
    second: Kernel

    def __call__(self, left: Array, right: Array) -> Array:
        total = self.first(left, right)
        total += self.second(left, right)
        return total

    def diagonal(self, rows: Array) -> Array:
        return self.first.diagonal(rows) + self.second.diagonal(rows)
