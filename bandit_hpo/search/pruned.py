"""Guess where pruned trials would have ended. Their last report is not comparable with a final loss."""

from collections.abc import Mapping, Sequence

import numpy as np

from bandit_hpo.search.warp import quantile
from bandit_hpo.space import Array, Mask


def complete_pruned(losses: Array, pruned: Mask, curves: Sequence[Mapping[int, float]]) -> Array:
    """`losses` with a guess for each pruned trial that reported a finite value; the others stay NaN.

    A guess stands among the final losses where the trial's last report stood among the finished
    trials' reports at that step. So reports may be in other units than the loss.
    """
    finished = np.flatnonzero(np.isfinite(losses))
    by_step: dict[int, list[int]] = {}
    for row in np.flatnonzero(pruned).tolist():
        if curves[row]:
            by_step.setdefault(max(curves[row]), []).append(row)
    guesses = losses.copy()
    for step, rows in by_step.items():
        reports = np.array([curves[row][step] for row in rows])
        theirs = np.array([curves[row].get(step, np.nan) for row in finished.tolist()])
        known = np.isfinite(theirs)
        with np.errstate(over="ignore", invalid="ignore"):
            guess = _transfer(reports, theirs[known], losses[finished[known]]) if known.any() else reports
        guesses[rows] = np.where(np.isfinite(reports) & np.isfinite(guess), guess, np.nan)
    if len(finished):
        # The pruner gave up on it, so the search should not take it for a leader.
        guesses[pruned] = np.maximum(guesses[pruned], quantile(losses[finished], 0.5))
    return guesses


def _transfer(reports: Array, theirs: Array, finals: Array) -> Array:
    """Map quantiles of `theirs` to those of `finals`, and carry on in a straight line above them."""
    theirs, finals = np.sort(theirs), np.sort(finals)
    run, rise = theirs[-1] - theirs[0], finals[-1] - finals[0]
    slope = rise / run if run > 0 and rise > 0 else 1.0
    guess: Array = np.interp(reports, theirs, finals) + slope * np.maximum(reports - theirs[-1], 0)
    return guess
