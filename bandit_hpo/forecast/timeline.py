"""Where each interval stands on the local clock, and what was known when its forecast was issued."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_hpo.forecast.calendar import DAY, HOUR, local_dates, midnights

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

FINEST_SLOT = pd.Timedelta(minutes=15)


def slots_per_day(step: pd.Timedelta) -> int:
    """How many times of day the models tell apart."""
    return int(np.ceil(DAY / max(step, FINEST_SLOT)))


class Timeline:
    """A regular grid of interval starts in UTC, seen from the time zone `tz`.

    Attributes:
        dates: The local date of each interval.
        hours: Its start on the wall clock, from 0 up to 24.
        slots: Its time of day, below `slots_per_day(step)`.
        utc_offsets: The clock's lead over UTC, in hours.
        last_known: The row of the last interval that had ended at its issue time, or 0 on the first day.
        day_ends: The last row of its day.
    """

    def __init__(self, times: pd.DatetimeIndex, *, step: pd.Timedelta, tz: str) -> None:
        self.times, self.step, self.tz = times, step, tz
        self.dates = local_dates(times, tz)
        wall_clock = times.tz_convert(tz).tz_localize(None)
        self.hours: Floats = np.asarray((wall_clock - self.dates) / HOUR)
        self.slots: Rows = np.asarray((wall_clock - self.dates) // max(step, FINEST_SLOT))
        self.utc_offsets: Floats = np.asarray((wall_clock - times.tz_localize(None)) / HOUR)
        day_numbers, days = self.dates.factorize()
        days = pd.DatetimeIndex(days)
        # By its end, not its start: in India, hours that start on the UTC hour straddle midnight.
        ended = (times + step).searchsorted(midnights(days, tz), side="right")
        self.last_known: Rows = np.maximum(ended - 1, 0)[day_numbers]
        self.day_ends: Rows = (times.searchsorted(midnights(days + DAY, tz)) - 1)[day_numbers]

    def steps(self, hours: float) -> int:
        """The nearest whole number of intervals in `hours`."""
        return round(hours * HOUR / self.step)

    def days_before(self, rows: Rows, days: int) -> Rows:
        """The rows at the same wall-clock time `days` earlier, clock changes allowed for."""
        earlier = np.maximum(rows - self.steps(24 * days), 0)
        clock_change = (self.utc_offsets[rows] - self.utc_offsets[earlier]) * (HOUR / self.step)
        return (earlier + clock_change.round()).clip(min=0).astype(np.intp)

    def trailing_mean(self, values: Floats, hours: float) -> Floats:
        """The mean over the `hours` that end with each interval."""
        return pd.Series(values).rolling(max(self.steps(hours), 1), min_periods=1).mean().to_numpy()

    def fill_gaps(self, values: Floats) -> Floats:
        """Stand-ins for missing inputs, made from earlier values only.

        A gap repeats the latest reading at that time of the week, or else of the day. For its first day it
        is shifted to join on to the last reading.
        """
        readings = pd.Series(values)

        def latest(same: NDArray[np.integer]) -> pd.Series:
            return readings.groupby(same).ffill().groupby(same).shift()

        time_of_week = 7 * self.slots + self.dates.day_of_week.to_numpy()
        usual = latest(time_of_week).fillna(latest(self.slots))
        shift = (readings - usual).ffill(limit=self.steps(24)).fillna(0)
        # Only the rows before the very first reading are left for `bfill`.
        return np.asarray(readings.fillna(usual + shift).ffill().bfill())
