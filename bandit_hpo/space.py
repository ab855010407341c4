"""Search spaces, and their map onto the unit cube.

A *value* is a parameter as a number: itself, or a choice's index. A *point* is a row of unit
coordinates, one for each parameter, linear in the value or in its logarithm. Each level of a
discrete parameter owns a cell of the unit interval, so a uniform point is a uniform draw.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandit_hpo.arrays import Array as Array

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True, kw_only=True)
class _Parameter:
    #: The value to try first, and to measure gains from. `...` stands for none, as None can be a choice.
    default: Any = field(default=..., repr=False, hash=False)
    #: The parameter exists only while each of the named ones has the value, or one of the values, given.
    when: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)


@dataclass(frozen=True)
class Float(_Parameter):
    """A real number from `low` to `high` inclusive, on a log scale or a grid if asked."""

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None

    def __post_init__(self) -> None:
        _check_range(self)


@dataclass(frozen=True)
class Int(_Parameter):
    """A whole number from `low` to `high` inclusive."""

    low: int
    high: int
    _: KW_ONLY
    log: bool = False
    step: int = 1

    def __post_init__(self) -> None:
        _check_range(self)
        if any(number % 1 for number in (self.low, self.high, self.step)):
            raise ValueError(f"{self}: low, high and step must be whole numbers")


@dataclass(frozen=True)
class Choice(_Parameter):
    """One of several unordered options."""

    options: Sequence[Any]

    def __post_init__(self) -> None:
        if isinstance(self.options, str) or not len(self.options):
            raise ValueError(f"options must be a list of one choice or more, not {self.options!r}")
        object.__setattr__(self, "options", tuple(self.options))


Dimension = Float | Int | Choice


def _check_range(dimension: Float | Int) -> None:
    if not all(isinstance(number, Real) for number in (dimension.low, dimension.high, dimension.step or 0)):
        raise TypeError(f"{dimension}: low, high and step must be numbers")
    if not -math.inf < dimension.low <= dimension.high < math.inf:
        raise ValueError(f"{dimension}: low and high must be finite, with low <= high")
    if dimension.log and dimension.low <= 0:
        raise ValueError(f"{dimension}: a log scale needs low > 0")
    if dimension.log and dimension.step != type(dimension).step:
        raise ValueError(f"{dimension}: a log scale cannot have a step")
    if dimension.step is not None and not dimension.step > 0:
        raise ValueError(f"{dimension}: step must be positive")


class Space:
    """Named dimensions, each with two values or more. Methods work on rows, and keep NaN (inactive)."""

    def __init__(self, dimensions: Mapping[str, Dimension]) -> None:
        self.dimensions = dict(dimensions)
        self.names = tuple(dimensions)
        ranges = [Int(0, len(d.options) - 1) if isinstance(d, Choice) else d for d in dimensions.values()]
        self.categorical: Mask = np.array([isinstance(d, Choice) for d in dimensions.values()], dtype=bool)
        self._log: Mask = np.array([r.log for r in ranges], dtype=bool)
        self._low, self._high, self._step = (
            np.array([(r.low, r.high, r.step or 0) for r in ranges], dtype=float).reshape(-1, 3).T
        )
        self.discrete: Mask = self._step > 0
        #: The number of values of each parameter; infinite for a continuous one.
        self.levels: Array = np.array(
            [round((r.high - r.low) / r.step) + 1 if r.step else np.inf for r in ranges]
        )
        #: The number of settings, which is infinite if any parameter is continuous.
        self.size: float = math.prod(self.levels.tolist())
        # Halves, because the width of the widest float range overflows.
        first, last = (
            self._scale(self._low - self._step / 2) / 2,
            self._scale(self._high + self._step / 2) / 2,
        )
        self._middle, self._radius = first + last, np.maximum(last - first, np.finfo(float).tiny)
        self._even: Indices = np.flatnonzero(self.discrete & ~self._log)
        self._uneven: Indices = np.flatnonzero(self.discrete & self._log)

    def __len__(self) -> int:
        return len(self.names)

    def _scale(self, values: Array) -> Array:
        return np.log(values, out=values.copy(), where=self._log)

    def encode(self, values: Array) -> Array:
        """The points of `values`. A value outside its range lies outside the cube."""
        with np.errstate(over="ignore"):
            points = (self._scale(values) / 2 - self._middle / 2) / self._radius + 0.5
        # Equal settings must give equal bits, whether they come from a trial or from a candidate.
        points[values == self._low], points[values == self._high] = 0, 1
        inside = (values >= self._low) & (values <= self._high)
        return np.where(inside, self.snap(points.clip(0, 1)), points)

    def decode(self, points: Array) -> Array:
        """The allowed values nearest to `points`."""
        scaled = self._middle + (2 * points.clip(0, 1) - 1) * self._radius
        values = np.exp(scaled, out=scaled, where=self._log)
        low, step = self._low[self.discrete], self._step[self.discrete]
        values[..., self.discrete] = low + np.rint((values[..., self.discrete] - low) / step) * step
        values = np.where(points <= 0, self._low, np.where(points >= 1, self._high, values))
        return values.clip(self._low, self._high)

    def snap(self, points: Array) -> Array:
        """Move the discrete coordinates of `points`, which lie in the cube, onto their levels, in place."""
        if len(even := self._even):
            levels = self.levels[even]
            points[..., even] = (np.minimum(np.floor(points[..., even] * levels), levels - 1) + 0.5) / levels
        if len(uneven := self._uneven):
            low, step = self._low[uneven], self._step[uneven]
            width = 2 * self._radius[uneven]
            start = self._middle[uneven] - width / 2
            rung = np.rint((np.exp(start + points[..., uneven] * width) - low) / step)
            points[..., uneven] = (np.log(low + rung.clip(0, self.levels[uneven] - 1) * step) - start) / width
        return points

    def grid(self) -> Array:
        """Every point of a finite space."""
        rungs = np.indices(self.levels.astype(int).tolist()).reshape(len(self), -1).T
        return self.encode(self._low + rungs * self._step)


def keys(points: Array) -> list[bytes]:
    """A hashable for each snapped point, equal where the points are."""
    rows = np.ascontiguousarray(np.fmax(points, -np.inf) + 0.0)  # One spelling of NaN, and of zero.
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel().tolist()
