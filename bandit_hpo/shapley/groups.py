"""Let a few loads stand in for many, in functions that are smooth in the load."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

_NODES = chebpts1(8)
_TO_POWERS = np.linalg.inv(np.vander(_NODES, increasing=True))  # from values at the nodes to coefficients
_CROWD = 48  # fewer loads than this in a panel are quicker one by one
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

    def total(self, values: np.ndarray) -> float:
        return float(values[: self.singles].sum() + values[self.singles :] @ self.weights.ravel())

    def product(self, factors: np.ndarray) -> np.ndarray:
        """The product over all players, of complex `factors` (K, loads) that lie in the unit disc."""
        product = factors[:, : self.singles].prod(axis=1)
        if not self.weights.size:
            return product
        grouped = factors[:, self.singles :].reshape(len(factors), *self.weights.shape)
        # Measured from a group's first node, its angles do not jump by 2 pi.
        angles = np.angle(grouped[..., :1]) + np.angle(grouped * grouped[..., :1].conj())
        moduli, phases = (np.tensordot(part, self.weights) for part in (np.log(np.abs(grouped)), angles))
        return product * np.exp(moduli.clip(max=0) + 1j * phases)


def ungrouped(loads: np.ndarray) -> Groups:
    return Groups(loads, np.zeros((0, 1)), lambda values: values)


def by_value(loads: np.ndarray) -> Groups:
    """Equal loads together, which is exact."""
    distinct, group, counts = np.unique(loads, return_inverse=True, return_counts=True)
    if 4 * len(distinct) > len(loads):
        return ungrouped(loads)
    return Groups(distinct, counts[:, None].astype(float), lambda values: values[group])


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
