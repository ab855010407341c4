"""Put losses of any scale, diverged ones included, on a scale that a kernel regression can fit."""

import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandit_hpo.space import Array

_POWER = -0.5
# The prior mean is a little pessimistic, so that unexplored corners do not look good for free.
_PRIOR_QUANTILE = 0.6


def quantile(values: Array, share: float) -> float:
    """The nearest order statistic. `np.quantile` costs as much as the rest of a warp."""
    return float(np.sort(values)[round(share * (len(values) - 1))])


def gaps(values: Array, anchor: float) -> Array:
    """Half of each value's distance above `anchor`. The whole could overflow."""
    return values / 2 - anchor / 2


@dataclass(frozen=True)
class Warp:
    """Linear within a `knee` of the anchor, and bounded far from it; then standardised."""

    anchor: float
    knee: float
    centre: float = 0.0
    deviation: float = 1.0

    @classmethod
    def fit(cls, values: Array, anchor: float, knee: float) -> "Warp":
        if not knee > 0:  # Most values tie with the anchor.
            distances = np.abs(gaps(values, anchor))
            knee = distances[distances > 0].min() if distances.any() else 1.0
        knee = min(knee, sys.float_info.max)
        bent = cls(anchor, knee)(values)
        centred = bent - bent.sum() / len(bent)
        deviation = float(np.sqrt(centred @ centred / len(bent)))
        return cls(anchor, knee, quantile(bent, _PRIOR_QUANTILE), deviation if deviation > 1e-9 else 1.0)

    @cached_property
    def zero(self) -> float:
        """Where 0 lands."""
        return float(self(np.zeros(1))[0])

    def _in_knees(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return gaps(values, self.anchor) / self.knee

    def log_slopes(self, values: Array) -> Array:
        """The log of the derivative, which makes likelihoods under different warps comparable."""
        ratio = np.abs(self._in_knees(values))
        return (_POWER - 1) * np.log1p(ratio) - np.log(self.knee) - np.log(2 * self.deviation)

    def invert(self, targets: Array) -> Array:
        """The values that land on `targets`; infinite beyond the warp's bounds."""
        bent = targets * self.deviation + self.centre
        with np.errstate(over="ignore", divide="ignore"):
            ratio = np.expm1(np.log1p(np.maximum(_POWER * np.abs(bent), -1)) / _POWER)
            return self.anchor + 2 * (self.knee * np.copysign(ratio, bent))

    def __call__(self, values: Array) -> Array:
        ratio = self._in_knees(values)
        bent: Array = np.copysign(np.expm1(_POWER * np.log1p(np.abs(ratio))) / _POWER, ratio)
        return (bent - self.centre) / self.deviation
