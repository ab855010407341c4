"""A kernel regression of rewards whose time and memory stop growing at a capacity.

A single reward extends the regression by a row. When the memory is full it is merged down, and the
regression is built afresh. Models never change: learning gives a new one.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bandit_hpo.arrays import ANY, as_numbers
from bandit_hpo.bandits.inputs import as_arms
from bandit_hpo.bandits.memory import Memory
from bandit_hpo.bandits.reward_kernel import RewardKernel
from bandit_hpo.space import Array
from bandit_hpo.surrogate.growing import GrowingRegression

_KEPT_SHARE = 0.75


@dataclass(frozen=True)
class RewardModel:
    kernel: RewardKernel
    memory: Memory
    regression: GrowingRegression
    #: The points that the regression was built from. It took the others one by one.
    n_built: int

    @classmethod
    def built(cls, kernel: RewardKernel, memory: Memory) -> "RewardModel":
        rows, targets = kernel.rows(memory.contexts, memory.arms), kernel.targets(memory.rewards)
        regression = GrowingRegression(kernel.kernel, rows, targets, ridge=kernel.noise / memory.counts)
        return cls(kernel, memory, regression, len(memory))

    def learn(self, news: Memory, capacity: int) -> "RewardModel":
        kernel, memory = self.kernel, self.memory + news
        if len(news) > 1 or len(memory) > capacity:
            return self.built(kernel, fit_into(memory, capacity, kernel))
        row, (target,) = kernel.rows(news.contexts, news.arms), kernel.targets(news.rewards)
        return replace(
            self, memory=memory, regression=self.regression.appended(row, target, ridge=kernel.noise)
        )

    def predict(self, context: Array) -> tuple[Array, Array]:
        """Each arm's expected reward in `context`, and the deviation of that estimate."""
        n_arms = self.kernel.n_arms
        rows = self.kernel.rows(np.tile(context, (n_arms, 1)), np.arange(n_arms))
        return self.kernel.rewards(*self.regression.predict(rows))

    def fields(self) -> dict[str, Any]:
        kernel = {name: getattr(self.kernel, name) for name in ("centres", "scales", "crowding", "z")}
        named = {**kernel, **vars(self.memory), "n_built": self.n_built}
        return {name: np.asarray(value).tolist() for name, value in named.items()}

    @classmethod
    def from_fields(cls, fields: dict[str, Any], n_arms: int, capacity: int) -> "RewardModel":
        centres, scales, z, rewards, counts = (
            as_numbers(name, fields[name], (ANY,)) for name in ("centres", "scales", "z", "rewards", "counts")
        )
        contexts, arms = (
            as_numbers("contexts", fields["contexts"], (ANY, ANY)),
            as_arms("arms", fields["arms"], n_arms),
        )
        crowding, n_built = as_numbers("crowding", fields["crowding"], ()), fields["n_built"]
        if min(scales.min(), counts.min(), crowding.min()) <= 0:
            raise ValueError("scales and counts must be positive")
        if not 0 < n_built <= len(contexts) == len(arms) == len(rewards) == len(counts) <= capacity:
            raise ValueError("the memory's lengths disagree")
        memory = Memory(contexts, arms, rewards, counts)
        # The same steps as the first time give the same rounding.
        model = cls.built(RewardKernel(n_arms, centres, scales, float(crowding), z), memory[:n_built])
        for point in range(n_built, len(memory)):
            model = model.learn(memory[point : point + 1], capacity)
        return model


def fit_into(memory: Memory, capacity: int, kernel: RewardKernel) -> Memory:
    """`memory` if it fits, and otherwise merged so as to leave some room."""
    return memory if len(memory) <= capacity else memory.merged(int(_KEPT_SHARE * capacity), kernel.lengths)
