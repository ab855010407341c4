import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from bandit_hpo.cli import main
from bandit_hpo.data import read_load, with_outlook
from bandit_hpo.forecast import Forecaster

SAMPLES = Path(__file__).parents[1] / "forecast/samples"
COMMAND = ["predict", str(SAMPLES / "v2"), "recent.csv"]
TOMORROW = "2024-04-07"


@pytest.fixture(scope="module")
def series():
    return read_load(SAMPLES / "v1/load.csv", tz="Europe/Paris")


@pytest.fixture(scope="module")
def expected(series):
    return Forecaster.load(SAMPLES / "v2").predict(series, day=TOMORROW).rename(pd.Timestamp.isoformat)


@pytest.fixture(autouse=True)
def table(series, tmp_path, monkeypatch):
    """The sample on the local clock, cut into the files that a forecaster has on the eve of its last day."""
    monkeypatch.chdir(tmp_path)
    table = series.frame.tz_convert(series.tz).tz_localize(None)
    table[:"2024-04-06"].to_csv("recent.csv")
    table.loc[TOMORROW, ["temperature"]].to_csv("tomorrow.csv")
    return table


def printed_table(capsys):
    return pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="time")


def test_tomorrow_is_forecast_from_recent_load_and_a_weather_file(capsys, expected):
    assert main([*COMMAND, "--weather", "tomorrow.csv"]) == 0
    pd.testing.assert_frame_equal(printed_table(capsys), expected)


def test_the_weather_can_be_in_the_last_rows_of_the_load_file(capsys, table, expected):
    table.assign(load=table["load"][:"2024-04-06"]).to_csv("recent.csv")
    assert main([*COMMAND, "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["forecast"]
    pd.testing.assert_frame_equal(pd.DataFrame(rows).set_index("time"), expected)


def test_all_the_weather_can_be_apart_and_in_another_style(capsys, table, expected):
    table[:"2024-04-06"][["load"]].rename(columns={"load": "Verbrauch"}).to_csv("recent.csv")
    weather = table[["temperature"]].rename(columns={"temperature": "T2M"}).assign(wind=1)
    weather.to_csv("weather.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
    assert main([*COMMAND, "--weather", "weather.csv", "--temperature-column", "t2m"]) == 0
    pd.testing.assert_frame_equal(printed_table(capsys), expected)


def test_an_outlook_without_temperature_brings_the_named_columns_and_the_later_file_wins(series):
    times = pd.date_range(series.frame.index[-1], periods=3, freq="h", name="time")
    old, new = (pd.DataFrame({"PRICE": price}, index=times).reset_index() for price in (1500.0, 2000.0))
    frame = with_outlook(series, [old, new[1:]], columns=["Price"]).frame
    assert frame["Price"].dropna().to_dict() == dict(zip(times, [1500, 2000, 2000], strict=True))
    assert frame["load"].count() == series.frame["load"].count()


def test_out_replaces_an_earlier_forecast_and_nothing_else(capsys):
    command = [*COMMAND, "--weather", "tomorrow.csv", "--out"]
    before = Path("recent.csv").read_bytes()
    assert [main([*command, name]) for name in ("next.csv", "next.csv", "recent.csv")] == [0, 0, 1]
    printed = capsys.readouterr()
    assert printed.err.count("in place of an earlier one") == 1
    assert "--out recent.csv exists and is not a forecast" in printed.err
    assert (printed.out, Path("recent.csv").read_bytes(), len(pd.read_csv("next.csv"))) == ("", before, 24)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (COMMAND, "lacks temperature from 2024-04-07 03:00 to the end of 2024-04-07"),
        ([*COMMAND, "--weather", "absent.csv"], "absent.csv"),
        ([*COMMAND, "--day", "2024-05-01"], "--day 2024-05-01 lacks its history"),
        ([*COMMAND, "--day", "7/4/24"], "--day 7/4/24 is not a date"),
        (["predict", "absent", "recent.csv"], "absent"),
        (["predict", "recent.csv", "recent.csv"], "is not a bandit-hpo/forecast-model file"),
        ([*COMMAND[:2], "tomorrow.csv"], "tomorrow.csv"),
    ],
)
def test_what_is_missing_is_named_in_one_line(capsys, args, cause):
    assert main(args) == 1
    printed = capsys.readouterr()
    [line] = printed.err.splitlines()
    assert (cause in line, printed.out) == (True, "")


def test_a_forecast_imports_nothing_that_only_training_needs():
    args = [*COMMAND, "--weather", "tomorrow.csv"]
    code = (
        f"import sys; from bandit_hpo.cli import main; assert not main({args});"
        "sys.exit(str({'sklearn', 'plotly', 'torch._dynamo'} & set(sys.modules) or '') or None)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
