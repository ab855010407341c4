"""Minimise a score over a mixed space, with a few large batches of candidates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bandit_hpo.search.evidence import Evidence
from bandit_hpo.search.strategy import Request
from bandit_hpo.space import Array, Space
from bandit_hpo.surrogate.kernels import squared_distances

Score = Callable[[Array], Array]

# Trials within this root-mean-square distance of a better one are in its basin.
_BEST, _OTHER_BASINS, _BASIN_RADIUS = 3, 4, 0.2
_ROUND_SIZE, _SURVIVORS = 56, 4
# A space of up to this many settings is searched whole.
_SMALL_GRID = 400
# A mutation changes this many parameters on average, by a step that shrinks with each round.
_CHANGED, _STEP, _STEP_DECAY, _JUMP_RATE = 2.5, 0.3, 0.6, 0.2
_DESCENT_STEPS, _NUDGE = np.geomspace(1e-3, 1, 16)[:, None], 1e-5
# A parameter with more levels than this has a useful slope.
_SMOOTH_LEVELS = 12
_BATCH = 2048


class Effort(NamedTuple):
    """How many mutants and random points start a search, and how many rounds and descents follow."""

    mutants: int
    strangers: int
    rounds: int
    descents: int


def lowest(score: Score, points: Array) -> Array:
    """The point with the lowest score. Scoring in batches bounds the memory."""
    scores = np.concatenate([score(batch) for batch in np.array_split(points, 1 + len(points) // _BATCH)])
    return points[scores.argmin()]


def leaders(evidence: Evidence, n_active: float) -> Array:
    """Where to search from: the best trials, and the best of a few other basins."""
    points = evidence.points[evidence.ranking]
    inactive = np.isnan(points)
    # Inactive parameters count as far away, so that each branch is a basin.
    spots = np.where(inactive, -1, points.clip(0, 1))
    near = squared_distances(spots, spots) < _BASIN_RADIUS**2 * n_active
    heads = np.flatnonzero(near.argmax(axis=1) == np.arange(len(points)))[1 : 1 + _OTHER_BASINS]
    chosen = np.concatenate([np.arange(min(len(points), max(_BEST, len(evidence.front)))), heads])
    if not inactive.any():
        return points[chosen]
    # A mutant that switches branch takes each parameter from the best trial that used it.
    spare = np.nan_to_num(points[inactive.argmin(axis=0), np.arange(points.shape[1])], nan=0.5)
    return np.where(inactive[chosen], spare, points[chosen])


class CandidateSearch:
    """One search of the request's box. Every point that it scores is snapped and inside the box."""

    def __init__(self, space: Space, request: Request, n_active: float) -> None:
        self._space, self._request, self._rng = space, request, request.rng
        self._change_rate = _CHANGED / n_active
        self._least_step = 0.7 / space.levels

    def allow(self, points: Array) -> Array:
        """Move `points` into the box and onto the levels, in place."""
        np.maximum(points, self._request.lower, out=points)
        return self._space.snap(np.minimum(points, self._request.upper, out=points))

    def minimise(self, score: Score, starts: Array, effort: Effort) -> Array:
        """The best point found, starting from `starts` and from anywhere."""
        if self._space.size <= _SMALL_GRID:
            return self.exhaust(score)
        points = np.concatenate(
            [self._mutate(starts, effort.mutants, _STEP), self._strangers(effort.strangers)]
        )
        scores = score(self.allow(points))
        for turn in range(1, effort.rounds + 1):
            best = scores.argsort()[:_SURVIVORS]
            mutants = self.allow(self._mutate(points[best], _ROUND_SIZE, _STEP * _STEP_DECAY**turn))
            points, scores = (
                np.concatenate([points[best], mutants]),
                np.concatenate([scores[best], score(mutants)]),
            )
        point: Array = points[scores.argmin()]
        for _ in range(effort.descents):
            point = self._descend(score, point)
        return point

    def exhaust(self, score: Score) -> Array:
        """The best point of a finite space."""
        return lowest(score, self.allow(self._rng.permutation(self._space.grid())))

    def _strangers(self, count: int) -> Array:
        """Random points, many of them on faces and corners, where a uniform draw never lands."""
        uniform = self._request.uniform(count)
        stretch = 1 + 2 * self._rng.random((count, 1)) * ~self._space.categorical
        return 0.5 + (uniform - 0.5) * stretch

    def _mutate(self, parents: Array, count: int, step: float) -> Array:
        """Copies of `parents` with a few parameters changed; in one of four, every number moves."""
        rng, categorical = self._rng, self._space.categorical
        points = parents[rng.integers(len(parents), size=count)]
        changed = rng.random(points.shape) < self._change_rate
        changed[: count // 4] |= ~categorical
        sizes = np.maximum(step * np.exp(0.7 * rng.standard_normal((count, 1))), self._least_step)
        moved = points + sizes * rng.standard_normal(points.shape)
        # A jump lands anywhere, and a number's lands on an end of its range half the time.
        jumps = categorical | (rng.random(points.shape) < _JUMP_RATE)
        landing = 0.5 + (rng.random(points.shape) - 0.5) * (2 - categorical)
        return np.where(changed, np.where(jumps, landing, moved), points)

    def _descend(self, score: Score, point: Array) -> Array:
        """One step down the slope, with all its differences in one batch and all step lengths in another."""
        free = self._request.lower < self._request.upper
        axes = np.flatnonzero(free & ~self._space.categorical & (self._space.levels > _SMOOTH_LEVELS))
        if not len(axes):
            return point
        inward = np.where(point[axes] < 0.5, 1, -1) * _NUDGE
        probes = np.tile(point, (len(axes) + 1, 1))
        probes[np.arange(len(axes)), axes] += inward
        scores = score(probes)
        slope = np.zeros(len(point))
        slope[axes] = (scores[:-1] - scores[-1]) / inward
        slope[np.where(slope > 0, point <= self._request.lower, point >= self._request.upper)] = 0
        if not slope.any():
            return point
        steps = self.allow(point - _DESCENT_STEPS * (slope / np.abs(slope).max()))
        found = score(steps)
        best: Array = steps[found.argmin()] if found.min() < scores[-1] else point
        return best
