from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.dsm.tariffs.choice import best_choices, loss, picked
from bandit_hpo.dsm.tariffs.day import DayProblem

MIXES = np.array([[1, 0], [0.5, 0], [0, 0], [0, 1]])


@given(seed=st.integers(0, 10_000), n_groups=st.integers(1, 4), n_options=st.integers(1, 6))
def test_groups_choose_as_enumeration_would(seed, n_groups, n_options):
    rng, shape = np.random.default_rng(seed), (3, n_groups, n_options)
    terms = np.array([rng.normal(size=shape), rng.uniform(0, 0.1, shape), rng.uniform(0, 0.01, shape)])
    terms[1, ..., 1:][rng.random(terms[1, ..., 1:].shape) < 0.2] = np.inf
    targets = rng.normal(size=3)

    def losses(choices):
        means, costs, doubts = picked(terms, choices).sum(axis=2)
        return loss(means - targets, costs, doubts)

    every = [losses(np.tile(each, (3, 1))) for each in product(range(n_options), repeat=n_groups)]
    np.testing.assert_allclose(losses(best_choices(*terms, targets)), np.min(every, axis=0), atol=1e-12)


def test_twenty_groups_come_within_a_thousandth_of_the_continuous_optimum():
    rng, push = np.random.default_rng(0), np.linspace(-1, 1, 101)
    effects, weights = rng.uniform(0.5, 1, 20), rng.uniform(2, 4, 20)
    means, costs = effects[None, :, None] * push, weights[None, :, None] * push**2
    chosen = best_choices(means, costs, 0 * costs, np.array([8.0]))
    found = (picked(means, chosen).sum() - 8) ** 2 + picked(costs, chosen).sum()
    assert found == pytest.approx(64 / (1 + (effects**2 / weights).sum()), rel=1e-3)


def day(seed, *, rebound, high_slots, n_slots=5):
    rng = np.random.default_rng(seed)
    kernel = np.eye(n_slots) - rebound * (np.eye(n_slots, k=1) + np.eye(n_slots, k=-1))
    costs = np.tile(0.05 * (MIXES**2).sum(axis=1), (n_slots, 1, 1))
    return DayProblem(rng.normal(size=n_slots), np.array([[kernel, -1.2 * kernel]]), MIXES, costs, high_slots)


def least_loss(problem):
    plans = MIXES[np.array(list(product(range(len(MIXES)), repeat=len(problem.gaps))))]
    plans = plans[plans[..., 1].sum(axis=1) <= problem.high_slots]
    misses = problem.gaps + plans[..., 0] @ problem.response[0, 0] + plans[..., 1] @ problem.response[0, 1]
    return ((misses**2).sum(axis=1) + 0.05 * (plans**2).sum(axis=(1, 2))).min()


@settings(max_examples=40)
@given(seed=st.integers(0, 10_000), high_slots=st.integers(0, 5))
def test_without_rebound_a_capped_day_is_the_best_of_all(seed, high_slots):
    problem = day(seed, rebound=0, high_slots=high_slots)
    assert problem.loss(problem.solve()) == pytest.approx(least_loss(problem))


def test_with_rebound_a_joint_plan_keeps_the_cap_and_wins_most_of_what_can_be_won():
    joint, apart, best = np.zeros(3)
    for seed in range(60):
        problem = day(seed, rebound=0.3, high_slots=seed % 4)
        choices = problem.solve()
        assert MIXES[choices][..., 1].sum() <= problem.high_slots
        assert problem.loss(choices) <= problem.loss(problem.slot_by_slot())
        joint, apart = joint + problem.loss(choices), apart + problem.loss(problem.slot_by_slot())
        best += least_loss(problem)
    assert joint - best < 0.1 * (apart - best)


def test_a_slot_that_the_cap_keeps_from_high_cannot_reach_lower():
    problem = DayProblem(
        np.array([3.0, 2]), np.array([[np.eye(2), -np.eye(2)]]), MIXES, np.zeros((2, 1, 4)), 1
    )
    least, greatest = problem.reach(problem.solve())
    assert (least.tolist(), greatest.tolist()) == ([2, 2], [4, 3])
