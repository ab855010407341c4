"""Shapley values of the load-shedding game, [total load - limit]+, without sampling."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.shapley.exact import exact_values, subset_sums
from bandit_hpo.shapley.games import batches
from bandit_hpo.shapley.series import capped_shares

_ENUMERATED_PLAYERS = 20


def shedding_shares(loads: ArrayLike, limit: ArrayLike) -> np.ndarray:
    """Each player's Shapley share of the load above `limit`, summed over periods, in the unit of the loads.

    The shares add up to the excess. The error of each is below 1e-5 of it or of the mean share, or 1e-9 of
    the mean load, whichever is most. An exporter's share is negative: it is paid for the excess that it takes
    away, also in a period that stayed within the limit because of it.

    Args:
        loads: (players,) or (periods, players). Negative for export.
        limit: One number, or one for each period; infinite for a period that has no limit.
    """
    table, limits = _checked(loads, limit)
    # Where the importers together keep to the limit, so does every coalition.
    at_risk = np.flatnonzero(table.sum(axis=1, where=table > 0) > limits)
    if table.shape[1] <= _ENUMERATED_PLAYERS:
        return _enumerated(table[at_risk], limits[at_risk])
    shares = np.zeros(table.shape[1])
    mean_excess = (table.sum(axis=1) - limits).clip(0).sum() / max(len(at_risk), 1)
    for period in at_risk:
        active = table[period] != 0
        shares[active] += _one_period(table[period, active], limits[period], mean_excess)
    return shares


def _enumerated(table: np.ndarray, limits: np.ndarray) -> np.ndarray:
    worths = np.zeros(2 ** table.shape[1])
    for rows in batches(len(table), len(worths)):
        worths += (subset_sums(table[rows]) - limits[rows, None]).clip(0).sum(axis=0)
    return exact_values(worths)


def _one_period(x: np.ndarray, limit: float, mean_excess: float) -> np.ndarray:
    if len(x) <= _ENUMERATED_PLAYERS:
        return _enumerated(x[None], np.array([limit]))
    excess, export = x.sum() - limit, -x.sum(where=x < 0)
    # Read each order of arrival backwards, and the game becomes min(total, excess). It is also the total
    # less min(total, limit). The form with the smaller cap is quicker, and keeps small shares accurate.
    cap = min(excess, limit)
    slack = cap + export
    if slack <= 0:
        return x * (limit < excess)
    unit = _common_unit(x)
    scale = unit or np.abs(x).max()
    scaled, slack = np.round(x / scale) if unit else x / scale, slack / scale
    # A load whose presence, or an export whose absence, takes every coalition past the cap can be smaller.
    ceiling = math.ceil(2 * slack) if unit else 2 * slack
    scaled = scaled.clip(-ceiling, ceiling)
    shares = scale * capped_shares(
        scaled, slack + scaled.sum(where=scaled < 0), whole=bool(unit), company=mean_excess / scale
    )
    return x - shares if limit < excess else shares


def _common_unit(x: np.ndarray) -> float | None:
    """The largest decimal number, such as 1 or 0.25, of which every load is a whole multiple."""
    digit = 10.0 ** (math.floor(math.log10(np.abs(x).max())) - 8)
    for part in (x[:100], x):  # the first few usually settle it
        digits = np.round(part / digit)
        if not np.allclose(digits, part / digit, rtol=1e-14, atol=0):
            return None
    return float(digit * np.gcd.reduce(digits.astype(np.int64)))


def _checked(loads: ArrayLike, limit: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    table, limits = np.asarray(loads, dtype=float), np.asarray(limit, dtype=float)
    if table.ndim not in (1, 2) or not table.size:
        raise ValueError(f"loads has shape {table.shape}; give (players,) or (periods, players), not empty")
    if not np.isfinite(table).all():
        where = np.argwhere(~np.isfinite(table))[0].tolist()
        raise ValueError(f"loads{where} is {table[*where]}; estimate missing readings, as dsm.settle does")
    table = np.atleast_2d(table)
    if limits.shape not in ((), (len(table),)):
        raise ValueError(f"limit has shape {limits.shape}; give one number, or {len(table):,}, one a period")
    if not (limits >= 0).all():
        raise ValueError(f"limit must be 0 or more, not {limits[~(limits >= 0)].flat[0]}")
    return table, np.broadcast_to(limits, len(table))
