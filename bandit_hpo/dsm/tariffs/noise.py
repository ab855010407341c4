"""How the variance of demand depends on the allocation, learnt as the tariffs are used.

p  (K,)  an allocation
a_k      Σ_kk, the variance when everyone has tariff k
b_ij     Var(ε_i − ε_j), how far two tariffs' noises disagree

pᵀΣp = Σ_k p_k·a_k − Σ_{i<j} p_i·p_j·b_ij is linear in (a, b), so squared errors are regressed on those
terms. Variances are relative to their mean over the rounds seen, which frees the prior of any unit.
"""

import numpy as np

from bandit_hpo.space import Array
from bandit_hpo.surrogate.ridge import RidgeRegression

# Before any data every a and b is 1: the tariffs are equally noisy, with a correlation of one half. They can
# differ by the first deviation, and be off together by the second.
_OWN_DEVIATION, _COMMON_DEVIATION = 0.4, 2.0
_LEAST_VARIANCE = 0.02
_LARGEST_SURPRISE = 12  # times its expected value, for a squared error: one faulty reading must not count


class NoiseShape:
    """The relative variance of each allocation."""

    def __init__(self, n_tariffs: int) -> None:
        self._pairs = np.triu_indices(n_tariffs, 1)
        size = n_tariffs + len(self._pairs[0])
        self._prior = np.linalg.inv(_OWN_DEVIATION**2 * np.eye(size) + _COMMON_DEVIATION**2).astype(float)
        self._gram, self._moment = np.zeros((size, size)), np.zeros(size)
        self._played, self._count, self._parameters = np.zeros(size), 0.0, np.ones(size)
        self._ridge = RidgeRegression(self._prior, self._moment, penalty=0)

    def variances(self, allocations: Array) -> Array:
        return np.maximum(self._terms(allocations) @ self._parameters, _LEAST_VARIANCE)

    def doubts(self, allocations: Array) -> Array:
        """The standard error of each variance's distance from the mean over the rounds seen."""
        terms = self._terms(allocations)
        usual = self._played / self._count if self._count else terms.mean(axis=0)
        return np.sqrt(self._ridge.leverage(terms - np.outer(terms.sum(axis=1) / usual.sum(), usual)))

    def matrix(self) -> Array:
        """Σ, relative to the mean variance."""
        n_tariffs = len(self._parameters) - len(self._pairs[0])
        pure, disagreement = self._parameters[:n_tariffs], np.zeros((n_tariffs, n_tariffs))
        disagreement[self._pairs] = self._parameters[n_tariffs:]
        return (pure + pure[:, None] - disagreement - disagreement.T) / 2

    def learn(
        self, allocations: Array, squares: Array, doubts: Array, weights: Array, *, keep: float
    ) -> None:
        """Take in squared errors, whose expected values are the variances plus the forecasts' `doubts`.

        Earlier errors `keep` that share of their weight.
        """
        terms, variances = self._terms(allocations), self.variances(allocations)
        expected = variances + doubts
        # An error is put down to the noise and to the forecast in the ratio of their variances.
        seen = variances * np.minimum(squares / expected, _LARGEST_SURPRISE)
        # A squared Gaussian has a variance of twice its squared mean.
        weighted = terms.T * (weights / (2 * expected**2))
        self._gram = keep * self._gram + weighted @ terms
        self._moment = keep * self._moment + weighted @ (seen - terms.sum(axis=1))
        self._played, self._count = keep * self._played + weights @ terms, keep * self._count + weights.sum()
        self._ridge = RidgeRegression(self._gram + self._prior, self._moment, penalty=0)
        parameters = np.maximum(1 + self._ridge.coefficients, _LEAST_VARIANCE)
        self._parameters = parameters / max(parameters @ self._played / self._count, _LEAST_VARIANCE)

    def _terms(self, allocations: Array) -> Array:
        first, second = self._pairs
        return np.hstack([allocations, -allocations[:, first] * allocations[:, second]])
