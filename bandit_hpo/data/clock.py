"""Turn stamps into the UTC starts of their intervals, through clock changes and end-of-interval labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_hpo.data.clock_changes import keeps_utc, later_of_repeats
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.grid import usual_step
from bandit_hpo.data.messages import counted, place
from bandit_hpo.data.stamps import Stamps
from bandit_hpo.data.zones import both_instants, day_starts, named_offsets

_HOUR, _DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")
_REPEAT_MARKS = ("DST", "B", "*")


def interval_starts(
    stamps: Stamps, readings: np.ndarray, conventions: Conventions, notes: list[str]
) -> tuple[np.ndarray, Conventions]:
    """The start of each row's interval in UTC, and the options that give it without the file's evidence.

    Starts are datetime64[s], and NaT for a row that only pads a day. `readings` has a value for each row,
    NaN where it has none.
    """
    if stamps.settled and stamps.period is None and conventions.label == "end":
        raise ValueError("each stamp gives both ends of its interval, so label='end' is wrong; leave it out")
    label = stamps.label if stamps.settled else conventions.label or stamps.label
    rows, zone = stamps.rows, (conventions.tz and stamps.zone) or conventions.clock or conventions.tz
    wall, offset = rows["wall"].to_numpy(), _stated_offsets(rows, zone)
    read, stated = ~np.isnan(readings), ~np.isnan(offset)
    step = pd.Timedelta(stamps.period or conventions.step or usual_step(wall, read)).as_unit("s").to_numpy()
    shift = step if label == "end" else 0 * step
    if label == "end" and stamps.period is None:
        notes.append("Read each stamp as the end of its interval.")

    known = wall - offset.astype("timedelta64[s]")
    if stated.all():
        return np.asarray(known - shift), replace(conventions, clock=None)
    if zone is None:
        raise ValueError(
            f"{_stamp(rows[~stated])} has no UTC offset; pass the file's time zone, such as "
            "tz='Europe/Paris' or tz='UTC'"
        )
    if stamps.period is not None and (starts := _counted_periods(rows, shift, zone)) is not None:
        return starts, conventions

    # An interval that ends as the clocks change is labelled by the old clock in some files (its start plus
    # a step) and by the new clock in others. Only the first kind can be told from start labels.
    as_written = both_instants(wall, zone)
    stepped_back = as_written if label == "start" else both_instants(wall - step, zone)
    fit, fit_back = _fit(wall, as_written, read), _fit(wall, stepped_back, read)
    if label is None and fit_back > fit and fit_back >= 0:
        label, shift, conventions = "end", step, replace(conventions, label="end")
        notes.append("Read each stamp as the end of its interval, as the days when clocks change show.")
    if label is None and not conventions.instants:
        # An hourly year of UTC in central Europe runs from 01:00 to 00:00 too, but shows its clock changes.
        begins = as_written[0][wall.argmin()]
        if not (fit > fit_back and begins == begins.astype("datetime64[D]")):
            _check_not_end_labelled(rows, step)
    by_old_clock = label == "end" and fit_back >= fit
    first, last = stepped_back if by_old_clock else (as_written[0] - shift, as_written[1] - shift)

    skipped = np.isnat(first) & ~stated
    if (skipped & read).any():
        if conventions.clock is None and keeps_utc(rows, readings, skipped, zone):
            notes.append(f"Read the stamps as UTC, since they run through the hour that {zone} skips.")
            return np.subtract(wall, shift), replace(conventions, clock="UTC")
        padding = rows.index[skipped & read]
        notes.append(
            f"Dropped {counted(len(padding), 'reading')} in the hour that clocks skip, from {place(padding)}."
        )
    marked = rows["suffix"].isin(_REPEAT_MARKS).to_numpy()
    later = later_of_repeats(wall, readings, (first < last) & ~stated, marked, notes)
    return np.where(stated, known - shift, np.where(later, last, first)), conventions


def _stamp(rows: pd.DataFrame) -> str:
    return f"{rows['wall'].iloc[0]:%Y-%m-%d %H:%M} ({place(rows.index)})"


def _stated_offsets(rows: pd.DataFrame, zone: str | None) -> np.ndarray:
    """Seconds east of UTC from each row's offset or zone abbreviation; NaN where it has neither."""
    offset = rows["offset"].to_numpy(dtype=float, copy=True)
    if 0 < np.isnan(offset).sum() < len(offset):
        raise ValueError(
            f"{_stamp(rows[np.isnan(offset)])} has no UTC offset, but {_stamp(rows[~np.isnan(offset)])} "
            "has one; write all stamps in one way"
        )
    abbreviations = {"GMT": 0.0} | (named_offsets(zone, rows["wall"].iloc[0].year) if zone else {})
    for suffix in rows["suffix"].unique():
        marked = (rows["suffix"] == suffix).to_numpy()
        if suffix in abbreviations:
            offset[marked] = abbreviations[suffix]
        elif zone and suffix not in ("", "A", *_REPEAT_MARKS):
            raise ValueError(
                f"{_stamp(rows[marked])} is marked {suffix!r}, which is not a time of {zone}; "
                "pass the zone that uses it as tz='Area/City'"
            )
    return offset


def _fit(wall: np.ndarray, instants: tuple[np.ndarray, np.ndarray], read: np.ndarray) -> int:
    """How well stamps suit a zone: negative if any fall in a skipped hour, else the repeats it explains."""
    first, last = instants
    skipped = int((np.isnat(first) & read).sum())
    return -skipped if skipped else int(pd.Index(wall[(first < last) & read]).duplicated().sum())


def _check_not_end_labelled(rows: pd.DataFrame, step: np.timedelta64) -> None:
    """Ask about a file that runs from one step past midnight to midnight, as files of end labels do."""
    wall = rows["wall"].to_numpy()
    edges = np.array([wall.min() - step, wall.max()])
    if (edges == edges.astype("datetime64[D]")).all() and step <= _HOUR:
        raise ValueError(
            f"the stamps run from {_stamp(rows[wall == wall.min()])} to a midnight, so they may mark the "
            "ends of their intervals; pass label='end' or label='start'"
        )


def _counted_periods(rows: pd.DataFrame, shift: np.timedelta64, zone: str) -> np.ndarray | None:
    """The starts of periods that count through days of 23 and 25 hours; None if they follow the clock."""
    day = rows["day"].to_numpy()
    begins, elapsed = day_starts(day, zone), rows["wall"].to_numpy() - shift - day
    length = day_starts(day + _DAY, zone) - begins
    beyond = elapsed >= length
    if not (elapsed >= _DAY).any():
        # With no period past 24 hours, a count cannot reach the end of a day on which the clocks change.
        reaches_24 = (length != _DAY) & (elapsed >= _DAY - _HOUR)
        if reaches_24.any() or pd.Index((begins + elapsed)[length > _DAY]).has_duplicates:
            return None
    if beyond.any():
        raise ValueError(
            f"{place(rows.index[beyond])} numbers a period beyond the end of "
            f"{rows['day'][beyond].iloc[0]:%Y-%m-%d}, a day of {length[beyond][0] / _HOUR:g} hours "
            f"in {zone}; correct it, or pass the file's time zone as tz='Area/City'"
        )
    return np.asarray(begins + elapsed)
