from pathlib import Path

import optuna
import optunahub

module = optunahub.load_local_module("samplers/bandit_hpo", registry_root=str(Path(__file__).parents[2]))
study = optuna.create_study(sampler=module.KernelUCBSampler(seed=0))
study.optimize(lambda trial: (trial.suggest_float("x", -10, 10) - 2) ** 2, n_trials=20)
print(study.best_params)
