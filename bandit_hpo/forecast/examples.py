"""A series as the models see it.

An *example* is one interval, as at one issue time. A *day* is the examples of one date and one issue.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandit_hpo.arrays import Array
from bandit_hpo.data import LoadSeries
from bandit_hpo.data.calendar import DAY, HOUR, is_holiday, weekend
from bandit_hpo.forecast import features
from bandit_hpo.forecast.features import Origin
from bandit_hpo.forecast.task import Task
from bandit_hpo.forecast.timeline import Rows, Timeline, slots_per_day

Singles = NDArray[np.float32]

PAST_HOURS, DAY_HOURS = 168, 24
# Standardised inputs are cut off here, so that one wild reading cannot outweigh all the others.
INPUT_LIMIT = 10.0
# Beyond this, readings a minute apart add time and memory but no accuracy. The test is never thinned.
MAX_EXAMPLES = 100_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples:
    """Arrays with a row for each example, but for `past` and `ahead`, which have one for each day.

    Attributes:
        rows: The example's row of the series.
        leads: Its day of the horizon, from 0.
        days: Its row of `past` and `ahead`. The examples of a day lie together.
        positions: Its hour of `ahead`.
        load: NaN where it is not known, or is a fault.
        has_been_negative: Whether load below zero had been read by the issue time.
    """

    task: Task
    inputs: pd.DataFrame
    past: Singles
    ahead: Singles
    rows: Rows
    leads: Rows
    days: Rows
    positions: Rows
    dates: NDArray[np.datetime64]
    slots: Rows
    hours: Array
    anchor: Array
    load: Array
    has_been_negative: NDArray[np.bool_]

    @property
    def n_slots(self) -> int:
        return slots_per_day(self.task.step)

    @property
    def change(self) -> Array:
        """What the models learn to predict."""
        return self.task.level(self.load) - self.anchor

    def to_load(self, change: Array) -> Array:
        """The load that a predicted change stands for."""
        return np.sinh(self.anchor + change) * self.task.load_scale

    def with_inputs(self, names: tuple[str, ...]) -> Self:
        return replace(self, inputs=self.inputs[list(names)])


class Record:
    """The columns of a series that `task` uses, with faults masked."""

    def __init__(self, series: LoadSeries, task: Task) -> None:
        if (series.frame.index.diff()[1:] != series.step).any():
            raise ValueError(f"the series skips or repeats steps of {series.step}; pass it through read_load")
        self.task = task
        self.frame = series.frame.reindex(columns=task.columns).replace([np.inf, -np.inf], np.nan)
        self.timeline = Timeline(pd.DatetimeIndex(self.frame.index), step=task.step, tz=task.tz)
        self.readings: Array = self.frame["load"].to_numpy(dtype=float)
        self.is_fault = np.zeros(len(self.frame), dtype=bool)
        if task.faults:
            self.is_fault = task.faults.find(task.level(self.readings), self.timeline)
        self.load = np.where(self.is_fault, np.nan, self.readings)

    def covariate(self, name: str) -> Array:
        """A column, with NaN where there is no reading near enough."""
        column = self.frame[name]
        return self.timeline.bridge_short_gaps(column) if name in self.task.known_ahead else column.to_numpy()

    def sample(self, rows: Rows) -> Examples:
        """Examples to learn from: those of `rows` that lack nothing, thinned at random to `MAX_EXAMPLES`."""
        columns = [self.load, *map(self.covariate, self.task.columns[1:])]
        whole = rows[np.all([np.isfinite(column[rows]) for column in columns], axis=0)]
        if not len(whole):
            first, last = self.timeline.dates[rows[[0, -1]]].date
            raise ValueError(
                f"from {first} to {last} the meter is stuck, or a covariate is missing; leave those days out"
            )
        rng, horizon = np.random.default_rng(0), self.task.horizon
        return self.examples(
            [np.sort(rng.permutation(whole)[: MAX_EXAMPLES // horizon]) for _ in range(horizon)]
        )

    def examples(self, rows: Rows | list[Rows]) -> Examples:
        """The examples of `rows` at every lead, or of a list of rows for each lead."""
        task, timeline = self.task, self.timeline
        level = timeline.trailing_mean(timeline.fill_gaps(task.level(self.load)), hours=0.25)
        covariates = {name: timeline.fill_gaps(self.covariate(name)) for name in task.columns[1:]}
        by_lead = rows if isinstance(rows, list) else [rows] * task.horizon
        parts: list[dict[str, Any]] = []
        for lead, (chosen, notice) in enumerate(zip(by_lead, task.notices, strict=True)):
            part = self._describe(Origin(timeline, chosen, notice), level, covariates)
            part["days"] += sum(len(earlier["past"]) for earlier in parts)
            parts.append(part | {"leads": np.full(len(chosen), lead)})
        inputs = pd.concat([part.pop("inputs") for part in parts], ignore_index=True)
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Examples(task=task, inputs=inputs, **arrays)

    def _describe(self, origin: Origin, level: Array, covariates: dict[str, Array]) -> dict[str, Any]:
        task, timeline, rows = self.task, self.timeline, origin.rows
        groups = [
            features.past_load(origin, level),
            features.clock(origin),
            features.kinds_of_day(origin, task.country, task.holidays),
        ]
        for name, values in covariates.items():
            if name in task.past_only:
                groups.append(features.past_only(origin, name, values))
            elif name == "temperature":
                groups.append(features.weather(origin, values))
            else:
                groups.append(features.known_ahead(origin, name, values))
        day_ends, days = np.unique(timeline.day_ends[rows], return_inverse=True)
        past, ahead = self._sequences(Origin(timeline, day_ends, origin.notice), level, covariates)
        hours_left = (timeline.day_ends[rows] - rows) // (HOUR // task.step)
        return {
            "inputs": pd.DataFrame({name: values.astype(np.float32) for g in groups for name, values in g}),
            "past": past,
            "ahead": ahead,
            "rows": rows,
            "days": days,
            "positions": np.maximum(DAY_HOURS - 1 - hours_left, 0),
            "dates": timeline.dates[rows].to_numpy(),
            "slots": timeline.slots[rows],
            "hours": timeline.hours[rows],
            "anchor": level[origin.last_known],
            "load": self.load[rows],
            "has_been_negative": np.fmin.accumulate(self.load)[origin.last_known] < 0,
        }

    def _sequences(self, day: Origin, level: Array, covariates: dict[str, Array]) -> tuple[Singles, Singles]:
        """Hourly means for the week before the issue time, and for the day that ends with each row."""
        timeline, country = self.timeline, self.task.country

        def hours_to(ends: Rows, n_hours: int) -> Rows:
            return np.maximum(ends - timeline.steps(1) * np.arange(n_hours)[::-1, None], 0)

        before, during = hours_to(day.last_known, PAST_HOURS), hours_to(day.rows, DAY_HOURS)
        dates = pd.date_range(timeline.dates[0], timeline.dates[-1])
        is_off = is_holiday(dates, country) | dates.day_of_week.isin(weekend(country))
        day_off = is_off[(timeline.dates - dates[0]) // DAY].astype(float)
        load = timeline.trailing_mean(level, 1)
        hourly = {name: timeline.trailing_mean(values, 1) for name, values in covariates.items()}
        past = [load[before] - level[day.last_known], day_off[before], *(v[before] for v in hourly.values())]
        ahead = [
            day.known(load, timeline.days_before(during, lag))
            - level[timeline.days_before(day.last_known, lag)]
            for lag in day.lags(1, 7).values()
        ]
        ahead += [day_off[during], *(hourly[name][during] for name in self.task.known_ahead)]
        return np.array(past, dtype=np.float32).T, np.array(ahead, dtype=np.float32).T


def input_scaling(inputs: Singles) -> tuple[Array, Array]:
    """The centre and gain that standardise each column, which is the last axis.

    What is mostly zero is not blown up to unit variance, and a column that never varied is switched off,
    since nothing was learnt about it.
    """
    inputs = inputs.reshape(-1, inputs.shape[-1])
    is_flag = ((inputs == 0) | (np.abs(inputs) == 1)).all(axis=0)
    span, is_rare = np.ptp(inputs, axis=0), (inputs == 0).mean(axis=0) > 0.9
    spread = np.select([is_flag, is_rare], [0.5, span / 3], inputs.std(axis=0, dtype=np.float64))
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=span > 1e-6)
    return inputs.mean(axis=0, dtype=np.float64), gain
