import math
import time

import numpy as np
import optuna
import pytest

from bandit_hpo import Choice, Float, Int, KernelUCBSampler, Tuner, tune
from bandit_hpo.tuner import SearchFailed, as_optuna_objective, evaluate

SPACE = {"x": Float(-5, 5), "n": Int(1, 8), "act": Choice(["relu", "gelu"])}


def bowl(params):
    return (params["x"] - 1) ** 2 + (params["n"] - 3) ** 2 + (params["act"] == "relu")


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_tune_finds_the_optimum(direction, sign):
    result = tune(lambda params: sign * bowl(params), SPACE, n_trials=40, direction=direction, seed=0)
    assert result.best_params == {"x": pytest.approx(1, abs=0.1), "n": 3, "act": "gelu"}
    assert result.best_value == sign * bowl(result.best_params) == result.study.best_value
    assert result.recommend() == {"x": pytest.approx(1, abs=0.1), "n": 3, "act": "gelu"}


def test_tune_ask_and_tell_and_the_sampler_make_the_same_trials():
    tuner = Tuner(SPACE, seed=3)
    for _ in range(12):
        trial = tuner.ask()
        tuner.tell(trial, bowl(trial.params))
    study = optuna.create_study(sampler=KernelUCBSampler(seed=3))
    study.optimize(as_optuna_objective(bowl, SPACE), n_trials=12)
    tuned = tune(bowl, SPACE, n_trials=12, seed=3)
    assert [t.params for t in tuned.trials] == [t.params for t in study.trials]
    assert [t.params for t in tuner.result.trials] == [t.params for t in study.trials]


def test_a_batch_is_distinct_and_can_be_told_in_any_order_by_a_later_process(tmp_path):
    batch = Tuner(SPACE, storage=tmp_path / "j").ask(8)
    assert len({tuple(trial.params.values()) for trial in batch}) == 8
    later = Tuner(SPACE, storage=tmp_path / "j")
    assert later.pending == batch
    for trial in reversed(batch):
        assert later.tell(trial.number, bowl(trial.params)).value == bowl(trial.params)
    assert not later.pending


def test_a_mistaken_tell_is_refused_and_changes_nothing():
    tuner = Tuner(SPACE)
    trial = tuner.ask()
    with pytest.raises(TypeError, match=r"a number, not '0\.5'"):
        tuner.tell(trial, "0.5")
    with pytest.raises(ValueError, match="trial 7 has not been asked for"):
        tuner.tell(7, 1)
    assert tuner.tell(trial, np.float32([0.5])).value == 0.5
    with pytest.raises(ValueError, match="trial 0 is already complete"):
        tuner.tell(trial, 1)
    assert tuner.tell(tuner.ask(), MemoryError("too wide")).error == "MemoryError: too wide"


def test_known_results_and_enqueued_settings_are_used():
    tuner = Tuner(SPACE, seed=0)
    tuner.add({"x": 1, "n": 3, "act": "gelu"}, 0)
    tuner.enqueue({"n": 8})
    result = tuner.run(bowl, n_trials=3)
    assert (result.best_trial.number, result.trials[1].params["n"], len(result.trials)) == (0, 8, 3)
    with pytest.raises(ValueError, match="no value for 'act'"):
        tuner.add({"x": 1, "n": 3}, 0)


def test_the_result_as_a_frame_and_as_text():
    def objective(params):
        if params["value"] == 2:
            raise KeyError("two")
        yield from [9, params["value"]]

    result = tune(objective, {"value": Int(1, 3, default=3)}, n_trials=3, seed=0)
    frame = result.frame.sort_values("param_value")
    assert list(frame.columns) == ["state", "value", "steps", "seconds", "error", "param_value"]
    assert frame["state"].tolist() == ["complete", "failed", "complete"]
    np.testing.assert_equal(frame["value"].to_numpy(), [1, np.nan, 3])
    assert frame["error"].dropna().tolist() == ["KeyError: 'two'"]
    assert repr(result) == f"Result(best 1 in trial {frame.index[0]} with value=1; 2 complete, 1 failed)"
    assert len(optuna.visualization.plot_intermediate_values(result.study).data) == 2


