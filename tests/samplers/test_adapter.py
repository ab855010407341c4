"""What every sampler promises: seeds, storage, arguments, and no exception whatever the study."""

import math
import pickle
import subprocess
import sys

import numpy as np
import optuna
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend
from threadpoolctl import threadpool_info, threadpool_limits

from bandit_hpo import BanditSampler, KernelUCBSampler, UCBSampler


def mixed(trial):
    loss = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True) / 1e-3) ** 2
    loss += abs(trial.suggest_float("share", 0, 1, step=0.1) - 0.8)
    if trial.suggest_categorical("kind", ["plain", "deep", None]) == "deep":
        loss += abs(trial.suggest_int("depth", 1, 64, log=True) - 20) / 20 - 1
    return loss if loss < 6 else math.nan


def params(study):
    return [trial.params for trial in study.trials]


def test_a_seed_repeats_a_study_and_another_does_not(run, any_sampler):
    first, again, other = (params(run(mixed, 15, sampler=any_sampler, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_maximising_mirrors_minimising(run, any_sampler):
    upwards = run(lambda trial: -mixed(trial), 25, sampler=any_sampler, direction="maximize")
    downwards = run(mixed, 25, sampler=any_sampler)
    assert params(upwards) == params(downwards)
    assert upwards.sampler.recommend(upwards) == downwards.sampler.recommend(downwards)


@pytest.mark.parametrize("factor", [2.0**-600, 2.0**600])
def test_the_unit_of_the_loss_changes_nothing(run, any_sampler, factor):
    scaled = run(lambda trial: factor * mixed(trial), 25, sampler=any_sampler)
    assert params(scaled) == params(run(mixed, 25, sampler=any_sampler))


@pytest.mark.parametrize("kind", ["journal", "sqlite"])
def test_a_resumed_study_goes_on_as_if_it_had_not_stopped(run, any_sampler, kind, tmp_path):
    def storage():
        if kind == "sqlite":
            return f"sqlite:///{tmp_path}/study.db"
        return optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "study.journal")))

    for n_trials in (2, 13, 6):
        study = run(
            mixed, n_trials, sampler=any_sampler, storage=storage(), study_name="s", load_if_exists=True
        )
    assert params(study) == params(run(mixed, 21, sampler=any_sampler))


def test_a_pickled_study_goes_on_alike_past_the_length_that_is_thinned(run, any_sampler):
    study = run(mixed, 180, sampler=any_sampler, seed=None)
    assert len(pickle.dumps(study.sampler)) < 1000
    copy = pickle.loads(pickle.dumps(study))
    for each in study, copy:
        each.optimize(mixed, n_trials=6)
    assert params(copy) == params(study)


def test_one_sampler_keeps_two_studies_of_one_name_apart(run, any_sampler, bowl):
    shared = any_sampler(seed=0)
    studies = {f: optuna.create_study(sampler=shared, study_name="same") for f in (mixed, bowl)}
    for _ in range(10):
        for objective, study in studies.items():
            study.optimize(objective, n_trials=1)
    for objective, study in studies.items():
        assert params(study) == params(run(objective, 10, sampler=any_sampler))


def test_hyperband_hides_no_trial(run, any_sampler):
    bracketed = run(mixed, 20, sampler=any_sampler, pruner=optuna.pruners.HyperbandPruner(max_resource=27))
    bracketed.pruner._try_initialization(bracketed)
    bracketed.optimize(mixed, n_trials=10)
    assert params(bracketed) == params(run(mixed, 30, sampler=any_sampler))


def test_a_strategy_is_given_by_name_or_as_an_object(run, bowl):
    class Corner:
        multi_objective = False

        def propose(self, history, request):
            return request.upper

        def recommend(self, history, request):
            return history.points[0]

    assert run(bowl, 2, sampler=lambda seed: BanditSampler(Corner())).trials[1].params["x2"] == 1
    named = run(bowl, 8, sampler=lambda seed: BanditSampler("kernel-ucb", seed=seed))
    assert params(named) == params(run(bowl, 8))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: KernelUCBSampler(exploration=-1), "exploration must be .* not -1"),
        (lambda: KernelUCBSampler(exploration=math.nan), "exploration"),
        (lambda: KernelUCBSampler(n_startup_trials=2.5), "n_startup_trials must be .* not 2.5"),
        (lambda: KernelUCBSampler(seed=-1), "seed"),
        (lambda: UCBSampler(exploration="2"), "exploration"),
        (lambda: UCBSampler(max_arms=10**9), "max_arms must be at most"),
        (lambda: BanditSampler("kernelucb"), "'kernelucb' .* kernel-ucb, thompson, ucb"),
        (lambda: BanditSampler(print), "Strategy object"),
    ],
)
def test_a_bad_argument_is_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_recommend_says_why_it_cannot(run, any_sampler, bowl):
    study = run(lambda trial: bowl(trial) * math.nan, 8, sampler=any_sampler)
    with pytest.raises(ValueError, match="no completed, feasible trial"):
        study.sampler.recommend(study)
    with pytest.raises(ValueError, match="best_trials"):
        study.sampler.recommend(optuna.create_study(directions=["minimize"] * 2))


def test_samplers_load_no_heavy_library():
    script = (
        "import sys; from bandit_hpo import KernelUCBSampler; print({'torch', 'pandas'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_global_settings_are_neither_obeyed_nor_changed(run, any_sampler):
    with threadpool_limits(2), np.errstate(all="raise"):
        before = threadpool_info()
        study = run(mixed, 30, sampler=any_sampler)
        assert threadpool_info() == before
    assert params(study) == params(run(mixed, 30, sampler=any_sampler))


distributions = st.sampled_from(
    [
        FloatDistribution(0, 1),
        FloatDistribution(-1e308, 1e308),
        FloatDistribution(1, 1 + 1e-15),
        FloatDistribution(1e-300, 1e300, log=True),
        FloatDistribution(0.1, 0.7, step=0.2),
        FloatDistribution(3, 3),
        IntDistribution(0, 1),
        IntDistribution(1, 2**40, log=True),
        IntDistribution(-(2**52), 2**52, step=2),
        CategoricalDistribution([None, math.nan, "a", True]),
        CategoricalDistribution(range(40)),
    ]
)
outcomes = st.one_of(st.floats(), st.sampled_from([0.0, 1.0, "prune", "raise"]))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(distributions, max_size=5), st.lists(outcomes, min_size=14, max_size=14), st.booleans())
def test_no_space_or_objective_breaks_a_sampler(run, any_sampler, space, results, erratic):
    def objective(trial):
        for index, distribution in enumerate(space):
            if not (erratic and (trial.number + index) % 3 == 0):
                value = trial._suggest(f"p{index}", distribution)
                assert distribution._contains(distribution.to_internal_repr(value))
        if erratic and isinstance(report := results[trial.number - 1], float):
            trial.report(report, 0)
        if isinstance(result := results[trial.number], str):
            raise optuna.TrialPruned if result == "prune" else MemoryError
        return result

    study = run(objective, len(results), sampler=any_sampler)
    assert len(study.trials) == len(results)
    if any(isinstance(result, float) and result < math.inf for result in results):
        assert study.sampler.recommend(study).keys() in [trial.params.keys() for trial in study.trials]
