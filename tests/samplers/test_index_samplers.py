"""UCBSampler and ThompsonSampler."""

import math
from collections import Counter

import numpy as np
import optuna
import pytest


def noisy_arms(seed, scale=1.0, offset=0.0):
    """Twenty arms, one of them better than the next by half the noise's deviation."""
    rng = np.random.default_rng(seed)
    means = rng.permutation([0, *np.linspace(0.5, 2, 19)])

    def objective(trial):
        return offset + scale * (means[trial.suggest_categorical("arm", range(20))] + rng.normal())

    return objective, {"arm": means.argmin()}


def pulls(trials):
    return Counter(trial.params["arm"] for trial in trials)


def test_each_arm_is_pulled_once_and_then_the_best_is_pulled_most(run, index_sampler):
    objective, best = noisy_arms(0)
    study = run(objective, 400, sampler=index_sampler)
    assert len(pulls(study.trials[:20])) == 20
    assert pulls(study.trials).most_common(1)[0][0] == best["arm"]


def test_the_recommendation_is_seldom_wrong(run, index_sampler):
    wrong = 0
    for seed in range(30):
        objective, best = noisy_arms(seed)
        study = run(objective, 200, sampler=index_sampler, seed=seed)
        wrong += study.sampler.recommend(study) != best
    assert wrong <= 3  # Ten pulls of each arm would be wrong 7.6 times on average.


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1e-3, 1e6), (50, -1e3)])
def test_losses_may_have_any_scale_and_origin(run, index_sampler, scale, offset):
    plain, moved = (run(noisy_arms(0, *s)[0], 80, sampler=index_sampler) for s in [(), (scale, offset)])
    assert pulls(moved.trials) == pulls(plain.trials)


@pytest.mark.parametrize("bad", [1e12, math.nan, math.inf])
def test_an_arm_that_diverges_or_fails_does_not_hide_the_best(run, index_sampler, bad):
    rng = np.random.default_rng(0)

    def objective(trial):
        arm = trial.suggest_int("arm", 0, 9)
        return bad * (1 + rng.random()) if arm == 4 else arm + 0.3 * rng.normal()

    study = run(objective, 120, sampler=index_sampler)
    assert pulls(study.trials)[0] > 60
    assert study.sampler.recommend(study) == {"arm": 0}


def test_a_batch_takes_distinct_untried_arms(run, index_sampler):
    study = run(noisy_arms(0)[0], 1, sampler=index_sampler)
    for _ in range(19):
        study.ask().suggest_categorical("arm", range(20))
    assert len(pulls(study.trials)) == 20


def test_settings_that_differ_only_in_an_inactive_parameter_are_one_arm(run, index_sampler):
    def objective(trial):
        return trial.suggest_int("size", 1, 10) if trial.suggest_categorical("arm", [False, True]) else 99

    assert pulls(run(objective, 14, sampler=index_sampler).trials)[False] <= 2


def test_a_large_space_takes_half_the_trials_of_random_search(run, index_sampler, bowl):
    def mean_best(sampler, n_trials):
        return np.mean(
            [run(lambda t: bowl(t, 6), n_trials, sampler=sampler, seed=s).best_value for s in range(5)]
        )

    assert mean_best(index_sampler, 60) < mean_best(optuna.samplers.RandomSampler, 120)


def test_a_noisy_large_space_gives_a_good_recommendation(run, index_sampler, bowl):
    rng = np.random.default_rng(0)
    study = run(lambda trial: bowl(trial) + 0.1 * rng.normal(), 400, sampler=index_sampler)
    assert bowl(optuna.trial.FixedTrial(study.sampler.recommend(study))) < 0.015
