"""The tuner's results, scikit-learn searches, and games that are played for real."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator

from bandit_hpo import BanditSearchCV, Choice, Float, Int, explain, tune

SPACE = {
    "x": Float(0, 1, default=1.0),
    "layers": Choice([(8,), (8, 8), (8, 8, 8)], default=(8, 8, 8)),
    "skip": Int(0, 2, default=2, when={"layers": [(8,)]}),
}


def network(params):
    return params["x"] * len(params["layers"]) + params.get("skip", 0) / 10


def network_gains(best):
    """By hand, for a best setting with one layer: x and skip each interact with layers."""
    assert best["layers"] == (8,)
    x, skip = best["x"], best["skip"] / 10
    return {"x": 2 * (1 - x), "layers": 1 + x - (0.2 + skip) / 2, "skip": (0.2 - skip) / 2}


@pytest.fixture(scope="module")
def result():
    return tune(lambda params: network(params) + 0.0, SPACE, n_trials=40, seed=0)


BEST = {"x": 0.25, "layers": (8,), "skip": 0}


def test_a_result_is_explained_from_its_defaults_in_its_own_terms(result):
    why = explain(result)
    assert (why.baseline, why.best) == ({"x": 1.0, "layers": (8, 8, 8), "skip": 2}, result.best_params)
    assert why.gain == pytest.approx(3 - result.best_value, abs=0.03)
    assert explain(result.study).contributions == why.contributions
    assert explain(result, {}).baseline_name == "average setting"
    assert explain(result.study, {"layers": (8, 8)}).gain == explain(result, {"layers": (8, 8)}).gain
    with pytest.raises(ValueError, match=r"layers=\(9,\), but the study searched only \[\(8,\), \(8, 8\)"):
        explain(result, {"layers": (9,)})


def test_measuring_is_exact_and_runs_each_setting_once(result):
    calls = []

    def objective(params):
        calls.append(dict(params))
        yield 99.0
        yield network(params)

    why = explain(result, best=BEST, objective=objective)
    assert why.contributions == pytest.approx(network_gains(BEST))
    assert (why.baseline_value, why.best_value) == (3, 0.25)
    # Of 8 coalitions, those without `layers` differ only in a parameter that is off.
    assert why.n_evaluations == len(calls) == 6
    assert all(("skip" in params) == (params["layers"] == (8,)) for params in calls)
    assert len(result.trials) == 40


def test_measuring_uses_the_tuner_s_workers(result):
    with ThreadPoolExecutor(2) as pool:
        in_threads = explain(result, best=BEST, objective=network, executor=pool)
    in_processes = explain(
        result, best=BEST, objective=lambda p: p["x"] * len(p["layers"]) + p.get("skip", 0) / 10, n_jobs=2
    )
    assert in_threads == in_processes
    assert in_processes.contributions == pytest.approx(network_gains(BEST))


def test_measuring_an_optuna_objective_from_the_average(search, bowl):
    why = explain(search(bowl, 5), best={"a": 0.5, "b": 0.5}, objective=bowl, budget=200)
    assert why.contributions == pytest.approx({"a": 10 / 12, "b": 3 / 12, "dummy": 0}, abs=0.02)
    assert why.intervals["a"][0] < 10 / 12 < why.intervals["a"][1] < 1.1
    assert why.n_evaluations <= 200


def test_measuring_many_parameters_keeps_to_the_budget(search):
    def objective(trial):
        return 0.0, sum(weight * trial.suggest_float(f"x{weight}", 0, 1) for weight in range(12))

    study = search(objective, 3, directions=["minimize", "maximize"])
    # The baseline lies outside the ranges, which only a measurement can cope with.
    baseline = {f"x{weight}": -1 for weight in range(12)}
    with pytest.warns(UserWarning, match="out of"):
        why = explain(study, baseline, target=1, objective=objective, budget=300)
    expected = {name: int(name[1:]) * (value + 1) for name, value in why.best.items()}
    assert why.contributions == pytest.approx(expected, abs=0.05)
    assert why.n_evaluations <= 300
    with pytest.raises(ValueError, match=r"budget=5 is too small.*at least 39"):
        explain(study, target=1, objective=objective, budget=5)


def test_a_failed_evaluation_counts_as_the_worst(search, bowl):
    def objective(params):
        return math.nan if (params["a"], params["b"]) == (0.5, 0) else 10 - 2 * params["a"] - 2 * params["b"]

    study, start = search(bowl, 3), {"a": 0, "b": 0, "dummy": 0}
    why = explain(study, start, best={"a": 0.5, "b": 0.5, "dummy": 0}, objective=objective)
    assert why.contributions == pytest.approx({"a": 0.5, "b": 1.5, "dummy": 0})
    assert "1 of the evaluations failed" in why.notes[-1]
    with pytest.raises(ValueError, match=r"objective gave no finite value; call it on \{'a'"):
        explain(study, start, objective=lambda params: params["misspelt"])


class Scored(BaseEstimator):
    def __init__(self, c=1, spread=1.0):
        self.c, self.spread = c, spread

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return math.log10(self.c) - self.spread**2


def test_a_search_is_explained_in_the_estimator_s_values_not_in_ranks_or_quantiles():
    space = {"c": [0.1, 1, 10, 100], "spread": stats.norm(0, 1)}
    fitted = BanditSearchCV(Scored(), space, n_iter=25, cv=2, random_state=0).fit(np.zeros((4, 1)))
    why = explain(fitted, {"c": 1, "spread": 1.0})
    assert why.best == fitted.best_params_
    assert why.baseline == pytest.approx({"c": 1, "spread": 1.0}, abs=1e-3)
    assert why.contributions == pytest.approx({"c": 2, "spread": 1}, abs=0.15)
    with pytest.raises(TypeError, match="fit it first"):
        explain(BanditSearchCV(Scored(), space))
