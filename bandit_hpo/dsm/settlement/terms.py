"""The limit and the price of each interval, with their units made plain."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_weight
from bandit_hpo.data.grid import usual_step
from bandit_hpo.data.messages import minutes
from bandit_hpo.data.meter_columns import UNITS

Term: TypeAlias = float | str | pd.Series
"""A number, text with a unit, or a series indexed by interval start that has any unit in `attrs["unit"]`."""

_QUANTITY = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(?:/ *|per )?([kmg]?wh?)?", re.IGNORECASE)
EXAMPLES = {"limit": "200kW", "price": "0.25/kWh"}
_KILO = {"W": 1e-3, "k": 1.0, "M": 1e3, "G": 1e6}
_HOUR = pd.Timedelta(hours=1)


@dataclass(frozen=True)
class Metering:
    """When the readings were taken, and their unit if that is known."""

    times: pd.DatetimeIndex
    step: pd.Timedelta
    unit: str | None

    @property
    def kwh(self) -> float:
        """The energy of a reading of 1."""
        return _kwh(self.unit or "kWh", self.step)


def is_quantity(text: str) -> bool:
    return bool(_QUANTITY.fullmatch(text.strip()))


def unit_named(unit: str | None) -> str | None:
    if unit is not None and str(unit).lower() not in UNITS:
        raise ValueError(f"unit={unit!r} is not known; choose from {', '.join(UNITS.values())}")
    return unit and UNITS[unit.lower()]


def limits(limit: Term, metering: Metering) -> np.ndarray:
    """The limit of each interval in the unit of the readings; infinite where there is none."""
    values, unit, step = _per_interval("limit", limit, metering)
    values = np.nan_to_num(values, nan=np.inf, posinf=np.inf)
    if unit is not None:
        _check_unit_known("limit", unit, metering)
        return values * (_kwh(unit, step) * (metering.step / step) / metering.kwh)
    if step != metering.step and not (metering.unit or "").endswith("W"):
        raise ValueError(
            f"the limit is given every {minutes(step)} and the readings every {minutes(metering.step)}, so "
            "it could be energy in either; name its column with a unit, such as 'limit (kW)'"
        )
    return values


def prices(price: Term, metering: Metering, *, needed: np.ndarray) -> np.ndarray:
    """The price of each interval, per kWh."""
    values, unit, _ = _per_interval("price", price, metering)
    if (lacking := needed & ~np.isfinite(values)).any():
        raise ValueError(
            f"there is no price for {metering.times[lacking][0]:%Y-%m-%d %H:%M %Z}, when the limit was at "
            "stake; give a price for that interval"
        )
    if unit is None and _KILO[(metering.unit or "kWh")[0]] > 1:
        raise ValueError(
            f"the readings are in {metering.unit}, so the price could be per kWh or per MWh; "
            "give its unit, as in price='120/MWh' or a column named 'price (EUR/MWh)'"
        )
    if unit is not None:
        if unit.endswith("W"):
            raise ValueError(f"the price is per {unit}, but it is for excess energy; give it per {unit}h")
        if unit != "kWh":
            _check_unit_known("price", unit, metering)
    return np.nan_to_num(values) / _kwh(unit or "kWh", _HOUR)


def _kwh(unit: str, step: pd.Timedelta) -> float:
    return _KILO[unit[0]] * (step / _HOUR if unit.endswith("W") else 1)


def _check_unit_known(name: str, unit: str, metering: Metering) -> None:
    if metering.unit is None:
        raise ValueError(
            f"the {name} has the unit {unit}, but the readings state none; pass unit='kWh' if each is the "
            "energy of its interval, or unit='kW' if it is the mean power"
        )


def _per_interval(name: str, term: Term, metering: Metering) -> tuple[np.ndarray, str | None, pd.Timedelta]:
    """The values, with NaN where none is given; their unit; and the length of time that each is for."""
    if isinstance(term, pd.Series):
        return _scheduled(name, term, metering)
    unit = None
    if isinstance(term, str):
        if not (found := _QUANTITY.fullmatch(term.strip())):
            raise ValueError(f"{name}={term!r} is not an amount; write it like {name}={EXAMPLES[name]!r}")
        term, unit = float(found[1]), unit_named(found[2])
    return np.full(len(metering.times), check_weight(name, term)), unit, metering.step


def _scheduled(
    name: str, schedule: pd.Series, metering: Metering
) -> tuple[np.ndarray, str | None, pd.Timedelta]:
    starts = schedule.index
    if not isinstance(starts, pd.DatetimeIndex) or starts.tz is None or not starts.is_unique or starts.empty:
        raise ValueError(f"{name} must be indexed by distinct times that have a zone, as read_schedule gives")
    if (schedule < 0).any():
        raise ValueError(f"{name} is {schedule.min():g} at {schedule.idxmin()}; give 0 or more")
    step = metering.step
    if len(starts) > 1:
        step = usual_step(starts.tz_convert(None).as_unit("s").to_numpy(), np.ones(len(starts), bool))
    if step > max(_HOUR, metering.step):
        raise ValueError(
            f"the {name}'s rows are {minutes(step)} apart, so each could hold for one interval or until the "
            "next; give a row for every interval, and end a single one with a row whose cell is empty"
        )
    zero = pd.Timedelta(0)
    if (
        step < metering.step
        or step % metering.step
        or ((starts - metering.times[0]) % metering.step > zero).any()
    ):
        raise ValueError(
            f"the {name}'s intervals of {minutes(step)} from {starts[0]:%H:%M %Z} cut through the readings' "
            f"of {minutes(metering.step)} from {metering.times[0]:%H:%M %Z}; resample it"
        )
    ordered = schedule.astype(float).tz_convert(metering.times.tz).sort_index()
    values = ordered.reindex(metering.times, method="ffill", tolerance=step - metering.step).to_numpy()
    if np.isnan(values).all():
        raise ValueError(
            f"the {name} runs from {starts.min():%Y-%m-%d} to {starts.max():%Y-%m-%d}, but the readings from "
            f"{metering.times[0]:%Y-%m-%d} to {metering.times[-1]:%Y-%m-%d}; give it for the same days"
        )
    return values, unit_named(schedule.attrs.get("unit")), step
