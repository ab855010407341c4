"""A user's space: named dimensions with their conditions and defaults, as Optuna can store them.

Optuna stores only numbers, text and None as choices. Other options are stored as labels.
"""

import graphlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import BaseTrial

from bandit_hpo.samplers.distributions import to_dimension, to_distribution
from bandit_hpo.space import Choice, Dimension, Float, Int

MOST_PARAMETERS, MOST_OPTIONS = 1000, 10_000
_LONGEST_LABEL = 80


class SearchSpace:
    """A list stands for a `Choice` of its items."""

    def __init__(self, dimensions: Mapping[str, Dimension | list[Any]]) -> None:
        if not isinstance(dimensions, Mapping) or not 0 < len(dimensions) <= MOST_PARAMETERS:
            raise ValueError(
                f"space must be a dict of 1 to {MOST_PARAMETERS} names, each with a Float, Int or Choice, "
                f"not {dimensions!r:.80}"
            )
        self.dimensions = {name: _dimension(name, given) for name, given in dimensions.items()}
        if (
            n_options := sum(len(getattr(d, "options", ())) for d in self.dimensions.values())
        ) > MOST_OPTIONS:
            raise ValueError(
                f"space has {n_options} options in all, over {MOST_OPTIONS}; use Int for numbers"
            )
        self._stored: dict[str, Dimension] = {
            name: replace(d, options=_labels(d.options)) if isinstance(d, Choice) else d
            for name, d in self.dimensions.items()
        }
        self.distributions = {name: to_distribution(d) for name, d in self._stored.items()}
        #: For each parameter, the stored values that others must have for it to exist.
        self.conditions = {name: self._condition(name, d.when) for name, d in self.dimensions.items()}
        self.defaults = {name: d.default for name, d in self.dimensions.items() if d.default is not ...}
        self.to_stored(self.defaults, called="the default")
        try:
            self._order = list(graphlib.TopologicalSorter(self.conditions).static_order())
        except graphlib.CycleError as error:
            raise ValueError(f"the conditions go round in a circle: {' > '.join(error.args[1])}") from None

    def _condition(self, name: str, when: Mapping[str, Any]) -> dict[str, list[Any]]:
        if not isinstance(when, Mapping):
            raise TypeError(f"{name}: when must be a dict such as {{'model': 'tree'}}, not {when!r}")
        condition = {}
        for parent, wanted in when.items():
            if not isinstance(self.dimensions.get(parent), Choice | Int):
                raise ValueError(f"{name}: when names {parent!r}, which is not a Choice or Int of the space")
            values = list(wanted) if isinstance(wanted, list | tuple | set | range) else [wanted]
            if not 0 < len(values) <= MOST_OPTIONS:
                raise ValueError(f"{name}: when must give 1 to {MOST_OPTIONS} values of {parent!r}")
            called = f"in the condition of {name!r}, the value"
            condition[parent] = [self.to_stored({parent: value}, called=called)[parent] for value in values]
        return condition

    def _walk(self, value_of: Callable[[str], Any]) -> dict[str, Any]:
        """The stored values of the active parameters, asked for parents first."""
        stored: dict[str, Any] = {}
        for name in self._order:
            if all(stored.get(parent, ...) in values for parent, values in self.conditions[name].items()):
                stored[name] = value_of(name)
        return stored

    def suggest(self, trial: BaseTrial) -> dict[str, Any]:
        """Have `trial` choose each active parameter."""

        def value_of(name: str) -> Any:
            match self._stored[name]:
                case Choice() as d:
                    return trial.suggest_categorical(name, d.options)
                case Int() as d:
                    return trial.suggest_int(name, d.low, d.high, log=d.log, step=d.step)
                case Float() as d:
                    return trial.suggest_float(name, d.low, d.high, log=d.log, step=d.step)

        return self.from_stored(self._walk(value_of))

    def active(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """`params` without those whose conditions do not hold. It must have all the others."""
        stored = self.to_stored(params)
        try:
            kept = self._walk(stored.__getitem__)
        except KeyError as error:
            raise ValueError(f"params has no value for {error}") from None
        return {name: value for name, value in params.items() if name in kept}

    def from_stored(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        params = {name: stored[name] for name in self.dimensions if name in stored}
        for name, value in params.items():
            if isinstance(choice := self.dimensions[name], Choice):
                params[name] = choice.options[int(self.distributions[name].to_internal_repr(value))]
        return params

    def to_stored(self, params: Mapping[str, Any], *, called: str = "the value") -> dict[str, Any]:
        """Refuses a name or a value that is not in the space."""
        stored = {}
        for name, value in params.items():
            if name not in self.dimensions:
                raise ValueError(f"{name!r} is not in the space, which has {', '.join(self.dimensions)}")
            number = _position(self.dimensions[name], value)
            if number is None:
                raise ValueError(f"{called} {value!r} of {name!r} is not in {self.dimensions[name]}")
            stored[name] = self.distributions[name].to_external_repr(number)
        return stored

    def to_json(self) -> dict[str, Any]:
        defaults = self.to_stored(self.defaults)
        return {
            name: {"distribution": json.loads(distribution_to_json(d)), "when": self.conditions[name]}
            | ({"default": defaults[name]} if name in defaults else {})
            for name, d in self.distributions.items()
        }

    @classmethod
    def from_json(cls, parameters: Mapping[str, Any]) -> "SearchSpace":
        """A space whose options are the stored labels."""
        return cls(
            {
                name: replace(
                    to_dimension(json_to_distribution(json.dumps(fields["distribution"]))),
                    when=fields["when"],
                    default=fields.get("default", ...),
                )
                for name, fields in parameters.items()
            }
        )


def _dimension(name: str, given: Dimension | list[Any]) -> Dimension:
    if not isinstance(name, str):
        raise TypeError(f"the names in a space must be text, not {name!r}")
    if not isinstance(given, Float | Int | Choice | list):
        raise TypeError(f"{name!r} must be Float(low, high), Int(low, high) or Choice([...]), not {given!r}")
    return Choice(given) if isinstance(given, list) else given


def _position(dimension: Dimension, value: Any) -> float | None:
    """A number itself, or a choice's index; None if `dimension` does not have it."""
    if isinstance(dimension, Choice):
        options = list(enumerate(dimension.options))
        # Equal options, such as 1 and 1.0, can mean different things.
        same = [i for i, o in options if o is value] or [i for i, o in options if repr(o) == repr(value)]
        return next(iter(same or [i for i, o in options if np.isscalar(o) and (o == value) is True]), None)
    if not isinstance(value, int | float | np.number) or not dimension.low <= value <= dimension.high:
        return None
    rung = (value - dimension.low) / dimension.step if dimension.step else 0
    return float(value) if abs(rung - round(rung)) < 1e-8 else None


def _labels(options: Any) -> list[Any]:
    """What stands for each option in storage: the same in any process, and unlike the others."""
    labels = [_label(option) for option in options]
    if len(set(labels)) == len(labels):
        return labels
    seen: Counter[str] = Counter()
    texts = []
    for text in map(str, labels):
        seen[text] += 1
        texts.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
    return texts


def _label(option: Any) -> Any:
    if isinstance(option, np.generic):
        option = option.item()
    if option is None or type(option) in (bool, int, float, str):
        return option
    text = getattr(option, "__qualname__", None) or re.sub(r" at 0x\w+", "", " ".join(repr(option).split()))
    return (
        text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}… {zlib.crc32(text.encode()):08x}"
    )
