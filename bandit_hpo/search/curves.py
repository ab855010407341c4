"""Forecast where a learning curve will end, from its start and from the curves of similar settings.

Time is a share of the trial's whole training, cut into stages that lengthen geometrically. Where trainings
differ in length, a regression guesses the length. Losses are warped so that the best trial ends at 0.

l[k]   a curve's level in stage k: its mean there, which steadies noisy reports
d[k]   l[k] − l[k−1], its change
e[k]   d[k] − p[k]·d[k−1], its surprise, where p is the persistence of a change
c[k]   1 + p[k+1]·c[k+1], the effect on the final level of a surprise in stage k

Each stage has a kernel regression of e[k] on the parameters, over all the trials that got so far. Thus the
model learns which settings bloom late. After stage t, the final level is l[t] + (c[t] − 1)·d[t] plus the sum
of c[k]·e[k] over k > t. If surprises go together, as in smooth curves, their deviations add; if they are
noise, their variances do. With the longest curves first, each stage's trials are a prefix of the rows,
so one factorisation serves all stages.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.features import Features, mean_active
from bandit_hpo.search.strategy import History
from bandit_hpo.search.warp import Warp, gaps, quantile
from bandit_hpo.space import Array, Indices
from bandit_hpo.surrogate.regression import KernelRegression, inverse_factor

_STAGE_GROWTH = 1.3
# The warp bends at this share of the usual distance from the best loss.
_KNEE = 0.3
# Smooth curves persist this much. The first two changes, which are the fall from chance, do not persist.
_PERSISTENCE, _FIRST_STAGES = 0.8, 3
# Added to the measured correlation of changes, since counting on too little persistence stops winners.
_BENEFIT_OF_DOUBT = 0.3
# Surprises vary more slowly over the space than the loss does: lengths lie this far up the kernel's prior.
_LONGER, _RIDGE = 1.0, 0.025
_LENGTH_RIDGE = 0.05
# Over this range of correlation, successive surprises go from independent to wholly in accord.
_ACCORD_RANGE = -0.15, 0.1


def as_array(curve: Mapping[int, float], sign: float = 1.0) -> Array:
    """(2, reports) steps in order, and losses. NaN is taken as divergence."""
    steps, losses = np.array(sorted(curve.items()), dtype=float).T
    return np.array([steps, np.where(np.isnan(losses), np.inf, sign * losses)])


@dataclass(frozen=True)
class Stages:
    #: The share of a training that is done at the end of each stage.
    ends: Array
    warp: Warp
    #: The step at which no time has passed.
    origin: float

    def levels(self, curves: Sequence[Array], lengths: Array) -> tuple[Array, Indices]:
        """(curves, stages) levels, and the last stage that each curve has finished."""
        n, size = len(curves), len(self.ends)
        steps, losses = np.concatenate(curves, axis=1)
        rows = np.repeat(np.arange(n), [curve.shape[1] for curve in curves])
        cells = rows * size + np.searchsorted(self.ends[:-1], (steps - self.origin) / lengths[rows])
        counts = np.bincount(cells, minlength=n * size).reshape(n, size)
        means = np.bincount(cells, self.warp(losses), n * size).reshape(n, size) / np.maximum(counts, 1)
        # A stage without a report takes the level before it, or else the first.
        own = np.where(counts > 0, np.arange(size), (counts > 0).argmax(axis=1)[:, None])
        done = (np.array([curve[0, -1] for curve in curves]) - self.origin) / lengths
        reached = np.searchsorted(self.ends, done, side="right") - 1
        return np.take_along_axis(means, np.maximum.accumulate(own, axis=1), axis=1), np.maximum(reached, 0)


@dataclass(frozen=True)
class Outlook:
    """What the parameters alone say of some trials' curves."""

    stages: Stages
    #: (trials,) the steps that a whole training is taken to have.
    lengths: Array
    #: (stages,) c − 1.
    carry: Array
    #: (trials, stages) the mean and deviation of all that the surprises after a stage add to the final level.
    drift: Array
    deviation: Array

    def final_levels(self, curves: Sequence[Array]) -> tuple[Array, Array]:
        """The estimate and its deviation, given each trial's curve so far."""
        levels, last = self.stages.levels(curves, self.lengths)
        rows = np.arange(len(curves))
        change = levels[rows, last] - levels[rows, np.maximum(last - 1, 0)]
        estimate = levels[rows, last] + self.carry[last] * change + self.drift[rows, last]
        return estimate, self.deviation[rows, last]


