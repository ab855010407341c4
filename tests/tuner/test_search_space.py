import json

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_hpo import Choice, Float, Int, Tuner, tune
from bandit_hpo.tuner import SearchSpace

TREE = {
    "gamma": Float(1e-3, 1, log=True, when={"kernel": "rbf"}),
    "model": Choice(["svm", "forest", "linear"], default="forest"),
    "kernel": Choice(["rbf", "poly"], when={"model": "svm"}),
    "depth": Int(1, 9, default=7, when={"model": "forest"}),
    "penalty": Float(0, 1, when={"model": ["svm", "linear"]}),
}


def test_a_trial_has_just_the_parameters_whose_conditions_hold():
    result = tune(lambda params: len(params) + params.get("penalty", 1), TREE, n_trials=30, seed=0)
    assert {tuple(sorted(trial.params)) for trial in result.trials} == {
        ("depth", "model"),
        ("model", "penalty"),
        ("kernel", "model", "penalty"),
        ("gamma", "kernel", "model", "penalty"),
    }
    assert result.best_params == {"model": "linear", "penalty": pytest.approx(0, abs=0.02)}


def test_the_defaults_are_tried_first_and_once():
    assert Tuner(TREE).ask().params == {"model": "forest", "depth": 7}
    space = {"x": Float(0, 1, default=0.123), "limit": Choice([3, None], default=None)}
    trials = tune(lambda params: params["x"], space, n_trials=6, seed=0).trials
    assert trials[0].params == {"x": 0.123, "limit": None}
    assert [trial.params["x"] for trial in trials].count(0.123) == 1


def test_any_object_can_be_an_option_and_a_study_of_them_resumes(tmp_path):
    def space():
        return {"o": Choice([(8,), (8, 8), lambda: 1, lambda: 2, object(), np.arange(3), 1, 1.0, True, "1"])}

    tune(lambda params: 0.0, space(), n_trials=4, storage=tmp_path / "j")
    again = space()
    result = tune(lambda params: 0.0, again, n_trials=10, storage=tmp_path / "j")
    assert {id(trial.params["o"]) for trial in result.trials} == set(map(id, again["o"].options))


options = st.lists(st.none() | st.booleans() | st.integers(0, 2) | st.text("1 #2", max_size=4), min_size=1)


@given(options)
def test_each_option_comes_back_from_its_label_with_its_type(options):
    space = SearchSpace({"o": options})
    labels = space.distributions["o"].choices
    assert [repr(space.from_stored({"o": label})["o"]) for label in labels] == list(map(repr, options))


def test_a_space_survives_json():
    space = SearchSpace(TREE)
    again = SearchSpace.from_json(json.loads(json.dumps(space.to_json())))
    assert (again.distributions, again.defaults) == (space.distributions, {"model": "forest", "depth": 7})
    trial = optuna.trial.FixedTrial({"model": "svm", "kernel": "poly", "penalty": 0.5, "gamma": 0.1})
    assert again.suggest(trial) == {"model": "svm", "kernel": "poly", "penalty": 0.5}


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({}, "dict of 1 to 1000 names"),
        ({"x": (0, 1)}, r"'x' must be Float\(low, high\)"),
        ({1: Int(0, 1)}, "must be text"),
        ({"x": Float(0, 1, default=2)}, "the default 2 of 'x' is not in Float"),
        ({"x": Int(0, 9, step=3, default=4)}, "the default 4 of 'x'"),
        ({"x": Int(0, 1, when={"y": 1})}, "when names 'y'"),
        ({"x": Int(0, 1, when={"y": "c"}), "y": ["a", "b"]}, "condition of 'x', the value 'c' of 'y'"),
        ({"x": Int(0, 1, when={"y": 1}), "y": Int(0, 1, when={"x": 1})}, "circle"),
        ({"x": Choice(range(20_000))}, "use Int"),
    ],
)
def test_a_faulty_space_is_refused(space, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Tuner(space)
