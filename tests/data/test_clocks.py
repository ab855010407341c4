"""Time zones, clock changes, and which end of its interval a stamp marks."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import read_load

PARIS, CHICAGO = "Europe/Paris", "America/Chicago"
SPRING, AUTUMN = "2024-03-30", "2024-10-26"  # the eve of each change in Europe
HOUR = pd.Timedelta("1h")

# The eve of a change. Santiago changes at midnight, and Dublin's summer time is its standard time.
CHANGES = [
    (PARIS, SPRING), (PARIS, AUTUMN), ("Europe/Dublin", SPRING), ("Europe/Dublin", AUTUMN),
    (CHICAGO, "2024-03-09"), (CHICAGO, "2024-11-02"), ("Australia/Adelaide", "2024-04-06"),
    ("America/Santiago", "2024-09-07"), ("America/Santiago", "2024-04-05"),
]  # fmt: skip


def table(stamps, load, header="time"):
    return [f"{header},load", *(f"{stamp},{value}" for stamp, value in zip(stamps, load, strict=True))]


def wall(load):
    return load.index.tz_localize(None)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    change=st.sampled_from(CHANGES),
    step=st.sampled_from(["10min", "15min", "30min", "1h"]),
    labels=st.sampled_from(["start", "end by the old clock", "end by the new clock"]),
    order=st.sampled_from(["forward", "backward", "days backward", "shuffled"]),
    absent=st.sets(st.integers(1, 15), max_size=4),
)
def test_local_stamps_return_to_their_instants(
    write, simulated, assert_reads, change, step, labels, order, absent
):
    tz, eve = change
    load = simulated(eve, 3, tz, step)
    load = load.drop(load.index[sorted(absent)])
    stamps = {
        "start": wall(load),
        "end by the old clock": wall(load) + pd.Timedelta(step),
        "end by the new clock": (load.index + pd.Timedelta(step)).tz_localize(None),
    }[labels]
    rows = {
        "forward": np.arange(len(load)),
        "backward": np.arange(len(load))[::-1],
        "days backward": np.argsort(-wall(load).day_of_year, kind="stable"),
        "shuffled": np.random.default_rng(0).permutation(len(load)),
    }[order]
    path = write(table(stamps[rows], load.iloc[rows]))
    assert_reads(path, load, tz=tz, label=None if labels == "start" else "end")


@pytest.mark.parametrize(("tz", "eve"), CHANGES)
@pytest.mark.parametrize("step", ["15min", "30min", "1h"])
def test_periods_counted_from_midnight(write, simulated, assert_reads, tz, eve, step):
    load = simulated(eve, 3, tz, step)
    periods = load.groupby(load.index.date).cumcount() + 1
    stamps = [f"{t:%F},{period}" for t, period in periods.items()]
    assert_reads(write(table(stamps, load, "date,period")), load, tz=tz)


@pytest.mark.parametrize("eve", ["2024-03-09", "2024-11-02"])
@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("date,hour", "{t:%F},{hour}"),
        ("date,hour", "{t:%F},{t.hour}"),
        ("date,HE", "{t:%F},{hour}{dst}"),
        ("Hour Ending", "{t:%F} {hour:02}:00{dst}"),
        ("time", "{t:%F} {hour:02}:00{dst}"),
        ("time", "{end:%F %R}"),  # only the change itself shows that these are ends
        ("time", "{t:%F %R %Z}"),
        ("time,Time Zone", "{t:%F %R,%Z}"),
    ],
)
def test_hours_by_the_clock(write, simulated, assert_reads, eve, header, form):
    load = simulated(eve, 3, CHICAGO)
    stamps = [
        form.format(t=t, hour=t.hour + 1, end=t.tz_localize(None) + HOUR, dst=" DST" * t.fold)
        for t in load.index
    ]
    assert_reads(write(table(stamps, load, header)), load, tz=CHICAGO)


def test_the_marked_hour_is_the_repeat_whatever_the_order(write, simulated, assert_reads):
    load = simulated("2024-11-02", 3, CHICAGO)
    load.iloc[[25, 26]] = load.iloc[[26, 25]].to_numpy()  # against the trend
    shuffled = load.sample(frac=1, random_state=0)
    stamps = [f"{t:%F} {t.hour + 1}:00{' DST' * t.fold}" for t in shuffled.index]
    assert_reads(write(table(stamps, shuffled)), load, tz=CHICAGO)


def test_a_repeated_hour_given_once_leaves_a_gap(write, simulated, assert_reads):
    load = simulated(AUTUMN, 3, step="30min")
    load = load[~wall(load).duplicated(keep="last")]
    series = assert_reads(write(table(wall(load), load)), load, tz=PARIS)
    assert series.frame["load"].isna().sum() == 2


@pytest.mark.parametrize("last", ["2024-10-27 00:30Z", "2024-10-27 01:15Z"])
def test_a_file_that_stops_inside_the_repeated_hour(write, simulated, assert_reads, last):
    load = simulated(AUTUMN, 3, step="15min")[: pd.Timestamp(last)]
    assert_reads(write(table(wall(load), load)), load, tz=PARIS)


def test_a_file_pasted_twice(write, simulated, assert_reads):
    load = simulated(AUTUMN, 3, step="30min")
    assert_reads(write(2 * table(wall(load), load)), load, tz=PARIS)


@pytest.mark.parametrize("filler", [lambda load: 0, lambda load: "", lambda load: load["2024-03-31 03:00"]])
def test_padding_in_the_skipped_hour_is_dropped(write, simulated, assert_reads, filler):
    load = simulated(SPRING, 3)
    lines = table(wall(load), load)
    lines.insert(27, f"2024-03-31 02:00:00,{filler(load)}")
    assert_reads(write(lines), load, tz=PARIS)


@pytest.mark.parametrize("clock", ["Etc/GMT-1", "UTC"])
def test_a_clock_that_never_changes_is_asked_about(write, simulated, assert_reads, refusal, clock):
    load = simulated(SPRING, 3, clock)
    path = write(table(wall(load), load))
    message = refusal(path, tz=PARIS)
    assert "line 28 has a reading at 2024-03-31 02:00" in message
    assert f"clock='{clock}'" in message
    assert assert_reads(path, load, tz=PARIS, clock=clock).tz == PARIS
    assert read_load(path, tz=PARIS, clock=PARIS).frame["load"].count() == len(load) - 1


def test_a_british_clock_that_never_changes_is_gmt(write, simulated, assert_reads, refusal):
    load = simulated(SPRING, 3, "UTC")
    load.iloc[25] += 100
    assert_reads(write(table(wall(load), load)), load, tz="Europe/London")
    load.iloc[25] = load.iloc[[24, 26]].mean()  # this could be padding
    assert "clock=" in refusal(write(table(wall(load), load)), tz="Europe/London")


def test_stamps_that_end_at_midnight_are_asked_about(write, simulated, assert_reads, refusal):
    load = simulated("2024-01-13", 2, step="30min")
    path = write(table(wall(load) + HOUR / 2, load))
    assert "label='end'" in refusal(path, tz=PARIS)
    assert_reads(path, load, tz=PARIS, label="end")
    assert_reads(path, load.shift(freq="30min"), tz=PARIS, label="start")


def test_a_zone_is_never_guessed(write, simulated, assert_reads, refusal):
    load = simulated(AUTUMN, 3)
    path = write(table(wall(load), load))
    assert "(line 2) has no UTC offset" in refusal(path)
    assert "tz='Europe/Paris'" in refusal(path, tz="paris")
    assert "(line 28) and" in refusal(path, tz="UTC")
    assert assert_reads(path, load, tz="europe/paris").tz == PARIS


def test_offsets_need_no_zone(write, simulated, assert_reads):
    load = simulated(AUTUMN, 3)
    assert assert_reads(write(table(load.index, load)), load).tz is None
    assert_reads(write(table(load.index + HOUR, load)), load, tz=CHICAGO, label="end")


@pytest.mark.parametrize(
    ("titles", "header", "clock"),
    [
        ([], "Time (GMT+10)", "Etc/GMT-10"),
        ([], "Time (CET/CEST)", PARIS),
        (["All times are in UTC"], "time", "UTC"),
        (["utc_offset_seconds,timezone,abbreviation", "7200,Europe/Paris,GMT+2", ""], "time", "Etc/GMT-2"),
        (["Time zone: (UTC+00:00) Lisbon"], "time", "Europe/Lisbon"),
        (["Export time,2024-08-01 09:41,UTC"], "time", "Europe/Lisbon"),
    ],
)
def test_a_clock_that_the_file_states(write, simulated, assert_reads, titles, header, clock):
    load = simulated("2024-07-01", 1, clock)
    path = write(titles + table(wall(load), load, header))
    assert_reads(path, load, tz="Europe/Lisbon")
    assert_reads(path, load.tz_localize(None).tz_localize(CHICAGO), tz="Europe/Lisbon", clock=CHICAGO)


def test_hours_written_as_ranges(write, simulated, assert_reads):
    load = simulated(AUTUMN, 3)
    stamps = [f"{t:%F},{t:%H} - {(t.hour + 1) % 24:02}" for t in load.index]
    assert_reads(write(table(stamps, load, "date,hours")), load, tz=PARIS)


def test_an_abbreviation_of_another_zone(write, simulated, refusal):
    load = simulated("2024-01-13", 1)
    assert "marked 'CET'" in refusal(write(table(load.index.strftime("%F %R %Z"), load)), tz=CHICAGO)


def test_fifty_periods_on_an_ordinary_day(write, simulated, refusal):
    load = simulated(AUTUMN, 3, "Europe/London", "30min")
    stamps = [f"{t:%F},{n + 1}" for t, n in load.groupby(load.index.date).cumcount().items()]
    assert "beyond the end of 2024-10-27" in refusal(write(table(stamps, load, "date,period")), tz="UTC")
