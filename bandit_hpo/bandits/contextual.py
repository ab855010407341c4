"""KernelUCB (Valko et al., 2013): a bandit whose best arm depends on a context."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_count, check_weight
from bandit_hpo.arrays import ANY, as_numbers
from bandit_hpo.bandits.inputs import (
    Allowed,
    as_arm,
    as_log,
    as_mask,
    as_masks,
    as_reward,
)
from bandit_hpo.bandits.memory import Memory
from bandit_hpo.bandits.reward_kernel import RewardKernel
from bandit_hpo.bandits.reward_model import RewardModel, fit_into
from bandit_hpo.bandits.rules import best_arm
from bandit_hpo.bandits.state import Storable
from bandit_hpo.space import Array, Indices, Mask
from bandit_hpo.surrogate.blas import one_thread

_MOST_ARMS, _MOST_SLOPES = 256, 5000
_SMALL_CAPACITY, _LARGE_CAPACITY, _LARGEST_CAPACITY = 256, 1024, 4096
# The kernel is chosen again when the rewards have grown by this share, or by this many.
_GROWTH, _LONGEST_WAIT = 0.3, 4000


@dataclass(frozen=True)
class Estimate:
    """Each arm's expected reward in one context, and the standard deviation of that estimate."""

    means: Array
    deviations: Array


