import numpy as np

from bandit_hpo.surrogate import Stationary


class Matern32(Stationary):
    """For losses that are rougher than the default kernel expects."""

    def correlation(self, distance):
        return (1 + 3**0.5 * distance) * np.exp(-(3**0.5) * distance)
