"""Simulated tracking problems whose true losses are known, drawn at random from several families."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from bandit_hpo.dsm.tariffs.allocations import allowed_mixes, variances

FAMILIES = ("small", "random", "by hour", "four tariffs", "autocorrelated", "misspecified")


@dataclass
class Problem:
    """A context is the number of a round. Features are within ±1, as the paper assumes."""

    allocations: np.ndarray
    baseline: np.ndarray  # (rounds, d): the features that do not depend on the allocation
    modulation: np.ndarray  # (rounds, m): each tariff's effect is linear in these
    means: np.ndarray  # (rounds, tariffs)
    covariance: np.ndarray
    noise: np.ndarray  # (rounds, tariffs)
    targets: np.ndarray

    def features(self, t, allocations):
        effects = (allocations[:, :, None] * self.modulation[t]).reshape(len(allocations), -1)
        return np.hstack([effects, np.broadcast_to(self.baseline[t], (len(effects), self.baseline.shape[1]))])

    def play(self, tracker, batch=1):
        """The allocations that `tracker` chooses, `batch` rounds at a time."""
        played = []
        for start in range(0, len(self.targets), batch):
            rounds = range(start, min(start + batch, len(self.targets)))
            played += [tracker.select(t, self.targets[t]) for t in rounds]
            for t in rounds:
                tracker.update(t, played[t], played[t] @ (self.means[t] + self.noise[t]))
        return np.array(played)

    def regret(self, played):
        """Cumulative, from expected losses."""
        best = (self.means @ self.allocations.T - self.targets[:, None]) ** 2
        best = (best + variances(self.allocations, self.covariance)).min(axis=1)
        losses = (np.vecdot(self.means, played) - self.targets) ** 2 + variances(played, self.covariance)
        return np.cumsum(losses - best)

    def always_normal(self):
        return self.regret(np.eye(self.means.shape[1])[[1] * len(self.targets)])


def draw(family, seed, rounds=5000):
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    angle = 2 * np.pi * np.arange(rounds) / 48 + rng.uniform(0, 2 * np.pi)
    weather = np.tanh(_autocorrelated(rng.normal(size=rounds), 0.98) * 0.6)
    harmonics = 1 if family == "small" else int(rng.integers(1, 7))
    waves = [wave(k * angle) for k in range(1, harmonics + 1) for wave in (np.sin, np.cos)]
    baseline = np.column_stack([weather, *waves])
    slopes = rng.normal(size=baseline.shape[1]) * 0.025 / np.r_[1, np.repeat(np.arange(harmonics) + 1, 2)]
    n_tariffs = 4 if family == "four tariffs" else 3
    if family == "small":
        effects, allocations = np.array([0.025, 0, -0.02]), allowed_mixes(20)
        covariance = 0.02**2 * np.array([[1.11, 0.46, 0.04], [0.46, 1, 0.56], [0.04, 0.56, 2.07]])
    else:
        effects, allocations = (
            np.array([1, 0, -1, -2])[:n_tariffs] * rng.uniform(0.013, 0.04),
            allowed_mixes(),
        )
        effects *= rng.uniform(0.8, 1.2, n_tariffs)
        deviations = rng.uniform(0.008, 0.025) * np.exp(rng.normal(0, 0.25, n_tariffs))
        common = np.sqrt(rng.uniform(0.05, 0.95, n_tariffs))
        covariance = (np.outer(common, common) + np.diag(1 - common**2)) * np.outer(deviations, deviations)
    if family == "four tariffs":
        counts = np.array([c for c in np.ndindex(6, 6, 6, 6) if sum(c) == 5])
        allocations = counts / 5
    modulation = np.column_stack([np.ones(rounds), *(waves[:2] if family == "by hour" else [])])
    strength = modulation @ np.r_[1, rng.uniform(-0.5, 0.5, modulation.shape[1] - 1)]
    means = (0.2 + baseline @ slopes)[:, None] + strength[:, None] * effects
    if family == "misspecified":  # a bend in the weather, a shorter wave, and effects that vary unseen
        means += (0.015 * (weather**2 - 0.25) + 0.006 * np.sin((harmonics + 1) * angle))[:, None]
        means += 0.3 * np.cos(angle)[:, None] * effects
    noise = rng.multivariate_normal(np.zeros(n_tariffs), covariance, rounds)
    if family == "autocorrelated":
        noise = _autocorrelated(noise, 0.89)
    position = rng.uniform(size=rounds)
    if family != "small" and seed % 2:  # smooth targets, at times out of reach
        position = 0.5 + 0.45 * np.sin(angle + 1) + 0.2 * _autocorrelated(rng.normal(size=rounds), 0.95)
    targets = means[:, -1] + position * (means[:, 0] - means[:, -1])
    return Problem(allocations, baseline, modulation, means, covariance, noise, targets)


def _autocorrelated(shocks, correlation):
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks, axis=0)
