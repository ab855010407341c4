"""`explain` on objectives whose answers are known."""

import json
import math

import numpy as np
import optuna
import pytest

from bandit_hpo import KernelUCBSampler, explain
from bandit_hpo.attribution import selection

BOWL_EFFECTS = {"a": 100 / 109, "b": 9 / 109, "dummy": 0}
CORNER = {"a": 0, "b": 0, "dummy": 0}


def bowl_gains(best, start=0.25):
    return {"a": 10 * (start - (best["a"] - 0.5) ** 2), "b": 3 * (start - (best["b"] - 0.5) ** 2), "dummy": 0}


@pytest.mark.parametrize(
    "sampler", [optuna.samplers.RandomSampler, optuna.samplers.TPESampler, KernelUCBSampler]
)
def test_the_answer_does_not_depend_on_the_sampler(search, bowl, sampler):
    study = search(bowl, sampler=sampler(seed=0))
    why = explain(study)
    assert why.effects == pytest.approx(BOWL_EFFECTS, abs=0.01)
    assert why.contributions == pytest.approx(bowl_gains(study.best_params, 1 / 12), abs=0.02)
    assert sum(why.effects.values()) == pytest.approx(1)
    assert (why.n_trials, why.best, why.notes) == (60, study.best_params, ())
    assert why.held_out_r2 > 0.95


@pytest.mark.parametrize(("sign", "direction"), [(1, "minimize"), (-1, "maximize")])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e200])
def test_contributions_are_gains_in_the_units_of_the_objective(search, bowl, sign, direction, scale):
    study = search(lambda trial: sign * scale * (bowl(trial) + 1000), 40, direction=direction)
    why = explain(study, CORNER)
    gains = {name: gain / scale for name, gain in why.contributions.items()}
    assert gains == pytest.approx(bowl_gains(study.best_params), abs=0.02)
    assert why.gain == pytest.approx(sign * (why.baseline_value - why.best_value), rel=1e-9, abs=0)
    assert why.best_value / scale == pytest.approx(study.best_value / scale, abs=0.01)


def test_a_value_that_is_worse_than_the_baseline_s_earns_less_than_nothing(search, bowl):
    why = explain(search(bowl), {"a": 0, "b": 0.5}, best={"a": 0.5, "b": 1})
    assert why.contributions == pytest.approx({"a": 2.5, "b": -0.75, "dummy": 0}, abs=0.02)
    assert list(why.contributions) == ["a", "b", "dummy"]


def test_ishigami_s_function_has_its_analytic_effects_and_interaction(search):
    def ishigami(trial):
        a, b, c = (trial.suggest_float(name, -math.pi, math.pi) for name in "abc")
        return math.sin(a) * (1 + 0.1 * c**4) + 7 * math.sin(b) ** 2

    why = explain(search(ishigami, 150))
    alone, second, joint = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * 8 / 225
    total = alone + second + joint
    expected = {"a": (alone + joint / 2) / total, "b": second / total, "c": joint / 2 / total}
    assert why.effects == pytest.approx(expected, abs=0.01)
    assert why.interactions == pytest.approx({("a", "c"): joint / total}, abs=0.02)


def test_log_scales_steps_and_categories(search):
    def objective(trial):
        rate = math.log10(trial.suggest_float("rate", 1e-6, 1, log=True))
        offset = {"x": 0, None: 3, 2.5: 0}[trial.suggest_categorical("kind", ["x", None, 2.5])]
        return rate + offset + trial.suggest_int("width", 0, 4, step=2) + trial.suggest_int("fixed", 7, 7)

    why = explain(search(objective), {"rate": 1e-2, "kind": None, "width": 4, "fixed": 7})
    variances = {"rate": 3, "kind": 2, "width": 8 / 3, "fixed": 0}
    assert why.effects == pytest.approx({name: v / (23 / 3) for name, v in variances.items()}, abs=0.01)
    expected = {"rate": -2 - math.log10(why.best["rate"]), "kind": 3, "width": 4, "fixed": 0}
    assert why.contributions == pytest.approx(expected, abs=0.03)