class KernelUCB(Storable):
    """Pull the arm whose expected reward in the context, plus its confidence width, is highest."""

    _name = "KernelUCB"

    def __init__(
        self, n_arms: int, *, exploration: float = 1.0, capacity: int | None = None, seed: int | None = None
    ) -> None:
        """A context is a sequence of numbers in any units.

        The width is exploration·√(ln t) deviations of the estimate. `capacity` bounds the points kept.
        """
        self.n_arms = check_count("n_arms", n_arms, most=_MOST_ARMS, least=1)
        self._exploration = check_weight("exploration", exploration)
        if capacity is not None:
            capacity = check_count("capacity", capacity, least=4 * n_arms, most=_LARGEST_CAPACITY)
        self._given_capacity = capacity
        self._rng = np.random.default_rng(seed)
        #: How many rewards each arm has given.
        self.counts: Array = np.zeros(n_arms)
        self._selected: Array = np.zeros(n_arms)
        self._next_fit = 1
        self._model: RewardModel | None = None
        # The model with the decisions since the latest reward too, as if they had met its estimates.
        self._planned: RewardModel | None = None
        self._latest_decision: Memory | None = None

    def select(self, context: ArrayLike, *, allowed: Allowed | None = None) -> int:
        """The arm to pull in `context`, among `allowed`."""
        context, mask = self._context(context), as_mask(allowed, self.n_arms)
        with one_thread():
            return self._select(context, mask)

    def select_batch(self, contexts: ArrayLike, *, allowed: Allowed | None = None) -> Indices:
        """An arm for each row of `contexts`. `allowed` is one set of arms, or one for each row."""
        contexts = self._contexts(contexts)
        masks = as_masks(allowed, self.n_arms, len(contexts))
        with one_thread():
            return np.fromiter(map(self._select, contexts, masks), dtype=np.intp)

    def update(self, context: ArrayLike, arm: int, reward: float) -> None:
        """Learn one reward. Rewards may come late, in any order, or not at all."""
        arms, rewards = np.array([as_arm(arm, self.n_arms)]), np.array([as_reward(reward)])
        self._learn(Memory.of(self._context(context)[None], arms, rewards))

    def update_batch(self, contexts: ArrayLike, arms: ArrayLike, rewards: ArrayLike) -> None:
        """Learn the rewards of a batch, or warm-start from a log of any policy's decisions."""
        contexts, (arms, rewards) = self._contexts(contexts), as_log(arms, rewards, self.n_arms)
        if len(contexts) != len(arms):
            raise ValueError(f"contexts must have a row for each of {len(arms)} rewards, not {len(contexts)}")
        if len(arms):
            self._learn(Memory.of(contexts, arms, rewards))

    def estimate(self, context: ArrayLike) -> Estimate:
        """What the rewards so far say about each arm in `context`. It is no decision, and changes nothing."""
        if self._model is None:
            raise ValueError("there is no estimate before the first reward; call update first")
        with one_thread():
            return Estimate(*self._model.predict(self._context(context)))

    def _select(self, context: Array, mask: Mask | None) -> int:
        planned = self._plan()
        if planned is None:
            arm = int(best_arm(-self._selected, self._rng, mask))
        else:
            means, deviations = planned.predict(context)
            weight = self._exploration * np.sqrt(np.log(self.counts.sum() + 1))
            bounds = np.where(self.counts + self._selected > 0, means + weight * deviations, np.inf)
            arm = int(best_arm(bounds, self._rng, mask))
            self._latest_decision = Memory.of(context[None], np.array([arm]), means[[arm]])
        self._selected[arm] += 1
        return arm

    def _plan(self) -> RewardModel | None:
        # Put off until now, since a reward that comes before the next decision makes it needless.
        if self._planned is not None and (decision := self._latest_decision) is not None:
            self._planned = self._planned.learn(decision, self._capacity(decision.contexts.shape[1]))
            self._latest_decision = None
        return self._planned

    def _learn(self, news: Memory) -> None:
        capacity, model, next_fit = self._capacity(news.contexts.shape[1]), self._model, self._next_fit
        total = int(self.counts.sum()) + len(news)
        with one_thread():
            if model is not None and total < next_fit and len(news) <= capacity:
                model = model.learn(news, capacity)
            else:
                model = self._refitted(news, capacity)
                next_fit = total + min(1 + int(_GROWTH * total), _LONGEST_WAIT)
        self._model = self._planned = model
        self._latest_decision, self._next_fit = None, next_fit
        self.counts += np.bincount(news.arms, minlength=self.n_arms)

    def _refitted(self, news: Memory, capacity: int) -> RewardModel:
        # A log is taken in parts. Shuffled, the first is fit to choose the kernel that merges the rest.
        log = news[np.random.default_rng(0).permutation(len(news))]
        if self._model is None:
            memory, log = log[:capacity], log[capacity:]
            kernel = RewardKernel.fitted(memory, self.n_arms)
        else:
            memory, kernel = self._model.memory, self._model.kernel
        for part, start in enumerate(range(0, len(log), capacity), start=1):
            memory = fit_into(memory + log[start : start + capacity], capacity, kernel)
            if part.bit_count() == 1 or start + capacity >= len(log):
                kernel = RewardKernel.fitted(memory, self.n_arms)
        return RewardModel.built(kernel, memory)

    def _capacity(self, width: int) -> int:
        """By default, room for twice as many points as the arms have levels and slopes."""
        wanted = 2 * self.n_arms * (width + 1)
        return self._given_capacity or min(max(wanted, _SMALL_CAPACITY), _LARGE_CAPACITY)

    def _context(self, context: ArrayLike) -> Array:
        numbers = as_numbers("context", np.ravel(context) if np.isscalar(context) else context, (ANY,))
        self._check_width(len(numbers))
        return numbers

    def _contexts(self, contexts: ArrayLike) -> Array:
        table = as_numbers("contexts", contexts, (ANY, ANY))
        self._check_width(table.shape[1])
        return table

    def _check_width(self, width: int) -> None:
        if self._model is not None and width != (known := self._model.memory.contexts.shape[1]):
            raise ValueError(f"a context must have {known} numbers, like those before it, not {width}")
        if not 0 < width <= (most := _MOST_SLOPES // self.n_arms):
            raise ValueError(f"a context must have 1 to {most} numbers with {self.n_arms} arms, not {width}")

    def _options(self) -> dict[str, Any]:
        return {"n_arms": self.n_arms, "exploration": self._exploration, "capacity": self._given_capacity}

    def _learned(self) -> dict[str, Any]:
        with one_thread():
            planned = self._plan()
        models = {"model": self._model, "planned": None if planned is self._model else planned}
        return {
            "counts": self.counts.tolist(),
            "selected": self._selected.tolist(),
            "next_fit": self._next_fit,
            **{name: model and model.fields() for name, model in models.items()},
        }

    def _restore(self, learned: dict[str, Any]) -> None:
        self.counts, self._selected = (
            as_numbers(name, learned[name], (ANY,)).reshape(self.n_arms) for name in ("counts", "selected")
        )
        self._next_fit = check_count("next_fit", learned["next_fit"])
        with one_thread():
            self._model, planned = (
                fields
                and RewardModel.from_fields(fields, self.n_arms, self._capacity(len(fields["scales"]) - 1))
                for fields in (learned["model"], learned["planned"])
            )
        self._planned = planned or self._model
