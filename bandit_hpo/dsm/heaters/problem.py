"""A fleet's day as a convex problem: bring the load near an aim, and keep three limits in each type of tank.

The types share the prices of the load and have their own prices of the limits. Symbols are those of
`passes` and `descent`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from bandit_hpo.dsm.heaters import passes
from bandit_hpo.dsm.heaters.chain import Chain
from bandit_hpo.dsm.heaters.passes import LIMITS

# The descent starts from a thermostat that changes its mind this often in an hour. A start at even odds
# tracks as well, but wears the relays nine times as fast as a thermostat.
FLIPS_PER_HOUR = 0.015
# Limits are aimed at from inside, by a share in this range, so that iterates keep them before they converge.
_MARGINS = (2e-5, 3e-3)
_GIVE = 1e-8  # a limit yields a little, which keeps its price finite


@dataclass(frozen=True)
class Part:
    """One type of tank, with its share of the fleet's power, its first state and its three limits."""

    chain: Chain
    share: float
    start: np.ndarray
    limits: np.ndarray


@dataclass(frozen=True)
class Point:
    prices: np.ndarray
    payment: float
    policies: Sequence[np.ndarray]
    states: Sequence[np.ndarray]
    totals: np.ndarray


class Problem:
    """The least Σ (load − aim)² over the steps `during`.

    With `side` 1 or −1, the error is instead the square of the largest excess over, or fall below, the aim.
    """

    def __init__(
        self, parts: Sequence[Part], clock: np.ndarray, aim: np.ndarray, during: np.ndarray, side: int = 0
    ) -> None:
        self.parts, self.clock, self.side = parts, clock, side
        self.priors = self.restless(1)
        self.size = size = int(during.sum())
        self.unbounded = 0 if side else size
        # Which of a chain's totals have a price, with what sign, and where each type's prices are in x.
        self._priced = np.flatnonzero(np.append(during, [True] * LIMITS))
        self._signs = np.append(np.full(size, side or 1), np.ones(LIMITS))
        self._places = [np.r_[:size, size + LIMITS * j : size + LIMITS * (j + 1)] for j in range(len(parts))]
        limits = np.maximum(np.concatenate([part.limits for part in parts]), 1e-7)
        shares = np.repeat([part.share for part in parts], LIMITS)
        self.limits = np.append((side or 1) * aim[during], shares * limits)
        self._margin = _MARGINS[1]
        self._dual_of_error = np.ones((size, size)) if side else np.eye(size)
        self.dual = block_diag(
            self._dual_of_error + _GIVE * np.eye(size), np.diag(_GIVE * shares * limits**2)
        )

    def restless(self, factor: float) -> list[np.ndarray]:
        """Thermostats that change their minds `factor` times as often as at the start of the descent."""
        flip = factor * FLIPS_PER_HOUR * self.parts[0].chain.rules.step / 60
        return [part.chain.thermostat(self.clock, flip=flip) for part in self.parts]

    @property
    def aims(self) -> np.ndarray:
        return np.append(self.limits[: self.size], (1 - self._margin) * self.limits[self.size :])

    def narrow_margin(self, prices: np.ndarray, *, cost: float) -> None:
        """Keep what the margin adds to the error, at these marginal `prices`, under `cost`."""
        worth = max(prices[self.size :] @ self.limits[self.size :], 1e-300)
        self._margin = max(min(self._margin, cost / worth), _MARGINS[0])

    def error(self, point: Point) -> float:
        miss = (point.totals - self.limits)[: self.size]
        return float(max(miss.max(), 0) ** 2 if self.side else miss @ miss)

    def kept(self, point: Point) -> bool:
        return bool((point.totals <= self.limits * (1 + 1e-10))[self.size :].all())

    def follow(self, policies: Sequence[np.ndarray]) -> Point:
        return self._point(np.zeros(len(self.limits)), 0.0, policies)

    def respond(self, prices: np.ndarray) -> Point:
        policies, payment = [], 0.0
        for part, prior, own in zip(self.parts, self.priors, self._by_type(prices), strict=True):
            policy, cost = passes.soft_response(part.chain, self.clock, prior, own)
            policies.append(policy)
            payment += part.share * (cost @ part.start)
        return self._point(prices, payment, policies)

    def curvature(self, point: Point) -> np.ndarray:
        total = np.zeros_like(self.dual)
        for j, (part, place) in enumerate(zip(self.parts, self._places, strict=True)):
            own = passes.sensitivity(part.chain, self.clock, point.states[j], point.policies[j])
            signed = own[np.ix_(self._priced, self._priced)] * np.outer(self._signs, self._signs)
            total[np.ix_(place, place)] += part.share * signed
        return total

    def certificate(self, point: Point, total_step: float) -> tuple[float, float]:
        """A lower bound on the error of any plan, and how much of the gap is due to the policy's softness."""
        prices = point.prices / total_step
        least = sum(
            part.share * (passes.least_payment(part.chain, self.clock, prior, own) @ part.start)
            for part, prior, own in zip(self.parts, self.priors, self._by_type(prices), strict=True)
        )
        of_load = prices[: self.size]
        bound = least - prices @ self.limits - of_load @ self._dual_of_error @ of_load / 4
        return float(bound), float(prices @ point.totals - least)

    def _by_type(self, prices: np.ndarray) -> np.ndarray:
        own = np.zeros((len(self.parts), len(self.clock) + LIMITS))
        own[:, self._priced] = prices[np.array(self._places)] * self._signs
        return own

    def _point(self, prices: np.ndarray, payment: float, policies: Sequence[np.ndarray]) -> Point:
        totals, states = np.zeros(len(prices)), []
        for part, policy, place in zip(self.parts, policies, self._places, strict=True):
            states.append(passes.flow(part.chain, self.clock, part.start, policy))
            own = passes.totals(part.chain, self.clock, states[-1], policy)
            totals[place] += part.share * self._signs * own[self._priced]
        return Point(prices, payment, policies, states, totals)
