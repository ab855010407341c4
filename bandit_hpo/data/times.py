"""Read times of day, with the offsets, zone names and interval ends that follow them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.data.cells import TEXT, matches, mostly, sample

CLOCK_SHAPE = r"\d\d?(?::\d\d|h\d\d| ?[ap]\.?m).*|[0-2]?\d\s?-\s?[0-2]?\d"

_TIME = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?\s*(?:(?P<half>[AP])\.?M\.?|UHR|H\b)?"
    r"\s*(?:(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?"
    r"\s*(?:\(?(?P<suffix>[A-Z]{1,5}|\*)\)?|\[.*\])?"
)
_INTERVAL_END = r"(?:\s+(?:-|to|bis)\s+\w|\s*[–~]|[-/]\d+[-./]\d+[-./]).*"  # noqa: RUF001
_TIGHT_END = r"-\d\d?:\d\d$"  # either an interval's end or an offset

# Other ways to write a time, and the same with colons.
_WITHOUT_COLONS = (
    (r"^(\d{8})T?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
    (r"^(\d{8})[T ]?(\d\d)(\d\d)", r"\1 \2:\3"),
    (r"^(\d{8})T?(\d\d)$", r"\1 \2:00"),
    (r"(^|[ T])(\d\d?)[.hH](\d\d)$", r"\1\2:\3"),
    (r"(\d[ T])(\d\d?)\.(\d\d)\.(\d\d)$", r"\1\2:\3:\4"),
    (r"(^|[^:\d])(\d\d?)( ?[apAP]\.?[mM]\.?)$", r"\1\2:00\3"),
    (r"^(\d\d?)\s?-\s?(\d\d?)$", r"\1:00 - \2:00"),
    (r"(\d[-/.]\d+[ T]\d\d?)$", r"\1:00"),
)


@dataclass(frozen=True)
class TimesOfDay:
    """Arrays with an entry for each cell."""

    seconds: np.ndarray  # since midnight; NaN if the cell is not a time
    offset: np.ndarray  # seconds east of UTC; NaN if none is written
    suffix: pd.Categorical  # such as "CEST" or "DST"; "" if there is none
    intervals: bool  # the cells run from one time to another, and these are the starts
    ends_at_24: bool  # midnight is always written 24:00, as the end of a day


def split_stamps(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The date and the time of day in each cell, as text. Either can be "".

    Ten years of minutes have only 3,653 distinct dates and 1,440 times, so the halves are cheap to read.
    """
    bare = ~cells.str.contains(":", regex=False).to_numpy(dtype=bool)
    if bare.any():
        codes, distinct = pd.factorize(cells[bare])
        rewritten = pd.Series(distinct, dtype=TEXT)
        for pattern, replacement in _WITHOUT_COLONS:
            rewritten = rewritten.str.replace(pattern, replacement, regex=True)
        cells = cells.copy()
        cells[bare] = rewritten.array.take(codes)
    colon = cells.str.find(":").to_numpy(dtype=int)
    # No date is 40 characters long, and the bound keeps long remarks from adding passes.
    cuts = np.where((colon < 0) | (colon > 40), -1, np.maximum(colon - 2, 0))
    dates, times = [], []
    for cut in np.unique(cuts).tolist():
        part = cells[cuts == cut]
        dates.append(part if cut < 0 else part.str.slice(0, cut).str.rstrip(" T,_-"))
        times.append(part.str.slice(0, 0) if cut < 0 else part.str.slice(cut).str.lstrip(" T"))
    return pd.concat(dates).sort_index(), pd.concat(times).sort_index()


def read_times(cells: pd.Series) -> TimesOfDay:
    """Read the second half of what `split_stamps` gives."""
    examples = sample(cells)
    # An offset takes two values in a year; the end of an interval changes with every row.
    tight_ends = examples[matches(examples, ".*" + _TIGHT_END)].str.slice(-5).nunique() > 2
    intervals = tight_ends or mostly(matches(examples, ".*" + _INTERVAL_END))
    if intervals:
        cells = cells.str.replace(_TIGHT_END if tight_ends else _INTERVAL_END, "", regex=True)
    codes, distinct = pd.factorize(cells)
    seconds, offset, suffix = zip(*map(_time_of_day, distinct.tolist()), strict=True)
    return TimesOfDay(
        np.array(seconds)[codes],
        np.array(offset)[codes],
        pd.Categorical(suffix).take(codes),
        intervals,
        ends_at_24=0 not in seconds and any(text.startswith("24:") for text in distinct.tolist()),
    )


def _time_of_day(text: str) -> tuple[float, float, str]:
    found = _TIME.fullmatch(text.upper())
    if not found:
        return np.nan, np.nan, ""
    hour, minute = int(found["hour"]), int(found["minute"])
    if minute > 59 or hour > (12 if found["half"] else 23 if minute else 24):
        return np.nan, np.nan, ""
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "P" else 0)
    # Spreadsheets keep times as fractions of a day, and give 00:59:59.997 for one o'clock.
    seconds = 3600 * hour + 60 * minute + round(float((found["second"] or "0").replace(",", ".")))
    if found["sign"]:
        offset = 3600 * int(found["hours"]) + 60 * int(found["minutes"] or 0)
        return seconds, -offset if found["sign"] == "-" else offset, ""
    suffix = found["suffix"] or ""
    return (seconds, 0, "") if suffix in ("Z", "UTC") else (seconds, np.nan, suffix)
