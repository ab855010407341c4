import json
import sys

import pytest

from bandit_hpo.cli import main

HOSTILE = "<b>[red]x</script>"
READINGS = f"""meter,time,Energy
a,2024-01-01 18:00,100
a,2024-01-01 18:30,100
b,2024-01-01 18:00,200
b,2024-01-01 18:30,
{HOSTILE},2024-01-01 18:00,300
{HOSTILE},2024-01-01 18:30,100
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "block.csv").write_text(READINGS)

    def command(options):
        status = main(["settle", "block.csv", "--tz", "Europe/Paris", *options.split()])
        return status, *capsys.readouterr()

    return command


def test_it_prints_the_bills_and_writes_a_report(run, tmp_path):
    status, out, _ = run("--limit 400 --price 0.5")
    assert status == 0
    for expected in [HOSTILE, "41.67", "The penalty is 100.00", "Estimated 1 missing reading", "--unit kW"]:
        assert expected in out
    page = (tmp_path / "runs/block-bills/report.html").read_text(encoding="utf-8")
    assert "<td>41.67</td>" in page
    assert "Shapley bill" in page
    assert HOSTILE not in page


def test_a_limit_from_a_file_as_json(run, tmp_path):
    (tmp_path / "limits.csv").write_text("time,limit_kw\n2024-01-01 18:00,800\n2024-01-01 18:30,700\n")
    _, out, _ = run("--limit limits.csv --price 500/MWh --unit kwh --json --out here")
    assert json.loads(out) == json.loads((tmp_path / "here/summary.json").read_text())
    assert json.loads(out)["penalty"] == 125


def test_bills_need_no_plots(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "bandit_hpo.report", None)
    status, _, err = run("--limit 400 --price 1 --out here")
    assert (status, "No report was drawn" in err, (tmp_path / "here/bills.csv").exists()) == (0, True, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--limit 800kW --price 1", "pass --unit kWh"),
        ("--limit limts.csv --price 1", "--limit limts.csv is neither an amount"),
        ("--limit 400 --price 1 --missing refuse", "or pass --missing estimate"),
        ("--limit 400 --price 1 --ignore z", "--ignore z is not a column"),
        ("--limit 400 --price 2", "or pass --replace"),
    ],
)
def test_an_error_names_the_option(run, options, message):
    run("--limit 400 --price 1")
    status, _, err = run(options)
    assert (status, err.count("\n"), message in err) == (1, 1, True)
