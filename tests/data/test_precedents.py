import numpy as np
import pandas as pd
import pytest

from bandit_hpo.data import read_load, read_meters, with_outlook

HOUR = pd.Timedelta(hours=1)
TIMES = pd.date_range("2024-03-20", "2024-06-12", freq="h", tz="UTC", name="time", unit="us")
LOAD = pd.Series(np.random.default_rng(0).uniform(100, 200, len(TIMES)).round(2), TIMES)
# No clock change, and no day past the 12th.
WEEK = slice("2024-06-02 05:00", "2024-06-10")

# The zone, the stamp that each start is given, and how it is spelt.
EXPORTS = {
    "ends": ("Europe/Paris", lambda t: t.tz_convert("Europe/Paris").tz_localize(None) + HOUR, "%F %R"),
    "utc": ("Europe/London", lambda t: t, "%F %R"),
    "month first": ("Europe/Paris", lambda t: t.tz_convert("Europe/Paris"), "%m/%d/%Y %R"),
}


def exported(kind, load, header="stamp"):
    _, stamp, spelling = EXPORTS[kind]
    return pd.DataFrame({header: stamp(load.index).strftime(spelling), "load": load.to_numpy()})


@pytest.mark.parametrize("kind", EXPORTS)
def test_a_short_file_is_read_as_a_long_one_of_its_kind_showed(kind):
    tz = EXPORTS[kind][0]
    long = read_load(exported(kind, LOAD), tz=tz)
    short = read_load(exported(kind, LOAD[WEEK]), tz=tz, like=long.precedents)
    assert short.frame["load"].to_dict() == LOAD[WEEK].to_dict()
    assert any("Read like earlier files" in note for note in short.notes)

    like = read_meters(exported(kind, LOAD), tz=tz).attrs["precedents"]
    assert read_meters(exported(kind, LOAD[WEEK]), tz=tz, like=like)["load"].to_dict() == LOAD[WEEK].to_dict()


def test_a_file_of_another_kind_or_an_option_overrules_the_precedent():
    like = read_load(exported("ends", LOAD), tz="Europe/Paris").precedents
    local = LOAD[WEEK].tz_convert("Europe/Paris")
    plain = pd.DataFrame({"stamp": local.index.strftime("%F %R"), "load": local.to_numpy()})
    for table, options in [
        (plain.rename(columns={"stamp": "time"}), {}),
        (plain.assign(stamp=local.index.map(pd.Timestamp.isoformat)), {}),
        (plain, {"label": "start"}),
    ]:
        series = read_load(table, tz="Europe/Paris", like=like, **options)
        assert series.frame["load"].to_dict() == LOAD[WEEK].to_dict()


def test_named_columns_carry_over():
    table = exported("utc", LOAD).assign(net=1.5, temperature=2.5, t_airport=3.5)
    like = read_load(table, tz="UTC", load="net", temperature="t_airport").precedents
    assert read_load(table, tz="UTC", like=like).frame.iloc[0][["load", "temperature"]].tolist() == [1.5, 3.5]


def test_a_weather_forecast_keeps_the_clock_of_the_weather_that_came_with_the_load():
    weather = exported("utc", LOAD).rename(columns={"load": "temperature"})
    load = exported("ends", LOAD[:"2024-06-01"])
    series = read_load(load, tz="Europe/London", clock="Europe/Paris", label="end", weather=weather[400:900])
    paris = LOAD[WEEK].tz_localize(None).tz_localize("Europe/Paris").tz_convert("UTC")
    outlook = with_outlook(series, exported("utc", LOAD[WEEK]).rename(columns={"load": "temperature"}))
    assert outlook.frame["temperature"][paris.index].tolist() == paris.tolist()
