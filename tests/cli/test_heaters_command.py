import json
from pathlib import Path

import pandas as pd
import pytest

from bandit_hpo.cli import main

PLAN = "plan target.csv --partial --tz Europe/Paris --fleet fleet.toml --out monday"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("fleet.toml").write_text('step = 30\n[[tank]]\nname = "=<b>x"\ncount = 2000\n')
    rows = [f"2027-10-31 {hour}:00;{mw}" for hour, mw in ((13, "1,0"), (14, "0,5"))]
    Path("target.csv").write_text("\n".join(["time;change (MW)", *rows]))

    def command(line, status=0):
        assert main(["heaters", *line.split()]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def test_plan_simulate_observe_and_plan_again(run):
    summary = json.loads(run(f"{PLAN} --window 13-15 --json"))
    assert summary["reachable"]
    assert summary["windows"][0]["absorb_mw"] > 1
    load = pd.read_csv("monday/load.csv", index_col="time")
    assert len(load) == 50
    extra = load["planned_mw"] - load["nominal_mw"]
    assert extra[["2027-10-31T13:30:00+01:00", "2027-10-31T14:00:00+01:00"]].tolist() == pytest.approx(
        [1, 0.5], abs=0.03
    )
    policy = pd.read_csv("monday/policy.csv")
    assert list(policy) == ["time", "tank", "temperature", "if_off", "if_on"]
    assert set(policy["tank"]) == {"'=<b>x"}
    page = Path("monday/report.html").read_text(encoding="utf-8")
    assert "The fleet can follow the target" in page
    assert "=<b>x" not in page

    simulated = json.loads(run("simulate monday --out trial --json"))
    assert simulated["plan"]["error"] < 0.1 * simulated["thermostats"]["error"]
    observe = "observe trial/readings.csv --tz Europe/Paris --fleet fleet.toml --json --state"
    by_draws = json.loads(run(f"{observe} a.json"))
    by_degrees = json.loads(run(f"{observe} b.json --temperature-column temperature"))
    assert by_draws["new_heater_days"] == pytest.approx(100 * 25 / 24)
    assert by_degrees["daily_kwh"] == pytest.approx(by_draws["daily_kwh"], rel=0.02)
    assert json.loads(run(f"{observe} a.json")) == by_draws | {"new_heater_days": 0}

    assert "can follow" in run(f"{PLAN}2 --state a.json --after monday")
    assert pd.read_csv("monday2/load.csv")["nominal_mw"].tolist() != load["nominal_mw"].tolist()


def test_a_window_alone_writes_nothing_and_scales_with_the_fleet(run):
    one, ten = (
        json.loads(run(f"plan --fleet fleet.toml --window 8-9 --json --heaters {n}"))["windows"][0]
        for n in (1000, 10_000)
    )
    assert ten["shed_mw"] == pytest.approx(10 * one["shed_mw"])
    assert one["shed_mw"] > 0.5
    assert not Path("runs").exists()


def test_nothing_is_overwritten_unasked(run):
    run(PLAN)
    before = Path("target.csv").read_bytes()
    assert "--replace" in run(PLAN, 1)
    assert "the plan's own results" in run("simulate monday --out monday --replace", 1)
    assert "is not a bandit-hpo/heaters-draws file" in run(
        "observe target.csv --unit kWh --tz UTC --state target.csv", 1
    )
    assert Path("target.csv").read_bytes() == before
    run(f"{PLAN} --replace")


def test_a_private_report_stays_private_when_it_is_replaced(run):
    run(PLAN)
    Path("monday/report.html").chmod(0o600)
    run(f"{PLAN} --replace")
    assert Path("monday/report.html").stat().st_mode & 0o777 == 0o600


def test_a_file_of_the_users_is_kept_even_with_replace(run):
    Path("monday").mkdir()
    Path("monday/load.csv").write_text("mine")
    assert "--out monday holds a load.csv from something else" in run(f"{PLAN} --replace", 1)
    assert [path.read_text() for path in Path("monday").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("plan", 2, "--window"),
        ("plan target.csv", 1, "--tz Europe/Paris"),
        ("plan target.csv --tz UTC", 1, "pass --partial to leave"),
        ("plan --window soon", 1, "--window 17:00-19:30"),
        (f"{PLAN} --heaters 10", 1, "rated at 0.022 MW"),
        ("observe target.csv --tz UTC --state s.json --tank other", 1, "--tank standard"),
    ],
)
def test_errors_name_the_option(run, line, status, message):
    assert message in run(line, status)
