"""K-armed bandits that maximise a reward: call `select`, then `update`."""

import math

import numpy as np

from bandit_hpo.arguments import check_count, check_weight
from bandit_hpo.bandits.rules import Rule, best_arm, thompson_index, ucb_index
from bandit_hpo.space import Array


class _Policy:
    _rule: Rule

    def __init__(self, n_arms: int, *, deviation: float = 0.5, seed: int | None = None) -> None:
        """`deviation` bounds the standard deviation of a reward. The default suits rewards in [0, 1]."""
        self.counts: Array = np.zeros(check_count("n_arms", n_arms, least=1))
        self.means: Array = np.zeros(n_arms)
        self._deviation = check_weight("deviation", deviation)
        self._rng = np.random.default_rng(seed)

    def select(self) -> int:
        """The arm to pull next. Each arm is pulled once before any is pulled twice."""
        return int(best_arm(self._rule(self.means, self.counts, self._deviation, self._rng), self._rng))

    def update(self, arm: int, reward: float) -> None:
        if check_count("arm", arm) >= len(self.counts):
            raise ValueError(f"arm must be below n_arms={len(self.counts)}, not {arm}")
        if not math.isfinite(reward):
            raise ValueError(f"reward must be finite, not {reward!r}; leave a missing reward out")
        self.counts[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.counts[arm]


class UCB(_Policy):
    """Pull the arm whose upper confidence bound is highest."""

    _rule = staticmethod(ucb_index)


class ThompsonSampling(_Policy):
    """Draw each arm's mean from its Gaussian posterior, and pull the arm with the highest draw."""

    _rule = staticmethod(thompson_index)
