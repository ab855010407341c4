"""Stop a trial once estimate − E·deviation of its final loss is above the best trial's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.curves import CurveModel, Outlook, arrays_of, as_array
from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array
from bandit_hpo.surrogate.blas import one_thread

# The first twentieth of a training says little about its end, and costs little.
_GRACE = 0.05
# Two completed curves show whether all have one length.
_FIRST_TRIALS = 2
_LATEST_TRIALS, _BEST_TRIALS = 140, 20


@dataclass(frozen=True)
class OptimisticStop:
    """The rule for one trial. It is small, so that it can travel to a worker."""

    outlook: Outlook
    exploration: float
    #: The best trial's lowest report.
    record: float
    #: Turns a report into a loss.
    sign: float

    def __call__(self, reports: Mapping[int, float]) -> bool:
        stages = self.outlook.stages
        if len(reports) < 2 or not _GRACE <= (max(reports) - stages.origin) / self.outlook.lengths[0] < 1:
            return False
        curve = as_array(reports, self.sign)
        if curve[1].min() < self.record:
            return False  # The objective may return its best epoch, not its last.
        estimate, deviation = self.outlook.final_levels([curve])
        return bool(estimate[0] - self.exploration * deviation[0] > 0)


@one_thread()
def stopping_rule(
    history: History, point: Array, *, exploration: float, sign: float
) -> OptimisticStop | None:
    """The rule for a trial at `point`, or None while too little is known to stop any."""
    rows = np.flatnonzero([bool(curve) for curve in history.curves])
    losses = history.usable_losses()
    leaders = rows[np.argsort(losses[rows], kind="stable")[:_BEST_TRIALS]]
    leaders = leaders[losses[leaders] < np.inf]
    curves = arrays_of(history, leaders[:1])
    if len(leaders) < _FIRST_TRIALS or not np.isfinite(curves[0][1, -1]):
        return None
    model = CurveModel(history, np.union1d(rows[-_LATEST_TRIALS:], leaders), leaders[0])
    outlook = model.outlook(point[None], exploration)
    return OptimisticStop(outlook, exploration, curves[0][1].min(), sign)
