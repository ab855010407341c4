import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from optuna.trial import TrialState

from bandit_hpo.data import read_load
from bandit_hpo.forecast import Forecaster, tune_forecaster, tuning
from bandit_hpo.tuner import load_study

# Written from the simulated load in v1. Never edit these files: users have others like them.
SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(scope="module")
def sample_series():
    return read_load(SAMPLES / "v1/load.csv", tz="Europe/Paris")


@pytest.fixture
def stored_run(tmp_path):
    return Path(shutil.copytree(SAMPLES / "v3", tmp_path / "run"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_a_version_1_model_still_gives_its_stored_forecasts(sample_series, tmp_path):
    stored = pd.read_csv(SAMPLES / "v1/test_forecast.csv", index_col="time").drop(columns="actual")
    Forecaster.load(SAMPLES / "v1/model.safetensors").save(tmp_path / "saved again")
    for model in map(Forecaster.load, (SAMPLES / "v1", tmp_path / "saved again")):
        forecast = pd.concat(
            [model.predict(sample_series, day=day) for day in stored.index.str[:10].unique()]
        )
        pd.testing.assert_frame_equal(forecast.rename(pd.Timestamp.isoformat), stored, rtol=1e-5)
    with pytest.raises(ValueError, match="format 1, which holds no training settings"):
        model.refit(sample_series)


@pytest.mark.parametrize(("version", "loss"), [("v1", 8.60303), ("v2", 7.078287)])
def test_an_earlier_objectives_study_opens_but_is_not_resumed(sample_series, tmp_path, version, loss):
    run = Path(shutil.copytree(SAMPLES / version, tmp_path / "run"))
    best = json.loads((run / "summary.json").read_text())["ensemble"][0]["validation_mae"]
    assert load_study(run / "study.journal").best_value == best == pytest.approx(loss)
    with pytest.raises(ValueError, match=r"another release's search.*give another folder"):
        tune_forecaster(sample_series, country="FR", out=run)
    assert contents(run) == contents(SAMPLES / version)


@pytest.mark.parametrize(
    ("sample", "networks"), [("v2-networks", ["mlp", "tide", "tcn", "rnn"]), ("v3-seasons", ["mlp"])]
)
def test_a_stored_model_still_gives_its_stored_forecasts(sample_series, tmp_path, sample, networks):
    stored = pd.read_csv(SAMPLES / sample / "forecast.csv", index_col="time")
    Forecaster.load(SAMPLES / sample).save(tmp_path / "saved again")
    for model in map(Forecaster.load, (SAMPLES / sample, tmp_path / "saved again")):
        assert [member.recipe.network for member in model.ensemble.members] == networks
        forecast = model.predict(sample_series, day="2024-04-06")
        pd.testing.assert_frame_equal(forecast.rename(pd.Timestamp.isoformat), stored, rtol=1e-5)


def test_a_stored_run_resumes_after_a_kill(sample_series, stored_run):
    first = load_study(stored_run / "study.journal").trials[0]
    with (stored_run / "study.journal").open("a") as journal:
        journal.write('{"op_code":5,"wor')

    result = tune_forecaster(sample_series, country="fr", trials=2, out=stored_run)

    resumed, added = load_study(stored_run / "study.journal").trials
    assert (resumed, added.state) == (first, TrialState.COMPLETE)
    assert any(note.startswith("Resumed") for note in result.notes)
    new = json.loads((stored_run / "summary.json").read_text())
    assert new == result.summary()
    for version in ("v1", "v2", "v3"):
        old = json.loads((SAMPLES / version / "summary.json").read_text())
        assert {key: type(new[key]) for key in old} == {key: type(value) for key, value in old.items()}


def test_a_run_in_two_parts_equals_a_run_in_one(backtest, series, tmp_path):
    def stop_after_two(progress):
        if progress.done == 2:
            interrupt()

    with pytest.raises(KeyboardInterrupt):
        tune_forecaster(series, country="FR", trials=3, out=tmp_path, on_progress=stop_after_two)
    resumed = tune_forecaster(series, country="FR", trials=3, out=tmp_path)
    pd.testing.assert_frame_equal(resumed.forecast, backtest.forecast, check_exact=True)


def test_an_interrupted_trial_uses_none_of_the_budget(series, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tuning, "train", interrupt)
        with pytest.raises(KeyboardInterrupt):
            tune_forecaster(series, trials=1, out=tmp_path)
    interrupted, finished = tune_forecaster(series, trials=1, out=tmp_path).study.trials
    assert (interrupted.state, finished.state) == (TrialState.FAIL, TrialState.COMPLETE)
    assert finished.params == interrupted.params


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda s: s, {"seed": 1}, "a run with seed=0"),
        (lambda s: s, {"country": None}, "a run with country='FR'"),
        (lambda s: s, {"test_from": "2024-04-02"}, "a run with test_from='2024-03-31'"),
        (lambda s: s, {"issue_time": "9:00"}, "issue_time='00:00'"),
        (lambda s: s, {"networks": ["tcn"]}, "a run with networks of 'mlp', 'tide'"),
        (lambda s: s, {"past_only": ["temperature"]}, "past_only of none"),
        (lambda s: replace(s, tz="Europe/Berlin"), {}, "a run with tz='Europe/Paris'"),
        (lambda s: replace(s, frame=s.frame + 0.1), {}, "a run with other data"),
        (lambda s: replace(s, frame=s.frame[["load"]]), {}, "a run with other data"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(sample_series, stored_run, change, options, message):
    with pytest.raises(ValueError, match=message):
        tune_forecaster(change(sample_series), **{"country": "FR", **options}, out=stored_run)
    assert contents(stored_run) == contents(SAMPLES / "v3")


@pytest.mark.parametrize("name", ["report.html", "summary.json", "study.journal", "run.json"])
def test_files_of_unknown_origin_are_never_overwritten(series, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match=name):
        tune_forecaster(series, out=tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_damaged_study_is_named(sample_series, stored_run):
    (stored_run / "study.journal").write_text("not\na journal\n")
    with pytest.raises(ValueError, match=r"study\.journal"):
        tune_forecaster(sample_series, country="FR", out=stored_run)


def test_a_folder_serves_one_run_at_a_time(series, tmp_path):
    with pytest.raises(ValueError, match="in use by another process"):
        tune_forecaster(series, out=tmp_path, on_progress=lambda _: tune_forecaster(series, out=tmp_path))
