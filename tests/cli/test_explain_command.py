import json

import optuna
import pytest

from bandit_hpo import Choice, Float, tune
from bandit_hpo.cli import main

SPACE = {"x": Float(0, 1, default=1.0), "[red]fast": Choice([False, True], default=False)}


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    path = tmp_path_factory.mktemp("explain") / "run.journal"
    tune(lambda p: 2 * p["x"] + 1 - p["[red]fast"], SPACE, n_trials=20, seed=0, storage=path)
    return path


def summary(capsys, *arguments):
    assert main(["explain", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("options", "x", "fast"),
    [
        ([], 2, 1),
        (["--average"], 1, 0.5),
        (["--baseline", "x=2.5e-1", "--baseline", "[red]fast = true"], 0.5, 0),
        (["--baseline-trial", "0", "--baseline", "x=0.5"], 1, 1),
    ],
)
def test_baselines(journal, capsys, options, x, fast):
    before = journal.read_bytes()
    found = summary(capsys, journal, *options)
    assert found["contributions"] == pytest.approx({"x": x, "[red]fast": fast}, abs=0.03)
    assert journal.read_bytes() == before


def test_the_table_and_the_report(journal, tmp_path, capsys):
    out = tmp_path / "new" / "why.html"
    assert main(["explain", str(journal), "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert "[red]fast" in printed
    assert "x earned the most" in printed
    assert "x earned the most" in out.read_text(encoding="utf-8")


def test_a_study_and_an_objective_are_chosen_from_a_database(tmp_path, capsys):
    url = f"sqlite:///{tmp_path / 'optuna.db'}"
    optuna.create_study(storage=url, study_name="empty")
    study = optuna.create_study(storage=url, study_name="two", directions=["minimize", "maximize"])
    study.optimize(lambda t: (t.suggest_float("a", 0, 1), t.suggest_float("b", 0, 1)), n_trials=10)
    assert summary(capsys, url, "--study", "two", "--target", "1")["effects"]["b"] > 0.9
    for options, message in [([], "give --study one of"), (["--study", "two"], "choose one with --target")]:
        assert main(["explain", url, *options]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--baseline", "x"], "'x' is not NAME=VALUE"),
        (["--baseline", "x=3"], "baseline has x=3.0, but the study searched"),
        (["--baseline-trial", "99"], "no trial 99"),
        (["--average", "--baseline", "x=0"], "it excludes --baseline"),
        (["--out", "."], "exists"),
    ],
)
def test_mistakes_are_told_in_a_line(journal, capsys, options, message):
    assert main(["explain", str(journal), *options]) != 0
    assert message in capsys.readouterr().err


def test_a_missing_storage_is_not_created(tmp_path, capsys):
    assert main(["explain", str(tmp_path / "none.journal")]) == 1
    assert "none.journal" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
