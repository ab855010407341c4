import math

import numpy as np
import pytest

from bandit_hpo.bandits import UCB, ThompsonSampling
from bandit_hpo.bandits.rules import best_arm, thompson_index, ucb_index


def test_the_ucb_index_is_ucb1_for_rewards_in_the_unit_interval():
    index = ucb_index(np.array([0.5, 0.2, 0.0]), np.array([8.0, 1, 0]), 0.5, np.random.default_rng(0))
    bonus = math.sqrt(2 * math.log(10))
    np.testing.assert_allclose(index, [0.5 + bonus / math.sqrt(8), 0.2 + bonus, math.inf])


def test_thompson_draws_follow_the_posterior_of_the_mean():
    draws = thompson_index(np.full(20_000, 3.0), np.full(20_000, 16.0), 2.0, np.random.default_rng(0))
    assert (draws.mean(), draws.std()) == pytest.approx((3, 0.5), abs=0.015)


def test_ties_are_broken_evenly():
    chosen = best_arm(np.tile([math.inf, 1, math.inf], (2000, 1)), np.random.default_rng(0))
    assert np.bincount(chosen) == pytest.approx([1000, 0, 1000], rel=0.1)


@pytest.mark.parametrize("policy", [UCB, ThompsonSampling])
def test_regret_keeps_within_the_finite_time_bound(policy):
    means, horizon, rng = np.array([0.9, 0.5, 0.3]), 3000, np.random.default_rng(1)
    bandit = policy(3, seed=0)
    for _ in range(horizon):
        arm = bandit.select()
        bandit.update(arm, float(rng.random() < means[arm]))
    gaps = means[0] - means[1:]
    assert bandit.counts[1:] @ gaps < (8 * math.log(horizon) / gaps + (1 + math.pi**2 / 3) * gaps).sum()
    assert bandit.means[0] == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("arm", "reward", "message"), [(2, 0, "below"), (-1, 0, "arm"), (0, math.nan, "nan")]
)
def test_a_bad_update_is_refused_and_changes_nothing(arm, reward, message):
    bandit = UCB(2)
    with pytest.raises(ValueError, match=message):
        bandit.update(arm, reward)
    assert not bandit.counts.any()
