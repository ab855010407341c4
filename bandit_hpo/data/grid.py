"""Put timed readings on a regular grid."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bandit_hpo.data.messages import counted, minutes

MAX_INTERVALS = 20_000_000  # 38 years of minutes

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_STRAY_SHARE = 0.01  # with more readings than this between grid points, the step itself is in doubt
_FEW_READINGS = 8
_STEADY_RUN = 24  # this many equal spacings in a row are a step, not a run of gaps

Locate = Callable[[int], str]
"""Says where the row at a position came from, such as "line 12"."""


def usual_step(moments: np.ndarray, read: np.ndarray) -> pd.Timedelta:
    """The commonest spacing of datetime64[s] `moments`, to the minute.

    Some files have a row for each quarter-hour and fill every other one, so only the rows that are `read`
    count, unless they are too few to tell such a pattern from gaps.
    """
    for chosen in (moments[read], moments):
        spacings = np.diff(np.sort(chosen.astype(np.int64), kind="stable"))
        spacings = spacings[spacings > 0]
        if not len(spacings):
            raise ValueError("there are readings at fewer than two times; give more rows")
        if len(spacings) >= _FEW_READINGS:
            break
    return pd.Timedelta(minutes=_commonest(np.round(spacings / _MINUTE)))


def merge_repeats(values: pd.DataFrame, key: str | None, locate: Locate, notes: list[str]) -> pd.DataFrame:
    """One row for each time that indexes `values`, in order.

    Rows at one time must agree on `key`, or on every column if that is None.
    """
    shared = values.index.duplicated(keep=False)
    if not shared.any():
        return values.sort_index()
    by_time = values[shared].groupby(level=0)
    keys = list(values.columns) if key is None else [key]
    clashes = by_time[keys].max() > by_time[keys].min()
    if clashes.any(axis=None):
        when, which = np.argwhere(clashes)[0]
        moment, key = clashes.index[when], keys[which]
        rows = np.flatnonzero((values.index == moment) & values[key].notna())
        readings = values[key].to_numpy()[rows]
        other = int(np.argmax(readings != readings[0]))
        raise ValueError(
            f"{moment:%Y-%m-%d %H:%M} UTC has two values of {key}, {readings[0]:.10g} "
            f"({locate(rows[0])}) and {readings[other]:.10g} ({locate(rows[other])}); "
            "remove one, or if the clocks went back then, pass the file's time zone as tz='Area/City'"
        )
    notes.append(f"Dropped {counted(shared.sum() - by_time.ngroups, 'row')} that repeat another.")
    return pd.concat([values[~shared], by_time.first()]).sort_index()


def as_given(values: pd.DataFrame, locate: Locate, notes: list[str]) -> pd.DataFrame:
    """The rows in the order of time, once each, with no grid to fill."""
    times = pd.DatetimeIndex(values.index).round("min").tz_localize("UTC").as_unit("us")
    return merge_repeats(values.set_axis(times.rename("time")), None, locate, notes)


def on_grid(
    values: pd.DataFrame, key: str | None, locate: Locate, notes: list[str]
) -> tuple[pd.DataFrame, pd.Timedelta]:
    """`values`, indexed by time, at a regular step from the first reading of `key` to the last.

    Where `key` is None, every column holds readings.
    """
    moments = values.index.to_numpy(dtype="datetime64[s]")
    seconds = moments.astype(np.int64)
    read = (values if key is None else values[[key]]).notna().any(axis=1).to_numpy()
    step = usual_step(moments, read)
    size = int(step.total_seconds())
    if size == 0 or _HOUR % size:
        apart = f"{minutes(step)} apart" if size else "less than a minute apart"
        raise ValueError(
            f"the readings are {apart}; give a step from 1 minute to 1 hour that divides the hour"
        )
    _check_spacing(seconds, read, size, locate)

    phase = _commonest(np.round(seconds[read] / _MINUTE) * _MINUTE % size)
    nearest = (seconds - phase + size // 2) // size * size + phase
    drift = np.abs(seconds - nearest)
    # A logger's stamps wander by seconds; but beside an exact stamp, a near one is an extra reading.
    fits = drift <= size // 10
    if (wandering := fits & (drift > 0)).any():
        fits[wandering] = ~np.isin(nearest[wandering], nearest[(drift == 0) & read])
        if moved := int((fits & wandering).sum()):
            notes.append(f"Moved {counted(moved, 'stamp')} to the nearest step.")
    if len(strays := np.flatnonzero(read & ~fits)):
        if len(strays) > max(1, _STRAY_SHARE * read.sum()):
            raise ValueError(
                f"{len(strays):,} readings, from {locate(strays[0])}, fall between the steps of "
                f"{minutes(step)}; split the file where its step changes, or resample it"
            )
        notes.append(f"Dropped {counted(len(strays), 'reading')} between steps, from {locate(strays[0])}.")

    start, end = nearest[read & fits].min(), nearest[read & fits].max()
    kept = np.flatnonzero(fits & (nearest >= start) & (nearest <= end))
    if empty := len(values) - len(kept) - len(strays):
        lacking = key or "reading"
        notes.append(f"Dropped {counted(empty, 'row')} with no {lacking}, between steps or at either end.")
    snapped = values.iloc[kept].set_axis(pd.DatetimeIndex(nearest[kept].astype("datetime64[s]")))
    merged = merge_repeats(snapped, key, lambda position: locate(kept[position]), notes)
    grid = pd.date_range(merged.index[0], merged.index[-1], freq=step, unit="s")
    utc = pd.date_range(grid[0], periods=len(grid), freq=step, tz="UTC", name="time", unit="us")
    return merged.reindex(grid).set_axis(utc), step


def _commonest(numbers: np.ndarray) -> int:
    return int(pd.Series(numbers).mode().iloc[0])


def _check_spacing(seconds: np.ndarray, read: np.ndarray, size: int, locate: Locate) -> None:
    """Refuse a mistyped year, a grid too large to build, and a stretch at a longer step."""
    order = np.flatnonzero(read)[np.argsort(seconds[read], kind="stable")]
    ordered = seconds[order]
    spacings = np.diff(ordered)
    widest = int(spacings.argmax())
    before, after = ordered[widest] - ordered[0], ordered[-1] - ordered[widest + 1]
    too_long = (ordered[-1] - ordered[0]) // size >= MAX_INTERVALS
    if spacings[widest] > 366 * _DAY and (too_long or min(before, after) < _DAY):
        stray = order[widest if before < after else widest + 1]
        raise ValueError(
            f"{np.datetime64(int(seconds[stray]), 's').astype('datetime64[D]')} ({locate(stray)}) is "
            f"{spacings[widest] // _DAY:,} days from the other readings; correct its year, or remove it"
        )
    if too_long:
        raise ValueError(f"the readings span more than {MAX_INTERVALS:,} intervals; give fewer years")

    order, spacings = order[:-1][spacings > 0], spacings[spacings > 0]
    run_starts = np.flatnonzero(np.diff(spacings, prepend=0))
    steady = run_starts[np.diff(run_starts, append=len(spacings)) >= _STEADY_RUN]
    if len(longer := steady[(spacings[steady] >= 1.5 * size) & (spacings[steady] <= _HOUR)]):
        raise ValueError(
            f"the step is {size // _MINUTE} min, but {spacings[longer[0]] // _MINUTE} min from "
            f"{locate(order[longer[0]])}; split the data where its step changes, or resample it"
        )
