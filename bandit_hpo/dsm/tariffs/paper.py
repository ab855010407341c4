"""The rules of Brégère, Gaillard, Goude and Stoltz (ICML 2019), with their constants.

C     a bound on the mean demand         V = λI + Σ φφᵀ,   θ̂ = V⁻¹·Σ φY
s     the noise's sub-Gaussian scale     B = sqrt(λd)·C + s·sqrt(2 ln(t²/δ) + d ln(1 + t/λ))
η     the scale of the bonus             ‖φ‖ = sqrt(φᵀV⁻¹φ)

Features must lie within ±1 for the bounds to hold.
"""

import math
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_count, check_positive, check_weight
from bandit_hpo.dsm.tariffs.allocations import Features, as_covariance, variances
from bandit_hpo.dsm.tariffs.protocol import Tracker
from bandit_hpo.space import Array, Indices
from bandit_hpo.surrogate.ridge import RidgeRegression


class _RidgeTracker(Tracker):
    """Ridge regression and its confidence radius, which the three rules share."""

    def __init__(
        self,
        features: Features,
        allocations: ArrayLike,
        *,
        bound: float,
        noise: float,
        bonus_scale: float = 0.05,
        ridge: float = 0.001,
        risk: float = 0.05,
    ) -> None:
        super().__init__(features, allocations)
        self._bound, self._noise = check_positive("bound", bound), check_weight("noise", noise)
        self._scale, self._penalty = check_weight("bonus_scale", bonus_scale), check_positive("ridge", ridge)
        if check_positive("risk", risk) >= 1:
            raise ValueError(f"risk must be a probability below 1, not {risk!r}")
        self._risk, self._rounds = risk, 0
        self._model: RidgeRegression | None = None
        self._gram = self._moment = np.zeros(())

    def _regression(self, size: int) -> RidgeRegression:
        if self._model is None:
            gram, moment = self._gram + np.zeros((size, size)), self._moment + np.zeros(size)
            self._model = RidgeRegression(gram, moment, penalty=self._penalty)
        return self._model

    def _learn(self, features: Array, allocations: Array, demands: Array) -> None:
        if len(demands) == 1:
            self._regression(features.shape[1]).add(features[0], demands[0])
        else:
            self._model = None
        self._gram, self._moment = self._gram + features.T @ features, self._moment + demands @ features
        self._rounds += len(demands)

    def _estimates(self, features: Array) -> tuple[Array, Array]:
        """φᵀθ̂ and B·‖φ‖."""
        size, t = features.shape[-1], self._rounds
        logs = 2 * math.log((t + 1) ** 2 / self._risk) + size * math.log1p(t / self._penalty)
        radius = math.sqrt(self._penalty * size) * self._bound + self._noise * math.sqrt(logs)
        model, rows = self._regression(size), features.reshape(-1, size)
        widths = radius * np.sqrt(model.leverage(rows)).reshape(features.shape[:-1])
        return features @ model.coefficients, widths

    def _optimistic(self, features: Array, targets: Array, noise: Array) -> Indices:
        means, widths = self._estimates(features)
        losses = (means.clip(0, self._bound) - targets[:, None]) ** 2 + noise
        bonus = np.minimum(self._bound**2 + self._noise**2, 2 * self._bound * widths)
        return (losses - self._scale * bonus).argmin(axis=1)


class KnownCovarianceTracker(_RidgeTracker):
    """Minimises (φᵀθ̂ − c)² + pᵀΣp − η·min(C² + s², 2CB‖φ‖). Its regret is O(√T·ln T).

    Args:
        covariance: Σ.
        bound, noise, bonus_scale, ridge, risk: C, s, η, λ and δ. The theory is for `bonus_scale=1`.
    """

    def __init__(
        self, features: Features, allocations: ArrayLike, *, covariance: ArrayLike, **options: Any
    ) -> None:
        super().__init__(features, allocations, **options)
        self.covariance = as_covariance("covariance", covariance, self.allocations.shape[1])
        self._variances = variances(self.allocations, self.covariance)

    def _choose(self, features: Array, targets: Array) -> Indices:
        return self._optimistic(features, targets, self._variances)


class PaperTracker(_RidgeTracker):
    """Explores for horizon^(2/3) rounds, estimates Σ once, and then acts as `KnownCovarianceTracker`.

    Its regret is Õ(T^(2/3)). It explores the pure tariffs and their even pairs in turn, or the allowed
    mixes nearest to them. `covariance` is None until then. The other options are those of that class.
    """

    def __init__(self, features: Features, allocations: ArrayLike, *, horizon: int, **options: Any) -> None:
        super().__init__(features, allocations, **options)
        self.exploration_rounds = round(check_count("horizon", horizon, least=1) ** (2 / 3))
        self.covariance: Array | None = None
        self._design, self._selected = _design(self.allocations), 0
        self._explored: list[tuple[Array, Array, Array]] = []

    def _choose(self, features: Array, targets: Array) -> Indices:
        rounds = self._selected + np.arange(len(targets))
        self._selected += len(targets)
        if self.covariance is None:
            if rounds[0] < self.exploration_rounds or not self._explored:
                return self._design[rounds % len(self._design)]
            self.covariance = self._estimate_covariance()
        return self._optimistic(
            features, targets, np.maximum(variances(self.allocations, self.covariance), 0)
        )

    def _learn(self, features: Array, allocations: Array, demands: Array) -> None:
        super()._learn(features, allocations, demands)
        if self._selected and self.covariance is None:
            self._explored.append((features, allocations, demands))

    def _estimate_covariance(self) -> Array:
        """The symmetric S that brings pᵀSp nearest to the squared residuals."""
        features, shares, demands = map(np.concatenate, zip(*self._explored, strict=True))
        self._explored.clear()
        residuals = demands - self._estimates(features)[0].clip(0, self._bound)
        # The solution of least norm is symmetric, and exists though some pairs are never mixed.
        return np.linalg.lstsq(_products(shares), residuals**2)[0].reshape(shares.shape[1], -1)


class GlobalNoiseTracker(_RidgeTracker):
    """Minimises (φᵀθ̂ − c)² − η·B²‖φ‖², for noise that is the same under every allocation.

    Its regret is O(ln² T) if every target can be met. The options are those of `KnownCovarianceTracker`.
    """

    def _choose(self, features: Array, targets: Array) -> Indices:
        means, widths = self._estimates(features)
        return ((means - targets[:, None]) ** 2 - self._scale * widths**2).argmin(axis=1)


def _products(shares: Array) -> Array:
    """The terms in which pᵀSp is linear."""
    return (shares[:, :, None] * shares[:, None]).reshape(len(shares), -1)


def _design(allocations: Array) -> Indices:
    """The allocations nearest to the pure tariffs and their even pairs that fix pᵀΣp for all the others."""
    pairs = np.array(list(combinations_with_replacement(np.eye(allocations.shape[1]), 2))).mean(axis=1)
    distances = ((allocations[:, None] - pairs) ** 2).sum(axis=2)
    terms, chosen = _products(allocations), list[int]()
    for candidate in distances.min(axis=1).argsort(kind="stable"):
        if np.linalg.matrix_rank(terms[[*chosen, candidate]]) > len(chosen):
            chosen.append(candidate)
    return np.array(sorted(chosen, key=lambda row: distances[row].argmin()))
