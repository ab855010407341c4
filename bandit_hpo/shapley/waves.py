"""The games exp(i t x(S)), whose sums make up any function of a coalition's total load.

A Shapley value is the integral over p, from 0 to 1, of the player's mean marginal contribution to a coalition
that each other player joins with chance p (Owen). For a wave that mean is a product:

x  (n,) loads          t  (K,) frequencies          e  (K, n) exp(i t x) - 1
c  (K,) prod_j (1 + p e_j), the characteristic function of the total
player i's mean marginal contribution: c e_i / (1 + p e_i)
"""

import functools

import numpy as np
from scipy.special import roots_legendre

from bandit_hpo.shapley.games import batches
from bandit_hpo.shapley.groups import Groups

_CACHE_CELLS = 2**15


@functools.cache
def _legendre(count: int) -> tuple[np.ndarray, np.ndarray]:
    return roots_legendre(count)


def chances(count: int, low: float = 0, high: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """Gauss's nodes and weights for p. Half as many as there are players make the integral exact."""
    nodes, weights = _legendre(count + count % 2)  # a node at 1/2 could make 1 + p e zero
    return low + (high - low) * (nodes + 1) / 2, (high - low) * weights / 2


def wave_marginals(
    groups: Groups, t: np.ndarray, amplitudes: np.ndarray, p: np.ndarray, empty: np.ndarray | None = None
) -> np.ndarray:
    """Mean marginal contributions, (len(p), G, loads), to G games Re sum_k amplitudes[g, k] exp(i t_k x(S)).

    `empty` is the chance, for each p, of joining the empty coalition, if that is to be left out.
    """
    found = np.zeros((len(p), len(amplitudes), len(groups.loads)))
    for rows in batches(len(t), len(groups.loads), _CACHE_CELLS):
        e = np.exp(1j * np.outer(t[rows], groups.loads)) - 1
        for node, chance in enumerate(p):
            factors = chance * e
            factors += 1
            scaled = amplitudes[:, rows] * groups.product(factors)
            found[node] += (scaled @ np.divide(e, factors, out=factors)).real
        if empty is not None:
            found -= empty[:, None, None] * (amplitudes[:, rows] @ e).real
    return found
