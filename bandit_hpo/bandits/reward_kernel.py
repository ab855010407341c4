"""The kernel on pairs of a context and an arm, chosen to suit the rewards so far.

It is a Matérn on the context and the arm, plus a linear part: slopes common to all arms, and a level
and slopes for each. The fit thus learns how much one arm's reward says about another's.

d  numbers in a context, each a group of `KernelFamily`; then come the arm, its slopes, and the noise
K  arms
z  the kernel's hyper-parameters, as `KernelFamily` has them
"""

import functools
from dataclasses import dataclass, replace

import numpy as np

from bandit_hpo.bandits.memory import Memory
from bandit_hpo.space import Array, Indices
from bandit_hpo.surrogate import Kernel
from bandit_hpo.surrogate.fitting import KernelFamily

_STEPS = 25
_TAIL = 0.03
_LENGTH, _ARM_LENGTH = 1.5, 2.0


@dataclass(frozen=True)
class RewardKernel:
    n_arms: int
    #: The mean and the deviation of each number of a context, and then of the reward.
    centres: Array
    scales: Array
    #: Rewards in a point of the memory, on average.
    crowding: float
    z: Array

    @classmethod
    def fitted(cls, memory: Memory, n_arms: int) -> "RewardKernel":
        # One faulty reading must not set a unit. A rare flag keeps its values.
        low, high = np.quantile(memory.contexts, [_TAIL, 1 - _TAIL], axis=0)
        usual = np.where(low < high, memory.contexts.clip(low, high), memory.contexts)
        table = np.column_stack([usual, memory.rewards])
        centres, scales = table.mean(axis=0), table.std(axis=0)
        # A column that has not varied yet, but for rounding, gives only its size to go by.
        scales = np.where(scales > 1e-12 * np.abs(centres), scales, np.where(centres, np.abs(centres), 1))
        start = cls(n_arms, centres, scales, float(1 / np.mean(1 / memory.counts)), np.empty(0))
        # A column for each point gives it the noise of a mean of its count.
        rows = np.column_stack([start.rows(memory.contexts, memory.arms), np.diag(memory.counts**-0.5)])
        family = start._family(noise_columns=len(memory))
        return replace(start, z=family.fit(rows, start.targets(memory.rewards), family.mode, _STEPS))

    def rows(self, contexts: Array, arms: Indices) -> Array:
        """The kernel's inputs."""
        places = (contexts - self.centres[:-1]) / self.scales[:-1]
        marks = arms[:, None] == np.arange(self.n_arms)
        slopes = (marks[:, :, None] * places[:, None, :]).reshape(len(arms), -1)
        return np.concatenate([places, marks, places, marks, slopes, np.ones((len(arms), 1))], axis=1)

    def targets(self, rewards: Array) -> Array:
        return (rewards - self.centres[-1]) / self.scales[-1]

    def rewards(self, estimate: Array, deviation: Array) -> tuple[Array, Array]:
        """A regression's answer in the rewards' own unit."""
        return self.centres[-1] + self.scales[-1] * estimate, self.scales[-1] * deviation

    @functools.cached_property
    def kernel(self) -> Kernel:
        return self._family().member(self.z)[0]

    @functools.cached_property
    def noise(self) -> float:
        """The variance of one target."""
        return float(self._theta[-4])

    @functools.cached_property
    def lengths(self) -> Array:
        """How far apart contexts are alike. A number that looks idle is let go only as the evidence grows."""
        d = len(self.scales) - 1
        return self.scales[:-1] * np.minimum(self._theta[:d], _LENGTH * (d * self.crowding) ** 0.5)

    @property
    def _theta(self) -> Array:
        family = self._family()
        return np.exp(family.centre + family.spread * self.z)

    def _family(self, noise_columns: int = 0) -> KernelFamily:
        d = len(self.scales) - 1
        own = np.append(np.arange(d), np.full(self.n_arms, d))
        rest = np.repeat([d + 1, d + 3, d + 2], [self.n_arms * d, 1, noise_columns])
        # How many, the median, and the spread of the logarithm.
        sizes, medians, spreads = zip(
            (d, _LENGTH * d**0.5, 1.0),  # Lengths along the context,
            (1, _ARM_LENGTH, 1.5),  # between arms,
            (2, 1.0, 0.0),  # and for the two groups that have none.
            (d, 0.1 / d, 2.0),  # Variances of the common slopes,
            (1, 0.1, 1.5),  # the arms' levels,
            (1, 0.1 / d, 2.0),  # the arms' slopes,
            (1, 0.2 * self.crowding, 2.5),  # the noise,
            (1, 1.0, 0.0),  # the constant,
            (1, 0.5, 1.5),  # and the Matérn.
            (1, 1e-7, 0.0),  # The family's ridge, which the noise replaces.
            strict=True,
        )
        return KernelFamily(
            own, np.append(own, rest), np.repeat(np.log(medians), sizes), np.repeat(spreads, sizes)
        )
