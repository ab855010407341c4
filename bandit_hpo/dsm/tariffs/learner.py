"""A Bayesian linear model of demand that finds its own scales, from sums whose size never grows.

z  (D + 1,)  a round: 1, the shares, the features and the demand, the last two less their first values
ω            its weight: one over the square root of its allocation's relative variance
r            the correlation of one round's noise with the last's; the model is fitted to ωz − r·(ωz)_last
σ²           the variance of the noise that is then left: the innovation
λ  (D,)      σ² over each coefficient's prior variance

The shares are features of their own, so that what is common to all of a tariff's effects is learnt first.
A feature's prior deviation is τ over its range, with one τ for the features that the allocation moves and
one for the rest. Each τ is fitted by MacKay's rule for the marginal likelihood.
"""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.dsm.tariffs.noise import NoiseShape
from bandit_hpo.space import Array
from bandit_hpo.surrogate.blas import one_thread
from bandit_hpo.surrogate.ridge import RidgeRegression

# Prior variances over the demand's own: of the other features, those that the allocation moves, the shares.
_PRIOR_SPREADS = np.array([1, 0.05, 0.3])
_FIRST_PENALTY, _LEAST_PENALTY = 0.1, 1e-9
_LARGEST_CORRELATION = 0.95
_LONGEST_WAIT = 96  # rounds between refits, which at first come whenever the data has grown by an eighth


@dataclass(frozen=True)
class Outlook:
    """What is believed of T rounds under J allocations. A doubt is the variance of an estimate."""

    means: Array  # (T, J)
    level_doubts: Array  # (T,), of the best known mean
    effect_doubts: Array  # (T, J), of each mean, beyond that
    variances: Array  # (J,), of the noise
    variance_errors: Array  # (J,), the standard errors of their distances from the usual one


