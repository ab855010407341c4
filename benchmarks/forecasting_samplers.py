"""Race KernelUCB against TPE and random search on the forecaster's objective, made small enough to repeat.

python benchmarks/forecasting_samplers.py [--quick] [--seeds 10] [--trials 24]

The space is whole but for shorter epochs, and the data is 150 days of an hourly grid: for each seed another
stretch. Every sampler starts from the defaults, and no trial is stopped early.
"""

import argparse
from dataclasses import replace

import numpy as np
import optuna
import pandas as pd

from bandit_hpo import Int, KernelUCBSampler
from bandit_hpo.data import read_load
from bandit_hpo.forecast import Objective, Problem
from bandit_hpo.tuner import as_optuna_objective
from forecasting_grids import GRIDS
from tables import table

SAMPLERS = {
    "KernelUCB": KernelUCBSampler,
    "TPE": optuna.samplers.TPESampler,
    "Random": optuna.samplers.RandomSampler,
}


def small_objective(seed):
    grid = GRIDS[["NYIS", "ERCO"][seed % 2]]
    series = read_load(grid.path, tz=grid.tz)
    start = series.frame.index[0] + pd.Timedelta(days=100 * seed % 900)
    frame = series.frame[start : start + pd.Timedelta(days=150)]
    objective = Objective(Problem(replace(series, frame=frame), country=grid.country), seed=seed)
    return objective, objective.space | {"epoch_length": Int(2, 6, log=True, default=4)}


def best_so_far(sampler, objective, space, trials):
    """The least validation MAE after each trial, as a share of the defaults'."""
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.NopPruner())
    study.enqueue_trial({name: dimension.default for name, dimension in space.items()})
    study.optimize(as_optuna_objective(objective, space), n_trials=trials)
    values = np.array([trial.value for trial in study.trials])
    return np.minimum.accumulate(values) / values[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--trials", type=int, default=24)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    seeds, trials = (2, 3) if args.quick else (args.seeds, args.trials)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    curves = {name: [] for name in SAMPLERS}
    for seed in range(seeds):
        objective, space = small_objective(seed)
        for name, sampler in SAMPLERS.items():
            curves[name].append(best_so_far(sampler(seed=seed), objective, space, trials))
        print(
            f"seed {seed}:",
            {name: round(float(runs[-1][-1]), 4) for name, runs in curves.items()},
            flush=True,
        )
    marks, ours = [trials // 3, 2 * trials // 3, trials], np.array(curves["KernelUCB"])[:, -1]
    rows = []
    for name, runs in curves.items():
        gains, behind = 100 * (1 - np.array(runs)), 100 * (np.array(runs)[:, -1] - ours)
        gap = f"{behind.mean():.1f} ± {behind.std(ddof=1) / seeds**0.5:.1f}"
        rows.append([name, *(f"{gains[:, mark - 1].mean():.1f}%" for mark in marks), gap])
    table(["Sampler", *(f"Gain at {mark} trials" for mark in marks), "Points behind KernelUCB (s.e.)"], rows)
