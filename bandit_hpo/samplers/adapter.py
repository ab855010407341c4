"""The one adapter from a `Strategy` to Optuna's sampler interface."""

import inspect
import threading
import zlib
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo import plugins
from bandit_hpo.arguments import check_count
from bandit_hpo.samplers import _private
from bandit_hpo.samplers.distributions import param_at
from bandit_hpo.samplers.trials import TrialLog, intended_params, read_study, record_failure, record_proposal
from bandit_hpo.search.strategy import Request, Strategy

# Of the trials just before this one, those still choosing a point are forestalled. Older ones are dead.
_RIVALS = 8
_ATTEMPTS = 4


def usual_numpy() -> np.errstate:
    """NumPy's default handling of floating-point events, whatever the objective has set."""
    return np.errstate(all="warn", under="ignore")


class BanditSampler(BaseSampler):
    """An Optuna sampler that runs any `Strategy`, given as an object or by its registered name.

    A proposal depends only on the seed, the trial's number and the study's trials. So a study resumes
    from any storage as if it had not stopped, and workers may share a seed.
    """

    def __init__(
        self, strategy: Strategy | str, *, seed: int | None = None, kernel: str | None = None
    ) -> None:
        """`kernel` is passed on to a strategy that is given by name."""
        build: Any = plugins.load("strategies", strategy) if isinstance(strategy, str) else lambda: strategy
        if kernel is not None and "kernel" not in inspect.signature(build).parameters:
            raise ValueError(
                f"kernel={kernel!r} needs the name of a strategy that takes one, not {strategy!r}"
            )
        self.strategy: Strategy = build() if kernel is None else build(kernel=kernel)
        if isinstance(self.strategy, type) or not isinstance(self.strategy, Strategy):
            raise TypeError(f"strategy must be a Strategy object or a registered name, not {strategy!r}")
        self._seed = (
            int(np.random.default_rng().integers(2**63)) if seed is None else check_count("seed", seed)
        )
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._log: TrialLog | None = None
        self._started_here: deque[tuple[int, datetime | None]] = deque(maxlen=8 * _RIVALS)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | dict.fromkeys(["_lock", "_log", "_started_here"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._forget()

    def recommend(self, study: Study) -> dict[str, Any]:
        """The parameters with the best expected value, where `study.best_params` are the luckiest."""
        if len(study.directions) > 1:
            raise ValueError("recommend needs a study with one objective; choose among study.best_trials")
        with self._lock, usual_numpy():
            log = self._read(study)
            history, parameters = log.history(), log.parameters
            losses = history.usable_losses()
            if not (losses < np.inf).any():
                raise ValueError(f"study {study.study_name!r} has no completed, feasible trial to recommend")
            if not len(history.space):
                return dict(log.finished[losses.argmin()].params)
            request = Request(
                len(history), history.points[:0], *parameters.box({}, {}), self._seed, self._rng()
            )
            return log.params_at(self.strategy.recommend(history, request))

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        # The union of all branches: Optuna ignores the proposals that the objective does not ask for.
        with self._lock:
            log = self._read(study)
            # An inherited parameter may have other choices here, and Optuna raises if offered those.
            return {
                n: log.parameters.distributions[n] for n in log.parameters.space.names if n in log.own_names
            }

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            log = self._read(study)
            # PartialFixedSampler withholds the names that it fixes; the last trial shows their values.
            last = log.finished[-1].params if log.finished else {}
            withheld = {name: param for name, param in last.items() if name not in search_space}
            for _ in range(_ATTEMPTS):
                n_finished, known = len(log.finished), [intended_params(other) for other in log.running]
                proposal = self._propose(log, trial, search_space, withheld) if search_space else {}
                record_proposal(study, trial, proposal)
                # Each process writes and then reads, so of two that chose alike, at least one finds out.
                log = self._read(study)
                others = (t for t in log.finished[n_finished:] + log.running if t.number != trial.number)
                twins = [p for p in map(intended_params, others) if p and p.items() <= proposal.items()]
                if all(twin in known for twin in twins):
                    break
            return proposal

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        with self._lock:
            log = self._read(study)
            if param_name in log.parameters.distributions and not param_distribution.single():
                # The proposal missed the range now asked for: choose again, given the values drawn so far.
                return self._propose(log, trial, {param_name: param_distribution}, {})[param_name]
            # With nothing known, the middle of a range is the best guess, but only one worker may make it.
            leads = all(other.number >= trial.number for other in log.running)
            if leads and not isinstance(param_distribution, CategoricalDistribution):
                return param_at(param_distribution, 0.5)
            rng = self._rng(trial.number, zlib.crc32(param_name.encode(errors="replace")))
            return param_at(param_distribution, rng.random())

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        with self._lock:
            self._started_here.append((trial.number, trial.datetime_start))

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if state == TrialState.FAIL:
            record_failure(study, trial)

    def _rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *key])

    def _read(self, study: Study) -> TrialLog:
        if len(study.directions) > 1 and not self.strategy.multi_objective:
            raise ValueError(f"{type(self).__name__} takes one objective; KernelUCBSampler takes several")
        self._log = read_study(study, self._log)
        return self._log

    def _propose(
        self,
        log: TrialLog,
        trial: FrozenTrial,
        asked: Mapping[str, BaseDistribution],
        held: Mapping[str, Any],
    ) -> dict[str, Any]:
        parameters = log.parameters
        for name, distribution in asked.items():
            parameters.cover(name, distribution)
        history = log.history()

        def choose(number: int, pending: list[Mapping[str, Any]], fixed: Mapping[str, Any]) -> dict[str, Any]:
            box = parameters.box(asked, fixed)
            rng = self._rng(number, len(fixed))
            request = Request(number, parameters.encode(pending), *box, self._seed, rng)
            with usual_numpy():
                return parameters.decode(self.strategy.propose(history, request))

        others = [(other, intended_params(other)) for other in log.running if other.number != trial.number]
        pending: list[Mapping[str, Any]] = [params for _, params in others if params]
        for other, params in others:
            elsewhere = (other.number, other.datetime_start) not in self._started_here
            if not params and elsewhere and trial.number - _RIVALS <= other.number < trial.number:
                # Another process is choosing from the same history at this moment. Work out its choice.
                pending.append(choose(other.number, pending, {}))
        fixed = {**held, **_private.enqueued_params(trial), **trial.params}
        proposal = choose(trial.number, pending, {n: fixed[n] for n in history.space.names if n in fixed})
        return {name: parameters.nearest(name, d, proposal.get(name)) for name, d in asked.items()}
