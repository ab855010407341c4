from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from bandit_hpo.forecast import Forecaster, tune_forecaster


def between(series, first, last):
    return replace(series, frame=series.frame.tz_convert(series.tz)[first:last].tz_convert("UTC"))


@pytest.fixture(scope="module")
def model(backtest, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    backtest.tested_model.save(path)
    return Forecaster.load(path)


@pytest.mark.parametrize(
    ("since", "day"), [("2024-03-20", "2024-03-28"), (None, "2024-03-31"), (None, "2024-04-06")]
)
def test_a_saved_model_repeats_the_backtest(backtest, model, series, with_columns, since, day):
    recent = between(series, since, day)
    recent = with_columns(
        recent, load=recent.frame["load"][recent.frame.index < pd.Timestamp(day, tz=series.tz)]
    )
    expected = backtest.forecast.loc[day].drop(columns="actual")
    pd.testing.assert_frame_equal(model.predict(recent), expected, rtol=1e-6, check_freq=False)
    assert repr(model) == repr(backtest.tested_model)


def test_a_forecast_at_nine_covers_its_horizon_as_in_the_backtest(series, with_columns):
    result = tune_forecaster(series, issue_time="09:00", horizon=2, networks=["tcn"], trials=1)
    load = series.frame["load"][: pd.Timestamp("2024-04-04 08:00", tz=series.tz)]
    forecast = result.tested_model.predict(with_columns(series, load=load))
    tested = result.forecast[result.forecast.index.day == 4 + result.forecast["horizon_day"]]
    assert len(forecast) == 48
    pd.testing.assert_frame_equal(forecast, tested[forecast.columns], rtol=1e-6, check_freq=False)


def test_a_spike_before_the_issue_time_is_passed_over(model, series, with_columns):
    load, notes = series.frame["load"].copy(), []
    load[pd.Timestamp("2024-04-02 23:00", tz=series.tz)] *= 3
    spiked = model.predict(with_columns(series, load=load), day="2024-04-03", on_note=notes.append)
    np.testing.assert_allclose(
        spiked["forecast"], model.predict(series, day="2024-04-03")["forecast"], rtol=0.04
    )
    assert notes[0].startswith("Passed over 1 recent reading")
    assert "last 1 interval before the issue at 2024-04-03 00:00" in notes[1]


def test_a_refit_learns_from_newer_data_as_the_run_did(backtest, model, series):
    refitted = model.refit(series)
    assert (refitted.trained_until, refitted.task) == (backtest.model.trained_until, model.task)
    ours, theirs = (each.predict(series, day="2024-04-07")["forecast"] for each in (refitted, backtest.model))
    pd.testing.assert_series_equal(ours, theirs)
    with pytest.raises(ValueError, match="give the old load as well as the new, 45 days"):
        model.refit(between(series, "2024-03-20", None))


@pytest.mark.parametrize(
    ("day", "message"),
    [
        ("2024-02-19", "give load from 2024-02-11 to 2024-02-18"),
        ("2023-01-01", "lacks its history"),
        ("2031-01-01", "lacks its history"),
        ("2024-04-09", "give load from 2024-04-01 to 2024-04-08"),
        (None, "day=2024-04-08 lacks temperature from 2024-04-08 03:00 to the end of 2024-04-08"),
    ],
)
def test_missing_inputs_are_named(model, series, day, message):
    with pytest.raises(ValueError, match=message):
        model.predict(series, day=day)


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("load", lambda load: load * 1000, "the load averages .* same unit"),
        ("load", lambda load: load / 1000, "the load averages .* same unit"),
        ("load", lambda load: 0 * load + 900, "stuck meter"),
        ("temperature", lambda degrees: 1.8 * degrees + 32, "the temperature averages .* same unit"),
        (
            "temperature",
            lambda degrees: degrees["2024-04-01":],
            "lacks temperature from 2024-03-24 to 2024-03-31",
        ),
    ],
)
def test_faulty_inputs_are_refused(model, series, with_columns, column, change, message):
    with pytest.raises(ValueError, match=message):
        model.predict(with_columns(series, **{column: change(series.frame[column])}), day="2024-04-01")


def test_a_series_unlike_the_training_one_is_refused(backtest, series, simulate):
    with pytest.raises(ValueError, match="step"):
        backtest.model.predict(simulate(step="30min"), day="2024-04-01")
    with pytest.raises(ValueError, match="lacks temperature"):
        backtest.model.predict(replace(series, frame=series.frame[["load"]]), day="2024-04-01")


def test_other_files_are_refused(backtest, tmp_path):
    path = tmp_path / "model.safetensors"
    backtest.model.save(path)
    for content in (path.read_bytes()[:-9], b"", safetensors.numpy.save({"weights": np.ones(2)})):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is damaged, or is not a bandit-hpo/forecast-model file"):
            Forecaster.load(path)
