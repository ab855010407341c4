"""Shapley values of any landscape, by quasi-Monte Carlo. A bent link or a condition breaks the closed form.

A *walk* turns one point into another, a parameter at a time in a random order. A parameter's mean step on
walks from the baseline to the best setting is its share of the gain. On walks between two random points, half
the mean of its step times the whole walk's is its share of the variance.
"""

import itertools

import numpy as np
from scipy.stats import qmc

from bandit_hpo.attribution.landscape import Landscape
from bandit_hpo.search.conditions import Conditions
from bandit_hpo.space import Array, Indices, Space

_GAIN_WALKS, _VARIANCE_WALKS, _PAIR_WALKS = 256, 1024, 128
# Pairs are sought among this many of the strongest parameters.
_PAIRED = 5
# A walk's memory is quadratic in the parameters.
_AT_ONCE = 256


def paths(starts: Array, ends: Array, ranks: Indices) -> Array:
    """(parameters + 1, walks, parameters) the points of walks that move parameters in order of `ranks`."""
    return np.where(ranks < np.arange(ranks.shape[1] + 1)[:, None, None], ends, starts)


def falls(losses: Array, ranks: Indices) -> Array:
    """(parameters, walks, …) how far each parameter's step lowered the `losses` along `paths`."""
    return (losses[:-1] - losses[1:])[ranks.T, np.arange(len(ranks))]


class Walks:
    """Has the functions of `closed_form` as methods."""

    def __init__(self, space: Space, conditions: Conditions, rng: np.random.Generator) -> None:
        self._conditions = conditions
        design = qmc.Sobol(3 * len(space), seed=rng).random(_VARIANCE_WALKS)
        starts, ends, times = np.hsplit(design, 3)
        self._starts, self._ends = space.snap(starts), space.snap(ends)
        self._ranks = times.argsort(axis=1).argsort(axis=1)

    def _losses(self, landscape: Landscape, points: Array) -> Array:
        active = self._conditions.apply(points.reshape(-1, points.shape[-1]))
        return landscape.along(active.reshape(points.shape))

    def _steps(self, landscape: Landscape, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Each parameter's steps, and the losses at the ends. Both ways round, a pair's share is exact."""
        ranks, steps = self._ranks[: len(starts)], []
        for order in (ranks, ranks.shape[1] - 1 - ranks):
            blocks = (slice(start, start + _AT_ONCE) for start in range(0, len(starts), _AT_ONCE))
            losses = np.hstack([self._losses(landscape, paths(starts[b], ends[b], order[b])) for b in blocks])
            steps.append(falls(losses, order))
        return (steps[0] + steps[1]) / 2, losses[-1]

    def doubt(self, landscape: Landscape) -> float:
        """The share of the variance over the space and the draws that is between the draws."""
        losses = self._losses(landscape, self._starts[None])[0]
        return float(losses.var(axis=1).mean() / max(losses.var(), np.finfo(float).tiny))

    def gains(self, landscape: Landscape, baseline: Array, best: Array) -> tuple[Array, Array]:
        starts = np.where(np.isnan(baseline), self._starts[:_GAIN_WALKS], baseline)
        steps, at_best = self._steps(landscape, starts, np.where(np.isnan(best), starts, best))
        return steps.mean(axis=1), at_best.mean(axis=0)

    def variances(self, landscape: Landscape) -> tuple[Array, Array]:
        steps, _ = self._steps(landscape, self._starts, self._ends)
        effects = (steps * steps.sum(axis=0)).mean(axis=1).clip(0) / 2
        # Each draw has one vote, or the wildest would decide.
        totals = np.maximum(effects.sum(axis=0), np.finfo(float).tiny)
        shares = (effects / totals).mean(axis=1)
        pairs = np.zeros((len(shares), len(shares)))
        for first, second in itertools.combinations(np.sort(np.argsort(-shares)[:_PAIRED]), 2):
            corners = np.tile(self._starts[:_PAIR_WALKS], (4, 1, 1))
            corners[1:3, :, first] = self._ends[:_PAIR_WALKS, first]
            corners[2:, :, second] = self._ends[:_PAIR_WALKS, second]
            twists = np.tensordot([1, -1, 1, -1], self._losses(landscape, corners), 1)
            pairs[first, second] = (twists**2 / totals).mean() / 4
        return shares / shares.sum(), pairs
