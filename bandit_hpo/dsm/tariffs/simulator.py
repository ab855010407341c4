"""Simulated households, on which tariff rules can be tried: the paper's model, with known parameters."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_count
from bandit_hpo.arrays import as_numbers
from bandit_hpo.data import TariffLog
from bandit_hpo.dsm.fading import fading_sums
from bandit_hpo.dsm.tariffs.allocations import HIGH, LOW, NORMAL, as_covariance, variances
from bandit_hpo.dsm.tariffs.basis import Conditions, spline_basis
from bandit_hpo.dsm.tariffs.demand import DemandModel
from bandit_hpo.space import Array

# London's dynamic-tariff households in 2013, in Wh a half-hour: their mean by hour, and the effects and
# residual deviations of Low, Normal and High in Brégère and Stoltz's fit.
_LONDON_HOURS = (148, 120, 108, 103, 104, 116, 147, 186, 209, 211, 208, 208,
                 212, 210, 206, 212, 236, 271, 300, 307, 298, 282, 247, 194)  # fmt: skip
_LONDON_EFFECTS, _LONDON_DEVIATIONS = (13.1, 0, -14.6), (24, 16, 21)

# A log in which all have the same tariff at a time cannot show how two tariffs' noises go together.
_ASSUMED_CORRELATION = 0.5
_TARGET_REACH = 0.9


@dataclass(frozen=True, eq=False)
class TariffSimulator:
    """Demand is baseline + p·(effects + ε) for shares p, where ε is Gaussian.

    Attributes:
        baseline, temperature: By slot, on the local clock. The slots repeat when they run out.
        effects: Of Low, Normal and High.
        covariance: Of ε.
        autocorrelation: Of ε, from one slot to the next. The paper's is 0, and London's 0.89.
    """

    baseline: pd.Series
    temperature: pd.Series
    step: pd.Timedelta
    effects: Array
    covariance: Array
    autocorrelation: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "effects", as_numbers("effects", self.effects, (3,)))
        object.__setattr__(self, "covariance", as_covariance("covariance", self.covariance, 3))
        if not 0 <= self.autocorrelation < 1:
            raise ValueError(f"autocorrelation={self.autocorrelation!r} must be from 0 to below 1")

    @classmethod
    def from_log(
        cls, log: TariffLog, *, basis: Literal["splines", "authors"] = "splines", autocorrelation: float = 0.0
    ) -> "TariffSimulator":
        """The log's own weather, and a `DemandModel` of its demand."""
        model = DemandModel.fit(log, basis=basis)
        if len(unseen := model.effects.index[model.effects.isna()]):
            raise ValueError(
                f"the log never has the {unseen[0]} tariff, whose effect a simulator needs; "
                "give a log with all three, or use the built-in simulator"
            )
        temperature = log.frame["temperature"].interpolate().reindex(model.baseline.index)
        covariance = _covariance(model.deviations.to_numpy())
        return cls(
            model.baseline, temperature, log.step, model.effects.to_numpy(), covariance, autocorrelation
        )

    @classmethod
    def london(cls, *, autocorrelation: float = 0.0) -> "TariffSimulator":
        """A made-up year with London's daily profile, tariff effects and noise, in kWh a half-hour."""
        times = pd.date_range("2013-01-01", "2014-01-01", freq="30min", tz="Europe/London", inclusive="left")
        hours, winter = (
            (times.hour + times.minute / 60).to_numpy(),
            np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 20) / 365),
        )
        spells = _autocorrelated(np.random.default_rng(2013).normal(size=len(times)), 0.995)
        temperature = 11 - 7 * winter + 2.5 * np.cos(2 * np.pi * (hours - 15) / 24) + 3 * spells
        profile = np.interp(hours, np.arange(24) + 0.25, _LONDON_HOURS, period=24)
        at_home = (times.day_of_week >= 5) * np.exp(-(((hours - 12.5) / 4) ** 2))
        demand = profile * (1 + 0.07 * winter + 0.12 * at_home) + 3 * np.logaddexp(0, 12 - temperature)
        return cls(
            pd.Series(demand * np.mean(_LONDON_HOURS) / demand.mean() / 1000, times),
            pd.Series(temperature, times),
            pd.Timedelta(minutes=30),
            np.array(_LONDON_EFFECTS) / 1000,
            _covariance(np.array(_LONDON_DEVIATIONS) / 1000),
            autocorrelation,
        )

    def features(self) -> Array:
        """The additive model's features of each slot, without the tariffs."""
        conditions = Conditions.of(self.temperature, str(pd.DatetimeIndex(self.baseline.index).tz), self.step)
        return spline_basis(conditions, np.ones(len(self.baseline), dtype=bool)).rows

    def target(self) -> pd.Series:
        """A flatter day: nearly the demand at High at its peak, and nearly that at Low in its trough."""
        days = self.baseline.groupby(pd.DatetimeIndex(self.baseline.index).tz_localize(None).normalize())
        push = np.tanh(((self.baseline - days.transform("mean")) / days.transform("std")).fillna(0))
        return self.baseline + _TARGET_REACH * np.where(
            push > 0, push * self.effects[HIGH], -push * self.effects[LOW]
        )

    def noise(self, n_slots: int, rng: np.random.Generator) -> Array:
        return _autocorrelated(
            rng.multivariate_normal(np.zeros(3), self.covariance, n_slots), self.autocorrelation
        )

    def losses(self, gaps: Array, shares: Array) -> Array:
        """The expected squared miss of `shares` (..., 3), where the baseline is `gaps` above the target."""
        return (gaps + shares @ self.effects) ** 2 + variances(shares, self.covariance)

    def log(self, days: int = 365, *, seed: int | None = None) -> TariffLog:
        """A history of the first `days`, with Low or High for all in random spells of three hours."""
        rng, per_day = np.random.default_rng(seed), pd.Timedelta(days=1) // self.step
        baseline = self.baseline.iloc[: check_count("days", days, least=1) * per_day]
        spells = rng.choice([LOW, NORMAL, HIGH], 8 * days + 1, p=[0.1, 0.8, 0.1])
        shares = np.eye(3)[spells[8 * np.arange(len(baseline)) // per_day]]
        demand = baseline + np.vecdot(shares, self.effects + self.noise(len(baseline), rng))
        frame = pd.DataFrame({"demand": demand, "temperature": self.temperature.iloc[: len(demand)]})
        frame = (
            frame.assign(low=shares[:, LOW], high=shares[:, HIGH])
            .tz_convert("UTC")
            .resample(self.step, origin="start")
            .asfreq()
        )
        return TariffLog(frame.rename_axis("time"), str(pd.DatetimeIndex(baseline.index).tz), self.step)


def _covariance(deviations: Array) -> Array:
    return np.outer(deviations, deviations) * np.where(np.eye(3), 1, _ASSUMED_CORRELATION)


def _autocorrelated(shocks: Array, correlation: float) -> Array:
    """An autoregression with the variance of `shocks`, from the first of them on."""
    fresh = (1 - correlation**2) ** 0.5
    return fading_sums(np.concatenate([shocks[:1], fresh * shocks[1:]]), correlation)
