import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import LoadSeries
from bandit_hpo.data.calendar import holiday_names, is_holiday, public_holidays
from bandit_hpo.forecast.examples import Record
from bandit_hpo.forecast.faults import FaultLimits
from bandit_hpo.forecast.task import Task
from bandit_hpo.forecast.timeline import Timeline

# Clock changes of both kinds, at night and at midnight, of half an hour, and a zone off the UTC hour.
CLOCK_CHANGES = [
    ("Europe/Paris", "2019-03-31"),
    ("Europe/Paris", "2019-10-27"),
    ("America/Sao_Paulo", "2018-11-04"),
    ("America/Sao_Paulo", "2018-02-17"),
    ("America/Havana", "2019-11-03"),
    ("Australia/Lord_Howe", "2019-10-06"),
    ("Asia/Kolkata", "2019-06-01"),
]


def timeline_around(date, tz, step="1h"):
    middle, margin = pd.Timestamp(date, tz="UTC"), pd.Timedelta(days=12)
    return Timeline(
        pd.date_range(middle - margin, middle + margin, freq=step), step=pd.Timedelta(step), tz=tz
    )


def examples_of(frame, timeline, rows, **options):
    task = Task(**{"tz": timeline.tz, "step": timeline.step, "country": "FR", "load_name": "load"} | options)
    return Record(LoadSeries(frame, task.tz, task.step, "load"), task).examples(rows)


def inputs_on(date, country=None):
    timeline = timeline_around(date, "Europe/Paris")
    frame = pd.DataFrame({"load": 1.0}, index=timeline.times)
    return examples_of(frame, timeline, np.flatnonzero(timeline.dates == date), country=country).inputs


@settings(max_examples=20)
@given(
    place=st.sampled_from(CLOCK_CHANGES),
    step=st.sampled_from(["5min", "30min", "1h"]),
    days_after=st.sampled_from([0, 1, 7]),
    gap_hours=st.integers(0, 60),
    issue_time=st.sampled_from([datetime.time(), datetime.time(9), datetime.time(17, 45)]),
    horizon=st.integers(1, 2),
)
def test_nothing_after_the_issue_time_reaches_the_inputs(
    place, step, days_after, gap_hours, issue_time, horizon
):
    tz, date = place
    timeline, rng = timeline_around(date, tz, step), np.random.default_rng(0)
    times, day = timeline.times, pd.Timestamp(date).date() + datetime.timedelta(days_after)
    issue_day = day - datetime.timedelta(horizon - (issue_time == datetime.time()))
    issue = datetime.datetime.combine(issue_day, issue_time, ZoneInfo(tz)).astimezone(datetime.UTC)
    rows = np.flatnonzero(times.tz_convert(tz).date == day)
    columns = ["load", "flow", "temperature", "price"]
    frame = pd.DataFrame(rng.normal(size=(len(times), 4)), index=times, columns=columns)
    unknown = times + timeline.step > issue
    # A gap that runs up to the issue time is where interpolation would leak.
    frame.loc[~unknown & (times >= issue - pd.Timedelta(hours=gap_hours)), ["load", "flow"]] = np.nan
    changed = frame.copy()
    changed.loc[unknown, ["load", "flow"]] += 100
    changed.iloc[rows[-1] + 1 :, 2:] += 100

    task = {"issue_time": issue_time, "horizon": horizon, "faults": FaultLimits(spike=1.5, repeats=2)}
    task |= {"known_ahead": ("price", "temperature"), "past_only": ("flow",)}
    before, after = (examples_of(table, timeline, rows, **task) for table in (frame, changed))
    furthest = before.leads == horizon - 1
    assert np.isfinite(before.inputs.to_numpy()).all()
    pd.testing.assert_frame_equal(before.inputs[furthest], after.inputs[furthest], check_exact=True)
    np.testing.assert_array_equal(before.anchor[furthest], after.anchor[furthest])
    np.testing.assert_array_equal(before.past[-1], after.past[-1])
    np.testing.assert_array_equal(before.ahead[-1], after.ahead[-1])
    assert (timeline.last_ended(rows, before.task.notices[-1]) == np.flatnonzero(~unknown)[-1]).all()


