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

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.linalg

from bandit_hpo.forecast.calendar import DAY, HOUR
from bandit_hpo.forecast.examples import Examples
from bandit_hpo.forecast.ridge import SlotRidge
from bandit_hpo.forecast.timeline import Floats, Rows
from bandit_hpo.surrogate.blas import one_thread

# Variances, in units of the noise's, and how long each kind of drift lasts.
BIAS, BIAS_DAYS = 0.1, 60
SLOPES, SLOPES_DAYS = 0.6, 200
# In mean absolute errors.
LARGEST_ERROR = 3
MEMORY_DAYS = 366
_UNSEEN = 1e16


def corrected(changes: Floats, examples: Examples, ridge: SlotRidge, sizes: Floats) -> Floats:
    """`changes`, (models, examples), each corrected by its own errors. `sizes` are each example's usual."""
    errors = (settled_change(examples) - changes).clip(-LARGEST_ERROR * sizes, LARGEST_ERROR * sizes)
    result = changes.copy()
    with one_thread():
        for group, days, delay in by_day(examples, examples.slots):
            inputs = pd.DataFrame(ridge.standardised(examples, group)).groupby(days).mean()
            daily = pd.DataFrame(errors[:, group].T).groupby(days).mean()
            expected = np.empty(daily.shape)
            # A year at a time, after the year before, so that the work grows no faster than the days.
            for start in range(0, len(daily), MEMORY_DAYS):
                lead_in = min(start, MEMORY_DAYS)
                span = slice(start - lead_in, start + MEMORY_DAYS)
                expected[start : span.stop] = expected_errors(inputs[span], daily[span], delay)[lead_in:]
            result[:, group] += expected[daily.index.get_indexer(pd.Index(days))].T
    return result


def expected_errors(inputs: pd.DataFrame, errors: pd.DataFrame, delay: int) -> Floats:
    """The mean of each day's errors, given those of at least `delay` days before. Days are the index."""
    days, x, unseen = inputs.index.to_numpy(), inputs.to_numpy(), errors.isna().any(axis="columns")
    apart = np.abs(days[:, None] - days)
    ages = np.arange(apart.max() + 1)
    kernel = (SLOPES * np.exp(-ages / SLOPES_DAYS) / x.shape[1])[apart] * (x @ x.T)
    kernel += (BIAS * np.exp(-ages / BIAS_DAYS))[apart] + np.diag(np.where(unseen, _UNSEEN, 1))
    factor = scipy.linalg.cholesky(kernel, lower=True)
    innovations = scipy.linalg.solve_triangular(factor, errors.fillna(0).to_numpy(), lower=True)
    return (factor * (apart >= delay)) @ innovations


def settled_change(examples: Examples) -> Floats:
    """The true change, where it is known by the end of its date. An interval can straddle midnight."""
    return np.where(examples.hours + examples.task.step / HOUR <= 24 + 1e-9, examples.change, np.nan)


def by_day(examples: Examples, keys: Rows) -> Iterator[tuple[Rows, Rows, int]]:
    """For each lead and key: its examples, their days, and how many days an error takes to be known."""
    days = (examples.dates - examples.dates.min()) // np.timedelta64(1, "D")
    groups = pd.Series(days).groupby([examples.leads, keys]).indices
    for group in map(np.asarray, groups.values()):
        notice = examples.task.notices[examples.leads[group[0]]]
        yield group, days[group], 1 + int(np.ceil(notice / DAY))
