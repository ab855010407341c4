"""Running trials push proposals apart, whoever runs them."""

import itertools
import subprocess
import sys

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend
from scipy.spatial.distance import pdist

from bandit_hpo import KernelUCBSampler
from bandit_hpo.samplers.trials import intended_params


@pytest.mark.parametrize("n_finished", [0, 12])
def test_a_batch_is_spread(run, bowl, n_finished):
    study = run(bowl, n_finished)
    batch = [study.ask() for _ in range(8)]
    for trial in batch:
        bowl(trial)
    assert pdist([list(trial.params.values()) for trial in batch]).min() > 0.02


def workers(study, count):
    """The study as other processes have it: one storage, and a sampler each, all with one seed."""
    return [
        optuna.load_study(
            study_name=study.study_name, storage=study._storage, sampler=KernelUCBSampler(seed=0)
        )
        for _ in range(count)
    ]


def small_grid(trial):
    return abs(trial.suggest_int("a", 0, 5) - 1) + abs(trial.suggest_int("b", 0, 5) - 4)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_workers_see_a_proposal_that_is_only_half_asked_for(run, n_distinct, order):
    study = run(small_grid, 8)
    trials = [worker.ask() for worker in workers(study, 3)]
    for index in order:
        trials[index].suggest_int("a", 0, 5)
    for trial in trials:
        small_grid(trial)
    assert n_distinct(study.trials) == 11


def test_workers_that_choose_at_the_same_moment_choose_differently(run, n_distinct, monkeypatch):
    study = run(small_grid, 10)
    trials = [worker.ask() for worker in workers(study, 6)]
    snapshot = study.get_trials()
    monkeypatch.setattr("bandit_hpo.samplers._private.all_trials", lambda _: snapshot)
    for trial in trials:
        small_grid(trial)
    assert n_distinct(study.trials) == 16


def test_a_worker_that_is_overtaken_while_it_chooses_chooses_again(run, n_distinct, monkeypatch):
    study = run(small_grid, 10)
    slow = workers(study, 1)[0]
    choose = slow.sampler._propose

    def overtaken(*arguments):
        monkeypatch.undo()
        proposal = choose(*arguments)
        study.enqueue_trial(proposal)
        small_grid(study.ask())
        return proposal

    monkeypatch.setattr(slow.sampler, "_propose", overtaken)
    small_grid(slow.ask())
    assert n_distinct(study.trials) == 12


def test_a_proposal_too_long_for_one_attribute_is_shared_whole(run, tmp_path):
    def objective(trial):
        return sum(trial.suggest_float(f'"é{index}"' * 40, 0, 1) for index in range(12))

    study = run(objective, 1, storage=f"sqlite:///{tmp_path}/study.db")
    trial = study.ask()
    trial.suggest_float('"é0"' * 40, 0, 1)
    announced = intended_params(study.trials[-1])
    objective(trial)
    assert announced == trial.params


def test_threads_share_a_sampler(run, bowl, any_sampler):
    study = run(bowl, 0, sampler=any_sampler)
    study.optimize(bowl, n_trials=260, n_jobs=10)
    assert len(study.get_trials(states=[optuna.trial.TrialState.COMPLETE])) == 260
    assert study.best_value < 0.02  # The order of threads varies from run to run.


WORKER = """
import sys, time, optuna
from bandit_hpo import KernelUCBSampler

def objective(trial):
    a, b = trial.suggest_int("a", 0, 99), trial.suggest_int("b", 0, 99)
    time.sleep(0.03)
    return (a - 20) ** 2 + (b - 70) ** 2

storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(sys.argv[1]))
optuna.load_study(study_name="s", storage=storage, sampler=KernelUCBSampler(seed=0)).optimize(objective, 12)
"""


def test_processes_with_one_seed_share_a_journal(n_distinct, tmp_path):
    path = str(tmp_path / "study.journal")
    study = optuna.create_study(
        study_name="s", storage=optuna.storages.JournalStorage(JournalFileBackend(path))
    )
    processes = [subprocess.Popen([sys.executable, "-c", WORKER, path]) for _ in range(4)]
    assert [process.wait(120) for process in processes] == [0] * 4
    assert n_distinct(study.trials) == 48


def test_four_workers_match_a_sequential_search_in_a_third_of_the_rounds(run, bowl):
    def objective(trial):
        return bowl(trial, 6)

    gains = []
    for seed in range(6):
        study = run(objective, 0, seed=seed)
        for _ in range(15):
            batch = [study.ask() for _ in range(4)]
            for trial, loss in [(trial, objective(trial)) for trial in batch]:
                study.tell(trial, loss)
        gains.append(np.log(run(objective, 45, seed=seed).best_value / study.best_value))
    assert np.mean(gains) > 0
