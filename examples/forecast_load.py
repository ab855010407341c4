"""Tune a day-ahead load forecaster, open the saved model, and forecast a day with it.

For your own file, replace `demo_series()` with `read_load("load.csv", tz="Europe/Paris")`.
"""

import tempfile
from pathlib import Path

from bandit_hpo.data import demo_series
from bandit_hpo.forecast import Forecaster, tune_forecaster

series = demo_series()

with tempfile.TemporaryDirectory() as out:
    result = tune_forecaster(series, country="AU-VIC", trials=3, seed=0, out=out)
    model = Forecaster.load(Path(out, "model.safetensors"))

for name, score in result.scores.items():
    print(f"{name:18} MAPE {score.mape:.2f}%")
print(result.verdict)

print(model.predict(series, day="2014-12-15")[["forecast", "q10", "q90"]].head())
