import copy
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bandit_hpo.dsm import (
    GlobalNoiseTracker,
    KnownCovarianceTracker,
    PaperTracker,
    PersonalisedTracker,
    TargetTracker,
    allowed_mixes,
)

draw = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/tariffs_problems.py"))["draw"]
MIXES, EFFECTS = allowed_mixes(), np.array([0.03, 0, -0.02])


def shares_only(context, allocations):
    return allocations


def test_allowed_mixes_never_send_low_with_high():
    assert allowed_mixes(2).tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0], [0, 0.5, 0.5], [0, 0, 1]]


def test_the_default_beats_normal_on_every_kind_of_problem_in_the_first_month_and_the_paper_on_average():
    ratios = []
    for family in ["small", "random", "by hour", "four tariffs", "autocorrelated", "misspecified"]:
        problem = draw(family, 50, rounds=1440)
        arguments = problem.features, problem.allocations
        default = problem.regret(problem.play(TargetTracker(*arguments, seed=0)))[-1]
        paper = problem.regret(problem.play(PaperTracker(*arguments, horizon=1440, bound=0.4, noise=0.03)))
        assert default < problem.always_normal()[-1] / 2, family
        ratios.append(paper[-1] / default)
    assert np.median(ratios) > 4


def test_no_unit_of_demand_or_of_a_feature_changes_a_decision():
    problem = draw("random", 51, rounds=400)
    rescaled = replace(
        problem,
        baseline=280 + problem.baseline * np.logspace(-1, 5, problem.baseline.shape[1]),
        means=1e6 * problem.means + 3e6,
        noise=1e6 * problem.noise,
        targets=1e6 * problem.targets + 3e6,
    )
    played = [each.play(TargetTracker(each.features, MIXES, seed=0)) for each in (problem, rescaled)]
    np.testing.assert_array_equal(*played)


def test_it_trades_bias_for_variance():
    """All on Low would meet the target, but Low is so noisy that the best share is 0.2."""
    rng, deviations = np.random.default_rng(0), np.array([0.06, 0.01, 0.01])
    tracker, played = TargetTracker(shares_only, MIXES, seed=0), []
    for _ in range(60):
        played = tracker.select_many([None] * 48, [0.23] * 48)
        tracker.update_many(
            [None] * 48, played, 0.2 + np.vecdot(played, rng.normal(EFFECTS, deviations, (48, 3)))
        )
    assert played[:, 0].mean() == pytest.approx(0.2, abs=0.11)


def test_it_learns_the_mean_and_the_variance_of_every_mix():
    problem = draw("small", 0, rounds=20_000)
    tracker = TargetTracker(problem.features, problem.allocations)
    shares = np.random.default_rng(0).choice(problem.allocations, 20_000)
    tracker.update_many(range(20_000), shares, np.vecdot(shares, problem.means + problem.noise))
    mixes = problem.allocations
    np.testing.assert_allclose(tracker.predict(7), mixes @ problem.means[7], atol=0.002)
    learnt, true = (np.diag(mixes @ each @ mixes.T) for each in (tracker.covariance, problem.covariance))
    np.testing.assert_allclose(learnt, true, rtol=0.1)


@pytest.mark.parametrize("history", [0, 500])
def test_demand_without_noise_is_met_exactly_even_after_a_history_at_normal(history):
    tracker = TargetTracker(shares_only, MIXES, seed=0)
    tracker.update_many([None] * history, np.tile([0, 1, 0], (history, 1)), [0.2] * history)
    for target in [0.215, 0.19] * 30:
        shares = tracker.select(None, target)
        tracker.update(None, shares, 0.2 + shares @ EFFECTS)
    assert tracker.select(None, 0.215).tolist() == [0.5, 0.5, 0]
    assert tracker.select(None, 0.19).tolist() == [0, 0.5, 0.5]


def test_old_rounds_fade_with_the_half_life():
    demands = np.repeat([0.2, 0.3], [3000, 200]) + np.random.default_rng(0).normal(0, 0.2, 3200)
    tracker = TargetTracker(shares_only, MIXES, half_life=200)
    tracker.update_many([None] * 3200, np.tile([0, 1, 0], (3200, 1)), demands)
    expected = np.average(demands, weights=0.5 ** (np.arange(3200)[::-1] / 200))
    assert tracker.predict(None)[10] == pytest.approx(expected, abs=0.003)


def test_one_group_is_the_plain_tracker():
    problem = draw("by hour", 52, rounds=300)
    personal = PersonalisedTracker(problem.features, MIXES, [1], seed=4)
    for t, shares in enumerate(problem.play(TargetTracker(problem.features, MIXES, seed=4))):
        np.testing.assert_array_equal(personal.select(t, problem.targets[t]), [shares])
        personal.update(t, [shares], [shares @ (problem.means[t] + problem.noise[t])])


def test_groups_with_their_own_mixes_meet_a_joint_target_and_spare_the_noisy_one():
    rng, mixes = np.random.default_rng(0), [MIXES, MIXES, allowed_mixes(1)]
    tracker = PersonalisedTracker(shares_only, mixes, [0.4, 0.4, 0.2], seed=0)
    shares = np.stack([rng.choice(each, 4000) for each in mixes], axis=1)
    deviations = [[0.005, 0.005, 0.005], [0.08, 0.005, 0.005], [0.08, 0.005, 0.005]]
    tracker.update_many(
        [0] * 4000, shares, 0.2 + np.vecdot(shares, rng.normal(EFFECTS, deviations, (4000, 3, 3)))
    )
    chosen = tracker.select_many([0] * 48, [0.209] * 48)[-1]
    assert np.dot(tracker.weights, 0.2 + chosen @ EFFECTS) == pytest.approx(0.209, abs=0.0015)
    assert chosen[0, 0] > 0.5
    assert chosen[1:, 0].max() <= 0.1