def test_a_conditional_parameter_counts_only_in_its_branch(search):
    def objective(trial):
        if trial.suggest_categorical("model", ["tree", "line"]) == "tree":
            return 4 * trial.suggest_float("depth", 0, 1)
        return 2 + 0 * trial.suggest_float("penalty", 0, 1)

    why = explain(search(objective), {"model": "line", "penalty": 0.5})
    # Both branches have the mean 2. Knowing the depth alone explains half of the variance.
    assert why.effects == pytest.approx({"depth": 0.75, "model": 0.25, "penalty": 0}, abs=0.02)
    gain = 2 - 4 * why.best["depth"]
    assert why.contributions == pytest.approx({"depth": gain / 2, "model": gain / 2, "penalty": 0}, abs=0.03)
    assert why.table()[3][:3] == ["penalty", "0.5", "unused"]


def test_losses_that_span_decades(search):
    def objective(trial):
        return math.exp(6 * trial.suggest_float("a", 0, 1) + 2 * trial.suggest_float("b", 0, 1))

    why = explain(search(objective), {"a": 0.3, "b": 0.8})
    a, b = np.exp([6 * 0.3, 6 * why.best["a"]]), np.exp([2 * 0.8, 2 * why.best["b"]])
    expected = {"a": (a[0] - a[1]) * b.mean(), "b": (b[0] - b[1]) * a.mean()}
    assert why.contributions == pytest.approx(expected, rel=0.05)


def test_under_noise_the_intervals_cover_and_luck_is_no_gain(search, bowl):
    covered, excess = [], []
    for seed in range(8):
        rng, sampler = np.random.default_rng(seed), optuna.samplers.RandomSampler(seed=seed)
        study = search(lambda trial, rng=rng: bowl(trial) + rng.normal(0, 0.3), sampler=sampler)
        why, truth = explain(study), bowl_gains(study.best_params, 1 / 12)
        covered += [low <= truth[name] <= high for name, (low, high) in why.intervals.items()]
        excess.append(why.gain - sum(truth.values()))
        assert why.intervals["a"][0] > 0
    assert np.mean(covered) >= 0.9
    assert abs(np.mean(excess)) < 0.1  # The best trials were luckier than that by about 0.5.


def test_pure_noise_is_called_unpredictable(search):
    rng = np.random.default_rng(0)
    why = explain(
        search(lambda t: 0 * sum(t.suggest_float(name, 0, 1) for name in "abcdef") + rng.normal(), 40)
    )
    assert why.held_out_r2 < 0.2
    assert "predicts poorly" in str(why)


def test_trials_in_one_corner_are_said_to_leave_the_rest_unexplored():
    study, rng = optuna.create_study(), np.random.default_rng(0)
    for a, b in rng.uniform(0, 0.3, (30, 2)):
        study.enqueue_trial({"a": a, "b": b})
    study.optimize(lambda t: math.sin(12 * t.suggest_float("a", 0, 1)) + t.suggest_float("b", 0, 1), 30)
    why = explain(study)
    assert why.held_out_r2 > 0.9
    assert "much of the space unexplored" in why.notes[-1]


def test_one_objective_of_several(search):
    def objective(trial):
        return trial.suggest_float("a", 0, 1), trial.suggest_float("b", 0, 2)

    study = search(objective, 30, directions=["minimize", "maximize"])
    with pytest.warns(optuna.exceptions.ExperimentalWarning):
        study.set_metric_names(["cost", "skill"])
    why = explain(study, target="skill")
    assert why.contributions == pytest.approx(
        {"b": max(t.values[1] for t in study.trials) - 1, "a": 0}, abs=0.01
    )
    assert (why.target, why.direction) == ("skill", "maximize")
    assert explain(study, target=1) == why
    derived = explain(study, target=lambda trial: sum(trial.values), direction="minimize")
    assert derived.effects == pytest.approx({"a": 0.2, "b": 0.8}, abs=0.01)
    with pytest.raises(ValueError, match=r"2 objectives; choose one with target=.*'cost', 'skill'"):
        explain(study)


