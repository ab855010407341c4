"""The local calendar: when each day begins, and which days are holidays."""

import datetime
import functools
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    import holidays

DAY = pd.Timedelta(days=1)
HOUR = pd.Timedelta(hours=1)


def as_time(value: datetime.time | str, *, name: str) -> datetime.time:
    """The argument `name` as a time on the local clock."""
    if not (found := re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?", str(value).strip())):
        raise ValueError(f"{name}={value!r} is not a time of day; write it like 09:00")
    return datetime.time(int(found[1]), int(found[2] or 0))


def local_dates(times: pd.DatetimeIndex, tz: str) -> pd.DatetimeIndex:
    """The date on the local calendar of each instant, as a naive midnight."""
    return times.tz_convert(tz).tz_localize(None).normalize()


def instants(wall_clock: pd.DatetimeIndex, tz: str) -> pd.DatetimeIndex:
    """The first instant at which the local clock reaches each time, also where it skips or repeats one."""
    first_of_two = np.ones(len(wall_clock), dtype=bool)
    return wall_clock.tz_localize(tz, ambiguous=first_of_two, nonexistent="shift_forward")


@functools.cache
def public_holidays(country: str) -> "holidays.HolidayBase":
    """The holidays of an ISO 3166 country (`FR`) or subdivision (`AU-VIC`)."""
    import holidays  # Here, as it is slow to import and most runs name no country.

    code, _, subdivision = country.upper().partition("-")
    try:
        spellings = {name.upper(): name for name in holidays.country_holidays(code).subdivisions}
    except NotImplementedError:
        raise ValueError(f"country={country!r} is not known; give an ISO code such as FR or AU-VIC") from None
    if subdivision and subdivision not in spellings:
        choices = ", ".join([code, *(f"{code}-{name}" for name in spellings.values())])
        raise ValueError(f"country={country!r} names no known subdivision; give one of {choices}")
    # Stored models know holidays by name, so the names must not follow the locale.
    return holidays.country_holidays(code, subdiv=spellings.get(subdivision), language="en_US")


def is_holiday(dates: pd.DatetimeIndex, country: str | None) -> NDArray[np.bool_]:
    """Which of `dates` are public holidays. None is, without a country."""
    if country is None:
        return np.zeros(len(dates), dtype=bool)
    known = public_holidays(country)
    return np.array([date in known for date in dates.date], dtype=bool)


def kinds_of_weekday(dates: pd.DatetimeIndex, country: str | None) -> NDArray[np.intp]:
    """Monday is 0. A holiday passes for a Sunday, which serves even if no holiday has been met yet."""
    days, unique = dates.normalize().factorize()
    is_off = is_holiday(pd.DatetimeIndex(unique), country)[days]
    return np.where(is_off, max(weekend(country)), dates.day_of_week)


def holiday_names(dates: pd.DatetimeIndex, country: str | None) -> NDArray[np.str_]:
    """The holiday that each date is, or stands in for; empty on other days and at weekends."""
    names = [public_holidays(country).get(date, "") if country else "" for date in dates.date]
    plain = np.array([re.split(r";| \(", name)[0] for name in names], dtype=str)
    return np.where(dates.day_of_week.isin(weekend(country)), "", plain)


def weekend(country: str | None) -> list[int]:
    """The days of rest, with Monday as 0: Saturday and Sunday, unless the country has others."""
    return [5, 6] if country is None else sorted(public_holidays(country).weekend)
