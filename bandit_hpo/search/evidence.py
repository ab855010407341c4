"""Turn a history into regression problems: which trials to learn from, and with what targets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandit_hpo.search.pruned import complete_pruned
from bandit_hpo.search.ranking import pareto, rank, thin
from bandit_hpo.search.strategy import History
from bandit_hpo.search.warp import Warp, gaps, quantile
from bandit_hpo.space import Array, Indices, Mask

# A regression's cost is cubic in its trials, so a longer study is modelled on this many of them.
_MOST_TRIALS = 160

# The warp bends at this quantile of the losses.
_KNEE_QUANTILE = 0.45
# Once trials crowd one optimum, their quantiles shrink, and the warp would magnify differences too
# small to matter. So the knee stays above this share of what the search has gained since its start.
_LEAST_KNEE = 0.1
_FIRST_TRIALS = 12
# A long study has trials to spare for small differences: past this many, that floor fades.
_FADE_AFTER = 100
# A front, or a constraint's boundary, needs its geometry kept, so its warp is this much straighter.
_STRAIGHTER = 12.0


@dataclass(frozen=True)
class Signal:
    """One quantity to regress: an objective, a constraint, or failure."""

    name: str
    #: Which of the evidence's trials have a value.
    known: Mask
    values: Array
    warp: Warp
    #: The variance that each target has for being a guess.
    doubt: Array | None = None

    @cached_property
    def targets(self) -> Array:
        return self.warp(self.values)


@dataclass(frozen=True)
class Evidence:
    points: Array
    #: Indices of `points`, most promising first.
    ranking: Indices
    objectives: list[Signal]
    #: (trials, objectives) warped losses of the best feasible trials: one, a Pareto front, or none.
    front: Array
    #: These must stay at or below zero, before warping. One that was never broken is left out.
    constraints: list[Signal]
    failure: Signal | None
    #: The share of the trials that were stopped early, and whose loss is a guess.
    guessed: float

    @property
    def signals(self) -> list[Signal]:
        return [*self.objectives, *self.constraints, *filter(None, [self.failure])]


def gather(history: History, rows: Indices, most: int = _MOST_TRIALS, straighter: float = 1.0) -> Evidence:
    """The evidence in `rows` of the history, or in `most` of them. `straighter` softens the warp."""
    points, losses = history.points[rows], history.losses[rows]
    # A trial outside the present ranges teaches the model, but like an infeasible one it is not one to beat.
    outside = (np.abs(points - 0.5) > 0.5).any(axis=1)
    violation = np.fmax(history.constraints[rows], 0).max(axis=1, initial=0) + outside
    first = losses[np.isfinite(losses).all(axis=1)][:_FIRST_TRIALS]
    fade = min(1, _FADE_AFTER / len(rows)) ** 3
    if len(rows) > most:
        kept = thin(rank(losses, violation, most), most)
        rows, points, losses, violation = rows[kept], points[kept], losses[kept], violation[kept]
    complete = (losses < np.inf).all(axis=1)
    spans = None
    if history.pruned[rows].any() and losses.shape[1] == 1:
        guesses, spans = complete_pruned(history, rows)
        losses = guesses[:, None]
    known = np.asarray((losses < np.inf).all(axis=1))
    feasible = complete & (violation == 0)
    if not feasible.any() and not (history.constraints[rows] > 0).any():
        feasible = known
    front = losses[feasible][pareto(losses[feasible])]

    objectives = []
    for column in range(losses.shape[1] if known.any() else 0):
        values = _finite(losses[known, column])
        best = front[:, column].clip(values.min(), values.max()) if len(front) else values.min(keepdims=True)
        anchor = float(best.min())
        knee = quantile(np.abs(gaps(values, anchor)), _KNEE_QUANTILE)
        if len(first):
            knee = max(knee, _LEAST_KNEE * fade * quantile(gaps(first[:, column], anchor), 0.35))
        if losses.shape[1] > 1:
            knee = _STRAIGHTER * max(knee, float(gaps(best, anchor).max()))
        warp = Warp.fit(values, anchor, straighter * knee)
        doubt = None if spans is None else _doubt(warp, values, spans[:, known])
        objectives.append(Signal(f"loss {column}", known, values, warp, doubt))
        front[:, column] = warp(best)[: len(front)]

    constraints = [_limit(f"constraint {i}", values) for i, values in enumerate(history.constraints[rows].T)]
    failure = _limit("failure", np.where(known, -1.0, 1.0)) if known.any() else None
    ranking, guessed = rank(losses, violation, most), np.count_nonzero(known & ~complete) / len(rows)
    return Evidence(points, ranking, objectives, front, list(filter(None, constraints)), failure, guessed)


def _doubt(warp: Warp, values: Array, spans: Array) -> Array:
    with np.errstate(over="ignore"):
        low, high = warp(values + spans)
    return ((high - low) / 2) ** 2


def _finite(values: Array) -> Array:
    """`values` with each infinity replaced by a finite extreme."""
    finite = values[np.isfinite(values)]
    if len(finite) == len(values):
        return values
    return values.clip(finite.min(), finite.max()) if len(finite) else np.sign(values)


def _limit(name: str, values: Array) -> Signal | None:
    if not (values > 0).any():
        return None
    known = ~np.isnan(values)
    sizes = np.abs(values[np.isfinite(values)]) / 2
    warp = Warp.fit(values[known], 0.0, _STRAIGHTER * quantile(sizes, 0.5) if len(sizes) else 1.0)
    return Signal(name, known, values[known], warp)
