"""What the surrogate sees of a point: for each parameter, functions that are orthonormal over its range."""

import itertools

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.linalg import helmert

from bandit_hpo.space import Array, Choice, Dimension, Space

_DEGREE = 16
_MOST_CELLS = 4096


def _tabulate(dimension: Dimension) -> Array:
    """The functions on equal cells of the unit interval: polynomials, or contrasts between options."""
    if isinstance(dimension, Choice):
        return helmert(len(dimension.options)).T * len(dimension.options) ** 0.5
    axis = Space({"": dimension})
    cells = _MOST_CELLS if dimension.log else int(min(axis.size, _MOST_CELLS))
    middles = axis.snap((np.arange(cells)[:, None] + 0.5) / cells)[:, 0]
    polynomials = legvander(2 * middles - 1, int(min(axis.size - 1, _DEGREE)))
    return np.linalg.qr(polynomials)[0][:, 1:] * cells**0.5


class Basis:
    """Maps points to rows of features. A parameter that is NaN gives zeros, which is its average."""

    def __init__(self, space: Space) -> None:
        self.categorical, self.levels = space.categorical, space.levels
        self._tables = [np.pad(_tabulate(d), ((0, 1), (0, 0))) for d in space.dimensions.values()]
        widths = [table.shape[1] for table in self._tables]
        #: Each parameter's columns; each column's parameter, and its degree.
        self.axes = [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(widths, initial=0))]
        self.owners = np.repeat(np.arange(len(widths)), widths)
        self.degrees = np.concatenate([np.arange(1, width + 1) for width in widths])

    def of(self, parameter: int, coordinates: Array) -> Array:
        table = self._tables[parameter]
        cells = len(table) - 1
        return table[np.fmin((coordinates * cells).clip(0, cells - 1), cells).astype(int)]

    def __call__(self, points: Array) -> Array:
        return np.hstack([self.of(parameter, column) for parameter, column in enumerate(points.T)])
