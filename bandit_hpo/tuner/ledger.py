"""Share one budget among the runs on a study: this one, earlier ones, and any in other processes.

A run signs each trial as it creates it, and signs again every few seconds. A running trial uses the
budget while its owner lives. Once the owner is dead the trial is ended as interrupted, and uses none.
"""

import contextlib
import math
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any

from optuna import Study
from optuna.exceptions import UpdateFinishedTrialError
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.samplers import _private
from bandit_hpo.samplers.trials import is_interrupted, record_interruption
from bandit_hpo.workers.process import is_alive

# The number is the format's version.
OWNER = "bandit_hpo:owner:1"
# Seconds. Silence is timed on the watcher's own clock, so that hosts need not agree on the time.
BEAT, LONGEST_SILENCE = 10.0, 60.0


def start_trial(study: Study, trials: list[FrozenTrial], owner: dict[str, Any] | None) -> FrozenTrial:
    """Start the first of `trials` that was enqueued, or else a new one."""
    if not any(trial.state == TrialState.WAITING for trial in trials):
        return _private.start_trial(study, {OWNER: owner} if owner else {})
    trial = _private.stored_trial(study, study.ask().number)
    if owner:
        _private.set_attribute(study, trial, OWNER, owner)
    return trial


class Ledger:
    """The budget as one run sees it. `n_trials` and `timeout` are totals over all runs."""

    def __init__(self, study: Study, n_trials: int | None, timeout: float | None) -> None:
        self._study = study
        self._n_trials = math.inf if n_trials is None else n_trials
        self._owner = {"run": uuid.uuid4().hex, "host": socket.gethostname(), "pid": os.getpid(), "beat": 0}
        self._last_signed: dict[int, tuple[int, float]] = {}
        self._unfinished: list[FrozenTrial] = []
        self._trials: list[FrozenTrial] = []
        #: Trials that have used the budget, and those of them that did not fail.
        self.n_finished = self.n_succeeded = 0
        self.refresh()
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout - self._seconds_used()

    @contextlib.contextmanager
    def signing(self, *, shared: bool) -> Iterator[None]:
        """Keep this run's trials signed, if others can see them. Those left at the end were interrupted."""
        ended = threading.Event()
        if shared:
            threading.Thread(target=self._beat, args=(ended,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            self.refresh()
            for trial in filter(self._is_mine, self._unfinished):
                self._interrupt(trial)

    def claim(self) -> FrozenTrial | None:
        """Start a trial, if the budget has room."""
        self.refresh()
        if self._used() >= self._n_trials or time.monotonic() >= self._deadline:
            return None
        trial = start_trial(self._study, self._unfinished, self._owner)
        self.refresh()
        if self.n_before(trial) < self._n_trials:
            return trial
        # Another process took the last place at the same moment.
        self._interrupt(trial)
        return None

    def n_before(self, trial: FrozenTrial) -> int:
        """How many earlier trials use the budget."""
        return self._used() - sum(map(_uses_budget, self._trials[trial.number :]))

    def awaits_others(self) -> bool:
        """Whether other runs hold the rest of the budget. They may yet die and give it back."""
        return self.n_finished < self._n_trials and time.monotonic() < self._deadline

    def refresh(self) -> None:
        trials = _private.all_trials(self._study)
        unread = [trials[trial.number] for trial in self._unfinished] + trials[len(self._trials) :]
        self._trials, unfinished = trials, []
        for trial in unread:
            if trial.state.is_finished():
                self.n_finished += _uses_budget(trial)
                self.n_succeeded += trial.state != TrialState.FAIL
            elif self._is_abandoned(trial):
                self._interrupt(trial)
                self.n_finished += _uses_budget(_private.stored_trial(self._study, trial.number))
            else:
                unfinished.append(trial)
        self._unfinished = unfinished

    def _used(self) -> int:
        return self.n_finished + sum(map(_uses_budget, self._unfinished))

    def _seconds_used(self) -> float:
        """For how long at least one finished trial was running."""
        spans = [
            (trial.datetime_start.timestamp(), trial.datetime_complete.timestamp())
            for trial in self._trials
            if trial.datetime_start and trial.datetime_complete and _uses_budget(trial)
        ]
        seconds, reached = 0.0, -math.inf
        for start, end in sorted(spans):
            seconds += max(end - max(start, reached), 0)
            reached = max(reached, end)
        return seconds

    def _is_mine(self, trial: FrozenTrial) -> bool:
        return bool(trial.system_attrs.get(OWNER, {}).get("run") == self._owner["run"])

    def _is_abandoned(self, trial: FrozenTrial) -> bool:
        owner = trial.system_attrs.get(OWNER)
        if owner is None or self._is_mine(trial):
            return False
        # In a container that has been restarted, this very process may have the dead owner's number.
        begun = trial.datetime_start.timestamp() if trial.datetime_start else math.inf
        if owner["host"] == self._owner["host"] and not is_alive(owner["pid"], begun):
            return True
        beat, since = self._last_signed.get(trial.number, (None, 0.0))
        if beat != owner["beat"]:
            self._last_signed[trial.number] = owner["beat"], (since := time.monotonic())
        return time.monotonic() - since > LONGEST_SILENCE

    def _interrupt(self, trial: FrozenTrial) -> None:
        with contextlib.suppress(UpdateFinishedTrialError):
            record_interruption(self._study, trial)

    def _beat(self, ended: threading.Event) -> None:
        beat = 0
        while not ended.wait(BEAT):
            beat += 1
            for trial in filter(self._is_mine, self._unfinished):
                # It may have just finished. A storage that stays broken fails the run's own next write.
                with contextlib.suppress(Exception):
                    _private.set_attribute(self._study, trial, OWNER, self._owner | {"beat": beat})


def _uses_budget(trial: FrozenTrial) -> bool:
    """A trial that was asked for by hand has no owner, and counts once it is told."""
    if trial.state.is_finished():
        return not is_interrupted(trial)
    return trial.state == TrialState.RUNNING and OWNER in trial.system_attrs
