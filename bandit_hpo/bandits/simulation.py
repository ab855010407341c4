"""Many runs of a K-armed bandit at once, on simulated arms.

R  runs      K  arms      m  recorded rounds
"""

import copy
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bandit_hpo.arguments import check_count
from bandit_hpo.arrays import ANY, as_numbers
from bandit_hpo.bandits.policies import Policy
from bandit_hpo.space import Array, Indices

_RECORDED_ROUNDS = 200
_LONGEST_HORIZON = 10**8
# Numbers held at once for all runs: a few hundred megabytes.
_MOST_NUMBERS = 5 * 10**7


@dataclass(frozen=True)
class Simulation:
    #: (K,) the true mean of each arm.
    means: Array
    #: (m,) evenly spaced rounds, up to the horizon.
    rounds: Indices
    #: (R, m) each run's regret so far: the sum of the gaps between the best mean and the pulled arm's.
    regret: Array
    #: (R, K) how often each run pulled each arm.
    pulls: Indices

    @property
    def mean_regret(self) -> float:
        """The regret at the horizon, averaged over the runs."""
        return float(self.regret[:, -1].mean())

    @property
    def stderr(self) -> float:
        """The standard error of `mean_regret`; NaN for a single run."""
        runs = len(self.regret)
        return float(self.regret[:, -1].std() / np.sqrt(runs - 1)) if runs > 1 else np.nan

    @property
    def best_share(self) -> float:
        """The share of all pulls that went to a best arm."""
        return float(self.pulls[:, self.means == self.means.max()].sum() / self.pulls.sum())

    def band(self) -> Array:
        """(2, m) the regrets between which the middle 80% of runs lie."""
        return np.quantile(self.regret, [0.1, 0.9], axis=0)


def simulate(
    bandit: Policy,
    means: ArrayLike,
    *,
    horizon: int,
    runs: int = 200,
    noise: ArrayLike | None = None,
    batch_size: int = 1,
    delay: int = 0,
    seed: int | None = None,
) -> Simulation:
    """Play `runs` independent copies of `bandit` for `horizon` rounds. `bandit` itself is left alone.

    Rewards are 0 or 1, or Gaussian if `noise` gives their deviation, for all arms or for each. They are
    handed over after every `batch_size` decisions, and only once `delay` more decisions have been made.
    """
    if not isinstance(bandit, Policy):
        raise ValueError(f"bandit must be a UCB(...) or a ThompsonSampling(...), not {bandit!r}")
    means, deviations = _arms(bandit, means, noise)
    if deviations is not None:
        bandit = copy.copy(bandit)
        bandit._admit(-np.inf, np.inf)
    check_count("horizon", horizon, most=_LONGEST_HORIZON, least=1)
    in_flight = min(check_count("batch_size", batch_size, least=1) + check_count("delay", delay), horizon)
    check_count(
        "runs", runs, most=_MOST_NUMBERS // (_RECORDED_ROUNDS + 12 * len(means) + 2 * in_flight), least=1
    )

    rng = np.random.Generator(np.random.SFC64(seed))  # NumPy's fastest; draws are most of the work.
    tally, each = bandit._tally.repeated(runs), np.arange(runs)
    rounds = np.linspace(horizon, 0, min(horizon, _RECORDED_ROUNDS), endpoint=False, dtype=np.intp)[::-1]
    pulls, regret = np.zeros((runs, len(means)), dtype=np.intp), np.empty((runs, len(rounds)))
    unreported: deque[tuple[Indices, Array]] = deque()
    played = 0
    for column, recorded in enumerate(rounds):
        while played < recorded:
            played += 1
            arms = bandit._choose(tally, rng)
            tally.decide((each, arms))
            pulls[each, arms] += 1
            if deviations is None:
                unreported.append((arms, (rng.random(runs) < means[arms]).astype(float)))
            else:
                unreported.append((arms, means[arms] + deviations[arms] * rng.standard_normal(runs)))
            while played % batch_size == 0 and len(unreported) > delay:
                arms, rewards = unreported.popleft()
                tally.learn((each, arms), rewards)
        regret[:, column] = pulls @ (means.max() - means)
    return Simulation(means, rounds, regret, pulls)


def _arms(bandit: Policy, means: ArrayLike, noise: ArrayLike | None) -> tuple[Array, Array | None]:
    means = as_numbers("means", means, (ANY,))
    if len(means) != bandit.n_arms:
        raise ValueError(f"means must have one number for each of {bandit.n_arms} arms, not {len(means)}")
    if noise is None:
        if means.min() < 0 or means.max() > 1:
            raise ValueError(
                f"means must be chances from 0 to 1, not {means.min():g} to {means.max():g}; "
                "give noise= for Gaussian rewards"
            )
        return means, None
    deviations = as_numbers("noise", np.atleast_1d(noise), (ANY,))
    if len(deviations) not in (1, len(means)) or deviations.min() < 0:
        raise ValueError(f"noise must be a deviation of 0 or more, or one for each arm, not {noise!r}")
    return means, np.broadcast_to(deviations, means.shape)
