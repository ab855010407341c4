"""The steps between a history and a proposal, on cases that can be checked by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bandit_hpo.search.bound import Bound
from bandit_hpo.search.ranking import pareto, thin
from bandit_hpo.search.warp import Warp


def posterior(mean, deviation):
    return SimpleNamespace(
        regression=SimpleNamespace(predict=lambda _: (np.array(mean), np.array(deviation)))
    )


@pytest.mark.parametrize(("exploration", "expected"), [(0, [0, 1, 2]), (1, [1, 0, 2]), (5, [2, 1, 0])])
def test_candidates_rank_by_estimate_less_exploration_times_deviation(exploration, expected):
    bound = Bound([posterior([0, 0.5, 2], [0.1, 1, 2])], [], np.array([[0.0]]), exploration)
    assert bound(np.empty((3, 0))).argsort().tolist() == expected


def test_an_unreachable_margin_picks_the_point_that_more_exploration_would():
    fit = posterior([0, 1.5], [0.01, 1])
    assert Bound([fit], [], np.array([[0.0]]), 1, margin=0.2)(np.empty((2, 0))).argmin() == 1
    assert Bound([fit], [], np.array([[0.0]]), 1)(np.empty((2, 0))).argmin() == 0


def test_with_two_objectives_the_widest_gap_in_the_front_wins():
    first, second = posterior([0.5, 0.1, 1.2], [0, 0, 0]), posterior([0.5, 0.9, 1.2], [0, 0, 0])
    scores = Bound([first, second], [], np.array([[0.0, 1], [1, 0]]), 1)(np.empty((3, 0)))
    assert scores[0] < scores[1] < 0 < scores[2]


@given(arrays(float, st.tuples(st.integers(0, 12), st.integers(1, 4)), elements=st.integers(0, 3)))
def test_the_front_is_the_distinct_rows_that_nothing_dominates(losses):
    rows = set(map(tuple, losses))
    expected = [row for row in rows if not any(np.less_equal(other, row).all() for other in rows - {row})]
    assert sorted(map(tuple, losses[pareto(losses)])) == sorted(expected)


@given(arrays(float, st.integers(1, 20), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_a_warp_keeps_the_order_of_any_losses_and_stays_finite(losses):
    losses.sort()
    warped = Warp.fit(losses, losses[0], 0.0)(losses)
    assert np.isfinite(warped).all()
    assert (np.diff(warped) >= 0).all()


def test_a_long_study_is_thinned_to_its_best_and_latest_trials_and_a_spread():
    ranking = np.random.default_rng(0).permutation(10_000)
    kept = thin(ranking, 160)
    assert len(kept) == 160
    assert {*ranking[:64], *range(9936, 10_000)} < set(kept)
    assert np.diff(kept).max() < 400


def test_a_warps_slope_matches_finite_differences():
    losses = np.array([-3, 0.2, 0.3, 40])
    warp = Warp.fit(losses, 0.1, 0.5)
    np.testing.assert_allclose(
        np.exp(warp.log_slopes(losses)), (warp(losses + 1e-6) - warp(losses)) / 1e-6, 1e-4
    )


def test_a_diverged_loss_does_not_flatten_the_others():
    losses = np.array([0.1, 0.2, 0.3, 1e30])
    assert np.diff(Warp.fit(losses, 0.1, 0.1)(losses)).min() > 0.25


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3), st.floats(-1e3, 1e3))
def test_a_warp_is_undone_by_its_inverse(anchor, knee, gap):
    warp, value = Warp(anchor, knee, 0.3, 2.0), np.array([anchor + gap])
    np.testing.assert_allclose(warp.invert(warp(value)), value, atol=1e-6)
