"""Bring what an operator hands in, as files or frames, onto a programme's slots."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.arguments import as_date
from bandit_hpo.data import TariffLog, read_tariff_log
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.load import with_weather
from bandit_hpo.data.messages import listed
from bandit_hpo.data.names import plain
from bandit_hpo.data.schedule import read_timetable
from bandit_hpo.data.tables import Source, open_table, source_name
from bandit_hpo.data.zones import day_starts
from bandit_hpo.dsm.tariffs.journal import Journal

Logs = TariffLog | Mapping[str, TariffLog]

_STRANGE_WEATHER, _STRANGE_TARGET = 0.25, 3  # of the log's range of temperatures; times its demand


def day_slots(day: datetime.date | str, journal: Journal, tz: str) -> pd.DatetimeIndex:
    """The starts of a local day's slots, in UTC."""
    date = np.datetime64(as_date(day, name="day"), "s")
    start, end = pd.DatetimeIndex(day_starts(date + np.array([0, 1], "timedelta64[D]"), tz), tz="UTC")
    start += (journal.read.index[0] - start) % journal.step
    return pd.date_range(start, end, freq=journal.step, inclusive="left", unit="us", name="time")


def day_inputs(
    target: Source,
    weather: Source | None,
    day: datetime.date | str | None,
    journal: Journal,
    notes: list[str],
    **reading: Any,
) -> pd.DataFrame:
    """The `target` and `temperature` of each slot of one day. `reading` has the reader's options."""
    for name, given in (("target", target), ("weather", "" if weather is None else weather)):
        if isinstance(given, list | tuple | np.ndarray | float | int):
            raise ValueError(f"{name} has no times; give a file, or a series indexed by programme.slots(day)")
    tz, temperature = reading["tz"], reading.pop("temperature", None)
    own = temperature if weather is None else None
    table, _ = read_timetable(target, "target", temperature=own, notes=notes, step=journal.step, **reading)
    times = pd.DatetimeIndex(table["target"].dropna().index)
    journal.check_slots(times)
    days = sorted(set(times.tz_convert(tz).date))
    if day is None and len(days) > 1:
        raise ValueError(
            f"the target runs from {days[0]} to {days[-1]} in {tz}; pick one as day='{days[-1]}'"
        )
    inputs = table.reindex(day_slots(day or days[0], journal, tz))
    if weather is not None:
        forecast = weather.rename("temperature") if isinstance(weather, pd.Series) else weather
        rules = Conventions(**{name: value for name, value in reading.items() if name != "load"})
        inputs, _ = with_weather(inputs[["target"]], [forecast], rules, temperature, notes)
    for name, fix in (
        ("target", "give one for every slot"),
        ("temperature", "give a forecast as weather='FILE'"),
    ):
        if len(lacking := inputs.index[inputs[name].isna()].tz_convert(tz)):  # type: ignore[attr-defined]
            raise ValueError(
                f"{len(lacking)} of the day's {len(inputs)} slots have no {name}, from "
                f"{lacking[0]:%Y-%m-%d %H:%M %Z}; {fix}"
            )
    _check_weather(inputs["temperature"], journal.read["temperature"], notes)
    return inputs[["target", "temperature"]]


def strange_target(frame: pd.DataFrame) -> list[str]:
    """A note, if a plan's target looks to be in another unit."""
    target, baseline = frame[["target", "baseline"]].abs().mean()
    if baseline / _STRANGE_TARGET <= target <= baseline * _STRANGE_TARGET:
        return []
    return [f"The target is about {target:.4g} and the demand about {baseline:.4g}: check the target's unit."]


def read_logs(
    source: Source, journal: Journal, *, demand_needed: bool, **reading: Any
) -> dict[str, TariffLog]:
    """Each group's readings in a table. With several groups, their columns bear their names."""
    reading["step"], groups = journal.step, journal.groups
    if not demand_needed:
        return dict.fromkeys(groups, read_tariff_log(source, demand_needed=False, **reading))
    if len(groups) == 1:
        source = source.rename("demand") if isinstance(source, pd.Series) else source
        return {groups[0]: read_tariff_log(source, **reading)}
    columns = {plain(str(name)) for name in open_table(source, sheet=reading.get("sheet"), notes=[]).cells}
    if not (named := [group for group in groups if plain(group) in columns]):
        raise ValueError(
            f"{source_name(source)} has no column for any of the groups {listed(groups)}; "
            "add them, or give the households' own readings as meters='FILE'"
        )
    reading.pop("load", None)
    return {group: read_tariff_log(source, load=group, **reading) for group in named}


def as_readings(logs: Mapping[str, TariffLog], journal: Journal, *, reach: float = 1) -> pd.DataFrame:
    """`logs` in the columns of a journal. The tariffs that they name went to `reach` of the households."""
    columns, temperature = {}, pd.Series(index=journal.read.index[:0], dtype=float)
    for name, log in logs.items():
        if name not in journal.groups:
            raise ValueError(f"{name!r} is not a group; the programme has {listed(journal.groups)}")
        if log.step != journal.step:
            raise ValueError(f"the log of {name!r} has a step of {log.step}, not {journal.step}; resample it")
        columns[f"demand:{name}"] = log.frame["demand"]
        columns |= {f"{tariff}:{name}": reach * log.frame[tariff] for tariff in ("low", "high")}
        temperature = temperature.combine_first(log.frame["temperature"])
    return pd.DataFrame(columns | {"temperature": temperature}).replace([np.inf, -np.inf], np.nan)


def _check_weather(forecast: pd.Series, seen: pd.Series, notes: list[str]) -> None:
    lowest, highest = seen.min(), seen.max()
    beyond = max(lowest - forecast.min(), forecast.max() - highest)
    told = f"is {forecast.min():.4g} to {forecast.max():.4g}, and the log's {lowest:.4g} to {highest:.4g}"
    if beyond > 60:
        raise ValueError(f"the temperature {told}; give it in the log's unit")
    if beyond > _STRANGE_WEATHER * (highest - lowest):
        notes.append(f"The temperature {told}: the model holds it at the edge of what it has seen.")
