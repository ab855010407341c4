import optuna
import pytest

from bandit_hpo import KernelUCBSampler, ThompsonSampler, UCBSampler


@pytest.fixture(params=[KernelUCBSampler, UCBSampler, ThompsonSampler])
def any_sampler(request):
    return request.param


@pytest.fixture(params=[UCBSampler, ThompsonSampler])
def index_sampler(request):
    return request.param


@pytest.fixture
def run():
    """Optimise in a new study, with KernelUCB unless told otherwise."""

    def optimise(objective, n_trials, *, sampler=KernelUCBSampler, seed=0, **options):
        study = optuna.create_study(sampler=sampler(seed=seed), **options)
        study.optimize(objective, n_trials=n_trials, catch=MemoryError)
        return study

    return optimise


@pytest.fixture
def bowl():
    """A bowl in the unit cube, with its minimum of 0 off the centre."""

    def objective(trial, count=3):
        return sum((trial.suggest_float(f"x{i}", 0, 1) - 0.2 - 0.55 * (i % 2)) ** 2 for i in range(count))

    return objective


@pytest.fixture
def n_distinct():
    return lambda trials: len({tuple(sorted(trial.params.items())) for trial in trials})
