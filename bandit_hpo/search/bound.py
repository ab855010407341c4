"""The optimistic bound that KernelUCB minimises. It sees a regression only as a mean and a deviation.

Losses here are warped and standardised, so the constants hold for any objective.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from bandit_hpo.search.fits import Fit
from bandit_hpo.search.warp import quantile
from bandit_hpo.space import Array

# With limits, a score is about −log(gain) − _RISK_WEIGHT·log P(feasible), down to gains this small.
_RISK_WEIGHT, _SMALL_GAIN = 1.5, 0.01
# Objectives are compared in units of the front's extent, which is zero while it has one member.
_LEAST_EXTENT = 0.3
# Puts gains on a front, which are shares of its extent, on the scale of one objective's.
_FRONT_GAIN = 3.0
# A sliver of gain on one objective is not worth a large loss on the others.
_TRADE_OFF = 0.12

# Failure is a step, which a smooth regression places only to within this much.
_STEP_BLUR = 0.2
# The loss often falls towards a crash, so a mere price on risk would be paid again and again. Instead,
# points need room in proportion to the share of the last few trials that failed.
_RECENT_TRIALS, _ROOM_IF_ALL_FAILED, _TRESPASS_WEIGHT = 8, 5.0, 50.0


@dataclass(frozen=True)
class Limit:
    """A constraint, or failure, as a price on the points that are likely to break it."""

    fit: Fit
    blur: float = 0.0
    least_room: float | None = None

    @classmethod
    def of_failure(cls, fit: Fit, rows: Array) -> "Limit":
        """`rows` are the features of the trials that `fit` learnt from."""
        failed = fit.signal.targets > fit.signal.warp.zero
        # Failures that strike at random leave no room anywhere: ask no more than a typical success has.
        typical = quantile(cls(fit, _STEP_BLUR).room(rows[~failed]), 0.5)
        return cls(fit, _STEP_BLUR, min(_ROOM_IF_ALL_FAILED * failed[-_RECENT_TRIALS:].mean(), typical))

    def room(self, rows: Array) -> Array:
        """By how many deviations the estimate is on the safe side."""
        mean, deviation = self.fit.regression.predict(rows)
        spread = np.sqrt(deviation**2 + self.fit.noise**2 + self.blur**2)
        room: Array = (self.fit.signal.warp.zero - mean) / spread
        return room

    def price(self, rows: Array) -> Array:
        room = self.room(rows)
        price: Array = -_RISK_WEIGHT * log_ndtr(room)
        if self.least_room is not None:
            price += _TRESPASS_WEIGHT * np.maximum(self.least_room - room, 0)
        return price


@dataclass(frozen=True)
class Bound:
    """Scores rows of features. The lowest score is tried next."""

    objectives: list[Fit]
    limits: list[Limit]
    #: (trials, objectives) the losses to beat. While it is empty, only the limits count.
    front: Array
    exploration: float
    #: The least gain that is worth a trial.
    margin: float = 0.0

    def __call__(self, rows: Array, handicap: Array | float = 0.0) -> Array:
        # The arcsinh keeps the order, and keeps any promise small beside a limit's price.
        score = (
            np.arcsinh(self._shortfall(rows, handicap) / _SMALL_GAIN)
            if len(self.front)
            else np.zeros(len(rows))
        )
        for limit in self.limits:
            score += limit.price(rows)
        return score

    def _shortfall(self, rows: Array, handicap: Array | float) -> Array:
        """How far estimate − E·deviation is from beating the front."""
        predictions = [fit.regression.predict(rows) for fit in self.objectives]
        bounds = [mean - self.exploration * deviation for mean, deviation in predictions]
        if len(bounds) > 1:
            # To join a front, a point must beat each member on some objective.
            extents = np.maximum(np.ptp(self.front, axis=0), _LEAST_EXTENT)
            lags = [(b[:, None] - f) / e for b, f, e in zip(bounds, self.front.T, extents, strict=True)]
            lag = np.minimum.reduce(lags) + _TRADE_OFF * np.mean(lags, axis=0)
            shortfall: Array = _FRONT_GAIN * lag.max(axis=1)
            return shortfall
        shortfall = bounds[0] - self.front.min() + handicap
        if not self.margin:
            return shortfall
        # Where no bound reaches the margin, rank points by how much more exploration would take them there.
        shortfall += self.margin
        return np.where(shortfall > 0, shortfall / predictions[0][1], shortfall)
