import optuna
import pytest


@pytest.fixture(scope="session")
def search():
    """Gives a seeded random search of an Optuna objective."""

    def run(objective, n_trials=60, *, sampler=None, **options):
        study = optuna.create_study(sampler=sampler or optuna.samplers.RandomSampler(seed=0), **options)
        study.optimize(objective, n_trials=n_trials, catch=[MemoryError])
        return study

    return run


@pytest.fixture(scope="session")
def bowl():
    """Its effects are 100/109, 9/109 and 0. From a = b = 0 to the bottom, a earns 2.5 and b 0.75."""

    def objective(trial):
        a, b, _ = (trial.suggest_float(name, 0, 1) for name in ("a", "b", "dummy"))
        return 10 * (a - 0.5) ** 2 + 3 * (b - 0.5) ** 2

    return objective