def test_the_paper_explores_its_allowed_pairs_in_turn_and_then_estimates_their_variances():
    rng, tracker = (
        np.random.default_rng(0),
        PaperTracker(shares_only, MIXES, horizon=1000, bound=1, noise=0.02),
    )
    explored = tracker.select_many([None] * 100, [0.2] * 100)
    assert explored[:6].tolist() == [*allowed_mixes(2).tolist(), [1, 0, 0]]
    demands = 0.2 + np.vecdot(explored, rng.normal(EFFECTS, 0.02, (100, 3)))
    tracker.update_many([None] * 100, explored, demands)
    assert tracker.covariance is None
    tracker.select(None, 0.2)
    theta = np.linalg.solve(explored.T @ explored + 0.001 * np.eye(3), demands @ explored)
    mean_squares = ((demands - explored @ theta) ** 2).reshape(20, 5).mean(axis=0)
    np.testing.assert_allclose(np.diag(explored[:5] @ tracker.covariance @ explored[:5].T), mean_squares)


@pytest.mark.parametrize("rule", ["known", "global"])
def test_the_papers_rules_are_their_formulas(rule):
    problem, options = draw("small", 53, rounds=150), {"bound": 0.4, "noise": 0.03, "ridge": 0.01}
    mixes, noise = (
        problem.allocations,
        np.diag(problem.allocations @ problem.covariance @ problem.allocations.T),
    )
    if rule == "known":
        tracker = KnownCovarianceTracker(problem.features, mixes, covariance=problem.covariance, **options)
    else:
        tracker = GlobalNoiseTracker(problem.features, mixes, **options)
    gram, moment = 0.01 * np.eye(6), np.zeros(6)
    for t, shares in enumerate(problem.play(tracker)):
        rows, target = problem.features(t, mixes), problem.targets[t]
        means, norms = (
            rows @ np.linalg.solve(gram, moment),
            np.sqrt(np.diag(rows @ np.linalg.solve(gram, rows.T))),
        )
        radius = np.sqrt(0.06) * 0.4 + 0.03 * np.sqrt(
            2 * np.log((t + 1) ** 2 / 0.05) + 6 * np.log(1 + t / 0.01)
        )
        if rule == "known":
            index = (
                (means.clip(0, 0.4) - target) ** 2 + noise - 0.05 * np.minimum(0.1609, 0.8 * radius * norms)
            )
        else:
            index = (means - target) ** 2 - 0.05 * (radius * norms) ** 2
        assert index[(mixes == shares).all(axis=1)] == pytest.approx(index.min(), abs=1e-12)
        row = problem.features(t, shares[None])[0]
        gram, moment = (
            gram + np.outer(row, row),
            moment + row * (shares @ (problem.means[t] + problem.noise[t])),
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.select(0, np.nan), "target must be finite.*, not nan"),
        (lambda t: t.select(0, [1, 2]), "target must be one number"),
        (lambda t: t.select(np.inf, 0.2), "features.* must be finite.*, not inf"),
        (lambda t: t.select_many([0, 1], [0.2]), r"targets must have shape \(2,\)"),
        (lambda t: t.update(0, [0, 1, 0], None), "demand must be finite"),
        (lambda t: t.update(0, [0, 100, 0], 0.2), r"sum to 1, not \[0.0, 100.0, 0.0\]"),
        (lambda t: t.update(0, [0, 1], 0.2), r"allocation must have shape \(3,\)"),
        (lambda t: t.update_many([0, np.nan], [[0, 1, 0]] * 2, [0.2, 0.2]), "features.* must be finite"),
    ],
)
def test_bad_input_is_named_and_leaves_the_tracker_as_it_was(call, message):
    tracker = TargetTracker(lambda x, mixes: np.c_[mixes, np.full(len(mixes), x)], MIXES, seed=0)
    tracker.update_many(range(21), MIXES, 0.2 + MIXES @ EFFECTS)
    untouched = copy.deepcopy(tracker)
    with pytest.raises(ValueError, match=message):
        call(tracker)
    np.testing.assert_array_equal(tracker.predict(3), untouched.predict(3))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: TargetTracker(shares_only, []), "allocations must have shape"),
        (lambda: TargetTracker(MIXES, MIXES), "features must be a function"),
        (lambda: TargetTracker(lambda x, p: p[0], MIXES).select(0, 1), r"must have shape \(21, n\)"),
        (lambda: TargetTracker(shares_only, MIXES).predict(0), "call update first"),
        (lambda: PersonalisedTracker([shares_only], MIXES, [1, 1]), "features has 1 entries for 2 weights"),
        (lambda: PersonalisedTracker(shares_only, MIXES, [1, -1]), "weights must be a finite number above 0"),
        (
            lambda: KnownCovarianceTracker(shares_only, MIXES, covariance=-np.eye(3), bound=1, noise=1),
            "semi-def",
        ),
    ],
)
def test_a_tracker_that_cannot_work_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
