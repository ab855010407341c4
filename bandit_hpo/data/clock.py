"""Turn stamps into the UTC starts of their intervals, through clock changes and end-of-interval labels."""

import numpy as np
import pandas as pd

from bandit_hpo.data.clock_changes import fixed_clock, later_of_repeats
from bandit_hpo.data.grid import usual_step
from bandit_hpo.data.messages import counted, place
from bandit_hpo.data.stamps import Label, Stamps
from bandit_hpo.data.zones import both_instants, day_starts, named_offsets

_DAY = np.timedelta64(1, "D")
_REPEAT_MARKS = ("DST", "B", "*")


def interval_starts(
    stamps: Stamps,
    readings: np.ndarray,
    *,
    tz: str | None,
    clock: str | None,
    label: Label | None,
    notes: list[str],
) -> np.ndarray:
    """The start of each row's interval in UTC, as datetime64[s]; NaT for a row that only pads a day.

    `readings` has a value for each row, NaN where it has none. Stamps without an offset are on `clock`,
    or else on the clock of `tz`.
    """
    if stamps.settled and label == "end" and stamps.period is None:
        raise ValueError("each stamp gives both ends of its interval; leave out label='end'")
    label = "start" if stamps.settled else label or stamps.label
    rows, zone = stamps.rows, clock or tz
    wall, offset = rows["wall"].to_numpy(), _stated_offsets(rows, zone)
    read = ~np.isnan(readings)
    stated = ~np.isnan(offset)
    known = wall - offset.astype("timedelta64[s]")
    step = usual_step((known if stated.all() else wall)[read]).as_unit("s").to_numpy()
    if label == "end":
        notes.append("Read each stamp as the end of its interval.")
    if stated.all():
        return np.asarray(known - (step if label == "end" else 0 * step))
    if zone is None:
        raise ValueError(
            f"{_stamp(rows[~stated])} has no UTC offset; pass the file's time zone, such as "
            "tz='Europe/Paris' or tz='UTC'"
        )
    if stamps.period is not None and _periods_are_counted(stamps, zone):
        return np.asarray(_counted_periods(stamps, zone) - (step if label == "end" else 0 * step))

    # An interval that ends as the clocks change is labelled by the old clock in some files (start plus
    # step) and by the new clock in others. Only the first kind can be told from start labels.
    as_written = both_instants(wall, zone)
    stepped_back = both_instants(wall - step, zone) if label != "start" else as_written
    fits_as_written, fits_stepped_back = (
        _fit(wall[read], *(t[read] for t in pair)) for pair in (as_written, stepped_back)
    )
    if label is None and fits_stepped_back > fits_as_written and fits_stepped_back >= 0:
        label = "end"
        notes.append("Read each stamp as the end of its interval, as the days when clocks change show.")
    if label is None:
        _check_not_end_labelled(rows, step, as_written[0])
    shift = step if label == "end" else 0 * step
    by_old_clock = label == "end" and fits_stepped_back >= fits_as_written
    first, last = stepped_back if by_old_clock else (as_written[0] - shift, as_written[1] - shift)

    skipped = np.isnat(first) & ~stated
    if (skipped & read).any():
        if clock is None and fixed_clock(rows, readings, skipped, zone):
            notes.append(f"Read the stamps as UTC, since they run through the hour that {zone} skips.")
            return wall - shift
        padding = rows.index[skipped & read]
        notes.append(
            f"Dropped {counted(len(padding), 'reading')} in the hour that clocks skip, from {place(padding)}."
        )
    repeated = (first < last) & ~stated
    marked = rows["suffix"].isin(_REPEAT_MARKS).to_numpy()
    later = later_of_repeats(wall, readings, repeated, marked, notes)
    return np.where(stated, known - shift, np.where(later, last, first))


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
                "pass the zone that uses it as tz="
            )
    return offset


def _fit(wall: np.ndarray, first: np.ndarray, last: np.ndarray) -> int:
    """How well stamps suit a zone: negative if any fall in a skipped hour, else the repeats it explains."""
    skipped = int(np.isnat(first).sum())
    return -skipped if skipped else int(pd.Index(wall[first < last]).duplicated().sum())


def _check_not_end_labelled(rows: pd.DataFrame, step: np.timedelta64, instants: np.ndarray) -> None:
    """Ask about a file that runs from one step past midnight to midnight, as files of end labels do."""
    wall = rows["wall"].to_numpy()
    edges = np.array([wall.min() - step, wall.max(), instants[wall.argmin()]])
    starts_day, ends_day, starts_utc_day = edges == edges.astype("datetime64[D]")
    if starts_day and ends_day and not starts_utc_day and step < _DAY:
        raise ValueError(
            f"the stamps run from {_stamp(rows[wall == wall.min()])} to a midnight, so they may mark the "
            "ends of their intervals; pass label='end' or label='start'"
        )


def _day_lengths(stamps: Stamps, zone: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each numbered period: when its day begins, how long that day is, and how far into it it starts."""
    day = stamps.rows["day"].to_numpy()
    begins = day_starts(day, zone)
    return begins, day_starts(day + _DAY, zone) - begins, stamps.rows["wall"].to_numpy() - day


def _periods_are_counted(stamps: Stamps, zone: str) -> bool:
    """Whether periods count on through a clock change (to 23 or 25 hours), rather than follow the clock."""
    begins, length, into = _day_lengths(stamps, zone)
    long_day = length > _DAY
    overruns_short_day = ((length < _DAY) & (into >= length)).any()
    repeats_a_number = pd.Index((begins + into)[long_day]).duplicated().any()
    fills_long_day, has_short_day = (into >= _DAY).any(), (length < _DAY).any()
    stops_at_24 = (long_day & (into >= _DAY - np.timedelta64(1, "h"))).any() and not fills_long_day
    if fills_long_day:
        return True
    return not (overruns_short_day or repeats_a_number or (stops_at_24 and not has_short_day))


def _counted_periods(stamps: Stamps, zone: str) -> np.ndarray:
    begins, length, into = _day_lengths(stamps, zone)
    if (beyond := into >= length).any():
        rows = stamps.rows[beyond]
        raise ValueError(
            f"{place(rows.index)} numbers a period beyond the end of {rows['day'].iloc[0]:%Y-%m-%d}, "
            f"a day of {length[beyond][0] / np.timedelta64(1, 'h'):g} hours in {zone}; correct it, or "
            "pass the file's time zone as tz="
        )
    return np.asarray(begins + into)
