"""What the kernel sees of a point, and what it expects of a loss landscape before any trial."""

import math

import numpy as np

from bandit_hpo.space import Array, Space
from bandit_hpo.surrogate.fitting import KernelFamily

# Losses often change fastest at the end of a range, as with a momentum near 1 or a penalty near 0.
# This much of an arcsine stretches the ends.
_END_STRETCH = 0.6
# Each number has its own curve: a line, a parabola and three cosines, with these deviations.
_CURVE = np.array([1.4, 1.0, 0.62, 0.46, 0.38])

# Medians of the log-normal priors, for standardised targets and d active parameters.
_LENGTH = 0.45  # times √d, so that two random points stay equally correlated as d grows
_CURVE_VARIANCE = 0.15  # over d
_VARIANCE = 1.0
_RIDGE = 1e-3
_LENGTH_SPREAD, _CURVE_SPREAD, _RIDGE_SPREAD = 1.0, 2.0, 3.0


class Features:
    """Maps points to rows: coordinates for the Matérn kernel, then an additive basis for the linear one.

    Categories are one-hot in both. An inactive parameter contributes zeros, which is a range's middle.
    """

    def __init__(self, space: Space) -> None:
        self._numbers = np.flatnonzero(~space.categorical)
        categories = np.flatnonzero(space.categorical)
        counts = space.levels[categories].astype(int)
        self._option_groups = np.repeat(categories, counts)
        self._options = np.concatenate([(np.arange(count) + 0.5) / count for count in counts] + [[]])
        self._n_parameters = len(space)
        # Each basis function is scaled to unit variance over its range.
        self._gains = _CURVE / np.linalg.norm(_CURVE) * np.sqrt([12, 180, 2, 2, 2])
        self.n_coordinates = len(self._numbers) + len(self._options)

    def __call__(self, points: Array) -> Array:
        # Built by columns, so that each step runs over contiguous memory.
        k, split = len(self._numbers), self.n_coordinates
        table = np.empty((2 * split + 4 * k + 1, len(points)))
        x = points.T[self._numbers] - 0.5
        inactive = np.isnan(x)
        x[inactive] = 0
        x.clip(-3, 3, out=x)  # Trials from an old range may lie anywhere.
        within = x.clip(-0.5, 0.5)
        table[:k] = x + _END_STRETCH * (np.arcsin(2 * within) / np.pi - within)

        curves = table[split : split + 5 * k].reshape(5, k, len(points))
        first = np.sin(np.pi * within)  # Chebyshev's recurrence gives the higher harmonics.
        curves[0], curves[1], curves[2] = within, within * within - 1 / 12, 2 * first * first - 1
        curves[3], curves[4] = first * (2 * curves[2] - 1), 2 * curves[2] ** 2 - 1
        curves *= self._gains[:, None, None]
        if inactive.any():
            curves *= ~inactive
        if len(self._options):
            table[split + 5 * k : -1] = points.T[self._option_groups] == self._options[:, None]
            table[k:split] = table[split + 5 * k : -1] * 0.5**0.5
        table[-1] = 1
        return table.T

    def family(self, n_active: float) -> KernelFamily:
        """The prior over kernels, for trials that use `n_active` parameters."""
        counts = [self._n_parameters, self._n_parameters, 1, 1, 1]
        medians = [_LENGTH * math.sqrt(n_active), _CURVE_VARIANCE / n_active, 1, _VARIANCE, _RIDGE]
        return KernelFamily(
            matern_groups=np.concatenate([self._numbers, self._option_groups]),
            linear_groups=np.concatenate([*[self._numbers] * 5, self._option_groups, [self._n_parameters]]),
            centre=np.repeat(np.log(medians), counts),
            spread=np.repeat([_LENGTH_SPREAD, _CURVE_SPREAD, 0, 1, _RIDGE_SPREAD], counts),
        )
