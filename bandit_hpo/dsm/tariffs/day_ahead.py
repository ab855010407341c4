"""Forecast one day under any tariffs, from a programme's whole log.

X  (n, d)   the baseline's features       y = Xβ + Zγ + Hκ + e, by ridge regression with fading weights
Z  (n, 14)  the response's features       H  (n, 5)  recent errors of the fit without H

Plans react to recent errors, which persist. Without H in the same regression, they would be put down to the
tariffs that they called for.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.data.calendar import DAY
from bandit_hpo.dsm.tariffs import response
from bandit_hpo.dsm.tariffs.basis import Conditions, spline_basis
from bandit_hpo.dsm.tariffs.demand import check_history
from bandit_hpo.dsm.tariffs.recent import Hindsight, band_factor
from bandit_hpo.space import Array
from bandit_hpo.surrogate.blas import one_thread
from bandit_hpo.surrogate.ridge import RidgeRegression

_ERRORS_A_DAY = 6  # a day's errors are so alike that they count as this many
_TYPICAL_ERROR = 0.08  # of the mean demand, until it has been measured
_RECENT_DEVIATION = 0.3  # of each κ, beforehand
_GROSS = 3  # a reading this many times the usual range beyond it is a fault
_BAND_MEMORY, _STALE = 56, 4  # half-lives in days


@dataclass(frozen=True)
class GroupForecast:
    """One group's demand on a day of T slots."""

    level: float  # the mean size of its readings
    baseline: Array  # (T,), with everyone on Normal that day
    coefficients: Array  # (14,), γ
    doubt: Array  # (14, 14), the covariance of γ
    fickleness: Array  # (T, 2), the variance that Low and High add when everyone has them
    errors: Array  # (n,), e, and 0 where there is no reading
    known: np.ndarray  # (n,)


