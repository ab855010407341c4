"""Shapley values from the worth of every coalition.

n  players
S  a coalition; as an index, the number whose bit i says whether player i is in it
w  the chance s! (n - s - 1)! / n! that a player joins one given coalition of s others
"""

import numpy as np
from scipy.special import comb

from bandit_hpo.shapley.games import CheckedGame, batches


def all_worths(game: CheckedGame) -> np.ndarray:
    n = game.n_players
    indices = (np.arange(rows.start, rows.stop) for rows in batches(2**n, n))
    return np.concatenate([game((index[:, None] >> np.arange(n) & 1).astype(bool)) for index in indices])


def subset_sums(loads: np.ndarray) -> np.ndarray:
    """The total of `loads` (..., n) in every coalition, (..., 2**n)."""
    sums = np.zeros((*loads.shape[:-1], 2 ** loads.shape[-1]), dtype=loads.dtype)
    for i in range(loads.shape[-1]):
        np.add(sums[..., : 2**i], loads[..., i, None], out=sums[..., 2**i : 2 ** (i + 1)])
    return sums


def exact_values(worths: np.ndarray) -> np.ndarray:
    """The values of the game with these (2**n,) `worths`. A player who changes nothing gets exactly 0."""
    n = len(worths).bit_length() - 1
    # Without any one player's bit, the indices count through the coalitions of n - 1 others.
    w = (1 / (n * comb(n - 1, np.arange(n))))[subset_sums(np.ones(n - 1, dtype=np.uint8))]
    by_player = (worths.reshape(-1, 2, 2**i) for i in range(n))
    return np.array([w @ (pairs[:, 1] - pairs[:, 0]).ravel() for pairs in by_player])
