"""A conformance test for search strategies, the built-in ones and other people's."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace

import cloudpickle
import numpy as np
import optuna

from bandit_hpo.samplers import BanditSampler
from bandit_hpo.search import History, Request, Strategy
from bandit_hpo.space import Array

__all__ = ["check_strategy"]

_TRIALS, _BATCH = 18, 3


def check_strategy(strategy: Strategy | str) -> None:
    """Run `strategy` through awkward studies, and raise AssertionError where it breaks its contract.

    Quality is not judged. A note on the error names the study.
    """
    watched = _Watched(BanditSampler(strategy).strategy)
    several = {"several objectives": lambda trial: [_mixed(trial), -trial.params["x"]]}
    for name, objective in (_STUDIES | (several if watched.multi_objective else {})).items():
        try:
            _run(watched, objective, n_objectives=1 + (name in several))
        except Exception as error:
            error.add_note(f"in the study of {name}")
            raise


class _Watched:
    def __init__(self, strategy: Strategy) -> None:
        self._strategy, self.multi_objective = strategy, strategy.multi_objective
        self._unused = cloudpickle.dumps(strategy)

    def propose(self, history: History, request: Request) -> Array:
        point = self._call("propose", history, request)
        inside = (point >= request.lower - 1e-9) & (point <= request.upper + 1e-9)
        # A level of a discrete parameter is a cell, whose middle may lie just outside the box.
        inside |= history.space.discrete & (request.lower < request.upper) & (np.abs(point - 0.5) <= 0.5)
        _require(bool(inside.all()), f"propose gave {point}, outside {request.lower} to {request.upper}")
        return point

    def recommend(self, history: History, request: Request) -> Array:
        return self._call("recommend", history, request)

    def _call(self, method: str, history: History, request: Request) -> Array:
        def arrays(history: History, request: Request) -> list[bytes]:
            given = history.points, history.losses, request.pending, request.lower, request.upper
            return [array.tobytes() for array in given]

        spare, before = copy.deepcopy((replace(history, memo={}), request)), arrays(history, request)
        point = getattr(self._strategy, method)(history, request)
        _require(
            isinstance(point, np.ndarray) and point.shape == request.lower.shape,
            f"{method} must return an array of shape {request.lower.shape}, not {point!r}",
        )
        _require(arrays(history, request) == before, f"{method} changed the history or the request")
        again = getattr(cloudpickle.loads(self._unused), method)(*spare)
        _require(
            np.allclose(point, again, equal_nan=True),
            f"{method} gave {point}, but a new copy gave {again}, so a study would not resume as it ran. "
            "Draw from request.rng, and keep nothing but caches, in history.memo",
        )
        return point


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)


def _run(strategy: Strategy, objective: Callable[[optuna.Trial], object], n_objectives: int) -> None:
    sampler = BanditSampler(strategy, seed=0)
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * n_objectives)
    for start in range(0, _TRIALS, _BATCH):
        if start == 3 * _BATCH:
            study.enqueue_trial({"x": 0.25})
        batch = [study.ask() for _ in range(_BATCH)]
        for trial, loss in [(trial, objective(trial)) for trial in batch]:
            if isinstance(loss, optuna.trial.TrialState):
                study.tell(trial, state=loss)
            else:
                study.tell(trial, loss)  # type: ignore[arg-type]
    if n_objectives == 1 and any(t.state == optuna.trial.TrialState.COMPLETE for t in study.trials):
        sampler.recommend(study)


def _mixed(trial: optuna.Trial) -> float:
    number = trial.suggest_float("x", -1, 1) ** 2 + trial.suggest_int("n", 1, 100, log=True) / 100
    return number + len(trial.suggest_categorical("c", ["a", "bb", "ccc"]))


def _branches(trial: optuna.Trial) -> float:
    name = trial.suggest_categorical("branch", ["x", "y"])
    return trial.suggest_float(name, 0, 1)


def _mishaps(trial: optuna.Trial) -> object:
    trial.report(loss := _mixed(trial), 1)
    states = optuna.trial.TrialState
    return [states.FAIL, loss, math.inf, states.PRUNED, loss * 1e300, loss][trial.number % 6]


_STUDIES: dict[str, Callable[[optuna.Trial], object]] = {
    "mixed parameters": _mixed,
    "conditional parameters": _branches,
    "failed, pruned and diverged trials": _mishaps,
    "nothing but failures": lambda trial: _mixed(trial) and optuna.trial.TrialState.FAIL,
    "a constant loss": lambda trial: 0 * _mixed(trial),
    "two settings": lambda trial: trial.suggest_int("n", 0, 1),
}