def test_a_generators_return_value_is_its_result_and_a_long_curve_is_thinned():
    def objective(params):
        yield from range(10_001, 0, -1)
        return -1

    (trial,) = tune(objective, SPACE, n_trials=1).trials
    assert (trial.value, trial.curve[128], trial.curve[10_001]) == (-1, 9874, 1)
    assert len(trial.curve) < 600


def test_a_callback_sees_each_trial_and_can_end_the_search(capsys):
    seen = []
    callbacks = [lambda result, trial: seen.append(trial.value) or 1, lambda result, trial: trial.number == 4]
    result = tune(bowl, SPACE, callbacks=callbacks, progress=True)
    assert seen == [bowl(trial.params) for trial in result.trials]
    assert len(seen) == 5
    assert "5/50" in capsys.readouterr().err


def test_the_time_budget_is_a_total_over_runs(tmp_path):
    def slow(params):
        time.sleep(0.2)
        return 0

    n_trials = len(tune(slow, SPACE, timeout=0.5, storage=tmp_path / "j").trials)
    assert 1 <= n_trials <= 3
    assert len(tune(slow, SPACE, timeout=0.2 * n_trials, storage=tmp_path / "j").trials) == n_trials


def test_a_failing_region_costs_only_its_own_trials_and_is_avoided():
    def objective(params):
        return math.sqrt(-0.5 - params["x"])

    result = tune(objective, {"x": Float(-5, 5)}, n_trials=30, seed=0)
    assert sum(result.tally().values()) == 30 > result.tally()["complete"] > 15
    assert result.trials[0].state == "failed"
    assert result.trials[0].error.startswith("ValueError")
    assert "math.sqrt" in result.study.trials[0].user_attrs["traceback"]


@pytest.mark.parametrize(
    ("objective", "message"),
    [(lambda params: params["typo"], "KeyError: 'typo'"), (lambda params: None, "a number, not None")],
)
def test_a_broken_objective_is_shown_and_its_trials_are_given_back(objective, message, tmp_path):
    with pytest.raises(SearchFailed, match=f"the first 8 trials all failed: .*{message}"):
        tune(objective, SPACE, n_trials=1000, storage=tmp_path / "j")
    assert tune(bowl, SPACE, n_trials=5, storage=tmp_path / "j").tally() == {"interrupted": 8, "complete": 5}


def test_errors_count_as_failures_once_another_run_has_succeeded(tmp_path):
    def fails_while_another_succeeds(params):
        Tuner(SPACE, storage=tmp_path / "j").add({"x": 0, "n": 1, "act": "relu"}, 1.0)
        raise ValueError("bad settings")

    result = tune(fails_while_another_succeeds, SPACE, n_trials=2, storage=tmp_path / "j")
    assert result.tally() == {"failed": 1, "complete": 1}


def test_a_search_of_nothing_but_nan_says_so():
    result = tune(lambda params: math.nan, SPACE, n_trials=12)
    assert repr(result) == "Result(12 failed)"
    with pytest.raises(ValueError, match="12 failed, the last because the objective's value is NaN"):
        _ = result.best_params


def test_evaluate_keeps_the_order_and_marks_failures():
    values = evaluate(lambda params: 1 / params["x"], [{"x": x} for x in (1, 0, 4, 2)], n_jobs=2)
    np.testing.assert_equal(values, [1, np.nan, 0.25, 0.5])


@pytest.mark.parametrize(
    "option",
    [
        {"n_trials": -1},
        {"n_trials": 2.5},
        {"timeout": -1},
        {"trial_timeout": 0},
        {"n_jobs": 0},
        {"n_jobs": 10**6},
        {"direction": "min"},
        {"executor": 4},
        {"callbacks": print},
        {"pruner": optuna.pruners.MedianPruner()},
        {"storage": 3},
    ],
    ids=lambda option: next(iter(option)),
)
def test_a_faulty_option_is_named(option):
    with pytest.raises((ValueError, TypeError), match=next(iter(option))):
        tune(bowl, SPACE, **option)
