"""From heaters' readings to counts of draws.

The model takes draws in different steps to be independent. A bath that spans two steps must therefore count
as one large draw: as two small ones it would never empty a tank. But neighbouring draws also meet by chance,
so only that share of them is joined which gives the model the readings' variance.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from bandit_hpo.dsm.heaters.days import epoch_minutes, minute_of_day, rebinned
from bandit_hpo.dsm.heaters.draws import SIZES, SLOT_MINUTES, SLOTS, DrawLaw
from bandit_hpo.dsm.heaters.tank import Tank

_LONGEST_DRAW = 4  # slots
_BLUR = 3.0
_LEAST_DRAW = 0.02  # kWh
_UNEXPLAINED = 1.0  # kelvins a day


def reading_edges(name: str, readings: pd.DataFrame) -> pd.DatetimeIndex:
    """The starts of the intervals of `readings`, and the end of the last."""
    times = getattr(readings, "index", None)
    if not isinstance(times, pd.DatetimeIndex) or times.tz is None or len(times) < 2:
        raise ValueError(f"{name} must be a data frame indexed by local times, with their zone")
    if len(steps := np.unique(np.diff(epoch_minutes(times)))) > 1 or not 0 < steps[0] <= 60:
        raise ValueError(f"{name} must be at a regular step of an hour or less; put NaN in its gaps")
    return pd.date_range(times[0], periods=len(times) + 1, freq=times[1] - times[0])


def in_slots(draws: pd.DataFrame) -> pd.DataFrame:
    """kWh in the intervals of `draws`, as kWh in slots."""
    edges, heat = reading_edges("draws", draws), draws.to_numpy(dtype=float)
    for row, column in np.argwhere((heat < 0) | (heat > SIZES[-1]))[:1]:
        raise ValueError(
            f"{draws.columns[column]!r} draws {heat[row, column]:.4g} kWh at {edges[row]:%Y-%m-%d %H:%M}, "
            f"which is not from 0 to {SIZES[-1]:g}; correct or empty that reading, or check the unit"
        )
    slot = f"{SLOT_MINUTES}min"
    slots = pd.date_range(edges.tz_convert("UTC")[0].ceil(slot), edges.tz_convert("UTC")[-1], freq=slot)
    if len(slots) < 2:
        raise ValueError(f"draws covers no whole {SLOT_MINUTES} minutes; give more readings")
    summed = rebinned(heat, epoch_minutes(edges), epoch_minutes(slots))
    return pd.DataFrame(np.where(summed < 1e-6, 0, summed), slots[:-1].tz_convert(edges.tz))


def count_draws(slotted: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """(SLOTS, 1 + sizes) the households watched in each slot of the day, and then their draws by size.

    `slotted` is what `in_slots` gives, and each of its rows counts with one of the `weights`.
    """
    slot = minute_of_day(pd.DatetimeIndex(slotted.index)) // SLOT_MINUTES
    heat = slotted.to_numpy()
    counts, read = np.zeros((SLOTS, 1 + len(SIZES))), np.isfinite(heat).sum(axis=1)
    counts[:, 0] = np.bincount(slot, weights * read, minlength=SLOTS)

    home, row = np.nonzero(heat.T > 0)
    order = np.arange(len(row))
    begins = (np.diff(row, prepend=-2) != 1) | (np.diff(home, prepend=-1) != 0)
    draw = np.cumsum((order - np.maximum.accumulate(order * begins)) % _LONGEST_DRAW == 0) - 1
    pieces = heat[row, home]
    whole = np.bincount(draw, pieces)
    middle = np.bincount(draw, pieces * row) / whole

    by_slot = _smoothed(np.array([np.bincount(slot, x, SLOTS) for x in (read, np.nansum(heat, axis=1))]).T)
    unusual = np.nan_to_num(heat - (by_slot[:, 1] / by_slot[:, 0].clip(1e-12))[slot, None])
    covariance = 2 * sum(np.vdot(unusual[lag:], unusual[:-lag]) for lag in range(1, _LONGEST_DRAW))
    joined = np.clip(covariance / max(whole @ whole - pieces @ pieces, 1e-12), 0, 1)

    for share, sizes, times in ((joined, whole, middle), (1 - joined, pieces, row)):
        for rows, in_time in _neighbours(times.clip(0, len(heat) - 1)):
            for kinds, in_size in _neighbours(np.interp(sizes, SIZES, np.arange(len(SIZES)))):
                np.add.at(counts, (slot[rows], 1 + kinds), share * weights[rows] * in_time * in_size)
    return counts


def blur(days: float) -> float:
    """The slots over which a sample of so many household-days is smoothed."""
    return _BLUR / max(days, 1) ** 0.2


def _smoothed(counts: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(counts.astype(float), blur(counts[:, 0].mean()), axis=0, mode="wrap")


def smoothed_law(counts: np.ndarray, prior: np.ndarray | float = 0.0) -> DrawLaw:
    """The law that `count_draws` shows, with `prior` added to the counts."""
    smooth = _smoothed(counts) + prior
    watched = np.maximum(smooth[:, :1], smooth[:, 1:].sum(axis=1, keepdims=True))
    return DrawLaw(SIZES, smooth[:, 1:] / watched)


def fit_draws(draws: pd.DataFrame) -> DrawLaw:
    """The law of `draws`: kWh in each interval, indexed by local time, with a column for each household."""
    slotted = in_slots(draws)
    counts = count_draws(slotted, np.ones(len(slotted)))
    if not counts[:, 0].all():
        hour, minute = divmod(SLOT_MINUTES * int(counts[:, 0].argmin()), 60)
        raise ValueError(
            f"no draws were read at {hour:02}:{minute:02} on any day; give at least one whole day"
        )
    return smoothed_law(counts)


def whole_days(draws: pd.DataFrame, step: int) -> np.ndarray:
    """(steps, days) the kWh of every household's whole days of 24 hours, for a simulation to replay."""
    slotted = in_slots(draws)
    times = pd.DatetimeIndex(slotted.index)
    days = [day.to_numpy() for _, day in slotted.groupby(times.date) if len(day) == SLOTS]
    whole = pd.DataFrame(np.hstack([np.zeros((SLOTS, 0)), *days])).dropna(axis="columns").to_numpy()
    if not whole.size:
        raise ValueError("the draws have no whole day without gaps; give at least one")
    minutes = SLOTS * SLOT_MINUTES
    return rebinned(whole, np.arange(0, minutes + 1, SLOT_MINUTES), np.arange(0, minutes + 1, step)).clip(0)


