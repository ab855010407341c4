"""UCB and Thompson search: cheap rules for noisy objectives."""

from dataclasses import dataclass
from typing import ClassVar

from bandit_hpo.arguments import check_count, check_weight
from bandit_hpo.bandits.rules import Rule, thompson_index, ucb_index
from bandit_hpo.search.arms import Arms
from bandit_hpo.search.partition import Partition
from bandit_hpo.search.recommendation import recommend
from bandit_hpo.search.strategy import History, Request
from bandit_hpo.space import Array

_MOST_ARMS = 100_000


@dataclass(frozen=True, kw_only=True)
class _IndexSearch:
    """Each setting is an arm if there are at most `max_arms`. A larger space is partitioned."""

    exploration: float = 1.0
    max_arms: int = 100

    multi_objective: ClassVar[bool] = False
    _rule: ClassVar[Rule]
    #: What `exploration=1` multiplies the rule's width by, for arms and for a partition.
    _weights: ClassVar[tuple[float, float]]

    def __post_init__(self) -> None:
        check_weight("exploration", self.exploration)
        if check_count("max_arms", self.max_arms) > _MOST_ARMS:
            raise ValueError(f"max_arms must be at most {_MOST_ARMS}, not {self.max_arms}")

    def _is_small(self, history: History) -> bool:
        return history.space.size <= self.max_arms

    def propose(self, history: History, request: Request) -> Array:
        rule, (arm_weight, cell_weight) = type(self)._rule, self._weights
        if self._is_small(history):
            return Arms.of(history).propose(request, rule, self.exploration * arm_weight)
        return Partition.of(history).propose(request, rule, self.exploration * cell_weight)

    def recommend(self, history: History, request: Request) -> Array:
        if self._is_small(history):
            return Arms.of(history).recommend(history)
        # Few settings were tried twice, so only a model can tell merit from luck.
        return recommend(history, request)


class UCBSearch(_IndexSearch):
    """Pull the arm whose optimistic bound is best."""

    _rule = ucb_index
    _weights = (0.5, 2.0)


class ThompsonSearch(_IndexSearch):
    """Pull the arm whose posterior draw is best."""

    _rule = thompson_index
    _weights = (1.0, 5.0)
