"""Cutting a series, in time order and at local midnights, into training, validation and test periods."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.forecast.examples import Record
from bandit_hpo.forecast.task import HISTORY_DAYS
from bandit_hpo.forecast.timeline import Rows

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


def split_in_time(record: Record, test_from: datetime.date | None) -> Split:
    """Hold out the days from `test_from` for the test, and the end of the rest for validation.

    A period ends at the first issue time of the next, so that no fit has seen load after an issue time.
    """
    timeline, task, observed = record.timeline, record.task, np.isfinite(record.readings)
    dates, days = timeline.dates, timeline.dates[observed].unique()
    before_test = MIN_DAYS_BEFORE_TEST + 3 * (task.history_days - HISTORY_DAYS)
    needed = before_test * 5 // 4 if test_from is None else before_test + 1
    if len(days) < needed:
        raise ValueError(f"the series has load on {len(days)} days; give at least {needed}")
    test_start = _start_of_holdout(days) if test_from is None else pd.Timestamp(test_from)
    if not days[before_test - 1] < test_start <= days[-1]:
        raise ValueError(
            f"test_from={test_from} must leave {before_test} days of load before it and one to "
            f"test; give a date from {days[before_test].date()} to {days[-1].date()}"
        )

    def until_first_issue(rows: Rows, following: Rows) -> Rows:
        return rows[rows <= timeline.last_ended(following[:1], task.notices[-1])[0]]

    test = np.flatnonzero((dates >= test_start) & (dates <= days[-1]))
    earlier = until_first_issue(np.flatnonzero(observed & (dates >= days[task.history_days])), test)
    validation = earlier[dates[earlier] >= _start_of_holdout(days[days <= dates[earlier[-1]]])]
    return Split(training=until_first_issue(earlier, validation), validation=validation, test=test)


def _start_of_holdout(days: pd.DatetimeIndex) -> pd.Timestamp:
    """The last year of `days`, or the last fifth of a short run of them."""
    return days[-365 if len(days) >= MIN_DAYS_TO_HOLD_OUT_A_YEAR else -(len(days) // 5)]
