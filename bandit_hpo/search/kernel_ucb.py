"""KernelUCB: try next the point where estimate − E·deviation of a kernel regression is lowest."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from bandit_hpo import plugins
from bandit_hpo.arguments import check_count, check_weight
from bandit_hpo.search.bound import Bound, Limit
from bandit_hpo.search.candidates import CandidateSearch, Effort, Score, leaders, lowest
from bandit_hpo.search.conditions import learn_conditions
from bandit_hpo.search.evidence import Evidence
from bandit_hpo.search.inheritance import audit_is_due
from bandit_hpo.search.model import Model
from bandit_hpo.search.recommendation import recommend
from bandit_hpo.search.strategy import History, Request
from bandit_hpo.search.tried import Tried
from bandit_hpo.space import Array, keys
from bandit_hpo.surrogate.blas import one_thread
from bandit_hpo.surrogate.kernels import Stationary, squared_distances


class Turn(NamedTuple):
    #: Multiplies the exploration weight.
    boldness: float
    #: The least gain worth a trial, for each unit of exploration.
    margin: float
    #: The handicap for each unit of mean squared distance from the best trial.
    pull: float
    effort: Effort


# No one weight suits both a smooth bowl and a landscape of many basins, so trials take turns:
# look anywhere, look near the best trial, refine it.
_TURNS = (
    Turn(boldness=1.2, margin=0.05, pull=0.0, effort=Effort(128, 96, rounds=1, descents=1)),
    Turn(boldness=1.1, margin=0.05, pull=3.0, effort=Effort(128, 16, rounds=1, descents=1)),
    Turn(boldness=0.45, margin=0.0, pull=0.0, effort=Effort(96, 16, rounds=1, descents=2)),
)
# With more parameters there is more to explore than any budget allows, so the weight shrinks.
_USUAL_PARAMETERS, _SHRINKAGE = 7, 0.4
_DESIGN_ALTERNATIVES = 32
# Killed workers leave running trials behind for ever, so the regression takes only the latest.
_MOST_PENDING = 256
_LARGEST_GRID = 200_000


@dataclass(frozen=True, kw_only=True)
class KernelUCBSearch:
    """The strategy behind `KernelUCBSampler`, which describes the arguments."""

    n_startup_trials: int = 5
    exploration: float = 2.2
    kernel: str | type[Stationary] = "matern52"

    multi_objective: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_count("n_startup_trials", self.n_startup_trials)
        check_weight("exploration", self.exploration)
        if not (isinstance(self._shape, type) and issubclass(self._shape, Stationary)):
            raise TypeError(f"kernel must be a registered name or a Stationary subclass, not {self.kernel!r}")

    @cached_property
    def _shape(self) -> type[Stationary]:
        return plugins.load("kernels", self.kernel) if isinstance(self.kernel, str) else self.kernel

    @one_thread()
    def propose(self, history: History, request: Request) -> Array:
        space, conditions, tried = history.space, learn_conditions(history), Tried.of(history)
        pending = conditions.apply(request.pending)
        running = set(keys(pending))
        model = Model.of(history, self._shape)
        search = CandidateSearch(space, request, model.n_active)
        by_design = len(history) < max(self.n_startup_trials, 1) or audit_is_due(history, len(pending))
        evidence = None if by_design else model.evidence(history, len(history))
        turn = _TURNS[request.number % len(_TURNS)]
        merit = self._merit(model, evidence, pending, turn) if evidence and evidence.objectives else None

        def score(points: Array) -> Array:
            points = conditions.apply(points)
            return (merit(points) if merit else 0) + tried.penalties(points, running)

        if evidence and merit:
            point = search.minimise(score, leaders(evidence, model.n_active), turn.effort)
        else:
            points = search.allow(
                np.vstack([self._design_point(request), request.uniform(_DESIGN_ALTERNATIVES)])
            )
            point = lowest(score, points)
        # Random candidates can miss the last untried settings of a finite space.
        nearly_spent = space.size <= min(_LARGEST_GRID, 50 * len(tried))
        if nearly_spent and tried.penalties(conditions.apply(point[None]), running).any():
            return search.exhaust(score)
        return point

    def recommend(self, history: History, request: Request) -> Array:
        return recommend(history, request, self._shape)

    def _design_point(self, request: Request) -> Array:
        """This trial's row of a Latin hypercube that all workers share. Trial 0 is not part of it."""
        size, d = max(self.n_startup_trials - 1, 1), len(request.lower)
        design, row = divmod(request.number + size - 1, size)
        strata = np.random.default_rng([request.seed, design]).random((size, d)).argsort(axis=0)[row]
        point: Array = (
            request.lower + (request.upper - request.lower) * (strata + request.rng.random(d)) / size
        )
        return point

    def _merit(self, model: Model, evidence: Evidence, pending: Array, turn: Turn) -> Score:
        both = model.features(np.concatenate([evidence.points, pending[-_MOST_PENDING:]]))
        rows, waiting = both[: len(evidence.points)], both[len(evidence.points) :]
        objectives = [model.fit(signal, rows, waiting) for signal in evidence.objectives]
        limits = [Limit(model.fit(signal, rows)) for signal in evidence.constraints]
        if evidence.failure:
            limits.append(Limit.of_failure(model.fit(evidence.failure, rows), rows))
        front = evidence.front
        if len(waiting) and len(front) and not limits:
            # Running trials are expected to land on their estimates, so there is no gain in matching those.
            front = np.vstack(
                [front, np.transpose([fit.regression.predict(waiting)[0] for fit in objectives])]
            )

        exploration = self.exploration * turn.boldness * (_USUAL_PARAMETERS / model.n_active) ** _SHRINKAGE
        exploration *= 1 + evidence.guessed  # A bad guess costs less where trials are stopped early.
        if len(objectives) > 1:
            exploration /= 2  # Filling a front spreads the trials already.
        bound = Bound(objectives, limits, front, exploration, self.exploration * turn.margin)
        best = rows[evidence.ranking[:1], : model.features.n_coordinates]

        def merit(points: Array) -> Array:
            candidates = model.features(points)
            if not turn.pull:
                return bound(candidates)
            distance = squared_distances(candidates[:, : best.shape[1]], best)[:, 0] / model.n_active
            return bound(candidates, turn.pull * distance)

        return merit
