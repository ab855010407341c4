import json
import shutil
from dataclasses import replace
from pathlib import Path

import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from bandit_hpo.data import read_load
from bandit_hpo.forecast import Forecaster, tune_forecaster, tuning

# Written by release 0.1.0 from simulated load. Never edit these files: users have others like them.
SAMPLE = Path(__file__).parent / "samples" / "v1"


@pytest.fixture(scope="module")
def sample_series():
    return read_load(SAMPLE / "load.csv", tz="Europe/Paris")


@pytest.fixture
def stored_run(tmp_path):
    return Path(shutil.copytree(SAMPLE, tmp_path / "run"))


def open_journal(folder):
    storage = JournalStorage(JournalFileBackend(str(folder / "study.journal")))
    return optuna.load_study(study_name="forecast", storage=storage)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_a_version_1_model_still_gives_its_stored_forecasts(sample_series):
    stored = pd.read_csv(SAMPLE / "test_forecast.csv", index_col="time").drop(columns="actual")
    model = Forecaster.load(SAMPLE / "model.safetensors")
    days = stored.index.str[:10].unique()
    forecast = pd.concat([model.predict(sample_series, day=day) for day in days])
    pd.testing.assert_frame_equal(forecast.rename(pd.Timestamp.isoformat), stored, rtol=1e-5)


def test_a_version_1_run_resumes_after_a_kill(sample_series, stored_run):
    first = open_journal(stored_run).trials[0]
    open_journal(stored_run).ask()
    with (stored_run / "study.journal").open("a") as journal:
        journal.write('{"op_code":5,"wor')
    (stored_run / "study.journal.lock").touch()

    result = tune_forecaster(sample_series, country="fr", trials=2, out=stored_run)

    trials = open_journal(stored_run).trials
    assert trials[0] == first
    assert [trial.state for trial in trials] == [TrialState.COMPLETE, TrialState.FAIL, TrialState.COMPLETE]
    assert any(note.startswith("Resumed") for note in result.notes)
    old, new = (json.loads((folder / "summary.json").read_text()) for folder in (SAMPLE, stored_run))
    assert new == result.summary()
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
        patch.setattr(tuning, "fit_network", interrupt)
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
        (lambda s: replace(s, tz="Europe/Berlin"), {}, "a run with tz='Europe/Paris'"),
        (lambda s: replace(s, frame=s.frame + 0.1), {}, "a run with other data"),
        (lambda s: replace(s, frame=s.frame[["load"]]), {}, "a run with other data"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(sample_series, stored_run, change, options, message):
    with pytest.raises(ValueError, match=message):
        tune_forecaster(change(sample_series), **{"country": "FR", **options}, out=stored_run)
    assert contents(stored_run) == contents(SAMPLE)


@pytest.mark.parametrize("name", ["report.html", "summary.json", "study.journal", "run.json"])
def test_files_of_unknown_origin_are_never_overwritten(series, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match=name):
        tune_forecaster(series, out=tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_damaged_study_is_named(sample_series, stored_run):
    (stored_run / "study.journal").write_text("not\na journal\n")
    with pytest.raises(ValueError, match=r"study\.journal is damaged"):
        tune_forecaster(sample_series, country="FR", out=stored_run)


def test_a_folder_serves_one_run_at_a_time(series, tmp_path):
    with pytest.raises(ValueError, match="in use by another run"):
        tune_forecaster(series, out=tmp_path, on_progress=lambda _: tune_forecaster(series, out=tmp_path))
