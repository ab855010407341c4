"""A study's trials as a `History`, read once each, so that the cost of a trial does not grow."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.samplers import _private
from bandit_hpo.samplers.distributions import StudySpace
from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array

# Notes kept with a trial. The number is the format's version.
_PROPOSAL = "bandit_hpo:proposal:1"
_FAILED = "bandit_hpo:failed:1"


def _study_key(study: Study) -> int:
    return zlib.crc32(study.study_name.encode(errors="replace"))


def record_proposal(study: Study, trial: FrozenTrial, params: Mapping[str, Any]) -> None:
    """Tell other workers the whole proposal: Optuna stores parameters only as they are asked for."""
    numbers = {name: p for name, p in params.items() if isinstance(p, int | float | str | None)}
    _private.write_note(study, trial, _PROPOSAL, {"study": _study_key(study), "params": numbers})


def record_failure(study: Study, trial: FrozenTrial) -> None:
    """Mark a failure as the objective's own. Ctrl-C and lost heartbeats leave no mark."""
    if not _private.was_interrupted():
        _private.write_note(study, trial, _FAILED, trial.number)


def record_interruption(study: Study, trial: FrozenTrial) -> None:
    """End a running trial in the way that says nothing about its parameters."""
    record_proposal(study, trial, {})
    _private.fail_untold(study, trial)


def is_interrupted(trial: FrozenTrial) -> bool:
    return (
        trial.state == TrialState.FAIL
        and _private.read_note(trial, _PROPOSAL) is not None
        and _private.read_note(trial, _FAILED) != trial.number
    )


def intended_params(trial: FrozenTrial) -> dict[str, Any]:
    """What a trial has used, or is about to."""
    if trial.state.is_finished():
        return trial.params
    proposal = _private.read_note(trial, _PROPOSAL) or {"params": {}}
    return {**proposal["params"], **_private.enqueued_params(trial), **trial.params}


class _Rows:
    """An array that grows at its end in constant amortised time."""

    def __init__(self, *shape: int, dtype: type = float) -> None:
        self._buffer: NDArray[Any] = np.empty((64, *shape), dtype)
        self.array = self._buffer[:0]

    def extend(self, rows: Sequence[Any] | NDArray[Any]) -> None:
        start, end = len(self.array), len(self.array) + len(rows)
        if end > len(self._buffer):
            self._buffer = np.resize(self._buffer, (2 * end, *self._buffer.shape[1:]))
        self._buffer[start:end] = rows
        self.array = self._buffer[:end]


class TrialLog:
    """What has been read of one study."""

    def __init__(self, study: Study) -> None:
        self.parameters = StudySpace()
        self.finished: list[FrozenTrial] = []
        self.running: list[FrozenTrial] = []
        #: The parameters that this study's objective is known to ask for.
        self.own_names: set[str] = set()
        self.has_curves = False
        self._identity = study.study_name, study.directions
        self._key = _study_key(study)
        self._signs = [1.0 if d == StudyDirection.MINIMIZE else -1.0 for d in study.directions]
        self._n_seen = 0
        self._unfinished: list[int] = []
        self._losses = _Rows(len(self._signs))
        self._pruned, self._inherited = _Rows(dtype=bool), _Rows(dtype=bool)
        self._curves: list[dict[int, float]] = []
        self._constraint_names: dict[str, None] = {}
        self._start_table()

    def _start_table(self) -> None:
        self._space = self.parameters.space
        self._points, self._constraints = _Rows(len(self._space)), _Rows(len(self._constraint_names))
        self._memo: dict[str, Any] = {}

    def follows(self, study: Study, trials: list[FrozenTrial]) -> bool:
        """Whether `trials` continue this log. Names and ids repeat across storages, so check a trial too."""
        if self._identity != (study.study_name, study.directions) or len(trials) < self._n_seen:
            return False
        return all(
            (now := trials[then.number]).datetime_start == then.datetime_start
            and (then.values is None or now.values == then.values)
            for then in self.finished[-1:] + self.running[-1:]
        )

    def read(self, trials: list[FrozenTrial]) -> None:
        """Take in the trials that are new, or that have finished since the last call."""
        unread = [trials[number] for number in self._unfinished] + trials[self._n_seen :]
        self._n_seen = len(trials)
        self._unfinished = [trial.number for trial in unread if not trial.state.is_finished()]
        self.running = [trial for trial in unread if trial.state == TrialState.RUNNING]
        for trial in unread:
            if trial.state.is_finished():
                self._append(trial)
        for trial in self.running:
            self.own_names.update(trial.params)
            for name, distribution in trial.distributions.items():
                if name not in self.parameters.distributions:
                    self.parameters.cover(name, distribution)

    def _append(self, trial: FrozenTrial) -> None:
        if is_interrupted(trial) or (not trial.params and trial.state != TrialState.COMPLETE):
            return
        proposal = _private.read_note(trial, _PROPOSAL)
        self.finished.append(trial)
        self.parameters.observe(trial.distributions)
        values = trial.values if trial.state == TrialState.COMPLETE else [np.nan] * len(self._signs)
        self._losses.extend([[sign * value for sign, value in zip(self._signs, values, strict=True)]])
        self._pruned.extend([trial.state == TrialState.PRUNED])
        own = proposal["study"] == self._key if proposal else bool(_private.enqueued_params(trial))
        self._inherited.extend([not own])
        self.own_names.update(trial.params if own else ())
        self._curves.append({step: self._signs[0] * v for step, v in trial.intermediate_values.items()})
        self.has_curves |= bool(trial.intermediate_values)
        self._constraint_names.update(dict.fromkeys(_private.constraints(trial)))

    def params_at(self, point: Array) -> dict[str, Any]:
        """A whole setting for `point`, with the names and the constants of the nearest usable trial."""
        history = self.history()
        distances = np.abs(np.nan_to_num(history.points, nan=-9) - np.nan_to_num(point, nan=-9)).sum(axis=1)
        distances[history.usable_losses() == np.inf] = np.inf
        trial = self.finished[np.lexsort((history.usable_losses(), distances))[0]]
        # A range that depends on another parameter is known to hold only for the trial's own values.
        if not distances.min() or any(
            d != self.parameters.distributions[n] for n, d in trial.distributions.items()
        ):
            return dict(trial.params)
        found = self.parameters.decode(np.where(np.isnan(point), 0.5, point))
        return {name: found.get(name, param) for name, param in trial.params.items()}

    def history(self) -> History:
        width = self._constraints.array.shape[1]
        if self._space is not self.parameters.space or width != len(self._constraint_names):
            self._start_table()
        if new := self.finished[len(self._points.array) :]:
            self._points.extend(self.parameters.encode([trial.params for trial in new]))
            found = map(_private.constraints, new)
            self._constraints.extend(
                [[c.get(name, np.nan) for name in self._constraint_names] for c in found]
            )
        return History(
            space=self._space,
            points=self._points.array,
            losses=self._losses.array,
            constraints=self._constraints.array,
            pruned=self._pruned.array,
            inherited=self._inherited.array,
            curves=self._curves,
            memo=self._memo,
        )


def read_study(study: Study, log: TrialLog | None) -> TrialLog:
    """`log` brought up to date, or a new one if it is of another study."""
    trials = _private.all_trials(study)
    if log is None or not log.follows(study, trials):
        log = TrialLog(study)
    log.read(trials)
    return log
