"""Local days, of 23, 24 or 25 hours, and series at another step than the fleet's."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.arguments import as_date
from bandit_hpo.data.zones import day_starts, zone_name

MINUTES = 24 * 60


@dataclass(frozen=True)
class Day:
    """A `date`, written YYYY-MM-DD, in the time zone `tz`."""

    date: str
    tz: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "date", as_date(self.date, name="day").isoformat())
        object.__setattr__(self, "tz", zone_name(self.tz, option="tz"))

    def edges(self, step: int) -> pd.DatetimeIndex:
        """The start of each step, and the end of the last."""
        first, last = day_starts(np.datetime64(self.date, "s") + np.array([0, 1], "m8[D]"), self.tz)
        return pd.date_range(first, last, freq=f"{step}min", tz="UTC", name="time").tz_convert(self.tz)


def step_starts(day: Day | None, step: int) -> pd.Index:
    """When each step starts: a time on `day`, or without a day the text HH:MM."""
    if day is not None:
        return day.edges(step)[:-1]
    return pd.Index([f"{m // 60:02}:{m % 60:02}" for m in range(0, MINUTES, step)], name="time")


def clock_of(day: Day | None, step: int) -> np.ndarray:
    """The number that each step of `day` has by the local clock. Habits follow the clock, not the sun."""
    return np.arange(MINUTES // step) if day is None else minute_of_day(day.edges(step)[:-1]) // step


def minute_of_day(times: pd.DatetimeIndex) -> np.ndarray:
    return np.asarray(60 * times.hour + times.minute)


def in_window(window: str, clock: np.ndarray, step: int) -> np.ndarray:
    """Which steps overlap a window such as "17:00-19:30"."""
    time = r"\s*(\d\d?)(?:[:.h]([0-5]\d)?)?\s*"
    found = re.fullmatch(rf"{time}(?:[-\u2013]|to){time}", str(window), re.IGNORECASE)
    hour, minute, last_hour, last_minute = map(int, found.groups("0")) if found else (0, 0, 99, 0)
    begins, ends = 60 * hour + minute, 60 * last_hour + last_minute or MINUTES
    inside = ((clock + 1) * step > begins) & (clock * step < ends)
    if ends < begins < MINUTES:
        raise ValueError(f"window={window!r} crosses midnight, where a plan ends; ask about each side of it")
    if not (begins < ends <= MINUTES and inside.any()):
        raise ValueError(f"window={window!r} is not a part of the day; write it like window='17:00-19:30'")
    return inside


def rebinned(amounts: np.ndarray, edges: np.ndarray, new_edges: np.ndarray) -> np.ndarray:
    """Rows of `amounts`, each spread evenly between two of its `edges`, summed between `new_edges`.

    A new interval is NaN if it overlaps a missing amount, or reaches beyond `edges`.
    """

    def summed(rows: np.ndarray) -> np.ndarray:
        running = np.concatenate([np.zeros_like(rows[:1]), rows.cumsum(axis=0)])
        position = np.interp(new_edges, edges, np.arange(len(edges)))
        whole = np.minimum(position.astype(int), len(rows) - 1)
        return np.diff(running[whole] + (rows[whole].T * (position - whole)).T, axis=0)

    sums = summed(np.nan_to_num(amounts))
    sums[summed(np.isnan(amounts).astype(float)) > 1e-9] = np.nan
    sums[(new_edges[:-1] < edges[0]) | (new_edges[1:] > edges[-1])] = np.nan
    return sums


def epoch_minutes(times: pd.DatetimeIndex) -> np.ndarray:
    return times.to_numpy(dtype="datetime64[s]").astype(np.int64) / 60
