"""Early stopping, on simulated learning curves."""

import math
import pickle
from dataclasses import replace

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.trial import TrialState

from bandit_hpo import Float, KernelUCBSampler, Tuner, UCBPruner, tune
from bandit_hpo.search import History, curves
from bandit_hpo.search.features import Features
from bandit_hpo.search.pruned import complete_pruned
from bandit_hpo.space import Space

EPOCHS = 30


def plain(x, share):
    return x + 0.1 / share**0.5


def late_bloomer(x, share):
    """The lower a setting ends, the higher it is for the first half."""
    return 1 - x * (0.2 + 0.3 * share) + (x - 1) * share**2


def run(curve, n_trials, *, sampler=None, steps=range(EPOCHS), sign=1, scale=1):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        for count, step in enumerate(steps, 1):
            trial.report(value := sign * scale * curve(x, count / len(steps)), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value

    study = optuna.create_study(
        sampler=sampler or optuna.samplers.RandomSampler(seed=0),
        pruner=UCBPruner(),
        direction="minimize" if sign > 0 else "maximize",
    )
    study.optimize(objective, n_trials=n_trials)
    return study


def lengths(study):
    return [len(trial.intermediate_values) for trial in study.trials]


@pytest.mark.parametrize("curve", [plain, late_bloomer])
def test_losers_are_stopped_and_the_winner_is_not(curve):
    study = run(curve, 30)
    assert study.best_params["x"] == min(trial.params["x"] for trial in study.trials)
    assert sum(lengths(study)) < 0.55 * 30 * EPOCHS
    assert lengths(study)[:2] == [EPOCHS, EPOCHS]


@pytest.mark.parametrize(
    "options",
    [{"sign": -1}, {"scale": 1e-200}, {"scale": 1e200}, {"steps": range(500, 15_001, 500)}],
    ids=str,
)
def test_direction_scale_and_the_numbering_of_steps_change_nothing(options):
    assert lengths(run(plain, 12, **options)) == lengths(run(plain, 12))


def test_a_diverged_trial_is_stopped():
    study = run(lambda x, share: math.nan if x > 0.85 and share > 0.2 else plain(x, share), 15)
    diverged = [trial for trial in study.trials if trial.params["x"] > 0.85]
    assert {trial.state for trial in diverged} == {TrialState.PRUNED}


def test_an_objective_that_returns_its_best_epoch_keeps_a_winner_that_overfits():
    def objective(params):
        losses = [params["x"] + abs(epoch - 2) * (1 - params["x"]) for epoch in range(20)]
        yield from losses
        return min(losses)

    tuner = Tuner({"x": Float(0, 1)})
    for x in (0.8, 0.9, 0.7, 0.1):
        tuner.enqueue({"x": x})
    assert tuner.run(objective, n_trials=4).best_value == 0.1


def test_longer_trainings_are_found_though_they_start_more_slowly():
    def objective(params):
        epochs = round(params["epochs"])
        for epoch in range(1, epochs + 1):
            yield params["x"] + 5 / epochs + 1 - epoch / epochs

    space = {"x": Float(0, 1), "epochs": Float(5, 80, log=True)}
    assert tune(objective, space, n_trials=25, seed=0).best_params == pytest.approx(
        {"x": 0, "epochs": 80}, 0.2, 0.02
    )


@pytest.mark.parametrize("options", [{}, {"n_jobs": 2}, {"pruner": False}], ids=str)
def test_a_generator_is_stopped_and_closed_with_no_further_code(options, tmp_path):
    def objective(params):
        try:
            yield from (abs(params["x"] - 0.3) + 1 / epoch for epoch in range(1, EPOCHS + 1))
        finally:
            with (tmp_path / "closed").open("a") as file:
                file.write(".")

    result = tune(objective, {"x": Float(0, 1)}, n_trials=20, seed=0, **options)
    assert result.best_params["x"] == pytest.approx(0.3, abs=0.02)
    assert (result.tally().get("stopped", 0) > 5) == options.get("pruner", True)
    assert (tmp_path / "closed").read_text() == "." * 20


def test_reporting_by_hand_stops_where_a_generator_would():
    def curve(params):
        return (plain(params["x"], epoch / EPOCHS) for epoch in range(1, EPOCHS + 1))

    tuner = Tuner({"x": Float(0, 1)}, seed=0)
    for trial in (tuner.ask() for _ in range(10)):
        if not any(tuner.report(trial, last := loss) for loss in curve(trial.params)):
            tuner.tell(trial, last)
    expected = tune(curve, {"x": Float(0, 1)}, n_trials=10, seed=0)
    assert [t.curve for t in tuner.result.trials] == [t.curve for t in expected.trials]
    assert expected.tally()["stopped"] > 2


def test_a_pickled_study_goes_on_pruning():
    study = pickle.loads(pickle.dumps(run(plain, 8)))
    trial = study.ask({"x": optuna.distributions.FloatDistribution(0, 1)})
    for step in range(10):
        trial.report(50, step)
    assert trial.should_prune()


def history_of(curve, xs, stops):
    reports = [
        {e: curve(x, e / EPOCHS) for e in range(1, stop + 1)} for x, stop in zip(xs, stops, strict=True)
    ]
    losses, n = np.array([[report.get(EPOCHS, np.nan)] for report in reports]), len(xs)
    space, points = Space({"x": Float(0, 1)}), np.array(xs)[:, None]
    return History(
        space, points, losses, np.empty((n, 0)), np.isnan(losses[:, 0]), np.zeros(n, bool), reports
    )


@pytest.mark.parametrize("unit", [1, 1000])
def test_the_sampler_is_told_where_a_stopped_curve_would_have_ended(unit):
    xs = [0, 0.2, 0.4, 0.6, 0.8, 1, 0.3, 0.7, 0.5]
    history = history_of(late_bloomer, xs, [EPOCHS] * 6 + [6, 6, 0])
    guesses, spans = complete_pruned(replace(history, losses=unit * history.losses), np.arange(9))
    np.testing.assert_array_equal(np.sign(spans), np.outer([-1, 1], [0] * 6 + [1, 1, 0]))
    np.testing.assert_allclose(guesses / unit, [*(late_bloomer(x, 1) for x in xs[:-1]), np.nan], atol=0.04)


def test_the_shared_factorisation_equals_a_regression_for_each_stage():
    rng = np.random.default_rng(0)
    history = history_of(late_bloomer, rng.random(12), [EPOCHS, 4, 9, EPOCHS, 2, 17, EPOCHS, 6, 4, 9, 22, 1])
    model, query = curves.CurveModel(history, np.arange(12), 0), np.array([[0.37]])
    levels, reached = model.stages.levels(curves.arrays_of(history, np.arange(12)), np.full(12, EPOCHS))
    outlook, features = model.outlook(query), Features(history.space)
    effects, changes = outlook.carry + 1, np.diff(levels, axis=1, prepend=levels[:, :1])
    for stage in range(1, levels.shape[1]):
        rows, persistence = reached >= stage, outlook.carry[stage - 1] / effects[stage]
        inputs = features(history.points[rows])
        gram = model._kernel(inputs, inputs) + curves._RIDGE * np.eye(rows.sum())
        surprises = changes[rows, stage] - persistence * changes[rows, stage - 1]
        expected = model._kernel(features(query), inputs) @ np.linalg.solve(gram, surprises)
        added = outlook.drift[0, stage - 1] - outlook.drift[0, stage]
        assert added == pytest.approx(effects[stage] * expected[0], abs=1e-9)


@settings(max_examples=40)
@given(st.lists(st.dictionaries(st.integers(0, 12), st.floats(), max_size=8), max_size=9), st.booleans())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_reports_make_the_pruner_or_the_sampler_raise(all_reports, has_parameter):
    study = optuna.create_study(sampler=KernelUCBSampler(seed=0, n_startup_trials=2), pruner=UCBPruner())
    for number, reports in enumerate([{0: 3, 4: 2, 8: 1}] * 2 + all_reports):
        trial = study.ask()
        x = trial.suggest_float("x", 0, 1) if has_parameter else 0
        for step, value in reports.items():
            trial.report(value, step)
        stop = trial.should_prune() or number % 3 == 2
        study.tell(trial, None if stop else x, state=TrialState.PRUNED if stop else None)
    assert study.best_value == min(t.value for t in study.trials if t.state == TrialState.COMPLETE)
