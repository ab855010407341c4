"""What a K-armed bandit knows. Arms lie along the last axis; a simulation puts its runs before them.

counts   rewards received              waiting  decisions whose reward has not come
means    their mean                    fresh    decisions made since the latest reward of any arm
squares  Σ (reward − mean)²
"""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.bandits.rules import all_pulled
from bandit_hpo.space import Array, Indices

#: An arm or several different ones; in a simulation, each run and its arm.
Place = int | slice | Indices | tuple[Indices, Indices]

#: No reward between 0 and 1 has a larger standard deviation.
UNIT_DEVIATION = 0.5
# The largest variance in sight counts as this many rewards in each arm's own estimate.
_PRIOR_WEIGHT = 2


@dataclass
class Tally:
    counts: Array
    means: Array
    squares: Array
    waiting: Array
    fresh: Array

    @classmethod
    def empty(cls, n_arms: int) -> "Tally":
        return cls(*np.zeros((5, n_arms)))

    def repeated(self, runs: int) -> "Tally":
        return Tally(**{name: np.tile(row, (runs, 1)) for name, row in vars(self).items()})

    def decide(self, place: Place, times: int | Indices = 1) -> None:
        self.waiting[place] += times
        self.fresh[place] += times

    def learn(self, place: Place, reward: float | Array) -> None:
        self._pool(place, 1, reward, 0.0)

    def learn_all(self, arms: Indices, rewards: Array) -> None:
        """Any number of rewards for one run."""
        order = np.argsort(arms, kind="stable")
        rewards = rewards[order]
        seen, starts, counts = np.unique(arms[order], return_index=True, return_counts=True)
        means = np.add.reduceat(rewards, starts) / counts
        squares = np.add.reduceat((rewards - means.repeat(counts)) ** 2, starts)
        self._pool(seen, counts, means, squares)

    def _pool(self, place: Place, count: int | Indices, mean: float | Array, squares: float | Array) -> None:
        before, surprise = self.counts[place], mean - self.means[place]
        step = surprise * count / (before + count)
        self.counts[place] = before + count
        self.means[place] += step
        self.squares[place] += squares + surprise * step * before
        unanswered = self.waiting[place] - count
        self.waiting[place] = (unanswered + abs(unanswered)) / 2  # max(·, 0), at a tenth of NumPy's cost.
        self.fresh.fill(0)

    def evidence(self, *, count_waiting: bool) -> tuple[Array, Array]:
        """The mean and the count of each arm, as a selection rule should see them.

        A waiting decision counts as a reward equal to the arm's mean, which sends a batch to several
        arms. Its reward may never come, so older decisions can at most double a count: UCB's regret
        then stays logarithmic whatever is lost.
        """
        counts = self.counts
        if count_waiting:
            counts = counts + np.minimum(self.waiting, counts + self.fresh)
        if all_pulled(self.counts):
            return self.means, counts
        # An arm that is yet to answer is taken to be as good as the best.
        known = self.counts > 0
        best = self.means.max(axis=-1, keepdims=True, where=known, initial=self.means.min())
        return np.where(known, self.means, best), np.where(known, counts, self.waiting)

    def deviations(self, means: Array) -> Array:
        """Each arm's deviation, estimated with caution. It is never below 1/2.

        `means` are those of `evidence`. The gaps between them may be noise, so they count as such.
        """
        variances = self.squares / np.maximum(self.counts, 1)
        gap = means.max(axis=-1, keepdims=True) - means.min(axis=-1, keepdims=True)
        largest = np.maximum(variances.max(axis=-1, keepdims=True), gap * gap / 4)
        pooled = (self.squares + _PRIOR_WEIGHT * largest) / (self.counts + _PRIOR_WEIGHT)
        return np.maximum(np.sqrt(pooled), UNIT_DEVIATION)
