"""The ridge that a forecaster would write in an afternoon. It shares no code with the package."""

import holidays
import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def textbook_mape(series, grid):
    """Log load on lags, temperature and the calendar, for each time of day, issued at midnight."""
    frame = series.frame.tz_convert(grid.tz).tz_localize(None).resample(series.step).mean()
    times, per_day = frame.index, pd.Timedelta(days=1) // series.step
    load, temperature = np.log(frame["load"]).ffill(), frame["temperature"].interpolate()
    dates, known = times.normalize(), holidays.country_holidays(*grid.country.split("-"))
    holiday = pd.Series([float(date in known) for date in times.date], times)
    inputs = {f"load_{days}": load.shift(days * per_day) for days in (1, 2, 7)}
    last = load.resample("D").last()
    inputs |= {f"last_{days}": last.shift(days).reindex(dates).to_numpy() for days in (1, 2, 8)}
    inputs["mean"] = load.resample("D").mean().shift().reindex(dates).to_numpy()
    warmths = [temperature, temperature.shift(per_day), temperature.groupby(dates).transform("first")]
    warmths += [temperature.rolling(span).mean() for span in ("6h", "24h")]
    for number, warmth in enumerate(warmths):
        inputs |= {
            f"warmth_{number}_{knot}": (warmth - knot).clip(lower=0) for knot in (-50, 5, 10, 15, 20, 25)
        }
    inputs |= {f"weekday_{day}": times.day_of_week == day for day in range(7)}
    inputs |= {f"holiday_{days}": holiday.shift(days * per_day) for days in (0, 1, 7)}
    for wave in (np.sin, np.cos):
        inputs |= {f"{wave.__name__}_{n}": wave(2 * np.pi * n * times.day_of_year / 365.25) for n in (1, 2)}
    rows = pd.DataFrame(inputs, times).assign(target=np.log(frame["load"])).dropna().astype(float)
    errors = []
    for _, slot in rows.groupby(rows.index.time):
        is_test, target = slot.index >= grid.test_from, slot.pop("target")
        model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 13)))
        errors.append(model.fit(slot[~is_test], target[~is_test]).predict(slot[is_test]) - target[is_test])
    return 100 * np.expm1(pd.concat(errors)).abs().mean()
