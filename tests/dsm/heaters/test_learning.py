from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.dsm import heaters as h
from bandit_hpo.dsm.heaters import households

SAMPLES = Path(__file__).with_name("samples")
LATE = h.DrawLaw(h.DrawLaw.published().sizes * 1.2, np.roll(h.DrawLaw.published().chances, 9, axis=0))


def a_day(seed, heaters=100, date=None):
    heat = np.array(list(households.sampled(LATE, heaters, np.arange(144), 10, np.random.default_rng(seed))))
    return heat if date is None else dated(heat, date)


def dated(values, date="2027-01-11"):
    return pd.DataFrame(values, pd.date_range(date, periods=len(values), freq="10min", tz="Europe/Paris"))


def variance(law):
    return (law.chances @ law.sizes**2 - (law.chances @ law.sizes) ** 2).sum()


def test_day_five_is_ten_times_better_than_one_step_a_day(one_hour_step):
    truth = h.HeaterFleet(h.Tank(draws=LATE), cells=15)
    target, start = one_hour_step(truth), truth.nominal().states[0]
    learner, published = h.DrawLearner(h.HeaterFleet(cells=15)), h.OneStepADay(h.HeaterFleet(cells=15))
    for day in range(4):
        published.step(target, state=start)
        published.observe(a_day(day))
        assert learner.observe(a_day(day)) == 100
    policies = learner.fleet.plan(target, state=start).policy, published.step(target, state=start)
    ours, theirs = (np.square(truth.follow(policy).load - target).sum() for policy in policies)
    assert ours < theirs / 10


def test_draws_are_joined_only_as_far_as_they_belong_together():
    rng = np.random.default_rng(0)
    independent = 0.5 * (rng.random((144, 2000)) < 0.2)
    assert variance(h.fit_draws(dated(independent))) == pytest.approx(144 * 0.25 * 0.16, rel=0.05)
    long_draws = a_day(0, 2000)
    law = h.fit_draws(dated(long_draws))
    assert law.daily_kwh == pytest.approx(long_draws.sum(axis=0).mean(), rel=0.01)
    assert variance(law) == pytest.approx(long_draws.sum(axis=0).var(), rel=0.1)


@pytest.mark.parametrize("resolution", [0.01, 0.1, 1.0])
def test_temperatures_show_the_draws(step_plan, resolution):
    rows = h.simulate_heaters(step_plan, heaters=200, observed=200).readings
    degrees, on, drawn = (
        dated(rows[n].to_numpy().reshape(144, -1)) for n in ("temperature", "on", "draw_kwh")
    )
    inferred = h.infer_draws((degrees / resolution).round() * resolution, on, h.Tank())
    assert inferred.iloc[-1].isna().all()
    assert inferred.sum().mean() == pytest.approx(drawn[:-1].sum().mean(), rel=0.01 + 0.03 * resolution)
    assert (inferred.cumsum() - drawn.cumsum()).abs().max(axis=None) < 0.05 + 0.7 * resolution
    with pytest.raises(ValueError, match="do not fit tank"):
        h.infer_draws(degrees, 0 * on, h.Tank())


def test_days_count_once_in_any_order_and_across_a_restart(small, tmp_path):
    days = [a_day(n, 20, f"2027-01-1{n}") for n in range(3)]
    steady, broken = h.DrawLearner(small), h.DrawLearner(small)
    for day in days:
        steady.observe(day)
    broken.observe(days[2])
    broken.save(tmp_path / "state.json")
    broken = h.DrawLearner.load(tmp_path / "state.json", small)
    assert [broken.observe(day) for day in (days[0], pd.concat(days), days[1])] == [20, 20, 0]
    assert broken.fleet.tank().draws.daily_kwh == pytest.approx(steady.fleet.tank().draws.daily_kwh)


def test_gaps_are_not_read_as_no_draws_and_old_days_fade(small):
    learner, steady = h.DrawLearner(small, half_life=10), np.full((144, 400), 0.05)
    steady[:, ::2] = np.nan
    assert learner.observe(dated(steady)) == 200
    assert learner.fleet.tank().draws.daily_kwh == pytest.approx(7.2, rel=0.01)
    learner.observe(dated(0 * steady, "2027-01-21"))
    assert learner.fleet.tank().draws.daily_kwh == pytest.approx(7.2 / 3, rel=0.01)


@pytest.mark.parametrize(
    ("draws", "message"),
    [
        (np.zeros((100, 144)), "steps in 24 hours"),
        (np.full((144, 2), 2.0), "288 kWh a day are more than"),
        (np.full((144, 2), -1), "not from 0 to 50"),
        (dated(np.zeros((144, 2))).tz_localize(None), "with their zone"),
        (dated(np.zeros((144, 2))).iloc[[0, 1, 5]], "regular step"),
    ],
)
def test_bad_draws_are_refused(small, draws, message):
    with pytest.raises(ValueError, match=message):
        h.DrawLearner(small).observe(draws)


def test_a_saved_plan_comes_back_exactly(step_plan, tmp_path):
    h.save_plan(step_plan, path := tmp_path / "plan.json")
    assert (h.load_plan(path).load == step_plan.load).all()
    path.write_text(path.read_text().replace('"policy": "e', '"policy": "x'))
    with pytest.raises(ValueError, match="is damaged"):
        h.load_plan(path)


def test_the_stored_samples_open(small):
    plan = h.load_plan(SAMPLES / "plan-1.json")
    assert plan.day == h.Day("2027-10-31", "Europe/Paris")
    assert plan.reachable
    assert plan.fleet.follow(plan.policy, day=plan.day).load == pytest.approx(plan.load)
    assert h.DrawLearner.load(SAMPLES / "draws-1.json", small).fleet.tank().draws.daily_kwh == pytest.approx(
        5.72, abs=0.01
    )
    with pytest.raises(ValueError, match="not in the fleet"):
        h.DrawLearner.load(SAMPLES / "draws-1.json", h.HeaterFleet(h.Tank(name="other"), cells=3))
