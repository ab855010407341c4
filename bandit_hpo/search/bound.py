"""The optimistic bound that KernelUCB minimises. It sees a regression only as a mean and a deviation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from bandit_hpo.search.model import Fit
from bandit_hpo.space import Array

_RISK = 1.0
_FAILURE_RISK = 2.0
_BLUR = 0.2


@dataclass(frozen=True)
class Bound:
    """Scores rows of features; the lowest score is tried next. All units are warped losses."""

    objectives: list[Fit]
    limits: list[Fit]
    #: (trials, objectives) the losses to beat. Empty while no trial is feasible.
    front: Array
    exploration: float
    #: The least gain that is worth a trial.
    margin: float

    def __call__(self, rows: Array, handicap: Array | float = 0.0) -> Array:
        score = self._shortfall(rows, handicap) if len(self.front) else np.zeros(len(rows))
        for limit in self.limits:
            mean, deviation = limit.regression.predict(rows)
            # Failure is a step, which a smooth regression places only roughly.
            weight, blur = (_FAILURE_RISK, _BLUR) if limit.signal.name == "failure" else (_RISK, 0.0)
            room = limit.signal.warp(np.zeros(1)) - mean
            score -= weight * log_ndtr(room / np.sqrt(deviation**2 + limit.roughness**2 + blur**2))
        return score

    def _shortfall(self, rows: Array, handicap: Array | float) -> Array:
        """How far estimate − E·deviation falls short of beating the front by the margin."""
        bounds, widths = [], []
        for fit in self.objectives:
            mean, deviation = fit.regression.predict(rows)
            widths.append(np.sqrt(deviation**2 + fit.roughness**2))
            bounds.append(mean - self.exploration * widths[-1])
        if len(bounds) > 1:
            # To join a front, a point must beat each of its members on some objective.
            extent = np.maximum(np.ptp(self.front, axis=0), 0.3)
            leads = [
                (bound[:, None] - best) / e
                for bound, best, e in zip(bounds, self.front.T, extent, strict=True)
            ]
            shortfall: Array = np.minimum.reduce(leads).max(axis=1)
            return 3 * shortfall
        shortfall = bounds[0] - self.front.min() + self.margin + handicap
        # Where no bound reaches the margin, this ranks points by the E that would take them there.
        return np.where(shortfall > 0, shortfall / widths[0], shortfall)
