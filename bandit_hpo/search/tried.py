"""Keep a search from proposing again what it has tried, unless that would teach it something."""

import numpy as np

from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array, keys

# Added to the score of a repeat. It is finite, so that in a spent space the best repeat still wins.
_PENALTY = 1e9


class Tried:
    """The distinct points of a history, and whether any of them gave two different losses."""

    def __init__(self) -> None:
        self._losses: dict[bytes, list[float] | None] = {}
        self._noisy = False
        self._n_seen = 0

    @classmethod
    def of(cls, history: History) -> "Tried":
        tried: Tried = history.memo.setdefault("tried", cls())
        new = slice(tried._n_seen, None)
        for key, losses, inherited in zip(
            keys(history.points[new]), history.losses[new].tolist(), history.inherited[new], strict=True
        ):
            # An inherited loss may come from another objective, so it is no evidence of noise.
            outcome = losses if not inherited and all(loss < np.inf for loss in losses) else None
            earlier = tried._losses.get(key)
            tried._noisy |= bool(earlier and outcome and earlier != outcome)
            tried._losses[key] = earlier or outcome
        tried._n_seen = len(history)
        return tried

    def __len__(self) -> int:
        return len(self._losses)

    def penalties(self, points: Array, pending: set[bytes]) -> Array:
        """Zero for each point that is worth a trial. Inactive parameters must be NaN."""
        losses, candidates = self._losses, keys(points)
        penalties = np.zeros(len(points))
        if not (losses.keys().isdisjoint(candidates) and pending.isdisjoint(candidates)):
            for row, key in enumerate(candidates):
                if key in pending:
                    penalties[row] = 2 * _PENALTY
                elif key in losses and not (self._noisy and losses[key]):
                    penalties[row] = _PENALTY if losses[key] else 2 * _PENALTY
        return penalties
