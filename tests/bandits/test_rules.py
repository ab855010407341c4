import math

import numpy as np
import pytest
from scipy import stats

from bandit_hpo.bandits.rules import best_arm, beta_index, thompson_index, ucb_index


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


def test_beta_draws_follow_the_posterior_and_an_untried_arm_comes_first():
    means, counts = np.tile([0.75, 0], (5000, 1)), np.tile([4.0, 0], (5000, 1))
    draws = beta_index(means, counts, 0.5, np.random.default_rng(0))
    assert stats.kstest(draws[:, 0], stats.beta(4, 2).cdf).pvalue > 0.01
    assert np.isposinf(draws[:, 1]).all()
