"""Time zones by name, and what they make of a wall clock's readings."""

import datetime as dt
import difflib
import zoneinfo

import numpy as np
import pandas as pd

from bandit_hpo.data.calendar import instants


def zone_name(written: str, *, option: str) -> str:
    """The IANA name of a zone that the user wrote in any letter case."""
    try:
        return zoneinfo.ZoneInfo(str(written)).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = {name.lower(): name for name in sorted(zoneinfo.available_timezones())}
    wanted = str(written).strip().lower()
    if wanted in known:
        return known[wanted]
    known |= {key.rpartition("/")[2]: name for key, name in known.items()}
    close = difflib.get_close_matches(wanted, known, n=1, cutoff=0.8)
    example = known[close[0]] if close else "Europe/Paris"
    raise ValueError(
        f"{option}={written!r} is not a time zone; pass an IANA name such as {option}={example!r}"
    )


def both_instants(wall: np.ndarray, zone: str) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last instant at which `zone`'s clocks show each `wall` time.

    They differ in the hour that autumn repeats, and are NaT in the hour that spring skips.
    """
    index = pd.DatetimeIndex(wall)
    one, other = (
        index.tz_localize(zone, ambiguous=np.full(len(index), summer), nonexistent="NaT").tz_convert(None)
        for summer in (True, False)
    )
    return np.minimum(one.to_numpy(), other.to_numpy()), np.maximum(one.to_numpy(), other.to_numpy())


def day_starts(days: np.ndarray, zone: str) -> np.ndarray:
    """The instant at which each day begins, also where clocks change at midnight."""
    return instants(pd.DatetimeIndex(days), zone).tz_convert(None).as_unit("s").to_numpy()


def named_offsets(zone: str, year: int) -> dict[str, float]:
    """The abbreviations that `zone` uses in `year`, such as CET and CEST, with their seconds east of UTC."""
    moments = [dt.datetime(year, month, 15, tzinfo=zoneinfo.ZoneInfo(zone)) for month in (1, 7)]
    return {str(m.tzname()): (m.utcoffset() or dt.timedelta()).total_seconds() for m in moments}
