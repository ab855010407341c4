"""The trials that a surrogate is fitted to."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bandit_hpo.space import Array, Indices, Mask, keys

_COVERED = 0.5


@dataclass(frozen=True)
class Sample:
    #: (n, parameters) unit coordinates; NaN where inactive.
    points: Array
    #: (n,) from 0 for the best to 1 for the worst.
    losses: Array
    #: (n,) whether the loss is a guess at where a pruned trial would have ended.
    guessed: Mask
    #: (n,) how many trials each row stands for.
    trials: Array

    def __len__(self) -> int:
        return len(self.losses)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Sample":
        return Sample(*(column[rows] for column in vars(self).values()))

    def merged(self, parameters: Mask, levels: Array) -> "Sample":
        """One row for trials that agree in `parameters` and in loss.

        Such twins would teach that there is no noise. The kernel would then bend
        to every bump of a rough objective, and lose sight of its shape. That is right only
        if the trials cover most settings of the parameters' `levels`, and then they are kept apart.
        """
        twins = keys(np.column_stack([self.points[:, parameters], self.losses, self.guessed]))
        groups: dict[bytes, int] = {}
        group = np.array([groups.setdefault(key, len(groups)) for key in twins])
        first = np.unique(group, return_index=True)[1]
        if len(first) >= _COVERED * math.prod(levels[parameters].tolist()):
            return self
        return replace(self[first], trials=np.bincount(group, self.trials).astype(float))

    def spread(self, count: int, categorical: Mask) -> "Sample":
        """At most `count` rows: the best, then each time the one farthest from those taken."""
        if len(self) <= count:
            return self
        points = np.nan_to_num(self.points, nan=0.5).astype(np.float32)
        numbers, options = points[:, ~categorical].T.copy(), points[:, categorical].T.copy()
        norms = (numbers**2).sum(axis=0)
        # A guess is taken only where no finished trial is near.
        discount = np.where(self.guessed, 0.25, 1)
        taken, distances = [int(self.losses.argmin())], np.full(len(self), np.inf)
        while len(taken) < count:
            row = taken[-1]
            squares = norms + norms[row] - 2 * numbers[:, row] @ numbers
            squares += (options != options[:, row, None]).sum(axis=0) / 4
            distances = np.minimum(distances, squares * discount)
            distances[row] = -np.inf
            taken.append(int(distances.argmax()))
        return self[np.array(taken)]
