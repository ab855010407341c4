import numpy as np
import pandas as pd
import pytest

from bandit_hpo.data import read_households, read_tariff_log
from bandit_hpo.data.schedule import read_timetable

TZ, HALF_HOUR = "Europe/London", pd.Timedelta(minutes=30)


def text(header, *tariffs, separator=","):
    rows = [f"2024-01-15 {10 + n}:00,{n + 1},5,{tariff}" for n, tariff in enumerate(tariffs)]
    return "\n".join([f"time,demand,temperature,{header}", *rows, ""]).replace(",", separator)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (text("tariff", "Low", "Normal", "High", ""), {}),
        (text("Signal", " LOW", "normal ", "high", "N/A", separator=";"), {}),
        (text("Tarif", "Bleu", "Blanc", "ROUGE", "-"), {"tariff_names": ["bleu", "blanc", "rouge"]}),
        (text("price", "3.99", "11.76", "67.20", ""), {"tariff_names": [3.99, 11.76, 67.2]}),
        (text("low,normal,high", "1,0,0", "0,1,0", "0,0,1", ",,"), {}),
        (text("Share high (%),share_low", "0,100", "0,0", "100,0", ","), {}),
    ],
)
def test_tariffs_as_names_prices_or_shares(write, content, options):
    frame = read_tariff_log(write(content), tz=TZ, **options).frame
    expected = [[1, 5, 1, 0], [2, 5, 0, 0], [3, 5, 0, 1], [4, 5, np.nan, np.nan]]
    np.testing.assert_array_equal(frame[["demand", "temperature", "low", "high"]], expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            text("tariff", "Low", "Normal", "Hihg"),
            "'Hihg' in column 'tariff', line 4 is not one of the tariffs",
        ),
        (text("price", "3.99", "11.76", "67.2"), "tariff_names='LOW,NORMAL,HIGH'"),
        (text("low,high", "0,0", "0.7,0.7", "1,0", "0,1"), "at line 3 sum to 1.4"),
        (text("tariff a,tariff b", "Low,Low", "High,Low"), "pass tariff='tariff a' or another"),
    ],
)
def test_a_tariff_that_is_not_understood_is_never_taken_for_normal(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_tariff_log(write(content), tz=TZ)


@pytest.mark.parametrize(
    ("rows", "label", "starts"),
    [
        (["2024-07-15 00:00,1"], None, ["2024-07-14 23:00"]),
        (["2024-07-15 18:00,1", "2024-07-12 03:30,2"], "end", ["2024-07-12 02:00", "2024-07-15 16:30"]),
    ],
)
def test_with_a_known_step_readings_can_be_few_and_far_apart(write, rows, label, starts):
    frame = read_tariff_log(
        write("\n".join(["time,kWh", *rows, ""])), tz=TZ, step=HALF_HOUR, label=label
    ).frame
    assert frame.index.strftime("%Y-%m-%d %H:%M").tolist() == starts


def test_a_schedule_of_tariffs_needs_no_demand(write):
    content = "TariffDateTime,Tariff\n2024-01-15 10:00,High\n2024-01-15 10:30,Low\n2024-01-15 11:00,Normal\n"
    weather = write("time,temp\n2024-01-15 10:00,4\n2024-01-15 11:00,6\n", "weather.csv")
    frame = read_tariff_log(write(content), tz=TZ, weather=weather, demand_needed=False).frame
    assert frame[["temperature", "high"]].to_numpy().tolist() == [[4, 1], [5, 0], [6, 0]]


def test_the_target_is_preferred_to_the_demand_beside_it(write):
    path = write("time,demand,Target (kWh),temp\n2024-01-15 10:00,1,2,3\n2024-01-15 10:30,4,5,6\n")
    assert read_timetable(path, "target", tz=TZ, notes=[])[0].to_numpy().tolist() == [[2, 3], [5, 6]]


@pytest.mark.parametrize(
    ("content", "groups"),
    [
        ("household\n007\n\n8\n", ["", ""]),
        ("Our households\n\nGroup;Meter ID;Town\na;007;Rye\nb;8;Deal\n", ["a", "b"]),
        ("id,group\n---,---\n007,North\n8,NORTH\n", ["North", "North"]),
    ],
)
def test_households_keep_their_names(write, content, groups):
    assert read_households(write(content)).to_dict() == dict(zip(["007", "8"], groups, strict=True))


@pytest.mark.parametrize(
    ("content", "message"),
    [("7\n8\n", "under the header 'household'"), ("id\n7\n7\n", "line 3 is empty or repeated")],
)
def test_households_need_a_header_and_distinct_names(write, content, message):
    with pytest.raises(ValueError, match=message):
        read_households(write(content))
