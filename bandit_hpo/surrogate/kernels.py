"""Kernels. Each maps rows of features, (n, p) and (m, p), to their (n, m) covariances."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from bandit_hpo.arrays import Array as Array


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
class Stationary:
    """k = variance·correlation(‖(a − b) / lengths‖) over `columns`. A new kernel defines `correlation`."""

    lengths: Array | float = 1.0
    variance: float = 1.0
    columns: slice = field(default_factory=lambda: slice(None))

    def correlation(self, distance: Array) -> Array:
        """1 at a distance of 0, and positive definite in any number of dimensions."""
        raise NotImplementedError

    def stretch(self, rows: Array) -> Array:
        """Coordinates in which the distance is r = √5·‖(a − b) / lengths‖."""
        stretched: Array = rows[:, self.columns] * (5**0.5 / self.lengths)
        return stretched

    def terms(self, left: Array, right: Array) -> tuple[Array, Array]:
        """k, and −6·dk/d(r²)."""
        squares = squared_distances(self.stretch(left), self.stretch(right))
        step = 1e-7 * (1 + squares)
        here, further = (self.variance * self.correlation(np.sqrt(s / 5)) for s in (squares, squares + step))
        return here, 6 * (here - further) / step

    def __call__(self, left: Array, right: Array) -> Array:
        return self.terms(left, right)[0]

    def diagonal(self, rows: Array) -> Array:
        return np.full(len(rows), self.variance)


class Gaussian(Stationary):
    """The kernel of the published KernelUCB, for very smooth losses."""

    def correlation(self, distance: Array) -> Array:
        return np.exp(-(distance**2) / 2)


class Matern52(Stationary):
    """k = variance·(1 + r + r²/3)·exp(−r), whose −6·dk/d(r²) is k without its last term."""

    def terms(self, left: Array, right: Array) -> tuple[Array, Array]:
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
