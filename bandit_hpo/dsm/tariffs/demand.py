"""The paper's additive model of demand: a baseline, plus a constant for each tariff."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bandit_hpo.data import TariffLog
from bandit_hpo.dsm.tariffs.allocations import HIGH, LOW, TARIFFS
from bandit_hpo.dsm.tariffs.basis import BASES, Conditions
from bandit_hpo.space import Array
from bandit_hpo.surrogate.ridge import RidgeRegression

LEAST_HISTORY = pd.Timedelta(days=14)

_LEAST_PENALTY = 1e-6


def check_history(usable: np.ndarray, step: pd.Timedelta) -> None:
    if (length := usable.sum() * step) < LEAST_HISTORY - pd.Timedelta(hours=1):
        raise ValueError(
            f"demand and temperature are both known for {length / pd.Timedelta(days=1):.1f} days; give at "
            f"least {LEAST_HISTORY.days}, with the temperature in the log or as weather='FILE'"
        )


def all_shares(frame: pd.DataFrame) -> Array:
    """The shares of Low, Normal and High in a log's frame. Where it is silent, everyone has Normal."""
    low, high = (frame[name].fillna(0).to_numpy() for name in ("low", "high"))
    return np.column_stack([low, 1 - low - high, high])


@dataclass(frozen=True, eq=False)
class DemandModel:
    """A least-squares fit of a log.

    Attributes:
        baseline: The mean demand at Normal in each slot whose temperature is known, on the local clock.
        effects: What Low, Normal and High add to it. NaN for a tariff that was never sent.
        deviations: The standard deviation of the residuals under each, weighted by its share.
        mape: The mean absolute error in per cent of the demand, on the fitted rows.
        autocorrelation: Of the residuals, from one slot to the next.
        features: The rows of features that explain the baseline.
    """

    baseline: pd.Series
    effects: pd.Series
    deviations: pd.Series
    mape: float
    autocorrelation: float
    features: Array

    @classmethod
    def fit(cls, log: TariffLog, *, basis: Literal["splines", "authors"] = "splines") -> "DemandModel":
        if basis not in BASES:
            raise ValueError(f"basis cannot be {basis!r}; pass basis='splines' or basis='authors'")
        conditions = Conditions.of(log.frame["temperature"], log.tz, log.step)
        known = ~np.isnan(conditions.temperature)
        frame = log.frame[known]
        fitted = frame["demand"].notna().to_numpy()
        check_history(fitted, log.step)
        features = BASES[basis](conditions.only(known), fitted)
        shares, demand = all_shares(frame)[fitted], frame["demand"].to_numpy()[fitted]
        rows = np.hstack([shares[:, [LOW, HIGH]], features.rows[fitted]])
        penalty = np.append([_LEAST_PENALTY] * 2, features.penalty)
        coefficients = RidgeRegression(rows.T @ rows, demand @ rows, penalty=penalty).coefficients
        residuals = demand - rows @ coefficients

        exposure = pd.Series(shares.sum(axis=0), TARIFFS).where(lambda slots: slots > 0)
        times = pd.DatetimeIndex(frame.index).tz_convert(log.tz)
        return cls(
            baseline=pd.Series(features.rows @ coefficients[2:], times, name="baseline"),
            effects=pd.Series([coefficients[0], 0, coefficients[1]], TARIFFS).where(exposure.notna()),
            deviations=pd.Series(residuals**2 @ shares, TARIFFS).div(exposure) ** 0.5,
            mape=float(100 * np.abs(residuals[demand != 0] / demand[demand != 0]).mean()),
            autocorrelation=float(residuals[1:] @ residuals[:-1] / (residuals @ residuals)),
            features=features.rows,
        )
