import datetime
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from bandit_hpo import UCBPruner
from bandit_hpo.data import read_load
from bandit_hpo.forecast import Objective, Period, Problem, training, tune_forecaster


def test_eight_weeks_are_enough_to_learn_from(backtest):
    mape = {name: score.mape for name, score in backtest.scores.items()}
    assert max(mape["network"], mape["ridge"], mape["gradient_boosting"]) < mape["seasonal_naive"] / 2
    assert isinstance(backtest.study.pruner, UCBPruner)
    assert all(len(trial.intermediate_values) == training.N_EPOCHS for trial in backtest.study.trials[:2])
    assert any("Realised temperature flatters" in caveat for caveat in backtest.caveats)


def test_quantiles_are_ordered_around_the_forecast(backtest):
    table = backtest.forecast
    assert list(table) == ["actual", "forecast", "q05", "q10", "q25", "q50", "q75", "q90", "q95"]
    assert (np.diff(table.filter(like="q")) > 0).all()
    np.testing.assert_allclose(table["q50"], table["forecast"], rtol=1e-3)


def test_the_saved_model_has_learnt_from_the_test_period_and_the_scored_one_has_not(backtest):
    assert backtest.tested_model.trained_until == backtest.periods["validation"].last
    assert backtest.model.trained_until == backtest.periods["test"].last


@pytest.mark.parametrize(("issue_time", "horizon", "issues"), [("00:00", 1, [0]), ("09:00", 2, [0, 6])])
def test_load_after_the_issue_time_changes_no_forecast(series, with_columns, issue_time, horizon, issues):
    def forecasts(change_from):
        load = series.frame["load"].where(series.frame.index < change_from, lambda load: 1.1 * load)
        # Both columns give the true load away, so any use of them beyond what was allowed would show too.
        changed = with_columns(series, load=load, operator_forecast=load, substation=load / 2)
        result = tune_forecaster(
            changed,
            test_from="2024-03-28",
            issue_time=issue_time,
            horizon=horizon,
            past_only=["substation"],
            networks=["rnn"],
            trials=1,
        )
        table = pd.concat(
            [result.forecast.drop(columns="actual"), result.baselines], axis="columns", sort=False
        )
        days_early = table.get("horizon_day", 1) - (issue_time == "00:00")
        midnights = table.index.tz_localize(None).normalize()
        issued = midnights - pd.to_timedelta(np.array(days_early), "D") + pd.Timedelta(f"{issue_time}:00")
        return table, issued.tz_localize(series.tz)

    original, issued = forecasts(pd.Timestamp("2030-01-01", tz="UTC"))
    # At the first issue the fit could leak, and at a later one the correction and the bands.
    for issue in issued.unique().sort_values()[issues]:
        changed, _ = forecasts(issue)
        pd.testing.assert_frame_equal(changed[issued <= issue], original[issued <= issue], check_exact=True)
        assert (changed[issued > issue]["forecast"] != original[issued > issue]["forecast"]).all()


def test_a_column_that_is_known_ahead_is_used_only_if_named(series, with_columns):
    price = np.random.default_rng(1).choice([0.0, 1.0], len(series.frame))
    responsive = with_columns(series, load=series.frame["load"] - 80 * price, Price=price)
    named, unnamed = tune_forecaster(responsive, trials=1, known_ahead=["price"]), Problem(responsive)
    # Without the price, the least mean error is 40.
    assert named.scores["network"].mae < 25
    assert any("'Price' can be known" in caveat for caveat in named.caveats)
    assert any(note.startswith("Not used") and "'Price'" in note for note in unnamed.notes)
    assert unnamed.sample(unnamed.split.training).inputs.filter(like="Price").empty


def test_a_day_of_23_hours_has_23_forecasts(backtest):
    assert backtest.forecast.loc["2024-03-31"].index.hour.tolist() == [0, 1, *range(3, 24)]


def test_minutes_without_temperature_over_a_day_of_25_hours(simulate):
    series = simulate(start="2024-09-25", days=35, step="1min")
    result = tune_forecaster(replace(series, frame=series.frame[["load"]]), trials=1)
    assert len(result.forecast.loc["2024-10-27"]) == 25 * 60
    assert result.scores["network"].mape < result.scores["seasonal_naive"].mape
    assert result.caveats == []


def test_net_load_with_gaps(series, with_columns):
    load = series.frame["load"] - 900
    load.iloc[[*range(30), *range(500, 580), *range(-100, -60)]] = np.nan
    result = tune_forecaster(with_columns(series, load=load), trials=1)

    table = result.forecast
    assert table["actual"].isna().sum() == 40
    assert table.drop(columns="actual").notna().all(axis=None)
    assert table["forecast"].min() < 0
    assert (result.metric, result.scores["network"].mape) == ("MAE", None)
    assert result.scores["network"].mae == pytest.approx((table["forecast"] - table["actual"]).abs().mean())
    assert result.scores["network"].mae < result.scores["seasonal_naive"].mae / 2
    assert result.summary()["scored_intervals"] == len(table) - 40
    assert any("MAPE is undefined" in caveat for caveat in result.caveats)


def test_a_meter_that_reads_zero_throughout(series, with_columns):
    result = tune_forecaster(with_columns(series, load=0.0), trials=1)
    np.testing.assert_allclose(result.forecast, 0, atol=1e-12)
    assert result.winner == "seasonal_naive"


