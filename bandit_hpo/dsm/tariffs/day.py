"""Choose a whole day's mixes together, as a tariff also moves demand in the slots around its own.

T slots, M groups, J mixes
gaps      (T,)          the joint demand less the target, with everyone on Normal
response  (M, 2, T, T)  what Low or High for all of a group in one slot adds to the joint demand in each
mixes     (J, 2)        the shares on Low and High
costs     (T, M, J)     the variance that a mix adds

loss = Σ_t (gaps + Σ mixes·response)² + Σ costs
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandit_hpo.dsm.tariffs.choice import best_choices, picked
from bandit_hpo.space import Array, Indices

_RESTARTS = 3
_NO_GAIN = 1e-12  # of the loss


@dataclass(frozen=True)
class DayProblem:
    """High may be sent in `high_slots` slots at most. Choices are arrays (T, M) of rows of `mixes`."""

    gaps: Array
    response: Array
    mixes: Array
    costs: Array
    high_slots: int

    def solve(self) -> Indices:
        """The best choices if there is no rebound; else the best of a few local minima."""
        best = self._descend(self.slot_by_slot())
        for _ in range(_RESTARTS if self._spill.any() else 0):
            candidate = self._descend(self._answer(best))
            if self.loss(candidate) >= self.loss(best):
                break
            best = candidate
        return best

    def slot_by_slot(self) -> Indices:
        """The best choices if each slot's tariff moved only that slot."""
        return self._choose(self.gaps, self.costs)

    def misses(self, choices: Indices) -> Array:
        """The expected demand less the target."""
        return self.gaps + np.einsum("smk,mkst->t", self.mixes[choices], self.response)

    def loss(self, choices: Indices) -> float:
        return float((self.misses(choices) ** 2).sum() + picked(self.costs, choices).sum())

    def reach(self, choices: Indices) -> tuple[Array, Array]:
        """The least and the greatest miss that each slot's own mixes give, with the others' as chosen."""
        without = self.misses(choices) - picked(self._own, choices).sum(axis=1)
        own = np.where(self._barred(choices), np.nan, self._own)
        return without + np.nanmin(own, axis=2).sum(axis=1), without + np.nanmax(own, axis=2).sum(axis=1)

    @cached_property
    def _own(self) -> Array:
        """(T, M, J): what a mix adds in its own slot."""
        return np.einsum("mkss->smk", self.response) @ self.mixes.T

    @cached_property
    def _spill(self) -> Array:
        return self.response * (1 - np.eye(len(self.gaps)))

    @cached_property
    def _uses_high(self) -> np.ndarray:
        return self.mixes[:, 1] > 0

    def _barred(self, choices: Indices) -> np.ndarray:
        """(T, 1, J): the mixes that would add a slot of High beyond the cap."""
        high = self._uses_high[choices].any(axis=1)
        return (~high & (high.sum() >= self.high_slots))[:, None, None] & self._uses_high

    def _choose(self, gaps: Array, costs: Array) -> Indices:
        """Solve each slot with and without High, and allow it where it gains most."""
        certain = np.zeros(costs.shape)
        free = best_choices(self._own, costs, certain, -gaps)
        if self._uses_high[free].any(axis=1).sum() <= self.high_slots:
            return free
        capped = best_choices(self._own, np.where(self._uses_high, np.inf, costs), certain, -gaps)
        with_high, without = (
            (gaps + picked(self._own, each).sum(axis=1)) ** 2 + picked(costs, each).sum(axis=1)
            for each in (free, capped)
        )
        allowed = np.argsort(with_high - without, kind="stable")[: self.high_slots]
        capped[allowed] = free[allowed]
        return capped

    def _answer(self, choices: Indices) -> Indices:
        """Each slot's best mixes while all other slots keep theirs. This can move High to other slots."""
        without = self.misses(choices) - np.einsum("smk,mkst->st", self.mixes[choices], self.response)
        slope = np.einsum("mkst,st->smk", self._spill, without) @ self.mixes.T
        curvature = np.einsum("smkl,jk,jl->smj", _products(self._spill), self.mixes, self.mixes)
        return self._choose(without.diagonal(), self.costs + 2 * slope + curvature)

    def _descend(self, start: Indices) -> Indices:
        """Make the one change of a mix that gains most, until none gains."""
        choices, misses, products = start.copy(), self.misses(start), _products(self.response)
        squares = np.einsum("smkl,jk,jl->smj", products, self.mixes, self.mixes) + self.costs
        least_gain = _NO_GAIN * (self.gaps @ self.gaps + np.abs(squares).max())
        while True:
            # The loss with one mix replaced by each of the others, up to a constant.
            slope = (self.response @ misses).transpose(2, 0, 1)
            slope = slope - np.vecdot(products, self.mixes[choices][:, :, None])
            losses = 2 * slope @ self.mixes.T + squares
            gains = np.where(self._barred(choices), 0, picked(losses, choices)[..., None] - losses)
            slot, group, mix = np.unravel_index(gains.argmax(), gains.shape)
            if not gains[slot, group, mix] > least_gain:
                return choices
            misses = (
                misses + (self.mixes[mix] - self.mixes[choices[slot, group]]) @ self.response[group, :, slot]
            )
            choices[slot, group] = mix


def _products(response: Array) -> Array:
    return np.einsum("mkst,mlst->smkl", response, response)
