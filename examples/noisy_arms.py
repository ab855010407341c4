"""Choose among twenty settings whose simulated scores are mostly noise."""

import numpy as np
import optuna

from bandit_hpo import UCBSampler

rng = np.random.default_rng(0)


def score(trial):
    layers, width = trial.suggest_int("layers", 1, 4), trial.suggest_int("width", 32, 160, step=32)
    return -0.5 * abs(layers - 3) - abs(width - 64) / 64 + rng.normal()


optuna.logging.set_verbosity(optuna.logging.WARNING)
sampler = UCBSampler(seed=0)
study = optuna.create_study(direction="maximize", sampler=sampler)
study.optimize(score, n_trials=200)
print("The truth:      ", {"layers": 3, "width": 64})
print("Recommended:    ", sampler.recommend(study))
print("Luckiest trial: ", study.best_params)
