"""Share samples between strata, and draw coalitions of given sizes."""

import numpy as np


def allocate(total: float, priority: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    """Shares of `total` by a positive `priority`. What a stratum cannot hold goes to the rest."""
    full = np.zeros(len(priority), dtype=bool)
    while not full.all():
        shares = np.where(full, capacity, priority * (total - capacity[full].sum()) / priority[~full].sum())
        if not (shares > capacity).any():
            return shares
        full |= shares > capacity
    return capacity


def round_fairly(expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Round up or down at random, keeping each expectation and each whole total along the last axis."""
    offset = rng.uniform(1e-6, 1 - 1e-6, (*expected.shape[:-1], 1))  # clear of the sums' rounding errors
    return np.diff(np.floor(expected.cumsum(axis=-1) + offset), prepend=0).astype(int)


def random_coalitions(sizes: np.ndarray, n_players: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.arange(n_players) < sizes[:, None], axis=1)


class Urn:
    """Draws splits of the players in two, each named by its smaller side, and never the same one twice."""

    def __init__(self, n_players: int, rng: np.random.Generator) -> None:
        self._n_players, self._rng = n_players, rng
        self._seen: set[bytes] = set()

    def draw(self, sizes: np.ndarray) -> np.ndarray:
        members = np.zeros((len(sizes), self._n_players), dtype=bool)
        waiting = np.arange(len(sizes))
        while len(waiting):
            # The last splits of a stratum are hard to hit, so the fewer rows wait, the more tries each has.
            rows = np.tile(waiting, max(1, len(sizes) // (8 * len(waiting))))
            tries = random_coalitions(sizes[rows], self._n_players, self._rng)
            tries ^= (2 * sizes[rows] == self._n_players)[:, None] & tries[:, :1]
            filled: dict[int, int] = {}
            for position, (row, key) in enumerate(
                zip(rows.tolist(), map(bytes, np.packbits(tries, axis=1)), strict=True)
            ):
                if row not in filled and key not in self._seen:
                    self._seen.add(key)
                    filled[row] = position
            members[list(filled)] = tries[list(filled.values())]
            waiting = np.setdiff1d(waiting, list(filled))
        # Rows that had to wait took what was left, so only a shuffle makes all rows of a size alike.
        members[np.argsort(sizes, kind="stable")] = members[np.lexsort((self._rng.random(len(sizes)), sizes))]
        return members
