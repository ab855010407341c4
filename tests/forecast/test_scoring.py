from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from bandit_hpo.forecast.scores import score


def test_scores_match_scikit_learn_and_skip_gaps():
    actual, forecast = np.random.default_rng(0).uniform(1, 2, size=(2, 50))
    result = score(np.append(actual, np.nan), np.append(forecast, 1e9))
    assert result.mape == pytest.approx(100 * metrics.mean_absolute_percentage_error(actual, forecast))
    assert result.mae == pytest.approx(metrics.mean_absolute_error(actual, forecast))
    assert result.rmse == pytest.approx(metrics.root_mean_squared_error(actual, forecast))


@pytest.mark.parametrize("lowest", [0.0, -1.0])
def test_mape_is_undefined_unless_load_is_positive(lowest):
    result = score(np.array([lowest, 5]), np.array([lowest + 1, 8]))
    assert (result.mape, result.headline) == (None, 2)


def test_seasonal_naive_is_last_week_on_the_wall_clock(backtest, series):
    load = series.frame["load"].tz_convert(series.tz)
    naive = backtest.baselines["seasonal_naive"]
    assert naive["2024-04-02 09:00+02:00"] == load["2024-03-26 09:00+01:00"]


@pytest.mark.parametrize(
    ("share_of_error", "winner", "verdict"),
    [
        (0.5, "ridge", "A baseline wins: the test MAPE of per-slot ridge is 50.0% below the network's."),
        (1, "ridge", "A tie: per-slot ridge has the same test MAPE as the network."),
        (
            2,
            "network",
            "The network wins: its test MAPE is 50.0% below the best baseline's (per-slot ridge).",
        ),
    ],
)
def test_the_verdict_is_plain(backtest, share_of_error, winner, verdict):
    forecast = backtest.forecast.assign(actual=100.0, forecast=102.0)
    baselines = backtest.baselines.assign(ridge=100 + 2 * share_of_error)
    result = replace(backtest, forecast=forecast, baselines=baselines)
    assert (result.winner, result.verdict) == (winner, verdict)


def test_errors_by_group_average_to_the_score(backtest):
    days = backtest.forecast.index.day_of_year
    mean = np.average(backtest.errors_by(days)["ridge"], weights=days.value_counts().sort_index())
    assert mean == pytest.approx(backtest.scores["ridge"].mape)
