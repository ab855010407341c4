"""KernelUCB: try next the point where estimate − E·deviation of a kernel regression is lowest."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bandit_hpo.arguments import check_count, check_weight
from bandit_hpo.search.bound import Bound
from bandit_hpo.search.candidates import CandidateSearch, Score
from bandit_hpo.search.conditions import learn_conditions
from bandit_hpo.search.evidence import Evidence, gather
from bandit_hpo.search.model import Model
from bandit_hpo.search.strategy import History, Request
from bandit_hpo.search.tried import PENALTY, Tried
from bandit_hpo.space import Array, keys
from bandit_hpo.surrogate.blas import one_thread
from bandit_hpo.surrogate.kernels import squared_distances

_MARGIN = 0.2
_PULL = 2.1
_DIMENSION_POWER = -0.3
_TURNS = ((1, 1, 0), (1, 1, 1))
_BEST, _OTHER_BASINS, _BASIN_RADIUS = 3, 4, 0.2
_LARGEST_GRID = 200_000
_MOST_TO_RECOMMEND_FROM = 600
_SHRINK = 0.9


@dataclass(frozen=True, kw_only=True)
class KernelUCBSearch:
    """See `KernelUCBSampler` for the arguments."""

    n_startup_trials: int = 4
    exploration: float = 2.2

    multi_objective: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_count("n_startup_trials", self.n_startup_trials)
        check_weight("exploration", self.exploration)

    @one_thread()
    def propose(self, history: History, request: Request) -> Array:
        space, conditions, tried = history.space, learn_conditions(history), Tried.of(history)
        pending = conditions.apply(request.pending)
        running = set(keys(pending))
        starting = len(history) < max(self.n_startup_trials, 1)
        model = None if starting else Model.of(history)
        search = CandidateSearch(space, request, model.n_active if model else len(space))

        def with_repeats_barred(merit: Score) -> Score:
            def score(points: Array) -> Array:
                points = conditions.apply(points)
                return merit(points) + tried.penalties(points, running)

            return score

        if model and (evidence := model.evidence(history, len(history))).objectives:
            merit, leaders = self._merit(model, evidence, pending, request)
            point = search.minimise(with_repeats_barred(merit), leaders)
        else:
            merit = lambda points: np.arange(len(points), dtype=float)
            points = search.allow(np.vstack([self._design_point(request), request.uniform(32)]))
            point = points[with_repeats_barred(merit)(points).argmin()]
        repeats = tried.penalties(conditions.apply(point[None]), running)[0] >= PENALTY
        if repeats and math.prod(space.levels.tolist()) <= min(_LARGEST_GRID, 50 * len(tried) + 1000):
            return search.exhaust(with_repeats_barred(merit))
        return point

    def _design_point(self, request: Request) -> Array:
        """This trial's row of a Latin hypercube that all workers share."""
        size, d = max(self.n_startup_trials - 1, 1), len(request.lower)
        design, row = divmod(request.number + size - 1, size)
        strata = np.random.default_rng([request.seed, design]).random((size, d)).argsort(axis=0)[row]
        return request.lower + (request.upper - request.lower) * (strata + request.rng.random(d)) / size

    def _merit(
        self, model: Model, evidence: Evidence, pending: Array, request: Request
    ) -> tuple[Score, Array]:
        both = model.features(np.concatenate([evidence.points, pending]))
        rows, waiting = both[: len(evidence.points)], both[len(evidence.points) :]
        objectives = [model.fit(signal, rows, waiting) for signal in evidence.objectives]
        limits = [model.fit(signal, rows, waiting[:0]) for signal in evidence.limits]
        front = evidence.front
        if len(waiting) and len(front) and not limits:
            # Running trials are expected to land on their estimates; there is no gain in matching them.
            front = np.vstack(
                [front, np.transpose([fit.regression.predict(waiting)[0] for fit in objectives])]
            )
        boldness, margin, pull = _TURNS[request.number % len(_TURNS)]
        exploration = self.exploration * boldness * (model.n_active / 7) ** _DIMENSION_POWER
        bound = Bound(objectives, limits, front, exploration, margin * _MARGIN)
        split = model.features.n_coordinates
        ranked = rows[evidence.ranking, :split]

        def merit(points: Array) -> Array:
            candidates = model.features(points)
            if not pull:
                return bound(candidates)
            distance = squared_distances(candidates[:, :split], ranked[:1])[:, 0]
            return bound(candidates, pull * _PULL / model.n_active * distance)

        near = squared_distances(ranked, ranked) < _BASIN_RADIUS**2 * model.n_active
        heads = np.flatnonzero(near.argmax(axis=1) == np.arange(len(ranked)))[1 : 1 + _OTHER_BASINS]
        best = np.arange(min(len(ranked), max(_BEST, len(evidence.front))))
        points = evidence.points[evidence.ranking]
        leaders = points[np.concatenate([best, heads])]
        if np.isnan(leaders).any():
            filler = points[np.isnan(points).argmin(axis=0), np.arange(points.shape[1])]
            leaders = np.where(np.isnan(leaders), np.nan_to_num(filler, nan=0.5), leaders)
        return merit, leaders

    @one_thread()
    def expected_losses(self, history: History) -> Array:
        model = Model.of(history)
        trusted = model.trusted(history, len(history))
        evidence = gather(history, trusted, _MOST_TO_RECOMMEND_FROM)
        fit = model.refit(evidence.objectives[0], model.features(evidence.points))
        scores = np.full(len(history), np.inf)
        for rows in np.array_split(trusted, 1 + len(trusted) // 2048):
            scores[rows] = fit.regression.predict(model.features(history.points[rows]))[0]
        return scores
