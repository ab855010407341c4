"""Find where a coalition's total can be on either side of a cap. Only there is there anything to compute.

x  (n,) loads      p  the chance that each player joins      Y  the total of those who do
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

_LOG_ODDS = 22  # a tail below exp(-22) is taken to be empty
_P = np.sin(np.linspace(0, np.pi / 2, 2049)) ** 2  # dense at the ends, where Y changes fastest for its size
_LEVELS = 256


@dataclass(frozen=True)
class Window:
    """The chances p from `low` to `high`, in which Y is at most `depth` below the cap.

    Attributes:
        outside: The length of the range of other p in which Y is below the cap.
        below: Roughly the chance that a player, in a random order, arrives while the total is below the cap.
    """

    low: float
    high: float
    depth: float
    outside: float
    below: float


def find_window(x: np.ndarray, cap: float) -> Window:
    total, largest, smallest, export = x.sum(), max(x.max(), 0), min(x.min(), 0), -x.sum(where=x < 0)
    mean, variance = _P * total - cap, _P * (1 - _P) * (x @ x)

    def reach(step: np.ndarray) -> np.ndarray:
        """Bernstein's bound on a tail, and one `step` more for the player whose choice is given."""
        skew = step * _LOG_ODDS / 3
        return skew + np.sqrt(skew**2 + 2 * _LOG_ODDS * variance) + step

    up = reach(np.maximum((1 - _P) * largest, -_P * smallest))
    down = reach(np.maximum(_P * largest, (_P - 1) * smallest))
    above = (mean > down) | (_surely_above(x, cap - smallest) < _P)
    side = (mean + up < 0).astype(int) - above
    doubtful = np.flatnonzero((side[:-1] != side[1:]) | (side[1:] == 0))
    if not len(doubtful):
        return Window(0, 0, 0, float(side[0] > 0), float(side[0] > 0))
    first, last = doubtful[0], doubtful[-1] + 1
    depth = min(cap + export, (down - mean.clip(max=0))[first : last + 1].max())
    outside = _P[first] * (side[0] > 0) + (1 - _P[last]) * (side[-1] > 0)
    below = np.trapezoid(ndtr(-mean[1:-1] / np.sqrt(variance[1:-1])), _P[1:-1])
    return Window(_P[first], _P[last], depth, outside, below)


def _surely_above(x: np.ndarray, level: float) -> float:
    """A p past which Y exceeds `level`, by Chernoff's bound, the tighter if few loads fill the cap."""
    step = np.abs(x).max() / _LEVELS
    counts = np.bincount((x / step + _LEVELS).astype(np.intp), minlength=2 * _LEVELS + 1)
    tilts = np.geomspace(0.01, 300, 24) / (step * _LEVELS)
    rates = -np.expm1(-np.outer(tilts, step * np.arange(-_LEVELS, _LEVELS + 1))) @ counts - 1
    return ((_LOG_ODDS + tilts * max(level, 0))[rates > 0] / rates[rates > 0]).min(initial=1)
