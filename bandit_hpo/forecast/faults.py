"""Telling a faulty meter from unusual load. A reading is judged only by those before it.

What counts as a fault is learnt from the series, since a jump or a flat night that no grid ever shows is
ordinary in a household.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.timeline import Rows, Timeline

# A spike is this many times the surprise that one reading in a hundred gives.
SPIKE_FACTOR = 5
# A reading is compared with the median of so many before it, which two earlier spikes cannot move.
N_NEIGHBOURS = 5


@dataclass(frozen=True)
class FaultLimits:
    """A reading is a fault if its level surprises by over `spike`, or it repeats over `repeats` times."""

    spike: float
    repeats: int

    @classmethod
    def learn(cls, level: Array, timeline: Timeline, rows: Rows) -> Self:
        """The limits that suit `rows` of `level`."""
        longest_each_day = pd.Series(_repeats(level)[rows]).groupby(timeline.dates[rows]).max()
        surprise = np.nan_to_num(_surprise(level, timeline)[rows])
        return cls(
            # A load that is nearly always flat has no usual surprise. A level of 1 is about a deviation.
            spike=max(SPIKE_FACTOR * float(np.quantile(surprise, 0.99)) or np.finfo(float).max, 0.1),
            repeats=max(int(3 * longest_each_day.quantile(0.8)), timeline.steps(1)),
        )

    def find(self, level: Array, timeline: Timeline) -> NDArray[np.bool_]:
        """Which readings are spikes, or come from a stuck meter."""
        return (_surprise(level, timeline) > self.spike) | (_repeats(level) > self.repeats)


def _surprise(level: Array, timeline: Timeline) -> Array:
    """How far each reading is from the last few, beyond the move that one of the last days made then."""
    readings = pd.Series(level).dropna()
    neighbours = readings.rolling(N_NEIGHBOURS, min_periods=1).median().shift()
    move = (readings - neighbours).reindex(range(len(level))).to_numpy()
    rows = np.arange(len(level))
    beyond = [move - move[timeline.days_before(rows, days)] for days in (1, 2, 7)]
    surprise = np.minimum(np.abs(move), np.fmin.reduce(np.abs(beyond)))
    # After a gap, the last readings are of another time of day.
    return np.where(np.isnan(np.r_[np.nan, level[:-1]]), 0, surprise)


def _repeats(level: Array) -> Rows:
    """How many times in a row each reading has been given before."""
    rows = np.arange(len(level))
    return rows - np.maximum.accumulate(np.where(np.diff(level, prepend=np.nan) == 0, 0, rows))
