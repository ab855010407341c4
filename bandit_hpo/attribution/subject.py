"""What the user handed over, and the translation between their values and those that the study stores."""

import contextlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.study import Study

from bandit_hpo.samplers.distributions import to_dimension, to_param
from bandit_hpo.space import Space
from bandit_hpo.tuner import SearchSpace, stored_space

Setting = dict[str, Any]
_LEVELS = 1024


@dataclass(frozen=True)
class Subject:
    study: Study
    #: The space of a study that the tuner made.
    space: SearchSpace | None
    #: From a name and a value of the space to the estimator's, for a search that stores ranks or quantiles.
    decode: Callable[[str, Any], Any] | None = None

    @classmethod
    def of(cls, source: Any) -> "Subject":
        if isinstance(source, Study):
            return cls(source, stored_space(source))
        study = getattr(source, "study_", None) or getattr(source, "study", None)
        if not isinstance(study, Study):
            raise TypeError(
                "study must be an Optuna study, the result of tune or a fitted search, "
                f"not {type(source).__name__}; if it is a search, fit it first"
            )
        space = stored_space(study)
        if space and hasattr(source, "param_distributions"):
            return cls._of_search(study, source)
        # Only the tuner's own space has the options themselves. The stored one has their labels.
        own = getattr(source, "space", None)
        return cls(study, own if isinstance(own, SearchSpace) else space)

    @classmethod
    def _of_search(cls, study: Study, search: Any) -> "Subject":
        candidates = search._candidates

        def decode(name: str, value: Any) -> Any:
            return next(iter(candidates.decode({name: value}).values()), value)

        return cls(study, SearchSpace(candidates.dimensions), decode)

    @property
    def defaults(self) -> Setting:
        """The stored values of the defaults that the space gave."""
        return self.space.to_stored(self.space.defaults) if self.space else {}

    def active(self, stored: Setting) -> Setting:
        """`stored` without the parameters that the space's conditions turn off."""
        if not self.space or not any(self.space.conditions.values()):
            return stored
        kept = self.space.active(self.space.from_stored(stored))
        return {name: value for name, value in stored.items() if name in kept}

    def shown(self, stored: Mapping[str, Any]) -> Setting:
        """`stored` in the user's terms."""
        params = {**stored, **(self.space.from_stored(stored) if self.space else {})}
        return {name: self.decode(name, value) for name, value in params.items()} if self.decode else params

    def stored(self, argument: str, params: Any, distributions: Mapping[str, BaseDistribution]) -> Setting:
        """The user's `params` in the study's terms."""
        if not isinstance(params, Mapping):
            raise TypeError(f"{argument} must map names to values, as a trial's params do, not {params!r}")
        if unknown := [name for name in params if name not in distributions]:
            raise ValueError(f"{argument} names {unknown}, but the parameters are {list(distributions)}")
        return {
            name: self._stored(argument, name, value, distributions[name]) for name, value in params.items()
        }

    def _stored(self, argument: str, name: str, value: Any, distribution: BaseDistribution) -> Any:
        choice = isinstance(distribution, CategoricalDistribution)
        if not choice:
            value = _number(argument, name, value, whole=isinstance(distribution, IntDistribution))
            if not self.decode:
                return value
        axis = Space({name: to_dimension(distribution)})
        points = (
            axis.grid() if axis.discrete[0] and axis.size <= 10 * _LEVELS else np.linspace([0], [1], _LEVELS)
        )
        levels = [to_param(distribution, level) for level in axis.decode(points)[:, 0].tolist()]
        shown = [self.shown({name: level})[name] for level in levels]
        if not choice and shown == levels:
            return value
        if not choice and not isinstance(distribution, IntDistribution):
            if not shown[0] <= value <= shown[-1]:
                raise ValueError(
                    f"{argument} has {name}={value!r}, outside the search's {shown[0]:.4g} to {shown[-1]:.4g}"
                )
            return float(np.interp(value, shown, levels))
        likeness = [_likeness(value, option) for option in shown]
        if any(max(likeness)):
            return levels[likeness.index(max(likeness))]
        raise ValueError(f"{argument} has {name}={value!r}, but the study searched only {shown}")


def _number(argument: str, name: str, value: Any, *, whole: bool) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number):
        raise ValueError(f"{argument} has {name}={value!r}, which is not a number")
    return int(number) if whole and number.is_integer() else number


def _likeness(value: Any, option: Any) -> tuple[bool, ...]:
    """Ways in which `value` may name `option`, the surest first: 1 and 1.0 can be different options."""
    text, as_number = str(value), False
    with contextlib.suppress(ValueError):
        as_number = (float(text) == option) is True
    spelt = text == str(option), text.casefold() == str(option).casefold()
    return value is option, repr(value) == repr(option), (value == option) is True, *spelt, as_number
