"""Read what water heaters record: their draws of hot water, or their temperatures and power."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_count, check_positive
from bandit_hpo.data import names
from bandit_hpo.data.cells import matches
from bandit_hpo.data.header import HEAD_ROWS, Table, find_table, first_data_row
from bandit_hpo.data.messages import blaming, listed, place
from bandit_hpo.data.meters import read_meters
from bandit_hpo.data.numbers import NUMBER_SHAPE, read_numbers
from bandit_hpo.data.tables import Source, open_table, source_name

KWH_PER_LITRE_KELVIN = 4185 / 3.6e6
RISE = 35.0  # kelvins from the mains to the tap

# How a unit is written; its litres or kWh; and whether that is for each hour, not for the interval.
_UNITS = {
    "L/h": (r"(l|lit(re|er)s?) ?(/|per) ?(h|hr|hour)|lph", 1.0, True),
    "L/min": (r"(l|lit(re|er)s?) ?(/|per) ?min(ute)?|lpm", 60.0, True),
    "L": (r"l|lit(re|er)s?", 1.0, False),
    "kWh": ("kwh", 1.0, False),
    "Wh": ("wh", 1e-3, False),
    "MJ": ("mj", 1 / 3.6, False),
    "kW": ("kw", 1.0, True),
    "W": ("w", 1e-3, True),
}
_DRAW = names.vocabulary("draw draws drawn drain flow volume dhw litres liters l lph lpm")
_ELEMENT = names.vocabulary("on duty relay element heating") | names.POWER | names.POWER_UNITS

_NOT_TANK = names.vocabulary("ambient room air outdoor outside inlet mains cold setpoint set target")


def read_tank_readings(
    path: Source,
    *,
    kw: float,
    power: Source | None = None,
    temperature: str | None = None,
    power_column: str | None = None,
    load: str | None = None,
    unit: str | None = None,
    rise: float = RISE,
    notes: list[str] | None = None,
    **options: Any,
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The draws in kWh and None; or the temperatures, and the share of each interval that each heater is on.

    Args:
        kw: The elements' power.
        power: A second file, with the power, if `path` has only temperatures.
        temperature, power_column, load: The columns of a long file; `load` is that of the draws.
        unit: That of the draws, or of the power, if no column's name states it.
    """
    notes = [] if notes is None else notes
    table = _opened(path, options)
    columns = list(table.cells.columns)
    element = power_column or _named(columns, _ELEMENT, _DRAW | names.TEMPERATURE)
    degrees = temperature or _named(columns, names.TEMPERATURE, _NOT_TANK)
    has_draws = load or (_named(columns, _DRAW, names.TEMPERATURE) and not (temperature or power_column))
    if power is None and (has_draws or not degrees):
        return _draws(path, table, unit, rise, None, load, notes, options), None
    if power is None and not element:
        raise ValueError(
            f"{source_name(path)}: temperatures show the draws only beside the element's power; "
            "add a column 'on' or 'kW', or pass its file as power='FILE'"
        )
    temperatures = _local(path, degrees, notes, options)
    if power is not None:
        columns = list(_opened(power, options).cells.columns)
        element = power_column or _named(columns, _ELEMENT, _DRAW | names.TEMPERATURE)
    source = path if power is None else power
    heating = _local(source, element, notes, options)
    with blaming(source_name(source)):
        unit = _unit(unit, [element] if element else columns)
        if unit is None and 0.9 <= heating.max(axis=None) <= 1:  # type: ignore[operator]
            return temperatures, heating
        if unit not in ("kW", "W", "kWh", "Wh"):
            raise ValueError("the power is not a share from 0 to 1; pass unit='kW', 'W', 'kWh' or 'Wh'")
    return temperatures, _in_kwh(heating, unit, rise) / (kw * _hours(heating))


