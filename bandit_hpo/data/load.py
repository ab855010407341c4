"""Read load files, as they were downloaded, into a regular series."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pandas as pd

from bandit_hpo.data.conventions import Conventions, DecimalMark, Label
from bandit_hpo.data.grid import Locate, merge_repeats, on_grid
from bandit_hpo.data.messages import blaming, counted, listed, minutes, place, quoted
from bandit_hpo.data.names import POWER_UNITS, find_column, words
from bandit_hpo.data.precedents import Precedent, distinct
from bandit_hpo.data.readings import Readings, about, as_sources, open_stamped, take_readings, title
from bandit_hpo.data.roles import load_column, rows_of_meter, temperature_column
from bandit_hpo.data.series import LoadSeries
from bandit_hpo.data.tables import Source, source_name
from bandit_hpo.data.weather import onto_grid, read_weather


def read_load(
    path: Source | Sequence[Source],
    *,
    tz: str | None = None,
    time: str | Sequence[str] | None = None,
    load: str | None = None,
    temperature: str | None = None,
    meter: str | None = None,
    label: Label | None = None,
    weather: Source | Sequence[Source] | None = None,
    clock: str | None = None,
    dayfirst: bool | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    like: Sequence[Precedent] = (),
) -> LoadSeries:
    """Read electricity load onto a regular grid in UTC. An option is needed only when an error asks for it.

    Args:
        path: A CSV, TSV, xlsx or Parquet file (which can be in a gzip or zip archive), a data frame, or a
            list of them that together make one series.
        tz: The local time zone, such as "Europe/Paris". Stamps without an offset are read in it.
        time: The column of stamps; or the date column, the time-of-day column, or both.
        load: The load column.
        temperature: The temperature column, which is in `weather` if that is given.
        meter: The meter to read from a table of several.
        label: Whether a stamp marks the "start" or the "end" of its interval.
        weather: Files or frames with the temperature, at any step.
        clock: The zone of stamps without an offset, if it is not `tz`, such as "UTC".
        dayfirst: Whether 01/02/2024 is in February.
        decimal: The decimal mark, "." or ",".
        sheet: The sheet of a workbook.
        like: The `precedents` of an earlier series. A file of the same kind is read as that one was.

    Raises:
        ValueError: The input is faulty or can be read in two ways. The message is one line with the file,
            the cause and the fix.
        OSError: A file is missing or cannot be opened.
    """
    sources = as_sources(path, option="path")
    with blaming(title(sources)):
        conventions = Conventions(
            tz=tz,
            clock=clock,
            time=time,
            label=label,
            dayfirst=dayfirst,
            decimal=decimal,
            sheet=sheet,
            like=like,
        )

    notes: list[str] = []
    parts, load_names = [], []
    for source in sources:
        with about(source, notes) as file_notes:
            part, load_name = _read_file(
                source, conventions, load, temperature, meter, weather is not None, file_notes
            )
        parts.append(part)
        load_names.append(load_name)
    with blaming(title(sources)):
        _check_same_unit(load_names)
        values, locate = joined(sources, parts)
        frame, step = on_grid(values, "load", locate, notes)
    precedents = distinct([*like, *(part.precedent for part in parts)])
    if weather is not None:
        stations = as_sources(weather, option="weather")
        frame, of_weather = with_weather(frame, stations, conventions, temperature, notes)
        precedents = distinct([*precedents, *of_weather])

    notes.append(
        f"The series has {len(frame):,} intervals of {minutes(step)}, starting from "
        f"{frame.index[0]:%Y-%m-%d %H:%M} to {frame.index[-1]:%Y-%m-%d %H:%M} UTC."
    )
    leading = [name for name in ("load", "temperature") if name in frame]
    for name in leading:
        if gaps := int(frame[name].isna().sum()):
            notes.append(f"The {name} is missing in {counted(gaps, 'interval')}, left as gaps.")
    frame = frame[leading + [name for name in frame.columns if name not in leading]]
    return LoadSeries(frame, conventions.tz, step, load_names[0], tuple(notes), precedents)


def _read_file(
    source: Source,
    conventions: Conventions,
    load: str | None,
    temperature: str | None,
    meter: str | None,
    weather_apart: bool,
    notes: list[str],
) -> tuple[Readings, str]:
    table = open_stamped(source, "load", conventions, notes)
    columns = list(table.cells.columns)
    if load is None and meter is not None and str(meter) in columns:  # a column for each meter
        load, meter = str(meter), None
    load, temperature = load or table.usual.get("load"), temperature or table.usual.get("temperature")
    roles = {} if load is None else {"load": find_column(columns, load, option="load")}
    if temperature is not None and not weather_apart:
        roles["temperature"] = find_column(columns, temperature, option="temperature")
    if len(set(roles.values())) < len(roles):
        raise ValueError(f"{quoted(load)} cannot be both load and temperature; name another column for one")

    meter_name, rows = rows_of_meter(
        table.cells.drop(columns=list(roles.values())), table.stamps.rows["wall"], meter
    )
    if meter_name is not None:
        table = table.only(rows, without=meter_name)
        notes.append(f"Kept the {counted(rows.sum(), 'row')} of meter {quoted(meter)}.")
    free = [name for name in table.numeric if name not in roles.values()]
    load = roles.get("load") or load_column(
        [name for name in table.cells.columns if name not in roles.values()], free
    )
    roles = {"load": load} | roles
    if (
        not weather_apart
        and temperature is None
        and (found := temperature_column([n for n in free if n != load]))
    ):
        roles["temperature"] = found
    read = ", ".join(f"the {role} from {quoted(name)}" for role, name in roles.items())
    notes.insert(0, f"Read {read} and the time from {listed(table.time_names)}.")
    return take_readings(table, roles, notes), load


def _check_same_unit(load_names: list[str]) -> None:
    units = {unit: name for name in load_names if (unit := frozenset(words(name) & POWER_UNITS))}
    if len(units) > 1:
        raise ValueError(
            f"the files give the load in different units, {listed(units.values())}; convert them to one"
        )


def joined(sources: list[Source], parts: list[Readings]) -> tuple[pd.DataFrame, Locate]:
    starts = list(accumulate((len(part.origins) for part in parts), initial=0))

    def locate(position: int) -> str:
        number = int(np.searchsorted(starts, position, side="right")) - 1
        where = place(parts[number].origins[position - starts[number] :])
        return where if len(parts) == 1 else f"{where} of {source_name(sources[number])}"

    return pd.concat([part.values for part in parts]), locate


def with_weather(
    frame: pd.DataFrame,
    sources: list[Source],
    conventions: Conventions,
    temperature: str | None,
    notes: list[str],
) -> tuple[pd.DataFrame, tuple[Precedent, ...]]:
    parts = []
    for source in sources:
        with about(source, notes) as file_notes:
            parts.append(read_weather(source, conventions, temperature, file_notes))
    with blaming(title(sources)):
        values, locate = joined(sources, parts)
        weather = onto_grid(
            merge_repeats(values, "temperature", locate, notes), pd.DatetimeIndex(frame.index), notes
        )
    weather = weather.rename(columns={name: f"{name} (weather)" for name in frame.columns})
    return frame.join(weather), distinct(part.precedent for part in parts)
