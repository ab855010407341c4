"""The adapter from the optimistic stopping rule to Optuna's pruner interface."""

import threading
from typing import Any

from optuna.pruners import BasePruner
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial

from bandit_hpo.arguments import check_weight
from bandit_hpo.samplers import _private
from bandit_hpo.samplers.adapter import usual_numpy
from bandit_hpo.samplers.trials import TrialLog, read_study
from bandit_hpo.search.stopping import OptimisticStop, stopping_rule


class UCBPruner(BasePruner):
    """Stop a trial once even an optimistic bound on its final loss cannot beat the best trial.

    The bound comes from the trial's reports and from the curves of trials with similar parameters. It works
    with any sampler, and learns the length of a training from the first trials that complete.

    Args:
        exploration: Multiplies the deviation in the bound. Higher values stop fewer trials.
    """

    def __init__(self, *, exploration: float = 1.4) -> None:
        self.exploration = check_weight("exploration", exploration)
        self._lock = threading.Lock()
        self._log: TrialLog | None = None
        self._rules: dict[int, OptimisticStop | None] = {}
        self._basis: tuple[TrialLog, int] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {"exploration": self.exploration}

    def __setstate__(self, state: dict[str, Any]) -> None:
        UCBPruner.__init__(self, **state)

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        rule = self.rule(study, trial.number)
        with usual_numpy():
            return rule is not None and rule(trial.intermediate_values)

    def rule(self, study: Study, number: int) -> OptimisticStop | None:
        """The rule for trial `number`, from the trials that have finished. None stops nothing."""
        with self._lock, usual_numpy():
            self._log = log = read_study(study, self._log)
            if not log.has_curves:
                return None
            if self._basis != (log, len(log.finished)):
                self._basis, self._rules = (log, len(log.finished)), {}
            if number not in self._rules:
                history = log.history()
                (point,) = log.parameters.encode([_private.stored_trial(study, number).params])
                sign = 1 if study.direction == StudyDirection.MINIMIZE else -1
                self._rules[number] = stopping_rule(history, point, exploration=self.exploration, sign=sign)
            return self._rules[number]
