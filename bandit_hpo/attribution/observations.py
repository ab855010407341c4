"""Read a study: its space, the trials that can be learnt from, and what became of the others."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.attribution.divergence import culprit, find_diverged
from bandit_hpo.attribution.pruned import guess_pruned
from bandit_hpo.samplers import _private
from bandit_hpo.samplers.distributions import StudySpace, param_at, to_dimension
from bandit_hpo.samplers.trials import is_interrupted
from bandit_hpo.search.conditions import Conditions, learn_conditions
from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array, Mask, Space
from bandit_hpo.tuner import stored_space


@dataclass(frozen=True)
class Target:
    """The quantity to explain."""

    name: str
    read: Callable[[FrozenTrial], float]
    #: 1 if lower is better, else −1. A loss is a value times this.
    sign: float
    #: Which of the study's objectives it is, if any.
    index: int | None = None


@dataclass(frozen=True)
class Observations:
    parameters: StudySpace
    conditions: Conditions
    #: (n, parameters), (n,) and (n,): the usable trials, and whether each loss is a pruned trial's guess.
    points: Array
    losses: Array
    guessed: Mask
    best: FrozenTrial
    notes: tuple[str, ...]

    def point(self, argument: str, params: Mapping[str, Any]) -> Array:
        """The point of the user's `params`, NaN where they name no value."""
        point = self.parameters.encode([params])[0]
        coordinates = dict(zip(self.parameters.space.names, point, strict=True))
        for name, value in params.items():
            searched = self.parameters.distributions[name]
            if not (0 <= coordinates[name] <= 1 if name in coordinates else value == param_at(searched, 0.5)):
                raise ValueError(
                    f"{argument} has {name}={value!r}, but the study searched {to_dimension(searched)} and "
                    "cannot tell what lies outside; give such a value, or leave it out to average over them"
                )
        return point


def counted(count: int, kind: str = "") -> str:
    return f"{count} {kind + ' ' * bool(kind)}trial{'s' * (count != 1)}"


def _span(study: Study, trials: list[FrozenTrial]) -> StudySpace:
    """Every parameter, over every range and value that it has had. Sorted, as storages differ in order."""
    found, last = StudySpace(), None
    if declared := stored_space(study):
        found.observe(declared.distributions)
    for trial in trials:
        # Comparing the fields is far quicker than comparing the distributions.
        if (fields := {name: vars(d) for name, d in trial.distributions.items()}) != last:
            last = fields
            for name, distribution in trial.distributions.items():
                found.cover(name, distribution)
        for name in _private.enqueued_params(trial).keys() & trial.params.keys():  # These may lie outside.
            if isinstance(own := copy.copy(trial.distributions[name]), FloatDistribution | IntDistribution):
                own.low, own.high = min(own.low, trial.params[name]), max(own.high, trial.params[name])
                found.cover(name, own)
    found.distributions = dict(sorted(found.distributions.items()))
    return found


def _conditions(space: Space, points: Array) -> Conditions:
    """The rules that tell, without exception, when the finished trials at `points` had each parameter."""
    none = np.zeros(len(points), dtype=bool)
    learnt = learn_conditions(
        History(space, points, np.zeros((len(points), 1)), points[:, :0], none, none, [])
    )
    right = (np.isnan(learnt.apply(np.nan_to_num(points, nan=0.5))) == np.isnan(points)).all(axis=0)
    return Conditions(tuple(rule for rule in learnt.rules if right[rule[0]].all()))


def observe(study: Study, target: Target) -> Observations | None:
    """None if no trial has finished with a finite value."""
    trials = [t for t in study.get_trials(deepcopy=False) if t.state.is_finished() and not is_interrupted(t)]
    complete, pruned, failed = (
        np.array([trial.state == state for trial in trials], dtype=bool)
        for state in (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
    )
    losses = target.sign * np.array(
        [target.read(trial) if trial.state == TrialState.COMPLETE else math.nan for trial in trials],
        dtype=float,
    )
    if not np.isfinite(losses).any():
        return None
    parameters = _span(study, trials)
    points, notes = parameters.encode([trial.params for trial in trials]), []

    def note(trials: Mask, kind: str, fate: str, blamed: int | None = None) -> None:
        if count := int(trials.sum()):
            names = parameters.space.names
            cause = "" if blamed is None else f" They go with certain values of {names[blamed]}."
            notes.append(f"{counted(count, kind)} {'was' if count == 1 else 'were'} {fate}.{cause}")

    valued = losses > -np.inf
    accidents, diverged = np.zeros((2, len(trials)), dtype=bool)
    accidents[valued], diverged[valued], blamed = find_diverged(points[valued], losses[valued])
    sound = valued & ~accidents & ~diverged
    losses[~sound] = np.nan
    if target.index is not None:
        losses = guess_pruned(losses, pruned, [trial.intermediate_values for trial in trials])
    losses[diverged] = np.nanmax(losses)
    used = ~np.isnan(losses)

    note(pruned & used, "pruned", "given the value that the finished trials' curves suggest")
    note(pruned & ~used, "pruned", "left out, as reports so early do not foretell the final value")
    note(diverged, "diverged", "given the value of the worst other trial", blamed)
    note(accidents, "diverged", "left out, as no parameter accounts for divergence")
    note(complete & ~valued, "completed", "left out for want of a finite value")
    asked = ~failed | ~np.isnan(points).all(axis=1)
    note(failed, "failed", "left out", culprit(points[asked], failed[asked]))

    infeasible = [any(value > 0 for value in _private.constraints(trial).values()) for trial in trials]
    best = np.lexsort((losses, infeasible, ~sound))[0]
    if infeasible[best]:
        notes.append("No trial met the constraints, so the best of all is explained.")
    conditions = _conditions(parameters.space, points[sound])
    return Observations(
        parameters, conditions, points[used], losses[used], pruned[used], trials[best], (*notes,)
    )
