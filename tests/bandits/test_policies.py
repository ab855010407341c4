import functools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_hpo.bandits import UCB, ThompsonSampling

Bernoulli = functools.partial(ThompsonSampling, rewards="bernoulli")
every_policy = pytest.mark.parametrize(
    "policy", [UCB, ThompsonSampling, Bernoulli], ids=["ucb", "gaussian", "bernoulli"]
)


def test_ucb_makes_the_decisions_of_ucb1_written_out():
    rng, bandit, seen = np.random.default_rng(0), UCB(4, seed=0), [[], [], [], []]
    for t in range(1, 500):
        arm = bandit.select()
        bounds = [np.mean(own) + math.sqrt(2 * math.log(t) / len(own)) if own else math.inf for own in seen]
        assert bounds[arm] == max(bounds)
        seen[arm].append(rng.beta(1 + arm, 2))
        bandit.update(arm, seen[arm][-1])


@every_policy
def test_each_arm_is_pulled_once_first_even_without_rewards(policy):
    assert sorted(policy(7, seed=0).select_batch(7)) == list(range(7))


@every_policy
def test_ties_do_not_favour_the_first_arm(policy):
    def first_choice(seed):
        bandit = policy(3, seed=seed)
        bandit.update_batch([0, 1, 2], [1, 1, 1])
        return bandit.select()

    assert np.bincount([first_choice(seed) for seed in range(300)]).min() > 70


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-1e3, 1e3)), max_size=30), st.integers(0, 30))
def test_a_log_teaches_the_same_in_any_order_and_grouping(log, split):
    whole, mixed = UCB(3), UCB(3)
    arms, rewards = np.reshape(log, (-1, 2)).T
    whole.update_batch(arms, rewards)
    mixed.update_batch(arms[split:], rewards[split:])
    for arm, reward in reversed(log[:split]):
        mixed.update(arm, reward)
    for bandit in (whole, mixed):
        for arm in range(3):
            own = rewards[arms == arm]
            expected = (len(own), own.mean(), own.var() * len(own)) if len(own) else (0, 0, 0)
            found = bandit.counts[arm], bandit.means[arm], bandit._tally.squares[arm]
            assert found == pytest.approx(expected, abs=1e-6)


@every_policy
def test_a_warm_start_from_a_data_frame_skips_the_exploration(policy):
    log = pd.DataFrame({"arm": [0, 1, 2] * 500, "won": [False, True, False] * 500}, index=range(9, 1509))
    bandit = policy(3, seed=0)
    bandit.update_batch(log["arm"], log["won"])
    assert set(bandit.select_batch(200)) == {1}
    assert bandit.waiting.tolist() == [0, 200, 0]


def test_a_ucb_batch_is_shared_by_arms_that_are_equally_good():
    bandit = UCB(3, seed=0)
    bandit.update_batch([0, 1, 2] * 50, [0.9, 0.9, 0] * 50)
    assert np.bincount(bandit.select_batch(100), minlength=3).tolist() == [50, 50, 0]


def test_a_thompson_batch_matches_each_arms_chance_of_being_best():
    bandit = Bernoulli(2, seed=0)
    bandit.update_batch([0, 1], [1, 0])
    # A draw of Beta(2, 1) beats one of Beta(1, 2) five times in six.
    assert (bandit.select_batch(100_000) == 0).mean() == pytest.approx(5 / 6, abs=0.005)


def test_lost_rewards_do_not_make_ucb_give_up_an_unlucky_arm():
    bandit = UCB(2, seed=0)
    bandit.update(0, 0)
    bandit.select_batch(500, allowed=[0])
    for _ in range(200):
        arm = bandit.select()
        bandit.update(arm, [1, 0.6][arm])
    assert bandit.counts[0] > 150


@every_policy
def test_an_arm_that_never_answers_does_not_take_every_pull(policy):
    bandit = policy(2, seed=0)
    for _ in range(1000):
        if bandit.select() == 1:
            bandit.update(1, 0.5)
    assert bandit.counts[1] > 200


@every_policy
@given(allowed=st.sets(st.integers(0, 4), min_size=1), known=st.lists(st.integers(0, 4), max_size=12))
def test_only_allowed_arms_are_pulled(policy, allowed, known):
    bandit, mask = policy(5, seed=0), [arm in allowed for arm in range(5)]
    bandit.update_batch(known, [arm not in allowed for arm in known])
    singles = bandit.select(allowed=allowed), bandit.select(allowed=np.array(mask))
    assert {*singles, *bandit.select_batch(6, allowed=allowed)} <= allowed


@every_policy
@pytest.mark.parametrize("allowed", [[[2], [0], {1}], pd.DataFrame(np.eye(3, dtype=bool)[[2, 0, 1]])])
def test_each_decision_of_a_batch_has_its_own_arms(policy, allowed):
    bandit = policy(3, seed=0)
    bandit.update_batch([0, 1, 2], [0, 0, 1])
    assert bandit.select_batch(3, allowed=allowed).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.update(3, 0), "below n_arms=3"),
        (lambda b: b.update(-1, 0), "arm"),
        (lambda b: b.update(0, math.nan), "nan; leave out"),
        (lambda b: b.update(0, None), "reward must be finite"),
        (lambda b: b.update(0, 1e200), "larger unit"),
        (lambda b: b.update(0, [1, 0]), "must be one number"),
        (lambda b: b.update(0, 2), "from 0 to 1"),
        (lambda b: b.update_batch([0, 1], [1, -1]), "not -1"),
        (lambda b: b.update_batch([0, 1], [1, math.nan]), r"rewards\[1\]"),
        (lambda b: b.update_batch([0, 1.5], [1, 1]), r"arms\[1\] must be an arm from 0 to 2"),
        (lambda b: b.update_batch(["High"], [1]), "High"),
        (lambda b: b.update_batch([0, 1], [1]), "one length"),
        (lambda b: b.select(allowed=[]), "at least one"),
        (lambda b: b.select(allowed=[1, 0, 1]), "True and False"),
        (lambda b: b.select(allowed=[True, False]), "each of 3 arms"),
        (lambda b: b.select(allowed=2), "list of arms"),
        (lambda b: b.select_batch(2, allowed=[[0], [5]]), r"allowed\[1\]"),
        (lambda b: b.select_batch(3, allowed=[[0], [1]]), "each of 3 decisions"),
        (lambda b: b.select_batch(10**9), "at most"),
        (lambda b: ThompsonSampling(2, rewards="beta"), "'gaussian' or 'bernoulli'"),
        (lambda b: Bernoulli(2, deviation=1), "leave it out"),
        (lambda b: UCB(0), "n_arms"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    bandit = Bernoulli(3, seed=0)
    before = bandit.to_json()
    with pytest.raises(ValueError, match=message):
        call(bandit)
    assert bandit.to_json() == before
