"""Correcting each forecast by the errors that were known at its issue time.

Load drifts after a model is fitted: customers come, panels go up, a season arrives that training never saw.
For each lead and slot, the errors of successive days are taken as a Gaussian process, and each day gets its
mean given the earlier days. It is a Kalman filter on a bias and on the inputs' weights, in kernel form.

    n        days
    x        (n, F) standardised inputs
    e        (n, models) errors of the level, cut off so that one odd day teaches little
    K        (n, n) BIAS exp(-|i - j| / BIAS_DAYS) + SLOPES exp(-|i - j| / SLOPES_DAYS) x_i.x_j / F + noise
    L        K's Cholesky factor. L⁻¹e are the innovations, and L's row i weighs them for day i
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.linalg
from numpy.typing import NDArray

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.bands import at, by_day, recent_scale, settled_change
from bandit_hpo.forecast.examples import Examples
from bandit_hpo.forecast.ridge import SlotRidge
from bandit_hpo.forecast.timeline import Rows
from bandit_hpo.surrogate.blas import one_thread

# Variances, in units of the noise's, and how long each kind of drift lasts.
BIAS, BIAS_DAYS = 0.1, 60
SLOPES, SLOPES_DAYS = 0.6, 200
# In mean absolute errors.
LARGEST_ERROR = 3
MEMORY_DAYS = 366
_UNSEEN = 1e16


class Smoother(NamedTuple):
    """For one lead and slot: `weights` take the sums of each day's errors to the expected errors.

    `sources` and `targets` are examples, and `source_days` and `target_days` their columns and rows.
    """

    sources: Rows
    source_days: Rows
    targets: Rows
    target_days: Rows
    weights: NDArray[np.float32]


def corrected(changes: Array, examples: Examples, smoothers: Iterable[Smoother], sizes: Array) -> Array:
    """`changes`, (models, examples), each corrected by its own errors. `sizes` are those of `Bands`."""
    # The cut-off follows recent errors, so that a lasting shift is soon learnt in full.
    scales = np.array([recent_scale(examples, change, sizes) for change in changes])
    limits = LARGEST_ERROR * at(sizes, examples) * scales
    errors = (settled_change(examples) - changes).clip(-limits, limits)
    result = changes.copy()
    with one_thread():
        for sources, source_days, targets, target_days, weights in smoothers:
            sums = np.zeros((weights.shape[1], len(changes)))
            np.add.at(sums, source_days, errors[:, sources].T)
            result[:, targets] += (weights @ sums)[target_days].T
    return result


def smoothers_of(examples: Examples, ridge: SlotRidge) -> Iterator[Smoother]:
    """They depend on the inputs alone, so one set serves every model."""
    is_seen = np.isfinite(settled_change(examples))
    for group, days, delay in by_day(examples, examples.slots):
        daily = pd.DataFrame(ridge.standardised(examples, group)).groupby(days).mean()
        places = daily.index.get_indexer(pd.Index(days))
        counts = np.bincount(places, is_seen[group])
        # A year at a time, after the year before, so that the work grows no faster than the days.
        for start in range(0, len(daily), MEMORY_DAYS):
            first, stop = max(start - MEMORY_DAYS, 0), start + MEMORY_DAYS
            weights = filter_weights(daily.iloc[first:stop], counts[first:stop] > 0, delay)
            sources = (first <= places) & (places < stop) & is_seen[group]
            targets = (start <= places) & (places < stop)
            yield Smoother(
                sources=group[sources],
                source_days=places[sources] - first,
                targets=group[targets],
                target_days=places[targets] - start,
                weights=(weights[start - first :] / counts[first:stop].clip(1)).astype(np.float32),
            )


@one_thread()
def filter_weights(inputs: pd.DataFrame, is_seen: NDArray[np.bool_], delay: int) -> Array:
    """(n, n). Row i gives day i's mean from the errors at least `delay` days before. Days are the index."""
    days, x = inputs.index.to_numpy(), inputs.to_numpy()
    apart = np.abs(days[:, None] - days)
    ages = np.arange(apart.max() + 1)
    kernel = (SLOPES * np.exp(-ages / SLOPES_DAYS) / x.shape[1])[apart] * (x @ x.T)
    kernel += (BIAS * np.exp(-ages / BIAS_DAYS))[apart] + np.diag(np.where(is_seen, 1, _UNSEEN))
    factor = scipy.linalg.cholesky(kernel, lower=True)
    return scipy.linalg.solve_triangular(factor, (factor * (apart >= delay)).T, lower=True, trans="T").T
