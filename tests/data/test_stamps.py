"""The ways of writing a date and a time."""

import pandas as pd
import pytest

from bandit_hpo.data import read_load

TZ = "Europe/Paris"
HALF_HOUR = pd.Timedelta("30min")

SPELLINGS = {
    "time": [
        "{t:%Y-%m-%dT%H:%M:%S.000}",
        "{t:%Y/%m/%d %H:%M}",
        "{t:%d/%m/%Y %H:%M}",
        "{t:%y-%m-%d %H:%M}",
        "{t:%d.%m.%y %H.%M}",
        "{t:%d/%m/%Y %Hh%M}",
        "{t.month}/{t.day}/{t.year} {t.hour}:{t:%M}",
        "{t:%m/%d/%Y %I:%M:%S %p}",
        "{t:%d-%b-%y %H:%M}",
        "{t:%a, %d %b %Y %H:%M:%S %z}",
        "{t:%B} {t.day}, {t.year} {t:%I:%M%p}",
        "{t.day} JUILLET {t:%Y %H:%M}",
        "{t.day}. juli {t:%Y %H:%M}",
        "{t:%Y%m%d%H%M}",
        "{t:%Y%m%dT%H%M%S%z}",
        "{t:%Y-%m-%d %H:%M %Z}",
        "{t:%Y-%m-%d %H:%M} UTC+2",
        "{utc:%Y-%m-%dT%H:%MZ}",
        "{unix}",
        "{unix}000",
        "{serial}",
        "{t:%d.%m.%Y %H:%M} - {end:%d.%m.%Y %H:%M}",
        "{t:%d.%m.%Y %H:%M}-{end:%H:%M}",
        "{t:%Y-%m-%dT%H:%M%z}/{end:%Y-%m-%dT%H:%M%z}",
    ],
    "Time (UTC)": ["{utc:%Y-%m-%d %H:%M}"],
    "Time (GMT/BST)": ["{t:%Y-%m-%d %H:%M}"],
    "interval_end": ["{end:%Y-%m-%d %H:%M}"],
    "End;Start": ["{end:%F %R};{t:%F %R}"],
    "local;utc_time": ["{t:%F %R};{utc:%F %R}"],
    "one;other": ["{t:%FT%R%z};{utc:%FT%RZ}"],
    "exported;time": ["2025-01-01 09:41;{t:%F %R}"],
    "date;time": [
        "{t:%d/%m/%Y};{t.hour}:{t:%M}",
        "{t:%F} 00:00:00;{t:%I:%M %p}",
        "{t:%F};{t:%H:%M} - {end:%H:%M}",
        "{t:%F};{t:%H:%M}-{end:%H:%M}",
        "{t:%Y%m%d};{t:%H%M}",
        "{t:%F};{t:%H.%M}",
        "{first_of_day};{t:%R}",
        "{serial_day};{t:%R}",
    ],
    "Date;From;To": ["{t:%F};{t:%R};{end:%R}"],
    "Settlement Date;Settlement Period": ["{t:%F};{period}", "{t:%F};{period}.0"],
    "Year;Month;Day;Hour;Minute": ["{t.year};{t.month};{t.day};{t.hour};{t.minute}"],
}


@pytest.mark.parametrize(("header", "form"), [(h, form) for h, forms in SPELLINGS.items() for form in forms])
def test_spelling_changes_nothing(write, simulated, assert_reads, header, form):
    load = simulated("2024-07-12", 2, step="30min")
    lines = [
        form.format(
            t=t,
            end=t + HALF_HOUR,
            utc=t.tz_convert("UTC"),
            unix=int(t.timestamp()),
            serial=(t.tz_localize(None) - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"),
            serial_day=(t.tz_localize(None) - pd.Timestamp("1899-12-30")).days,
            period=(t - t.normalize()) // HALF_HOUR + 1,
            first_of_day=t.date() if t == t.normalize() else "",
        )
        + f";{value}"
        for t, value in load.items()
    ]
    assert_reads(write([f"{header};load", *lines]), load, tz=TZ)


def stamped(load, form):
    return ["time,load", *(f"{t.strftime(form)},{value}" for t, value in load.items())]


@pytest.mark.parametrize(("form", "dayfirst"), [("%d/%m/%Y %H:%M", True), ("%m-%d-%y %H:%M", False)])
def test_day_and_month_are_never_guessed(write, simulated, assert_reads, refusal, form, dayfirst):
    load = simulated("2024-02-01", 3)
    path = write(stamped(load, form))
    assert "line 2, could have the day or the month first; pass dayfirst=True" in refusal(path, tz=TZ)
    assert_reads(path, load, tz=TZ, dayfirst=dayfirst)


def test_dotted_dates_have_the_day_first(write, simulated, assert_reads):
    load = simulated("2024-02-01", 3)
    assert_reads(write(stamped(load, "%d.%m.%Y %H:%M")), load, tz=TZ)


def test_contradictory_dates(write, refusal):
    path = write(["time,load", "13/01/2024 23:00,1", "01/14/2024 00:00,2"])
    assert "line 3, has the month first" in refusal(path, tz=TZ)
    assert "line 2, does not fit dayfirst=False" in refusal(path, tz=TZ, dayfirst=False)


@pytest.mark.parametrize("line", [2, 10, 25])
@pytest.mark.parametrize("stamp", ["2024-02-30 08:00", "2024-01-13 25:00", "2024-01-13 8:6", "2024-01"])
def test_a_reading_with_a_bad_stamp_is_not_skipped(write, simulated, refusal, line, stamp):
    lines = stamped(simulated("2024-01-13", 1), "%F %R")
    lines[line - 1] = f"{stamp},5"
    assert f"'{stamp}' in column 'time', line {line}," in refusal(write(lines), tz=TZ)


def test_two_clocks_need_a_choice(write, refusal):
    path = write(
        ["read,sent,load", "2024-01-13 05:00,2024-01-13 07:00,1", "2024-01-13 06:00,2024-01-13 08:00,2"]
    )
    assert "'read', 'sent'; pass time='read'" in refusal(path, tz="UTC")
    assert read_load(path, tz="UTC", time="SENT").frame.index[0].hour == 7
    assert "choose from 'read', 'sent', 'load'" in refusal(path, time="when")


def test_an_unfamiliar_hour_column_can_be_named(write, simulated, assert_reads, refusal):
    load = simulated("2024-01-13", 2)
    path = write(["dag,uurvak,load", *(f"{t:%F},{t.hour + 1},{value}" for t, value in load.items())])
    assert "time=" in refusal(path, tz=TZ)
    assert_reads(path, load, tz=TZ, time="uurvak")
    assert_reads(path, load, tz=TZ, time=("dag", "uurvak"))


def test_offsets_on_only_some_rows(write, refusal):
    path = write(["time,load", "2024-01-13 00:00Z,1", "2024-01-13 01:00,2"])
    assert "(line 3) has no UTC offset" in refusal(path, tz=TZ)
