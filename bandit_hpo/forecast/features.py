"""The inputs of every model: past load, temperature and the calendar, one row for each interval.

Load enters as its *level*, asinh(load / scale): the logarithm for a grid, whose load is large beside its
spread, and nearly the load itself around zero. Models predict the *change* from the *anchor*, the last
level known at the issue time.

Stored models pick their inputs by name. Add features freely, but never change what a name means.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_hpo.forecast.calendar import DAY, is_holiday, weekend
from bandit_hpo.forecast.timeline import Floats, Rows, Timeline

# A week of lags, and the day that gives the oldest of them its anchor.
HISTORY_DAYS = 8
# Inputs that hold all day and are never twice the same: a network can memorise a day by them.
DAY_FINGERPRINTS = ("anchor", "season")

Columns = Iterator[tuple[str, NDArray[np.floating | np.integer | np.bool_]]]


@dataclass(frozen=True, eq=False)
class Examples:
    """Intervals as the models see them. `load` is NaN where it is not known."""

    inputs: pd.DataFrame
    slots: Rows
    hours: Floats
    anchor: Floats
    load: Floats
    load_scale: float
    n_days: int

    @property
    def change(self) -> Floats:
        """What the models learn to predict."""
        return np.arcsinh(self.load / self.load_scale) - self.anchor

    def to_load(self, change: Floats) -> Floats:
        """The load that a predicted change stands for."""
        return np.sinh(self.anchor + change) * self.load_scale


def typical_spread(load: Floats) -> float:
    """The scale of the level: about one standard deviation, but blind to spikes and never zero."""
    low, high = np.quantile(load, [0.1, 0.9])
    return float((high - low) / 2.5 or np.abs(load).mean() or 1.0)


def bridge_short_gaps(temperature: pd.Series, timeline: Timeline) -> Floats:
    """Temperature, interpolated up to three hours from a reading."""
    return temperature.interpolate(limit=timeline.steps(3), limit_direction="both").to_numpy()


def build_examples(
    frame: pd.DataFrame, timeline: Timeline, rows: Rows, *, load_scale: float, country: str | None
) -> Examples:
    """Describe `rows` of `frame`. Of its columns, only `load` and `temperature` are read."""
    load = frame["load"].to_numpy()
    level = timeline.trailing_mean(timeline.fill_gaps(np.arcsinh(load / load_scale)), hours=0.25)
    groups = [_past_load(level, timeline, rows), _clock(timeline, rows), _days(timeline, rows, country)]
    if "temperature" in frame:
        temperature = timeline.fill_gaps(bridge_short_gaps(frame["temperature"], timeline))
        groups.append(_weather(temperature, timeline, rows))
    return Examples(
        inputs=pd.DataFrame({name: values.astype(np.float32) for group in groups for name, values in group}),
        slots=timeline.slots[rows],
        hours=timeline.hours[rows],
        anchor=level[timeline.last_known[rows]],
        load=load[rows],
        load_scale=load_scale,
        n_days=timeline.dates[rows].nunique(),
    )


def input_scaling(inputs: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """The centre and gain that standardise each column.

    A rare flag is not blown up to unit variance, and a column that never varied is switched off, since
    nothing was learnt about it.
    """
    is_flag = np.isin(inputs, [-1, 0, 1]).all(axis=0)
    spread = np.where(is_flag, 0.5, inputs.std(axis=0, dtype=np.float64))
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=np.ptp(inputs, axis=0) > 1e-6)
    return inputs.mean(axis=0, dtype=np.float64), gain


def _past_load(level: Floats, timeline: Timeline, rows: Rows) -> Columns:
    last_known = timeline.last_known[rows]

    def known(wanted: Rows) -> Floats:
        # Every lag passes through here, so none can reach beyond the issue time.
        return level[np.clip(wanted, 0, last_known)]

    anchor = known(last_known)
    yield "anchor", anchor
    for hours in (0.5, 1, 2, 3, 6, 12):
        yield f"anchor_vs_{hours}h_before", anchor - known(last_known - max(timeline.steps(hours), 1))
    for days in (1, 7):
        yield f"anchor_vs_mean_{days}d", anchor - timeline.trailing_mean(level, 24 * days)[last_known]
    for days in range(1, 8):
        then = timeline.days_before(rows, days)
        anchor_then = known(timeline.days_before(last_known, days))
        yield f"change_{days}d_before", known(then) - anchor_then
        if days in (1, 2, 7):
            yield f"anchor_vs_{days}d_before", anchor - anchor_then
        if days in (1, 7):
            yield f"ramp_in_{days}d_before", known(then) - known(then - timeline.steps(1))
            yield f"ramp_out_{days}d_before", known(then + timeline.steps(1)) - known(then)


def _weather(temperature: Floats, timeline: Timeline, rows: Rows) -> Columns:
    """Temperature is known ahead, but only to the end of the day that is forecast."""
    last_known, day_ends = timeline.last_known[rows], timeline.day_ends[rows]
    means = {hours: timeline.trailing_mean(temperature, hours) for hours in (3, 6, 12, 24, 48, 96)}
    by_day = pd.Series(temperature).groupby(timeline.dates)
    low, mean, high = (by_day.transform(statistic).to_numpy() for statistic in ("min", "mean", "max"))

    def shifted(start: Rows, hours: int) -> Floats:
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
    yield "weather_range_1d_before", (high - low)[last_known]
    for hours in (-6, -3, -2, -1, 1, 2, 4):
        yield f"weather_now{hours:+}h", shifted(rows, hours) - temperature[rows]
    for hours in range(-18, 25, 3):
        day_mean = mean[rows if hours > 0 else last_known]
        yield f"weather_issue{hours:+}h", shifted(last_known, hours) - day_mean
    for days in (1, 2, 7):
        then, issue_then = timeline.days_before(rows, days), timeline.days_before(last_known, days)
        for hours in (3, 24):
            yield f"weather_{hours}h_vs_{days}d_before", means[hours][rows] - means[hours][then]
        yield f"weather_at_issue_vs_{days}d_before", means[3][last_known] - means[3][issue_then]


def _clock(timeline: Timeline, rows: Rows) -> Columns:
    hours, offsets = timeline.hours[rows], timeline.utc_offsets
    yield from [("hour", hours), ("part_of_hour", hours % 1), ("utc_offset", offsets[rows])]
    for days in (1, 7):
        yield f"clock_change_in_{days}d", offsets[rows] - offsets[timeline.days_before(rows, days)]
    year = timeline.dates[rows].day_of_year.to_numpy() / 365.25
    for name, turns, n_harmonics in (("day", hours / 24, 4), ("season", year, 3)):
        for harmonic in range(1, n_harmonics + 1):
            yield f"{name}_sin_{harmonic}", np.sin(2 * np.pi * harmonic * turns)
            yield f"{name}_cos_{harmonic}", np.cos(2 * np.pi * harmonic * turns)


def _days(timeline: Timeline, rows: Rows, country: str | None) -> Columns:
    day_numbers, unique = timeline.dates[rows].factorize()
    dates = pd.DatetimeIndex(unique)
    # A holiday passes for a Sunday, which serves even if training has met no holiday yet.
    acts_like = np.where(is_holiday(dates, country), max(weekend(country)), dates.day_of_week)
    for weekday in range(7):
        yield f"weekday_{weekday}", (acts_like == weekday)[day_numbers]
    yield "holiday_tomorrow", is_holiday(dates + DAY, country)[day_numbers]
    # A lag misleads unless the model knows what kind of day it comes from.
    for days in (0, 1, 2, 7):
        for name, flags in _kinds_of_day(dates - days * DAY, country):
            yield f"{name}_{days}d_before", flags[day_numbers]


def _kinds_of_day(dates: pd.DatetimeIndex, country: str | None) -> Columns:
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
