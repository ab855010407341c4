"""New data for a stored model: recent load, and what is known of the days after it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from bandit_hpo.data.conventions import Conventions, DecimalMark
from bandit_hpo.data.grid import merge_repeats
from bandit_hpo.data.load import joined, read_load
from bandit_hpo.data.names import plain
from bandit_hpo.data.readings import about, as_sources, open_stamped, take_readings
from bandit_hpo.data.series import LoadSeries
from bandit_hpo.data.tables import Source
from bandit_hpo.data.weather import onto_grid, read_weather

# No weather service forecasts further.
_LONGEST_OUTLOOK = pd.Timedelta(days=16)


def read_like(path: Source | Sequence[Source], *, load_name: str, **options: Any) -> LoadSeries:
    """`read_load`, which takes the column `load_name` for the load if there is one."""
    named: dict[str, Any] = {"load": load_name} | options
    with suppress(ValueError):
        return read_load(path, **named)
    return read_load(path, **options)


def read_recent(
    path: Source | Sequence[Source],
    *,
    load_name: str,
    ahead: Sequence[str],
    weather: Source | Sequence[Source] | None = None,
    temperature: str | None = None,
    **options: Any,
) -> LoadSeries:
    """Recent load, followed by the columns `ahead` from `weather`, or else from the last rows of `path`."""
    shared = {name: options[name] for name in ("clock", "dayfirst", "decimal") if name in options}
    try:
        series = read_like(path, load_name=load_name, temperature=temperature, **options)
    except ValueError:
        if weather is None:
            raise
        # The temperature that was named is in the weather alone.
        series = read_like(path, load_name=load_name, **options)
    if not ahead:
        return series
    if weather is not None:
        return with_outlook(series, weather, columns=ahead, temperature=temperature, **shared)
    # A file that is no table of weather leaves the series as it is, and the model names what it lacks.
    with suppress(ValueError):
        longer = with_outlook(series, path, columns=ahead, temperature=temperature, **shared).frame
        if len(longer) > len(series.frame):
            return replace(series, frame=pd.concat([series.frame, longer.iloc[len(series.frame) :]]))
    return series


def with_outlook(
    series: LoadSeries,
    weather: Source | Sequence[Source],
    *,
    columns: Sequence[str] = ("temperature",),
    temperature: str | None = None,
    clock: str | None = None,
    dayfirst: bool | None = None,
    decimal: DecimalMark | None = None,
) -> LoadSeries:
    """`series`, lengthened by rows without load, with `columns` from `weather` wherever that has them.

    Later files win where they overlap, as a newer forecast should. The options are those of `read_load`.
    """
    times = series.frame.index
    grid = pd.date_range(times[0], times[-1] + _LONGEST_OUTLOOK, freq=series.step, name="time")
    frame, notes = series.frame.reindex(grid), list(series.notes)
    conventions = Conventions(
        tz=series.tz, clock=clock, dayfirst=dayfirst, decimal=decimal, like=series.precedents, instants=True
    )
    for source in as_sources(weather, option="weather"):
        with about(source, notes) as own_notes:
            if "temperature" in columns:
                readings = read_weather(source, conventions, temperature, own_notes)
            else:
                table = open_stamped(source, "load", conventions, own_notes)
                if not table.numeric:
                    raise ValueError(
                        "there are no numbers beside the time; add the columns that are known ahead"
                    )
                # The first column of numbers takes the temperature's part in setting the step.
                first = table.numeric[0]
                readings = take_readings(table, {first: first}, own_notes)
                readings = replace(
                    readings, values=readings.values.assign(temperature=readings.values[first])
                )
            values, locate = joined([source], [readings])
            found = onto_grid(merge_repeats(values, "temperature", locate, own_notes), grid, own_notes)
        spellings = {plain(name): name for name in found.columns}
        for name in columns:
            if plain(name) in spellings:
                frame[name] = found[spellings[plain(name)]].fillna(frame.get(name, float("nan")))
    return replace(series, frame=frame[: frame.last_valid_index()], notes=tuple(notes))
