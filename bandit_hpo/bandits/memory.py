"""A log of any length in a bounded number of points, each the mean of neighbouring rewards of one arm.

The mean of c rewards has 1/c of their noise, so merging loses nothing where the expected reward is
linear across a point's contexts, or where these are equal.

n  points      d  numbers in a context
"""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.space import Array, Indices
from bandit_hpo.surrogate.kernels import squared_distances


@dataclass(frozen=True)
class Memory:
    contexts: Array  # (n, d)
    arms: Indices
    rewards: Array
    counts: Array

    @classmethod
    def of(cls, contexts: Array, arms: Indices, rewards: Array) -> "Memory":
        return cls(contexts, arms, rewards, np.ones(len(arms)))

    def __len__(self) -> int:
        return len(self.arms)

    def __getitem__(self, rows: slice | Indices) -> "Memory":
        return Memory(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Memory") -> "Memory":
        return Memory(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def merged(self, size: int, lengths: Array) -> "Memory":
        """At most `size` points, which must leave one for each arm. Distances are in units of `lengths`."""
        memory = self
        while len(memory) > size:
            memory = memory._join(*memory._closest_pairs(len(memory) - size, lengths))
        return memory

    def _closest_pairs(self, most: int, lengths: Array) -> tuple[Indices, Indices]:
        places = (self.contexts - self.contexts.mean(axis=0)) / lengths
        nearest, cost = np.empty(len(self), dtype=np.intp), np.empty(len(self))
        for arm in np.unique(self.arms):
            (own,) = np.nonzero(self.arms == arm)
            # Ward's cost, on the roots of the counts, so that rare contexts keep points of their own.
            lightness = self.counts[own] ** -0.5
            costs = squared_distances(places[own], places[own]) / np.add.outer(lightness, lightness)
            np.fill_diagonal(costs, np.inf)
            nearest[own], cost[own] = own[costs.argmin(axis=1)], costs.min(axis=1)
        # A point whose neighbour is taken waits for the next pass, ahead of any costlier pair.
        pairs, taken = [], set[int]()
        for point in np.argsort(cost, kind="stable")[:most].tolist():
            if taken.isdisjoint(pair := (point, int(nearest[point]))):
                pairs.append(pair)
                taken.update(pair)
        kept, gone = np.array(pairs).T
        return kept, gone

    def _join(self, kept: Indices, gone: Indices) -> "Memory":
        joined = self[np.arange(len(self))]
        joined.counts[kept] += self.counts[gone]
        share = self.counts[gone] / joined.counts[kept]
        joined.contexts[kept] += share[:, None] * (self.contexts[gone] - self.contexts[kept])
        joined.rewards[kept] += share * (self.rewards[gone] - self.rewards[kept])
        return joined[np.delete(np.arange(len(self)), gone)]
