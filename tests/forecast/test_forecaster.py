from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from bandit_hpo.forecast import Forecaster


@pytest.mark.parametrize("day", ["2024-03-28", "2024-03-31", "2024-04-01"])
def test_a_saved_model_repeats_the_backtest_from_eight_days_of_load(backtest, series, tmp_path, day):
    backtest.model.save(tmp_path / "model.safetensors")
    model = Forecaster.load(tmp_path / "model.safetensors")
    first, last = pd.Timestamp(day) - pd.Timedelta(days=8), pd.Timestamp(day)
    recent = series.frame.tz_convert(series.tz).loc[str(first.date()) : str(last.date())].copy()
    recent.loc[day, "load"] = np.nan

    forecast = model.predict(replace(series, frame=recent.tz_convert("UTC")), day=day)
    expected = backtest.forecast.loc[day].drop(columns="actual")
    pd.testing.assert_frame_equal(forecast, expected, rtol=1e-6, check_freq=False)
    assert repr(model) == repr(backtest.model)


@pytest.mark.parametrize(
    ("day", "message"),
    [
        ("2024-02-19", "give load from 2024-02-11 to 2024-02-18"),
        ("2023-01-01", "lacks its history"),
        ("2024-04-09", "give load from 2024-04-01 to 2024-04-08"),
        ("2024-04-08", "day=2024-04-08 lacks temperature"),
    ],
)
def test_missing_inputs_are_named(backtest, series, day, message):
    with pytest.raises(ValueError, match=message):
        backtest.model.predict(series, day=day)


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
