"""Keep a pool busy until the budget is spent. Only this process writes to the study."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

import numpy as np

from bandit_hpo.samplers import _private
from bandit_hpo.samplers.pruner import UCBPruner
from bandit_hpo.tuner import records
from bandit_hpo.tuner.ledger import Ledger, start_trial
from bandit_hpo.tuner.result import Result, Trial
from bandit_hpo.workers.pools import Pool
from bandit_hpo.workers.trial import Outcome, StoppingRule

#: Called after each trial. Returning True starts no more.
Callback = Callable[[Result, Trial], object]

# With this many errors and no success, the fault is in the objective and not in the settings. Errors come
# back sooner than results do, so each trial under way allows a few more.
_FIRST_ERRORS, _ERRORS_PER_RUNNING = 8, 3
# Seconds between looks at what other processes have done, and at a cluster's size.
_PAUSE = 0.25

_log = logging.getLogger("bandit_hpo")


class SearchFailed(RuntimeError):
    """Every one of the first trials failed. They use none of the budget."""


def stopping_rule(result: Result, number: int) -> StoppingRule | None:
    pruner = result.study.pruner
    return pruner.rule(result.study, number) if isinstance(pruner, UCBPruner) else None


class Loop:
    def __init__(self, result: Result, ledger: Ledger, pool: Pool, callbacks: Sequence[Callback]) -> None:
        self._result, self._ledger, self._pool, self._callbacks = result, ledger, pool, callbacks
        self._running: dict[Future[Outcome], Trial] = {}
        # Errors before the first success stay open. If none comes they count as interrupted, so that the
        # mended objective gets the whole budget, and a sampler that has not been misled.
        self._held: list[tuple[Trial, Outcome]] = []
        self._stopping = False

    def run(self) -> None:
        while True:
            self._launch()
            if self._running:
                done = wait(self._running, _PAUSE, FIRST_COMPLETED).done
                # Results are stored before a failure of the pool is raised.
                for future in sorted(done, key=lambda future: future.exception() is not None):
                    self._take(self._running.pop(future), future.result())
            elif self._held and self._ledger.n_succeeded:
                self._finish_held()  # Another process has shown that the objective works.
            elif self._held:
                outcome = self._held[-1][1]
                error = SearchFailed(f"the first {len(self._held)} trials all failed: {outcome.error}")
                if outcome.traceback:
                    error.add_note(outcome.traceback)
                raise error
            elif self._stopping or not self._ledger.awaits_others():
                return
            else:
                time.sleep(_PAUSE)

    def _launch(self) -> None:
        for _ in range(self._pool.capacity() - len(self._running)):
            hopeless = len(self._held) >= _FIRST_ERRORS + _ERRORS_PER_RUNNING * len(self._running)
            if self._stopping or hopeless or not (started := self._ledger.claim()):
                return
            given = {} if self._ledger.n_before(started) else self._result.space.defaults
            trial = records.fill(self._result, started, given)
            self._running[self._pool.submit(trial.params, stopping_rule(self._result, trial.number))] = trial

    def _take(self, trial: Trial, outcome: Outcome) -> None:
        study = self._result.study
        if _private.stored_trial(study, trial.number).state.is_finished():
            # This process was silent for so long that another took it for dead. The work still counts.
            trial = records.fill(self._result, start_trial(study, [], None), trial.params)
        records.annotate(study, trial.number, outcome)
        if outcome.error:
            _log.warning("trial %d failed: %s", trial.number, outcome.error)
        self._held.append((trial, outcome))
        if not outcome.error or self._ledger.n_succeeded:
            self._finish_held()

    def _finish_held(self) -> None:
        held, self._held = self._held, []
        finished = [records.finish(self._result, trial.number, outcome) for trial, outcome in held]
        self._ledger.refresh()
        for record in finished:
            for callback in self._callbacks:
                # Not any true value: a lambda that writes a log line returns its length.
                answer = callback(self._result, record)
                self._stopping |= isinstance(answer, bool | np.bool_) and bool(answer)
