from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.dsm import TariffProgramme, allowed_mixes

WAVE = 0.01 * np.sin(np.arange(48) * 2 * np.pi / 48)


def with_columns(log, **columns):
    return replace(log, frame=log.frame.assign(**columns))


def test_a_target_within_reach_is_truly_met(simulator, log, wanted):
    plan = TariffProgramme(log).plan(wanted(shift=WAVE))
    truth = simulator.baseline.loc["2013-02-12"] + plan.shares["all"].to_numpy() @ simulator.effects
    assert (truth - plan.frame["target"]).abs().mean() < 0.002
    assert (plan.frame["expected"] - plan.frame["target"]).abs().max() < 0.001
    assert plan.frame["lower"].lt(truth).all()
    assert plan.frame["upper"].gt(truth).all()
    assert plan.summary()["slots_out_of_reach"] <= 2


def test_a_public_holiday_is_planned_as_a_sunday(simulator, wanted, tmp_path):
    log, easter_monday = simulator.log(89, seed=0), wanted("2013-04-01")
    TariffProgramme(log, country="gb-eng").save(tmp_path / "programme.json")
    holiday, monday = (
        programme.plan(easter_monday).frame["baseline"].between_time("11:00", "14:00").mean()
        for programme in (TariffProgramme.load(tmp_path / "programme.json"), TariffProgramme(log))
    )
    # Simulated households use about 11% more around noon on a day off.
    assert holiday / monday == pytest.approx(1.1, abs=0.025)
    with pytest.raises(ValueError, match="country='Narnia' is not known"):
        TariffProgramme(log, country="Narnia")


def test_a_target_out_of_reach_gets_the_nearest_plan_and_its_shortfall(log, wanted):
    plan = TariffProgramme(log).plan(wanted(shift=-0.05))
    assert (plan.shares["all"]["high"] == 1).all()
    np.testing.assert_allclose(plan.frame["expected"], plan.frame["lowest"])
    np.testing.assert_allclose(plan.frame["shortfall"], plan.frame["target"] - plan.frame["expected"])
    assert plan.frame["shortfall"].mean() == pytest.approx(-0.05 + 0.0146, abs=0.002)


@pytest.mark.parametrize(("day", "n_slots"), [("2013-03-31", 46), ("2013-04-01", 48), ("2013-10-27", 50)])
def test_a_day_has_the_slots_of_its_clock(log, wanted, day, n_slots):
    programme = TariffProgramme(log)
    plan = programme.plan(wanted(day))
    assert len(plan.frame) == n_slots
    assert plan.frame.index.equals(programme.slots(day))
    assert np.isfinite(plan.table()).all(axis=None)


def test_high_goes_to_the_hours_that_need_it_most_among_the_allowed_mixes(log, wanted):
    mixes, shift = [[0, 1, 0], [0, 0.75, 0.25], [0, 0.25, 0.75]], np.full(48, -0.005)
    shift[34:39] = -0.03
    plan = TariffProgramme(log, mixes=mixes, max_high_hours=2.75).plan(wanted(shift=shift))
    assert plan.shares["all"].to_numpy().tolist() == [mixes[0]] * 34 + [mixes[2]] * 5 + [mixes[0]] * 9


def test_a_rebound_is_measured_and_planned_for(simulator, wanted):
    def rebound(high):  # 0.006 more in each slot of the hour after High
        return 0.006 * (high.shift(1, fill_value=0) + high.shift(2, fill_value=0)) / 2

    log = replace(simulator, covariance=simulator.covariance / 25).log(42, seed=1)
    log = with_columns(log, demand=log.frame["demand"] + rebound(log.frame["high"]))
    joint, blind = TariffProgramme(log), TariffProgramme(log, rebound=False)
    measured = joint.effects().loc[("all", "high"), "effect"]
    np.testing.assert_allclose(
        measured[["during", "hour before", "hour after"]], [-0.0146, 0, 0.006], atol=1e-3
    )

    def miss(programme):
        shift = np.where((np.arange(48) >= 34) & (np.arange(48) < 38), -0.01, 0)
        shares = programme.plan(wanted(shift=shift)).shares["all"]
        return ((shares.to_numpy() @ simulator.effects + rebound(shares["high"]) - shift) ** 2).sum()

    assert miss(joint) < miss(blind) / 2


def test_a_tariff_that_adds_variance_is_used_less_and_the_plan_says_so(simulator, wanted):
    log = replace(simulator, covariance=np.diag([0.02, 0.003, 0.003]) ** 2).log(42, seed=0)
    careful, bold = (TariffProgramme(log).plan(wanted(shift=0.01), variance_weight=w) for w in (1, 0))
    assert careful.shares["all"]["low"].mean() < 0.6 * bold.shares["all"]["low"].mean()
    assert [any("variance_weight=0" in note for note in plan.notes) for plan in (careful, bold)] == [
        True,
        False,
    ]


def test_old_effects_fade(simulator):
    log = simulator.log(120, seed=0)
    doubled = log.frame["demand"] + 0.0131 * log.frame["low"] * (np.arange(len(log.frame)) > 90 * 48)
    low = [
        TariffProgramme(with_columns(log, demand=doubled), half_life=days, rebound=False).effects().iloc[0, 0]
        for days in (10, 10_000)
    ]
    assert low == pytest.approx([0.0131 * 1.875, 0.0131 * 1.25], abs=0.002)


