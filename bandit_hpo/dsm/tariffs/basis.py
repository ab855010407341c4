"""The features of demand that do not depend on the tariff: functions of the calendar and the weather."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.data.calendar import kinds_of_weekday
from bandit_hpo.space import Array, Indices

_INERTIA = pd.Timedelta(hours=34.48)  # the half-life of a smoothing by 0.99 every half-hour
_LONGEST_BRIDGE = pd.Timedelta(hours=6)


@dataclass(frozen=True)
class Conditions:
    """The calendar and the weather of each slot of a regular grid."""

    clock: Array  # the local time, as a fraction of the day
    weekday: Indices
    season: Array  # as a fraction of the year
    temperature: Array  # NaN where it is unknown
    felt: Array  # the temperature that buildings feel, smoothed over days

    @classmethod
    def of(
        cls, temperature: pd.Series, tz: str, step: pd.Timedelta, country: str | None = None
    ) -> "Conditions":
        local = pd.DatetimeIndex(temperature.index).tz_convert(tz)
        clock = (local.hour + local.minute / 60).to_numpy() / 24
        season = (local.day_of_year.to_numpy() - 1 + clock) / (365 + local.is_leap_year)
        bridged = temperature.interpolate(limit=_LONGEST_BRIDGE // step, limit_area="inside")
        felt = bridged.ewm(halflife=_INERTIA / step, adjust=False).mean()
        weekday = kinds_of_weekday(local.tz_localize(None), country)
        return cls(clock, weekday, season, bridged.to_numpy(), felt.to_numpy())

    def only(self, rows: np.ndarray) -> "Conditions":
        return Conditions(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Basis:
    """Features within ±1, and how firmly each one's coefficient is drawn to zero."""

    rows: Array
    penalty: Array


def spline_basis(conditions: Conditions, fitted: np.ndarray) -> Basis:
    """Cubic splines of time of day, season and temperature, and weekdays. The day's shape varies with the
    weekend, the season and the temperature. The knots span the temperatures of the `fitted` rows."""
    warmth, felt = (_scaled(values, fitted) for values in (conditions.temperature, conditions.felt))
    shape, weekdays = _splines(conditions.clock, 12, periodic=True), np.eye(7)[conditions.weekday]
    coarse, turn = _splines(conditions.clock, 8, periodic=True), 2 * np.pi * conditions.season[:, None]
    blocks = [
        (np.ones((len(warmth), 1)), 1e-6),
        (_splines(conditions.clock, 24, periodic=True), 0.01),
        (weekdays, 3),
        (_splines(conditions.season, 8, periodic=True), 10),
        (_splines(warmth, 3), 3),
        (_splines(felt, 3), 3),
        (shape * weekdays[:, 5:6], 0.3),
        (shape * weekdays[:, 6:], 0.3),
        (shape * np.cos(turn), 1),
        (shape * np.sin(turn), 1),
        (coarse * (2 * warmth[:, None] - 1), 3),
    ]
    penalty = np.concatenate([np.full(block.shape[1], firmness) for block, firmness in blocks])
    return Basis(np.hstack([block for block, _ in blocks]), penalty)


def authors_basis(conditions: Conditions, fitted: np.ndarray) -> Basis:
    """The features of Brégère and Stoltz's course: a level for each slot of the week, a temperature slope
    for each slot of the day, the temperature squared and smoothed, and one yearly wave."""
    clocks, slot = np.unique(conditions.clock, return_inverse=True)
    warmth, turn = _scaled(conditions.temperature, fitted), 2 * np.pi * conditions.season
    rows = np.column_stack(
        [
            np.eye(7 * len(clocks))[conditions.weekday * len(clocks) + slot],
            np.eye(len(clocks))[slot] * warmth[:, None],
            warmth**2,
            _scaled(conditions.felt, fitted),
            np.cos(turn),
            np.sin(turn),
        ]
    )
    return Basis(rows, np.full(rows.shape[1], 1e-6))


BASES: dict[str, Callable[[Conditions, np.ndarray], Basis]] = {
    "splines": spline_basis,
    "authors": authors_basis,
}


def _scaled(values: Array, fitted: np.ndarray) -> Array:
    """From 0 to 1 over the fitted rows, and held at the ends beyond them."""
    lowest, highest = values[fitted].min(), values[fitted].max()
    return np.nan_to_num((values - lowest) / (highest - lowest or 1)).clip(0, 1)


def _splines(values: Array, n_pieces: int, *, periodic: bool = False) -> Array:
    from sklearn.preprocessing import SplineTransformer  # A second's import, which the trackers do not need.

    knots = np.linspace(0, 1, n_pieces + 1)[:, None]
    splines = SplineTransformer(knots=knots, extrapolation="periodic" if periodic else "constant").fit(knots)
    distinct, codes = np.unique(values, return_inverse=True)
    return splines.transform(distinct[:, None])[codes]
