import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.dsm import TariffProgramme

SAMPLE = Path(__file__).parent / "samples/v1/programme.json"
HOMES = [f"home {number:03}" for number in range(50)]


def stored(programme, folder):
    programme.save(folder / "state.json")
    return (folder / "state.json").read_bytes()


@settings(max_examples=6)
@given(seed=st.integers(0, 1000))
def test_late_shuffled_repeated_corrected_and_missing_readings_end_in_one_state(
    simulator, tmp_path_factory, seed
):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("state")
    orderly, messy = (TariffProgramme(simulator.log(14, seed=0)) for _ in range(2))
    readings = simulator.baseline.loc["2013-01-15":"2013-01-16"]
    orderly.observe(readings)
    messy.observe(1.2 * readings.sample(20, random_state=rng))
    parts = np.split(rng.permutation(96), [1, 3, 40])
    for part in [*parts, parts[2]]:
        messy.observe(readings.iloc[part])
    messy.observe(readings.iloc[:1])
    messy.observe(readings.where(rng.random(96) < 0.5))
    messy.observe(readings * np.nan)
    assert stored(messy, folder) == stored(orderly, folder)


def test_resuming_equals_never_stopping(log, wanted, tmp_path):
    unbroken = TariffProgramme(log, control=0.1, max_high_hours=3, seed=5)
    unbroken.enrol(HOMES)
    unbroken.save(tmp_path / "resumed.json")
    for day in ("2013-02-12", "2013-02-13", "2013-02-14"):
        inputs = wanted(day, shift=np.linspace(-0.01, 0.01, 48))
        with TariffProgramme.open(tmp_path / "resumed.json") as resumed:
            plan, again = unbroken.plan(inputs), resumed.plan(inputs)
        pd.testing.assert_frame_equal(plan.table(), again.table(), check_exact=True)
        pd.testing.assert_frame_equal(plan.households, again.households)
        with TariffProgramme.open(tmp_path / "resumed.json") as resumed:
            for programme in (unbroken, resumed):
                programme.observe(inputs["target"])
    assert stored(unbroken, tmp_path) == (tmp_path / "resumed.json").read_bytes()


def test_the_tariffs_delivered_stand_before_those_planned(log, wanted):
    readings, effects = wanted()["target"].to_frame("demand").assign(tariff="Normal"), []
    for shift in (-0.05, 0.05):
        programme = TariffProgramme(log)
        programme.plan(wanted(shift=shift))
        programme.observe(readings)
        effects.append(programme.effects())
    pd.testing.assert_frame_equal(*effects)


def test_a_plan_that_is_not_recorded_or_is_replaced_leaves_no_trace(log, wanted, tmp_path):
    once, often = TariffProgramme(log), TariffProgramme(log)
    for programme in (once, often):
        programme.enrol(HOMES)
    often.plan(wanted(shift=-0.01))
    often.plan(wanted("2013-02-01", shift=-0.01))
    often.plan(wanted("2013-02-13", shift=-0.01), record=False)
    for programme in (once, often):
        programme.plan(wanted(shift=0.004))
    assert stored(often, tmp_path) == stored(once, tmp_path)


def test_households_take_turns_beside_a_control_group(log, wanted):
    programme, lists = TariffProgramme(log, control=0.2), []
    programme.enrol(HOMES)
    schedule = np.tile([0.0, 1, 0], (48, 1))
    schedule[4:10], schedule[36:40] = [0.5, 0.5, 0], [0.2, 0.5, 0.3]
    for day in pd.date_range("2013-02-12", periods=10).strftime("%Y-%m-%d"):
        table = programme.plan(wanted(day), schedule=schedule).households
        tariffs = table.drop(columns=["group", "control"])
        for column, name in enumerate(["low", "normal", "high"]):
            assert (tariffs[~table["control"]] == name).sum().tolist() == (40 * schedule[:, column]).tolist()
        assert (tariffs[table["control"]] == "normal").all(axis=None)
        lists.append(tariffs[~table["control"]])
    everything = pd.concat(lists, axis=1)
    assert len(everything) == 40
    assert set((everything == "high").sum(axis=1)) == {12}
    assert np.ptp((everything == "low").sum(axis=1)) <= 10


