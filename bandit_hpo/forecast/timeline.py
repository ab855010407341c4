"""Where each interval stands on the local clock."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_hpo.arrays import Array
from bandit_hpo.data.calendar import DAY, HOUR, instants, local_dates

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
        day_ends: The last row of its day.
    """

    def __init__(self, times: pd.DatetimeIndex, *, step: pd.Timedelta, tz: str) -> None:
        self.times, self.step, self.tz = times, step, tz
        self.dates = local_dates(times, tz)
        wall_clock = times.tz_convert(tz).tz_localize(None)
        self.hours: Array = np.asarray((wall_clock - self.dates) / HOUR)
        self.slots: Rows = np.asarray((wall_clock - self.dates) // max(step, FINEST_SLOT))
        self.utc_offsets: Array = np.asarray((wall_clock - times.tz_localize(None)) / HOUR)
        self._day_of_row, days = self.dates.factorize()
        self._days = pd.DatetimeIndex(days)
        self.day_ends: Rows = (times.searchsorted(instants(self._days + DAY, tz)) - 1)[self._day_of_row]

    def last_ended(self, rows: Rows, notice: pd.Timedelta) -> Rows:
        """The last interval that had ended `notice` before the midnight that starts each row's day."""
        # By its end, not its start: in India, hours that start on the UTC hour straddle midnight.
        ended = (self.times + self.step).searchsorted(instants(self._days - notice, self.tz), side="right")
        return np.maximum(ended - 1, 0)[self._day_of_row[rows]]

    def steps(self, hours: float) -> int:
        """The nearest whole number of intervals in `hours`."""
        return round(hours * HOUR / self.step)

    def days_before(self, rows: Rows, days: int) -> Rows:
        """The rows at the same wall-clock time `days` earlier, clock changes allowed for."""
        earlier = np.maximum(rows - self.steps(24 * days), 0)
        clock_change = (self.utc_offsets[rows] - self.utc_offsets[earlier]) * (HOUR / self.step)
        return (earlier + clock_change.round()).clip(min=0).astype(np.intp)

    def trailing_mean(self, values: Array, hours: float) -> Array:
        """The mean over the `hours` that end with each interval."""
        return pd.Series(values).rolling(max(self.steps(hours), 1), min_periods=1).mean().to_numpy()

    def bridge_short_gaps(self, values: pd.Series) -> Array:
        """A column that is known ahead, interpolated up to three hours from a reading."""
        return values.interpolate(limit=self.steps(3), limit_direction="both").to_numpy()

    def fill_gaps(self, values: Array) -> Array:
        """Stand-ins for missing inputs, made from earlier values only.

        A gap repeats the latest reading at that time of the week, or else of the day. For its first day it
        is shifted to join on to the last reading.
        """
        if not np.isnan(values).any():
            return values
        readings = pd.Series(values)

        def latest(same: NDArray[np.integer]) -> pd.Series:
            return readings.groupby(same).ffill().groupby(same).shift()

        time_of_week = 7 * self.slots + self.dates.day_of_week.to_numpy()
        usual = latest(time_of_week).fillna(latest(self.slots))
        shift = (readings - usual).ffill(limit=self.steps(24)).fillna(0)
        # Only the rows before the very first reading are left for `bfill`.
        return np.asarray(readings.fillna(usual + shift).ffill().bfill())