def test_a_programme_that_has_only_known_normal_learns_as_it_runs(simulator, log, wanted):
    effects, rng = np.array([0.04, 0, -0.005]), np.random.default_rng(0)
    programme = TariffProgramme(
        with_columns(log, demand=simulator.baseline + rng.normal(0, 0.003, 17520), low=0, high=0)
    )
    misses = []
    for day in pd.date_range("2013-02-12", periods=10).strftime("%Y-%m-%d"):
        shift = rng.uniform(-0.004, 0.02, 8).repeat(6)
        moved = programme.plan(wanted(day, shift)).shares["all"].to_numpy() @ effects
        programme.observe(simulator.baseline.loc[day] + moved + rng.normal(0, 0.003, 48))
        misses.append(np.abs(moved - shift).mean())
    assert programme.effects()["effect"]["all"]["low"]["during"] == pytest.approx(0.04, rel=0.15)
    assert np.mean(misses[-3:]) < 0.002


def test_bands_hold_their_share_of_correlated_noise_and_widen_for_a_bad_weather_forecast(simulator, wanted):
    year = replace(simulator, autocorrelation=0.89).log(100, seed=0).frame
    programme, held = TariffProgramme(replace(simulator.log(1), frame=year.iloc[: 40 * 48])), []
    rng = np.random.default_rng(0)
    for day in pd.date_range("2013-02-10", periods=48).strftime("%Y-%m-%d"):
        real, inputs = year.loc[day], wanted(day)
        schedule = np.c_[real["low"], 1 - real["low"] - real["high"], real["high"]]
        inputs["temperature"] += rng.normal(0, 1.5)
        frame = programme.plan(inputs, schedule=schedule).frame.tz_convert("UTC")
        held.append(real["demand"].between(frame["lower"].to_numpy(), frame["upper"].to_numpy()).mean())
        programme.observe(replace(simulator.log(1), frame=real))
    assert 0.85 <= np.mean(held[10:]) <= 0.95


def test_a_past_day_is_planned_from_the_readings_before_it(log, wanted):
    later_changed = with_columns(
        log, demand=log.frame["demand"] * np.where(log.frame.index >= "2013-02-01", 2, 1)
    )
    plans = [TariffProgramme(each).plan(wanted("2013-02-01")) for each in (log, later_changed)]
    pd.testing.assert_frame_equal(plans[0].table(), plans[1].table())
    assert "not taken as sent" in plans[0].notes[-1]


def test_one_absurd_reading_is_left_out(log, wanted):
    frames = []
    for value in (np.nan, 9999):
        demand = log.frame["demand"].mask(np.arange(len(log.frame)) == 2000, value)
        frames.append(TariffProgramme(with_columns(log, demand=demand)).plan(wanted()).table())
    pd.testing.assert_frame_equal(*frames)


def test_the_unit_of_demand_changes_no_share(log, wanted):
    inputs = wanted(shift=WAVE)
    plan = TariffProgramme(log).plan(inputs)
    large = TariffProgramme(with_columns(log, demand=1e6 * log.frame["demand"])).plan(inputs * [1e6, 1])
    pd.testing.assert_frame_equal(large.shares["all"], plan.shares["all"])
    np.testing.assert_allclose(large.frame, 1e6 * plan.frame, atol=0.1)


def test_groups_share_a_target_by_their_response(simulator, wanted):
    effects = {"keen": 3 * simulator.effects, "deaf": 0 * simulator.effects}
    logs = {name: replace(simulator, effects=each).log(42, seed=len(name)) for name, each in effects.items()}
    plan = TariffProgramme(logs, weights={"deaf": 0.75, "keen": 0.25}).plan(wanted(shift=-0.005))
    assert plan.shares["keen"]["high"].mean() == pytest.approx(0.005 / (0.75 * 0.0146), abs=0.1)
    assert {"high:keen", "low:deaf", "expected"} <= set(plan.table())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda day: day.iloc[::2], "24 of the day's 48 slots have no target, from 2013-02-12 00:30 GMT"),
        (
            lambda day: day[["target"]],
            "no temperature, from 2013-02-12 00:00 GMT; give a forecast as weather=",
        ),
        (lambda day: day.shift(10, freq="min"), "00:10 UTC is not the start of a slot of 30 min"),
        (lambda day: day.shift(2, freq="h"), "pick one as day='2013-02-13'"),
        (lambda day: day.shift(3653, freq="D"), "2023-02-13 is years from the log"),
        (lambda day: day.shift(-100, freq="D"), "the log begins on 2013-01-01"),
        (lambda day: day.assign(temperature=280.0), "give it in the log's unit"),
        (lambda day: day["target"].tolist(), "target has no times"),
    ],
)
def test_a_plan_needs_one_whole_day(log, wanted, change, message):
    with pytest.raises(ValueError, match=message):
        TariffProgramme(log).plan(change(wanted()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": 10}, "control=10.0 must be a share below 1"),
        ({"half_life": 1}, "is in days"),
        ({"mixes": allowed_mixes()[11:], "max_high_hours": 3}, "needs a mix without High"),
        ({"mixes": [[0.5, 0.6, 0]]}, "sum to 1"),
        ({"weights": {"north": 1}}, "weights must have a number for each of the groups 'all'"),
    ],
)
def test_rules_that_cannot_hold_are_refused(log, options, message):
    with pytest.raises(ValueError, match=message):
        TariffProgramme(log, **options)


def test_two_weeks_of_history_are_needed(simulator, wanted):
    with pytest.raises(ValueError, match=r"known for 13\.0 days; give at least 14"):
        TariffProgramme(simulator.log(13, seed=0))
    frame = TariffProgramme(simulator.log(14, seed=0)).plan(wanted("2013-01-15")).frame
    assert (frame["baseline"] - frame["target"]).abs().mean() < 0.005
