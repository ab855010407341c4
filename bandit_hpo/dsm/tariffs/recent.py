"""What the latest errors of a model say about a day to come: where its demand lies, and how surely.

Series run over a regular grid that ends with the day to plan, which begins at `start`. The newest reading
is at `newest`. Each earlier day is treated as if it had been planned the same time ahead, so that what is
fitted on the past holds for the day in hand.
"""

from statistics import NormalDist

import numpy as np
from scipy.ndimage import uniform_filter1d

from bandit_hpo.dsm.fading import fading_sums
from bandit_hpo.space import Array

_LEVEL_HALF_LIVES = (1 / 24, 0.5, 7)  # in days
_SLOT_HALF_LIVES = (2, 10)
_MOMENTUM = 1 / 6  # the days in which the very latest error fades
_SPREAD_HALF_LIVES = (3, 21)


class Hindsight:
    """Looks back from each slot to what was known when its day was planned."""

    def __init__(self, length: int, *, start: int, newest: int, per_day: int) -> None:
        slots = np.arange(length)
        self._per_day = per_day
        self._ahead = np.where(slots < start, (slots - start) % per_day, slots - start) + start - newest
        self._latest = slots - self._ahead
        self._same_slot = slots + per_day * (-self._ahead // per_day)

    def features(self, errors: Array) -> Array:
        """Averages of the `errors` known at planning time, (n, 5). A missing one is 0."""
        levels = [_at(_smoothed(errors, days * self._per_day), self._latest) for days in _LEVEL_HALF_LIVES]
        levels[0] *= np.exp(-(self._ahead - self._ahead.min()) / (_MOMENTUM * self._per_day))
        return np.column_stack([*levels, *(self._by_slot(errors, days) for days in _SLOT_HALF_LIVES)])

    def variances(self, errors: Array, known: np.ndarray) -> Array:
        """The mean square of the errors known at planning time: recent ones, around the same time of day."""
        width = self._per_day // 12 | 1
        squares, counts = (
            uniform_filter1d(each, width, origin=width // 2) for each in (errors**2, 1.0 * known)
        )
        # A little of the overall mean square stands in where nothing recent is known.
        overall, weight = (errors[known] ** 2).mean(), 0.01
        estimates = [
            (self._by_slot(squares, days) + weight * overall) / (self._by_slot(counts, days) + weight)
            for days in _SPREAD_HALF_LIVES
        ]
        return np.maximum(np.mean(estimates, axis=0), np.finfo(float).tiny)

    def _by_slot(self, values: Array, days: float) -> Array:
        table = np.pad(values, (0, -len(values) % self._per_day)).reshape(-1, self._per_day)
        return _at(_smoothed(table, days).ravel(), self._same_slot)


def band_factor(standardised: Array, weights: Array, level: float) -> float:
    """How many deviations either side held `level` of past errors; the normal law's number at the least."""
    seen = np.quantile(np.abs(standardised), level, weights=weights, method="inverted_cdf")
    return max(float(seen), NormalDist().inv_cdf((1 + level) / 2))


def _smoothed(values: Array, half_life: float) -> Array:
    keep = 0.5 ** (1 / half_life)
    return fading_sums((1 - keep) * values, keep)


def _at(values: Array, places: np.ndarray) -> Array:
    return np.where(places >= 0, values[np.maximum(places, 0)], 0)
