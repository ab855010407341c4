import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.dsm.heaters import Day, DrawLaw, HeaterFleet, Tank, passes
from bandit_hpo.dsm.heaters.days import in_window, rebinned


def test_the_published_model_has_82_states_and_the_published_habits():
    fleet = HeaterFleet(cells=15)
    assert fleet.nominal().policy.shape == (144, 82) == (144, len(fleet.states))
    assert fleet.nominal().switches_per_day == pytest.approx(4.2, abs=0.1)
    assert fleet.nominal().load.mean() == pytest.approx(0.212, abs=0.003)  # truncation would give 0.6
    assert DrawLaw.published().daily_kwh == pytest.approx(5.7, abs=0.05)
    assert DrawLaw.published().chances.sum() == pytest.approx(7.4, abs=0.05)


@settings(max_examples=15)
@given(
    litres=st.floats(200, 400),
    kw=st.floats(2, 5),
    loss=st.floats(1, 8),
    step=st.sampled_from([5, 10, 15, 30]),
    cells=st.sampled_from([None, 7, 15]),
    seed=st.integers(0, 9),
)
def test_energy_balances_under_any_policy(litres, kw, loss, step, cells, seed):
    fleet = HeaterFleet(Tank(litres=litres, kw=kw, loss=loss, ambient=10), step=step, cells=cells)
    day = fleet.follow(np.random.default_rng(seed).random(fleet.nominal().policy.shape))
    mean = day.states @ fleet.states["temperature"].to_numpy()
    stored = litres * 4185 / 3.6e6 * (mean[-1] - mean[0])
    lost = loss / 1000 * np.trapezoid(mean - 10, dx=step / 60)
    heated = kw * day.load.sum() * step / 60
    assert heated == pytest.approx(stored + lost + DrawLaw.published().daily_kwh, rel=3e-3)
    assert day.states.sum(axis=1) == pytest.approx(1)


def test_an_idle_tank_cools_by_newtons_law_with_no_blur():
    fleet = HeaterFleet(Tank(draws=DrawLaw([], np.zeros((144, 0)))))
    full = fleet.measure(pd.DataFrame({"temperature": [65.0], "on": [False]}))
    after_ten_hours = fleet.nominal(state=full).by_step().iloc[60]
    expected = 25 + 40 * np.exp(-6.996 / 837_000 * 36_000)
    assert after_ten_hours[["mean", "q05", "q95"]].tolist() == pytest.approx([expected] * 3)


def test_the_thermostat_overrides_any_table(small):
    never = small.follow(np.zeros((48, len(small.states))))
    always = small.follow(np.ones((48, len(small.states))))
    assert (never.policy[:, small.states["temperature"] <= 50] == 1).all()
    assert never.end_temperature > 49
    assert always.load[24:].max() < 0.7
    assert always.end_temperature == pytest.approx(65, abs=0.1)


def test_a_mixed_fleets_load_is_weighted_by_power():
    tanks = [Tank(name="a", count=1000), Tank(name="b", count=500, kw=3, litres=300)]
    a, b = (HeaterFleet(tank, cells=5).nominal().load for tank in tanks)
    fleet = HeaterFleet(tanks, cells=5)
    assert fleet.nominal().load * fleet.megawatts == pytest.approx(2.2 * a + 1.5 * b)


def test_sensitivity_is_the_derivative_of_the_totals(small):
    chain, clock, start = small.chains[0], np.arange(48), small.nominal().states[0]
    prior = chain.thermostat(clock, flip=0.1)
    prices, direction = np.random.default_rng(0).normal(size=(2, 51))

    def respond(at):
        policy = passes.soft_response(chain, clock, prior, at)[0]
        return chain, clock, passes.flow(chain, clock, start, policy), policy

    before, after = (passes.totals(*respond(prices + h * direction)) for h in (-1e-5, 1e-5))
    assert passes.sensitivity(*respond(prices)) @ direction == pytest.approx(
        (before - after) / 2e-5, abs=1e-4
    )


@pytest.mark.parametrize(("date", "steps"), [("2027-03-28", 46), ("2027-10-31", 50), ("2027-06-01", 48)])
def test_habits_follow_the_clock_on_days_of_23_and_25_hours(small, date, steps):
    day = small.nominal(day=Day(date, "Europe/Paris"))
    assert len(day.load) == steps
    assert f"{day.times[day.load.argmax()]:%H:%M}" == small.nominal().times[small.nominal().load.argmax()]
    plan = small.plan(day.load * 1.02, day=day.day)
    assert plan.reachable
    assert plan.table()["time"].nunique() == steps


def test_rebinning_keeps_amounts_and_gaps():
    amounts = np.array([3.0, 6.0, np.nan, 3.0])
    sums = rebinned(amounts, np.arange(0, 61, 15), np.arange(0, 71, 10))
    assert sums == pytest.approx([2, 3, 4, np.nan, np.nan, 2, np.nan], nan_ok=True)


@pytest.mark.parametrize("text", ["17:00-19:00", "17-19", "17h00 to 19h", "17.10 - 18.45"])
def test_windows_as_people_write_them(text):
    assert np.flatnonzero(in_window(text, np.arange(48), 30)).tolist() == [34, 35, 36, 37]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tank(kw=2200), "kw must be from 0.1 to 100 kW, not 2200"),
        (lambda: Tank(litres=0.2), "litres must be"),
        (lambda: Tank(low=70), "low must be"),
        (lambda: Tank(loss=float("nan")), "loss must be"),
        (lambda: Tank(loss=60), "cannot make up"),
        (lambda: HeaterFleet([]), "tanks must be"),
        (lambda: HeaterFleet([Tank(), Tank()]), "name 'standard'"),
        (lambda: HeaterFleet(step=7), "step must be one of"),
        (lambda: HeaterFleet(hygiene=70), "above high=65"),
        (lambda: HeaterFleet(cells=10**9), "cells"),
        (lambda: DrawLaw([1.0], np.full((144, 1), 2)), "add up to 1"),
        (lambda: Day("11/01/2027", "UTC"), "is not a date"),
        (lambda: in_window("22-06", np.arange(48), 30), "crosses midnight"),
        (lambda: in_window("22-25", np.arange(48), 30), "not a part of the day"),
    ],
)
def test_a_bad_description_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
