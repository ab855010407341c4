"""Studies with failures, pruning, changing spaces, or next to nothing in them."""

import math

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo import explain

BOWL_EFFECTS = {"a": 100 / 109, "b": 9 / 109, "dummy": 0}


@pytest.mark.parametrize(
    ("accident", "note"),
    [
        (math.inf, "6 diverged trials were left out, as no parameter accounts for divergence."),
        (1e30, "6 diverged trials were left out, as no parameter accounts for divergence."),
        (500.0, "6 diverged trials were left out, as no parameter accounts for divergence."),
        (-math.inf, "6 completed trials were left out for want of a finite value."),
        (math.nan, "6 failed trials were left out."),
    ],
)
def test_accidents_do_not_change_the_answer(search, bowl, accident, note):
    why = explain(search(lambda trial: [bowl(trial), accident][trial.number % 10 == 3]))
    assert why.effects == pytest.approx(BOWL_EFFECTS, abs=0.01)
    assert (why.n_trials, why.notes) == (54, (note,))


@pytest.mark.parametrize("diverged", [math.inf, 1e300])
def test_a_parameter_that_causes_divergence_matters_on_the_scale_of_the_others(search, bowl, diverged):
    def objective(trial):
        return max(bowl(trial), diverged if trial.suggest_float("rate", 0, 1) > 0.8 else 0)

    why = explain(search(objective, 100))
    # With the worst ordinary loss, about 3, for a fifth of the space, the mean loss is about 1.5.
    assert why.baseline_value == pytest.approx(1.5, abs=0.2)
    assert min(why.effects["rate"], why.effects["a"]) > 0.3
    assert why.effects["dummy"] < 0.01
    assert "certain values of rate" in why.notes[0]


def test_a_large_effect_is_not_mistaken_for_divergence(search):
    why = explain(search(lambda t: 1000 * t.suggest_categorical("c", [0, 1]) + t.suggest_float("x", 0, 1)))
    assert why.contributions["c"] == pytest.approx(500, rel=0.01)


def test_failures_are_traced_to_their_parameter(search, bowl):
    def objective(trial):
        loss = bowl(trial)
        if trial.params["dummy"] > 0.7:
            raise MemoryError
        return loss

    why = explain(search(objective))
    assert why.effects == pytest.approx(BOWL_EFFECTS, abs=0.01)
    assert why.notes[0].endswith("failed trials were left out. They go with certain values of dummy.")


@pytest.mark.parametrize(("sign", "direction"), [(1, "minimize"), (-1, "maximize")])
def test_pruned_trials_count_by_where_they_would_have_ended(search, bowl, sign, direction):
    def objective(trial):
        loss = bowl(trial)
        trial.report(sign * (3 * loss + 5), 0)
        if trial.number >= 8 and loss > 0.3:
            raise optuna.TrialPruned
        return sign * loss

    study = search(objective, 80, direction=direction)
    why, pruned = explain(study), len(study.get_trials(states=[optuna.trial.TrialState.PRUNED]))
    assert pruned > 50
    assert why.effects == pytest.approx(BOWL_EFFECTS, abs=0.03)
    assert why.gain == pytest.approx(13 / 12 - sign * study.best_value, abs=0.1)
    assert why.n_trials == 80
    assert why.notes[0].startswith(f"{pruned} pruned trials were given the value")


@pytest.mark.skipif(not hasattr(optuna.Trial, "set_constraint"), reason="constraints came with Optuna 5")
def test_the_best_feasible_trial_is_explained(search, bowl):
    def objective(trial):
        loss = bowl(trial)
        trial.set_constraint("room", trial.params["a"] - 0.3)
        return loss

    study = search(objective)
    assert explain(study).best == study.best_params
    assert study.best_params["a"] <= 0.3


def test_no_parameter_vanishes_when_the_code_changes(search):
    def objective(trial):
        late = trial.suggest_float("late", 0, 1) if trial.number >= 30 else 0.5
        return trial.suggest_float("widened", 0, 1 if trial.number < 30 else 2) + late

    why = explain(search(objective))
    assert why.effects == pytest.approx({"widened": 0.8, "late": 0.2}, abs=0.01)


def test_a_parameter_that_was_dropped_still_counts(search):
    def objective(trial):
        early = trial.suggest_float("early", 0, 1) if trial.number < 30 else 0.5
        return trial.suggest_float("kept", 0, 2) + early

    assert explain(search(objective)).effects == pytest.approx({"kept": 0.8, "early": 0.2}, abs=0.01)


@pytest.mark.filterwarnings("ignore:Fixed parameter")
def test_an_enqueued_value_outside_the_range_can_be_the_baseline():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    study.enqueue_trial({"x": 1.5})
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=20)
    assert explain(study, {"x": 1.5}).gain == pytest.approx(1.5 - study.best_value, abs=0.02)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_parameter_that_was_held_fixed_gets_nothing(search, bowl):
    sampler = optuna.samplers.PartialFixedSampler({"a": 0.1}, optuna.samplers.RandomSampler(seed=0))
    why = explain(search(bowl, 20, sampler=sampler))
    assert why.effects == pytest.approx({"a": 0, "b": 1, "dummy": 0}, abs=0.001)
    assert why.notes == ("Nothing is known of what took only one value, so it gets 0: a.",)


def test_a_constant_objective_has_no_gain(search, bowl):
    why = explain(search(lambda trial: 0 * bowl(trial) + 7, 10))
    assert (why.gain, why.best_value, set(why.effects.values())) == (0, 7, {1 / 3})
    assert "cannot tell the parameters apart" in str(why)


def test_a_study_without_parameters(search):
    why = explain(search(lambda trial: trial.number, 3))
    assert (why.contributions, why.effects, why.gain) == ({}, {}, 0)


@settings(max_examples=40)
@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0, 1, math.inf, math.nan]), max_size=12))
def test_any_values_give_a_consistent_answer(search, values):
    def objective(trial):
        trial.suggest_int("count", 1, 3)
        if trial.suggest_categorical("flag", [False, True]):
            trial.suggest_float("amount", 1e-3, 1, log=True)
        return [*values, 0.5][trial.number]

    why = explain(search(objective, len(values) + 1))
    assert np.isfinite([why.baseline_value, why.best_value, *np.ravel(list(why.intervals.values()))]).all()
    assert sum(why.effects.values()) == pytest.approx(1)
    assert min(why.effects.values()) >= 0
    assert all(low <= why.contributions[name] <= high for name, (low, high) in why.intervals.items())
    assert str(why).startswith("From the average setting to the best")


def test_a_study_over_the_limit_is_refused(search):
    study = search(lambda trial: sum(trial.suggest_float(f"x{i}", 0, 1) for i in range(201)), 2)
    with pytest.raises(ValueError, match=r"201 parameters.*at most 200"):
        explain(study)


@pytest.mark.parametrize("telling", [True, False])
def test_the_median_pruner_s_trials_count_only_if_their_reports_foretell_the_end(search, bowl, telling):
    rng = np.random.default_rng(0)

    def objective(trial):
        loss = bowl(trial)
        for step in range(3):
            early = loss if telling else trial.params["dummy"]
            trial.report(early + 2 / (step + 1) + rng.normal(0, 0.02), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return loss

    why = explain(search(objective, 100, pruner=optuna.pruners.MedianPruner(n_startup_trials=10)))
    assert why.effects == pytest.approx(BOWL_EFFECTS, abs=0.03)
    assert why.baseline_value == pytest.approx(13 / 12, abs=0.1)
    assert (why.n_trials == 100) == telling
    assert ("do not foretell" in why.notes[0]) != telling
