import os
import shutil
import signal
import socket
import threading
import time
from pathlib import Path

import optuna
import pytest

from bandit_hpo import Choice, Float, Int, Tuner, tune
from bandit_hpo.tuner import ledger, load_study, stored_space
from bandit_hpo.workers.process import is_alive

SPACE = {"x": Float(0, 1), "kind": Choice(["a", "b"])}

# Each trial logs its process. From the sixth on, trials hang while the file `hang` exists.
SCRIPT = """
    import os, sys, time
    from pathlib import Path
    from bandit_hpo import Choice, Float, tune

    def objective(params):
        with open("calls", "ab", buffering=0) as calls:
            calls.write(b"%d\\n" % os.getpid())
            end = calls.tell()
        if len(Path("calls").read_text()[:end].split()) > 5:
            while Path("hang").exists():
                time.sleep(0.05)
        return params["x"]

    space = {"x": Float(0, 1), "kind": Choice(["a", "b"])}
    result = tune(objective, space, n_trials=12, storage=sys.argv[1], n_jobs=int(sys.argv[2]), seed=0)
    assert result.tally()["complete"] == 12
"""


def objective(params):
    return params["x"]


def calls(folder):
    return list(map(int, (folder / "calls").read_text().split())) if (folder / "calls").exists() else []


@pytest.mark.parametrize(
    ("name", "n_jobs", "blow"),
    [("j", 1, signal.SIGKILL), ("j", 2, signal.SIGKILL), ("s.db", 1, signal.SIGINT), ("j", 2, signal.SIGINT)],
)
def test_a_run_that_is_ended_resumes_to_the_same_total(name, n_jobs, blow, tmp_path, launch, until):
    (tmp_path / "hang").touch()
    process = launch(SCRIPT, name, n_jobs)
    until(lambda: len(calls(tmp_path)) > 5 and len(set(calls(tmp_path)[5:])) == n_jobs)
    before = [t for t in load_study(tmp_path / name).trials if t.value is not None]
    # Ctrl-C goes to the whole group. A kill of the parent alone must end its workers too.
    (os.killpg if blow == signal.SIGINT else os.kill)(process.pid, blow)
    assert process.wait(60) != 0
    until(lambda: not any(map(is_alive, calls(tmp_path))))

    result = tune(objective, SPACE, n_trials=12, storage=tmp_path / name)
    assert result.tally() == {"complete": 12, "interrupted": n_jobs}
    assert len(before) >= 4
    assert all(result.study.trials[trial.number] == trial for trial in before)


def test_two_processes_share_one_postgresql_study_and_one_budget(postgres, tmp_path, launch, until):
    (tmp_path / "hang").touch()
    processes = [launch(SCRIPT, postgres, 1) for _ in range(2)]
    until(lambda: len(set(calls(tmp_path)[5:])) == 2)
    (tmp_path / "hang").unlink()
    assert [process.wait(90) for process in processes] == [0, 0]
    done = [trial.params for trial in load_study(postgres).trials if trial.value is not None]
    assert len(calls(tmp_path)) == len({tuple(params.values()) for params in done}) == 12


