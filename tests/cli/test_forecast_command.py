import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import optuna
import pandas as pd
import pytest
from rich.console import Console

from bandit_hpo.cli import main
from bandit_hpo.cli.forecast import OPTIONS
from bandit_hpo.cli.terminal import as_options, progress_bars
from bandit_hpo.data import read_load
from bandit_hpo.forecast import Forecaster

SIMULATED_LOAD = str(Path(__file__).parents[1] / "forecast/samples/v1/load.csv")
PARIS = [SIMULATED_LOAD, "--tz", "Europe/Paris"]


@pytest.fixture(autouse=True)
def _sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bandit_hpo.forecast.training.N_EPOCHS", 2)
    verbosity = optuna.logging.get_verbosity()
    yield
    optuna.logging.set_verbosity(verbosity)


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, encoding="utf-8")


def test_help_has_an_example_and_imports_nothing_heavy():
    done = run_python(
        "import sys; from bandit_hpo.cli import main; main(['forecast', '--help']);"
        "sys.exit(bool({'torch', 'pandas', 'optuna', 'numpy'} & set(sys.modules)))"
    )
    assert done.returncode == 0
    assert "bandit-hpo forecast --demo" in done.stdout


def test_a_run_writes_its_files_and_prints_json(capsys):
    assert main(["forecast", *PARIS, "--test-from", "2024-03-30", "--trials", "1", "--json"]) == 0
    printed, out = capsys.readouterr(), Path("runs/load")
    summary = json.loads(printed.out)
    assert summary == json.loads((out / "summary.json").read_text())
    assert "Tuning 1/1" in printed.err
    assert {"report.html", "model.safetensors", "study.journal"} < {path.name for path in out.iterdir()}

    table = pd.read_csv(out / "test_forecast.csv")
    assert list(table)[:4] == ["time", "actual", "forecast", "q05"]
    assert table["time"][[0, 26]].tolist() == ["2024-03-30T00:00:00+01:00", "2024-03-31T03:00:00+02:00"]
    assert table["actual"].isna().sum() == 2
    mape = 100 * (table["forecast"] / table["actual"] - 1).abs().mean()
    assert summary["scores"]["network"]["mape"] == pytest.approx(mape)


def test_two_jobs_fit_the_named_network_for_another_issue_time(capsys):
    options = ["--network", "tide", "--issue-time", "09:00", "--past-only", "temperature", "--jobs", "2"]
    assert main(["forecast", *PARIS, *options, "--trials", "1", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["issue_time"], summary["past_only"]) == ("09:00", ["temperature"])
    assert (summary["ensemble"][0]["params"]["network"], summary["caveats"][:-1]) == ("tide", [])


def test_a_refit_needs_no_search_and_overwrites_no_model(capsys):
    command = [
        "forecast",
        SIMULATED_LOAD,
        "--refit",
        str(Path(SIMULATED_LOAD).parents[1] / "v2"),
        "--out",
        "new",
    ]
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["trained_until"] == "2024-04-07"
    saved = Path("new/model.safetensors").read_bytes()
    assert main(command) == 1
    assert "--out new holds a model.safetensors already" in capsys.readouterr().err
    assert Path("new/model.safetensors").read_bytes() == saved


def test_the_table_is_printed_and_names_stay_text(capsys):
    name = "[/bold] :smile: \x1b[2J"
    pd.read_csv(SIMULATED_LOAD).rename(columns={"load": name}).to_csv("odd.csv", index=False)
    assert main(["forecast", "odd.csv", "--tz", "Europe/Paris", "--load-column", name, "--trials", "1"]) == 0
    printed = capsys.readouterr()
    for text in (r"[/bold] :smile: \x1b[2J", "Per-slot ridge", "wins", "Realised temperature flatters"):
        assert text in printed.out
    assert "\x1b" not in printed.out + printed.err


def test_the_demo_is_victoria_with_its_holidays(capsys, monkeypatch):
    monkeypatch.setattr(
        "bandit_hpo.forecast.evaluation.gradient_boosting", lambda _, test, seed: 0 * test.anchor
    )
    assert main(["forecast", "--demo", "--trials", "1", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["country"], summary["tz"]) == ("AU-VIC", "Australia/Melbourne")
    assert summary["scores"]["network"]["mape"] < summary["scores"]["seasonal_naive"]["mape"] / 2


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "give a file of load, or try --demo"),
        (["--demo", SIMULATED_LOAD], "leave out FILE"),
        (["--demo", "--tz", "UTC"], "leave out FILE and its options"),
        (["absent.csv"], "absent.csv"),
        (["empty.csv"], "empty.csv"),
        (["ambiguous.csv", "--tz", "UTC"], "--dayfirst or --monthfirst"),
        ([SIMULATED_LOAD], "such as --tz Europe/Paris"),
        ([SIMULATED_LOAD, "--tz", "Mars/Olympus"], "--tz Mars/Olympus"),
        ([*PARIS, "--load-column", "absent"], "--load-column absent"),
        ([*PARIS, "--country", "XX"], "--country XX is not known"),
        ([*PARIS, "--test-from", "2030-01-01"], "--test-from 2030-01-01"),
        ([*PARIS, "--trials", "0"], "--trials"),
        ([*PARIS, "--time", "0"], "--time"),
        ([*PARIS, "--horizon", "48"], "--horizon 48 is too long"),
        ([*PARIS, "--issue-time", "9am"], "--issue-time 9am is not a time of day"),
        ([*PARIS, "--network", "gpt"], "'gpt' is not among the registered networks"),
        ([*PARIS, "--known-ahead", "price"], "--known-ahead price is not a column"),
        ([*PARIS, "--refit", "model", "--trials", "3"], "leave out --trials"),
        ([*PARIS, "--trials", "many"], "--trials"),
        ([*PARIS, "--label", "middle"], "--label"),
        ([*PARIS, "--no-such-option"], "--no-such-option"),
        ([*PARIS, "--out", "empty.csv/run"], "--out empty.csv/run cannot be written"),
    ],
)
def test_a_fault_is_one_line_before_any_work(capsys, args, cause):
    Path("empty.csv").touch()
    Path("ambiguous.csv").write_text("time,load\n01/02/2024 00:00,1\n01/02/2024 01:00,2\n")
    assert main(["forecast", *args]) in (1, 2)
    printed = capsys.readouterr()
    [line] = printed.err.splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert (printed.out, Path("runs").exists()) == ("", False)


