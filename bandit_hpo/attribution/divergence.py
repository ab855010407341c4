"""Tell diverged trials from merely bad ones, and find the parameter that they go with."""

import numpy as np
from scipy.stats import ks_2samp

from bandit_hpo.search.warp import gaps, quantile
from bandit_hpo.space import Array, Mask

# A search's first trials are spread over the space, so this quantile of them is a fair first guess.
_FIRST_TRIALS, _FAIR_QUANTILE = 12, 0.3
# Distances from the best loss that jump by the first factor are suspect; by the second, beyond doubt.
_SUSPECT, _DIVERGED = 30.0, 1e4
_MOST_ACCIDENTS = 0.25
_FALSE_ALARMS = 0.01


def fair_distance(losses: Array) -> float:
    """Half the distance from the least of the finite `losses` to a fair first guess; 0 if they all tie."""
    distances = gaps(losses, losses.min())
    return quantile(distances[distances > 0][:_FIRST_TRIALS], _FAIR_QUANTILE) if distances.any() else 0.0


def culprit(points: Array, marked: Mask) -> int | None:
    """The parameter whose values set the `marked` trials apart from the others, if any does."""
    if marked.all() or not marked.any() or not points.size:
        return None
    columns = np.nan_to_num(points, nan=-1)
    chances = ks_2samp(columns[marked], columns[~marked], method="auto" if len(points) < 500 else "asymp")
    return int(chances.pvalue.argmin()) if chances.pvalue.min() * points.shape[1] < _FALSE_ALARMS else None


def find_diverged(points: Array, losses: Array) -> tuple[Mask, Mask, int | None]:
    """Trials that diverged by accident; those that their setting made diverge; and the parameter to blame.

    Some of `losses` must be finite, and none NaN or minus infinity.
    """
    finite = losses[np.isfinite(losses)]
    distances, fair = gaps(losses, finite.min()), fair_distance(finite)
    ordered = np.sort(distances[distances >= fair])
    jumps = np.flatnonzero(ordered[1:] / _SUSPECT > ordered[:-1])
    ordinary = ordered[jumps[0]] if len(jumps) and fair else ordered[np.isfinite(ordered)][-1]
    suspect = distances > ordinary
    blamed = culprit(points, suspect)
    if blamed is None and (suspect.mean() <= _MOST_ACCIDENTS or np.isinf(losses[suspect]).all()):
        return suspect, np.zeros_like(suspect), None
    return np.zeros_like(suspect), distances / _DIVERGED > ordinary, blamed
