import math

import numpy as np
import optuna
import pytest

needs_constraints = pytest.mark.skipif(
    not hasattr(optuna.Trial, "set_constraint"), reason="constraints came with Optuna 5"
)


def disc(trial):
    x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
    trial.set_constraint("disc", (x - 0.8) ** 2 + (y - 0.7) ** 2 - 0.01)
    return x + y


@needs_constraints
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_small_feasible_region_and_its_best_edge(run, seed):
    assert run(disc, 45, seed=seed).best_value == pytest.approx(1.5 - 0.1 * math.sqrt(2), abs=0.005)


@needs_constraints
def test_a_recommendation_is_feasible(run, any_sampler):
    study = run(disc, 0, sampler=any_sampler)
    study.enqueue_trial({"x": 0.8, "y": 0.7})
    study.optimize(disc, n_trials=40)
    recommended = study.sampler.recommend(study)
    assert math.dist(recommended.values(), (0.8, 0.7)) <= 0.1


@needs_constraints
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_constraints_may_be_infinite_or_set_by_some_trials_only(run):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        trial.set_constraint("floor", math.inf if x < 0.1 else 0.3 - x)
        if trial.number % 2:
            trial.set_constraint("ceiling", x - 0.9)
        return x

    assert run(objective, 40).best_value == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_two_objectives_give_a_close_and_even_front(run, n_distinct, seed):
    def zdt1(trial):
        first, *rest = (trial.suggest_float(f"x{index}", 0, 1) for index in range(4))
        distance = 1 + 9 * np.mean(rest)
        return first, -1000 * distance * (1 - math.sqrt(first / distance))

    study = run(zdt1, 50, seed=seed, directions=["minimize", "maximize"])
    first, second = np.transpose(sorted(trial.values for trial in study.best_trials))
    hypervolume = np.diff(first, append=1) @ np.maximum(1 + second / 1000, 0)
    assert hypervolume > 0.95 * 2 / 3
    assert n_distinct(study.trials) == 50


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_three_objectives_survive_failures_infinities_and_a_long_study(run):
    def objective(trial):
        x, y, waste = (trial.suggest_float(name, 0, 1) for name in ("x", "y", "waste"))
        odd = {3: math.nan, 7: math.inf}.get(trial.number % 50, 0)
        return x + waste + odd, y + waste, 2 - x - y + waste

    study = run(objective, 190, directions=["minimize"] * 3)
    assert np.median([trial.params["waste"] for trial in study.trials[-40:]]) < 0.02
