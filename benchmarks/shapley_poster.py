"""The order of variances in O'Brien, El Gamal and Rajagopal's poster, and the bias of its adaptive rule."""

import argparse

import numpy as np

from bandit_hpo.shapley import shapley_values
from bandit_hpo.shapley.marginals import logistic_epsilon
from shapley_games import instance
from tables import table

N_PLAYERS = 20
METHODS = ["random", "equal-bin", "adaptive-sd"]


def estimates(game, method, samples, runs):
    budget = 2 * N_PLAYERS * samples
    return np.array(
        [shapley_values(game, N_PLAYERS, budget=budget, method=method, seed=s).values for s in range(runs)]
    )


def as_published(game, samples, runs):
    """The poster's procedure, line by line: pool each bin's draws, and average the bins that have any."""
    rng, n = np.random.default_rng(0), N_PLAYERS
    rows = np.arange(runs * n)
    player = np.eye(n, dtype=bool)[rows % n]
    sums = np.zeros((3, len(rows), n))
    for t in range(samples):
        mean, square = sums[1:] / sums[0].clip(1)
        deviation = np.sqrt((square - mean**2).clip(0)) + 1e-300
        even = logistic_epsilon(t / samples)
        chances = even / n + (1 - even) * deviation / deviation.sum(axis=1, keepdims=True)
        size = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(rows), 1))).sum(axis=1)
        others = (rng.random(player.shape) + player).argsort(axis=1).argsort(axis=1) < size[:, None]
        sums[:, rows, size] += (game(others | player) - game(others)) ** np.arange(3)[:, None]
    return ((sums[1] / sums[0].clip(1)).sum(axis=1) / (sums[0] > 0).sum(axis=1)).reshape(runs, n)


def bias(found, truth):
    paid = found.sum(axis=1) / truth.sum() - 1
    return f"{paid.mean():+.1%} ± {paid.std() / np.sqrt(len(paid)):.1%}"


def plot(path, sizes, variances):
    from matplotlib.figure import Figure

    axes = Figure(figsize=(6, 3.6), layout="constrained").subplots()
    for method, colour in zip(METHODS, ["#999999", "#e69f00", "#0072b2"], strict=True):
        axes.loglog(sizes, variances[method], "o-", color=colour, label=method)
    axes.set(xlabel="Samples for each player", ylabel="Mean squared error of a value")
    axes.set_title("Load shedding, 20 simulated loads")
    axes.legend(frameon=False)
    axes.figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--plot", metavar="PNG")
    args = parser.parse_args()
    sizes, runs = ([100, 500], 5) if args.quick else ([50, 100, 200, 500, 1000, 2000, 5000], 25)
    game, truth = instance("load shedding", N_PLAYERS)
    variances = {
        m: [np.mean((estimates(game, m, size, runs) - truth) ** 2) for size in sizes] for m in METHODS
    }
    table(
        ["Samples for each player", *map(str, sizes)],
        ([m, *(f"{v:.2g}" for v in variances[m])] for m in METHODS),
    )
    if args.plot:
        plot(args.plot, sizes, variances)

    game, truth = instance("weighted voting", N_PLAYERS)
    rows = (
        [
            size,
            bias(as_published(game, size, 8 * runs), truth),
            bias(estimates(game, "adaptive-sd", size, 8 * runs), truth),
        ]
        for size in (100, 500)
    )
    table(["Samples for each player", "Bias of the payout, as published", "adaptive-sd"], rows)
