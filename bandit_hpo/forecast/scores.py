"""Errors of a forecast. Gaps in the actual load are never scored."""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.arrays import Array


@dataclass(frozen=True)
class Score:
    """Mean errors. `mape` is in per cent, and None where some actual load is zero or negative."""

    mape: float | None
    mae: float
    rmse: float

    @property
    def headline(self) -> float:
        """The figure by which models are ranked: MAPE where it is defined, or else MAE."""
        return self.mae if self.mape is None else self.mape


def score(actual: Array, forecast: Array) -> Score:
    """Compare `forecast` with `actual` wherever the latter is known."""
    known = ~np.isnan(actual)
    load, error = actual[known], np.abs(forecast - actual)[known]
    return Score(
        mape=float(100 * np.mean(error / load)) if (load > 0).all() else None,
        mae=float(error.mean()),
        rmse=float(np.sqrt(np.mean(error**2))),
    )
