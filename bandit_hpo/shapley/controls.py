"""Control variates: games fitted to the sample, whose Shapley values are known.

n  players                       m  pairs, each a coalition and its complement
z  (m, n) the smaller side of each pair
d  (m,) its worth, less that of its complement. The Shapley value depends on nothing else
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

_PAIRS_A_KNOT = 10


@dataclass(frozen=True, eq=False)
class Pairs:
    """Evaluated pairs. `worths` is (2, m): of `members`, and of their complements."""

    members: np.ndarray
    worths: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.count_nonzero(self.members, axis=1)

    @property
    def differences(self) -> np.ndarray:
        return self.worths[0] - self.worths[1]

    def only(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.members[rows], self.worths[:, rows])

    def unpaired(self) -> tuple[np.ndarray, np.ndarray]:
        return np.concatenate([self.members, ~self.members]), self.worths.ravel()


@dataclass(frozen=True, eq=False)
class Control:
    """A game, as its d for given z, and its Shapley values."""

    differences: Callable[[np.ndarray], np.ndarray]
    values: np.ndarray


def hats(x: np.ndarray, knots: np.ndarray) -> sparse.csr_array:
    """The (len(x), len(knots)) matrix that interpolates linearly between values at two or more `knots`."""
    position = np.interp(x, knots, np.arange(len(knots)))
    left = position.astype(int).clip(max=len(knots) - 2)
    entries = np.column_stack([left + 1 - position, position - left]).ravel()
    columns = np.column_stack([left, left + 1]).ravel()
    return sparse.csr_array((entries, columns, 2 * np.arange(len(x) + 1)), shape=(len(x), len(knots)))


def without_size_effect(
    columns: np.ndarray, sizes: np.ndarray, n: int, fitted: np.ndarray | slice
) -> np.ndarray:
    """`columns` (m, k), less a function of size fitted to some rows. Such a game favours no player."""
    ordered = np.sort(sizes[fitted])
    knots = np.unique([1, *ordered[_PAIRS_A_KNOT:-_PAIRS_A_KNOT:_PAIRS_A_KNOT], max(2, (n - 1) // 2)])
    basis = sparse.diags_array((2 * sizes < n).astype(float)) @ hats(
        sizes, knots
    )  # equal halves have no side
    gram = basis[fitted].T @ basis[fitted] + 1e-11 * sparse.eye_array(len(knots))
    return columns - basis @ splu(gram.tocsc()).solve(basis[fitted].T @ columns[fitted])


def fit_additive(pairs: Pairs, importance: np.ndarray) -> Control:
    """Ridge regression of d on z, which is exact where no three players interact."""
    (m, n), sizes = pairs.members.shape, pairs.sizes
    table = np.column_stack([pairs.members - sizes[:, None] / n, pairs.differences])
    table = without_size_effect(table, sizes, n, slice(None)) * np.sqrt(importance)[:, None]
    gram = table.T @ table
    spectrum, axes = np.linalg.eigh(gram[:n, :n])
    spectrum, reach = spectrum.clip(0), axes.T @ gram[:n, n]
    # The penalty is chosen by generalised cross-validation.
    inverse = 1 / (spectrum + (spectrum.mean() or 1) * np.geomspace(1e-9, 1e3, 37)[:, None])
    misfit = (gram[n, n] - (2 * inverse - spectrum * inverse**2) @ reach**2).clip(0)
    freedom = (m - min(m / _PAIRS_A_KNOT, n / 2) - 1 - inverse @ spectrum).clip(1e-9)
    slopes = axes @ (reach * inverse[np.argmin((misfit + 1e-14 * gram[n, n]) / freedom**2)])
    slopes -= slopes.mean()
    return Control(lambda members: members @ slopes, slopes / 2)


def fit_maximum(pairs: Pairs, sign: float) -> Control:
    """The game in which a coalition costs what its most demanding member does, or `sign` times that."""
    members, worths = pairs.unpaired()
    costs = sign * worths - (sign * worths).min()
    # A player needs no more than the cheapest coalition that it was seen in.
    cheapest_first = np.argsort(costs)
    needs = costs[cheapest_first][members[cheapest_first].argmax(axis=0)]
    # Each step up in cost is shared equally by those who need it (Littlechild and Owen).
    order, values = np.argsort(needs), np.empty(len(needs))
    values[order] = np.cumsum(np.diff(needs[order], prepend=0) / np.arange(len(needs), 0, -1))
    return Control(lambda z: sign * ((z * needs).max(axis=1) - (~z * needs).max(axis=1)), sign * values)
