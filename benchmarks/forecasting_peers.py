"""neuralforecast's AutoNHITS and AutoTiDE on an hourly grid, with our covariates, in CPU time on one thread.

pip install -r benchmarks/requirements-forecasting.txt    # in an environment of its own
python benchmarks/forecasting_peers.py [--quick] [--grid NYIS] [--seconds 1300] [AutoNHITS] [AutoTiDE]

Each searches its default space with TPE, validates on the year before the test, and is refitted with it.
"""

import argparse
import logging
import time
import warnings

import holidays
import numpy as np
import optuna
import pandas as pd
import torch
from neuralforecast import NeuralForecast, auto

from forecasting_grids import GRIDS
from tables import table

YEAR = 365 * 24
LONGEST_FIT = 300


def on_the_wall_clock(grid):
    """Days of 24 rows, so that every forecast starts at local midnight. The skipped hour is not scored."""
    raw = pd.read_csv(grid.path)
    raw.index = pd.DatetimeIndex(raw["time_utc"]).tz_convert(grid.tz).tz_localize(None)
    hourly = raw[["load_mw", "temperature_c"]].resample("h").mean()
    hourly = hourly[: pd.Timestamp(grid.test_from) + pd.Timedelta(hours=YEAR - 1)]
    # The peer counts its training windows from the start, and the others from the end.
    hourly = hourly[hourly.index[0].ceil("D") :]
    hourly = hourly.iloc[: len(hourly) // 24 * 24]
    times, known = hourly.index, holidays.country_holidays(grid.country)
    # Not by `local_scaler_type`: a flag that is not exactly 0 or 1 makes the peer's window scalers diverge.
    before = hourly[times < grid.test_from]
    scaled = ((hourly - before.mean()) / before.std()).interpolate()
    covariates = {
        "temperature": scaled["temperature_c"],
        "holiday": [float(date in known) for date in times.date],
        "weekend": 1.0 * (times.day_of_week >= 5),
    }
    # By the hour: the deviation of a wave that is constant over a window would be rounding error.
    day = times.hour / 24
    turns = {"day": day, "week": (times.day_of_week + day) / 7, "year": (times.day_of_year + day) / 365.25}
    for name, turn in turns.items():
        covariates |= {f"{name}_sin": np.sin(2 * np.pi * turn), f"{name}_cos": np.cos(2 * np.pi * turn)}
    frame = pd.DataFrame({"unique_id": 0, "ds": times, "y": scaled["load_mw"], **covariates})
    return frame.reset_index(drop=True), list(covariates), hourly["load_mw"], before["load_mw"]


def race(name, grid, seconds, quick):
    frame, covariates, actual, before = on_the_wall_clock(grid)
    start, kind, trials = time.process_time(), getattr(auto, name), []
    default = kind.get_default_config(h=24, backend="optuna")
    trainer = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    # One of AutoTiDE's largest settings can take over half an hour, and leave no time for a search.
    trainer["max_time"] = {"seconds": LONGEST_FIT}

    def config(trial):
        return default(trial) | trainer | {"futr_exog_list": covariates} | ({"max_steps": 5} if quick else {})

    def stop_in_time(study, trial):
        trials.append(trial)
        print(
            f"{name} trial {trial.number}: {trial.value:.4f} at {time.process_time() - start:.0f} s",
            flush=True,
        )
        if quick or time.process_time() - start > seconds:
            study.stop()

    model = kind(
        h=24,
        config=config,
        backend="optuna",
        search_alg=optuna.samplers.TPESampler(seed=0),
        num_samples=1000,
        callbacks=[stop_in_time],
    )
    forecasts = NeuralForecast([model], freq="h").cross_validation(
        frame, n_windows=None, val_size=YEAR, test_size=len(actual) - len(before), step_size=24
    )
    assert (forecasts["cutoff"].dt.hour == 23).all()
    load = forecasts.set_index("ds")[name] * before.std() + before.mean()
    mape = 100 * (load / actual - 1).abs().mean()
    return name, len(trials), f"{mape:.2f}%", f"{time.process_time() - start:.0f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["AutoNHITS", "AutoTiDE"])
    parser.add_argument("--grid", choices=["NYIS", "ERCO"], default="NYIS")
    parser.add_argument("--seconds", type=float, default=1300, help="CPU time after which no trial starts")
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows = [race(name, GRIDS[args.grid], args.seconds, args.quick) for name in args.models]
    table(["Model", "Trials", "Test MAPE", "CPU time"], rows)
