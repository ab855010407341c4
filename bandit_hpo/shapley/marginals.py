"""Sample each player's marginal contributions: the three methods of O'Brien, El Gamal and Rajagopal.

n      players
N      samples for each player, of two evaluations each
B      bins of neighbouring coalition sizes: one for each size, if N allows
width  (B,) the share of the n sizes that is in each bin
ε      the part of a round that is spread evenly, not by standard deviation
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from bandit_hpo.shapley.games import CheckedGame, batches
from bandit_hpo.shapley.strata import random_coalitions, round_fairly

_ROUNDS = 20
_FIRST_ROUND = 0.1


def logistic_epsilon(spent: float) -> float:
    """1 at first, about half when a fifth of the samples are `spent`, and 0.065 at the end."""
    return float(1 + expit(-0.2 / 0.075) - expit((spent - 0.2) / 0.075))


class _Bins:
    """The marginal contributions seen so far, as counts, means and sums of squared deviations, (n, B)."""

    def __init__(self, game: CheckedGame, n_bins: int, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng
        self._edges = np.arange(n_bins + 1) * game.n_players // n_bins
        self.width = np.diff(self._edges) / game.n_players
        self.count, self.mean, self.squares = np.zeros((3, game.n_players, n_bins))

    @property
    def variance(self) -> np.ndarray:
        return self.squares / (self.count - 1)

    def sample(self, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Add samples. Gives the sums of their deviations from the earlier means, and of those squared."""
        counts = round_fairly(expected, self._rng)
        cells = np.repeat(np.arange(counts.size), counts.ravel())
        found = np.concatenate([self._marginals(cells[rows]) for rows in batches(len(cells), len(counts))])
        deviations = found - self.mean.ravel()[cells]
        first, second = (np.bincount(cells, deviations**k, counts.size).reshape(counts.shape) for k in (1, 2))
        self.count += counts
        self.mean += first / self.count
        self.squares += np.bincount(
            cells, deviations * (found - self.mean.ravel()[cells]), counts.size
        ).reshape(counts.shape)
        self.squares = self.squares.clip(0)
        return first, second

    def _marginals(self, cells: np.ndarray) -> np.ndarray:
        n, rows = self._game.n_players, np.arange(len(cells))
        player, bins = np.divmod(cells, len(self.width))
        sizes = self._rng.integers(self._edges[bins], self._edges[bins + 1])
        without = np.pad(random_coalitions(sizes, n - 1, self._rng), ((0, 0), (0, 1)))
        without[rows, -1] = without[rows, player]
        without[rows, player] = False
        joined = without | (np.arange(n) == player[:, None])
        return np.subtract(*self._game(np.concatenate([joined, without])).reshape(2, -1))

    def start(self, samples: int) -> tuple[np.ndarray, np.ndarray]:
        """Put an equal number of samples in each bin, and give the stratified estimate and its variance."""
        self.sample(np.full(self.count.shape, samples / len(self.width)))
        return self.mean @ self.width, self.variance / self.count @ self.width**2


def random_sampling(
    game: CheckedGame, samples: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    return _Bins(game, 1, rng).start(samples)


def equal_bin_sampling(
    game: CheckedGame, samples: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    return _Bins(game, min(game.n_players, samples // 2), rng).start(samples)


def deviation_sampling(
    game: CheckedGame, samples: int, rng: np.random.Generator, epsilon: Callable[[float], float]
) -> tuple[np.ndarray, np.ndarray]:
    """Sample each bin by its standard deviation, which is learnt on the way.

    Pooling a bin's samples would be biased: a bin whose first draws agree is starved, and keeps their mean.
    So each round makes an estimate of its own, by correcting the earlier means with fresh samples divided
    by their expected number. That is unbiased whatever came before, and so is a fixed mix of the rounds.
    """
    bins = _Bins(game, min(game.n_players, max(1, samples // 8)), rng)
    first = max(2 * len(bins.width), round(_FIRST_ROUND * samples))
    ends = np.unique(np.linspace(first, samples, _ROUNDS).round().astype(int))
    rounds, weights = [bins.start(first)], [float(first)]
    for spent, size in zip(ends[:-1], np.diff(ends), strict=True):
        even = epsilon(spent / samples)
        if not 0 < even <= 1:
            raise ValueError(f"epsilon gave {even!r} at {spent / samples:.2f}; keep it above 0 and at most 1")
        expected = size * (even * bins.width + (1 - even) * _by_deviation(bins))
        earlier = bins.mean @ bins.width
        deviations, squares = bins.sample(expected)
        rounds.append((earlier + deviations / expected @ bins.width, squares / expected**2 @ bins.width**2))
        weights.append(size * (2 - even))  # later rounds are better aimed
    values, variances = np.transpose(rounds, (1, 2, 0))
    mix = np.array(weights) / sum(weights)
    return values @ mix, variances @ mix**2


def _by_deviation(bins: _Bins) -> np.ndarray:
    """Neyman's shares, with each variance drawn towards what the other players show at that size."""
    variance = bins.variance
    level = variance @ bins.width
    shape = variance.mean(axis=0) / (level.mean() or 1)
    prior_samples = 8
    pooled = (bins.squares + prior_samples * np.outer(level, shape)) / (bins.count - 1 + prior_samples)
    priority = bins.width * np.sqrt(np.where(level[:, None] > 0, pooled, shape if shape.any() else 1))
    return priority / priority.sum(axis=1, keepdims=True)


def balanced(values: np.ndarray, variance: np.ndarray, surplus: float) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest values that add up to `surplus`, if errors are Gaussian: the least sure move most."""
    part = variance / variance.sum() if variance.any() else np.full(len(values), 1 / len(values))
    return values - part * (values.sum() - surplus), variance * (1 - part)
