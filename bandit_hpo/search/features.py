"""What the kernel sees of a point, and what it expects of a loss landscape before any trial."""

import math

import numpy as np
from numpy.polynomial.legendre import leg2poly

from bandit_hpo.space import Array, Space
from bandit_hpo.surrogate.fitting import KernelFamily
from bandit_hpo.surrogate.kernels import Matern52, Stationary

# Losses often change fastest at the end of a range, as with a momentum near 1 or a penalty near 0.
# This much of an arcsine stretches the ends.
_END_STRETCH = 0.6
_FARTHEST = 6
# Each number has its own curve: a Legendre series, whose terms have these relative deviations.
_CURVE = np.array([1.4, 1.0, 0.62, 0.46, 0.38])
_DEGREES = np.arange(1, len(_CURVE) + 1)
# Row k holds the coefficients of 1, t, t², … in term k. Over −1 ≤ t ≤ 1 the terms' variances sum to 1.
_TERMS = np.array([np.pad(leg2poly([0] * k + [1]), (0, len(_CURVE) - k)) for k in _DEGREES.tolist()])
_TERMS *= (np.sqrt(2 * _DEGREES + 1) * _CURVE / np.linalg.norm(_CURVE))[:, None]

# Medians of the log-normal priors, for standardised targets and d active parameters.
_LENGTH = 0.5  # times √d, so that two random points stay equally correlated as d grows
_CURVE_VARIANCE = 0.15  # over d
_VARIANCE = 1.4
_RIDGE = 1e-3
_BOWL_VARIANCES = 1.0, 0.005
_LENGTH_SPREAD, _CURVE_SPREAD, _RIDGE_SPREAD = 1.0, 2.0, 3.0


def mean_active(points: Array) -> float:
    """How many parameters a trial uses, on average."""
    return max(1.0, np.count_nonzero(~np.isnan(points)) / len(points))


class Features:
    """Maps points to rows: coordinates for the Matérn kernel, then an additive basis for the linear one.

    Categories are one-hot in both. An inactive parameter contributes zeros, which is a range's middle.
    """

    def __init__(self, space: Space, *, kernel: type[Stationary] = Matern52, bowl: bool = False) -> None:
        """With `bowl`, the landscape is expected to be little more than a parabola in each number."""
        self._kernel = kernel
        self._terms = _TERMS * (_DEGREES <= 2)[:, None] if bowl else _TERMS
        self._variances = _BOWL_VARIANCES if bowl else (_CURVE_VARIANCE, _VARIANCE)
        self._numbers = np.flatnonzero(~space.categorical)
        categories = np.flatnonzero(space.categorical)
        counts = space.levels[categories].astype(int)
        self._option_groups = np.repeat(categories, counts)
        self._options = np.concatenate([(np.arange(count) + 0.5) / count for count in counts] + [[]])
        self._n_parameters = len(space)
        self.n_coordinates = len(self._numbers) + len(self._options)

    def __call__(self, points: Array) -> Array:
        # Built by columns, so that each step runs over contiguous memory.
        k, split, degree = len(self._numbers), self.n_coordinates, len(_CURVE)
        table = np.empty((2 * split + (degree - 1) * k + 1, len(points)))
        t = 2 * points.T[self._numbers] - 1
        active = t == t
        t = np.where(active, t, 0)
        powers = np.empty((degree + 1, *t.shape))
        # A trial from an old range may lie anywhere.
        powers[0], powers[1] = active, np.minimum(np.maximum(t, -1), 1)
        for power in range(2, degree + 1):
            np.multiply(powers[power - 1], powers[1], out=powers[power])
        stretch = np.arcsin(powers[1]) / np.pi - powers[1] / 2
        table[:k] = np.minimum(np.maximum(t, -_FARTHEST), _FARTHEST) / 2 + _END_STRETCH * stretch
        table[split : split + degree * k] = (self._terms @ powers.reshape(degree + 1, -1)).reshape(
            -1, len(points)
        )
        if len(self._options):
            table[split + degree * k : -1] = points.T[self._option_groups] == self._options[:, None]
            table[k:split] = table[split + degree * k : -1] * 0.5**0.5
        table[-1] = 1
        return table.T

    def family(self, n_active: float) -> KernelFamily:
        """The prior over kernels, for trials that use `n_active` parameters."""
        counts = [self._n_parameters, self._n_parameters, 1, 1, 1]
        medians = [
            _LENGTH * math.sqrt(n_active),
            self._variances[0] / n_active,
            1,
            self._variances[1],
            _RIDGE,
        ]
        return KernelFamily(
            matern_groups=np.concatenate([self._numbers, self._option_groups]),
            linear_groups=np.concatenate(
                [*[self._numbers] * len(_CURVE), self._option_groups, [self._n_parameters]]
            ),
            centre=np.repeat(np.log(medians), counts),
            spread=np.repeat([_LENGTH_SPREAD, _CURVE_SPREAD, 0, 1, _RIDGE_SPREAD], counts),
            shape=self._kernel,
        )
