"""Tune a support-vector classifier in an ordinary Optuna study. Only the sampler's line differs."""

import optuna
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from bandit_hpo import KernelUCBSampler

inputs, labels = load_wine(return_X_y=True)


def accuracy(trial):
    model = SVC(
        C=trial.suggest_float("C", 1e-2, 1e6, log=True),
        gamma=trial.suggest_float("gamma", 1e-9, 1, log=True),
    )
    return cross_val_score(model, inputs, labels, cv=3).mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=KernelUCBSampler(seed=0))
study.optimize(accuracy, n_trials=25)
print(f"Accuracy {study.best_value:.3f} with {study.best_params}")
