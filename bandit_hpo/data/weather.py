"""Bring weather from a file of its own onto the load's grid."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_hpo.data.calendar import DAY
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.grid import usual_step
from bandit_hpo.data.messages import counted, minutes, quoted
from bandit_hpo.data.names import choice_needed, find_column
from bandit_hpo.data.readings import Readings, open_stamped, take_readings
from bandit_hpo.data.roles import temperature_column
from bandit_hpo.data.tables import Source

_LONGEST_BRIDGE = pd.Timedelta(hours=6)  # a straight line over more would flatten the daily cycle


def read_weather(
    source: Source, conventions: Conventions, temperature: str | None, notes: list[str]
) -> Readings:
    """A weather file's readings. It comes from another publisher, so the load's options are a last resort."""
    own = Conventions(tz=conventions.tz, clock=conventions.clock, like=conventions.like, instants=True)
    first_notes: list[str] = []
    with suppress(ValueError):
        readings = _read(source, own, temperature, first_notes)
        notes.extend(first_notes)
        return readings
    try:
        return _read(
            source,
            replace(own, dayfirst=conventions.dayfirst, decimal=conventions.decimal),
            temperature,
            notes,
        )
    except ValueError as error:
        cause, _, fix = str(error).rpartition("; ")
        if "time=" in fix or "sheet=" in fix:  # those options describe the load file
            raise ValueError(f"{cause}; give the weather as one table with one column of times") from error
        raise


def _read(source: Source, conventions: Conventions, temperature: str | None, notes: list[str]) -> Readings:
    table = open_stamped(source, "temperature", conventions, notes)
    if temperature := temperature or table.usual.get("temperature"):
        temperature = find_column(table.cells.columns, temperature, option="temperature")
    elif not table.numeric:
        raise ValueError("there are no numbers beside the time; add a column of temperatures")
    elif (temperature := temperature_column(table.numeric)) is None:
        raise choice_needed("temperature", table.numeric, option="temperature")
    notes.insert(0, f"Read the temperature from {quoted(temperature)}.")
    return take_readings(table, {"temperature": temperature}, notes)


def onto_grid(weather: pd.DataFrame, grid: pd.DatetimeIndex, notes: list[str]) -> pd.DataFrame:
    """`weather`, indexed by distinct times in order, at each time of `grid`; NaN where none is near."""
    step = usual_step(weather.index.to_numpy(), weather["temperature"].notna().to_numpy())
    wanted = grid.tz_convert(None).as_unit("s").to_numpy()
    columns = {name: _sampled(column.dropna(), wanted, step) for name, column in weather.items()}
    found = ~np.isnan(columns["temperature"])
    if not found.any():
        raise ValueError(
            f"the weather runs from {weather.index[0]:%Y-%m-%d} to {weather.index[-1]:%Y-%m-%d}, "
            f"but the load from {grid[0]:%Y-%m-%d} to {grid[-1]:%Y-%m-%d}; "
            "give weather for the same days"
        )
    if filled := int((found & ~pd.Index(wanted).isin(weather["temperature"].dropna().index)).sum()):
        notes.append(
            f"Filled the temperature of {counted(filled, 'interval')} from readings {minutes(step)} apart."
        )
    return pd.DataFrame(columns, index=grid)


def _sampled(column: pd.Series, wanted: np.ndarray, step: pd.Timedelta) -> np.ndarray:
    """A straight line between nearby readings. A lone or daily reading holds for one step."""
    times, values = column.index.to_numpy(), column.to_numpy()
    previous = np.searchsorted(times, wanted, side="right") - 1
    following = np.minimum(previous + 1, len(times) - 1)
    age, bridge = wanted - times[previous], times[following] - times[previous]
    if step >= DAY:
        # A day lasts 25 hours when the clocks go back.
        lasts = np.where(bridge - step == np.timedelta64(1, "h"), bridge, step.to_numpy())
        return np.where((previous >= 0) & (age < lasts), values[previous], np.nan)
    bridged = (following > previous) & (bridge <= max(_LONGEST_BRIDGE, step).to_numpy())
    line = np.interp(wanted.astype(float), times.astype(float), values)
    held = np.where(age < step.to_numpy(), values[previous], np.nan)
    return np.where(previous < 0, np.nan, np.where(bridged, line, held))
