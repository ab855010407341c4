from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.data import LoadSeries
from bandit_hpo.forecast import training, tune_forecaster

BRIEF = 2


def _simulate(*, start="2024-02-12", days=56, step="1h", tz="Europe/Paris"):
    """Simulated load that follows the clock, the week and the cold. By default the test has 31 March."""
    first = pd.Timestamp(start)
    ends = pd.DatetimeIndex([first, first + pd.Timedelta(days=days)]).tz_localize(tz).tz_convert("UTC")
    times = pd.date_range(*ends, freq=step, inclusive="left", name="time")
    local, rng = times.tz_convert(tz), np.random.default_rng(0)
    daily = -np.cos(2 * np.pi * (local.hour + local.minute / 60).to_numpy() / 24)
    fronts = np.interp(np.linspace(0, days, len(times)), np.arange(days + 1), rng.normal(0, 4, days + 1))
    temperature = 8 + 3 * daily + fronts
    load = (
        1000 + 200 * daily - 120 * (local.day_of_week >= 5) - 15 * temperature + rng.normal(0, 5, len(times))
    )
    frame = pd.DataFrame({"load": load, "temperature": temperature}, index=times)
    return LoadSeries(frame, tz, pd.Timedelta(step), "simulated")


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def series():
    return _simulate()


@pytest.fixture(scope="session")
def with_columns():
    return lambda series, **columns: replace(series, frame=series.frame.assign(**columns))


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr(training, "N_EPOCHS", BRIEF)


@pytest.fixture(scope="session")
def backtest(series):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "N_EPOCHS", BRIEF)
        return tune_forecaster(series, country="FR", trials=3)
