"""`param_distributions`, as `RandomizedSearchCV` takes them, as a space for the tuner."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution

from bandit_hpo.samplers.distributions import param_at, to_dimension
from bandit_hpo.space import Choice, Dimension, Float, Int, Space
from bandit_hpo.tuner import SearchSpace

#: The parameter that picks one of a list of dicts.
BRANCH = "(dict)"
# An unbounded distribution is cut off at this quantile.
_TAIL = 0.001
# A distribution that can only be drawn from stands as this many numbers, or other objects.
_NUMBER_DRAWS, _OBJECT_DRAWS = 512, 32

#: A dimension, and the function from its values to the estimator's.
Axis = tuple[Dimension, Callable[[Any], Any]]


class Candidates:
    """A *setting* is in the tuner's terms; a *candidate* is what the estimator's `set_params` takes."""

    def __init__(self, param_distributions: Any, rng: np.random.RandomState) -> None:
        dicts = [param_distributions] if isinstance(param_distributions, Mapping) else param_distributions
        if not dicts or not all(isinstance(given, Mapping) for given in dicts):
            raise TypeError(f"param_distributions must be a dict or a list of dicts, not {dicts!r:.80}")
        self._decoders: dict[str, tuple[str, Callable[[Any], Any]]] = {}
        self.dimensions: dict[str, Dimension] = {}
        if branched := len(dicts) > 1 or not dicts[0]:
            self.dimensions[BRANCH] = Choice(range(len(dicts)))
        uses = Counter(name for given in dicts for name in given)
        #: The number of different candidates.
        self.size = 0.0
        for index, given in enumerate(dicts):
            levels = []
            for name in sorted(given):
                dimension, decode = _axis(name, given[name], rng)
                key = name if uses[name] == 1 else f"{name} [{index}]"
                self.dimensions[key] = replace(dimension, when={BRANCH: index} if branched else {})
                self._decoders[key] = name, decode
                single = not isinstance(dimension, Choice) and dimension.low == dimension.high
                levels.append(1 if single else Space({name: dimension}).size)
            self.size += math.prod(levels)
        self._space = SearchSpace(self.dimensions)

    def decode(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        decoders = ((*self._decoders[key], value) for key, value in setting.items() if key != BRANCH)
        return {name: decode(value) for name, decode, value in decoders}

    def key(self, setting: Mapping[str, Any]) -> frozenset[tuple[str, Any]]:
        return frozenset(self._space.to_stored(setting).items())

    def draw(self, rng: np.random.RandomState) -> dict[str, Any]:
        """A random setting."""
        stored = {name: param_at(d, rng.random()) for name, d in self._space.distributions.items()}
        return self._space.active(self._space.from_stored(stored))


def _same(value: Any) -> Any:
    return value


def _at_quantile(distribution: Any, quantile: float) -> float:
    return float(distribution.ppf(quantile))


def _axis(name: str, given: Any, rng: np.random.RandomState) -> Axis:
    if isinstance(given, BaseDistribution):
        given = to_dimension(given)
    if isinstance(given, Float | Int | Choice):
        if given.when:
            raise ValueError(f"{name!r} has when=; give param_distributions as a list of dicts instead")
        return (
            replace(given, options=_distinct(given.options)) if isinstance(given, Choice) else given
        ), _same
    if hasattr(given, "ppf"):
        return _from_quantiles(name, given)
    if hasattr(given, "rvs"):
        count = _NUMBER_DRAWS if isinstance(given.rvs(random_state=rng), Real) else _OBJECT_DRAWS
        given = [given.rvs(random_state=rng) for _ in range(count)]
    if isinstance(given, str) or not isinstance(given, Iterable) or not (values := _distinct(given)):
        raise TypeError(f"{name!r} must be a list of values or a distribution, not {given!r}")
    return _from_values(values)


def _distinct(values: Iterable[Any]) -> list[Any]:
    # By type too, since 1 and 1.0 can mean different things.
    return list({(type(v), v) if np.isscalar(v) else id(v): v for v in values}.values())


def _from_values(values: list[Any]) -> Axis:
    """Numbers are searched by rank, so that what is learnt of one carries over to its neighbours."""
    whole = [isinstance(value, Integral) for value in values]
    numbers = all(isinstance(v, Real) and not isinstance(v, bool) and v == v for v in values)
    if len(values) < 3 or not numbers:
        return Choice(values), _same
    values = sorted(values)
    if all(whole) and len(steps := set(np.diff(values).tolist())) == 1:
        return Int(int(values[0]), int(values[-1]), step=steps.pop()), _same
    return Int(0, len(values) - 1), values.__getitem__


def _from_quantiles(name: str, distribution: Any) -> Axis:
    """A SciPy distribution. One without a dimension of the same shape is searched by its quantile."""
    family = getattr(getattr(distribution, "dist", None), "name", None)
    low, high = map(float, distribution.ppf([0, 1]))
    if not low <= high:
        raise ValueError(f"the distribution of {name!r} has invalid arguments")
    if family == "uniform" or (family in ("loguniform", "reciprocal") and low > 0):
        return Float(low, high, log=family != "uniform"), _same
    if family == "randint":
        return Int(int(low) + 1, int(high)), _same
    if hasattr(distribution, "pmf"):
        values = np.unique(distribution.ppf(np.linspace(_TAIL, 1 - _TAIL, _NUMBER_DRAWS))).tolist()
        return _from_values([int(value) if value % 1 == 0 else value for value in values])
    return Float(_TAIL, 1 - _TAIL), functools.partial(_at_quantile, distribution)