def infer_draws(temperatures: pd.DataFrame, on: pd.DataFrame, tank: Tank) -> pd.DataFrame:
    """The kWh drawn in each interval, by each tank's balance of energy.

    Args:
        temperatures: The tanks' mean °C as each interval starts, indexed by local time.
        on: The share of each interval for which the element was on, with the same columns.
    """
    edges = reading_edges("temperatures", temperatures)
    if reading_edges("on", on).freq != edges.freq or not set(on.columns) & set(temperatures.columns):
        raise ValueError("the temperatures and the power must be of the same heaters, at the same step")
    degrees, duty = temperatures.to_numpy(dtype=float), on.reindex_like(temperatures).to_numpy(dtype=float)
    for name, values, most, unit in (("temperature", degrees, 100, "°C"), ("power", duty, 1.25, "of kw")):
        for row, column in np.argwhere((values < 0) | (values > most))[:1]:
            raise ValueError(
                f"the {name} of {temperatures.columns[column]!r} at {edges[row]:%Y-%m-%d %H:%M} is "
                f"{values[row, column]:.4g} {unit}; correct or empty it, or check the unit and the tank"
            )
    hours = (edges[1] - edges[0]) / pd.Timedelta(hours=1)
    after = np.vstack([degrees[1:], np.full(degrees.shape[1], np.nan)])
    lost = tank.loss / 1000 * ((degrees + after) / 2 - tank.ambient)
    balance = (tank.kw * duty - lost) * hours - tank.kwh_per_kelvin * (after - degrees)
    known = balance[np.isfinite(balance)]
    if not known.size or known.mean() * 24 / hours < -_UNEXPLAINED * tank.kwh_per_kelvin:
        raise ValueError(
            f"the temperatures and the power do not fit tank {tank.name!r}: they share no times, or the "
            "tanks keep more heat than they are given; check its litres, kw and loss"
        )
    # No draw is negative, so the negative balances show the sensors' noise.
    least = max(-2 * float(np.quantile(known, 0.01)), _LEAST_DRAW)
    return pd.DataFrame(_denoised(balance, least), temperatures.index, temperatures.columns)


def _denoised(balance: np.ndarray, least: float) -> np.ndarray:
    """Carry each balance forward until it is clearly a draw. The noise cancels, and no heat is lost."""
    draws = np.where(np.isfinite(balance), 0.0, np.nan)
    carried, drawing = np.zeros(balance.shape[1]), np.zeros(balance.shape[1], dtype=bool)
    for drawn, row in zip(draws, np.nan_to_num(balance), strict=True):
        carried += row
        drawing = carried > np.where(drawing, least / 2, least)
        drawn[drawing] += carried[drawing]
        carried[drawing] = 0
    return draws


def _neighbours(position: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    below = position.astype(int)
    return [(below, 1 - (position - below)), (np.ceil(position).astype(int), position - below)]
