"""The scale on which losses are regressed. Unlike the search's warp, it is learnt and has an inverse.

Losses crowd towards a floor, and often towards a ceiling too, such as the error of guessing. So a loss y
between the least seen, 0, and the most, 1, becomes log((y + below) / (1 − y + above)), and is standardised.
A far ceiling makes this a logarithm; a far floor as well, a straight line.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from bandit_hpo.space import Array

# Unexplored settings are expected to be this far from the mean of the trials towards the worst.
_PESSIMISM = 0.6
# The inverse can grow exponentially, so it stops this far outside the losses seen.
_REACH = 0.5


@dataclass(frozen=True)
class Link:
    #: The distances to the floor and the ceiling; None for a straight line.
    margins: tuple[float, float] | None
    centre: float = 0.0
    deviation: float = 1.0

    @classmethod
    def fit(cls, losses: Array, margins: tuple[float, float] | None) -> "Link":
        link = cls(margins)
        bent = link(losses)
        centre = bent.mean() + _PESSIMISM * (bent.max() - bent.mean())
        return replace(link, centre=centre, deviation=bent.std() if np.ptp(bent) else 1.0)

    def __call__(self, losses: Array) -> Array:
        if self.margins:
            losses = np.log((losses + self.margins[0]) / (1 - losses + self.margins[1]))
        return (losses - self.centre) / self.deviation

    def inverse(self, targets: Array) -> Array:
        bent = targets * self.deviation + self.centre
        if not self.margins:
            return bent
        return np.clip(expit(bent) * (1 + sum(self.margins)) - self.margins[0], -_REACH, 1 + _REACH)

    def log_slope(self, losses: Array) -> float:
        """The log of the Jacobian, which makes likelihoods under different links comparable."""
        slopes = 1 / (losses + self.margins[0]) + 1 / (1 - losses + self.margins[1]) if self.margins else 1
        return float(np.sum(np.log(slopes)) - len(losses) * np.log(self.deviation))
