import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import types
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cloudpickle
import loky
import pytest
from distributed import Client, LocalCluster

from bandit_hpo import Choice, Float, tune
from bandit_hpo.tuner import SearchFailed
from bandit_hpo.workers.process import is_alive

FATES = {"fate": Choice(["fine", "raise", "die", "exit", "also fine"], default="fine")}


def errors(result):
    return {trial.params["fate"]: trial.error for trial in result.trials}


@pytest.fixture
def fated():
    def objective(params):
        match params["fate"]:
            case "raise":
                raise RuntimeError(threading.Lock().__class__.__name__, threading.Lock())
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
            case "exit":
                sys.exit(3)
        time.sleep(0.3)
        return 1

    return objective


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("own", [True, False], ids=["n_jobs", "executor"])
def test_a_trial_that_raises_or_kills_its_worker_costs_only_itself(own, fated):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        found = errors(tune(fated, FATES, n_trials=5, n_jobs=2, executor=None if own else executor))
    assert found.pop("raise").startswith("RuntimeError: ('lock'")
    assert found == {
        "fine": None,
        "also fine": None,
        "die": "the trial's worker process died with SIGKILL(-9)",
        "exit": "SystemExit: 3",
    }


@pytest.mark.parametrize("threads", [False, True])
def test_a_trial_past_its_time_limit_is_killed_with_its_children(threads, tmp_path, until):
    def objective(params):
        if params["fate"] == "hang":
            child = subprocess.Popen(["sleep", "600"])
            (tmp_path / "child").write_text(str(child.pid))
            child.wait()
        return 1

    with ThreadPoolExecutor(1) as executor:
        space = {"fate": Choice(["hang", "fine"], default="hang")}
        result = tune(objective, space, n_trials=2, trial_timeout=1, executor=executor if threads else None)
    assert errors(result) == {"hang": "the trial passed its time limit of 1 s", "fine": None}
    until(lambda: not is_alive(int((tmp_path / "child").read_text())))


def test_a_worker_that_dies_between_trials_costs_nothing(until):
    def kill(result, trial):
        os.kill(int(trial.value), signal.SIGKILL)
        until(lambda: not is_alive(int(trial.value)))

    result = tune(
        lambda params: os.getpid(), {"x": Float(0, 1)}, n_trials=2, trial_timeout=60, callbacks=[kill]
    )
    assert result.tally() == {"complete": 2}


def test_a_slow_trial_does_not_hold_up_the_other_worker(tmp_path):
    def objective(params):
        while params["x"] == 0.25 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return params["x"]

    def release(result, trial):
        order.append(trial.number)
        if len(order) == 7:
            (tmp_path / "go").touch()

    order = []
    tune(objective, {"x": Float(0, 1, default=0.25)}, n_trials=8, n_jobs=2, callbacks=[release])
    assert order == [1, 2, 3, 4, 5, 6, 7, 0]


def test_workers_share_out_the_cores_and_leave_no_process(monkeypatch, until):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "999")

    def objective(params):
        import numpy  # noqa: F401
        import threadpoolctl

        yield max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        yield os.getpid()

    trials = tune(objective, {"x": Float(0, 1)}, n_trials=4, n_jobs=2).trials
    assert {trial.curve[1] for trial in trials} == {max(1, loky.cpu_count() // 2)}
    assert os.environ["OPENBLAS_NUM_THREADS"] == "999"
    until(lambda: not any(is_alive(int(trial.value)) for trial in trials))


def test_threads_share_the_objective_and_the_executor_stays_open():
    meeting = threading.Barrier(3, timeout=60)
    with ThreadPoolExecutor(3) as executor:
        result = tune(lambda params: meeting.wait(), {"x": Float(0, 1)}, n_trials=6, executor=executor)
        assert executor.submit(abs, -1).result() == 1
    assert sorted(trial.value for trial in result.trials) == [0, 0, 1, 1, 2, 2]


def test_a_broken_objective_shows_the_workers_traceback():
    with pytest.raises(SearchFailed, match="ZeroDivisionError") as caught:
        tune(lambda params: 1 / 0, {"x": Float(0, 1)}, n_trials=1000, n_jobs=2)
    assert "in <lambda>" in caught.value.__notes__[0]


def test_a_function_from_a_module_that_workers_cannot_import_is_sent_whole(tmp_path, monkeypatch):
    module = types.ModuleType("made_on_the_fly")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec("def half(x): return x / 2\ndef loss(params): return half(params['x'])", vars(module))
    assert tune(module.loss, {"x": [3]}, n_trials=1, n_jobs=2).best_value == 1.5
    assert not cloudpickle.list_registry_pickle_by_value()


def test_an_objective_that_cannot_be_pickled_is_refused():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to another process"):
        tune(lambda params: lock.locked(), {"x": Float(0, 1)}, n_jobs=2)


def test_an_executor_that_was_shut_down_fails_no_trial(tmp_path):
    executor, space = ProcessPoolExecutor(1), {"x": Float(0, 1)}
    executor.shutdown()
    with pytest.raises(RuntimeError, match="after shutdown"):
        tune(lambda params: 0, space, executor=executor, storage=tmp_path / "j")
    result = tune(lambda params: 0, space, n_trials=1, storage=tmp_path / "j")
    assert result.tally() == {"interrupted": 1, "complete": 1}


def test_on_dask_a_killed_worker_loses_nothing_and_a_deadly_trial_only_itself(client, fated):
    def kill_a_worker(result, trial):
        if trial.number == 2:
            os.kill(max(client.run(os.getpid).values()), signal.SIGKILL)

    def unique(params):
        time.sleep(0.1)
        return time.time_ns() % 10**9

    # Equal settings, which Dask would take for one task.
    result = tune(unique, {"x": [0]}, n_trials=8, executor=client, callbacks=[kill_a_worker])
    assert result.tally() == {"complete": 8}
    assert len({trial.value for trial in result.trials}) == 8

    client.cluster.scheduler.allowed_failures = 0
    space = {"fate": Choice(["fine", "die"], default="fine")}
    found = errors(tune(fated, space, n_trials=2, n_jobs=1, executor=client.get_executor()))
    assert found == {"fine": None, "die": "the trial's worker died each time that Dask ran it"}

    space = {"seconds": Choice([0, 600])}
    result = tune(
        lambda p: time.sleep(p["seconds"]) or 1, space, n_trials=2, executor=client, trial_timeout=1
    )
    assert result.tally() == {"complete": 1, "failed": 1}
