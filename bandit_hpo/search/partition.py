"""A large space as many small bandits: each parameter's range is split in three, again and again.

At each depth the three parts of the chosen cell are the arms. A trial rewards every cell that it lies
in, so each trial teaches every parameter, and neither learning nor choosing looks at old trials.
"""

from collections import deque

import numpy as np

from bandit_hpo.bandits.rules import Rule, best_arm
from bandit_hpo.search.strategy import History, Request
from bandit_hpo.space import Array, Indices, Space

_PARTS = 3
_DEPTH = 6
_LEAVES = _PARTS**_DEPTH
# Cells are numbered depth by depth. A leaf's ancestor at each depth is `_FIRST + leaf // _SPAN`.
_SPAN = _PARTS ** np.arange(_DEPTH - 1, -1, -1)
_FIRST = np.cumsum(_LEAVES // _SPAN) - _LEAVES // _SPAN
_CELLS = int((_LEAVES // _SPAN).sum())

# A reward is the share of this many recent trials that a trial beats, so losses may have any scale.
_RIVALS = 64
# A power of that share favours cells that give excellent trials over those that give fair ones.
_POWER = 3
_REWARD_DEVIATION = 0.1
# Parameters interact, so this share of them keeps its value from the best recent trial.
_KEPT = 0.6


def _cells(points: Array) -> tuple[Indices, Indices]:
    """Index (parameter, cell at each depth) of the cells that hold `points`."""
    inside = (points >= 0) & (points <= 1)
    leaves = np.minimum(points[inside] * _LEAVES, _LEAVES - 1).astype(np.intp)
    return np.nonzero(inside)[-1][:, None], _FIRST + leaves[:, None] // _SPAN


class Partition:
    """The pulls and the total reward of each cell of each parameter."""

    def __init__(self, space: Space) -> None:
        self._pulls, self._rewards = np.zeros((2, len(space), _CELLS))
        # Of a discrete parameter, only the cells that hold one of its levels are arms.
        self._closed = np.ones((len(space), _CELLS), dtype=bool)
        centres = (np.arange(_LEAVES) + 0.5) / _LEAVES
        self._closed[_cells(space.snap(np.repeat(centres[:, None], len(space), axis=1)))] = False
        self._recent: deque[float] = deque(maxlen=_RIVALS)
        self._recent_points: deque[Array] = deque(maxlen=_RIVALS)
        self._n_seen = 0

    @classmethod
    def of(cls, history: History) -> "Partition":
        if "partition" not in history.memo:
            history.memo["partition"] = cls(history.space)
        partition: Partition = history.memo["partition"]
        partition._learn(history)
        return partition

    def _learn(self, history: History) -> None:
        points, losses = history.points[self._n_seen :], history.usable_losses(self._n_seen)
        self._n_seen = len(history)
        for point, loss in zip(points, losses.tolist(), strict=True):
            self._recent.append(loss)
            beaten = sum((loss < rival) + (loss <= rival) for rival in self._recent) / 2
            self._recent_points.append(point)
            cells = _cells(point)
            self._pulls[cells] += 1
            self._rewards[cells] += (beaten / len(self._recent)) ** _POWER if loss < np.inf else 0

    def propose(self, request: Request, rule: Rule, exploration: float) -> Array:
        running = np.zeros_like(self._pulls)
        np.add.at(running, _cells(request.pending), 1)
        parameters = np.arange(len(self._pulls))[:, None]
        lower, upper = request.lower[:, None] * _LEAVES, request.upper[:, None] * _LEAVES
        # With equal weights all parameters would explore in step, and never learn which one helped.
        deviation = exploration * _REWARD_DEVIATION * request.rng.exponential(size=(len(parameters), 1))
        chosen = np.zeros(len(parameters), dtype=np.intp)
        for first, span in zip(_FIRST, _SPAN, strict=True):
            parts = _PARTS * chosen[:, None] + np.arange(_PARTS)
            cells = parameters, first + parts
            pulls = self._pulls[cells]
            mean = self._rewards[cells] / np.maximum(pulls, 1)
            index = rule(mean, pulls + running[cells], deviation, request.rng)
            index[self._closed[cells] | (parts * span > upper) | ((parts + 1) * span < lower)] = -np.inf
            chosen = _PARTS * chosen + best_arm(index, request.rng)
        point: Array = (chosen + request.rng.random(len(chosen))) / _LEAVES
        if self._recent and min(self._recent) < np.inf:
            leader = self._recent_points[self._recent.index(min(self._recent))]
            kept = request.rng.permutation(len(point)) < int(_KEPT * len(point))
            point = np.where(kept & ~np.isnan(leader), leader, point)
        return point.clip(request.lower, request.upper)
