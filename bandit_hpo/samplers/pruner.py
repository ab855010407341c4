"""The adapter from the model of learning curves to Optuna's pruner interface."""

import numpy as np
from optuna.pruners import BasePruner
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial

from bandit_hpo.arguments import check_weight
from bandit_hpo.samplers import _private
from bandit_hpo.samplers.trials import TrialLog
from bandit_hpo.search.curves import CurveModel, OptimisticStop
from bandit_hpo.search.features import Features


class UCBPruner(BasePruner):
    """Stop a trial once even an optimistic bound on its final loss cannot beat the best trial."""

    def __init__(self, *, exploration: float = 2.0) -> None:
        self.exploration = check_weight("exploration", exploration)

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        rule = self.rule(study, trial.number)
        return bool(rule and trial.intermediate_values and rule(trial.intermediate_values))

    def rule(self, study: Study, number: int) -> OptimisticStop | None:
        trials = _private.all_trials(study)
        if not any(trial.intermediate_values for trial in trials[-50:]):
            return None
        log = TrialLog(study)
        log.read(trials)
        history = log.history()
        rows = [
            row
            for row, curve in enumerate(history.curves)
            if curve and np.isfinite(list(curve.values())).all()
        ]
        complete = np.isfinite(history.usable_losses()[rows])
        if complete.sum() < 2:
            return None
        curves = [history.curves[row] for row in rows]
        model = CurveModel(Features(history.space), history.points[rows], curves, complete)
        outlook = model.outlook(log.parameters.encode([trials[number].params])[0])
        return OptimisticStop(
            outlook, self.exploration, 1 if study.direction == StudyDirection.MINIMIZE else -1
        )
