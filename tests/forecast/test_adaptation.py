"""Masking, the correction by recent errors, and the bands."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bandit_hpo.forecast import Problem, correction
from bandit_hpo.forecast.bands import PERCENTILES, Bands, at, recent_scale
from bandit_hpo.forecast.ridge import SlotRidge


def kalman_filter(x, errors, delay):
    """The same model in state space: a bias and slopes that decay and wander, seen through unit noise."""
    n_inputs = x.shape[1]
    decay = np.exp(-1 / np.r_[correction.BIAS_DAYS, [correction.SLOPES_DAYS] * n_inputs])
    prior = np.diag(np.r_[correction.BIAS, [correction.SLOPES / n_inputs] * n_inputs])
    design, mean, covariance, means = np.c_[np.ones(len(x)), x], np.zeros(n_inputs + 1), prior, []
    for row, error in zip(design, errors, strict=True):
        mean, covariance = decay * mean, np.outer(decay, decay) * (covariance - prior) + prior
        if not np.isnan(error):
            gain = covariance @ row / (row @ covariance @ row + 1)
            mean, covariance = (
                mean + gain * (error - row @ mean),
                covariance - np.outer(gain, row @ covariance),
            )
        means.append(mean)
    return [
        row @ (decay**delay * means[day - delay]) if day >= delay else 0 for day, row in enumerate(design)
    ]


@settings(max_examples=20)
@given(seed=st.integers(0, 99), delay=st.integers(1, 4), n_days=st.integers(1, 40))
def test_the_correction_is_a_kalman_filter(seed, delay, n_days):
    rng = np.random.default_rng(seed)
    x, errors = (
        rng.normal(size=(n_days, 3)),
        np.where(rng.random(n_days) < 0.2, np.nan, rng.normal(size=n_days)),
    )
    expected = correction.filter_weights(pd.DataFrame(x), np.isfinite(errors), delay) @ np.nan_to_num(errors)
    np.testing.assert_allclose(expected, kalman_filter(x, errors, delay), atol=1e-9)


@pytest.fixture(scope="module")
def years(simulate):
    problem = Problem(simulate(start="2020-01-01", days=900))
    return problem.examples(np.arange(8 * 24, 899 * 24))


def test_a_bias_of_ten_usual_errors_is_learnt_and_kept_over_the_years(years):
    examples = years.with_inputs(("temperature", "weekday_6"))
    biased, sizes = examples.change[None] - 0.1, np.full((1, 24), 0.01)
    smoothers = correction.smoothers_of(examples, SlotRidge.fit(examples))
    left = examples.change - correction.corrected(biased, examples, smoothers, sizes)[0]
    np.testing.assert_allclose(left[:24], 0.1)
    assert np.abs(left[100 * 24 :]).mean() < 0.03
    assert np.abs(left[366 * 24 : 368 * 24]).mean() < 0.03


def test_bands_recover_errors_that_grow_through_the_day(years):
    errors = np.random.default_rng(0).normal(0, 1 + years.hours / 12)
    bands = Bands.fit([(years, years.change - errors)])
    expected = np.outer(1 + np.arange(24) / 12, stats.norm.ppf(np.array(PERCENTILES) / 100))
    np.testing.assert_allclose(bands.quantiles[0], expected, rtol=0.1, atol=1e-3)


@pytest.mark.parametrize("growth", [0.5, 1, 3])
def test_bands_keep_their_coverage_when_errors_change_size(years, growth):
    calm, later = np.random.default_rng(0).normal(size=(2, len(years.rows)))
    bands, errors = Bands.fit([(years, years.change - calm)]), growth * later
    upper = at(bands.quantiles, years)[:, PERCENTILES.index(90)]
    covered = np.abs(errors) < upper * recent_scale(years, years.change - errors, bands.sizes)
    assert covered.mean() == pytest.approx(0.8, abs=0.04)


def test_spikes_and_a_stuck_meter_are_masked_for_learning_but_scored(series, with_columns):
    load = series.frame["load"].copy()
    load.iloc[[300, 301, 1200]] *= 4
    load.iloc[450] = 0
    load.iloc[600:640] = load.iloc[600]
    problem = Problem(with_columns(series, load=load))
    masked = set(np.flatnonzero(problem.record.is_fault))
    assert {300, 301, 450, 1200, *range(604, 640)} <= masked <= {300, 301, 450, 1200, *range(601, 643)}
    assert not masked & set(problem.sample(problem.split.training).rows)
    np.testing.assert_array_equal(problem.record.readings, load)
    assert any(note.startswith("Masked") for note in problem.notes)


def test_what_is_ordinary_for_a_household_is_not_masked(simulate):
    series = simulate(step="30min")
    rng, hours = np.random.default_rng(0), series.frame.index.tz_convert(series.tz).hour
    load = (hours >= 7) * (0.1 + rng.exponential(1, len(hours)) * (rng.random(len(hours)) < 0.2)).round(2)
    assert Problem(replace(series, frame=series.frame.assign(load=load))).record.is_fault.mean() == 0