def test_a_missing_extra_gives_its_install_line():
    done = run_python(
        "import sys; sys.modules['torch'] = None; from bandit_hpo.cli import main;"
        "sys.exit(main(['forecast', '--demo']))"
    )
    [line] = done.stderr.splitlines()
    assert (done.returncode, 'pip install ".[forecast]"' in line) == (1, True)


def test_an_interrupt_says_how_to_resume(capsys, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("bandit_hpo.forecast.tuning.train", interrupt)
    assert main(["forecast", *PARIS]) == 130
    assert "The same command resumes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("pass load='Net MW' or tz=", "pass --load-column 'Net MW' or --tz"),
        ("the file's seed=3; pass time=", "the file's --seed 3; pass --time-column"),
        ("column 'a load=1' of data/time=2019/a.csv", "column 'a load=1' of data/time=2019/a.csv"),
    ],
)
def test_keywords_become_options_but_users_text_stays(message, reworded):
    assert as_options(message, OPTIONS) == reworded


def test_a_terminal_gets_progress_bars():
    screen = io.StringIO()
    with progress_bars(Console(file=screen, force_terminal=True, force_interactive=True, width=80)) as show:
        show("Tuning", 3, 40, "best so far")
    assert all(text in screen.getvalue() for text in ("Tuning", "━", "3/40", "best so far"))


def test_a_model_reads_later_files_as_it_read_those_of_training(capsys):
    """Only the clock change in the long file shows that its stamps mark the ends of the hours."""
    series = read_load(SIMULATED_LOAD, tz="Europe/Paris")
    table = series.frame.tz_convert(series.tz).tz_localize(None).shift(freq="1h").iloc[5:]
    table[:"2024-04-07 00:00"].to_csv("load.csv", date_format="%d/%m/%Y %H:%M")
    assert main(["forecast", "load.csv", "--tz", series.tz, "--trials", "1", "--out", "run"]) == 0
    model = Forecaster.load("run")

    # The same hours ten weeks on: no clock change, and no day past the 12th.
    recent = table["2024-03-04 05:00":"2024-03-14 00:00"].shift(freq="89D")
    recent.assign(load=recent["load"][:-24]).to_csv("recent.csv", date_format="%d/%m/%Y %H:%M")
    capsys.readouterr()
    assert main(["predict", "run", "recent.csv"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    starts = recent.shift(freq="-1h").tz_localize(series.tz).tz_convert("UTC")
    expected = model.predict(replace(series, frame=starts), day="2024-06-10")
    assert printed["forecast"].tolist() == pytest.approx(expected["forecast"].tolist())

    with pytest.raises(ValueError, match=r"were read with label='end'; read this one with model\.read"):
        model.predict(read_load("recent.csv", tz=series.tz, dayfirst=True))
