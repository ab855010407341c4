"""Read calendar dates, and settle whether the day or the month comes first."""

import datetime as dt
import re

import numpy as np
import pandas as pd

from bandit_hpo.data.messages import first_cell
from bandit_hpo.data.names import plain

# How each month's name begins in English, French, German, Spanish, Italian, Dutch and Portuguese.
_MONTHS = (
    "jan|ene|gen",
    "feb|fev",
    "mar|maa|mrt|mrz|maer",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|dic",
)
_WEEKDAY = r"(?:(?:mo|tu|we|th|fr|sa|su|di|mi|do|so|lun|mardi|mer|jeu|ven)[a-z]*\.?,? +)?"
_NAME = r"[a-zäéû]{3,10}\.?"
_ORDINAL = r"\d\d?(?:st|nd|rd|th|er)?"
DATE_SHAPE = (
    rf"{_WEEKDAY}(?:\d{{4}}[-/. ]+\d\d?[-/. ]+\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d\d(?:\d\d)?"
    rf"|{_ORDINAL}[-/. ]*{_NAME}[-/., ]*\d\d(?:\d\d)?|{_NAME}[-/ ]{_ORDINAL}[-/, ]+\d\d(?:\d\d)?"
    rf"|\d{{4}}[-/ ]{_NAME}[-/ ]\d\d?|\d{{4}}年\d\d?月\d\d?日|(?:19|20)\d\d[01]\d[0-3]\d)"
)
_YEARS = range(1900, 2200)


def read_dates(cells: pd.Series, *, dayfirst: bool | None) -> tuple[np.ndarray, bool | None]:
    """Each text cell's midnight as datetime64[s], or NaT; and `dayfirst`, if it was given or shown."""
    codes, distinct = pd.factorize(cells)
    fields = [_fields(text) for text in distinct.tolist()]
    dmy, mdy, ymd = (
        np.array([_date(each, order) for each in fields], dtype="datetime64[s]")
        for order in ("dmy", "mdy", "ymd")
    )
    day_only, month_only = np.isnat(mdy) & ~np.isnat(dmy), np.isnat(dmy) & ~np.isnat(mdy)
    doubtful = (dmy != mdy) & ~np.isnat(dmy) & ~np.isnat(mdy)

    if dayfirst is not None:
        contrary = month_only if dayfirst else day_only
        if contrary.any():
            raise ValueError(
                f"{first_cell(cells[contrary[codes]])}, does not fit dayfirst={dayfirst}; "
                f"pass dayfirst={not dayfirst}"
            )
    elif np.isnat(ymd).sum() <= np.isnat(dmy).sum() and _span(ymd) < min(_span(dmy), _span(mdy)):
        return ymd[codes], None  # 19-01-01, 19-01-02: read in another order, each day would be in a new year
    elif day_only.any() and month_only.any():
        raise ValueError(
            f"{first_cell(cells[day_only[codes]])}, has the day first, but "
            f"{first_cell(cells[month_only[codes]])}, has the month first; write all dates in one way"
        )
    elif day_only.any() or month_only.any():
        dayfirst = not month_only.any()
    elif not doubtful.any():
        return dmy[codes], None
    elif all("." in text for text in distinct[doubtful]) and _span(dmy) <= _span(mdy):
        dayfirst = True  # no country writes month.day.year
    else:
        raise ValueError(
            f"{first_cell(cells[doubtful[codes]])}, could have the day or the month first; "
            "pass dayfirst=True or dayfirst=False"
        )
    return (dmy if dayfirst else mdy)[codes], dayfirst


def _span(days: np.ndarray) -> float:
    known = days[~np.isnat(days)].astype(np.int64)
    return float(np.ptp(known)) if len(known) else np.inf


def _fields(text: str) -> tuple[list[str], str | None] | None:
    """A date's three numbers, and their order if the spelling fixes it."""
    if not re.fullmatch(DATE_SHAPE + r"\.?", text, re.IGNORECASE):
        return None
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 1:
        return [numbers[0][:4], numbers[0][4:6], numbers[0][6:]], "ymd"
    if len(numbers) == 3:
        return numbers, "ymd" if len(numbers[0]) == 4 else None
    name = re.findall("[a-z]{3,}", plain(text))[-1]
    month = next((str(n) for n, starts in enumerate(_MONTHS, start=1) if re.match(starts, name)), "0")
    return [numbers[0], month, numbers[1]], "ymd" if len(numbers[0]) == 4 else "dmy"


def _date(fields: tuple[list[str], str | None] | None, order: str) -> dt.date | None:
    if fields is None:
        return None
    numbers, fixed_order = fields
    part = dict(zip(fixed_order or order, numbers, strict=True))
    year = int(part["y"])
    if len(part["y"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    try:
        return dt.date(year, int(part["m"]), int(part["d"])) if year in _YEARS else None
    except ValueError:
        return None
