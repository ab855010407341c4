"""Checks of arguments, with errors that name the argument and the value."""

import datetime
import math
from numbers import Integral, Real


def check_count(name: str, value: object, *, least: int = 0, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value:,}")
    return int(value)


def check_weight(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number, 0 or more, not {value!r}")
    return float(value)


def check_positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def as_date(value: datetime.date | str, *, name: str) -> datetime.date:
    """Only ISO text is taken, as 01/02/2019 has two meanings."""
    try:
        return datetime.date.fromisoformat(str(value).removesuffix(" 00:00:00"))
    except ValueError:
        raise ValueError(f"{name}={value!r} is not a date; write it like 2019-01-31") from None