def test_the_same_study_gives_the_same_answer_and_is_left_alone(search, bowl):
    study = search(bowl, 30)
    copy, trials, state = optuna.create_study(), study.trials, np.random.get_state()[1].copy()  # noqa: NPY002
    for trial in study.trials:
        trial.distributions = dict(reversed(trial.distributions.items()))
        copy.add_trial(trial)
    assert explain(study) == explain(study) == explain(copy)
    assert study.trials == trials
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    assert json.loads(json.dumps(explain(study).summary(), allow_nan=False))["n_trials"] == 30


def test_a_long_study_is_thinned_and_says_so(search, bowl, monkeypatch):
    monkeypatch.setattr(selection, "_LEAST_TO_CHOOSE", 30)
    monkeypatch.setattr(selection, "_MOST_TO_REGRESS", 50)
    why = explain(search(bowl, 200))
    assert why.effects == pytest.approx(BOWL_EFFECTS, abs=0.01)
    assert why.notes == ("Of 200 trials, the 50 that lie furthest apart were used.",)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"baseline": {"z": 1}}, ValueError, r"baseline names \['z'\], but the parameters are \['a', 'b'"),
        ({"baseline": {"a": 2}}, ValueError, r"baseline has a=2.0, but the study searched Float\(low=0.0"),
        ({"best": {"a": "high"}}, ValueError, "best has a='high', which is not a number"),
        ({"baseline": {"a": math.nan}}, ValueError, "not a number"),
        ({"baseline": [0, 0]}, TypeError, "baseline must map names to values"),
        ({"target": 1}, ValueError, "target=1 is not an objective"),
        ({"target": len}, ValueError, "direction must be"),
        ({"direction": "maximize"}, ValueError, "only with a target that is a function"),
        ({"budget": 50}, ValueError, "give objective= too"),
        ({"seed": -1}, ValueError, "seed must be"),
    ],
)
def test_bad_arguments_are_named(search, bowl, arguments, error, message):
    with pytest.raises(error, match=message):
        explain(search(bowl, 3), **arguments)


def test_there_must_be_a_study_with_a_result():
    with pytest.raises(TypeError, match="not str"):
        explain("run.journal")
    with pytest.raises(ValueError, match="no completed trial"):
        explain(optuna.create_study())


@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_small_space_whose_settings_repeat(search, noise):
    rng = np.random.default_rng(0)

    def objective(trial):
        return 2 * (trial.suggest_int("a", 0, 1) ^ trial.suggest_int("b", 0, 1)) + rng.normal(0, noise)

    why = explain(search(objective, 100))
    assert why.contributions == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.01 + noise / 4)
    assert why.held_out_r2 == pytest.approx(1 / (1 + noise**2), abs=0.06)
    # A contribution weighs the four cells' means, of about 25 trials each, by 3/8, 3/8, 1/8 and 1/8.
    error = 20**0.5 / 8 * noise / 5
    assert 1.96 * error <= why.intervals["a"][1] - why.contributions["a"] <= 4 * error + 0.01
    assert why.n_trials == 100


def test_a_table_whose_cells_were_all_tried_is_explained_exactly(search):
    table = np.random.default_rng(0).random((3, 4))

    def objective(trial):
        trial.suggest_float("dummy", 0, 1)
        return table[
            trial.suggest_categorical("row", range(3)), trial.suggest_categorical("column", range(4))
        ]

    why = explain(search(objective, 80), {"row": 0, "column": 0})
    row, column = why.best["row"], why.best["column"]
    by_row = (table[0, 0] - table[row, 0] + table[0, column] - table[row, column]) / 2
    expected = {"row": by_row, "column": table[0, 0] - table.min() - by_row, "dummy": 0}
    assert why.contributions == pytest.approx(expected, abs=0.002)
