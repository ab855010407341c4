"""The local calendar: when each day begins, and which days are holidays."""

import datetime

import holidays
import numpy as np
import pandas as pd
from numpy.typing import NDArray

DAY = pd.Timedelta(days=1)
HOUR = pd.Timedelta(hours=1)


def as_date(value: datetime.date | str, *, name: str) -> datetime.date:
    """The argument `name` as a date. Only ISO text is taken, as 01/02/2019 has two meanings."""
    try:
        return datetime.date.fromisoformat(str(value).removesuffix(" 00:00:00"))
    except ValueError:
        raise ValueError(f"{name}={value!r} is not a date; write it like 2019-01-31") from None


def local_dates(times: pd.DatetimeIndex, tz: str) -> pd.DatetimeIndex:
    """The date on the local calendar of each instant, as a naive midnight."""
    return times.tz_convert(tz).tz_localize(None).normalize()


def midnights(dates: pd.DatetimeIndex, tz: str) -> pd.DatetimeIndex:
    """The first instant of each local date, also where clocks skip or repeat midnight."""
    first_of_two = np.ones(len(dates), dtype=bool)
    return dates.tz_localize(tz, ambiguous=first_of_two, nonexistent="shift_forward")


def public_holidays(country: str) -> holidays.HolidayBase:
    """The holidays of an ISO 3166 country (`FR`) or subdivision (`AU-VIC`)."""
    code, _, subdivision = country.partition("-")
    subdivisions = holidays.list_supported_countries().get(code.upper())
    if subdivisions is None:
        raise ValueError(f"country={country!r} is not known; give an ISO code such as FR or AU-VIC")
    spellings = {name.upper(): name for name in subdivisions}
    if subdivision and subdivision.upper() not in spellings:
        choices = ", ".join([code.upper(), *(f"{code.upper()}-{name}" for name in subdivisions)])
        raise ValueError(f"country={country!r} names no known subdivision; give one of {choices}")
    return holidays.country_holidays(code.upper(), subdiv=spellings.get(subdivision.upper()))


def is_holiday(dates: pd.DatetimeIndex, country: str | None) -> NDArray[np.bool_]:
    """Which of `dates` are public holidays. None is, without a country."""
    if country is None:
        return np.zeros(len(dates), dtype=bool)
    known = public_holidays(country)
    return np.array([date in known for date in dates.date], dtype=bool)


def weekend(country: str | None) -> list[int]:
    """The days of rest, with Monday as 0: Saturday and Sunday, unless the country has others."""
    return [5, 6] if country is None else sorted(public_holidays(country).weekend)
