"""Allocations: the shares of a population that are sent each tariff."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_count
from bandit_hpo.arrays import as_numbers
from bandit_hpo.space import Array

TARIFFS = ("low", "normal", "high")
LOW, NORMAL, HIGH = range(3)

#: (context, allocations of shape (J, K)) -> a row of d features for each allocation
Features = Callable[[Any, Array], ArrayLike]

_ROUNDING = 1e-6


def allowed_mixes(steps: int = 10) -> Array:
    """The paper's 2·steps + 1 mixes of (Low, Normal, High), from all Low to all High.

    Low and High are never sent together.
    """
    steps = check_count("steps", steps, least=1)
    push = np.arange(-steps, steps + 1)
    return np.column_stack([np.maximum(-push, 0), steps - np.abs(push), np.maximum(push, 0)]) / steps


def as_shares(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Array:
    """As `as_numbers`, for shares that sum to 1 along the last axis."""
    shares = as_numbers(name, values, shape)
    wrong = (np.abs(shares.sum(axis=-1) - 1) > _ROUNDING) | (shares.min(axis=-1) < -_ROUNDING)
    if wrong.any():
        raise ValueError(f"{name} must be shares from 0 to 1 that sum to 1, not {shares[wrong][0].tolist()}")
    return shares


def as_covariance(name: str, values: ArrayLike, n_tariffs: int) -> Array:
    matrix = as_numbers(name, values, (n_tariffs, n_tariffs))
    slack = _ROUNDING * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack:
        raise ValueError(f"{name} must be symmetric and positive semi-definite, not {matrix.tolist()}")
    return matrix


def variances(allocations: Array, covariance: Array) -> Array:
    """pᵀΣp for each allocation p along the last axis."""
    return np.vecdot(allocations @ covariance, allocations)
