"""Target tracking by the default rule, for one population or for several groups with one joint target."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_positive
from bandit_hpo.arrays import as_numbers
from bandit_hpo.dsm.tariffs.allocations import Features, as_shares
from bandit_hpo.dsm.tariffs.learner import ResponseLearner
from bandit_hpo.dsm.tariffs.protocol import Tracker, batches
from bandit_hpo.dsm.tariffs.rule import Trials, decide
from bandit_hpo.space import Array, Indices


class TargetTracker(Tracker):
    """Chooses shares of tariffs so that demand follows a target, trading bias against variance.

    It needs no horizon and no scale: demand and each feature may be in any unit.

    Args:
        features: `features(context, allocations)` gives a row of d numbers for each allocation. The mean
            demand is modelled as linear in them.
        allocations: The allowed mixes, a row of shares for each.
        half_life: The number of rounds after which a reading counts half. By default none fades.
        seed: For the first rounds, which are random.
    """

    def __init__(
        self,
        features: Features,
        allocations: ArrayLike,
        *,
        half_life: float | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(features, allocations)
        self._half_life = None if half_life is None else check_positive("half_life", half_life)
        self._rng = np.random.default_rng(seed)
        self._trials = Trials(self.allocations)
        self._model: ResponseLearner | None = None

    def predict(self, context: Any) -> Array:
        """The expected demand under each of `allocations`."""
        return self._trained().outlook(self._candidates([context])).means[0]

    @property
    def covariance(self) -> Array:
        """The estimate of Σ. Entries that no allowed mix depends on keep their prior values."""
        return self._trained().scale * self._trained().noise.matrix()

    def _trained(self) -> ResponseLearner:
        if self._model is None or not self._model.rounds:
            raise ValueError("nothing has been learnt yet; call update first")
        return self._model

    def _learner(self, features: Array) -> ResponseLearner:
        if self._model is None:
            self._model = ResponseLearner(features.shape[-1], self.allocations, half_life=self._half_life)
        return self._model

    def _as_group(self, features: Array) -> tuple[ResponseLearner, Trials, Array]:
        return self._learner(features), self._trials, features

    def _choose(self, features: Array, targets: Array) -> Indices:
        return decide([self._as_group(features)], [1.0], targets, self._rng)[:, 0]

    def _learn(self, features: Array, allocations: Array, demands: Array) -> None:
        self._learner(features).learn(features, allocations, demands)


class PersonalisedTracker:
    """Sends each group of households shares of its own, so that their weighted demand follows one target.

    Args:
        features: As for `TargetTracker`: one function for all groups, or one for each.
        allocations: The allowed mixes: one array for all groups, or one for each.
        weights: Each group's weight in the joint demand: its share of the households if demands are
            means, or 1 if they are totals.
    """

    def __init__(
        self,
        features: Features | Sequence[Features],
        allocations: Any,
        weights: ArrayLike,
        *,
        half_life: float | None = None,
        seed: int | None = None,
    ) -> None:
        self.weights = [
            check_positive("weights", w) for w in as_numbers("weights", weights, (None,)).tolist()
        ]
        n_groups = len(self.weights)
        functions = list(features) if isinstance(features, Sequence) else [features] * n_groups
        mixes = (
            list(allocations)
            if len(allocations) and np.ndim(allocations[0]) == 2
            else [allocations] * n_groups
        )
        for name, given in (("features", functions), ("allocations", mixes)):
            if len(given) != n_groups:
                raise ValueError(f"{name} has {len(given)} entries for {n_groups} weights; give one for each")
        self.groups = [
            TargetTracker(f, a, half_life=half_life) for f, a in zip(functions, mixes, strict=True)
        ]
        self._n_tariffs = self.groups[0].allocations.shape[1]
        if any(group.allocations.shape[1] != self._n_tariffs for group in self.groups):
            raise ValueError("allocations must have a column for each tariff, the same in every group")
        self._rng = np.random.default_rng(seed)

    def select(self, context: Any, target: float) -> Array:
        """The shares to send, (groups, tariffs)."""
        return self.select_many([context], as_numbers("target", target, ())[None])[0]

    def select_many(self, contexts: Sequence[Any], targets: ArrayLike) -> Array:
        """The shares for several rounds at once, (rounds, groups, tariffs)."""
        goals = as_numbers("targets", as_numbers("targets", targets, (None,)), (len(contexts),))
        chosen = np.empty((len(goals), len(self.groups)), dtype=int)
        for part in batches(len(goals)):
            groups = [group._as_group(group._candidates(contexts[part])) for group in self.groups]
            chosen[part] = decide(groups, self.weights, goals[part], self._rng)
        return np.stack([group.allocations[chosen[:, g]] for g, group in enumerate(self.groups)], axis=1)

    def update(self, context: Any, allocations: ArrayLike, demands: ArrayLike) -> None:
        """Learn from each group's shares and its own demand."""
        shares = as_shares("allocations", allocations, (len(self.groups), self._n_tariffs))
        self.update_many([context], shares[None], as_numbers("demands", demands, (len(self.groups),))[None])

    def update_many(self, contexts: Sequence[Any], allocations: ArrayLike, demands: ArrayLike) -> None:
        """Learn from several rounds, in the order of time."""
        shares = as_shares("allocations", allocations, (len(contexts), len(self.groups), self._n_tariffs))
        readings = as_numbers("demands", demands, shares.shape[:2])
        if len(readings):
            # Every group's features first, so that a fault in one leaves all as they were.
            features = [group._played(contexts, shares[:, g]) for g, group in enumerate(self.groups)]
            for g, group in enumerate(self.groups):
                group._learn(features[g], shares[:, g], readings[:, g])
