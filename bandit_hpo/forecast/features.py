"""The named inputs of every model: past load, weather, covariates and the calendar, for each interval.

Load enters as its *level*, asinh(load / scale): the logarithm for a grid, whose load is large beside its
spread, and nearly the load itself around zero. Models predict the *change* from the *anchor*, the last
level known at the issue time. In a name, `1d_before` is the latest day that was over at the issue time.

Stored models pick their inputs by name. Add features freely, but never change what a name means.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_hpo.arrays import Array
from bandit_hpo.data.calendar import DAY, holiday_names, is_holiday, kinds_of_weekday, weekend
from bandit_hpo.forecast.timeline import Rows, Timeline

# Inputs that hold all day and are never twice the same: a network can memorise a day by them.
DAY_FINGERPRINTS = ("anchor", "season", "trend")
# They pay only on several years of a load that keeps to the calendar, so the search decides on them.
FINE_CALENDAR = ("fortnight", "trend")
# From part of a year, these are only a trend that is about to turn.
SEASONAL = ("season", *FINE_CALENDAR)
FORTNIGHTS = 26

Columns = Iterator[tuple[str, NDArray[np.floating | np.integer | np.bool_]]]


class Origin:
    """Where the forecasts of `rows` start from, when each is issued `notice` before its day begins.

    Attributes:
        last_known: For each row, the last interval that had ended at its issue time.
        unfinished_days: How many of the days before a row's were not yet over then.
    """

    def __init__(self, timeline: Timeline, rows: Rows, notice: pd.Timedelta) -> None:
        self.timeline, self.rows, self.notice = timeline, rows, notice
        self.last_known = timeline.last_ended(rows, notice)
        self.unfinished_days = int(np.ceil(notice / DAY))

    def known(self, values: Array, wanted: Rows) -> Array:
        """`values` at `wanted`. Every lag passes through here, so none can reach beyond the issue time."""
        return values[np.clip(wanted, 0, self.last_known)]

    def lags(self, *days: int) -> dict[str, int]:
        """How far back the 1st to 7th latest whole days lie, by label. `7d` is always the same weekday."""
        whole = range(self.unfinished_days + 1, self.unfinished_days + 8)
        in_order = sorted(whole, key=lambda lag: lag % 7 == 0)
        return {f"{number}d": in_order[number - 1] for number in days}


def past_load(origin: Origin, level: Array) -> Columns:
    timeline, last_known, known = origin.timeline, origin.last_known, origin.known
    anchor, hour = known(level, last_known), timeline.steps(1)
    yield "anchor", anchor
    for hours in (0.5, 1, 2, 3, 6, 12):
        yield f"anchor_vs_{hours}h_before", anchor - known(level, last_known - max(timeline.steps(hours), 1))
    for days in (1, 7):
        yield f"anchor_vs_mean_{days}d", anchor - timeline.trailing_mean(level, 24 * days)[last_known]
    for label, days in origin.lags(*range(1, 8)).items():
        then = timeline.days_before(origin.rows, days)
        anchor_then = known(level, timeline.days_before(last_known, days))
        yield f"change_{label}_before", known(level, then) - anchor_then
        if label in ("1d", "2d", "7d"):
            yield f"anchor_vs_{label}_before", anchor - anchor_then
        if label in ("1d", "7d"):
            yield f"ramp_in_{label}_before", known(level, then) - known(level, then - hour)
            yield f"ramp_out_{label}_before", known(level, then + hour) - known(level, then)
    if origin.notice % DAY:
        # The day of issue, as far as it has gone.
        then = timeline.days_before(origin.rows, origin.unfinished_days)
        yield (
            "latest_vs_day_before",
            known(level, then) - level[timeline.days_before(np.minimum(then, last_known), 1)],
        )
        yield "anchor_vs_day_before", anchor - level[timeline.days_before(last_known, 1)]


def weather(origin: Origin, temperature: Array) -> Columns:
    """Temperature is known ahead, but only to the end of the day that is forecast."""
    timeline, rows, last_known = origin.timeline, origin.rows, origin.last_known
    eve, day_ends = timeline.last_ended(rows, pd.Timedelta(0)), timeline.day_ends[rows]
    means = {hours: timeline.trailing_mean(temperature, hours) for hours in (3, 6, 12, 24, 48, 96)}
    by_day = pd.Series(temperature).groupby(timeline.dates)
    low, mean, high = (by_day.transform(statistic).to_numpy() for statistic in ("min", "mean", "max"))

    def shifted(start: Rows, hours: int) -> Array:
        return temperature[np.clip(start + timeline.steps(hours), 0, day_ends)]

    yield "temperature", temperature[rows]
    yield "temperature_at_issue", temperature[last_known]
    for hours in (6, 12, 24, 48, 96):
        yield f"temperature_mean_{hours}h", means[hours][rows]
    for hours in (6, 24):
        yield f"temperature_mean_{hours}h_at_issue", means[hours][last_known]
    yield from [("temperature_low", low[rows]), ("temperature_high", high[rows])]
    # The daily range stands in for sunshine.
    yield "weather_range", (high - low)[rows]
    yield "weather_range_1d_before", (high - low)[eve]
    for hours in (-6, -3, -2, -1, 1, 2, 4):
        yield f"weather_now{hours:+}h", shifted(rows, hours) - temperature[rows]
    for hours in range(-18, 25, 3):
        day_mean = mean[rows if hours > 0 else eve]
        yield f"weather_issue{hours:+}h", shifted(eve, hours) - day_mean
    for label, days in origin.lags(1, 2, 7).items():
        then, issue_then = timeline.days_before(rows, days), timeline.days_before(last_known, days)
        for hours in (3, 24):
            yield f"weather_{hours}h_vs_{label}_before", means[hours][rows] - means[hours][then]
        yield f"weather_at_issue_vs_{label}_before", means[3][last_known] - means[3][issue_then]


def known_ahead(origin: Origin, name: str, values: Array) -> Columns:
    timeline, rows = origin.timeline, origin.rows
    yield f"ahead:{name}", values[rows]
    yield f"ahead:{name}:mean_3h", timeline.trailing_mean(values, 3)[rows]
    yield f"ahead:{name}:day_mean", timeline.trailing_mean(values, 24)[timeline.day_ends[rows]]
    yield from past_only(origin, name, values)


def past_only(origin: Origin, name: str, values: Array) -> Columns:
    timeline = origin.timeline
    yield f"past:{name}:at_issue", values[origin.last_known]
    yield f"past:{name}:mean_24h", timeline.trailing_mean(values, 24)[origin.last_known]
    for label, days in origin.lags(1, 7).items():
        yield f"past:{name}:{label}_before", origin.known(values, timeline.days_before(origin.rows, days))


def clock(origin: Origin) -> Columns:
    timeline, rows = origin.timeline, origin.rows
    hours, offsets = timeline.hours[rows], timeline.utc_offsets
    yield from [("hour", hours), ("part_of_hour", hours % 1), ("utc_offset", offsets[rows])]
    for days in (1, 7):
        yield f"clock_change_in_{days}d", offsets[rows] - offsets[timeline.days_before(rows, days)]
    yield "unfinished_days", np.full(len(rows), origin.unfinished_days)
    year = timeline.dates[rows].day_of_year.to_numpy() / 365.25
    for name, turns, n_harmonics in (("day", hours / 24, 4), ("season", year, 3)):
        for harmonic in range(1, n_harmonics + 1):
            yield f"{name}_sin_{harmonic}", np.sin(2 * np.pi * harmonic * turns)
            yield f"{name}_cos_{harmonic}", np.cos(2 * np.pi * harmonic * turns)


def kinds_of_day(origin: Origin, country: str | None, holidays: tuple[str, ...]) -> Columns:
    day_numbers, unique = origin.timeline.dates[origin.rows].factorize()
    dates = pd.DatetimeIndex(unique)
    acts_like = kinds_of_weekday(dates, country)
    for weekday in range(7):
        yield f"weekday_{weekday}", (acts_like == weekday)[day_numbers]
    yield "holiday_tomorrow", is_holiday(dates + DAY, country)[day_numbers]
    names = holiday_names(dates, country)
    for name in holidays:
        yield f"holiday:{name}", (names == name)[day_numbers]
    # School holidays and works shutdowns come back each year, and are too sharp for a few harmonics.
    place = dates.day_of_year.to_numpy() / 365.25 * FORTNIGHTS
    for fortnight in range(FORTNIGHTS):
        distance = np.abs((place - fortnight + FORTNIGHTS / 2) % FORTNIGHTS - FORTNIGHTS / 2)
        yield f"fortnight_{fortnight}", np.maximum(1 - distance, 0)[day_numbers]
    yield "trend", ((dates - pd.Timestamp("2000-01-01")) / DAY).to_numpy()[day_numbers]
    # A lag misleads unless the model knows what kind of day it comes from.
    for label, days in {"0d": 0, **origin.lags(1, 2, 7)}.items():
        for name, flags in _flags(dates - days * DAY, country):
            yield f"{name}_{label}_before", flags[day_numbers]


def _flags(dates: pd.DatetimeIndex, country: str | None) -> Columns:
    weekday, holiday = dates.day_of_week.to_numpy(), is_holiday(dates, country)
    month_day = (100 * dates.month + dates.day).to_numpy()
    before_holiday, after_holiday = is_holiday(dates + DAY, country), is_holiday(dates - DAY, country)
    is_weekend = np.isin(weekday, weekend(country))
    yield "holiday", holiday
    yield "day_off", holiday | is_weekend
    yield "weekday_holiday", holiday & ~is_weekend
    yield "bridge_day", (before_holiday & (weekday == 0)) | (after_holiday & (weekday == 4))
    yield "year_end", (month_day >= 1224) | (month_day == 101)
    yield "year_end_eve", np.isin(month_day, [1224, 1231])
    yield "year_end_feast", np.isin(month_day, [1225, 101])
