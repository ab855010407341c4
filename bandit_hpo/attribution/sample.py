"""The trials that a surrogate is fitted to."""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.space import Array, Indices, Mask, keys


@dataclass(frozen=True)
class Sample:
    #: (n, parameters) unit coordinates; NaN where inactive.
    points: Array
    #: (n,) from 0 for the best to 1 for the worst.
    losses: Array
    #: (n,) whether the loss is a guess at where a pruned trial would have ended.
    guessed: Mask
    #: (n,) how many trials each row stands for, and how many independent measurements.
    trials: Array
    repeats: Array

    def __len__(self) -> int:
        return len(self.losses)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Sample":
        return Sample(*(column[rows] for column in vars(self).values()))

    def merged(self, parameters: Mask) -> "Sample":
        """One row for each setting of `parameters`.

        Equal losses at equal settings would teach that there is no noise. The kernel would then bend
        to every bump of a rough objective, and lose sight of its shape.
        """
        groups: dict[tuple[bytes, bool], int] = {}
        settings = zip(keys(self.points[:, parameters]), self.guessed.tolist(), strict=True)
        group = np.array([groups.setdefault(setting, len(groups)) for setting in settings])
        first = np.unique(group, return_index=True)[1]
        trials, repeats = (np.bincount(group, counts).astype(float) for counts in (self.trials, self.repeats))
        losses = np.bincount(group, self.losses * self.repeats) / repeats
        noisy = np.bincount(group, self.losses != self.losses[first][group]) > 0
        repeats = np.where(noisy, repeats, self.repeats[first])
        return Sample(self.points[first], losses, self.guessed[first], trials, repeats)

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
