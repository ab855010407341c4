"""K-armed bandits that maximise a reward: call `select`, then `update`."""

from typing import Any, Literal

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
from bandit_hpo.bandits.rules import Rule, all_pulled, best_arm, beta_index, thompson_index, ucb_index
from bandit_hpo.bandits.state import Storable
from bandit_hpo.bandits.tally import UNIT_DEVIATION, Tally
from bandit_hpo.space import Array, Indices, Mask

_MOST_ARMS = 10**7
_LARGEST_BATCH = 10**7
# Independent draws are made for this many arms and decisions at a time, which bounds their memory.
_BLOCK = 2**16


class Policy(Storable):
    """What `UCB` and `ThompsonSampling` share."""

    _rule: Rule
    #: Whether the rule spreads a batch over the arms by chance, with no need to count waiting decisions.
    _random: bool

    def __init__(self, n_arms: int, *, deviation: float | None = None, seed: int | None = None) -> None:
        """`deviation` bounds the standard deviation of a reward.

        By default it is 0.5, which suits rewards in [0, 1], and is raised if the rewards vary more.
        """
        self.n_arms = check_count("n_arms", n_arms, most=_MOST_ARMS, least=1)
        self._deviation = None if deviation is None else check_weight("deviation", deviation)
        self._tally = Tally.empty(self.n_arms)
        self._in_unit_interval = True
        self._rng = np.random.default_rng(seed)

    @property
    def counts(self) -> Array:
        """How many rewards each arm has given."""
        return self._tally.counts

    @property
    def means(self) -> Array:
        """Each arm's mean reward, or 0 before its first."""
        return self._tally.means

    @property
    def waiting(self) -> Array:
        """How many decisions for each arm have had no reward yet."""
        return self._tally.waiting

    def select(self, *, allowed: Allowed | None = None) -> int:
        """The arm to pull next, among `allowed`. Each arm is pulled once before any is pulled twice."""
        arm = int(self._choose(self._tally, self._rng, as_mask(allowed, self.n_arms)))
        self._tally.decide(arm)
        return arm

    def select_batch(self, size: int, *, allowed: Allowed | None = None) -> Indices:
        """`size` arms to pull before any of their rewards is known. `allowed` is one set, or one for each."""
        arms = np.empty(check_count("size", size, least=0, most=_LARGEST_BATCH), dtype=np.intp)
        masks, tally = as_masks(allowed, self.n_arms, size), self._tally
        step = max(_BLOCK // self.n_arms, 1) if self._random and all_pulled(tally.counts) else 1
        for start in range(0, size, step):
            block = slice(start, start + step)
            arms[block] = self._choose(tally, self._rng, masks[block])
            tally.decide(slice(None), np.bincount(arms[block], minlength=self.n_arms))
        return arms

    def update(self, arm: int, reward: float) -> None:
        """Learn one reward. Rewards may come late, in any order, or not at all."""
        arm, reward = as_arm(arm, self.n_arms), as_reward(reward)
        self._admit(reward, reward)
        self._tally.learn(arm, reward)

    def update_batch(self, arms: ArrayLike, rewards: ArrayLike) -> None:
        """Learn the rewards of a batch, or warm-start from a log of any policy's decisions."""
        arms, rewards = as_log(arms, rewards, self.n_arms)
        if len(arms):
            self._admit(float(rewards.min()), float(rewards.max()))
            self._tally.learn_all(arms, rewards)

    def _admit(self, lowest: float, highest: float) -> None:
        """Take note of the range of new rewards."""
        self._in_unit_interval = self._in_unit_interval and lowest >= 0 and highest <= 1

    def _choose(self, tally: Tally, rng: np.random.Generator, allowed: Mask | None = None) -> Indices:
        """An arm for each run of `tally`, or an independent one for each row of `allowed`."""
        means, counts = tally.evidence(count_waiting=not self._random)
        deviation: float | Array | None = self._deviation
        if deviation is None:
            deviation = UNIT_DEVIATION if self._in_unit_interval else tally.deviations(means)
        if allowed is not None:
            means, counts = np.broadcast_to(means, allowed.shape), np.broadcast_to(counts, allowed.shape)
        index = self._rule(means, counts, deviation, rng)
        if allowed is None:
            # Breaking ties costs as much as the index, so look first whether there are any.
            first, last = index.argmax(axis=-1), self.n_arms - 1 - index[..., ::-1].argmax(axis=-1)
            if first == last if index.ndim == 1 else np.array_equal(first, last):
                return first
        return best_arm(index, rng, allowed)

    def _options(self) -> dict[str, Any]:
        return {"n_arms": self.n_arms, "deviation": self._deviation}

    def _learned(self) -> dict[str, Any]:
        rows = {name: row.tolist() for name, row in vars(self._tally).items()}
        return {**rows, "in_unit_interval": self._in_unit_interval}

    def _restore(self, learned: dict[str, Any]) -> None:
        self._in_unit_interval = bool(learned["in_unit_interval"])
        for name, row in vars(self._tally).items():
            row[:] = as_numbers(name, learned[name], (ANY,), below=np.inf).reshape(self.n_arms)
            if name != "means" and row.min() < 0:
                raise ValueError(f"{name} must not be negative")


class UCB(Policy):
    """Pull the arm whose upper confidence bound is highest."""

    _name, _random = "UCB", False
    _rule = staticmethod(ucb_index)


class ThompsonSampling(Policy):
    """Draw each arm's mean from its posterior, and pull the arm with the highest draw."""

    _name, _random = "ThompsonSampling", True

    def __init__(
        self,
        n_arms: int,
        *,
        rewards: Literal["gaussian", "bernoulli"] = "gaussian",
        deviation: float | None = None,
        seed: int | None = None,
    ) -> None:
        """`rewards="bernoulli"` is for successes and failures. `deviation` is for Gaussian rewards."""
        rules = {"gaussian": thompson_index, "bernoulli": beta_index}
        if rewards not in tuple(rules):
            raise ValueError(f"rewards must be 'gaussian' or 'bernoulli', not {rewards!r}")
        if rewards == "bernoulli" and deviation is not None:
            raise ValueError(f"deviation={deviation!r} has no use with rewards='bernoulli'; leave it out")
        super().__init__(n_arms, deviation=deviation, seed=seed)
        self._rewards, self._rule = rewards, rules[rewards]

    def _admit(self, lowest: float, highest: float) -> None:
        if self._rewards == "bernoulli" and (lowest < 0 or highest > 1):
            raise ValueError(
                f"a reward must be from 0 to 1 with rewards='bernoulli', not "
                f"{lowest if lowest < 0 else highest}; use rewards='gaussian'"
            )
        super()._admit(lowest, highest)

    def _options(self) -> dict[str, Any]:
        return {**super()._options(), "rewards": self._rewards}
