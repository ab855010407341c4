"""A small finite space as a K-armed bandit: each setting is an arm, and its losses are noisy."""

import numpy as np

from bandit_hpo.bandits.rules import Rule, best_arm
from bandit_hpo.search.conditions import Conditions, learn_conditions
from bandit_hpo.search.strategy import History, Request
from bandit_hpo.space import Array, Space, keys

# The typical arm's noise counts as this many degrees of freedom in each arm's own estimate.
_TYPICAL_WEIGHT = 8
# Losses are held as multiples of the first one. Within this ratio their squares stay finite.
_LARGEST_RATIO = 1e140


class Arms:
    """Each arm's pulls, mean loss and scatter, updated one trial at a time."""

    def __init__(self, space: Space, conditions: Conditions) -> None:
        self._conditions = conditions
        self._grid = space.grid()
        # Settings that differ only in inactive parameters are one arm.
        self._arm_of: dict[bytes, int] = {}
        self._grid_arms = [self._arm_of.setdefault(key, len(self._arm_of)) for key in self._keys(self._grid)]
        self._pulls, self._successes, self._mean, self._squares = np.zeros((4, len(self._arm_of) + 1))
        self._unit = 0.0
        self._n_seen = 0

    @classmethod
    def of(cls, history: History) -> "Arms":
        conditions = learn_conditions(history)
        arms: Arms | None = history.memo.get("arms")
        if arms is None or arms._conditions is not conditions:
            arms = history.memo["arms"] = cls(history.space, conditions)
        arms._learn(history)
        return arms

    def _keys(self, points: Array) -> list[bytes]:
        return keys(self._conditions.apply(points))

    def _arms(self, points: Array) -> list[int]:
        """The arm of each point. The last slot collects points outside the space."""
        return [self._arm_of.get(key, -1) for key in self._keys(points)]

    def _learn(self, history: History) -> None:
        points, losses = history.points[self._n_seen :], history.usable_losses(self._n_seen)
        self._n_seen = len(history)
        for point, loss in zip(points, losses.tolist(), strict=True):
            if loss == np.inf:
                # It may have failed before it asked for everything: blame each arm that it could have been.
                matches = ((self._grid == point) | np.isnan(point)).all(axis=1)
                self._pulls[np.compress(matches, self._grid_arms)] += 1
                continue
            (arm,) = self._arms(point[None])
            self._unit = self._unit or (abs(loss) if loss > -np.inf else 1.0)
            loss = min(max(loss / (self._unit or 1), -_LARGEST_RATIO), _LARGEST_RATIO)
            self._pulls[arm] += 1
            self._successes[arm] += 1
            surprise = loss - self._mean[arm]  # Welford's update.
            self._mean[arm] += surprise / self._successes[arm]
            self._squares[arm] += surprise * (loss - self._mean[arm])

    def _estimates(self) -> tuple[Array, Array]:
        """Each arm's expected loss, failures included, and the deviation of one of its losses."""
        known = self._successes > 0
        if not known.any():
            return np.zeros(len(known)), np.ones(len(known))
        means = np.sort(self._mean[known])
        spread = means[3 * len(means) // 4] - means[0] or np.abs(means).max() or 1.0
        freedom = np.maximum(self._successes - 1, 0)
        # An upper quartile, so that a few diverging arms do not make every arm look noisy.
        variances = np.sort(self._squares[freedom > 0] / freedom[freedom > 0])
        usual = variances <= 30 * variances[3 * len(variances) // 4] if len(variances) else False
        # Equal repeats may be luck, as with a loss of 0 or 1, so the arms' spread is a prior on the noise.
        typical = (np.sum(variances, where=usual) + spread**2 / 4 / max(freedom.mean(), 1)) / (
            np.sum(usual) + 1
        )
        deviation = np.sqrt((self._squares + _TYPICAL_WEIGHT * typical) / (freedom + _TYPICAL_WEIGHT))
        failure_rate = 1 - self._successes / np.maximum(self._pulls, 1)
        return np.where(known, self._mean, means[-1]) + failure_rate * spread, deviation

    def propose(self, request: Request, rule: Rule, exploration: float) -> Array:
        loss, deviation = self._estimates()
        # A running trial counts as a pull, which sends other workers to other arms.
        pulls = self._pulls.copy()
        np.add.at(pulls, self._arms(request.pending), 1)
        index = rule(-loss[:-1], pulls[:-1], exploration * deviation[:-1], request.rng)[self._grid_arms]
        allowed = ((self._grid >= request.lower) & (self._grid <= request.upper)).all(axis=1)
        point: Array = self._grid[best_arm(np.where(allowed, index, -np.inf), request.rng)]
        return point

    def recommend(self, history: History) -> Array:
        """The arm that is best a standard error above its mean, so that a lucky, little-tried one loses."""
        loss, deviation = self._estimates()
        cautious = loss + deviation / np.sqrt(np.maximum(self._successes, 1))
        cautious[-1] = np.inf
        points = history.points[history.usable_losses() < np.inf]
        best: Array = points[cautious[self._arms(points)].argmin()]
        return best
