"""What every tracker does, whatever its rule: choose shares for a context, then learn from the demand."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arrays import as_numbers
from bandit_hpo.dsm.tariffs.allocations import Features, as_shares
from bandit_hpo.space import Array, Indices

_ROUNDS_AT_ONCE = 100  # bounds the memory of a long batch


def batches(n_rounds: int) -> Iterator[slice]:
    return (slice(start, start + _ROUNDS_AT_ONCE) for start in range(0, n_rounds, _ROUNDS_AT_ONCE))


class Tracker(ABC):
    """Chooses among `allocations` (J, K), whose rows are the shares of the population on each tariff."""

    def __init__(self, features: Features, allocations: ArrayLike) -> None:
        if not callable(features):
            raise ValueError(f"features must be a function of (context, allocations), not {features!r:.60}")
        self.allocations = as_shares("allocations", allocations, (None, None))
        self.allocations.flags.writeable = False
        self._features = features
        self._n_features: int | None = None

    def select(self, context: Any, target: float) -> Array:
        """The shares to send, one for each tariff."""
        targets = as_numbers("target", target, ())[None]
        return self.allocations[self._choose(self._candidates([context]), targets)[0]].copy()

    def select_many(self, contexts: Sequence[Any], targets: ArrayLike) -> Array:
        """The shares for several rounds at once, such as tomorrow's: a row for each."""
        goals = as_numbers("targets", targets, (None,))
        goals = as_numbers("targets", goals, (len(contexts),))
        chosen = [self._choose(self._candidates(contexts[part]), goals[part]) for part in batches(len(goals))]
        return self.allocations[np.concatenate(chosen)]

    def update(self, context: Any, allocation: ArrayLike, demand: float) -> None:
        """Learn from the shares that were sent, which need not be among `allocations`."""
        shares = as_shares("allocation", allocation, self.allocations.shape[1:])[None]
        demands = as_numbers("demand", demand, ())[None]
        self._learn(self._played([context], shares), shares, demands)

    def update_many(self, contexts: Sequence[Any], allocations: ArrayLike, demands: ArrayLike) -> None:
        """Learn from several rounds, such as a day or a whole log, in the order of time."""
        shares = as_shares("allocations", allocations, (len(contexts), self.allocations.shape[1]))
        readings = as_numbers("demands", demands, (len(contexts),))
        if len(readings):
            self._learn(self._played(contexts, shares), shares, readings)

    @abstractmethod
    def _choose(self, features: Array, targets: Array) -> Indices:
        """A row of `allocations` for each of T rounds, given `features` (T, J, d)."""

    @abstractmethod
    def _learn(self, features: Array, allocations: Array, demands: Array) -> None:
        """Take in T rounds, given `features` (T, d)."""

    def _candidates(self, contexts: Sequence[Any]) -> Array:
        return self._checked([self._features(x, self.allocations) for x in contexts], len(self.allocations))

    def _played(self, contexts: Sequence[Any], shares: Array) -> Array:
        rows = [self._features(x, p[None]) for x, p in zip(contexts, shares, strict=True)]
        return self._checked(rows, 1)[:, 0]

    def _checked(self, results: list[ArrayLike], n_rows: int) -> Array:
        name = "the result of features(context, allocations)"
        if self._n_features is None:
            self._n_features = as_numbers(name, results[0], (n_rows, None)).shape[1]
        try:
            return as_numbers(name, results, (len(results), n_rows, self._n_features))  # type: ignore[arg-type]
        except ValueError:  # say it of the one result that is at fault
            return np.array([as_numbers(name, result, (n_rows, self._n_features)) for result in results])
