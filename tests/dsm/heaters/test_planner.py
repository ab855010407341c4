import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.dsm.heaters import DrawLaw, HeaterFleet, OneStepADay, Tank, single_probability, summaries


def assert_served(plan, switches=6):
    for name, service in plan.service.items():
        usual = plan.nominal.service[name]
        assert service.switches_per_day <= max(switches, 1.02 * usual.switches_per_day) + 1e-8
        assert service.cold_share <= usual.cold_share + 1e-8
        assert service.end_temperature >= plan.fleet.nominal().service[name].end_temperature - 1e-8


def test_the_published_step_is_followed_with_the_service_kept(step_plan):
    assert step_plan.error < 0.01 * step_plan.error_of(step_plan.nominal.load)
    assert step_plan.reachable
    assert step_plan.gap < 2e-4
    assert step_plan.iterations < 20
    assert_served(step_plan)
    assert step_plan.fleet.follow(step_plan.policy).load == pytest.approx(step_plan.load)


def test_the_usual_load_needs_only_the_thermostat(small):
    plan = small.plan(small.nominal().load)
    assert (plan.policy == small.nominal().policy).all()
    assert (plan.error, plan.gap) == (0, 0)


def test_an_unreachable_target_is_called_so(small):
    plan = small.plan(np.zeros(48))
    assert not plan.reachable
    assert plan.verdict.startswith("The target is out of reach")
    assert "MWh more than it asks" in plan.verdict
    assert plan.error < 0.7 * plan.error_of(plan.nominal.load)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 999),
    size=st.sampled_from([0.005, 0.05, 0.5]),
    rules=st.sampled_from([{}, {"min_on": 60}, {"min_off": 30}, {"hygiene": 57}, {"max_switches": 5}]),
)
def test_any_fleet_and_target_get_a_certified_plan_that_keeps_the_service(seed, size, rules):
    rng = np.random.default_rng(seed)
    tanks = [
        Tank(
            name=name,
            litres=rng.uniform(80, 400),
            kw=rng.uniform(1.5, 4),
            loss=rng.uniform(1, 7),
            high=rng.uniform(58, 70),
            draws=DrawLaw.published().scaled_to(rng.uniform(1, 9)),
        )
        for name in "ab"
    ]
    fleet = HeaterFleet(tanks, cells=5, step=30, **rules)
    plan = fleet.plan(fleet.nominal().load + size * np.sin(np.arange(48) * rng.uniform(0.1, 1)))
    assert_served(plan, rules.get("max_switches", 6))
    assert plan.gap <= 1e-3 * plan.error + 1e-4
    assert plan.error < plan.error_of(plan.nominal.load)


def test_a_table_can_be_repeated_for_30_days(step_plan):
    day = step_plan
    for _ in range(29):
        day = step_plan.fleet.follow(step_plan.policy, state=day.end)
    assert day.end_temperature == pytest.approx(step_plan.nominal.end_temperature, abs=0.05)
    assert day.cold_share < step_plan.nominal.cold_share
    assert step_plan.error_of(day.load) < 0.05 * step_plan.error_of(step_plan.nominal.load)


def test_days_of_asking_too_little_do_not_drain_the_tanks(small):
    state = None
    for _ in range(5):
        plan = small.plan(0.5 * small.nominal().load, state=state)
        assert_served(plan)
        state = plan.end


def test_steps_without_a_target_are_free(small):
    during = np.arange(48) // 4 == 7
    target = np.where(during, small.nominal().load + 0.3, np.nan)
    plan = small.plan(target, during=during)
    assert plan.reachable
    assert plan.load[32:].sum() < plan.nominal.load[32:].sum() - 0.3


def test_a_thermostat_over_the_limit_of_switches_is_reported():
    fleet = HeaterFleet(Tank(low=60), cells=5, step=30)
    plan = fleet.plan(fleet.nominal().load * 1.1)
    assert 6 < plan.switches_per_day <= 1.02 * plan.nominal.switches_per_day + 1e-8
    assert "over the limit of 6" in summaries.caveats(plan)[0]


def test_replanning_answers_a_surprise_and_keeps_the_past(small, one_hour_step):
    plan = small.plan(one_hour_step(small))
    found = small.measure(pd.DataFrame({"temperature": np.linspace(52, 64, 50), "on": False}))
    new = small.replan(plan, 8, found)
    assert (new.policy[:8] == plan.policy[:8]).all()
    assert new.load[:8] == pytest.approx(plan.load[:8])
    assert new.states[8] == pytest.approx(found)
    assert np.abs(new.load - plan.target)[8:14].max() < 0.02
    assert new.switches_per_day <= 6 + 1e-8


def test_the_table_has_the_policys_numbers(small, one_hour_step):
    plan = small.plan(one_hour_step(small))
    row = plan.table().set_index(["time", "temperature"]).loc["05:00", 56]
    assert [row["if_off"], row["if_on"]] == plan.policy[10, small.states["temperature"] == 56].tolist()


def test_a_single_probability_tracks_but_wears_the_relays(one_hour_step):
    fleet = HeaterFleet(cells=15)
    plan = single_probability(fleet, one_hour_step(fleet))
    assert np.ptp(plan.policy[:, fleet.states["temperature"] > 50], axis=1).max() == 0
    assert plan.error < 1e-12
    assert plan.switches_per_day > 30


def test_the_published_step_minimises_its_proximal_objective(small, one_hour_step):
    rule, target, rng = OneStepADay(small, flip=0.2), one_hour_step(small), np.random.default_rng(0)
    old = rule.fleet.follow(rule.policy)
    free = (old.policy[0] > 0) & (old.policy[0] < 1)

    def objective(policy):
        day = rule.fleet.follow(policy)
        p, q = day.policy[:, free], old.policy[:, free]
        divergence = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
        return 2 * (old.load - target) @ day.load + (day.states[:-1, free] * divergence).sum()

    new = rule.step(target)
    others = [np.clip(new + rng.normal(0, 0.003, new.shape), 1e-6, 1 - 1e-6) for _ in range(20)]
    assert objective(new) < min(map(objective, others))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": np.zeros(24)}, "each of the day's 48 steps"),
        ({"target": np.full(48, np.nan)}, "target is nan at step 0"),
        ({"target": np.full(48, 5.0)}, "divide MW by fleet.megawatts, 22"),
        ({"target": "high"}, "must be numbers"),
        ({"target": np.zeros(48), "during": np.zeros(48, bool)}, "at least one True"),
        ({"target": np.zeros(48), "state": np.ones(5)}, "state must be"),
        ({"target": np.zeros(48), "tolerance": 0}, "tolerance"),
    ],
)
def test_bad_arguments_are_refused(small, arguments, message):
    with pytest.raises(ValueError, match=message):
        small.plan(**arguments)