class DayAheadModel:
    """The model for the last `n_slots` of `temperature`, a series on a regular grid.

    `newest` is the position of the last reading. Weights halve every `half_life` days before it.
    """

    @one_thread()
    def __init__(
        self,
        temperature: pd.Series,
        *,
        n_slots: int,
        newest: int,
        tz: str,
        country: str | None,
        step: pd.Timedelta,
        half_life: float,
        rebound: bool,
    ) -> None:
        conditions, slots = Conditions.of(temperature, tz, step, country), np.arange(len(temperature))
        self._step, self._per_day, self._day = step, DAY // step, slice(len(slots) - n_slots, None)
        self._clock, self._ages = conditions.clock, (newest - slots).clip(0) / self._per_day
        self._days_unread = (self._day.start - 1 - newest) / self._per_day
        self._usable = ~np.isnan(conditions.temperature) & (slots <= newest)
        check_history(self._usable, step)
        self._basis = spline_basis(conditions, self._usable)
        self._weights = self._usable * 0.5 ** (self._ages / half_life)
        weighted = self._basis.rows * np.sqrt(self._weights)[:, None]
        self._gram = weighted.T @ weighted
        self._kernels = response.window_kernels(step) * rebound
        self._hindsight = Hindsight(len(slots), start=self._day.start, newest=newest, per_day=self._per_day)
        #: (2, T, T, 14): Z on the day, if everyone has Low or High in one slot.
        self.pulses = response.response_tensor(conditions.clock[self._day], self._kernels)

    @one_thread()
    def fit(self, demand: Array, shares: Array) -> GroupForecast:
        """Fit a group's `demand` (n,), NaN in gaps, to its `shares` (n, 2) on Low and High."""
        known = self._usable & ~np.isnan(demand)
        check_history(known, self._step)
        lowest, highest = np.quantile(demand[known], [0.05, 0.95])
        known &= np.abs(demand - (lowest + highest) / 2) <= _GROSS * max(highest - lowest, abs(highest))
        weights, level = self._weights * known, np.abs(demand[known]).mean() or 1.0
        lost = self._basis.rows[self._usable & ~known]
        gram = self._gram - (lost.T * self._weights[self._usable & ~known]) @ lost

        effects = response.response_rows(shares, self._clock, self._kernels)
        prior, n_effects = level * response.PRIOR_MEANS, effects.shape[1]
        target = np.where(known, demand - effects @ prior, 0)
        deviations, noise = level * response.PRIOR_DEVIATIONS, (_TYPICAL_ERROR * level) ** 2
        ridge, fitted, _ = self._solve(gram, effects, target, weights, noise / deviations**2)
        errors = (target - fitted) * known
        # Some groups answer prices ten times as much as most do, and the prior must not hold them back.
        own = prior != 0
        deviations *= max(1, np.abs(1 + ridge.coefficients[:n_effects][own] / prior[own]).max())

        extra = np.hstack([effects, self._hindsight.features(errors)])
        deviations = np.append(deviations, np.full(extra.shape[1] - n_effects, _RECENT_DEVIATION))
        noise = max(np.average(errors**2, weights=weights), (1e-6 * level) ** 2)
        ridge, fitted, penalty = self._solve(gram, extra, target, weights, noise / deviations**2)
        errors = (target - fitted) * known

        # A sandwich over whole days, whose errors are far from independent, plus what the prior leaves open.
        inverse, size = ridge.inverse[:, :n_effects], extra.shape[1]
        influence = (extra @ inverse[:size] + self._basis.rows @ inverse[size:]) * (weights * errors)[:, None]
        by_day = np.add.reduceat(influence, np.arange(0, len(errors), self._per_day))
        doubt = by_day.T @ by_day + noise * self._per_day / _ERRORS_A_DAY * (inverse.T * penalty) @ inverse
        coefficients = prior + ridge.coefficients[:n_effects]
        # The stronger a response is at a time of day, the more it varies then.
        strength = (response.own_terms(self._clock) @ coefficients.reshape(2, -1)[:, : response.OWN].T) ** 2
        strength /= strength.mean(axis=0)
        return GroupForecast(
            level=float(level),
            baseline=(fitted + effects @ prior)[self._day],
            coefficients=coefficients,
            doubt=doubt,
            fickleness=strength[self._day] * self._fickleness(errors, known, strength * shares**2, weights),
            errors=errors,
            known=known,
        )

    def band(self, groups: list[GroupForecast], weights: Array, level: float) -> tuple[Array, float]:
        """The variance of the joint demand in each slot, and how many deviations hold `level` of it."""
        # Groups' errors go together, so they are summed before they are squared. A group without a reading
        # is taken to have erred as the others did.
        present = weights @ [group.known for group in groups]
        known = present > 0
        errors = weights @ [group.errors for group in groups] * weights.sum() / np.where(known, present, 1)
        variances = self._hindsight.variances(errors, known)
        recency = 0.5 ** (self._ages[known] / _BAND_MEMORY)
        factor = band_factor(errors[known] / np.sqrt(variances[known]), recency, level)
        # Errors on fitted days are smaller than those to come, as far as the day is unlike them.
        # That counts up to three times as much once the recent errors are too old to correct it.
        baseline = RidgeRegression(self._gram, self._gram[0], penalty=self._basis.penalty)
        novelty = baseline.leverage(self._basis.rows[self._day]) * self._per_day / _ERRORS_A_DAY
        return (1 + (3 - 2 * 0.5 ** (self._days_unread / _STALE)) * novelty) * variances[self._day], factor

    def _solve(
        self, gram: Array, extra: Array, target: Array, weights: Array, penalty: Array
    ) -> tuple[RidgeRegression, Array, Array]:
        """The regression on `extra` and the baseline's features, its fitted values and its penalties."""
        rows, size = self._basis.rows, extra.shape[1]
        weighted = np.vstack([extra.T, target]) * weights
        own, cross = weighted @ extra, weighted @ rows
        penalty = np.append(penalty * self._per_day / _ERRORS_A_DAY, self._basis.penalty)
        whole = np.block([[own[:-1], cross[:-1]], [cross[:-1].T, gram]])
        ridge = RidgeRegression(whole, np.append(own[-1], cross[-1]), penalty=penalty)
        return ridge, extra @ ridge.coefficients[:size] + rows @ ridge.coefficients[size:], penalty

    def _fickleness(self, errors: Array, known: np.ndarray, squares: Array, weights: Array) -> Array:
        """Each tariff's u² in a variance of s² + Σ squares·u², where the recent past gives s²."""
        usual = self._hindsight.variances(errors, known)
        typical = np.average(usual, weights=weights)
        rows = np.column_stack([usual / typical, squares])
        weighted = rows.T * weights * (typical / usual.clip(typical / 10)) ** 2
        penalty = 2 * self._per_day / _ERRORS_A_DAY / 0.5**2  # u² is 0 ± s²/2 beforehand
        ridge = RidgeRegression(weighted @ rows, weighted @ errors**2, penalty=penalty)
        return ridge.coefficients[1:].clip(0)