def test_threads_that_race_for_one_journal_keep_to_the_budget(tmp_path):
    evaluated = []

    def run():
        tune(lambda params: evaluated.append(0) or 0, SPACE, n_trials=20, storage=tmp_path / "j")

    threads = [threading.Thread(target=run) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(evaluated) == sum(trial.value == 0 for trial in load_study(tmp_path / "j").trials) == 20


@pytest.mark.parametrize(
    ("beat", "expected"), [(0.02, {"complete": 2}), (99, {"interrupted": 1, "complete": 3})]
)
def test_a_trial_on_another_host_is_awaited_until_it_falls_silent(beat, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "BEAT", beat)
    monkeypatch.setattr(ledger, "LONGEST_SILENCE", 1.5)
    begun, release = threading.Event(), threading.Event()

    def slow(params):
        begun.set()
        release.wait(3 if beat < 1 else 60)
        return -1

    first = threading.Thread(
        target=tune, args=(slow, SPACE), kwargs={"n_trials": 1, "storage": tmp_path / "j"}
    )
    first.start()
    begun.wait(60)
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    result = tune(objective, SPACE, n_trials=2, storage=tmp_path / "j")
    release.set()
    first.join()
    # Even a trial that was given up for dead keeps its result.
    assert (result.tally(), result.best_value) == (expected, -1)


def test_a_process_with_the_number_of_a_dead_owner_is_not_taken_for_it():
    assert is_alive(os.getpid(), time.time())
    assert not is_alive(os.getpid(), time.time() - 24 * 3600)


def test_resuming_equals_never_stopping(tmp_path):
    tune(objective, SPACE, n_trials=7, seed=1, storage=tmp_path / "j")
    resumed = tune(objective, SPACE, n_trials=12, seed=1, storage=tmp_path / "j")
    whole = tune(objective, SPACE, n_trials=12, seed=1)
    assert [t.params for t in resumed.trials] == [t.params for t in whole.trials]


def test_a_journal_cut_anywhere_keeps_its_finished_trials(tmp_path, monkeypatch):
    tune(objective, SPACE, n_trials=2, storage=tmp_path / "j")
    whole = (tmp_path / "j").read_bytes()
    monkeypatch.setattr(ledger, "is_alive", lambda pid, since: False)
    for length in [4, *range(30, len(whole), 211), len(whole) - 1]:
        (tmp_path / "cut").write_bytes(whole[:length])
        (tmp_path / "cut.lock").touch()
        tally = tune(objective, SPACE, n_trials=3, storage=tmp_path / "cut").tally()
        assert tally["complete"] == 3 >= sum(tally.values()) - 1
        assert (tmp_path / "cut").read_bytes().startswith(whole[: whole.rfind(b"\n", 0, length) + 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"direction": "maximize"}, "its direction is minimize, not maximize"),
        ({"space": {"x": Float(0, 1)}}, "it has the parameter 'kind'"),
        ({"space": SPACE | {"y": Int(0, 1)}}, "it has no parameter 'y'"),
        ({"space": SPACE | {"x": Int(0, 1)}}, "its 'x' is Float"),
        ({"space": SPACE | {"x": Float(0.5, 2)}}, r"its 'x' is Float\(low=0.0"),
        ({"space": SPACE | {"kind": ["b", "a"]}}, "its 'kind' is Choice"),
        ({"space": SPACE | {"x": Float(0, 1, when={"kind": "a"})}}, "its 'x' has when"),
    ],
)
def test_an_incompatible_search_is_refused_and_writes_no_trial(change, message, tmp_path):
    tune(objective, SPACE, n_trials=2, storage=tmp_path / "j")
    with pytest.raises(ValueError, match=f"cannot be resumed: {message}"):
        tune(objective, **{"space": SPACE, **change}, storage=tmp_path / "j")
    assert len(tune(objective, SPACE, n_trials=2, storage=tmp_path / "j").trials) == 2


def test_a_range_may_widen(tmp_path):
    tune(objective, SPACE, n_trials=8, storage=tmp_path / "j", seed=0)
    wider = SPACE | {"x": Float(-1, 1)}
    assert tune(objective, wider, n_trials=20, storage=tmp_path / "j", seed=0).best_value < -0.9


@pytest.mark.parametrize("content", [b"time,load", b'{"op_code":0}\nnonsense\n{"op_code":0}\n'])
def test_a_file_that_is_no_sound_storage_is_refused_untouched(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match=r"neither a journal nor|is damaged"):
        Tuner(SPACE, storage=tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == content


def test_an_unreachable_database_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql+psycopg://me:secret@127.0.0.1:{closed.getsockname()[1]}/runs"
        with pytest.raises(OSError, match="cannot be opened") as caught:
            Tuner(SPACE, storage=url)
    assert "secret" not in str(caught.value)


def test_loading_creates_nothing_and_names_the_studies(tmp_path):
    for missing in (tmp_path / "j", f"sqlite:///{tmp_path}/s.db"):
        with pytest.raises(FileNotFoundError):
            load_study(missing)
    assert not list(tmp_path.iterdir())
    for name in "ab":
        Tuner(SPACE, storage=tmp_path / "s.db", study_name=name)
    assert optuna.get_all_study_names(f"sqlite:///{tmp_path}/s.db") == ["a", "b"]
    with pytest.raises(ValueError, match="'a', 'b'"):
        load_study(tmp_path / "s.db")


def test_a_study_of_format_1_opens_whole_and_goes_on(tmp_path, monkeypatch):
    journal = shutil.copy(Path(__file__).parent / "samples" / "tuner-v1.journal", tmp_path)
    space = {"sizes": Choice([(8,), (8, 8)], default=(8, 8)), "x": Float(0, 1, when={"sizes": [(8, 8)]})}
    stored = stored_space(load_study(journal))
    assert (stored.defaults, stored.conditions["x"]) == ({"sizes": "(8, 8)"}, {"sizes": ["(8, 8)"]})
    monkeypatch.setattr(ledger, "LONGEST_SILENCE", 0)
    result = tune(lambda params: 1, space, n_trials=4, storage=journal)
    states = ["complete", "failed", "interrupted", "interrupted", "complete", "complete"]
    assert [trial.state for trial in result.trials] == states
    assert result.trials[0].curve == {1: 2, 2: 0.5}
    assert result.trials[1].error == "ValueError: no"
    assert result.best_params == {"sizes": (8, 8), "x": 0.5}
