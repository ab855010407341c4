"""Regret and speed of the tariff trackers, on simulated problems. Times are CPU seconds.

python benchmarks/tariffs.py [--quick] [regret] [exponents] [groups]
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from bandit_hpo.dsm import (
    GlobalNoiseTracker,
    KnownCovarianceTracker,
    PaperTracker,
    PersonalisedTracker,
    TargetTracker,
    TariffSimulator,
    allowed_mixes,
)
from bandit_hpo.dsm.tariffs.choice import best_choices, picked
from tables import table
from tariffs_problems import FAMILIES, draw

MONTH = 30 * 48
FIRST_SEED = 100  # the default rule's constants were chosen on seeds below 20


def true_bounds(problem):
    return {"bound": problem.means.max(), "noise": problem.covariance.diagonal().max() ** 0.5}


def regret(quick):
    rows, ratios = [], []
    for family in FAMILIES:
        totals, months = [], []
        for seed in range(FIRST_SEED, FIRST_SEED + (2 if quick else 10)):
            problem = draw(family, seed)
            arguments, paper = (problem.features, problem.allocations), true_bounds(problem)
            trackers = [TargetTracker(*arguments, seed=seed)]
            trackers += [
                PaperTracker(*arguments, horizon=5000, bonus_scale=eta, **paper) for eta in (0.05, 1)
            ]
            curves = np.array([*(problem.regret(problem.play(t)) for t in trackers), problem.always_normal()])
            totals.append(curves[:, -1])
            months.append((curves[0] / curves[-1])[MONTH - 1 :].max())
        ratios += [paper / default for default, paper, *_ in totals]
        means = np.mean(totals, axis=0)
        rows.append([family, *means.round(3), f"{means[1] / means[0]:.1f}", f"{max(months):.2f}"])
    header = ["Problems", "Default", "Paper, η = 0.05", "Paper, η = 1", "Always Normal", "Paper / default"]
    table([*header, "Default / Normal from day 30, worst"], rows)
    print(f"\nPaper / default, geometric mean of {len(ratios)} problems: {np.exp(np.log(ratios).mean()):.1f}")


def exponents(quick):
    horizons, curves = np.array([500, 2000, 8000] if quick else [2000, 8000, 32000]), {}
    for seed in range(FIRST_SEED, FIRST_SEED + (2 if quick else 6)):
        problem = draw("small", seed, horizons[-1])
        arguments, bounds = (problem.features, problem.allocations), true_bounds(problem)
        cut = [replace(problem, means=problem.means[:n], targets=problem.targets[:n]) for n in horizons]
        for eta in (0.05, 0.005):  # with little bonus, what is left is the cost of learning Σ
            trackers = [PaperTracker(*arguments, horizon=n, bonus_scale=eta, **bounds) for n in horizons]
            totals = [p.regret(p.play(t))[-1] for p, t in zip(cut, trackers, strict=True)]
            curves.setdefault(f"`PaperTracker`, η = {eta}", []).append(totals)
        # The fast rate needs noise that is common to all tariffs, and targets that an allowed mix meets.
        met = np.random.default_rng(seed).choice(problem.allocations, horizons[-1])
        common = replace(
            problem,
            covariance=np.full((3, 3), problem.covariance[1, 1]),
            noise=problem.noise[:, [1, 1, 1]],
            targets=np.vecdot(problem.means, met),
        )
        for played, tracker in [
            (problem, KnownCovarianceTracker(*arguments, covariance=problem.covariance, **bounds)),
            (common, GlobalNoiseTracker(*arguments, **true_bounds(common))),
            (problem, TargetTracker(*arguments, seed=seed)),
        ]:
            curve = played.regret(played.play(tracker))[horizons - 1]
            curves.setdefault(f"`{type(tracker).__name__}`", []).append(curve)
    means = {name: np.mean(each, axis=0) for name, each in curves.items()}
    rows = [
        [n, *m.round(3), f"{np.polyfit(np.log(horizons), np.log(m), 1)[0]:.2f}"] for n, m in means.items()
    ]
    table(["Rule", *(f"T = {n:,}" for n in horizons), "Exponent"], rows)


def groups(quick):
    rng, mixes, baseline = np.random.default_rng(0), allowed_mixes(), TariffSimulator.london().features()

    def features(slot, allocations):
        return np.hstack([allocations, np.tile(baseline[slot], (len(allocations), 1))])

    rows = []
    for n_groups in (1, 20):
        tracker = PersonalisedTracker(features, mixes, np.full(n_groups, 1 / n_groups), seed=0)
        shares = rng.choice(mixes, (MONTH, n_groups))
        effects = rng.uniform(0, 0.03, (n_groups, 1)) * [1, 0, -1]
        demands = 0.2 + np.vecdot(shares, effects) + rng.normal(0, 0.02, (MONTH, n_groups))
        tracker.update_many(range(MONTH), shares, demands)
        start = time.process_time()
        tracker.select_many(range(MONTH, MONTH + 48), rng.uniform(0.19, 0.21, 48))
        rows.append([n_groups, f"{time.process_time() - start:.3f}"])
    table(["Groups", "Seconds to plan a day"], rows)

    tracker, start = TargetTracker(features, mixes, seed=0), time.process_time()
    for slot in range(len(baseline)):
        shares = tracker.select(slot, rng.uniform(0.19, 0.21))
        tracker.update(slot, shares, rng.normal(0.2 + shares @ effects[0], 0.02))
    print(f"\nA year of half-hours, one call at a time: {time.process_time() - start:.1f} s")

    push, excess = mixes[:, 0] - mixes[:, 2], []
    for _ in range(
        20 if quick else 100
    ):  # five groups: 4 million choices, too many for the search to be exact
        means = rng.uniform(0, 0.006, (1, 5, 1)) * push
        costs = rng.uniform(0, 1e-5, (1, 5, 1)) * (push - rng.uniform(-0.5, 0.5, (1, 5, 1))) ** 2
        target = rng.uniform(-0.01, 0.01, 1)
        found = best_choices(means, costs, 0 * costs, target)
        least = ((sum(np.ix_(*means[0])) - target) ** 2 + sum(np.ix_(*costs[0]))).min()
        excess.append(
            ((picked(means, found).sum() - target[0]) ** 2 + picked(costs, found).sum()) / least - 1
        )
    print(f"\nFive groups: as good as enumeration in {np.mean(np.array(excess) < 1e-9):.0%} of cases")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (regret, exponents, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.quick)
