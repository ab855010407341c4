import numpy as np
import pytest

from bandit_hpo.dsm.heaters import DrawLaw, HeaterFleet, Rules, Tank, households, simulate_heaters
from bandit_hpo.dsm.heaters.devices import Heaters


def test_ten_thousand_heaters_follow_the_published_step(step_plan):
    result = simulate_heaters(step_plan, heaters=10_000)
    planned, usual = result.planned.service, result.thermostat.service
    assert result.planned.error < 0.1 * result.thermostat.error
    assert planned.switches_per_day == pytest.approx(step_plan.switches_per_day, abs=0.15)
    assert planned.cold_share < usual.cold_share
    assert planned.end_temperature == pytest.approx(usual.end_temperature, abs=0.25)
    assert result.thermostat.load == pytest.approx(step_plan.nominal.load, abs=0.03)


def test_heaters_that_lose_the_signal_follow_their_thermostats(step_plan):
    result = simulate_heaters(step_plan, heaters=300, lost=1)
    assert (result.planned.load == result.thermostat.load).all()
    assert (result.planned.switches == result.thermostat.switches).all()


def test_a_seed_repeats_and_observing_changes_nothing(step_plan):
    one, same = (simulate_heaters(step_plan, heaters=200, seed=1, observed=n) for n in (0, 5))
    assert (one.planned.load == same.planned.load).all()
    assert len(same.readings) == 5 * 144
    assert (one.planned.load != simulate_heaters(step_plan, heaters=200, seed=2).planned.load).any()


def test_replanning_copes_with_households_that_get_up_late(one_hour_step):
    fleet = HeaterFleet(step=20)
    plan = fleet.plan(one_hour_step(fleet))
    days = list(households.sampled(fleet.tank().draws, 5000, np.arange(72), 20, np.random.default_rng(0)))
    late = {"standard": np.roll(days, 1, axis=0)}
    blind, measured = (
        simulate_heaters(plan, heaters=3000, recorded=late, replan_minutes=m) for m in (None, 60)
    )
    assert measured.planned.error < blind.planned.error / 2
    assert measured.planned.service.switches_per_day < 6.1


def test_sampled_draws_span_steps_and_have_the_laws_heat():
    law = DrawLaw.published()
    heat = np.array(list(households.sampled(law, 20_000, np.arange(144), 10, np.random.default_rng(0))))
    assert heat.sum(axis=0).mean() == pytest.approx(law.daily_kwh, rel=0.01)
    assert (heat > 0).sum(axis=0).mean() > 2 * law.chances.sum()


def test_single_heaters_balance_their_energy(step_plan):
    rows = simulate_heaters(step_plan, heaters=20, observed=20).readings
    degrees, on, drawn = (
        rows[name].to_numpy().reshape(144, 20) for name in ("temperature", "on", "draw_kwh")
    )
    lost = 0.006996 * ((degrees[1:] + degrees[:-1]) / 2 - 25)
    assert np.diff(degrees, axis=0) * 0.2325 == pytest.approx(
        (2.2 * on[:-1] - lost) / 6 - drawn[:-1], abs=1e-4
    )
    assert degrees.max() <= 65 + 1e-9


def test_minimum_times_hold_against_a_signal_that_flickers():
    heaters = Heaters(Tank(litres=2000), Rules(min_on=30, min_off=20), 1, np.random.default_rng(0))
    heaters.temperature[:] = 55
    duties = [heaters.advance(~heaters.on, np.zeros(1), 0)[0] for _ in range(10)]
    assert duties == [1, 1, 1, 0, 0, 1, 1, 1, 0, 0]


def test_the_model_and_the_heaters_agree_on_the_options(one_hour_step):
    fleet = HeaterFleet(Tank(high=70), step=20, min_on=60, min_off=40, hygiene=68, hygiene_hour=15)
    plan = fleet.plan(one_hour_step(fleet))
    result = simulate_heaters(plan, heaters=10_000)
    assert result.planned.hygiene_share > 0.999
    assert plan.states[-1] @ fleet.states["hygiene_done"].to_numpy() > 0.999
    assert result.planned.error < 0.1 * result.thermostat.error
    assert result.planned.service.switches_per_day == pytest.approx(plan.switches_per_day, abs=0.15)


@pytest.mark.parametrize(
    "options",
    [{"heaters": 10**9}, {"lost": 10}, {"days": 0}, {"replan_minutes": 1}, {"recorded": {"standard": [1]}}],
)
def test_bad_options_are_refused(step_plan, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        simulate_heaters(step_plan, **options)
