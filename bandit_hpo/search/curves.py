"""Forecast where a learning curve will end, from its start and from the curves of similar settings.

Time is cut into stages that lengthen geometrically. Losses are warped, so that 0 is the best final one.

lₖ   a curve's level in stage k: its mean there, which steadies noisy reports
dₖ   lₖ − lₖ₋₁, its change
eₖ   dₖ − ρₖ·dₖ₋₁, its surprise: the part of the change that does not carry on the last one
cₖ   1 + ρₖ₊₁·cₖ₊₁, the total effect of a surprise in stage k on the final level

Each stage has a kernel regression of eₖ on the parameters, over all the trials that got so far. Thus the
model learns which settings bloom late. After stage t, the final level is lₜ + (cₜ − 1)·dₜ + Σ cₖ·eₖ over
k > t. With the longest curves first, each stage's trials are a prefix, and one factorisation serves all.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.features import Features, mean_active
from bandit_hpo.search.warp import Warp, gaps, quantile
from bandit_hpo.space import Array, Mask
from bandit_hpo.surrogate.regression import inverse_factor

Curve = Mapping[int, float]

_STAGE_GROWTH = 1.3
_PERSISTENCE = 0.7
_RIDGE = 0.125
_POOLED_TRIALS = 2


@dataclass(frozen=True)
class Stages:
    """How curves become levels."""

    #: The last step of each stage.
    ends: Array
    warp: Warp

    def levels(self, curve: Curve) -> Array:
        """NaN for the stages that `curve` has not finished."""
        steps = np.fromiter(curve, float, len(curve))
        values = self.warp(np.nan_to_num(np.fromiter(curve.values(), float, len(curve)), nan=np.inf))
        stage, size = np.searchsorted(self.ends, steps), len(self.ends)
        counts = np.bincount(stage, minlength=size)[:size]
        means = np.bincount(stage, values, size)[:size] / np.maximum(counts, 1)
        filled = np.maximum.accumulate(np.where(counts > 0, np.arange(size), counts.argmax()))
        return np.where(self.ends <= steps.max(), means[filled], np.nan)


@dataclass(frozen=True)
class Outlook:
    """What is known of one setting's curve before it starts. Each array has an entry for each stage."""

    stages: Stages
    carry: Array
    drift: Array
    deviation: Array

    def final_level(self, curve: Curve) -> tuple[int, float]:
        levels = self.stages.levels(curve)
        stage = np.count_nonzero(~np.isnan(levels)) - 1
        change = levels[stage] - levels[max(stage - 1, 0)]
        return stage, float(levels[stage] + self.carry[stage] * change + self.drift[stage])


@dataclass(frozen=True)
class OptimisticStop:
    outlook: Outlook
    exploration: float
    sign: float

    def __call__(self, curve: Curve) -> bool:
        if max(curve) not in self.outlook.stages.ends[1:-2]:
            return False
        stage, level = self.outlook.final_level({step: self.sign * value for step, value in curve.items()})
        return bool(level - self.exploration * self.outlook.deviation[stage] > 0)


class CurveModel:
    def __init__(self, features: Features, points: Array, curves: Sequence[Curve], complete: Mask) -> None:
        lengths = np.array([max(curve) for curve in curves])
        last = np.array([curve[length] for curve, length in zip(curves, lengths.tolist(), strict=True)])
        best, horizon = last[complete].min(), lengths[complete].max()
        ends = [1]
        while (end := max(ends[-1] + 1, round(ends[-1] * _STAGE_GROWTH))) < horizon - 1:
            ends.append(end)
        warp = Warp(best, quantile(np.abs(gaps(last, best)), 0.5) or 1.0)
        self.stages = Stages(np.unique([*ends, max(horizon - 1, 1), horizon]), warp)
        levels = np.array([self.stages.levels(curve) for curve in curves])
        order = np.argsort(np.isnan(levels).sum(axis=1), kind="stable")
        changes = np.diff(levels[order], axis=1, prepend=levels[order, :1])
        persistence = np.where(np.arange(levels.shape[1]) < 3, 0, _PERSISTENCE)
        surprises = changes - persistence * np.roll(changes, 1, axis=1)
        family = features.family(mean_active(points))
        self._features, self._rows, self._kernel = (
            features,
            features(points[order]),
            family.member(family.mode)[0],
        )
        self._whiten = inverse_factor(self._kernel(self._rows, self._rows), _RIDGE)
        self._known = ~np.isnan(surprises)
        self._white = self._whiten @ np.nan_to_num(surprises) * self._known
        squares, counts = (self._white**2).sum(axis=0), self._known.sum(axis=0)
        pooled = squares.sum() / counts.sum()
        self._scales = (squares + _POOLED_TRIALS * pooled) / (counts + _POOLED_TRIALS) * (1 + 2 / counts)
        self._effects = np.ones(len(persistence))
        for stage in reversed(range(len(persistence) - 1)):
            self._effects[stage] += persistence[stage + 1] * self._effects[stage + 1]

    def outlook(self, point: Array) -> Outlook:
        row = self._features(point[None])
        overlap = self._whiten @ self._kernel(row, self._rows)[0]
        means = overlap @ self._white * self._effects
        variances = (self._kernel.diagonal(row) + _RIDGE - overlap**2 @ self._known) * self._scales
        variances *= self._effects**2
        later = np.sqrt(np.maximum(variances.sum() - variances.cumsum(), 0))
        return Outlook(self.stages, self._effects - 1, means.sum() - means.cumsum(), later)
