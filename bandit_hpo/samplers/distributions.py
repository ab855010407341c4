"""Optuna's distributions as a `Space`, for a study whose parameters and ranges may change."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from bandit_hpo.space import Array, Choice, Dimension, Float, Int, Space

# A range may depend on another parameter, so a narrower one counts only after this many trials running.
_TRIALS_TO_NARROW = 6

_Range = FloatDistribution | IntDistribution


def to_dimension(distribution: BaseDistribution) -> Dimension:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(distribution.choices)
    if isinstance(distribution, IntDistribution):
        return Int(distribution.low, distribution.high, log=distribution.log, step=distribution.step)
    if isinstance(distribution, FloatDistribution):
        return Float(distribution.low, distribution.high, log=distribution.log, step=distribution.step)
    raise TypeError(f"{distribution!r} is not a float, integer or categorical distribution")


def to_distribution(dimension: Dimension) -> BaseDistribution:
    if isinstance(dimension, Choice):
        return CategoricalDistribution(dimension.options)
    if isinstance(dimension, Int):
        return IntDistribution(dimension.low, dimension.high, log=dimension.log, step=dimension.step)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.log, step=dimension.step)


def to_param(distribution: BaseDistribution, value: float) -> Any:
    """The built-in number, or the choice, that Optuna expects for a decoded value."""
    if isinstance(distribution, IntDistribution):
        # Floats skip integers above 2^53, so settle the step and the bounds in exact arithmetic.
        rung = (
            min(max(round(value), distribution.low), distribution.high) - distribution.low
        ) // distribution.step
        return distribution.low + rung * distribution.step
    return distribution.to_external_repr(value)


def param_at(distribution: BaseDistribution, coordinate: float) -> Any:
    """The parameter at a unit coordinate of its own distribution."""
    space = Space({"": to_dimension(distribution)})
    return to_param(distribution, space.decode(np.array([coordinate])).item())


def _hull(known: BaseDistribution, new: BaseDistribution) -> BaseDistribution:
    """A distribution that spans both, or `new` where they are of different kinds."""
    if not (isinstance(known, _Range) and isinstance(new, type(known)) and known.log == new.log):
        return new
    if known.low <= new.low and new.high <= known.high and known.step == new.step:
        return known
    low, high = min(known.low, new.low), max(known.high, new.high)
    if new.step:  # Stay on the new grid.
        low = new.low - math.floor((new.low - low) / new.step + 1e-9) * new.step
        high = new.high + math.floor((high - new.high) / new.step + 1e-9) * new.step
    wider = copy.copy(new)
    wider.low, wider.high = low, high
    return wider


class StudySpace:
    """The union of the parameters that a study has asked for, in the order first asked."""

    def __init__(self) -> None:
        self.distributions: dict[str, BaseDistribution] = {}
        self._streaks: dict[str, tuple[BaseDistribution, int]] = {}
        self._space: Space | None = None

    @property
    def space(self) -> Space:
        """The parameters that have more than one value. The same object until one of them changes."""
        if self._space is None:
            self._space = Space({n: to_dimension(d) for n, d in self.distributions.items() if not d.single()})
        return self._space

    def _set(self, name: str, distribution: BaseDistribution) -> None:
        if distribution != self.distributions.get(name):
            self.distributions[name], self._space = distribution, None

    def cover(self, name: str, distribution: BaseDistribution) -> None:
        """Make room for `distribution`."""
        self._set(name, _hull(self.distributions.get(name, distribution), distribution))

    def observe(self, distributions: Mapping[str, BaseDistribution]) -> None:
        """Take in the distributions of a finished trial."""
        for name, distribution in distributions.items():
            if distribution == self.distributions.get(name):
                self._streaks.pop(name, None)
                continue
            last, streak = self._streaks.get(name, (distribution, 0))
            streak = streak + 1 if last == distribution else 1
            self._streaks[name] = distribution, streak
            (self._set if streak >= _TRIALS_TO_NARROW else self.cover)(name, distribution)

    def encode(self, settings: list[Mapping[str, Any]]) -> Array:
        """A point for each setting; NaN where it has no usable value."""
        names = self.space.names
        values = [[self._value(name, params) for name in names] for params in settings]
        return self.space.encode(np.array(values, dtype=float).reshape(len(settings), len(names)))

    def _value(self, name: str, params: Mapping[str, Any]) -> float:
        if name not in params:
            return math.nan
        try:
            return self.distributions[name].to_internal_repr(params[name])
        except ValueError:  # Added and enqueued trials can hold anything.
            return math.nan

    def decode(self, point: Array) -> dict[str, Any]:
        values = zip(self.space.names, self.space.decode(point).tolist(), strict=True)
        return {name: to_param(self.distributions[name], value) for name, value in values}

    def nearest(self, name: str, distribution: BaseDistribution, param: Any) -> Any:
        """The value of `distribution` nearest to `param`, which was decoded on the union's range."""
        if distribution == self.distributions[name]:
            return param
        if distribution.single():
            return param_at(distribution, 0.5)
        own = Space({name: to_dimension(distribution)})
        return param_at(distribution, own.encode(np.array([float(param)])).item())

    def box(self, asked: Mapping[str, BaseDistribution], fixed: Mapping[str, Any]) -> tuple[Array, Array]:
        """The corners of the part of the cube that the asked ranges and the fixed values leave."""
        lower, upper = np.zeros(len(self.space)), np.ones(len(self.space))
        ranges = {n: d for n, d in asked.items() if isinstance(d, _Range) and d != self.distributions[n]}
        if ranges or fixed:
            lows, highs = {n: d.low for n, d in ranges.items()}, {n: d.high for n, d in ranges.items()}
            corners = self.encode([{**lows, **fixed}, {**highs, **fixed}]).clip(0, 1)
            lower, upper = np.where(np.isnan(corners), [lower, upper], corners)
        return lower, upper
