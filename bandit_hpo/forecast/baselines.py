"""What a network has to beat. The learnt baselines get the same inputs and target as the networks."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

from bandit_hpo.forecast.features import Examples, input_scaling
from bandit_hpo.forecast.network import INPUT_LIMIT
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.timeline import Floats, Rows, Timeline

# In deviations from the mean temperature. They let a linear model bend for heating and for cooling.
TEMPERATURE_KNOTS = (-1.0, -0.3, 0.3, 1.0)
MIN_EXAMPLES_PER_SLOT = 10


def baseline_forecasts(problem: Problem, past: Examples, test: Examples, *, seed: int) -> dict[str, Floats]:
    """Each baseline's forecast of the test period, after a fit on `past`."""
    # Thread pools stall on a busy machine, and their size can change the last digits.
    with threadpool_limits(1):
        return {
            "seasonal_naive": seasonal_naive(problem.load, problem.timeline, problem.split.test),
            "ridge": per_slot_ridge(past, test),
            "gradient_boosting": gradient_boosting(past, test, seed=seed),
        }


def seasonal_naive(load: Floats, timeline: Timeline, rows: Rows) -> Floats:
    """The load at the same local time a week earlier."""
    return timeline.fill_gaps(load)[timeline.days_before(rows, 7)]


def per_slot_ridge(past: Examples, future: Examples) -> Floats:
    """A ridge regression for each time of day, its penalty chosen by leave-one-out error."""
    centre, gain = input_scaling(past.inputs.to_numpy())
    is_temperature = past.inputs.columns.str.startswith("temperature")

    def design(examples: Examples, chosen: Rows) -> Floats:
        inputs = ((examples.inputs.iloc[chosen].to_numpy() - centre) * gain).clip(-INPUT_LIMIT, INPUT_LIMIT)
        bends = [np.maximum(inputs[:, is_temperature] - knot, 0) for knot in TEMPERATURE_KNOTS]
        return np.hstack([inputs, *bends])

    known_change, change = past.change, np.empty(len(future.slots))
    for slot in np.unique(future.slots):
        # A time of day that was hardly ever metered borrows from its neighbours.
        distance = np.abs(past.slots - slot)
        fitted = np.flatnonzero(distance <= np.sort(distance)[:MIN_EXAMPLES_PER_SLOT].max())
        wanted = np.flatnonzero(future.slots == slot)
        ridge = RidgeCV(alphas=np.logspace(-1, 4, 11)).fit(design(past, fitted), known_change[fitted])
        change[wanted] = ridge.predict(design(future, wanted))
    return future.to_load(change)


def gradient_boosting(past: Examples, future: Examples, *, seed: int) -> Floats:
    """scikit-learn's histogram gradient boosting, with more trees for more days."""
    trees = HistGradientBoostingRegressor(
        max_iter=min(60 + past.n_days, 1000),
        learning_rate=0.06,
        max_features=0.3,
        early_stopping=False,
        random_state=seed,
    )
    return future.to_load(trees.fit(past.inputs, past.change).predict(future.inputs))
