"""Read a load file into a regular series."""

import os

import pandas as pd

from bandit_hpo.data.series import LoadSeries


def read_load(
    path: str | os.PathLike[str], *, tz: str | None = None, time: str | None = None, load: str | None = None
) -> LoadSeries:
    """Read a comma-separated file whose ISO 8601 stamps carry offsets."""
    table = pd.read_csv(path)
    time, load = time or table.columns[0], load or table.columns[1]
    stamps = pd.DatetimeIndex(pd.to_datetime(table[time], format="ISO8601"), name="time")
    if stamps.tz is None:
        raise ValueError(f"{path}: the stamps in {time!r} carry no offset")
    names = {name: "temperature" for name in table if str(name).lower().startswith("temp")} | {load: "load"}
    frame = table.select_dtypes("number").astype(float).rename(columns=names)
    step = pd.Timedelta(pd.Series(stamps).diff().mode()[0])
    return LoadSeries(frame.set_axis(stamps.tz_convert("UTC")).asfreq(step), tz, step, load)
