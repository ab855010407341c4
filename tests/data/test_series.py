"""The grid, several files, and weather from a second file."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import read_load


def at(*minutes):
    """A load of 1, 2, 3... at these minutes after a midnight."""
    times = pd.Timestamp("2024-01-13", tz="UTC") + pd.to_timedelta(minutes, unit="min")
    return pd.Series(np.arange(1.0, len(minutes) + 1), index=times, name="load")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    step=st.sampled_from([1, 5, 15, 30, 60]),
    absent=st.sets(st.integers(1, 38), max_size=8),
    repeated=st.lists(st.integers(0, 30), max_size=3),
    seed=st.integers(0, 99),
)
def test_rows_in_any_order_give_the_same_grid(step, absent, repeated, seed):
    whole = at(*range(0, 40 * step, step))
    present = whole.drop(whole.index[sorted(absent)])
    series = read_load(pd.concat([present, present.iloc[repeated]]).sample(frac=1, random_state=seed))
    assert series.step == series.frame.index.freq == pd.Timedelta(minutes=step)
    assert (series.frame.index.name, str(series.frame.index.tz)) == ("time", "UTC")
    assert list(series.frame.index) == list(whole.index)
    np.testing.assert_array_equal(series.frame["load"], present.reindex(whole.index))


def test_spikes_zeros_and_stuck_readings_are_kept():
    values = [5, 5, 5, 5, 1e9, 0, -3]
    assert list(read_load(at(*range(7)) * 0 + values).frame["load"]) == values


def test_wandering_stamps_are_moved_and_a_stray_is_dropped():
    series = read_load(at(0, 15.1, 30, 44.9, 60, 67, 75, 90))
    assert list(series.frame["load"]) == [1, 2, 3, 4, 5, 7, 8]
    assert "Dropped 1 reading between steps, from row 6." in series.notes


@pytest.mark.parametrize(
    ("minutes", "cause"),
    [
        ((0, 0.5, 1, 1.5), "less than a minute apart"),
        ((0, 120, 240), "120 min apart"),
        ((0, 60, 60, 120), "2 (row 2) and 3 (row 3)"),
        ((*range(0, 3000, 60), *range(3000, 6000, 15)), "15 min, but 60 min from row 1"),
        ((*range(0, 6000, 60), *range(6000, 6600, 15)), "from row 102, fall between the steps"),
        ((0, 1, 2, 100_000_000), "(row 4) is 69,444 days from"),
        ((0, 1, 2, *range(400_000, 21_000_000, 400_000), *range(3, 99)), "more than 20,000,000 intervals"),
    ],
)
def test_series_that_fit_no_grid(refusal, minutes, cause):
    assert cause in refusal(at(*minutes))


def test_files_join_whatever_their_order_and_style(write, simulated, assert_reads):
    load = simulated("2023-12-30", 4)
    old = write(
        ["Datum;Netzlast", *(f"{t:%d.%m.%Y %R};{str(v).replace('.', ',')}" for t, v in load[:50].items())]
    )
    new = write(load[45:].rename("Netzlast").to_csv(), "2024.csv")
    series = assert_reads([new, old], load, tz="Europe/Paris")
    assert "Dropped 5 rows that repeat another." in series.notes


def test_files_that_disagree(write, refusal):
    one, other = write(at(0, 60).to_csv(), "one.csv"), write(at(60, 120).to_csv(), "other.csv")
    assert f"2 (line 3 of {one}) and 1 (line 2 of {other})" in refusal([one, other])
    assert "different units" in refusal([at(0, 60).rename("load_kw"), at(120, 180).rename("load_mw")])
    assert "give a path" in refusal([])


def test_coarser_weather_is_interpolated(write):
    weather = write(["date;T (°C);wind", "13.01.2024 01:00;0,0;4", "13.01.2024 04:00;6,0;1"], "weather.csv")
    series = read_load(at(*range(0, 420, 60)), tz="Europe/Paris", weather=weather)
    np.testing.assert_array_equal(series.frame["temperature"], [0, 2, 4, 6, 6, 6, np.nan])
    assert list(series.frame["wind"][:4]) == [4, 3, 2, 1]
    assert "Filled the temperature of 4 intervals from readings 180 min apart." in series.notes


def test_finer_weather_is_read_at_each_start_and_replaces_the_files_own():
    load = at(0, 60, 120).to_frame().assign(temperature=-5.0)
    frame = read_load(load, weather=at(*range(0, 180, 10)).rename("temp")).frame
    assert list(frame["temperature"]) == [1, 7, 13]


def test_a_long_gap_in_the_weather_stays_a_gap():
    frame = read_load(at(*range(0, 780, 60)), weather=at(0, 60, 120, 720).rename("temp")).frame
    np.testing.assert_array_equal(frame["temperature"], [1, 2, 3, *[np.nan] * 9, 4])


def test_daily_weather_holds_for_its_local_day(write, simulated):
    load = simulated("2024-10-26", 3)
    weather = write(["date,temperature", "2024-10-26,26", "2024-10-27,27", "2024-10-28,28"])
    frame = read_load(load, tz="Europe/Paris", weather=weather).frame
    assert list(frame["temperature"]) == list(load.index.day)


def test_options_for_the_load_do_not_break_the_weather(write):
    load = write(["time;load", "01/02/2024 01:00;1.200", "01/02/2024 02:00;1.300"])
    weather = write(["time,temp", "2024-02-01 00:00,0.5", "2024-02-01 01:00,1.5"])
    frame = read_load(load, tz="UTC", weather=weather, dayfirst=True, decimal=",", label="end").frame
    np.testing.assert_array_equal(frame, [[1200, 0.5], [1300, 1.5]])


def test_faulty_weather_is_blamed(write, refusal):
    late = write(at(9000, 9060).rename("temp").to_csv())
    assert "weather for the same days" in refusal(at(0, 60), weather=late, blames=late)
    unnamed = write(at(0, 60).rename("TT").to_csv())
    assert "temperature='TT'" in refusal(at(0, 60), weather=unnamed, blames=unnamed)
    assert list(read_load(at(0, 60), weather=unnamed, temperature="TT").frame["temperature"]) == [1, 2]
