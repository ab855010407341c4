"""Branches, ranges that move, values that the user fixes, and trials from elsewhere."""

import math

import numpy as np
import optuna
import pytest


def nested(trial):
    if trial.suggest_categorical("model", ["forest", "svm"]) == "forest":
        return 0.3 + (trial.suggest_int("depth", 1, 20) - 15) ** 2 / 100
    loss = math.log10(trial.suggest_float("C", 1e-3, 1e3, log=True) / 10) ** 2 / 10
    if trial.suggest_categorical("kernel", ["linear", "rbf"]) == "linear":
        return loss + 0.2
    return loss + math.log10(trial.suggest_float("gamma", 1e-4, 1, log=True) / 1e-3) ** 2 / 10


@pytest.mark.parametrize("seed", range(3))
def test_nested_branches_are_modelled(run, seed):
    assert run(nested, 50, seed=seed).best_value < 0.002


def test_parameters_that_an_integer_switches_on_are_modelled(run):
    def objective(trial):
        layers = trial.suggest_int("layers", 1, 4)
        return sum((trial.suggest_float(f"width{i}", 0, 1) - 0.8) ** 2 - 0.1 for i in range(layers))

    assert run(objective, 60).best_value < -0.395


def test_a_recommendation_has_the_parameters_of_one_branch(run, any_sampler):
    rng = np.random.default_rng(0)
    study = run(
        lambda t: nested(t) + t.suggest_int("fixed", 7, 7) + 0.1 * rng.normal(), 80, sampler=any_sampler
    )
    recommended = study.sampler.recommend(study)
    assert nested(replay := optuna.trial.FixedTrial(recommended)) < 0.35
    assert recommended == replay.params | {"fixed": 7}


@pytest.mark.parametrize(("low", "high"), [(2.9, 3.2), (-30, 20), (20, 30), (4, 5)])
def test_a_changed_range_is_searched_with_what_was_learnt(run, low, high):
    def objective(trial, low=0, high=10):
        return sum((trial.suggest_float(name, low, high) - best) ** 2 for name, best in [("x", 3), ("y", 14)])

    study = run(objective, 30)
    study.optimize(lambda trial: objective(trial, low, high), n_trials=25)
    best = min(study.trials[30:], key=lambda trial: trial.value).params
    assert [best["x"], best["y"]] == pytest.approx(np.clip([3, 14], low, high), abs=0.03 * (high - low))


def test_a_range_may_depend_on_another_parameter(run, any_sampler):
    def objective(trial):
        floor = trial.suggest_float("floor", 0, 1)
        return (floor - 0.3) ** 2 + (trial.suggest_float("ceiling", floor, 1) - 0.6) ** 2

    study = run(objective, 60, sampler=any_sampler)
    assert all(trial.params["floor"] <= trial.params["ceiling"] for trial in study.trials)
    assert study.best_value < 0.005


def ridge(trial):
    x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
    return 4 * (x - y) ** 2 + (x - 0.2) ** 2


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("enqueued", [True, False])
def test_free_parameters_are_chosen_for_the_fixed_ones(run, enqueued):
    study = run(ridge, 25)
    if enqueued:
        for _ in range(8):
            study.enqueue_trial({"y": 0.9})
    else:
        study.sampler = optuna.samplers.PartialFixedSampler({"y": 0.9}, study.sampler)
    study.optimize(ridge, n_trials=8)
    assert min(study.trials[25:], key=lambda trial: trial.value).params["x"] == pytest.approx(0.76, abs=0.05)


@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_an_enqueued_value_out_of_range_causes_no_repeats(run, n_distinct):
    def objective(trial):
        return trial.suggest_float("x", 0.1, 1, log=True) + trial.suggest_int("n", 1, 9)

    study = run(objective, 0)
    study.enqueue_trial({"x": 5.0, "n": 100})
    study.enqueue_trial({"x": 0.001, "n": -3})
    study.optimize(objective, n_trials=30)
    assert n_distinct(study.trials) == 30
    assert min(trial.value for trial in study.trials[2:]) == pytest.approx(1.1)


def test_added_trials_may_disagree_about_a_parameter(run, any_sampler):
    study = run(ridge, 0, sampler=any_sampler)
    choices = {"x": optuna.distributions.CategoricalDistribution(["low", "high"])}
    study.add_trial(optuna.create_trial(params={"x": "low"}, distributions=choices, value=9.0))
    study.optimize(ridge, n_trials=40)
    assert all(0 <= trial.params["x"] <= 1 for trial in study.trials[1:])


def mean_log_regret(run, objective, prepare, n_trials):
    regrets = []
    for seed in range(5):
        study = run(objective, 0, seed=seed)
        prepare(study, seed)
        study.optimize(objective, n_trials=n_trials)
        regrets.append(math.log10(min(trial.value for trial in study.trials[-n_trials:]) + 1e-4))
    return np.mean(regrets)


def test_a_good_guess_helps_and_a_bad_one_does_no_lasting_harm(run, bowl):
    def regret(guess, n_trials):
        def prepare(study, seed):
            study.enqueue_trial({f"x{i}": x for i, x in enumerate(guess * 3)})

        return mean_log_regret(run, lambda trial: bowl(trial, 6), prepare, n_trials)

    assert regret([0.25, 0.7], 12) < regret([], 12) - 0.5
    assert regret([0.95, 0.05], 60) < regret([], 60) + 0.4


@pytest.mark.parametrize(
    ("earlier", "n_trials", "most_change"),
    [
        (lambda loss: loss, 10, -0.7),
        (lambda loss: 50 * loss - 100, 10, -0.5),
        (lambda loss: -loss, 60, 0.4),
        (lambda loss: 3 - loss, 60, 0.4),
    ],
    ids=["same", "rescaled", "opposite-and-lower", "opposite-and-higher"],
)
def test_an_earlier_study_helps_and_a_wrong_one_does_no_lasting_harm(
    run, bowl, earlier, n_trials, most_change
):
    def objective(trial):
        return bowl(trial, 5)

    def inherit(study, seed):
        study.add_trials(run(lambda trial: earlier(objective(trial)), 40, seed=seed + 9).trials)

    cold = mean_log_regret(run, objective, lambda *_: None, n_trials)
    assert mean_log_regret(run, objective, inherit, n_trials) < cold + most_change