class CurveModel:
    """Learns from `rows` of the history, which have curves. `best` is one that ends in a finite report."""

    def __init__(self, history: History, rows: Indices, best: int) -> None:
        curves = arrays_of(history, rows)
        self._features, points = Features(history.space), history.points[rows]
        family, inputs = self._features.family(mean_active(points)), self._features(points)
        self._kernel = family.member(
            np.where(np.arange(len(family.mode)) < len(history.space), _LONGER, 0.0)
        )[0]

        complete = ~np.isnan(history.losses[rows, 0])
        last_steps = np.array([curve[0, -1] for curve in curves])
        steps = curves[np.where(complete, last_steps, -1).argmax()][0]
        # One report before the first, whether steps count from 0, from 1 or in thousands.
        origin = min(curve[0, 0] for curve in curves) - (steps[1] - steps[0] if len(steps) > 1 else 1)
        lengths = last_steps - origin
        self._usual = quantile(lengths[complete], 0.5)
        logs = np.log(lengths[complete] / self._usual)
        self._spread = float(np.sqrt(np.mean(logs**2)))
        if self._spread:
            self._length_fit = KernelRegression(self._kernel, inputs[complete], logs, ridge=_LENGTH_RIDGE)
        lengths = np.where(complete, lengths, np.maximum(lengths, self._lengths(inputs, 0)))

        target = arrays_of(history, [best])[0][1, -1]
        distances = np.abs(gaps(np.array([curve[1, -1] for curve in curves]), target))
        distances = distances[(distances > 0) & (distances < np.inf)]
        knee = _KNEE * quantile(distances, 0.5) if len(distances) else abs(target) or 1.0
        self.stages = Stages(_stage_ends(steps - origin), Warp(target, knee), origin)

        levels, reached = self.stages.levels(curves, lengths)
        order = np.argsort(-reached, kind="stable")
        self._known = np.arange(levels.shape[1]) <= reached[order, None]
        changes = np.diff(levels[order], axis=1, prepend=levels[order, :1]) * self._known
        before = np.roll(changes, 1, axis=1) * self._known
        persistence = _persistence(changes, before)
        self._effects = np.ones(len(persistence))
        for stage in reversed(range(len(persistence) - 1)):
            self._effects[stage] += persistence[stage + 1] * self._effects[stage + 1]

        self._inputs = inputs[order]
        self._whiten = inverse_factor(self._kernel(self._inputs, self._inputs), _RIDGE)
        self._white = self._whiten @ (changes - persistence * before) * self._known
        # Each stage's variance is the likeliest one, with the later stages' mean as one more observation.
        squares, counts = (self._white**2).sum(axis=0), self._known.sum(axis=0)
        later = slice(min(_FIRST_STAGES, len(counts)) - 1, None)
        self._variances = (squares + squares[later].sum() / counts[later].sum()) / (counts + 1)
        scores = self._white / np.sqrt(np.maximum(self._variances, np.finfo(float).tiny))
        correlation = _correlation(scores[:, 1:], scores[:, :-1] * self._known[:, 1:])
        #: From 0, where successive surprises are noise, to 1, where they go together.
        self.accord = float(np.interp(correlation, _ACCORD_RANGE, [0, 1]))

    def outlook(self, points: Array, exploration: float = 0.0) -> Outlook:
        """Trainings are taken to be longer than the estimate by `exploration` deviations."""
        rows = self._features(points)
        overlap = self._kernel(rows, self._inputs) @ self._whiten.T
        unexplained = self._kernel.diagonal(rows)[:, None] + _RIDGE - overlap**2 @ self._known
        means = overlap @ self._white * self._effects
        deviations = np.sqrt(np.maximum(unexplained, 0) * self._variances) * self._effects
        total = self.accord * _after(deviations) ** 2 + (1 - self.accord) * _after(deviations**2)
        lengths = self._lengths(rows, exploration)
        return Outlook(self.stages, lengths, self._effects - 1, _after(means), np.sqrt(total))

    def _lengths(self, rows: Array, exploration: float) -> Array:
        if not self._spread:
            return np.full(len(rows), self._usual)
        mean, deviation = self._length_fit.predict(rows)
        return self._usual * np.exp(mean + exploration * self._spread * np.sqrt(deviation**2 + _LENGTH_RIDGE))


def _stage_ends(times: Array) -> Array:
    """As shares. The last report is a stage of its own, since it is the one that counts."""
    ends = [times[0]]
    for time in times[1:-1].tolist():
        if time >= _STAGE_GROWTH * ends[-1] - times[0] / 2:
            ends.append(time)
    return np.unique([*ends, *times[-2:]]) / times[-1]


def arrays_of(history: History, rows: Indices | list[int]) -> list[Array]:
    known: dict[int, Array] = history.memo.setdefault("curves", {})
    for row in map(int, rows):
        if row not in known:
            known[row] = as_array(history.curves[row])
    return [known[int(row)] for row in rows]


def _correlation(now: Array, before: Array) -> float:
    """Of each stage with the one before, over all trials and all but the first stages."""
    now, before = now[:, _FIRST_STAGES:], before[:, _FIRST_STAGES:]
    return float(np.vdot(now, before) / (np.linalg.norm(now) * np.linalg.norm(before) or 1.0))


def _persistence(changes: Array, before: Array) -> Array:
    """For each stage. Noise makes changes reverse, and then less is carried on."""
    correlation = _correlation(changes, before)
    persistence = np.full(changes.shape[1], np.clip(correlation + _BENEFIT_OF_DOUBT, 0, _PERSISTENCE))
    persistence[:_FIRST_STAGES] = 0
    persistence[-1] /= 2
    return persistence


def _after(terms: Array) -> Array:
    """The sum of each row's terms after each column."""
    return np.cumsum(terms[:, ::-1], axis=1)[:, ::-1] - terms
