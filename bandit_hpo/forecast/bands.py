"""Quantiles of the forecast, from the errors that the networks made on the validation period."""

import numpy as np

from bandit_hpo.forecast.timeline import Floats

PERCENTILES = (5, 10, 25, 50, 75, 90, 95)


def error_quantiles(errors: Floats, hours: Floats) -> Floats:
    """Offsets from the forecast, (24, len(PERCENTILES)), for each hour of the day.

    Errors grow through the day, but one hour has too few to show its tails. So their size is taken from
    the hours nearby, and their shape from all hours together.
    """
    hour_of_error = hours.astype(int)
    # A bias in the validation period need not recur, so the forecast stays the median.
    errors = errors - np.median(errors)
    nearness = np.exp(-np.abs(np.arange(24)[:, None] - hour_of_error))
    size = nearness @ np.abs(errors) / nearness.sum(axis=1) + np.finfo(float).eps
    return np.outer(size, np.percentile(errors / size[hour_of_error], PERCENTILES))
