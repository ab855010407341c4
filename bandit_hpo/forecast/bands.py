"""Quantiles of the forecast, from errors on days that the networks were not fitted on.

An error is modelled as a usual size for its lead and hour, times how large errors have lately been, times
a draw from one distribution. So the bands widen when the model meets a season or a regime that is new to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bandit_hpo.arrays import Array
from bandit_hpo.data.calendar import DAY, HOUR
from bandit_hpo.forecast.examples import DAY_HOURS, Examples
from bandit_hpo.forecast.timeline import Rows

PERCENTILES = (5, 10, 25, 50, 75, 90, 95)
HALF_LIFE_DAYS = 7
# Until there are recent errors, they are taken to be of the usual size, with the weight of so many days.
PRIOR_DAYS = 1
# In usual sizes. One day's outage should not blow up the bands for weeks.
LARGEST_DAY = 5

#: Some examples, and the changes that were predicted for them out of sample.
Hindcast = tuple[Examples, Array]


@dataclass(frozen=True, eq=False)
class Bands:
    """`sizes`, (horizon, 24), are mean absolute errors; `quantiles`, (horizon, 24, 7), are offsets."""

    sizes: Array
    quantiles: Array

    @classmethod
    def fit(cls, hindcasts: Sequence[Hindcast]) -> Self:
        sizes = usual_sizes(hindcasts)
        draws = np.concatenate(
            [
                (examples.change - change) / at(sizes, examples) / recent_scale(examples, change, sizes)
                for examples, change in hindcasts
            ]
        )
        # A bias in the past need not recur, so the forecast stays the median.
        shape = np.nanpercentile(draws - np.nanmedian(draws), PERCENTILES)
        # A day's errors move together, so few days tell their size poorly, and the best trials were lucky.
        n_days = sum(len(np.unique(examples.dates)) for examples, _ in hindcasts)
        return cls(sizes, sizes[..., None] * shape * (1 + 1 / n_days))


def at(table: Array, examples: Examples) -> Array:
    """Each example's entry of a table by lead and hour."""
    return table[examples.leads, examples.hours.astype(int)]


def usual_sizes(hindcasts: Sequence[Hindcast]) -> Array:
    """One hour has too few errors to show their size, so the hours nearby count too."""
    sums, counts = np.zeros((2, hindcasts[0][0].task.horizon, DAY_HOURS))
    for examples, change in hindcasts:
        errors, cells = np.abs(examples.change - change), (examples.leads, examples.hours.astype(int))
        np.add.at(sums, cells, np.nan_to_num(errors))
        np.add.at(counts, cells, np.isfinite(errors))
    nearness = np.exp(-np.abs(np.subtract.outer(np.arange(DAY_HOURS), np.arange(DAY_HOURS))))
    return sums @ nearness / (counts @ nearness) + np.finfo(float).eps


def recent_scale(examples: Examples, change: Array, sizes: Array) -> Array:
    """How large the errors known at each example's issue time have been, beside their usual sizes."""
    ratios = np.abs(settled_change(examples) - change) / at(sizes, examples)
    scale = np.empty(len(change))
    for group, days, delay in by_day(examples, examples.leads):
        counts = np.bincount(days, np.isfinite(ratios[group]))
        daily = np.minimum(np.bincount(days, np.nan_to_num(ratios[group])) / counts.clip(1), LARGEST_DAY)
        weights = np.r_[np.zeros(delay), 0.5 ** (np.arange(len(daily)) / HALF_LIFE_DAYS)]
        total, weight = (np.convolve(values, weights)[days] for values in (daily, counts > 0))
        scale[group] = (PRIOR_DAYS + total) / (PRIOR_DAYS + weight)
    return scale


def settled_change(examples: Examples) -> Array:
    """The true change, where it is known by the end of its date. An interval can straddle midnight."""
    return np.where(examples.hours + examples.task.step / HOUR <= 24 + 1e-9, examples.change, np.nan)


def by_day(examples: Examples, keys: Rows) -> Iterator[tuple[Rows, Rows, int]]:
    """For each lead and key: its examples, their days, and how many days an error takes to be known."""
    days = (examples.dates - examples.dates.min()) // np.timedelta64(1, "D")
    groups = pd.Series(days).groupby([examples.leads, keys]).indices
    for group in map(np.asarray, groups.values()):
        notice = examples.task.notices[examples.leads[group[0]]]
        yield group, days[group], 1 + int(np.ceil(notice / DAY))
