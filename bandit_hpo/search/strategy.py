"""The contract between a search strategy and whatever runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from bandit_hpo.space import Array, Mask, Space


@dataclass(frozen=True)
class History:
    """The n finished trials of a study, oldest first. Lower losses are better. Treat it as read-only."""

    space: Space
    #: (n, parameters) unit coordinates; NaN where a trial did not ask for the parameter.
    points: Array
    #: (n, objectives); NaN for a trial that failed or was pruned. A loss may be infinite.
    losses: Array
    #: (n, constraints); a trial is feasible if none is positive. NaN where one was not set.
    constraints: Array
    #: (n,) whether the trial was stopped early.
    pruned: Mask
    #: (n,) whether the trial came from elsewhere, and so perhaps from another objective.
    inherited: Mask
    #: For each trial, the losses that it reported on the way, by step.
    curves: Sequence[Mapping[int, float]]
    #: A strategy's cache. It lasts while trials are only appended, and may be emptied at any time.
    memo: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.points)

    def usable_losses(self, start: int = 0) -> Array:
        """The first objective's losses from trial `start` on; infinite unless complete and feasible."""
        losses = self.losses[start:, 0]
        return np.where(np.isnan(losses) | (self.constraints[start:] > 0).any(axis=1), np.inf, losses)


@dataclass(frozen=True)
class Request:
    """What a strategy is told about the trial that needs a point."""

    #: The trial's position in the study, from 0.
    number: int
    #: (running trials, parameters) points that are being evaluated; NaN where unknown.
    pending: Array
    #: (parameters,) the corners of the box to choose from. They meet where a value is already fixed.
    lower: Array
    upper: Array
    #: The same for every trial of a study: seed designs that span trials with it.
    seed: int
    #: A generator that belongs to this trial.
    rng: np.random.Generator

    def uniform(self, count: int) -> Array:
        """`count` uniform points of the box."""
        return self.lower + (self.upper - self.lower) * self.rng.random((count, len(self.lower)))


@runtime_checkable
class Strategy(Protocol):
    """A rule that chooses the next point. It keeps no state: the history is all there is."""

    @property
    def multi_objective(self) -> bool:
        """Whether `propose` takes several losses a trial."""

    def propose(self, history: History, request: Request) -> Array:
        """The next point, with a coordinate for every parameter, active or not."""

    def recommend(self, history: History, request: Request) -> Array:
        """The point with the lowest expected loss, NaN where inactive. Some trial's loss is usable."""
