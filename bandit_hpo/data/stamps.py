"""Read each row's time as the file writes it, and set aside the rows that are not readings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from bandit_hpo.data import names
from bandit_hpo.data.cells import as_text, matches
from bandit_hpo.data.conventions import Conventions, Label
from bandit_hpo.data.dates import read_dates
from bandit_hpo.data.header import Table
from bandit_hpo.data.messages import counted, first_cell, place, quoted
from bandit_hpo.data.numbers import NUMBER_SHAPE, as_counts
from bandit_hpo.data.time_columns import Kind
from bandit_hpo.data.times import read_times, split_stamps

_DAY_SECONDS = 86_400
_PERIODS_A_DAY = (24, 48, 96, 144, 288, 1440)
_UNIX_ZERO = np.datetime64(0, "s")
_SERIAL_DAY_OF_1970 = 25_569
_EUROPEAN_ZONES = ("CET", "EET", "WET")  # Europe's grid operators publish every country in these
_TOTAL = r".*(total|sum|somme|gesamt|average|mean|moyenne|minimum|maximum).*"


@dataclass(frozen=True)
class Stamps:
    """Times before a zone is applied.

    Attributes:
        rows: Indexed like the table. `wall` is the clock's reading, `offset` the seconds east of UTC (NaN
            if not stated), and `suffix` a mark such as "CEST" or "DST".
        label: Which end of its interval a stamp marks, where the file says.
        settled: The cells themselves fix `label`, as intervals and numbered periods do.
        period: The length of a period, if the file numbers them within each day. `day` is then the
            date, and `wall` that many periods after it.
        zone: The zone that the header names.
        dayfirst: The order of day and month, if it mattered.
    """

    rows: pd.DataFrame
    label: Label | None = None
    settled: bool = False
    period: pd.Timedelta | None = None
    zone: str | None = None
    dayfirst: bool | None = None

    def only(self, keep: np.ndarray) -> "Stamps":
        return self if keep.all() else replace(self, rows=self.rows[keep])


def read_stamps(table: Table, columns: dict[Kind, str], conventions: Conventions, notes: list[str]) -> Stamps:
    """The stamps of the rows that have one. Footers, totals and repeated headers are left out."""
    cells = table.cells
    stamps = _read(cells, columns, conventions.dayfirst)
    said = set().union(*map(names.words, columns.values()))
    if stamps.label is None and bool(said & names.END) != bool(said & names.START):
        stamps = replace(stamps, label="end" if said & names.END else "start")
    # The user's clock overrules what a load file says of itself. It was not meant for the weather's.
    if stamps.rows["offset"].isna().all() and (conventions.clock is None or conventions.instants):
        offsets = [*map(names.stated_offset, columns.values()), table.offset]
        if (offset := next((each for each in offsets if each is not None), None)) is not None:
            stamps = replace(stamps, rows=stamps.rows.assign(offset=float(offset)))
            notes.append(f"Read the stamps as UTC{offset / 3600:+g}, as the file says.")
        stamps = replace(stamps, zone=next((z for z in _EUROPEAN_ZONES if z.lower() in said), None))
    timed = stamps.rows["wall"].notna().to_numpy()
    if not timed.all():
        _check_untimed(cells, list(columns.values()), timed)
        skipped = cells.index[~timed]
        notes.append(f"Skipped {counted(len(skipped), 'row')} without a time, from {place(skipped)}.")
    return stamps.only(timed)


def _read(cells: pd.DataFrame, columns: dict[Kind, str], dayfirst: bool | None) -> Stamps:
    part = {kind: cells[name] for kind, name in columns.items()}
    if Kind.UNIX in part:
        seconds = as_counts(as_text(part[Kind.UNIX]))
        seconds = seconds / 1000 ** round(np.log10(np.nanmedian(seconds) / 1e9) / 3)
        return Stamps(_rows(cells.index, _UNIX_ZERO, seconds, offset=0))
    if Kind.SERIAL in part:
        return Stamps(_rows(cells.index, _UNIX_ZERO, _serial_seconds(part[Kind.SERIAL])))
    if Kind.STAMP in part and is_datetime64_any_dtype(part[Kind.STAMP]):
        moments = pd.DatetimeIndex(part[Kind.STAMP])
        wall = (moments.tz_convert(None) if moments.tz else moments).round("s").as_unit("s").to_numpy()
        return Stamps(_rows(cells.index, wall, np.zeros(len(wall)), offset=0 if moments.tz else np.nan))
    if Kind.STAMP in part:
        dates, times = split_stamps(part[Kind.STAMP])
        days, dayfirst = read_dates(dates, dayfirst=dayfirst)
        # Spreadsheets and R leave the time out at midnight.
        return replace(_with_times(days, times.mask(times == "", "00:00")), dayfirst=dayfirst)
    if Kind.SERIAL_DATE in part:
        return _on_days(_after(_UNIX_ZERO, _serial_seconds(part[Kind.SERIAL_DATE])), part, cells.index)
    days, dayfirst = read_dates(_date_text(part), dayfirst=dayfirst)
    return replace(_on_days(days, part, cells.index), dayfirst=dayfirst)


def _on_days(days: np.ndarray, part: dict[Kind, pd.Series], index: pd.Index) -> Stamps:
    if Kind.CLOCK in part:
        return _with_times(days, split_stamps(as_text(part[Kind.CLOCK]))[1])
    if Kind.PERIOD in part and Kind.MINUTE in part:
        return _with_times(days, as_text(part[Kind.PERIOD]) + ":" + as_text(part[Kind.MINUTE]).str.zfill(2))
    if Kind.PERIOD in part:
        return _with_periods(days, as_text(part[Kind.PERIOD]))
    return Stamps(_rows(index, days, np.zeros(len(days))))


def _serial_seconds(cells: pd.Series) -> np.ndarray:
    return np.asarray((as_counts(as_text(cells)) - _SERIAL_DAY_OF_1970) * _DAY_SECONDS)


def _after(days: np.ndarray | np.datetime64, seconds: np.ndarray) -> np.ndarray:
    """NaT where `seconds` is NaN, or too large to be meant."""
    elapsed = np.where(np.abs(seconds) < 2**32, seconds, np.nan).round().astype("timedelta64[s]")
    return np.asarray(days + elapsed)


def _rows(
    index: pd.Index,
    days: np.ndarray | np.datetime64,
    seconds: np.ndarray,
    *,
    offset: np.ndarray | float = np.nan,
    suffix: pd.api.extensions.ExtensionArray | None = None,
) -> pd.DataFrame:
    if suffix is None:
        suffix = pd.Categorical([""]).take(np.zeros(len(index), dtype=int))
    return pd.DataFrame({"wall": _after(days, seconds), "offset": offset, "suffix": suffix}, index=index)


def _date_text(part: dict[Kind, pd.Series]) -> pd.Series:
    if Kind.DATE not in part:
        year, month, day = (as_text(part[kind]) for kind in (Kind.YEAR, Kind.MONTH, Kind.DAY))
        return year + "-" + month + "-" + day
    dates = as_text(part[Kind.DATE])
    if len(part) > 1 and 2 * (dates == "").sum() > len(dates):  # written once, beside the day's first row
        dates = dates.mask(dates == "").ffill().fillna("")
    return split_stamps(dates)[0]


def _with_times(days: np.ndarray, cells: pd.Series) -> Stamps:
    times = read_times(cells)
    rows = _rows(cells.index, days, times.seconds, offset=times.offset, suffix=times.suffix)
    if times.intervals:
        return Stamps(rows, "start", settled=True)
    return Stamps(rows, "end" if times.ends_at_24 else None)


def _with_periods(days: np.ndarray, cells: pd.Series) -> Stamps:
    found = cells.str.replace(r"(?i) ?(DST|[ABX*])$", "", regex=True)  # marks on the repeated hour
    numbers = np.where(np.isnat(days), np.nan, as_counts(found))
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return Stamps(_rows(cells.index, days, numbers))
    if 2300 <= known.max() <= 2400 and (known % 100 < 60).all():  # 1330 for 13:30
        padded = found.str.zfill(4)
        return _with_times(days, padded.str.slice(0, 2) + ":" + padded.str.slice(2))
    from_one = bool(known.min() > 0)
    count = np.median(pd.Series(numbers).groupby(days).max().dropna().nlargest(5)) + (not from_one)
    if names.words(str(cells.name)) & names.HOUR and count <= 25:
        per_day = 24
    elif fitting := [n for n in _PERIODS_A_DAY if abs(count - n) <= n / 24 or n == known.max()]:
        per_day = fitting[0]
    else:
        raise ValueError(
            f"column {quoted(cells.name)} counts to {known.max():g}, which does not show how long a period "
            "is; give whole days, or a column with the time of day"
        )
    length = _DAY_SECONDS // per_day
    rows = _rows(cells.index, days, numbers * length).assign(day=days)
    return Stamps(rows, "end" if from_one else None, settled=from_one, period=pd.Timedelta(seconds=length))


def _check_untimed(cells: pd.DataFrame, time_names: list[str], timed: np.ndarray) -> None:
    """Refuse to skip a row that holds a reading, unless it is plainly a total or a footer."""
    untimed = pd.DataFrame({name: as_text(column[~timed]) for name, column in cells.items()})
    written = untimed[time_names[0]]
    for name in time_names[1:]:
        written = (written + " " + untimed[name]).str.strip()
    has_reading, is_total = np.zeros((2, len(untimed)), dtype=bool)
    for name in untimed.columns:
        column = untimed[name]
        has_reading |= matches(column, NUMBER_SHAPE) & (name not in time_names)
        is_total |= matches(column, _TOTAL) & ~column.isin(as_text(cells[name][timed].head(1))).to_numpy()
    is_footer = (np.flatnonzero(~timed) > np.flatnonzero(timed).max(initial=-1)) & timed.any()
    wrong = has_reading & ~is_total & (~is_footer | matches(written, r"\d.*"))
    if wrong.any() or not timed.any():
        culprits = (written[wrong] if wrong.any() else written).rename(time_names[0])
        raise ValueError(
            f"{first_cell(culprits)}, is not a date and time; write it like 2024-01-31 13:30, or remove it"
        )
