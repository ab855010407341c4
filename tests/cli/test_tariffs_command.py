import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bandit_hpo.cli import main
from bandit_hpo.data import read_tariff_log
from bandit_hpo.dsm import TariffProgramme, TariffSimulator

FIT = ["fit", "log.csv", "--tz", "Europe/London"]
PLAN = ["plan", "programme.json", "target.csv", "--weather", "weather.csv"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = TariffSimulator.london().log(43, seed=0).frame.tz_localize(None).round(4)
    names = np.select([frame.pop("low") > 0, frame.pop("high") > 0], ["Low", "High"], "Normal")
    frame.assign(tariff=names)[:-48].to_csv("log.csv")
    frame[-48:].eval("target = 0.9 * demand")["target"].to_csv("target.csv")
    frame[-48::2]["temperature"].to_csv("weather.csv")
    frame[-48:]["demand"].to_csv("readings.csv")
    meters = pd.DataFrame(
        {f"=m{n}": frame["demand"] + n % 2 * 0.05 * (pd.Index(names) == "Low") for n in range(10)}
    )
    meters[:-48].to_csv("meters.csv")
    meters[-48:].to_csv("new_meters.csv")


@pytest.fixture
def run(capsys):
    def command(*arguments, status=0):
        assert main(["tariffs", *arguments]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.err if status else printed.out

    return command


def test_help_has_examples_and_imports_nothing_heavy():
    code = (
        "import sys; from bandit_hpo.cli import main\n"
        "for name in ('fit', 'plan', 'observe', 'simulate'): main(['tariffs', name, '--help'])\n"
        "sys.exit(bool({'pandas', 'numpy'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, encoding="utf-8")
    assert (done.returncode, done.stdout.count("Example")) == (0, 4)


def test_a_day_of_operation(run):
    assert "high, hour after" in run(*FIT, "--max-high-hours", "3")
    expected = TariffProgramme.load("programme.json").plan("target.csv", weather="weather.csv").table()
    assert "High in 3." in run(*PLAN)
    written = pd.read_csv("plans/plan-2013-02-12.csv", index_col="time")
    assert written.index[0] == "2013-02-12T00:00:00+00:00"
    np.testing.assert_allclose(written, expected, rtol=1e-7)
    observe = ["observe", "programme.json", "readings.csv", "--json"]
    assert run(*observe) == {"new": 48, "corrected": 0, "last": "2013-02-12T23:30:00+00:00"}
    Path("fix.csv").write_text("Date;Time;kWh\n12.02.2013;18:00;0,31\n")
    assert run("observe", "programme.json", "fix.csv", "--dayfirst", "--json")["corrected"] == 1
    assert TariffProgramme.load("programme.json").readings.loc["2013-02-12 18:00", "all"] == 0.31


def test_groups_from_meters_get_lists_in_which_names_stay_text(run):
    effects = run(*FIT, "--meters", "meters.csv", "--groups", "2", "--control", "0.2", "--json")["effects"]
    low = [row["effect"] for row in effects if (row["tariff"], row["when"]) == ("low", "during")]
    assert low[0] > low[1] + 0.02
    assert "high:g2" in run(*PLAN, "--mix", "0,1,0", "--mix", "0,0,1", "--json")["plan"][0]
    lists = pd.read_csv("plans/households-2013-02-12.csv")
    assert (lists["household"][0], lists["control"].sum(), lists.shape) == ("'=m0", 2, (10, 51))
    assert run("observe", "programme.json", "--meters", "new_meters.csv", "--json")["new"] == 96


def test_nothing_is_overwritten_unasked(run):
    run(*FIT)
    fitted = Path("programme.json").read_bytes()
    assert "--replace" in run(*FIT, status=1)
    assert "is an input" in run(*FIT, "--out", "log.csv", "--replace", status=1)
    run(*PLAN, "--dry-run")
    assert (Path("programme.json").read_bytes(), Path("plans").exists()) == (fitted, False)
    run(*PLAN)
    planned = Path("programme.json").read_bytes()
    assert "--replace" in run(*PLAN, "--max-high-hours", "1", status=1)
    assert Path("programme.json").read_bytes() == planned != fitted
    assert "High in 1." in run(*PLAN, "--max-high-hours", "1", "--replace")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["fit", "log.csv", "--replace"], 1, "pass --tz Europe/London"),
        ([*FIT, "--replace", "--control", "10"], 1, "--control 10.0 must be a share below 1"),
        ([*FIT, "--replace", "--groups", "3"], 2, "it needs --meters"),
        (PLAN[:3], 1, "give a forecast as --weather FILE"),
        ([*PLAN, "--mix", "half"], 2, "'half' is not three shares"),
        (["observe", "no/such.json", "readings.csv"], 1, "No such file"),
        (["observe", "log.csv", "readings.csv"], 1, "is not a bandit-hpo/tariffs file"),
        (["simulate", "--rule", "best"], 1, "--rule best must be among 'default', 'paper'"),
    ],
)
def test_a_mistake_is_told_in_the_commands_words(run, arguments, status, message):
    run(*FIT)
    assert message in run(*arguments, status=status)
    assert not Path("no").exists()


@pytest.mark.parametrize("source", [[], ["log.csv", "--tz", "Europe/London"]])
def test_simulate_writes_an_offline_report(run, source):
    summary = run("simulate", *source, "--days", "31", "--warm-days", "20", "--runs", "2", "--json")
    assert summary == json.loads(Path("runs/tariffs/summary.json").read_text())
    assert summary["regret"]["default"]["total"] < summary["regret"]["paper"]["total"]
    page = Path("runs/tariffs/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Day 1 under", "Day 30 under", "Achieved mean", "always-normal"))
    assert "<script src" not in page
    assert "--replace" in run("simulate", status=1)


def test_readings_are_read_as_the_log_and_the_meters_were(run):
    run(*FIT, "--label", "end", "--meters", "meters.csv", "--meters-clock", "Europe/Paris")
    assert run("observe", "programme.json", "--meters", "new_meters.csv", "--json")["last"] == (
        "2013-02-12T22:00:00+00:00"
    )
    run(*FIT, "--label", "end", "--replace")
    assert run("observe", "programme.json", "readings.csv", "--json")["last"] == "2013-02-12T23:00:00+00:00"
    with pytest.raises(ValueError, match="were read with label='end'"):
        TariffProgramme.load("programme.json").observe(read_tariff_log("log.csv", tz="Europe/London"))