def test_at_nine_the_lags_are_the_latest_whole_day_and_the_same_weekday():
    timeline = timeline_around("2019-06-01", "UTC")
    hours = np.arange(len(timeline.times))
    level = hours**2 / 1e5
    frame = pd.DataFrame({"load": np.sinh(level), "temperature": hours}, index=timeline.times)
    row = 20 * 24 + 15
    last = row - 31
    example = examples_of(
        frame, timeline, np.array([row]), issue_time=datetime.time(9), known_ahead=("temperature",)
    )
    assert example.anchor == pytest.approx(level[last])
    for name, lag in {"change_1d_before": 48, "change_7d_before": 168}.items():
        assert example.inputs[name].item() == pytest.approx(level[row - lag] - level[last - lag])
    assert (example.past[0, -1, -1], example.ahead[0, example.positions[0], -1]) == (last, row)


@pytest.mark.parametrize(("tz", "date"), CLOCK_CHANGES)
@pytest.mark.parametrize("days", [1, 7])
def test_lags_follow_the_wall_clock(tz, date, days):
    timeline = timeline_around(date, tz, "30min")
    wall_clock = timeline.times.tz_convert(tz).tz_localize(None)
    wanted = wall_clock - pd.Timedelta(days=days)
    rows = np.flatnonzero(wanted.isin(wall_clock))
    assert (wall_clock[timeline.days_before(rows, days)] == wanted[rows]).all()


def test_a_gap_repeats_last_week_and_joins_on_to_the_last_reading():
    timeline = timeline_around("2019-06-01", "UTC")
    values = np.resize(np.random.default_rng(0).normal(size=168), len(timeline.times))
    values[390:] += 5
    with_gap = values.copy()
    with_gap[400:410] = np.nan
    np.testing.assert_allclose(timeline.fill_gaps(with_gap), values)


@pytest.mark.parametrize(
    ("date", "flags"),
    [
        ("2019-05-29", {"holiday_tomorrow"}),
        ("2019-05-30", {"holiday_0d_before", "weekday_holiday_0d_before"}),
        ("2019-05-31", {"bridge_day_0d_before", "holiday_1d_before", "weekday_holiday_1d_before"}),
        ("2019-07-14", {"holiday_0d_before"}),
        ("2019-07-21", {"holiday_7d_before"}),
        ("2019-12-24", {"holiday_tomorrow", "year_end_0d_before", "year_end_eve_0d_before"}),
    ],
)
def test_special_days_in_france(date, flags):
    special = inputs_on(date, "FR").filter(regex="holiday|bridge|year_end")
    assert set(special.columns[special.any()]) == flags


@pytest.mark.parametrize(
    ("date", "country", "weekday", "day_off"),
    [("2019-05-29", "FR", 2, 0), ("2019-05-30", "FR", 6, 1), ("2019-05-24", "IL", 4, 1)],
)
def test_holidays_and_weekends_are_days_off(date, country, weekday, day_off):
    inputs = inputs_on(date, country).iloc[0]
    assert (inputs[f"weekday_{weekday}"], inputs["day_off_0d_before"]) == (1, day_off)


def test_a_holiday_keeps_its_name_whatever_the_locale_and_when_it_is_moved(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "fr")
    public_holidays.cache_clear()
    dates = pd.DatetimeIndex(["2021-05-13", "2021-12-24", "2021-12-25"])
    assert holiday_names(dates, "FR").tolist() == ["Ascension Day", "", ""]
    assert holiday_names(dates, "US").tolist() == ["", "Christmas Day", ""]


def test_fortnights_share_each_day_between_neighbours_across_the_new_year():
    weights = inputs_on("2019-12-25").filter(like="fortnight").iloc[0]
    assert weights[weights > 0].to_dict() == pytest.approx(
        {"fortnight_25": 0.445, "fortnight_0": 0.555}, abs=1e-3
    )


def test_the_season_turns_once_a_year():
    quarter_year = inputs_on("2019-04-01").iloc[0]
    harmonics = quarter_year[["season_sin_1", "season_cos_1", "season_cos_2", "season_sin_3"]]
    np.testing.assert_allclose(harmonics, [1, 0, -1, -1], atol=0.01)


def test_a_subdivision_has_holidays_of_its_own():
    melbourne_cup = pd.DatetimeIndex(["2014-11-04"])
    assert [is_holiday(melbourne_cup, code)[0] for code in ("au-vic", "AU-NSW", None)] == [True, False, False]
