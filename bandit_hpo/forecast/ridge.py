"""A ridge regression for each time of day. It is a baseline, and has a share in the ensemble."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_hpo.forecast.examples import INPUT_LIMIT, Examples, input_scaling
from bandit_hpo.forecast.features import FINE_CALENDAR
from bandit_hpo.forecast.timeline import Floats, Rows
from bandit_hpo.surrogate.blas import one_thread

# In deviations from the mean temperature. They let a linear model bend for heating and for cooling.
TEMPERATURE_KNOTS = (-1.0, -0.3, 0.3, 1.0)
MIN_EXAMPLES_PER_SLOT = 10
PENALTIES = np.logspace(-1, 4, 11)


@dataclass(frozen=True, eq=False)
class SlotRidge:
    """`centre` and `gain` standardise the inputs. `weights` has a row for each slot, the intercept first."""

    centre: Floats
    gain: Floats
    weights: Floats

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        """Each slot's penalty is chosen by leave-one-out error."""
        # Here, because it takes a second to import and a forecast does not need it.
        from sklearn.linear_model import RidgeCV

        centre, gain = input_scaling(examples.inputs.to_numpy())
        gain[examples.inputs.columns.str.startswith(FINE_CALENDAR)] = 0
        unfitted, change, weights = cls(centre, gain, np.empty(0)), examples.change, []
        with one_thread():
            for slot in range(examples.n_slots):
                # A time of day that was hardly ever metered borrows from its neighbours.
                distance = np.abs(examples.slots - slot)
                near = np.flatnonzero(distance <= np.sort(distance)[:MIN_EXAMPLES_PER_SLOT].max())
                ridge = RidgeCV(alphas=PENALTIES).fit(unfitted._design(examples, near), change[near])
                weights.append(np.r_[ridge.intercept_, ridge.coef_])
        return cls(centre, gain, np.array(weights))

    def predict(self, examples: Examples) -> Floats:
        """The change from the anchor."""
        change = np.empty(len(examples.slots))
        for slot in np.unique(examples.slots):
            wanted, weights = np.flatnonzero(examples.slots == slot), self.weights[slot]
            change[wanted] = weights[0] + (self._design(examples, wanted) * weights[1:]).sum(axis=1)
        return change

    def standardised(self, examples: Examples, chosen: Rows) -> Floats:
        """The inputs that are switched on."""
        inputs = (examples.inputs.iloc[chosen].to_numpy() - self.centre) * self.gain
        return inputs[:, self.gain > 0].clip(-INPUT_LIMIT, INPUT_LIMIT)

    def _design(self, examples: Examples, chosen: Rows) -> Floats:
        inputs = self.standardised(examples, chosen)
        temperatures = inputs[:, examples.inputs.columns[self.gain > 0].str.startswith("temperature")]
        return np.hstack([inputs, *(np.maximum(temperatures - knot, 0) for knot in TEMPERATURE_KNOTS)])
