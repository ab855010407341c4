"""Play the gain game for real: run the objective on mixtures of the baseline and the best setting."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.trial import FixedTrial
from scipy.stats import qmc, t

from bandit_hpo.attribution.model import Gains
from bandit_hpo.attribution.observations import Observations, Target
from bandit_hpo.attribution.subject import Setting, Subject
from bandit_hpo.attribution.walks import falls, paths
from bandit_hpo.samplers.distributions import param_at
from bandit_hpo.shapley import shapley_values
from bandit_hpo.space import Array, Mask
from bandit_hpo.tuner import evaluate

DEFAULT_BUDGET = 128
_LEAST_WALKS = 3


class _ParamsAndTrial(dict[str, Any], FixedTrial):
    """Serves an objective of the tuner, which takes a dict, and one of Optuna, which takes a trial."""

    def __init__(self, params: Setting) -> None:
        dict.__init__(self, params)
        FixedTrial.__init__(self, params)


@dataclass(frozen=True)
class _OneValue:
    objective: Callable[[Any], Any]
    index: int

    def __call__(self, params: Setting) -> Any:
        result = self.objective(_ParamsAndTrial(params))
        return result[self.index] if isinstance(result, Sequence) else result


class Runner:
    """Gives the losses of settings, and runs each setting only once."""

    def __init__(
        self, objective: Callable[[Any], Any], subject: Subject, target: Target, worst: float, **workers: Any
    ) -> None:
        if not callable(objective):
            raise TypeError(f"objective must be the function that the study optimised, not {objective!r}")
        if target.index is None:
            raise ValueError("objective= cannot measure a target that is a function; leave one of them out")
        self._objective, self._sign = _OneValue(objective, target.index), target.sign
        self._subject, self._worst, self._workers = subject, worst, workers
        self._losses: dict[str, float] = {}
        self.n_failed = 0

    @property
    def n_evaluations(self) -> int:
        return len(self._losses)

    def __call__(self, settings: Iterable[Setting]) -> Array:
        active = [self._subject.active(setting) for setting in settings]
        keys = [repr(sorted(setting.items())) for setting in active]
        new = {
            key: self._subject.shown(s)
            for key, s in zip(keys, active, strict=True)
            if key not in self._losses
        }
        if new:
            losses = self._sign * np.array(evaluate(self._objective, new.values(), **self._workers))
            finite = np.isfinite(losses)
            if not finite.any() and not self._losses:
                raise ValueError(
                    f"objective gave no finite value; call it on {next(iter(new.values()))} to see why"
                )
            # One failure must not waste the other runs, and no setting can do worse than to fail.
            self._worst = losses[finite].max(initial=self._worst)
            self.n_failed += int((~finite).sum())
            self._losses.update(zip(new, np.where(finite, losses, self._worst).tolist(), strict=True))
        return np.array([self._losses[key] for key in keys])


def measure(
    run: Runner, seen: Observations, baseline: Setting, best: Setting, budget: int, seed: int
) -> Gains:
    """The gains from `baseline` to `best`, within `budget` runs."""
    names, distributions = seen.parameters.space.names, seen.parameters.distributions
    start = {name: param_at(d, 0.5) for name, d in distributions.items() if d.single()} | baseline
    players = [
        name for name in distributions if name in best and (name not in start or start[name] != best[name])
    ]
    if fixed := [name for name in players if name not in names]:
        raise ValueError(f"the study never varied {fixed}, so leave that out of baseline and best")

    def mixtures(background: Setting, members: Mask) -> list[Setting]:
        moved = (
            {name: best[name] for name, joined in zip(players, row, strict=True) if joined} for row in members
        )
        return [background | start | each for each in moved]

    k, values, margins = len(players), np.zeros(len(names)), np.zeros(len(names))
    columns = [names.index(name) for name in players]
    if not players:
        return Gains(values, margins, run([seen.parameters.decode(np.full(len(names), 0.5)) | start])[0])
    if set(names) <= set(start):
        estimate = shapley_values(lambda members: -run(mixtures({}, members)), k, budget=budget, seed=seed)
        values[columns], margins[columns] = estimate.values, estimate.interval()[1] - estimate.values
        return Gains(values, margins, run([start | best])[0])

    # What the baseline leaves open is drawn afresh for each walk, so that no coalition has one fixed worth.
    if (count := budget // (k + 1)) < _LEAST_WALKS:
        raise ValueError(
            f"budget={budget} is too small to average over the parameters that have no baseline; "
            f"give at least {_LEAST_WALKS * (k + 1)}"
        )
    backgrounds, times = np.hsplit(qmc.LatinHypercube(len(names) + k, seed=seed).random(count), [len(names)])
    ranks = times.argsort(axis=1).argsort(axis=1)
    members = paths(np.zeros(k), np.ones(k), ranks).swapaxes(0, 1) > 0
    walks = (mixtures(seen.parameters.decode(b), m) for b, m in zip(backgrounds, members, strict=True))
    losses = run([setting for walk in walks for setting in walk]).reshape(count, k + 1).T
    steps = falls(losses, ranks)
    values[columns] = steps.mean(axis=1)
    margins[columns] = t.ppf(0.975, count - 1) * steps.std(axis=1, ddof=1) / count**0.5
    return Gains(values, margins, losses[-1].mean())
