"""Trials that fail, are pruned or are interrupted."""

import math

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState


def prune():
    raise optuna.TrialPruned


def crash():
    raise MemoryError


SIGNALS = [lambda: math.nan, lambda: math.inf, prune, crash]


def cliff(signal):
    def objective(trial):
        x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
        return signal() if x > 0.7 else 0.7 - x + (y - 0.4) ** 2

    return objective


def failure_rate(trials):
    return np.mean([trial.value is None for trial in trials])


@pytest.mark.parametrize("seed", range(4))
def test_it_reaches_the_edge_of_a_crashing_region_and_seldom_falls_in(run, seed):
    study = run(cliff(crash), 60, seed=seed)
    assert failure_rate(study.trials[20:]) < 0.3
    assert study.best_value < 0.02


def test_it_finds_an_integer_just_under_a_memory_limit(run):
    study = run(
        lambda t: crash() if (size := t.suggest_int("size", 1, 2000)) >= 1000 else abs(size - 995), 50
    )
    assert study.best_value <= 1
    assert failure_rate(study.trials[20:]) < 0.3


def test_every_way_to_fail_teaches_the_same(run, any_sampler):
    first, *others = ([t.params for t in run(cliff(s), 25, sampler=any_sampler).trials] for s in SIGNALS)
    assert others == [first] * 3


def test_failures_fall_where_most_of_the_space_fails(run, any_sampler, bowl):
    def objective(trial):
        loss = bowl(trial)
        return loss if trial.params["x1"] > 0.8 else crash()

    study = run(objective, 80, sampler=any_sampler)
    assert failure_rate(study.trials[40:]) < 0.4
    assert study.sampler.recommend(study)["x1"] > 0.8


def test_random_failures_do_not_stall_the_search(run, bowl):
    rng = np.random.default_rng(0)
    assert run(lambda trial: bowl(trial) + (math.nan if rng.random() < 0.3 else 0), 70).best_value < 0.002


def test_pruned_trials_guide_the_search(run, bowl):
    def objective(trial):
        loss = bowl(trial, 4)
        for epoch in range(4):
            trial.report(100 * loss + 50 / (1 + epoch), epoch)
            if trial.should_prune():
                prune()
        return loss

    study = run(objective, 70, pruner=optuna.pruners.PercentilePruner(25, n_startup_trials=3))
    assert len(study.get_trials(states=[TrialState.PRUNED])) > 30
    assert study.best_value < 0.002


def test_an_interrupted_trial_teaches_nothing(run, any_sampler, bowl):
    def sequel(ending):
        study = run(bowl, 10, sampler=any_sampler)
        ending(study)
        study.optimize(bowl, n_trials=8)
        return [trial.params for trial in study.trials[11:]]

    def press_ctrl_c(study):
        def interrupted(trial):
            bowl(trial)
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            study.optimize(interrupted, n_trials=1)

    def lose_heartbeat(study):
        bowl(trial := study.ask())
        study._storage.set_trial_state_values(trial._trial_id, TrialState.FAIL)

    never_started = sequel(lambda study: study.tell(study.ask(), state=TrialState.FAIL))
    assert sequel(press_ctrl_c) == sequel(lose_heartbeat) == never_started
    assert sequel(lambda study: study.optimize(lambda t: bowl(t) * math.nan, n_trials=1)) != never_started
