"""Whether new data is fit for a stored model: nothing missing, and the same units as in training."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from bandit_hpo.data import LoadSeries
from bandit_hpo.data.calendar import DAY, HOUR, local_dates
from bandit_hpo.data.messages import counted, quoted
from bandit_hpo.forecast.examples import Record
from bandit_hpo.forecast.task import Task
from bandit_hpo.forecast.timeline import Rows

# Meters report late. Load that ends this near an issue time is taken to be meant for it.
LONGEST_DELAY = 6 * HOUR
# Beyond the range of training by this factor, or by this many degrees, is another unit.
LOAD_FACTOR, DEGREES = 10, 25


def latest_day(series: LoadSeries, task: Task) -> pd.Timestamp:
    """The first date of the latest forecast whose issue time the load reaches."""
    read = series.frame["load"].dropna().index
    if read.empty:
        raise ValueError("the series has no load; give the readings up to the issue time")
    wall_clock = (read[-1] + task.step).tz_convert(task.tz).tz_localize(None)
    return (wall_clock + LONGEST_DELAY + task.notices[0]).normalize()


def check_inputs(
    series: LoadSeries, task: Task, first: pd.Timestamp, on_note: Callable[[str], None]
) -> Record:
    """The record of a `series` that ends with the horizon from `first`, if that can be forecast."""
    last, issue = first + (task.horizon - 1) * DAY, first - task.notices[0]
    start, eve = last - task.history_days * DAY, (issue - task.step).normalize()
    with_load = local_dates(pd.DatetimeIndex(series.frame["load"].dropna().index), task.tz)
    if not with_load.isin([eve, (issue - LONGEST_DELAY).normalize()]).any() or with_load[0] > start:
        raise ValueError(
            f"day={first.date()} lacks its history; give load from {start.date()} to {eve.date()}"
        )

    record = Record(series, task)
    dates = record.timeline.dates
    last_known = record.timeline.last_ended(np.array([len(dates) - 1]), task.notices[-1])[0]
    history, to_come = np.flatnonzero(dates[: last_known + 1] >= start), np.arange(last_known + 1, len(dates))
    lacking = []
    for name in task.columns[1:]:
        missing, label = np.isnan(record.covariate(name)), name if name == "temperature" else quoted(name)
        if missing[history].mean() > 0.5 or missing[history[-record.timeline.steps(24) :]].all():
            lacking.append(f"{label} from {start.date()} to {eve.date()}")
        if name in task.known_ahead and len(gaps := to_come[missing[to_come]]):
            since = record.timeline.times[gaps[0]].tz_convert(task.tz)
            lacking.append(f"{label} from {since:%Y-%m-%d %H:%M} to the end of {last.date()}")
    if np.isnan(record.load[history]).mean() > 0.5:
        lacking.append(f"load on most of {start.date()} to {eve.date()}, for gaps or a stuck meter")
    if lacking:
        raise ValueError(
            f"day={first.date()} lacks {', and '.join(lacking)}; give readings of the past beside the load, "
            "and forecasts of what is to come as weather="
        )

    if faults := int(record.is_fault[history].sum()):
        on_note(f"Passed over {counted(faults, 'recent reading')} as spikes or a stuck meter.")
    if late := int(np.isfinite(record.load[history])[::-1].argmax()):
        on_note(
            f"The load of the last {counted(late, 'interval')} before the issue at {issue:%Y-%m-%d %H:%M} "
            "is estimated from earlier days. The error may be larger than the bands show."
        )
    return record


def value_ranges(record: Record, rows: Rows) -> dict[str, tuple[float, float]]:
    """The least and greatest daily mean, within `rows`, of the size of the load and of the temperature."""
    return {
        str(name): (float(means.min()), float(means.max()))
        for name, means in _daily_means(record, rows).items()
    }


def check_units(
    record: Record, rows: Rows, until: pd.Timestamp, ranges: Mapping[str, tuple[float, float]]
) -> None:
    """Refuse `rows` if their temperature, or their load before the date `until`, is far from `ranges`."""
    means = _daily_means(record, rows)
    for name, (low, high) in ranges.items():
        if name == "load":
            values = pd.Series(means[name][: until - DAY].median())
            wrong = values[(values < low / LOAD_FACTOR) | ((values > high * LOAD_FACTOR) & (high > 0))]
        else:
            wrong = means[name][(means[name] < low - DEGREES) | (means[name] > high + DEGREES)]
        if len(wrong):
            raise ValueError(
                f"the {name} averages {wrong.iloc[0]:.4g} over a day, against {low:.4g} to {high:.4g} in "
                "training; give it in the same unit, and for the same place"
            )


def _daily_means(record: Record, rows: Rows) -> pd.DataFrame:
    table = record.frame.filter(["temperature"]).assign(load=np.abs(record.load))
    return table.iloc[rows].groupby(record.timeline.dates[rows]).mean()
