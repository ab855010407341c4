"""The mean of several networks, blended with a ridge regression."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import loky
import numpy as np

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.examples import Examples
from bandit_hpo.forecast.kernel_ridge import KernelRidge
from bandit_hpo.forecast.member import Batches, Member
from bandit_hpo.forecast.ridge import SlotRidge
from bandit_hpo.forecast.space import Recipe
from bandit_hpo.forecast.training import fit_member


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble:
    """`ridge` is a `KernelRidge`. A model of format 2 has a plain one, and one of format 1 has none."""

    members: tuple[Member, ...]
    ridge: SlotRidge | None
    ridge_share: float

    @classmethod
    def fit(
        cls,
        examples: Examples,
        recipes: Sequence[Recipe],
        *,
        ridge_share: float,
        jobs: int,
        on_fit: Callable[[], None] = lambda: None,
    ) -> Self:
        members = []
        for member in fit_members(examples, recipes, jobs=jobs):
            members.append(member)
            on_fit()
        return cls(members=tuple(members), ridge=KernelRidge.fit(examples), ridge_share=ridge_share)

    def predict(self, examples: Examples) -> Array:
        """The change from the anchor, before any correction."""
        change = np.mean([Batches(member, examples).predict(member) for member in self.members], axis=0)
        if self.ridge is None:
            return change
        limit = float(self.members[0].output_limit)
        return change + self.ridge_share * (self.ridge.predict(examples).clip(-limit, limit) - change)


def fit_members(examples: Examples, recipes: Sequence[Recipe], *, jobs: int) -> Iterator[Member]:
    """A trained member for each recipe, in order, from `jobs` processes."""
    fit = partial(fit_member, examples)
    if jobs == 1 or len(recipes) < 2:
        yield from map(fit, recipes)
        return
    pool = loky.ProcessPoolExecutor(min(jobs, len(recipes)))
    try:
        yield from pool.map(fit, recipes)
    finally:
        pool.shutdown(kill_workers=True)
