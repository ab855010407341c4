"""The games exp(s x(S)), whose sums make up any function of a coalition's total load.

A Shapley value is the integral over p, from 0 to 1, of the player's mean marginal contribution to a coalition
that each other player joins with chance p (Owen). For a wave that mean is a product:

x  (n,) loads          s  (K,) complex frequencies          e  (n, K) exp(s x) - 1
c  (K,) prod_j (1 + p e_j), the characteristic function of the total
player i's mean marginal contribution: c e_i / (1 + p e_i)
"""

import functools
from collections.abc import Iterator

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
    groups: Groups, s: np.ndarray, origin: float, amplitudes: np.ndarray, p: np.ndarray
) -> np.ndarray:
    """Mean marginal contributions, (len(p), G, loads), to G games.

    Game g is Re sum_k amplitudes[g, k] exp(s_k (x(S) - origin)), and every s has the same real part.
    """
    # Each factor is divided by its value without the oscillation, so that the product cannot overflow.
    sizes = 1 + np.outer(p, np.expm1(s[0].real * groups.loads))
    log_sizes = np.log(sizes) @ groups.counts
    found = np.zeros((len(p), len(amplitudes), len(groups.loads)))
    for part, e in _steps(groups, s):
        for node, size in enumerate(sizes[..., None]):
            factors = (e.view(float) * (p[node] / size)).view(complex)
            factors.real += 1 / size
            waves = amplitudes[:, part] * groups.product(factors, log_sizes[node] - s[part] * origin)
            found[node] += (waves @ np.divide(e, factors, out=factors).T).real / size.T
    return found


def small_coalitions(p: np.ndarray, n: int) -> np.ndarray:
    """The chances, (len(p), 2), of joining nobody and of joining one given player alone."""
    return np.transpose([(1 - p) ** (n - 1), p * (1 - p) ** (n - 2)])


def small_marginals(
    groups: Groups, s: np.ndarray, origin: float, amplitudes: np.ndarray, p: np.ndarray
) -> np.ndarray:
    """The part of `wave_marginals` that comes from `small_coalitions`."""
    n, found = round(groups.counts.sum()), np.zeros((2, len(amplitudes), len(groups.loads)))
    for part, e in _steps(groups, s):
        waves = amplitudes[:, part] * np.exp(-s[part] * origin)
        found += np.real([waves @ e.T, (waves * (groups.counts @ e + n - 1)) @ e.T - waves @ e.T**2])
    return np.tensordot(small_coalitions(p, n), found, 1)


def _steps(groups: Groups, s: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """e, for as many waves at a time as the processor's cache holds."""
    offsets = turns = np.empty(0)
    for part in batches(len(s), len(groups.loads), _CACHE_CELLS):
        # Evenly spaced waves differ from one batch to the next by a factor, which spares the exponentials.
        wanted = s[part] - s[part.start]
        if len(offsets) < len(wanted) or np.abs(offsets[: len(wanted)] - wanted).max() > 1e-9 * abs(
            wanted[-1]
        ):
            offsets, turns = wanted, np.exp(np.outer(groups.loads, wanted))
        e = turns[:, : len(wanted)] * np.exp(groups.loads * s[part.start])[:, None]
        e.real -= 1
        yield part, e