class ResponseLearner:
    """Learns the mean and the variance of demand under each of `allocations`."""

    def __init__(self, n_features: int, allocations: Array, *, half_life: float | None) -> None:
        self.noise, self.correlation, self.rounds = NoiseShape(allocations.shape[1]), 0.0, 0
        self._allocations, self._lead = allocations, 1 + allocations.shape[1]
        size = self._lead + n_features + 1
        self._decay = 1.0 if half_life is None else 0.5 ** (1 / half_life)
        self._own, self._lagged = np.zeros((size, size)), np.zeros((size, size))
        self._origin, self._last, self._newest = np.zeros(size), np.zeros(size), np.zeros(size)
        self._count, self._innovation = 0.0, 0.0
        self._lowest, self._highest = np.full(n_features, np.inf), np.full(n_features, -np.inf)
        self._moved, self._ranges = np.zeros(n_features, dtype=bool), np.zeros(n_features)
        self._penalties = np.full(len(_PRIOR_SPREADS), _FIRST_PENALTY)
        self._waiting: list[tuple[Array, Array, Array]] = []
        self._refit()

    @property
    def scale(self) -> float:
        """The variance that the noise's shape is relative to; 0 until two demands have differed."""
        return self._innovation / (1 - self.correlation**2)

    def outlook(self, features: Array) -> Outlook:
        """The beliefs about rounds with `features` of shape (T, J, d)."""
        moved = (features != features[:, :1]).any(axis=(0, 1))
        self._moved |= moved
        centres, moving = features[:, 0].copy(), features[..., moved]
        centres[:, moved] = middle = moving.sum(axis=1) / features.shape[1]
        extremes = np.repeat(centres[:1], 2, axis=0)
        extremes[:, moved] = moving.min(axis=(0, 1)), moving.max(axis=(0, 1))
        self._survey(np.concatenate([centres, extremes]))

        rows = self._rows(centres, self._average)[:, :-1]
        moves = np.empty((*moving.shape[:2], self._lead - 1 + moving.shape[2]))
        moves[..., : self._lead - 1] = self._allocations - self._average
        moves[..., self._lead - 1 :] = moving - middle[:, None]
        columns = np.concatenate([np.arange(1, self._lead), self._lead + moved.nonzero()[0]])
        coefficients, inverse = self._ridge.coefficients, self._ridge.inverse
        spread = rows @ inverse
        # Each allocation's leverage, less that of the average allocation.
        extra = np.vecdot(moves @ inverse[columns[:, None], columns] + 2 * spread[:, None, columns], moves)
        least = extra.min(axis=1)
        return Outlook(
            (rows @ coefficients + self._origin[-1])[:, None] + moves @ coefficients[columns],
            self._innovation * np.maximum(np.vecdot(spread, rows) + least, 0),
            self._innovation * (extra - least[:, None]),
            *self._variances,
        )

    def learn(self, features: Array, allocations: Array, demands: Array) -> None:
        """Take in rounds, in the order of time."""
        self._survey(features)
        if not self.rounds:
            self._origin[self._lead :] = np.append(features[0], demands[0])
        rows = self._rows(features, allocations)
        rows[:, -1] += demands
        while len(rows):
            batch, rows = rows[: self.rounds // 8 + 1], rows[self.rounds // 8 + 1 :]
            errors = batch[:, -1] - batch[:, :-1] @ self._ridge.coefficients
            self._waiting.append((batch, errors, self._ridge.leverage(batch[:, :-1])))
            self.rounds += len(batch)
            patience = min(self.rounds // 8, _LONGEST_WAIT) if self._innovation else 1
            if len(batch) > 1 or len(self._waiting) >= patience:
                self._refit()
            else:
                weighted = batch[0] / np.sqrt(self.noise.variances(batch[:, 1 : self._lead]))
                whitened, self._newest = weighted - self.correlation * self._newest, weighted
                self._ridge.add(whitened[:-1], whitened[-1])

    def _survey(self, features: Array) -> None:
        """Follow the features' ranges, which set the prior's scales."""
        if (features < self._lowest).any() or (features > self._highest).any():
            self._lowest = np.minimum(self._lowest, features.min(axis=0))
            self._highest = np.maximum(self._highest, features.max(axis=0))
            if (self._highest - self._lowest > 2 * self._ranges).any():
                self._refit()

    def _rows(self, features: Array, allocations: Array) -> Array:
        rows = np.zeros((len(features), len(self._origin)))
        rows[:, 0], rows[:, 1 : self._lead], rows[:, self._lead : -1] = 1, allocations, features
        rows -= self._origin
        return rows

    def _absorb(self) -> None:
        rows, errors, leverages = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting.clear()
        allocations, keep = rows[:, 1 : self._lead], self._decay ** len(rows)
        fading = self._decay ** np.arange(len(rows))[::-1]
        weighted = rows * np.sqrt(fading / self.noise.variances(allocations))[:, None]
        earlier = np.vstack([np.sqrt(keep) * self._last, weighted[:-1]])
        self._own = keep * self._own + weighted.T @ weighted
        self._lagged = keep * self._lagged + weighted.T @ earlier
        self._count = keep * self._count + fading.sum()
        self._last = self._newest = weighted[-1]
        if self.scale > 0:
            fresh = 1 - self.correlation**2
            worth = fading * fresh / (2 - fresh)  # the squares of correlated errors repeat each other
            self.noise.learn(allocations, errors**2 / self.scale, fresh * leverages, worth, keep=keep)

    @one_thread()
    def _refit(self) -> None:
        if self._waiting:
            self._absorb()
        lagged, earlier = (self._lagged + self._lagged.T) / 2, self._own - np.outer(self._last, self._last)
        if self._innovation > 0:
            self._fit_correlation(lagged, earlier)
        sums = self._own - 2 * self.correlation * lagged + self.correlation**2 * earlier
        self._ranges = np.maximum(self._highest - self._lowest, 0)
        of_features = np.where(
            self._ranges > 0, self._penalties[self._moved.astype(int)] * self._ranges**2, 1
        )
        penalty = np.concatenate([[_LEAST_PENALTY], np.full(self._lead - 1, self._penalties[2]), of_features])
        self._ridge = RidgeRegression(sums[:-1, :-1], sums[-1, :-1], penalty=penalty)
        misfit = sums[-1, -1] - sums[-1, :-1] @ self._ridge.coefficients
        self._innovation = max(misfit, 1e-12 * sums[-1, -1]) / max(self._count - 1, 1)
        if self._innovation > 0:
            self._fit_prior(penalty)
        self._average = self._allocations.mean(axis=0)
        self._variances = (
            self.scale * self.noise.variances(self._allocations),
            self.scale * self.noise.doubts(self._allocations),
        )

    def _fit_prior(self, penalty: Array) -> None:
        level = self._own[0, -1] / self._own[0, 0]
        spread = max(self._own[-1, -1] / self._own[0, 0] - level**2, self._innovation)
        used = (1 - penalty * self._ridge.inverse.diagonal())[self._lead :].clip(0, 1)
        sizes = (self._ridge.coefficients[self._lead :] * self._ranges) ** 2
        counts, squares = (np.bincount(self._moved, each, minlength=3) for each in (used, sizes))
        prior = (squares + spread * _PRIOR_SPREADS) / (counts + 1)
        self._penalties = np.maximum(self._innovation / prior, _LEAST_PENALTY)

    def _fit_correlation(self, lagged: Array, earlier: Array) -> None:
        """One step of EM: the residuals' lag-1 regression, with the coefficients' doubt counted in."""
        residual = np.append(-self._ridge.coefficients, 1)
        moments = np.outer(residual, residual)
        moments[:-1, :-1] += self._innovation * self._ridge.inverse
        # Ten rounds' worth of no correlation steadies the first estimates.
        r = np.vdot(moments, lagged) / (np.vdot(moments, earlier) + 10 * self._innovation)
        self.correlation = float(np.clip(r, 0, _LARGEST_CORRELATION))
