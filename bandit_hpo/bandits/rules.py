"""Arm-selection rules. Each gives every arm an index, and the arm with the highest index is pulled.

mean       an arm's estimated reward
count      how often it was pulled; an arm never pulled has an infinite index
deviation  the standard deviation of one reward
"""

from collections.abc import Callable

import numpy as np

from bandit_hpo.space import Array, Indices, Mask

#: (mean, count, deviation, generator) -> index
Rule = Callable[[Array, Array, float | Array, np.random.Generator], Array]


def ucb_index(mean: Array, count: Array, deviation: float | Array, rng: np.random.Generator) -> Array:
    """mean + deviation·sqrt(8 ln t / count), with t the round, and arms along the last axis.

    Rewards in [0, 1] have a deviation of at most 1/2, which gives UCB1's sqrt(2 ln t / count).
    """
    # One bandit's round is kept a scalar, which is several times cheaper than an array of one.
    rounds = (count.sum(axis=-1, keepdims=True) if count.ndim > 1 else np.add.reduce(count)) + 1
    return _widen(mean, count, deviation * np.sqrt(8 * np.log(rounds)))


def thompson_index(mean: Array, count: Array, deviation: float | Array, rng: np.random.Generator) -> Array:
    """A draw from the posterior of each arm's mean, for Gaussian rewards and a flat prior."""
    return _widen(mean, count, deviation * rng.standard_normal(mean.shape))


def beta_index(mean: Array, count: Array, deviation: float | Array, rng: np.random.Generator) -> Array:
    """A draw from Beta(1 + successes, 1 + failures), the posterior for rewards of 0 or 1."""
    successes = mean * count
    draws = rng.beta(successes + 1.0, count - successes + 1.0)
    return draws if all_pulled(count) else np.where(count > 0, draws, np.inf)


def all_pulled(count: Array) -> bool:
    # For a few arms a NumPy call costs more than its work, and this one a fifth of what `all` does.
    return bool(np.count_nonzero(count) == count.size)


def _widen(mean: Array, count: Array, bonus: Array) -> Array:
    if all_pulled(count):
        return mean + bonus / np.sqrt(count)
    return np.where(count > 0, mean + bonus / np.sqrt(np.maximum(count, 1)), np.inf)


def best_arm(index: Array, rng: np.random.Generator, allowed: Mask | None = None) -> Indices:
    """The allowed arm with the highest index along the last axis. Ties are broken at random."""
    if allowed is not None:
        index = np.where(allowed, index, -np.inf)
    leaders = index == index.max(axis=-1, keepdims=True)
    return np.asarray(np.where(leaders, rng.random(index.shape), -1).argmax(axis=-1))
