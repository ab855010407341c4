"""`Tuner`, for callers who own the loop, and `tune`, for those who do not."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, overload

from optuna.pruners import NopPruner
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.arguments import check_count, check_weight
from bandit_hpo.samplers import BanditSampler, UCBPruner, _private
from bandit_hpo.samplers.trials import record_interruption
from bandit_hpo.search import Strategy
from bandit_hpo.space import Dimension
from bandit_hpo.tuner import records
from bandit_hpo.tuner.ledger import OWNER, Ledger, start_trial
from bandit_hpo.tuner.loop import Callback, Loop, stopping_rule
from bandit_hpo.tuner.progress import Display, progress_callback
from bandit_hpo.tuner.result import Result, Trial
from bandit_hpo.tuner.space import SearchSpace
from bandit_hpo.tuner.storage import Storage
from bandit_hpo.tuner.studies import open_study
from bandit_hpo.workers.pools import open_pool
from bandit_hpo.workers.trial import Objective, Outcome, as_number, follow

Dimensions = Mapping[str, Dimension | list[Any]]

_USUAL_TRIALS = 50


class Tuner:
    """A search that hands out trials and takes their results. `tune` describes the arguments."""

    def __init__(
        self,
        space: Dimensions,
        *,
        direction: str = "minimize",
        strategy: Strategy | str = "kernel-ucb",
        kernel: str | None = None,
        pruner: UCBPruner | bool | None = True,
        seed: int | None = None,
        storage: Storage | None = None,
        study_name: str = "bandit-hpo",
    ) -> None:
        if not isinstance(pruner, UCBPruner | bool | None):
            raise TypeError(f"pruner must be a UCBPruner, True or False, not {pruner!r}")
        self.space = SearchSpace(space)
        self.study = open_study(
            self.space,
            storage,
            direction=direction,
            study_name=study_name,
            sampler=BanditSampler(strategy, seed=seed, kernel=kernel),
            pruner=UCBPruner() if pruner is True else pruner or NopPruner(),
        )
        self.result = Result(self.study, self.space)
        self._shared = storage is not None

    @overload
    def ask(self) -> Trial: ...
    @overload
    def ask(self, count: int) -> list[Trial]: ...
    def ask(self, count: int | None = None) -> Trial | list[Trial]:
        """The next trial, or a batch of `count`. Trials that are not yet told keep later ones away."""
        if count is not None:
            return [self.ask() for _ in range(check_count("count", count))]
        waiting = self.study.get_trials(deepcopy=False, states=(TrialState.WAITING,))
        started = start_trial(self.study, waiting, None)
        return records.fill(self.result, started, {} if started.number else self.space.defaults)

    def tell(self, trial: Trial | int, value: Any) -> Trial:
        """Finish a trial, given by itself or by its number, and return it as stored.

        `value` is a number, or an iterator of them that is read until the pruner stops it. An exception,
        or NaN, marks the trial as failed.
        """
        number = self._running(trial).number
        if isinstance(value, BaseException):
            outcome = Outcome.of_error(value)
        else:
            outcome = follow(value, stopping_rule(self.result, number), {})
        records.annotate(self.study, number, outcome)
        return records.finish(self.result, number, outcome)

    def report(self, trial: Trial | int, value: float) -> bool:
        """Store a trial's value after one more epoch. If this returns True, the trial has been stopped."""
        stored = self._running(trial)
        live = _private.live_trial(self.study, stored)
        live.report(as_number(value), (stored.last_step or 0) + 1)
        if stop := live.should_prune():
            records.finish(self.result, stored.number, Outcome(stopped=True))
        return stop

    def abandon(self, trial: Trial | int) -> None:
        """Give back a trial that will not be evaluated. It uses no budget, and the search learns nothing."""
        record_interruption(self.study, self._running(trial))

    def enqueue(self, params: Mapping[str, Any]) -> None:
        """Have a coming trial use these values. The search chooses any that are left out."""
        self.study.enqueue_trial(self.space.to_stored(params))

    def add(self, params: Mapping[str, Any], value: float) -> Trial:
        """Record an evaluation that was made elsewhere."""
        params, value = self.space.active(params), as_number(value)
        return self.tell(records.fill(self.result, start_trial(self.study, [], None), params), value)

    @property
    def pending(self) -> list[Trial]:
        """The trials that were asked for, here or in an earlier process, and not yet told."""
        running = self.study.get_trials(deepcopy=False, states=(TrialState.RUNNING,))
        return [Trial.of(trial, self.space) for trial in running if OWNER not in trial.system_attrs]

    def run(
        self,
        objective: Objective,
        *,
        n_trials: int | None = None,
        timeout: float | None = None,
        n_jobs: int | None = None,
        executor: Any = None,
        trial_timeout: float | None = None,
        callbacks: Sequence[Callback] = (),
        progress: Display | bool | None = None,
    ) -> Result:
        """Evaluate trials until the study as a whole has spent the budget."""
        if timeout is not None:
            check_weight("timeout", timeout)
        if n_trials is not None or timeout is None:
            n_trials = check_count("n_trials", _USUAL_TRIALS if n_trials is None else n_trials)
        if callable(callbacks) or not all(map(callable, callbacks)):
            raise TypeError(f"callbacks must be a list of functions of (result, trial), not {callbacks!r}")
        ledger = Ledger(self.study, n_trials, timeout)
        with (
            ledger.signing(shared=self._shared),
            closing(open_pool(objective, n_jobs=n_jobs, executor=executor, time_limit=trial_timeout)) as pool,
            progress_callback(self.result, ledger, n_trials, progress) as advance,
        ):
            Loop(self.result, ledger, pool, [advance, *callbacks]).run()
        return self.result

    def _running(self, trial: Trial | int) -> FrozenTrial:
        number = trial.number if isinstance(trial, Trial) else check_count("trial", trial)
        try:
            stored = _private.stored_trial(self.study, number)
        except KeyError:
            raise ValueError(f"trial {number} has not been asked for") from None
        if stored.state != TrialState.RUNNING:
            raise ValueError(f"trial {number} is already {Trial.of(stored, self.space).state}")
        return stored


