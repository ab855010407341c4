import numpy as np
import pytest

from bandit_hpo.bandits import UCB, ThompsonSampling, simulate

MEANS = np.array([0.9, 0.6, 0.4])
GAPS = 0.9 - MEANS[1:]
POLICIES = [UCB(3), ThompsonSampling(3), ThompsonSampling(3, rewards="bernoulli")]


def finite_time_bound(rounds):
    """UCB1's, for rewards from 0 to 1."""
    return (8 * np.log(rounds)[:, None] / GAPS + (1 + np.pi**2 / 3) * GAPS).sum(axis=1)


@pytest.mark.parametrize("bandit", POLICIES)
def test_regret_keeps_within_the_finite_time_bound_and_grows_as_a_logarithm(bandit):
    result = simulate(bandit, MEANS, horizon=5000, runs=50, seed=0)
    curve = result.regret.mean(axis=0)
    assert (curve < finite_time_bound(result.rounds)).all()
    assert 0 < curve[-1] - curve[99] < curve[99] / 4
    assert not bandit.counts.any()


@pytest.mark.parametrize("lag", [{"delay": 100}, {"batch_size": 100}])
@pytest.mark.parametrize("bandit", POLICIES)
def test_late_rewards_cost_no_more_than_a_blind_start(bandit, lag):
    prompt, late = (
        simulate(bandit, MEANS, horizon=1000, runs=50, seed=0, **options) for options in ({}, lag)
    )
    blind_start = 100 * GAPS.sum() / 3
    assert 0.9 * blind_start < late.mean_regret < prompt.mean_regret + blind_start


@pytest.mark.parametrize(("batch_size", "delay"), [(1, 0), (7, 0), (1, 5), (4, 9)])
def test_a_simulated_run_equals_a_loop_over_the_bandit(batch_size, delay):
    means, bandit, pulled, told = np.array([3.1, 1.7, 0.2]), UCB(3), [], 0
    bandit.update_batch([0, 1, 2], [1.3, 2.2, 0.9])
    result = simulate(bandit, means, noise=0, horizon=150, runs=2, batch_size=batch_size, delay=delay)
    for t in range(1, 151):
        pulled.append(bandit.select())
        while t % batch_size == 0 and told < t - delay:
            bandit.update(pulled[told], means[pulled[told]])
            told += 1
    np.testing.assert_allclose(result.regret, [np.cumsum(3.1 - means[pulled])] * 2)
    assert result.best_share == pulled.count(0) / 150


@pytest.mark.parametrize("policy", [UCB, ThompsonSampling])
def test_rewards_in_large_units_need_no_deviation(policy):
    def run(bandit):
        return simulate(bandit, 5000 + 100 * MEANS, noise=[60, 20, 40], horizon=2000, runs=100, seed=0)

    assert run(policy(3)).mean_regret < 1.2 * run(policy(3, deviation=60)).mean_regret
    assert run(policy(3)).regret[:, -1].max() < run(policy(3, deviation=0.5)).regret[:, -1].max() / 2


@pytest.mark.parametrize("horizon", [1, 199, 201, 777])
def test_rounds_end_at_the_horizon_and_a_seed_repeats(horizon):
    first, second = (simulate(UCB(3), MEANS, horizon=horizon, runs=9, seed=1) for _ in range(2))
    assert (np.diff(first.rounds, prepend=0) > 0).all()
    assert first.rounds[-1] == horizon == first.pulls[0].sum()
    assert np.array_equal(first.regret, second.regret)
    assert first.stderr == pytest.approx(first.regret[:, -1].std(ddof=1) / 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"means": [1, 2, 3]}, "give noise="),
        ({"means": [0.5]}, "each of 3 arms"),
        ({"noise": [1, 1]}, "one for each arm"),
        ({"noise": 1, "bandit": POLICIES[2]}, "rewards='gaussian'"),
        ({"bandit": UCB}, r"UCB\(\.\.\.\)"),
        ({"runs": 10**8}, "runs must be at most"),
        ({"horizon": 0}, "horizon"),
    ],
)
def test_a_bad_simulation_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        simulate(**{"bandit": UCB(3), "means": MEANS, "horizon": 10, **options})
