"""The objective of the search. It sees the training and validation periods, never the test."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.arguments import check_count
from bandit_hpo.arrays import Array
from bandit_hpo.forecast.bands import usual_sizes
from bandit_hpo.forecast.correction import Smoother, corrected, smoothers_of
from bandit_hpo.forecast.ensemble import fit_members
from bandit_hpo.forecast.kernel_ridge import KernelRidge
from bandit_hpo.forecast.member import Batches
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.scores import score
from bandit_hpo.forecast.space import BUILT_IN_NETWORKS, ForecastSpace, Recipe
from bandit_hpo.forecast.training import train

STUDY_NAME = "forecast"
# Raise this when the features, space or training change: old trials then no longer compare with new ones.
OBJECTIVE_VERSION = 3
MAX_ENSEMBLE_SIZE = 8


class Objective:
    """Fits a network on the training period, and yields its corrected validation MAE after each epoch.

    Give it to `tune` with its `space`, or to an Optuna study through `as_optuna_objective`.
    """

    def __init__(
        self, problem: Problem, *, networks: Sequence[str] = BUILT_IN_NETWORKS, seed: int = 0
    ) -> None:
        self._space, self.seed = ForecastSpace(networks), check_count("seed", seed)
        self.space, self.networks = self._space.dimensions, self._space.networks
        self.training = problem.sample(problem.split.training)
        self.validation = problem.sample(problem.split.validation)
        self._ridge = KernelRidge.fit(self.training)
        self.ridge_change = self._ridge.predict(self.validation)
        self._error_sizes = usual_sizes([(self.validation, self.ridge_change)])
        # The MAE and the validation changes of the best trials that ran in this process, by their seeds.
        self._best: dict[int, tuple[float, Array]] = {}

    def __call__(self, params: Mapping[str, Any]) -> Iterator[float]:
        recipe, batches = self.recipe(params), None
        for member in train(self.training, recipe):
            batches = batches or Batches(member, self.validation)
            change = batches.predict(member)
            mae = score(self.validation.load, self.validation.to_load(self.corrected(change[None])[0])).mae
            yield mae
        ranked = sorted([*self._best.items(), (recipe.seed, (mae, change))], key=lambda item: item[1][0])
        self._best = dict(ranked[:MAX_ENSEMBLE_SIZE])

    def corrected(self, changes: Array) -> Array:
        """Predictions of the validation period, corrected as they would be in use."""
        return corrected(changes, self.validation, self._smoothers, self._error_sizes)

    @cached_property
    def _smoothers(self) -> list[Smoother]:
        return list(smoothers_of(self.validation, self._ridge))

    def recipe(self, params: Mapping[str, Any]) -> Recipe:
        return self._space.recipe(params, seed=self.seed)

    def validation_change(self, recipes: Sequence[Recipe], *, jobs: int) -> Array:
        """The mean prediction of `recipes`. Those that did not run to their end here are fitted again."""
        changes = {seed: change for seed, (_, change) in self._best.items()}
        for member in fit_members(self.training, [r for r in recipes if r.seed not in changes], jobs=jobs):
            changes[member.recipe.seed] = Batches(member, self.validation).predict(member)
        return np.mean([changes[recipe.seed] for recipe in recipes], axis=0)


def ranked_trials(study: optuna.Study) -> list[FrozenTrial]:
    """The trials that gave a value, best first. One that was stopped early counts with its last."""
    finished = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE, TrialState.PRUNED])
    return sorted((trial for trial in finished if trial.value is not None), key=lambda trial: trial.values)
