"""Read each row's time as the file writes it, and set aside the rows that are not readings."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from bandit_hpo.data import names
from bandit_hpo.data.cells import as_text, matches
from bandit_hpo.data.dates import read_dates
from bandit_hpo.data.messages import counted, first_cell, place, quoted
from bandit_hpo.data.numbers import NUMBER_SHAPE
from bandit_hpo.data.time_columns import Kind
from bandit_hpo.data.times import read_times, split_stamps

Label: TypeAlias = Literal["start", "end"]

DAY_SECONDS = 86_400
_PERIODS_A_DAY = (24, 48, 96, 144, 288, 1440)
_SERIAL_DAY_OF_1970 = 25_569
_TOTAL = r".*(total|sum|somme|gesamt|average|mean|moyenne|minimum|maximum).*"


@dataclass(frozen=True)
class Stamps:
    """Times before a zone is applied.

    Attributes:
        rows: Indexed like the table. `wall` is the clock's reading, `offset` the seconds east of UTC (NaN
            if not stated), and `suffix` a mark such as "CEST" or "DST".
        label: Which end of its interval a stamp marks, where the file says.
        settled: The cells themselves fix `label`, as intervals and numbered periods do.
        period: The length of a period, if the file numbers them within each day. `wall` is then the
            period's start on a day of 24 hours, and `day` the date.
    """

    rows: pd.DataFrame
    label: Label | None = None
    settled: bool = False
    period: pd.Timedelta | None = None

    def only(self, keep: np.ndarray) -> "Stamps":
        return self if keep.all() else replace(self, rows=self.rows[keep])


def read_stamps(
    cells: pd.DataFrame, columns: dict[Kind, str], *, dayfirst: bool | None, notes: list[str]
) -> Stamps:
    """The stamps of the rows that have one. Footers, totals and repeated headers are left out."""
    stamps = _read(cells, columns, dayfirst)
    said = set().union(*map(names.words, columns.values()))
    if stamps.label is None and bool(said & names.END) != bool(said & names.START):
        stamps = replace(stamps, label="end" if said & names.END else "start")
    if any(map(names.says_utc, columns.values())):
        stamps = replace(stamps, rows=stamps.rows.fillna({"offset": 0}))
    timed = stamps.rows["wall"].notna().to_numpy()
    if not timed.all():
        _check_untimed(cells, list(columns.values()), timed)
        skipped = cells.index[~timed]
        notes.append(f"Skipped {counted(len(skipped), 'row')} without a time, from {place(skipped)}.")
    return stamps.only(timed)


def _read(cells: pd.DataFrame, columns: dict[Kind, str], dayfirst: bool | None) -> Stamps:
    part = {kind: cells[name] for kind, name in columns.items()}
    if Kind.UNIX in part:
        seconds = _counts(as_text(part[Kind.UNIX]))
        seconds /= 1000 ** round(np.log10(np.nanmedian(seconds) / 1e9) / 3)
        return Stamps(_rows(cells.index, np.datetime64(0, "s"), seconds, offset=0))
    if Kind.SERIAL in part:
        days = _counts(as_text(part[Kind.SERIAL]).str.replace(",", ".")) - _SERIAL_DAY_OF_1970
        return Stamps(_rows(cells.index, np.datetime64(0, "s"), days * DAY_SECONDS))
    if Kind.STAMP in part and is_datetime64_any_dtype(part[Kind.STAMP]):
        moments = pd.DatetimeIndex(part[Kind.STAMP])
        wall = (moments.tz_convert(None) if moments.tz else moments).round("s").as_unit("s").to_numpy()
        return Stamps(_rows(cells.index, wall, np.zeros(len(wall)), offset=0 if moments.tz else np.nan))
    if Kind.STAMP in part:
        dates, times = split_stamps(part[Kind.STAMP])
        # Spreadsheets and R leave the time out at midnight.
        return _with_times(read_dates(dates, dayfirst=dayfirst), times.mask(times == "", "00:00"))

    days = read_dates(_date_text(part), dayfirst=dayfirst)
    if Kind.CLOCK in part:
        return _with_times(days, split_stamps(as_text(part[Kind.CLOCK]))[1])
    if Kind.PERIOD in part and Kind.MINUTE in part:
        return _with_times(days, as_text(part[Kind.PERIOD]) + ":" + as_text(part[Kind.MINUTE]).str.zfill(2))
    if Kind.PERIOD in part:
        return _with_periods(days, as_text(part[Kind.PERIOD]))
    return Stamps(_rows(cells.index, days, np.zeros(len(days))))


def _counts(cells: pd.Series) -> np.ndarray:
    return np.array(pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan))


def _rows(
    index: pd.Index,
    days: np.ndarray | np.datetime64,
    seconds: np.ndarray,
    *,
    offset: np.ndarray | float = np.nan,
    suffix: pd.api.extensions.ExtensionArray | None = None,
) -> pd.DataFrame:
    elapsed = np.where(np.abs(seconds) < 2**32, seconds, np.nan).round().astype("timedelta64[s]")
    if suffix is None:
        suffix = pd.Categorical([""]).take(np.zeros(len(index), dtype=int))
    return pd.DataFrame({"wall": days + elapsed, "offset": offset, "suffix": suffix}, index=index)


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
    ends_at_24 = (times.seconds == DAY_SECONDS).any() and not (times.seconds == 0).any()
    return Stamps(rows, "end" if ends_at_24 else None)


def _with_periods(days: np.ndarray, cells: pd.Series) -> Stamps:
    found = cells.str.replace(r"(?i) ?(DST|[ABX*])$", "", regex=True)  # marks on the repeated hour
    numbers = np.where(np.isnat(days), np.nan, _counts(found))
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return Stamps(_rows(cells.index, days, numbers))
    if 2300 <= known.max() <= 2400 and (known % 100 < 60).all():  # 1330 for 13:30
        padded = found.str.zfill(4)
        return _with_times(days, padded.str.slice(0, 2) + ":" + padded.str.slice(2))
    from_one = known.min() > 0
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
    length = DAY_SECONDS // per_day
    rows = _rows(cells.index, days, (numbers - from_one) * length).assign(day=days)
    return Stamps(rows, "start" if from_one else None, settled=from_one, period=pd.Timedelta(seconds=length))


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
        culprits = written[wrong] if wrong.any() else written
        raise ValueError(
            f"{first_cell(culprits)}, is not a date and time; write it like 2024-01-31 13:30, or remove it"
        )
