"""Which column is the load, the temperature and the meter."""

import pandas as pd
import pytest

from bandit_hpo.data import read_load


def frame_of(*names):
    """Column n holds n.5, so that a value shows which column was read."""
    times = pd.date_range("2024-01-13", periods=4, freq="h", tz="UTC", name="time")
    return pd.DataFrame({name: n + 0.5 for n, name in enumerate(names)}, index=times)


@pytest.mark.parametrize(
    "names",
    [
        ("Day-ahead Total Load Forecast [MW]", "Actual Total Load [MW]"),
        ("load_incl_pumping", "Load (MW)"),
        ("RRP", "TOTALDEMAND"),
        ("Prévision J-1", "Consommation brute"),
        ("reactive_power", "ActivePower"),
        ("voltage", "KWH/hh"),
        ("temperature", "y"),
        ("price", "value"),
        ("humidity", "Real-time load"),
    ],
)
def test_the_load_is_found_by_name(names):
    series = read_load(frame_of(*names))
    assert (series.load_name, series.frame["load"].iloc[0]) == (names[1], 1.5)


@pytest.mark.parametrize("names", [("north", "south"), ("load_a", "load_b"), ("forecast",), ("temperature",)])
def test_an_unclear_load_is_asked_for(refusal, names):
    assert f"pass load='{names[0]}'" in refusal(frame_of(*names), blames="data frame")
    assert read_load(frame_of(*names), load=names[-1].upper()).load_name == names[-1]


def test_an_empty_load_is_not_replaced_by_another_column(refusal):
    assert "'load' holds no numbers" in refusal(frame_of("load", "wind").assign(load=None))


def test_a_column_called_load_keeps_its_values_when_another_is_chosen():
    frame = read_load(frame_of("load", "net"), load="net").frame
    assert frame.iloc[0].to_dict() == {"load": 1.5, "load (file)": 0.5}


@pytest.mark.parametrize("name", ["temperature_2m (°C)", "Dry_Bulb", "T2M", "Lufttemperatur", "air [°F]"])
def test_the_temperature_is_found_by_name(name):
    assert read_load(frame_of("load", "dew point temp", name)).frame["temperature"].iloc[0] == 2.5


def test_two_temperatures_need_a_choice(refusal):
    cities = frame_of("load", "temp_paris", "temp_lyon")
    assert "temperature='temp_paris'" in refusal(cities)
    assert read_load(cities, temperature="temp_lyon").frame["temperature"].iloc[0] == 2.5


@pytest.mark.parametrize("order", ["by meter", "by time"])
@pytest.mark.parametrize(("column", "meters"), [("who", ["A", "B"]), ("id", ["007", "008"]), ("nr", [7, 8])])
def test_long_table(write, simulated, assert_reads, refusal, order, column, meters):
    load = simulated("2024-10-26", 3)
    rows = [(t, meter, k * value) for k, meter in enumerate(meters, start=1) for t, value in load.items()]
    rows = sorted(rows) if order == "by time" else rows
    path = write([f"time,{column},kWh", *(f"{t:%F %R},{meter},{value}" for t, meter, value in rows)])
    assert f"pass meter='{meters[0]}'" in refusal(path, tz="Europe/Paris")
    assert "but not 'Z'" in refusal(path, tz="Europe/Paris", meter="Z")
    assert list(assert_reads(path, 2 * load, tz="Europe/Paris", meter=meters[1]).frame) == ["load"]


def test_meters_that_follow_one_another_are_not_joined(refusal):
    assert "2 meters" in refusal(frame_of("load").assign(meter=["A", "A", "B", "B"]))


def test_meter_of_a_wide_or_single_table(refusal):
    assert read_load(frame_of("A", "B"), meter="B").load_name == "B"
    assert len(read_load(frame_of("load").assign(site="A"), meter="a").frame) == 4
    assert "meter='C'" in refusal(frame_of("load"), meter="C")


@pytest.mark.parametrize("option", [{"label": "middle"}, {"decimal": ";"}, {"dayfirst": "yes"}, {"tz": ""}])
def test_bad_options(refusal, option):
    ((name, value),) = option.items()
    message = refusal(frame_of("load"), **option)
    assert f"{name}=" in message
    assert repr(value) in message