def test_a_control_group_dilutes_what_a_tariff_can_do(log, wanted):
    frames = [TariffProgramme(log, control=share).plan(wanted(shift=-1)).frame for share in (0, 0.25)]
    whole, diluted = (frame["expected"] - frame["baseline"] for frame in frames)
    np.testing.assert_allclose(diluted, 0.75 * whole)


def test_a_newcomer_does_not_take_all_the_turns(log, wanted):
    programme, schedule = TariffProgramme(log), np.tile([0, 0.5, 0.5], (48, 1))
    programme.enrol(HOMES[:9])
    turns = []
    for number, day in enumerate(pd.date_range("2013-02-12", periods=12).strftime("%Y-%m-%d")):
        if number == 8:
            programme.enrol(HOMES[:10])
        turns.append(programme.plan(wanted(day), schedule=schedule).households.iloc[-1, -1])
    assert turns[8:].count("high") in (1, 2, 3)


def test_groups_are_observed_by_column_or_by_meter(log, wanted):
    demand = wanted()["target"]
    by_column, by_meter = (TariffProgramme({"a": log, "b": log}, weights={"a": 1, "b": 1}) for _ in range(2))
    by_column.observe(pd.DataFrame({"B": demand}))
    by_meter.enrol({"1": "a", "2": "a", "3": "b", "4": "b"})
    notes = by_meter.observe(
        meters=pd.DataFrame({"1": demand, "3": 0.5 * demand, "4": 1.5 * demand}).tz_convert("UTC")
    )
    assert "Left out 48 slots" in notes[0]
    pd.testing.assert_frame_equal(by_meter.readings, by_column.readings)
    np.testing.assert_allclose(by_meter.readings["b"].iloc[-48:], demand)
    with pytest.raises(ValueError, match="no column for any of the groups 'a', 'b'"):
        by_column.observe(demand)


@pytest.mark.parametrize("change", [lambda d: 1000 * d, lambda d: d / 1000, lambda d: d.resample("h").sum()])
def test_readings_in_another_unit_are_refused(log, wanted, change):
    programme = TariffProgramme(log)
    with pytest.raises(ValueError, match="give them in the log's unit, for slots of 30 min"):
        programme.observe(change(wanted()["target"]))
    programme.observe(wanted()["target"].iloc[::2])
    assert len(programme.readings) == len(log.frame) + 24


def test_a_second_writer_is_kept_out_and_a_failure_changes_nothing(log, wanted, tmp_path):
    before, path = stored(TariffProgramme(log), tmp_path), tmp_path / "state.json"

    def plan_and_meet_another():
        with TariffProgramme.open(path) as programme:
            programme.plan(wanted())
            TariffProgramme(log).save(path)

    with pytest.raises(ValueError, match="in use by another process"):
        plan_and_meet_another()
    assert path.read_bytes() == before


def test_version_1_opens_whole(tmp_path):
    programme = TariffProgramme.load(SAMPLE)
    old = json.loads(SAMPLE.read_text())
    added = {"precedents": [], "settings": old["settings"] | {"country": None}}
    assert json.loads(stored(programme, tmp_path)) == old | added
    plan = programme.plan(pd.DataFrame({"target": 0.2, "temperature": 5.0}, programme.slots("2013-01-18")))
    assert (len(plan.frame), list(plan.shares), plan.households["control"].sum()) == (
        24,
        ["north", "south"],
        2,
    )
    assert plan.summary()["high_hours"] == 3


@pytest.mark.parametrize("field", ["tz", "groups", "settings", "read", "sent", "roster", "step_minutes"])
@pytest.mark.parametrize("value", ["?", {"a": 1}])
def test_a_damaged_file_is_named(tmp_path, field, value):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | {field: value}))
    with pytest.raises(ValueError, match=r"bad\.json is damaged"):
        TariffProgramme.load(tmp_path / "bad.json")
