"""Cutting a series, in time order and at local midnights, into training, validation and test periods."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.forecast.features import HISTORY_DAYS
from bandit_hpo.forecast.timeline import Floats, Rows, Timeline

MIN_DAYS_BEFORE_TEST = 28
# Three years, less a few gaps. With fewer, holding out a whole year leaves too little to learn from.
MIN_DAYS_TO_HOLD_OUT_A_YEAR = 1050


@dataclass(frozen=True)
class Period:
    """A run of local dates, both ends included."""

    first: datetime.date
    last: datetime.date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


@dataclass(frozen=True, eq=False)
class Split:
    """The rows of each period. Only `test` includes rows without load: they are forecast, not scored."""

    training: Rows
    validation: Rows
    test: Rows


def split_in_time(timeline: Timeline, load: Floats, test_from: datetime.date | None) -> Split:
    """Hold out the days from `test_from` for the test, and the end of the rest for validation."""
    dates, observed = timeline.dates, np.isfinite(load)
    days = dates[observed].unique()
    needed = MIN_DAYS_BEFORE_TEST * 5 // 4 if test_from is None else MIN_DAYS_BEFORE_TEST + 1
    if len(days) < needed:
        raise ValueError(f"the series has load on {len(days)} days; give at least {needed}")
    test_start = _start_of_holdout(days) if test_from is None else pd.Timestamp(test_from)
    if not days[MIN_DAYS_BEFORE_TEST - 1] < test_start <= days[-1]:
        raise ValueError(
            f"test_from={test_from} must leave {MIN_DAYS_BEFORE_TEST} days of load before it and one to "
            f"test; give a date from {days[MIN_DAYS_BEFORE_TEST].date()} to {days[-1].date()}"
        )
    validation_start = _start_of_holdout(days[days < test_start])
    return Split(
        training=np.flatnonzero(observed & (dates >= days[HISTORY_DAYS]) & (dates < validation_start)),
        validation=np.flatnonzero(observed & (dates >= validation_start) & (dates < test_start)),
        test=np.flatnonzero((dates >= test_start) & (dates <= days[-1])),
    )


def _start_of_holdout(days: pd.DatetimeIndex) -> pd.Timestamp:
    """The last year of `days`, or the last fifth of a short run of them."""
    return days[-365 if len(days) >= MIN_DAYS_TO_HOLD_OUT_A_YEAR else -(len(days) // 5)]
