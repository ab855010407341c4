"""Tune a day-ahead load forecaster, open the saved model, and forecast a day with it.

For your own file, replace `demo_series()` with `read_load("load.csv", tz="Europe/Paris")`.
"""

import tempfile
from dataclasses import replace

from bandit_hpo.data import demo_series, with_outlook
from bandit_hpo.forecast import Forecaster, tune_forecaster

year = demo_series()
series = replace(year, frame=year.frame["2014-05-01":"2014-09-30 13:30"])  # up to midnight in Melbourne
tomorrows_weather = year.frame.loc["2014-09-30":"2014-10-01", ["temperature"]]

with tempfile.TemporaryDirectory() as out:
    result = tune_forecaster(series, country="AU-VIC", trials=2, seed=0, out=out)
    model = Forecaster.load(out)

for name, score in result.scores.items():
    print(f"{name:18} MAPE {score.mape:.2f}%")
print(result.verdict)

print(model.predict(with_outlook(series, tomorrows_weather))[["forecast", "q10", "q90"]].head())
