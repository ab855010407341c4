"""Noisy objectives, whose true values are known to the benchmark and not to the sampler."""

import numpy as np

from runs import new_study

# name: (the arms' mean losses, how one loss is drawn)
ARMS = {
    "even steps, noise 0.2": (np.linspace(0, 1, 20), lambda mean, rng: rng.normal(mean, 0.2)),
    "a lead of 0.5, noise 1": (np.r_[0, np.linspace(0.5, 2, 19)], lambda mean, rng: rng.normal(mean, 1)),
    "losses of 0 or 1": (np.r_[0.2, np.linspace(0.4, 0.8, 19)], lambda mean, rng: rng.binomial(1, mean)),
}
BOWLS = [(2, 0.05), (3, 0.1), (5, 0.05), (5, 0.2)]


def answer(study):
    return study.sampler.recommend(study) if hasattr(study.sampler, "recommend") else study.best_params


def picks_wrong_arm(sampler, arms, seed):
    rng, (means, draw) = np.random.default_rng(seed), ARMS[arms]
    means = rng.permutation(means)
    study = new_study(sampler, seed)
    study.optimize(lambda trial: draw(means[trial.suggest_categorical("arm", range(20))], rng), n_trials=200)
    return answer(study)["arm"] != means.argmin()


def bowl_regrets(count, noise, seed):
    """The true losses of KernelUCB's recommendation and of its best trial, after 100 trials."""
    rng = np.random.default_rng(seed)
    bottom = {f"x{index}": x for index, x in enumerate(rng.uniform(0.2, 0.8, count))}

    def true_loss(params):
        return sum((params[name] - x) ** 2 for name, x in bottom.items())

    def objective(trial):
        return rng.normal(true_loss({name: trial.suggest_float(name, 0, 1) for name in bottom}), noise)

    study = new_study("kernel-ucb", seed)
    study.optimize(objective, n_trials=100)
    return true_loss(answer(study)), true_loss(study.best_params)
