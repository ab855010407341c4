"""A ridge regression for each time of day: a baseline, and the ensemble's regression in model format 2."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.examples import INPUT_LIMIT, Examples, input_scaling
from bandit_hpo.forecast.features import FINE_CALENDAR
from bandit_hpo.forecast.timeline import Rows
from bandit_hpo.surrogate.blas import one_thread
from bandit_hpo.surrogate.ridge import fit_with_intercept, left_out_errors

# In deviations from the mean temperature. They let a linear model bend for heating and for cooling.
TEMPERATURE_KNOTS = (-1.0, -0.3, 0.3, 1.0)
MIN_EXAMPLES_PER_SLOT = 10
PENALTIES = np.logspace(-1, 5, 13)


@dataclass(frozen=True, eq=False)
class SlotRidge:
    """`centre` and `gain` standardise the inputs. `weights` has a row for each slot, the intercept first."""

    centre: Array
    gain: Array
    weights: Array

    @classmethod
    @one_thread()
    def fit(cls, examples: Examples) -> Self:
        centre, gain = input_scaling(examples.inputs.to_numpy())
        gain[examples.inputs.columns.str.startswith(FINE_CALENDAR)] = 0
        unfitted, change, weights = cls(centre, gain, np.empty(0)), examples.change, []
        for slot, near in enumerate(examples_by_slot(examples)):
            design = unfitted.design(examples, near, slot)
            penalty, _ = best_penalty(design, change[near], examples.dates[near])
            weights.append(fit_with_intercept(design, change[near], penalty=penalty))
        return cls(centre, gain, np.array(weights))

    @one_thread()
    def predict(self, examples: Examples) -> Array:
        """The change from the anchor."""
        change = np.empty(len(examples.slots))
        for slot in np.unique(examples.slots):
            wanted, weights = np.flatnonzero(examples.slots == slot), self.weights[slot]
            change[wanted] = weights[0] + (self.design(examples, wanted, slot) * weights[1:]).sum(axis=1)
        return change

    def names(self, examples: Examples) -> pd.Index:
        """The names of the inputs that are switched on."""
        return examples.inputs.columns[self.gain > 0]

    def standardised(self, examples: Examples, chosen: Rows) -> Array:
        """The inputs that are switched on."""
        inputs = (examples.inputs.iloc[chosen].to_numpy() - self.centre) * self.gain
        return inputs[:, self.gain > 0].clip(-INPUT_LIMIT, INPUT_LIMIT)

    def design(self, examples: Examples, chosen: Rows, slot: int) -> Array:
        """The columns that `slot`'s weights multiply."""
        inputs = self.standardised(examples, chosen)
        return np.hstack([inputs, hinges(self.temperatures(examples, inputs))])

    def temperatures(self, examples: Examples, inputs: Array) -> Array:
        """Those columns of standardised `inputs` that are temperatures."""
        return inputs[:, self.names(examples).str.startswith("temperature")]


def hinges(temperatures: Array) -> Array:
    return np.hstack([np.maximum(temperatures - knot, 0) for knot in TEMPERATURE_KNOTS])


def examples_by_slot(examples: Examples) -> Iterator[Rows]:
    """A time of day that was hardly ever metered borrows from its neighbours."""
    for slot in range(examples.n_slots):
        distance = np.abs(examples.slots - slot)
        yield np.flatnonzero(distance <= np.sort(distance)[:MIN_EXAMPLES_PER_SLOT].max())


def best_penalty(design: Array, change: Array, dates: np.ndarray) -> tuple[float, Array]:
    """The penalty with the least error on dates that are left out one at a time, and those errors."""
    # At a fine step or a long horizon a date has several rows, any of which would give the others away.
    errors = left_out_errors(design, change, PENALTIES, dates)
    best = np.vecdot(errors, errors).argmin()
    return float(PENALTIES[best]), errors[best]