def read_draws(
    path: Source,
    *,
    unit: str | None = None,
    rise: float = RISE,
    step: int | None = None,
    load: str | None = None,
    notes: list[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The kWh of hot water drawn in each interval, by local time, with a column for each household.

    The file is a wide or long table as `read_meters` takes, with its `options`. Or it is one column without
    times that starts at midnight, as DHWcalc writes: a year in L/h, unless `step` and `unit` say otherwise.

    Args:
        unit: L, L/h, L/min, kWh, Wh, MJ, kW or W. It is needed unless a column's name states it.
        rise: The kelvins by which litres have been heated.
        step: The minutes between the rows of a file without times.
    """
    return _draws(
        path, _opened(path, options), unit, rise, step, load, [] if notes is None else notes, options
    )


def _draws(
    path: Source,
    table: Table,
    unit: str | None,
    rise: float,
    step: int | None,
    load: str | None,
    notes: list[str],
    options: dict[str, Any],
) -> pd.DataFrame:
    columns = list(table.cells.columns)
    if len(columns) > 1:
        load = load or _named(columns, _DRAW, names.TEMPERATURE)
        amounts = _local(path, load, notes, options)
    with blaming(source_name(path)):
        unit = _unit(unit, [load] if load else columns)
        if len(columns) == 1:
            amounts, unit = _undated(table, step, options.get("decimal"), notes), unit or "L/h"
        if unit is None:
            raise ValueError(
                f"no column states the unit of the draws; pass unit='L' or another of {listed(_UNITS)}. "
                "For temperatures, pass power='FILE'"
            )
        heat = _in_kwh(amounts, unit, check_positive("rise", rise))
    daily = float(np.nanmean(heat)) * 24 / _hours(heat)
    heated = f", heated by {rise:g} K" if unit.startswith("L") else ""
    notes.append(f"Read the draws in {unit}{heated}: {daily:.3g} kWh a household a day.")
    return heat


def _opened(path: Source, options: dict[str, Any]) -> Table:
    with blaming(source_name(path)):
        return open_table(path, sheet=options.get("sheet"), notes=[], find=_column_or_table)


def _column_or_table(grid: pd.DataFrame, notes: list[str], *, comma_separated: bool = False) -> Table:
    """The table, or else a lone column of numbers under the last line of text before them."""
    grid = grid[(grid != "").any(axis=1)]
    if not grid.empty and (grid.tail(HEAD_ROWS) != "").any().sum() == 1:
        cells = grid.loc[:, (grid.tail(HEAD_ROWS) != "").any()].iloc[:, 0]
        first = int(matches(cells, NUMBER_SHAPE).argmax())
        if first or first_data_row(grid.head(HEAD_ROWS)) is None or matches(cells[:1], r"[\d.,]+").all():
            return Table(cells.iloc[first:].to_frame(cells.iloc[first - 1] if first else "draws"))
    return find_table(grid, notes, comma_separated=comma_separated)


def _undated(table: Table, step: int | None, decimal: Any, notes: list[str]) -> pd.DataFrame:
    cells = table.cells
    numbers = read_numbers(cells, essential=list(cells), decimal=decimal, comma_separated=False, notes=notes)  # type: ignore[arg-type]
    if step is None:
        yearly = [m for m in range(1, 61) if 60 % m == 0 and len(cells) * m / 1440 in (365, 366)]
        if not yearly:
            raise ValueError(
                f"the {len(cells):,} rows from {place(cells.index)} have no times, and are not a year at any "
                "step; add a column of times, or set draw_step (in minutes) in the fleet's file"
            )
        step = yearly[0]
    notes.append(f"Read {len(cells):,} rows without times as steps of {step} min from midnight.")
    freq = f"{check_count('draw_step', step, least=1)}min"
    return numbers.set_axis(pd.date_range("2000-01-01", periods=len(cells), freq=freq, tz="UTC"))


def _local(path: Source, column: str | None, notes: list[str], options: dict[str, Any]) -> pd.DataFrame:
    if options.get("tz") is None:
        raise ValueError("hot water follows the local clock; pass tz='Europe/Paris' or another zone")
    frame = read_meters(path, load=column, **options)
    notes += [note for note in frame.attrs["notes"] if note not in notes and "not meters" not in note]
    return frame.rename(columns=lambda name: "heater" if frame.shape[1] == 1 else name).tz_convert(
        frame.attrs["tz"]
    )


def _named(columns: list[str], subject: frozenset[str], other: frozenset[str]) -> str | None:
    """The column of a long file that is named for `subject`. A wide file names all of its own, or none."""
    found = [name for name in columns if names.words(name) & subject and not names.words(name) & other]
    return found[0] if len(found) == 1 else None


def _unit(given: str | None, columns: list[str]) -> str | None:
    def stated(text: str) -> str | None:
        spaced = names.plain(text).replace("_", " ")
        found = (
            u for u, (shape, *_) in _UNITS.items() if re.search(rf"(?<![\w/])({shape})(?![\w/])", spaced)
        )
        return next(found, None)

    if given is not None and stated(str(given)) is None:
        raise ValueError(f"unit={given!r} is not known; choose from {listed(_UNITS)}")
    units = {stated(str(text)) for text in ([given] if given else columns)} - {None}
    if len(units) > 1:
        raise ValueError(f"the columns are in different units, {listed(sorted(map(str, units)))}; keep one")
    return units.pop() if units else None


def _hours(frame: pd.DataFrame) -> float:
    return float(pd.Timedelta(frame.index.freq) / pd.Timedelta(hours=1))  # type: ignore[attr-defined]


def _in_kwh(amounts: pd.DataFrame, unit: str, rise: float) -> pd.DataFrame:
    _, size, hourly = _UNITS[unit]
    heat = rise * KWH_PER_LITRE_KELVIN if unit.startswith("L") else 1
    return amounts * (size * heat * (_hours(amounts) if hourly else 1))
