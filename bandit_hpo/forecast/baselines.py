"""What the networks have to beat. The learnt baselines get the same inputs, target and correction."""

import numpy as np
from threadpoolctl import threadpool_limits

from bandit_hpo.arrays import Array
from bandit_hpo.forecast.examples import Examples, Record
from bandit_hpo.forecast.features import Origin


def seasonal_naive(record: Record, examples: Examples) -> Array:
    """The load at the same local time a week earlier, or two if that day was not over at the issue time."""
    timeline, rows = record.timeline, np.empty_like(examples.rows)
    for lead, notice in enumerate(record.task.notices):
        origin = Origin(timeline, examples.rows[examples.leads == lead], notice)
        then = timeline.days_before(origin.rows, origin.lags(7)["7d"])
        rows[examples.leads == lead] = np.minimum(then, origin.last_known)
    return timeline.fill_gaps(record.load)[rows]


def gradient_boosting(past: Examples, future: Examples, *, seed: int) -> Array:
    """The change that scikit-learn's histogram gradient boosting expects, with more trees for more days."""
    # Here, because it takes a second to import and a forecast does not need it.
    from sklearn.ensemble import HistGradientBoostingRegressor

    trees = HistGradientBoostingRegressor(
        max_iter=min(60 + len(past.past), 1000),
        learning_rate=0.06,
        max_features=0.3,
        early_stopping=False,
        random_state=seed % 2**32,
    )
    # Thread pools stall on a busy machine, and their size can change the last digits.
    with threadpool_limits(1):
        return trees.fit(past.inputs, past.change).predict(future.inputs)
