"""Read what a tariff programme keeps: demand, temperature, and the tariffs that were in force."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.data.cells import matches, sample
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.grid import as_given, on_grid
from bandit_hpo.data.load import joined, with_weather
from bandit_hpo.data.messages import blaming, listed, quoted
from bandit_hpo.data.names import find_column
from bandit_hpo.data.precedents import Precedent, distinct
from bandit_hpo.data.readings import Readings, about, as_sources, open_stamped, take_readings, title
from bandit_hpo.data.roles import load_column, temperature_column
from bandit_hpo.data.tables import Source
from bandit_hpo.data.tariff_columns import checked_shares, share_columns

COLUMNS = ["demand", "temperature", "low", "high"]


@dataclass(frozen=True, eq=False)
class TariffLog:
    """A programme's history.

    Attributes:
        frame: Indexed by the start of each interval in UTC. `demand` and `temperature` are in the file's
            units, and `low` and `high` are the shares of households on those tariffs. NaN is unknown.
        tz: The local time zone.
        step: The length of an interval.
        notes: What was read, dropped and filled, one sentence each.
        precedents: How its files were read. A programme reads later ones alike.
    """

    frame: pd.DataFrame
    tz: str
    step: pd.Timedelta
    notes: tuple[str, ...] = ()
    precedents: tuple[Precedent, ...] = field(default=(), repr=False)


def read_tariff_log(
    path: Source | Sequence[Source],
    *,
    tz: str,
    load: str | None = None,
    temperature: str | None = None,
    tariff: str | None = None,
    tariff_names: Sequence[str] | None = None,
    weather: Source | Sequence[Source] | None = None,
    step: pd.Timedelta | None = None,
    demand_needed: bool = True,
    **conventions: Any,
) -> TariffLog:
    """Read a log of demand, temperature and tariff. Options not listed here are those of `read_load`.

    Args:
        tariff: The column that names the tariff. Columns of shares, `low` and `high`, can stand for it.
        tariff_names: What that column calls Low, Normal and High, such as three colours or prices.
        step: The length of an interval, if it is known. The rows can then be few and scattered, and the
            frame has only those.
        demand_needed: False for a file that may hold only temperatures or tariffs.
    """
    if tz is None:
        raise ValueError("the time of day needs a zone; pass tz='Europe/London' or another")
    sources = as_sources(path, option="path")
    with blaming(title(sources)):
        rules = Conventions(tz=tz, step=step, **conventions)
    notes: list[str] = []
    parts = []
    for source in sources:
        with about(source, notes) as file_notes:
            wanted = {"load": load, "temperature": None if weather is not None else temperature}
            parts.append(_read(source, rules, wanted, tariff, tariff_names, demand_needed, file_notes))
    with blaming(title(sources)):
        values, locate = joined(sources, parts)
        if step is None:
            frame, step = on_grid(values, "demand" if demand_needed else None, locate, notes)
        else:
            frame = as_given(values, locate, notes)
    precedents = distinct(part.precedent for part in parts)
    if weather is not None and len(frame):
        forecasts = as_sources(weather, option="weather")
        frame, later = with_weather(frame.drop(columns="temperature"), forecasts, rules, temperature, notes)
        precedents += later
    return TariffLog(frame[COLUMNS], str(rules.tz), step, tuple(notes), precedents)


def _read(
    source: Source,
    conventions: Conventions,
    wanted: dict[str, str | None],
    tariff: str | None,
    tariff_names: Sequence[str] | None,
    demand_needed: bool,
    notes: list[str],
) -> Readings:
    table = open_stamped(source, "load" if demand_needed else "temperature", conventions, notes)
    wanted = {role: name or table.usual.get(role) for role, name in wanted.items()}
    roles = {
        role: find_column(table.cells.columns, name, option=role) for role, name in wanted.items() if name
    }
    cells, shares, tariff_columns = share_columns(table.cells, tariff, tariff_names, notes)
    others = [name for name in table.cells.columns if name not in [*tariff_columns, *roles.values()]]
    free = [name for name in others if name in table.numeric]
    if "temperature" not in roles and (found := temperature_column(free)):
        roles["temperature"] = found
    if "load" not in roles and demand_needed:
        roles["load"] = load_column(others, free)
    roles = dict(sorted(roles.items()))
    read = [f"the {role} from {quoted(name)}" for role, name in roles.items()]
    if tariff_columns:
        read.append(f"the tariff from {listed(tariff_columns)}")
    notes.insert(0, f"Read {', '.join(read)} and the time from {listed(table.time_names)}.")

    filled = {
        role: name for role, name in (roles | shares).items() if matches(sample(cells[name]), r".*\d.*").any()
    }
    if conventions.step is None and demand_needed and "load" not in filled:
        raise ValueError(f"column {quoted(roles['load'])} holds no numbers; name another as load='COLUMN'")
    if not filled:
        return Readings(pd.DataFrame(np.empty((0, 4)), pd.DatetimeIndex([]), COLUMNS), cells.index[:0])
    table = replace(table, cells=cells[list(filled.values())], numeric=list(filled.values()))
    readings = take_readings(table, filled, notes)
    values = readings.values.rename(columns={"load": "demand"})
    values = values.assign(**checked_shares(values, readings.origins)).reindex(columns=COLUMNS)
    return replace(readings, values=values)
