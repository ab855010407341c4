"""A user's files as a fleet, a target and draws."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_positive
from bandit_hpo.data import names
from bandit_hpo.data.heaters import read_draws, read_tank_readings
from bandit_hpo.data.messages import blaming, counted, listed
from bandit_hpo.data.schedule import read_timetable
from bandit_hpo.data.tables import Source, source_name
from bandit_hpo.data.zones import zone_name
from bandit_hpo.dsm.heaters.days import Day, epoch_minutes, rebinned
from bandit_hpo.dsm.heaters.events import fit_draws, infer_draws
from bandit_hpo.dsm.heaters.fleet import HeaterFleet
from bandit_hpo.dsm.heaters.tank import Rules, Tank
from bandit_hpo.files import StrPath, read_toml

_MEGAWATTS = {"w": 1e-6, "kw": 1e-3, "mw": 1.0, "gw": 1e3}
_CHANGE = names.vocabulary("change delta deviation difference adjustment variation ecart abweichung")
_OF_DRAWS = {"draw_unit": "unit", "draw_step": "step", "draw_rise": "rise"}


def read_fleet(path: StrPath, *, tz: str | None = None, notes: list[str] | None = None) -> HeaterFleet:
    """The fleet in a TOML file: `Rules` at the top, and a `[[tank]]` table for each `Tank`."""
    with blaming(str(path)):
        top = _known(read_toml(path), ["tank", "cells", *(field.name for field in fields(Rules))])
        tables = top.pop("tank", [])
        tables = tables if isinstance(tables, list) else [tables]
        if not tables or not all(isinstance(table, dict) for table in tables):
            raise ValueError("no tank is described; add a line [[tank]], and under it count = 10000")
        tanks = []
        for number, table in enumerate(tables, start=1):
            with blaming(f"tank {number}"):
                named = table if len(tables) == 1 else {"name": f"tank {number}"} | table
                tanks.append(_tank(named, Path(path).parent, tz, [] if notes is None else notes))
        return HeaterFleet(tanks, **top)


def _known(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    spelt = {key.lower().replace("-", "_").replace("liter", "litre"): value for key, value in table.items()}
    for key in sorted(spelt.keys() - set(keys))[:1]:
        near = difflib.get_close_matches(key, keys, n=1) or keys
        raise ValueError(f"{key!r} is not a setting in this place; use {listed(near)}")
    return spelt


def _tank(table: Mapping[str, Any], folder: Path, tz: str | None, notes: list[str]) -> Tank:
    given = _known(table, [*(field.name for field in fields(Tank)), "daily_kwh", *_OF_DRAWS])
    options = {option: given.pop(key) for key, option in _OF_DRAWS.items() if key in given}
    file, daily = given.pop("draws", None), given.pop("daily_kwh", None)
    tank = Tank(**given)
    law = (
        tank.draws
        if file is None
        else fit_draws(read_draws(folder / str(file), tz=tz, notes=notes, **options))
    )
    return replace(tank, draws=law if daily is None else law.scaled_to(check_positive("daily_kwh", daily)))


@dataclass(frozen=True, eq=False)
class Target:
    """What a file asks of a fleet on `day`, in shares of its power. NaN leaves a step free."""

    day: Day
    values: np.ndarray
    is_change: bool

    def plan_arguments(self, fleet: HeaterFleet, state: np.ndarray | None = None) -> dict[str, Any]:
        """The arguments of `fleet.plan`."""
        usual = fleet.nominal(day=self.day, state=state).load if self.is_change else 0
        return {
            "target": usual + self.values,
            "during": ~np.isnan(self.values),
            "day": self.day,
            "state": state,
        }


def read_heater_target(
    path: Source,
    fleet: HeaterFleet,
    *,
    tz: str | None = None,
    day: str | None = None,
    change: bool = False,
    partial: bool = False,
    notes: list[str] | None = None,
    **options: Any,
) -> Target:
    """A load for the fleet, or a `change` to its usual load, in MW unless the column names another unit.

    `day` picks one from a longer file. `partial` leaves the load free where the file has no value. The
    `options` are those of `read_load` for one table of one meter.
    """
    if tz is None:
        raise ValueError("hot water follows the local clock; pass tz='Europe/Paris' or another zone")
    notes = [] if notes is None else notes
    table, column = read_timetable(path, "target", regular=True, tz=tz, notes=notes, **options)
    with blaming(source_name(path)):
        times = pd.DatetimeIndex(table.index).tz_convert(zone_name(tz, option="tz"))
        chosen, spacing, step = Day(day or _only_date(times), tz), times[1] - times[0], fleet.rules.step
        energy = table["target"].to_numpy() * _in_megawatts(column, spacing) * spacing.seconds / 60
        edges = epoch_minutes(times[:1]) + spacing.seconds / 60 * np.arange(len(times) + 1)
        values = rebinned(energy, edges, epoch_minutes(chosen.edges(step))) / step
        is_change = change or bool(names.words(column) & _CHANGE)
        if np.isnan(values).all():
            raise ValueError(
                f"there is no target on {chosen.date}; pass day='{times[0]:%Y-%m-%d}' or another"
            )
        if (missing := chosen.edges(step)[:-1][np.isnan(values)]).size and not partial:
            raise ValueError(
                f"there is no target in {counted(len(missing), 'step')}, from {missing[0]:%H:%M}; fill them, "
                "or pass partial=True to leave the load free there"
            )
        _check_size(values, fleet.megawatts, is_change=is_change)
    notes.append(f"Read the target as {'a change to the usual load' if is_change else 'the whole load'}.")
    if free := int(np.isnan(values).sum()):
        notes.append(f"The load is left free in {counted(free, 'step')} with no target.")
    return Target(chosen, values / fleet.megawatts, is_change)


def _check_size(values: np.ndarray, rated: float, *, is_change: bool) -> None:
    if (most := np.nanmax(np.abs(values))) > rated * (1 + 1e-6):
        raise ValueError(
            f"the target reaches {most:,.6g} MW, and the whole fleet is rated at {rated:,.6g} MW; "
            "correct the number of heaters, or put the unit in the header"
        )
    if not is_change and (least := np.nanmin(values)) < -1e-9:
        raise ValueError(f"a load cannot be {least:.4g} MW; if it is a change, pass change=True")


def _only_date(times: pd.DatetimeIndex) -> str:
    dates = times[:-1].strftime("%Y-%m-%d").unique()  # the last row may be the midnight that closes the day
    if len(dates) > 1:
        raise ValueError(f"it runs from {dates[0]} to {dates[-1]}; pass day={dates[0]!r} or another")
    return str(dates[0])


def _in_megawatts(column: str, step: pd.Timedelta) -> float:
    said = names.words(column)
    if "%" in column or said & {"percent", "pct", "share", "pu"}:
        raise ValueError(f"column {column!r} is not a power; give the target in MW")
    for unit in said & names.POWER_UNITS:
        return _MEGAWATTS[unit.removesuffix("h")] / (step.seconds / 3600 if unit.endswith("h") else 1)
    return 1.0


def read_observed(path: Source, tank: Tank, **options: Any) -> pd.DataFrame:
    """The kWh drawn, from a file of draws or of temperatures. Options are as in `read_tank_readings`."""
    first, on = read_tank_readings(path, kw=tank.kw, **options)
    with blaming(source_name(path)):
        return first if on is None else infer_draws(first, on, tank)