def test_a_wild_reading_gives_no_infinite_or_negative_load(series, with_columns):
    load = (series.frame["load"] - 900).clip(lower=0)
    load[pd.Timestamp("2024-04-02 23:00", tz=series.tz)] = 1e12
    forecast = tune_forecaster(with_columns(series, load=load), trials=1).forecast
    assert np.isfinite(forecast).all(axis=None)
    assert forecast.min(axis=None) == 0


def test_a_run_out_of_time_leaves_a_model_and_global_state_as_it_was(series):
    torch_state, n_threads = torch.get_rng_state(), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert tune_forecaster(series, timeout=1e-9).summary()["trials"] == 1
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(n_threads)
    assert torch.equal(torch.get_rng_state(), torch_state)


@pytest.mark.parametrize(
    ("days", "test_from", "starts"),
    [
        (1461, None, ["2016-01-09", "2018-01-01", "2019-01-01"]),
        (100, None, ["2016-01-09", "2016-03-05", "2016-03-21"]),
        (100, datetime.date(2016, 2, 10), ["2016-01-09", "2016-02-02", "2016-02-10"]),
    ],
)
def test_periods_follow_one_another(simulate, days, test_from, starts):
    problem = Problem(simulate(start="2016-01-01", days=days), country=None, test_from=test_from)
    periods = list(vars(problem.split).values())
    assert [problem.period(rows).first.isoformat() for rows in periods] == starts
    np.testing.assert_array_equal(np.concatenate(periods), np.arange(8 * 24, len(problem.record.load)))


def test_temperature_that_stops_before_the_test_is_not_used(series, with_columns):
    problem = Problem(
        with_columns(series, temperature=series.frame["temperature"].iloc[:-250]),
        country="FR",
        test_from=None,
    )
    assert problem.notes == ["Temperature is not used: 94% of the test period has none."]
    assert "temperature" not in problem.examples(problem.split.test).inputs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials must be a whole number, 1 or more, not 0"),
        ({"trials": 2.5}, "trials must .* not 2.5"),
        ({"seed": -1}, "seed must .* not -1"),
        ({"jobs": 0}, "jobs must .* not 0"),
        ({"timeout": float("nan")}, "timeout must .* not nan"),
        ({"horizon": 24}, "horizon=24 is too long; give whole days"),
        ({"horizon": 7}, "load on 56 days; give at least 80"),
        ({"issue_time": "25:00"}, "issue_time='25:00' is not a time of day"),
        ({"networks": ["gpt"]}, "'gpt' is not among the registered networks: .*mlp"),
        ({"networks": []}, "must be registered names"),
        ({"known_ahead": ["load"]}, "known_ahead='load' is not a column; choose from 'temperature'"),
        ({"known_ahead": ["temperature"], "past_only": ["Temperature"]}, "name it once"),
        ({"country": "XX"}, "country='XX' is not known"),
        ({"country": "AU-XX"}, "country='AU-XX'.*AU-VIC"),
        ({"test_from": "01/04/2024"}, "test_from='01/04/2024' is not a date"),
        ({"test_from": "2024-03-10"}, "from 2024-03-11 to 2024-04-07"),
        ({"test_from": "2024-04-08"}, "from 2024-03-11 to 2024-04-07"),
        ({"test_from": "9999-01-01"}, "from 2024-03-11 to 2024-04-07"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(series, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        tune_forecaster(series, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_unfit_series_are_refused(series, simulate):
    for unfit, message in [
        (replace(series, tz=None), "tz='Europe/Paris'"),
        (simulate(days=34), "load on 34 days; give at least 35"),
        (simulate(step="2h"), "from 1 minute to 1 hour"),
        (replace(series, frame=series.frame.drop(series.frame.index[5])), "skips or repeats"),
    ]:
        with pytest.raises(ValueError, match=message):
            tune_forecaster(unfit)


def test_with_years_of_data_the_fine_calendar_is_tried_second(simulate, monkeypatch):
    monkeypatch.setattr(training, "N_EPOCHS", 1)
    monkeypatch.setattr("bandit_hpo.forecast.backtest.evaluate", lambda problem, objective, study, **_: study)
    first, second = tune_forecaster(simulate(start="2020-01-01", days=600), country="FR", trials=2).trials
    assert second.params == first.params | {"calendar": "fortnights"} != first.params


def test_texas_in_2018(monkeypatch):
    if "BANDIT_HPO_DATA" not in os.environ:
        pytest.skip("set BANDIT_HPO_DATA to the folder of real data")
    monkeypatch.setattr(training, "N_EPOCHS", 5)
    series = read_load(Path(os.environ["BANDIT_HPO_DATA"], "load/ERCO_2016_2019.csv"), tz="America/Chicago")
    problem = Problem(series, country="US")
    assert problem.period(problem.split.test) == Period(
        datetime.date(2019, 1, 1), datetime.date(2019, 12, 31)
    )
    assert not problem.record.is_fault.any()
    objective = Objective(problem)
    *_, mae = objective({name: dimension.default for name, dimension in objective.space.items()})
    assert mae < 0.019 * objective.validation.load.mean()
