"""Find the column or columns that say when each reading was taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from bandit_hpo.data import names
from bandit_hpo.data.cells import matches, mostly, sample
from bandit_hpo.data.dates import DATE_SHAPE
from bandit_hpo.data.messages import listed
from bandit_hpo.data.numbers import PLAIN_NUMBER, as_counts
from bandit_hpo.data.times import CLOCK_SHAPE, read_times, split_stamps

_UNIX_TIME = r"(?:9|1\d)\d{8}(?:\d{3}){0,3}(?:\.0*)?"  # in seconds or finer, from 1998 to 2033
_SERIAL_DAYS = (30_000, 60_000)  # a spreadsheet's count of days, 1982 to 2064


class Kind(Enum):
    STAMP = auto()  # a date and a time of day
    UNIX = auto()
    SERIAL = auto()
    DATE = auto()
    SERIAL_DATE = auto()
    CLOCK = auto()
    PERIOD = auto()  # the number of the hour or settlement period within its day
    YEAR = auto()
    MONTH = auto()
    DAY = auto()
    MINUTE = auto()


_COMPLETE = (Kind.STAMP, Kind.UNIX, Kind.SERIAL)
_COUNTS = (
    (Kind.PERIOD, names.HOUR | names.PERIOD),
    (Kind.MINUTE, names.MINUTE),
    (Kind.YEAR, names.YEAR),
    (Kind.MONTH, names.MONTH),
    (Kind.DAY, names.DAY),
)


@dataclass(frozen=True)
class TimeColumns:
    used: dict[Kind, str]
    spare: list[str]  # other dates and times, such as the ends of the intervals

    @property
    def dates_only(self) -> bool:
        return not self.used.keys() & {*_COMPLETE, Kind.CLOCK, Kind.PERIOD}


def find_time_columns(cells: pd.DataFrame, wanted: str | Sequence[str] | None) -> TimeColumns:
    """One column of stamps, or a date with a time or a period. `wanted` names any or all of them."""
    chosen = [
        names.find_column(cells.columns, name, option="time")
        for name in ([wanted] if isinstance(wanted, str) else wanted or [])
    ]
    kinds = {name: kind for name in cells.columns if (kind := _kind(cells[name], named=name in chosen))}
    if unfit := [name for name in chosen if name not in kinds]:
        raise ValueError(
            f"column {unfit[0]!r} holds {listed(sample(cells[unfit[0]]).head(1)) or 'nothing'}, which is not "
            "a date or time; write times like 2024-01-31 13:30, or name another column with time='COLUMN'"
        )

    def pick(*among: Kind) -> dict[Kind, str]:
        candidates = [name for name, kind in kinds.items() if kind in among]
        candidates = [name for name in candidates if name in chosen] or candidates
        if not candidates:
            return {}
        best = _best(cells, candidates)
        return {kinds[best]: best}

    used = pick(*_COMPLETE) if not chosen or any(kinds[name] in _COMPLETE for name in chosen) else {}
    if not used:
        date = pick(Kind.DATE) or pick(Kind.SERIAL_DATE)
        used = date or pick(Kind.YEAR) | pick(Kind.MONTH) | pick(Kind.DAY)
        if not date and len(used) < 3:
            raise ValueError(
                f"none of the columns {listed(cells.columns)} holds dates; "
                "add one with times like 2024-01-31 13:30, or name it with time='COLUMN'"
            )
        by_number = any(kinds[name] is Kind.PERIOD for name in chosen)
        used |= (not by_number and pick(Kind.CLOCK)) or pick(Kind.PERIOD) | pick(Kind.MINUTE)
    written = (*_COMPLETE, Kind.DATE, Kind.CLOCK)
    spare = [name for name, kind in kinds.items() if kind in written and name not in used.values()]
    # Unless the time in use is written so too, 13.30 under "24 Hour Gym" is a reading.
    dotted = [name for name in kinds if kinds[name] is Kind.CLOCK and _is_dotted(sample(cells[name]))]
    return TimeColumns(used, [name for name in spare if name not in dotted or used.get(Kind.CLOCK) in dotted])


def _is_dotted(cells: pd.Series) -> bool:
    return mostly(matches(cells, r"[0-2]?\d\.[0-5]\d"))


def _kind(column: pd.Series, *, named: bool) -> Kind | None:
    if is_datetime64_any_dtype(column):
        moments = pd.DatetimeIndex(column.dropna()).tz_localize(None)
        return None if moments.empty else Kind.DATE if moments.is_normalized else Kind.STAMP
    cells, said = sample(column), names.words(str(column.name))
    if cells.empty:
        return None
    # A bare number is a time only under a name that says so, or under no name at all.
    is_reading = bool(said & (names.LOAD | names.POWER_UNITS | names.TEMPERATURE))
    timely = named or (bool(said & names.TIME) and not is_reading) or str(column.name) == "column 1"
    could_count = timely or any(said & vocabulary for _, vocabulary in _COUNTS)
    # A shortcut for files of many meters: the patterns below are slow to compile.
    if not could_count and matches(cells, PLAIN_NUMBER).all():
        return None
    numbers = as_counts(cells)
    if mostly(numbers <= 2400) and not (numbers % 1 > 0).any():
        counts = (kind for kind, vocabulary in _COUNTS if said & vocabulary)
        fallback = Kind.PERIOD if named or said == {"time"} else None
        return None if is_reading else next(counts, fallback)
    if timely and mostly((numbers > _SERIAL_DAYS[0]) & (numbers < _SERIAL_DAYS[1])):
        if (numbers % 1 > 0).any():
            return Kind.SERIAL
        return Kind.SERIAL_DATE if named or said & names.TIME else None
    if mostly(matches(cells, DATE_SHAPE + ".*")) and (timely or not mostly(matches(cells, r"[\d.]{8}\d*"))):
        dates, times = split_stamps(cells)
        if mostly(matches(dates, DATE_SHAPE + r"\.?")):
            return Kind.DATE if np.nansum(read_times(times).seconds) == 0 else Kind.STAMP
    if timely and mostly(matches(cells, _UNIX_TIME)):
        return Kind.UNIX
    dotted = (timely or said & names.HOUR) and _is_dotted(cells)
    return Kind.CLOCK if dotted or mostly(matches(cells, CLOCK_SHAPE)) else None


def _best(cells: pd.DataFrame, candidates: list[str]) -> str:
    """The one to trust of several time columns: it varies, states its offset, and marks the start."""
    variety = {name: sample(cells[name]).nunique() for name in candidates}
    preferences: tuple[Callable[[str], object], ...] = (
        lambda name: 2 * variety[name] >= max(variety.values()),
        lambda name: _states_offset(cells[name]),
        lambda name: names.words(name) & names.START,
        lambda name: not names.words(name) & names.END,
    )
    for preferred in preferences:
        candidates = list(filter(preferred, candidates)) or candidates
    if len(candidates) > 1 and not _same_instants(cells[candidates]):
        raise names.choice_needed("time", candidates, option="time")
    return candidates[0]


def _states_offset(column: pd.Series) -> bool:
    cells = sample(column)
    by_name = names.stated_offset(str(column.name)) is not None
    return by_name or mostly(~np.isnan(read_times(split_stamps(cells)[1]).offset))


def _same_instants(cells: pd.DataFrame) -> bool:
    """Whether the columns are one time in several zones, as in a file with both UTC and local stamps."""
    if not all(_states_offset(column) for _, column in cells.items()):
        return False
    instants = cells.head().apply(pd.to_datetime, utc=True, format="ISO8601", errors="coerce")
    return bool(instants.eq(instants.iloc[:, 0], axis=0).all(axis=None))
