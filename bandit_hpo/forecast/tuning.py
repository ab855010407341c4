"""The search for hyper-parameters. It sees the training and validation periods, never the test."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from bandit_hpo.forecast.features import Examples
from bandit_hpo.forecast.network import Hyperparameters, ResidualMLP
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.scores import score
from bandit_hpo.forecast.timeline import Floats, slots_per_day
from bandit_hpo.forecast.training import fit_network, predict_change
from bandit_hpo.samplers import KernelUCBSampler

STUDY_NAME = "forecast"
# Raise this when the features, space or training change: old trials then no longer compare with new ones.
OBJECTIVE_VERSION = 1


class Objective:
    """An Optuna objective: the validation MAE of a network that is fitted on the training period."""

    def __init__(self, problem: Problem, *, seed: int) -> None:
        self.training = problem.sample(problem.split.training)
        self.validation = problem.sample(problem.split.validation)
        self._n_slots = slots_per_day(problem.timeline.step)
        self._seed = seed
        self._validation_changes: dict[int, Floats] = {}

    def __call__(self, trial: optuna.Trial) -> float:
        result = score(self.validation.load, self.validation.to_load(self.validation_change(trial)))
        trial.set_user_attr("mape", result.mape)
        return result.mae

    def fit(self, trial: optuna.trial.BaseTrial, examples: Examples) -> ResidualMLP:
        """The network of `trial`, fitted on `examples`."""
        seed = int(np.random.SeedSequence([self._seed, trial.number]).generate_state(1)[0])
        return fit_network(examples, Hyperparameters.suggest(trial), n_slots=self._n_slots, seed=seed)

    def validation_change(self, trial: optuna.trial.BaseTrial) -> Floats:
        """What `trial` predicts for the validation period. A trial of an earlier run is fitted again."""
        if trial.number not in self._validation_changes:
            network = self.fit(trial, self.training)
            self._validation_changes[trial.number] = predict_change(network, self.validation)
        return self._validation_changes[trial.number]


def open_study(storage: optuna.storages.BaseStorage | None, *, seed: int) -> optuna.Study:
    """Start or resume the study in `storage`, which no other process may be using."""
    study = optuna.create_study(
        study_name=STUDY_NAME, storage=storage, sampler=KernelUCBSampler(seed=seed), load_if_exists=True
    )
    # Left by a process that was killed. `study.tell` would teach the sampler that their settings crash.
    if storage is not None:
        study_id = storage.get_study_id_from_name(STUDY_NAME)
        for abandoned in study.get_trials(states=[TrialState.RUNNING]):
            trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, abandoned.number)
            storage.set_trial_state_values(trial_id, TrialState.FAIL)
    if not study.get_trials(states=[TrialState.COMPLETE, TrialState.WAITING]):
        study.enqueue_trial(asdict(Hyperparameters()))
    return study


def ranked_trials(study: optuna.Study) -> list[FrozenTrial]:
    """The finished trials, best first."""
    return sorted(study.get_trials(states=[TrialState.COMPLETE]), key=lambda trial: trial.values)


def search(study: optuna.Study, objective: Objective, *, trials: int, after_each: Callable[[], None]) -> None:
    """Run until `trials` have finished. Interrupted ones do not count."""
    for _ in range(trials - len(ranked_trials(study))):
        study.optimize(objective, n_trials=1)
        after_each()
