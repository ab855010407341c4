import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from bandit_hpo.bandits import KernelUCB
from bandit_hpo.bandits.memory import Memory
from bandit_hpo.surrogate import Matern52
from bandit_hpo.surrogate.growing import GrowingRegression


def truth(x):
    """Each arm is best somewhere, and no line says where."""
    return np.stack([np.sin(6 * x), -np.sin(6 * x), np.full_like(x, 0.5)], axis=-1)


def simulated_log(size, seed=0):
    rng = np.random.default_rng(seed)
    contexts, arms = rng.random((size, 2)), rng.integers(3, size=size)
    return contexts, arms, truth(contexts[:, 0])[np.arange(size), arms] + 0.3 * rng.normal(size=size)


def largest_error(bandit):
    return max(np.abs(bandit.estimate([x, 0.5]).means - truth(x)).max() for x in np.linspace(0.1, 0.9, 9))


def test_a_grown_regression_is_scikit_learns_gaussian_process():
    rng = np.random.default_rng(0)
    inputs, targets, ridges, rows = (
        rng.random((30, 2)),
        rng.normal(size=30),
        rng.random(30),
        rng.random((5, 2)),
    )
    regression = first = GrowingRegression(Matern52(0.4), inputs[:3], targets[:3], ridge=ridges[:3])
    before = first.predict(rows)
    for n in range(3, 30):
        regression = regression.appended(inputs[n : n + 1], targets[n], ridge=ridges[n])
    oracle = GaussianProcessRegressor(Matern(0.4, nu=2.5), alpha=ridges, optimizer=None).fit(inputs, targets)
    np.testing.assert_allclose(regression.predict(rows), oracle.predict(rows, return_std=True), atol=1e-8)
    assert np.array_equal(first.predict(rows), before)


@given(st.integers(1, 80), st.integers(3, 40))
def test_merging_keeps_each_arms_totals(rows, size):
    contexts, arms, rewards = simulated_log(rows, seed=size)
    memory = Memory.of(contexts, arms, rewards).merged(size, np.ones(2))
    assert len(memory) == min(rows, size)
    for merged, raw in [(1, None), (memory.rewards, rewards), (memory.contexts[:, 1], contexts[:, 1])]:
        np.testing.assert_allclose(np.bincount(memory.arms, merged * memory.counts), np.bincount(arms, raw))


def test_repeated_contexts_merge_without_loss():
    contexts, arms, rewards = simulated_log(300)
    memory = Memory.of((contexts > 0.7).astype(float), arms, rewards).merged(12, np.ones(2))
    assert len(np.unique(np.column_stack([memory.contexts, memory.arms]), axis=0)) == 12
    assert set(memory.contexts.flat) == {0, 1}


@pytest.mark.parametrize(("unit", "offset", "delay"), [(1, 0, 0), (1e4, -1e6, 0), (1e-5, 0, 20)])
def test_it_learns_the_best_arm_of_each_context_in_any_unit(unit, offset, delay):
    rng, bandit, steps, gaps = np.random.default_rng(0), KernelUCB(3, capacity=64, seed=0), [], []
    for x, idle in rng.random((600, 2)):
        context = [offset + unit * x, idle]
        arm = bandit.select(context)
        steps.append((context, arm, offset + unit * (truth(x)[arm] + 0.3 * rng.normal())))
        if len(steps) > delay:
            bandit.update(*steps.pop(0))
        gaps.append(truth(x).max() - truth(x)[arm])
    # The best single arm loses 0.22 a round.
    assert np.mean(gaps[300:]) < 0.03


def test_a_long_log_sharpens_the_estimates_while_the_state_stays_small():
    bandit = KernelUCB(3, capacity=96)
    bandit.update_batch(*simulated_log(96))
    size, error = len(bandit.to_json()), largest_error(bandit)
    bandit.update_batch(*simulated_log(20_000, seed=1))
    assert largest_error(bandit) < min(0.06, error / 2)
    bandit.select_batch(simulated_log(500)[0])
    assert len(bandit.to_json()) < 2.1 * size
    assert bandit.counts.sum() == 20_096


def test_idle_numbers_in_the_context_do_not_use_up_the_memory():
    contexts, arms, rewards = simulated_log(10_000)
    bandit, idle = KernelUCB(3, capacity=96), np.random.default_rng(1).random((10_000, 4))
    bandit.update_batch(np.column_stack([contexts, idle]), arms, rewards)
    errors = [bandit.estimate([x, *[0.5] * 5]).means - truth(x) for x in np.linspace(0.1, 0.9, 9)]
    assert np.abs(errors).max() < 0.1


def test_one_faulty_context_does_not_spoil_the_rest():
    contexts, arms, rewards = simulated_log(1000)
    contexts[5, 0] = -9999
    bandit = KernelUCB(3, capacity=96)
    bandit.update_batch(contexts, arms, rewards)
    assert largest_error(bandit) < 0.25


def test_a_batch_spreads_its_exploration_and_leaves_the_estimates_alone():
    bandit = KernelUCB(3, seed=0)
    assert np.bincount(bandit.select_batch(np.zeros((9, 1)))).tolist() == [3, 3, 3]
    bandit.update_batch([[0]] * 6, [0, 1, 2] * 2, [0, 0, 0, 1, 1, 1])
    before = bandit.estimate(0)
    assert np.bincount(bandit.select_batch(np.zeros((30, 1))), minlength=3).min() >= 9
    assert np.array_equal(bandit.estimate(0).deviations, before.deviations)


def test_only_allowed_arms_are_pulled():
    bandit = KernelUCB(3, seed=0)
    assert bandit.select([0.25, 0], allowed=[1]) == 1
    bandit.update_batch(*simulated_log(90))
    assert bandit.select_batch([[0.25, 0.5]] * 3, allowed=[[0, 1], [1, 2], [1]]).tolist() == [0, 2, 1]


@pytest.mark.parametrize("rewards", [(0, 0), (0.1, 0.1), (0.1, 0.7)])
def test_a_fixed_context_and_rewards_without_noise_are_learned_exactly(rewards):
    bandit = KernelUCB(2, capacity=16, seed=0)
    for _ in range(100):
        arm = bandit.select([0.1, 0])
        bandit.update([0.1, 0], arm, rewards[arm])
    assert bandit.estimate([0.1, 0]).means == pytest.approx(rewards, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.select([1, 2, 3]), "2 numbers, like those before it, not 3"),
        (lambda b: b.update([1, np.nan], 0, 1), r"context\[1\] must be finite"),
        (lambda b: b.update(["Monday", 1], 0, 1), "Monday"),
        (lambda b: b.update([1, 2], 3, 1), "below"),
        (lambda b: b.select_batch([1, 2]), r"have shape \(n, n\)"),
        (lambda b: b.update_batch([[1, 2]], [0, 1], [1, 1]), "row for each of 2 rewards"),
        (lambda b: KernelUCB(3).estimate([1]), "first reward"),
        (lambda b: KernelUCB(3).select(np.zeros(9999)), "1 to 1666 numbers"),
        (lambda b: KernelUCB(3, capacity=5), "capacity"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    bandit = KernelUCB(3, seed=0)
    bandit.update_batch(*simulated_log(5))
    before = bandit.to_json()
    with pytest.raises(ValueError, match=message):
        call(bandit)
    assert bandit.to_json() == before
