"""Write a trial's parameters and its outcome into the study."""

import math
from collections.abc import Mapping
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.samplers import _private
from bandit_hpo.tuner.result import Result, Trial
from bandit_hpo.workers.trial import Outcome

_LONGEST_TEXT = 4000


def fill(result: Result, started: FrozenTrial, given: Mapping[str, Any]) -> Trial:
    """Have the sampler choose the parameters of a new trial, other than those `given` or enqueued."""
    fixed = None if _private.enqueued_params(started) else result.space.to_stored(given)
    return Trial(started.number, result.space.suggest(_private.live_trial(result.study, started, fixed)))


def annotate(study: optuna.Study, number: int, outcome: Outcome) -> None:
    """Store the curve and the reason for a failure, and leave the trial running."""
    if outcome.curve or outcome.error:
        trial = _private.live_trial(study, _private.stored_trial(study, number))
        for step, value in outcome.curve.items():
            trial.report(value, step)
        if outcome.error:
            trial.set_user_attr("error", outcome.error[:_LONGEST_TEXT])
        if outcome.traceback:
            trial.set_user_attr("traceback", outcome.traceback[-_LONGEST_TEXT:])


def finish(result: Result, number: int, outcome: Outcome) -> Trial:
    """End a trial that has been annotated."""
    if outcome.stopped:
        result.study.tell(number, state=TrialState.PRUNED)
    elif math.isnan(outcome.value):
        if not outcome.error:
            annotate(result.study, number, Outcome(error="the objective's value is NaN"))
        result.study.tell(number, state=TrialState.FAIL)
    else:
        result.study.tell(number, outcome.value)
    return Trial.of(_private.stored_trial(result.study, number), result.space)
