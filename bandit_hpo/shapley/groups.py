"""Let a few loads stand in for many, in functions that are smooth in the load."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

_NODES = chebpts1(8)
_TO_POWERS = np.linalg.inv(np.vander(_NODES, increasing=True))  # from values at the nodes to coefficients
_CROWD = 48  # fewer loads than this in a panel are quicker one by one
_REPEATS = 8
_FARTHEST_PANEL = 2**16


@dataclass(frozen=True, eq=False)
class Groups:
    """Loads that stand for themselves, followed by the nodes of each group.

    Attributes:
        loads: Where to evaluate a function f.
        weights: (groups, nodes). The sum of f over a group's players is that of weights * f over its nodes.
        spread: Takes f at `loads` to f for each player.
    """

    loads: np.ndarray
    weights: np.ndarray
    spread: Callable[[np.ndarray], np.ndarray]

    @property
    def singles(self) -> int:
        return len(self.loads) - self.weights.size

    @property
    def counts(self) -> np.ndarray:
        """How many players each of `loads` stands for."""
        return np.append(np.ones(self.singles), self.weights)

    def product(self, factors: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """exp(`shift`) times the product over all players of complex `factors`, (loads, K)."""
        if self.weights.size:
            grouped = factors[self.singles :].reshape(*self.weights.shape, -1)
            # Measured from a group's first node, its angles do not jump by 2 pi.
            angles = np.angle(grouped[:, :1]) + np.angle(grouped * grouped[:, :1].conj())
            logarithms = np.log(np.abs(grouped)) + 1j * angles
            shift = shift + self.weights.ravel() @ logarithms.reshape(self.weights.size, -1)
        return factors[: self.singles].prod(axis=0) * np.exp(shift)


def ungrouped(loads: np.ndarray) -> Groups:
    return Groups(loads, np.zeros((0, 1)), lambda values: values)


def by_value(loads: np.ndarray) -> Groups:
    """Loads that are repeated often in a group each, which is exact."""
    distinct, group, counts = np.unique(loads, return_inverse=True, return_counts=True)
    often = counts >= _REPEATS
    alone = np.flatnonzero(~often[group])
    position = (len(alone) + often.cumsum() - 1)[group]
    position[alone] = np.arange(len(alone))
    return Groups(
        np.append(loads[alone], distinct[often]), counts[often, None], lambda values: values[position]
    )


def by_panel(loads: np.ndarray, width: float) -> Groups:
    """Chebyshev interpolation within each crowded panel of `width`."""
    scaled = loads / width
    floor = np.floor(scaled).clip(-_FARTHEST_PANEL, _FARTHEST_PANEL)
    lowest = floor.min()
    panel = (floor - lowest).astype(np.intp)
    counts = np.bincount(panel)
    starts = lowest + np.arange(len(counts))
    crowded = (counts >= _CROWD) & (np.abs(starts) < _FARTHEST_PANEL)
    if not crowded.any():
        return ungrouped(loads)
    alone = np.flatnonzero(~crowded[panel])
    within = 2 * (scaled - floor) - 1
    within[alone] = 0
    moments, power = [], np.ones(len(loads))
    for _ in _NODES:
        moments.append(np.bincount(panel, power)[crowded])
        power *= within

    def spread(values: np.ndarray) -> np.ndarray:
        coefficients = np.zeros((len(_NODES), len(counts)))
        coefficients[:, crowded] = _TO_POWERS @ values[len(alone) :].reshape(-1, len(_NODES)).T
        result = np.zeros(len(loads))
        for row in coefficients[::-1]:
            result *= within
            result += row[panel]
        result[alone] = values[: len(alone)]
        return result

    nodes = width * (starts[crowded, None] + (_NODES + 1) / 2)
    return Groups(np.append(loads[alone], nodes), np.transpose(moments) @ _TO_POWERS, spread)
