"""Guess where pruned trials would have ended, but only where their reports can tell.

The search guesses for every pruned trial, and may flatten the bad ones. An explanation needs their true
size, and is better off without a trial than with a wrong value.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats import linregress

from bandit_hpo.space import Array, Mask

_LEAST_EXAMPLES, _MOST_EXAMPLES, _LEAST_CORRELATION = 4, 500, 0.9
# A guess stops this many times the finished trials' range beyond the worst of them.
_FARTHEST = 3


def guess_pruned(losses: Array, pruned: Mask, curves: Sequence[Mapping[int, float]]) -> Array:
    """`losses`, with guesses from the line that takes finished trials' reports at a step to their losses."""
    stopped_at: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(pruned).tolist():
        if curves[row]:
            stopped_at[max(curves[row])].append(row)
    finished, guesses = np.flatnonzero(np.isfinite(losses))[:_MOST_EXAMPLES], losses.copy()
    for step, rows in stopped_at.items():
        reports = np.array([curves[row].get(step, np.nan) for row in finished.tolist()])
        known = np.isfinite(reports)
        if len(set(reports[known])) < _LEAST_EXAMPLES:
            continue
        with np.errstate(all="ignore"):
            line = linregress(reports[known], losses[finished[known]])
            if abs(line.rvalue) >= _LEAST_CORRELATION:
                guesses[rows] = line.intercept + line.slope * np.array([curves[row][step] for row in rows])
    least, most = np.nanmin(losses), np.nanmax(losses)
    return guesses.clip(least, most + _FARTHEST * (most - least))
