"""CPU time per trial on 10 floats, at several lengths of study, with the samplers side by side."""

import numpy as np

from runs import cpu_seconds, new_study


def bumpy_bowl(trial, count=10):
    x = np.array([trial.suggest_float(f"x{index}", -5, 5) for index in range(count)])
    shifted = x - np.linspace(-2, 3, count)
    return float((np.arange(1, count + 1) * shifted**2 + 3 * np.sin(2 * shifted)).sum())


def milliseconds_per_trial(sampler, n_trials, *, count=10, seconds=8.0):
    """Load a history of `n_trials`, then time the next ones, enough of them to include refits.

    The history is random for the most part, because GPSampler would take hours to make its own.
    """

    def objective(trial):
        return bumpy_bowl(trial, count)

    # The warm-up takes KernelUCB past its cheap checks of a history that it did not make.
    warm_up, batch = 12, 8
    most = max(32, min(n_trials // 5, 256))
    study = new_study("random", 0)
    study.optimize(objective, n_trials=n_trials - warm_up - most // 2)
    study.sampler = new_study(sampler, 0).sampler
    cpu_seconds(study, objective, warm_up)
    spent = done = 0
    while done < most and spent < seconds:
        spent += cpu_seconds(study, objective, batch)
        done += batch
    return 1000 * spent / done
