"""Shapley effects behind Optuna's interface for importances."""

from collections.abc import Callable

import numpy as np
from optuna.importance import BaseImportanceEvaluator
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.arguments import check_count
from bandit_hpo.attribution.explaining import by_name
from bandit_hpo.attribution.model import model_of
from bandit_hpo.attribution.observations import observe
from bandit_hpo.attribution.targets import choose_target
from bandit_hpo.surrogate.blas import one_thread


class ShapleyImportanceEvaluator(BaseImportanceEvaluator):
    """Each parameter's Shapley share of the objective's variance: the `effects` of `explain`."""

    def __init__(self, *, seed: int = 0) -> None:
        self._seed = check_count("seed", seed)

    def evaluate(
        self,
        study: Study,
        params: list[str] | None = None,
        *,
        target: Callable[[FrozenTrial], float] | None = None,
    ) -> dict[str, float]:
        """The shares, largest first. With no `target`, those of several objectives are averaged."""
        completed = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        known = {name for trial in completed for name in trial.params}
        if isinstance(params, str) or not known.issuperset(params or ()):
            raise ValueError(
                f"params must list parameters of completed trials, {sorted(known)}, not {params!r}"
            )
        if target is None:
            targets = [choose_target(study, index, None) for index in range(len(study.directions))]
        else:
            targets = [choose_target(study, target, _likely_direction([target(t) for t in completed]))]
        found = []
        for observations in filter(None, (observe(study, target) for target in targets)):
            with one_thread():
                found.append(by_name(observations, model_of(observations, seed=self._seed).variances()[0]))
        names = [name for name in found[0] if params is None or name in params] if found else []
        shares = {name: sum(each[name] for each in found) / len(found) for name in names}
        return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _likely_direction(values: list[float]) -> str:
    """Optuna gives no direction with a target. All that matters here is that the long tail is the bad one."""
    finite = np.compress(np.isfinite(values), values)
    return "maximize" if len(finite) and finite.mean() < np.median(finite) else "minimize"
