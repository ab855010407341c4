"""Guess where pruned trials would have ended. Their last report is not comparable with a final loss."""

import numpy as np

from bandit_hpo.search.curves import CurveModel, arrays_of
from bandit_hpo.search.strategy import History
from bandit_hpo.search.warp import quantile
from bandit_hpo.space import Array, Indices

# The pruner gave up on the trial, so the search should not take it for a leader.
_LEAST_QUANTILE = 0.1


def complete_pruned(history: History, rows: Indices) -> tuple[Array, Array]:
    """The losses of `rows`, with a guess for each pruned trial whose last report is finite.

    Also (2, rows) how far below and above each a deviation reaches, which is 0 for a known loss.
    """
    losses, spans = history.losses[rows, 0], np.zeros((2, len(rows)))
    reported = np.flatnonzero([bool(history.curves[row]) for row in rows.tolist()])
    curves = arrays_of(history, rows[reported])
    last, finals = np.array([curve[1, -1] for curve in curves]), losses[reported]
    finished = np.isfinite(last) & np.isfinite(finals)
    stopped = np.isfinite(last) & history.pruned[rows[reported]]
    guess, least = last[stopped], 0.5
    if finished.any() and stopped.any():
        best = rows[reported[finished]][finals[finished].argmin()]
        model = CurveModel(history, rows[reported], best)
        outlook = model.outlook(history.points[rows[reported[stopped]]])
        level, deviation = outlook.final_levels([curves[i] for i in np.flatnonzero(stopped)])
        # Only errors that are no mere noise mislead the search about a whole region.
        forecasts = model.stages.warp.invert(level + np.outer([0, -1, 1], model.accord * deviation))
        # The warp is bounded, so a forecast can pass its end.
        forecasts[0] = forecasts[0].clip(last[finished].min(), last[finished | stopped].max())
        with np.errstate(over="ignore", invalid="ignore"):
            guess, *bounds = _transfer(forecasts, last[finished], finals[finished])
            spans[:, reported[stopped]] = np.nan_to_num(np.array(bounds) - guess)
        least = _LEAST_QUANTILE
    if np.isfinite(losses).any():
        guess = np.maximum(guess, quantile(losses[np.isfinite(losses)], least))
    losses[reported[stopped]] = np.where(np.isfinite(guess), guess, np.nan)
    return losses, spans


def _transfer(reports: Array, theirs: Array, finals: Array) -> Array:
    """Reports may be in other units than the loss. Match quantiles, and carry on in a straight line."""
    theirs, finals = np.sort(theirs), np.sort(finals)
    run, rise = theirs[-1] - theirs[0], finals[-1] - finals[0]
    slope = rise / run if run > 0 and rise > 0 else 1.0
    return np.interp(reports, theirs, finals) + slope * (reports - reports.clip(theirs[0], theirs[-1]))
