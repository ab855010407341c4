"""Arm-selection rules. Each gives every arm an index, and the arm with the highest index is pulled.

mean       an arm's estimated reward
count      how often it was pulled; an arm never pulled has an infinite index
deviation  the standard deviation of one reward
"""

from collections.abc import Callable

import numpy as np

from bandit_hpo.space import Array, Indices

#: (mean, count, deviation, generator) -> index
Rule = Callable[[Array, Array, float | Array, np.random.Generator], Array]


def ucb_index(mean: Array, count: Array, deviation: float | Array, rng: np.random.Generator) -> Array:
    """mean + deviation·sqrt(8 ln t / count), with t the round, and arms along the last axis.

    Rewards in [0, 1] have a deviation of at most 1/2, which gives UCB1's sqrt(2 ln t / count).
    """
    rounds = count.sum(axis=-1, keepdims=True) + 1
    return _widen(mean, count, deviation * np.sqrt(8 * np.log(rounds)))


def thompson_index(mean: Array, count: Array, deviation: float | Array, rng: np.random.Generator) -> Array:
    """A draw from the posterior of each arm's mean, for Gaussian rewards and a flat prior."""
    return _widen(mean, count, deviation * rng.standard_normal(mean.shape))


def _widen(mean: Array, count: Array, bonus: Array) -> Array:
    return np.where(count > 0, mean + bonus / np.sqrt(np.maximum(count, 1)), np.inf)


def best_arm(index: Array, rng: np.random.Generator) -> Indices:
    """The arm with the highest index along the last axis. Ties are broken at random."""
    leaders = index == index.max(axis=-1, keepdims=True)
    return np.asarray(np.where(leaders, rng.random(index.shape), -1).argmax(axis=-1))
