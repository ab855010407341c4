"""What a game is, how it is called, and what an estimator gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

Game: TypeAlias = Callable[[np.ndarray], ArrayLike]
"""Gives the worth of m coalitions, shape (m,), from their members, a bool array of shape (m, n)."""

_BATCH_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Estimate:
    """Shapley values.

    Attributes:
        values: One for each player, in the game's units.
        stderr: The standard error of each value from sampling; zeros after enumeration.
        n_evaluations: How many coalitions the game was given.
        method: The method that ran, which is "exact" if "auto" could afford it.
    """

    values: np.ndarray
    stderr: np.ndarray
    n_evaluations: int
    method: str

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends of each value's confidence interval."""
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
        margin = ndtri((1 + level) / 2) * self.stderr
        return self.values - margin, self.values + margin


class CheckedGame:
    """A user's game, with its answers checked and counted."""

    def __init__(self, game: Game, n_players: int) -> None:
        self._game = game
        self.n_players = n_players
        self.n_evaluations = 0

    def __call__(self, members: np.ndarray) -> np.ndarray:
        return np.concatenate([self._worths(members[rows]) for rows in batches(*members.shape)])

    def surplus(self) -> float:
        """What there is to share: the worth of everyone, less the worth of no one."""
        nobody, everyone = self(np.repeat([[False], [True]], self.n_players, axis=1))
        return float(everyone - nobody)

    def _worths(self, members: np.ndarray) -> np.ndarray:
        self.n_evaluations += len(members)
        worths = np.array(self._game(members.copy()), dtype=float)
        if worths.shape != (len(members),):
            raise ValueError(
                f"game gave shape {worths.shape} for coalitions of shape {members.shape}; "
                "return one number for each row"
            )
        if not np.isfinite(worths).all():
            row = np.isfinite(worths).argmin()
            players = np.array2string(np.flatnonzero(members[row]), separator=", ", threshold=12)
            raise ValueError(
                f"game gave {worths[row]} for the coalition of players {players}; "
                "return a finite number for every coalition, the empty one too"
            )
        return worths


def batches(rows: int, width: int, cells: int = _BATCH_CELLS) -> Iterator[slice]:
    """Slices of `rows` that keep the memory of an array of that `width` small."""
    step = max(1, cells // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
