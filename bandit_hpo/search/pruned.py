"""Guess where pruned trials would have ended. Their last report is not comparable with a final loss."""

import numpy as np

from bandit_hpo.search.curves import CurveModel, arrays_of
from bandit_hpo.search.strategy import History
from bandit_hpo.search.warp import quantile
from bandit_hpo.space import Array, Indices

# The pruner gave up on the trial, so the search should not take it for a leader.
_LEAST_QUANTILE = 0.1


def complete_pruned(history: History, rows: Indices) -> Array:
    """The losses of `rows`, with a guess for each pruned trial whose last report is finite."""
    losses = history.losses[rows, 0]
    reported = np.flatnonzero([bool(history.curves[row]) for row in rows.tolist()])
    curves = arrays_of(history, rows[reported])
    last = np.array([curve[1, -1] for curve in curves])
    finals, guesses = losses[reported], losses.copy()
    finished = np.isfinite(last) & np.isfinite(finals)
    stopped = np.isfinite(last) & history.pruned[rows[reported]]
    guess = last[stopped]
    if finished.any() and stopped.any():
        best = rows[reported[finished]][finals[finished].argmin()]
        model = CurveModel(history, rows[reported], best)
        outlook = model.outlook(history.points[rows[reported[stopped]]])
        levels, _ = outlook.final_levels([curves[i] for i in np.flatnonzero(stopped)])
        # The warp is bounded, so a forecast can pass its end.
        forecast = model.stages.warp.invert(levels).clip(last[finished].min(), last[finished | stopped].max())
        with np.errstate(over="ignore", invalid="ignore"):
            guess = _transfer(forecast, last[finished], finals[finished])
    if np.isfinite(losses).any():
        guess = np.maximum(
            guess, quantile(losses[np.isfinite(losses)], _LEAST_QUANTILE if finished.any() else 0.5)
        )
    guesses[reported[stopped]] = np.where(np.isfinite(guess), guess, np.nan)
    return guesses


def _transfer(reports: Array, theirs: Array, finals: Array) -> Array:
    """Reports may be in other units than the loss. Match quantiles, and carry on in a straight line."""
    theirs, finals = np.sort(theirs), np.sort(finals)
    run, rise = theirs[-1] - theirs[0], finals[-1] - finals[0]
    slope = rise / run if run > 0 and rise > 0 else 1.0
    guess: Array = np.interp(reports, theirs, finals) + slope * np.maximum(reports - theirs[-1], 0)
    return guess
