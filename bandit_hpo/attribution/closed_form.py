"""Exact Shapley values of a landscape whose link is straight and whose parameters are independent.

The Shapley value of a product game Πⱼ (bⱼ or cⱼ) is ∫₀¹ (cᵢ − bᵢ)·Π_{j≠i} (bⱼ + p·(cⱼ − bⱼ)) dp. The
integrand is a polynomial, so Gauss's rule is exact. With the symbols of `landscape`:

the gain      is a sum of such games, with bⱼ and cⱼ the factors at the baseline and at the best setting
the variance  is one for each pair of terms, weighted by M = E[c·cᵀ], with bⱼ = 1 and cⱼ = 1 + TⱼᵀTⱼ
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import roots_sh_legendre

from bandit_hpo.attribution.landscape import Landscape, mirrored
from bandit_hpo.space import Array

# Exact for interactions of up to twice this many parameters at once. No study can show larger ones.
_MOST_VARIANCE_NODES = 6
_CACHED_CELLS = 2**16


def _rule(n_players: int) -> Iterator[tuple[float, float]]:
    return zip(*roots_sh_legendre((n_players + 1) // 2), strict=True)


def gains(landscape: Landscape, baseline: Array, best: Array) -> tuple[Array, Array]:
    """(parameters, draws) the fall in loss that each parameter earned, and (draws,) the loss at `best`.

    A NaN in `baseline` is averaged over its range. A NaN in `best` stays as in the baseline.
    """
    ends = np.array([baseline, np.where(np.isnan(best), baseline, best)])
    start, end = np.stack([landscape.factor(j, column) for j, column in enumerate(ends.T)], axis=1)
    shares = np.zeros_like(start)
    for p, weight in _rule(len(best)):
        between = start + p * (end - start)
        shares += weight * (start - end) * (between.prod(axis=0) / between)
    at_best = landscape.link.inverse(mirrored(end.prod(axis=0) @ landscape.coefficients))
    return mirrored(shares @ landscape.coefficients) * landscape.link.deviation, at_best


def variances(landscape: Landscape) -> tuple[Array, Array]:
    """Expected shares of the variance: each parameter's Shapley effect, and what each pair has jointly."""
    live = np.flatnonzero(landscape.live)
    tables = [landscape.tables[landscape.basis.axes[j]] for j in live]
    n_terms, n_draws = landscape.coefficients.shape
    scaled = landscape.coefficients / np.sqrt([1] + [n_draws - 1] * (n_draws - 1))
    rule = list(_rule(min(len(live), 2 * _MOST_VARIANCE_NODES)))
    effects, pairs = np.zeros(len(landscape.live)), np.zeros((len(landscape.live),) * 2)
    size = max(4, _CACHED_CELLS // (n_terms * len(live)))
    for start in range(0, n_terms, size):
        # The matrices are symmetric, so what lies right of a block counts for what lies below it too.
        block, right = slice(start, start + size), slice(start, None)
        moments = scaled[block] @ scaled[right].T
        moments[:, size:] *= 2
        covariances = np.array([(table[:, block].T @ table[:, right]).ravel() for table in tables])
        for p, weight in [*rule, (1.0, 0.0)]:
            ratios = p * covariances + 1
            whole = ratios.prod(axis=0) * moments.ravel()
            np.divide(covariances, ratios, out=ratios)
            effects[live] += weight * (ratios @ whole)
        pairs[np.ix_(live, live)] += (ratios * whole) @ ratios.T
    effects = effects.clip(0)
    return effects / effects.sum(), np.triu(pairs, 1) / effects.sum()
