"""The search itself: it converges, wastes no trial, and tells merit from luck."""

import math
from functools import partial

import numpy as np
import optuna
import pytest
from optuna.trial import FixedTrial

from bandit_hpo import KernelUCBSampler


def test_it_finds_the_optimum_of_each_kind_of_parameter(run):
    def objective(trial):
        return (
            math.log10(trial.suggest_float("rate", 1e-6, 1, log=True) / 1e-2) ** 2 / 4
            + (trial.suggest_float("share", 0, 1, step=0.05) - 0.85) ** 2 * 4
            + (trial.suggest_int("depth", 2, 20, step=2) - 6) ** 2 / 50
            + {"a": 1, "b": 0.5, "c": 0}[trial.suggest_categorical("kind", ["a", "b", "c"])]
        )

    expected = {"rate": pytest.approx(1e-2, rel=0.2), "share": pytest.approx(0.85), "depth": 6, "kind": "c"}
    assert run(objective, 60).best_params == expected


def test_it_beats_tpe_given_half_the_trials(run, bowl):
    objective = partial(bowl, count=6)
    for seed in range(3):
        tpe = run(objective, 80, sampler=optuna.samplers.TPESampler, seed=seed)
        assert run(objective, 40, seed=seed).best_value < tpe.best_value


def test_it_converges_closely_despite_diverged_losses(run, bowl):
    assert run(lambda trial: 1e30 if (loss := bowl(trial)) > 0.5 else loss, 70).best_value < 1e-4


def test_it_finds_the_few_parameters_that_matter_among_many(run, bowl):
    def objective(trial):
        for index in range(45):
            trial.suggest_float(f"idle{index}", 0, 1)
        return bowl(trial, 5)

    assert run(objective, 100).best_value < 0.01


def test_it_beats_tpe_on_forty_parameters_that_all_matter(run):
    def styblinski_tang(trial):
        x = np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(40)])
        return float((x**4 - 16 * x**2 + 5 * x).sum() / 2)

    tpe = run(styblinski_tang, 100, sampler=optuna.samplers.TPESampler)
    assert run(styblinski_tang, 100).best_value < tpe.best_value


def test_integers_may_be_huge(run):
    study = run(lambda trial: (trial.suggest_int("n", 1, 2**40) / 2**40 - 0.3) ** 2, 25)
    assert study.best_params["n"] == pytest.approx(0.3 * 2**40, rel=0.01)


def test_a_long_study_goes_on_improving(run):
    def rippled(trial):
        x = np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(10)]) - 1.3
        return float(np.mean(x**2 + np.sin(3 * x) ** 2))

    losses = [trial.value for trial in run(rippled, 520).trials]
    assert min(losses) < 0.7 * min(losses[:160])


def test_exploration_spreads_the_trials(run, bowl):
    greedy, bold = (run(bowl, 30, sampler=partial(KernelUCBSampler, exploration=e)) for e in (0, 8))
    assert np.mean([t.value for t in bold.trials[10:]]) > 3 * np.mean([t.value for t in greedy.trials[10:]])


def test_the_start_is_the_centre_and_then_a_latin_hypercube(run, bowl):
    study = run(bowl, 9, sampler=partial(KernelUCBSampler, n_startup_trials=9))
    centre, *others = (list(trial.params.values()) for trial in study.trials)
    assert centre == [0.5] * 3
    assert np.sort(np.multiply(others, 8).astype(int), axis=0).T.tolist() == [list(range(8))] * 3


def grid(trial):
    return (trial.suggest_int("a", 0, 9) - 3) ** 2 + (trial.suggest_int("b", 0, 9) - 9) ** 2


def choices(trial):
    return sum(trial.suggest_categorical(name, [3, 1, 2]) for name in "abc")


def branches(trial):
    return trial.suggest_int("n", 1, 4) if trial.suggest_categorical("deep", [True, False]) else 2.5


def corner(trial):
    return trial.suggest_float("x", 0.1, 0.7) - trial.suggest_float("y", 1e-3, 7, log=True)


def wide_grid(trial):
    return trial.suggest_int("a", 1, 21, log=True) + trial.suggest_float("b", 0, 2, step=0.1)


@pytest.mark.parametrize(
    ("objective", "n_trials", "expected"),
    [
        (grid, 40, 40),
        (choices, 27, 27),
        (branches, 5, 5),
        (branches, 50, 5),
        (corner, 60, 60),
        (wide_grid, 441, 441),
    ],
)
def test_no_setting_repeats_while_untried_ones_remain(run, n_distinct, objective, n_trials, expected):
    assert n_distinct(run(objective, n_trials).trials) == expected


def test_settings_repeat_once_the_objective_has_shown_noise(run, n_distinct):
    rng, study = np.random.default_rng(0), run(grid, 0)
    for _ in range(2):
        study.enqueue_trial({"a": 5, "b": 5})
    study.optimize(lambda trial: grid(trial) + rng.normal(), n_trials=40)
    assert n_distinct(study.trials) < 35


def test_many_copies_of_one_point_do_no_harm(run, bowl):
    study = run(bowl, 0)
    for _ in range(60):
        study.enqueue_trial({"x0": 0.9, "x1": 0.1, "x2": 0.9})
    study.optimize(bowl, n_trials=100)
    assert study.best_value < 0.01


def test_a_flat_objective_over_many_mixed_parameters_is_explored(run, n_distinct):
    def objective(trial):
        for index in range(14):
            trial.suggest_int(f"n{index}", 0, 10**9)
            trial.suggest_categorical(f"c{index}", ["a", "b", "c"])
        return 1.0

    assert n_distinct(run(objective, 30).trials) == 30


def test_without_noise_the_recommendation_is_the_best_trial(run, bowl):
    study = run(bowl, 30)
    assert study.sampler.recommend(study) == study.best_params


def test_under_noise_the_recommendation_has_half_the_regret_of_the_best_trial(run, bowl):
    rng, regrets = np.random.default_rng(0), []
    for seed in range(10):
        study = run(lambda trial: bowl(trial) + 0.1 * rng.normal(), 80, seed=seed)
        regrets.append([bowl(FixedTrial(p)) for p in (study.sampler.recommend(study), study.best_params)])
    recommended, luckiest = np.mean(regrets, axis=0)
    assert recommended < luckiest / 2