def tune(
    objective: Objective,
    space: Dimensions,
    *,
    n_trials: int | None = None,
    timeout: float | None = None,
    direction: str = "minimize",
    strategy: Strategy | str = "kernel-ucb",
    kernel: str | None = None,
    pruner: UCBPruner | bool | None = True,
    seed: int | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    trial_timeout: float | None = None,
    storage: Storage | None = None,
    study_name: str = "bandit-hpo",
    callbacks: Sequence[Callback] = (),
    progress: Display | bool | None = None,
) -> Result:
    """Search `space` for the parameters with the best value of `objective`.

    Args:
        objective: Takes a dict of parameters. It returns a number, or yields one after each epoch.
        space: A `Float`, `Int` or `Choice` for each name.
        n_trials: Stop when the study has this many, earlier runs' included. 50 if there is no `timeout`.
        timeout: Start no trial once the study has run for this many seconds, earlier runs included.
        direction: "minimize" or "maximize".
        strategy: A registered name, such as "kernel-ucb", "ucb" or "thompson", or a `Strategy`.
        kernel: A registered name, such as "matern52" or "gaussian", for a strategy that takes one.
        pruner: False lets every objective that yields run to its end.
        seed: Makes a search that runs one trial at a time repeatable.
        n_jobs: Trials at a time, each in a worker process; -1 for one a core. With an executor, its size.
        executor: A `concurrent.futures.Executor` or a Dask client to run the trials on.
        trial_timeout: Kill a trial after this many seconds. Trials then always run in worker processes.
        storage: A journal file, an SQLite file or a database URL. A study that is there is resumed.
        study_name: Tells apart the studies of one storage.
        callbacks: Functions of (result, trial), called after each trial. Returning True ends the search.
        progress: Whether to show a bar. By default it shows in a terminal or a notebook.
            A function of (done, total, best value) takes its place.
    """
    tuner = Tuner(
        space,
        direction=direction,
        strategy=strategy,
        kernel=kernel,
        pruner=pruner,
        seed=seed,
        storage=storage,
        study_name=study_name,
    )
    return tuner.run(
        objective,
        n_trials=n_trials,
        timeout=timeout,
        n_jobs=n_jobs,
        executor=executor,
        trial_timeout=trial_timeout,
        callbacks=callbacks,
        progress=progress,
    )
