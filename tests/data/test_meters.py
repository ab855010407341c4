import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import read_load, read_meters

PARIS = "Europe/Paris"


def simulate(first_day="2024-10-26", days=3, names=("north", "south", "0042"), step="30min"):
    end = pd.Timestamp(first_day) + pd.Timedelta(days=days)
    index = pd.date_range(first_day, end, freq=step, tz=PARIS, inclusive="left", name="time")
    readings = np.random.default_rng(0).integers(-50, 900, (len(index), len(names))) / 100
    return pd.DataFrame(readings, index, list(names))


def wide(frame):
    return frame.tz_localize(None).to_csv()


def long(frame, by_time=False):
    rows = frame.reset_index().melt("time", var_name="meter", value_name="kWh").dropna()
    rows = rows.sort_values("time", kind="stable") if by_time else rows
    return rows.assign(time=rows["time"].dt.tz_localize(None))


def assert_gives(source, expected, **options):
    found = read_meters(source, tz=PARIS, **options)
    assert list(found.index) == list(expected.index)
    assert sorted(found.columns) == sorted(expected.columns)
    np.testing.assert_array_equal(found[expected.columns], expected)
    return found


@pytest.mark.parametrize("day", ["2024-03-30", "2024-10-26"])
@pytest.mark.parametrize("order", [1, -1])
def test_wide_and_long_agree_through_a_clock_change(write, day, order):
    meters = simulate(day)
    path = write(wide(meters[::order]))
    found = assert_gives(path, meters)
    pd.testing.assert_index_equal(found.index, read_load(path, tz=PARIS, load="north").frame.index)
    for by_time in (False, True):
        found = assert_gives(write(long(meters, by_time)[::order].to_csv(index=False)), meters)
        assert found.attrs["unit"] == "kWh"


@settings(max_examples=15)
@given(st.sets(st.tuples(st.integers(1, 143), st.integers(0, 2)), max_size=40), st.booleans())
def test_absent_rows_are_gaps(gaps, by_time):
    meters = simulate("2024-06-01", 4)
    for cell in gaps:
        meters.iloc[cell] = np.nan
    assert_gives(long(meters, by_time), meters)


@pytest.mark.parametrize("stamp", ["00:00", "00:30", "01:00", "01:30"])
def test_a_gap_in_the_repeated_hour_stays_in_its_pass(stamp):
    meters = simulate()
    meters.loc[pd.Timestamp(f"2024-10-27 {stamp}Z"), "north"] = np.nan
    assert_gives(long(meters), meters)


def test_a_meter_that_joins_after_spring_keeps_the_others_clock():
    meters = simulate("2024-03-30", 4).tz_convert("UTC")
    meters.loc["2024-04-01":, "north"], meters.loc[:"2024-04-01", "south"] = np.nan, np.nan
    found = read_meters(long(meters), tz="Europe/London")
    np.testing.assert_array_equal(found[meters.columns], meters)


def test_columns_that_are_not_meters_are_left_out_and_named(write):
    meters = simulate(
        "2024-06-01", names=("Day nursery", "Solar farm", "Total Energies", "T", "Unit C", "HR", "silent")
    )
    meters["silent"] = np.nan
    extras = {"Total (kWh)": 1.5, "Temperature °C": 12.5, "Price (EUR/kWh)": 0.25, "tariff": "Low"}
    extras |= {"Site": 7, "Settlement Period": np.arange(len(meters)) % 48 + 1}
    table = meters.assign(feeder=meters.sum(axis=1), **extras).tz_localize(None).reset_index()
    notes = " ".join(assert_gives(write(table.to_csv()), meters).attrs["notes"])
    assert all(repr(name) in notes for name in ["feeder", *extras])
    assert_gives(write(wide(meters)), meters.drop(columns="T"), ignore="t")


def test_whole_numbers_under_meter_names_are_readings(write):
    rows = [f"2024-06-01 0{hour}:00,{1 + hour // 2},2,{3 + hour // 2}" for hour in range(4)]
    found = read_meters(write(["time,meter 1,meter 2,meter 3", *rows]), tz="UTC")
    assert found.to_dict("list") == {"meter 1": [1, 1, 2, 2], "meter 2": [2] * 4, "meter 3": [3, 3, 4, 4]}


def test_numbers_can_name_the_meters(write):
    meters = simulate(names=("1200023305967", "0012", "7"))
    assert_gives(write(wide(meters)), meters)
    assert_gives(write(long(meters).rename(columns={"meter": "who"}).to_csv(index=False)), meters)


def test_one_name_encoded_in_two_ways_is_one_meter():
    meters = simulate("2024-06-01", names=("Café 1", "b"))
    rows = long(meters)
    rows.loc[:5, "meter"] = "Cafe\u0301\u00a01"
    assert_gives(rows, meters)


def test_files_divide_the_meters_or_the_time(write):
    meters = simulate("2024-06-01")
    assert_gives([write(wide(meters[:100])), write(long(meters[96:]).to_csv(index=False))], meters)
    each = [write(wide(meters[name].rename("Energy (kWh)")), f"{name}.csv") for name in meters]
    assert assert_gives(each, meters).attrs["unit"] == "kWh"


def test_loggers_can_drift_by_seconds():
    meters = simulate("2024-06-01")
    rows = long(meters)
    rows["time"] += pd.to_timedelta(np.random.default_rng(0).integers(-20, 20, len(rows)), "s")
    assert_gives(rows, meters)


def test_faults_are_named(write):
    meters = simulate("2024-06-01")
    rows, hourly = long(meters), meters.assign(south=meters["south"][::2])
    faults = {
        "two values of south": pd.concat([rows, rows[150:151].assign(kWh=99.5)]),
        "two values of north.*remove one": [meters, meters + 1],
        "'south' is read every 60 min": long(hourly),
        "steps of 60 min": [meters[["north"]], meters[["south"]][::2]],
        "different units": meters.set_axis(["a (kW)", "b (MW)", "c (kW)"], axis=1),
        "row 3 has a reading but nothing in 'meter'": rows.assign(meter=rows["meter"].mask(rows.index == 2)),
        "'1.2x' in column 'south', line 2": write(
            wide(meters).replace(f",{meters.iloc[0, 1]},", ",1.2x,", 1)
        ),
        "no readings": meters * np.nan,
    }
    for message, source in faults.items():
        with pytest.raises(ValueError, match=message):
            read_meters(source, tz=PARIS)


def test_a_wide_file_that_is_parsed_in_several_chunks_keeps_every_reading(tmp_path):
    times = pd.date_range("2024-01-01", periods=2500, freq="h", tz="UTC", name="time")
    readings = pd.DataFrame(np.random.default_rng(0).random((2500, 300)).round(3), times).add_prefix("home ")
    readings.mask(readings < 0.01).to_csv(tmp_path / "meters.csv")
    np.testing.assert_array_equal(read_meters(tmp_path / "meters.csv"), readings.mask(readings < 0.01))


def test_londons_households(real_data):
    path = real_data / "london/households_dtou_2013.csv.gz"
    found, expected = read_meters(path, tz="Europe/London"), pd.read_csv(path, index_col=0)
    assert (found.index[0], list(found)) == (pd.Timestamp("2013-01-01 00:00Z"), list(expected))
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_a_publishers_long_file_of_one_meter(real_data):
    path = real_data / "exports/UKPN-LCL-smartmeter-sample.csv"
    found = read_meters(path, tz="Europe/London")
    assert (list(found), found.attrs["unit"]) == (["MAC003718"], "kWh")
    np.testing.assert_array_equal(found["MAC003718"], read_load(path, tz="Europe/London").frame["load"])
