"""`explain` against Optuna's evaluators: errors where the truth can be enumerated, and CPU time."""

import argparse
import itertools
import time
from collections import defaultdict

import numpy as np
import optuna
from optuna import importance
from threadpoolctl import threadpool_limits

from attribution_problems import DUMMIES, GROUPS, problem
from bandit_hpo import explain
from runs import new_study
from tables import table

PEERS = {
    "PED-ANOVA": importance.PedAnovaImportanceEvaluator,
    "fANOVA": lambda: importance.FanovaImportanceEvaluator(seed=0),
    "MDI": lambda: importance.MeanDecreaseImpurityImportanceEvaluator(seed=0),
}
METHODS = ["explain", *PEERS]
SAMPLERS = ("random", "tpe", "kernel-ucb")


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def distance(found, truth):
    return sum(abs(found.get(name, 0) - value) for name, value in truth.items())


def score(task, study):
    """Each method's error, largest dummy and time; and the error and coverage of contributions."""
    why, seconds = timed(explain, study)
    shares = {"explain": (why.effects, seconds)}
    for name, peer in PEERS.items():
        shares[name] = timed(importance.get_param_importances, study, evaluator=peer())
    record = {}
    for name, (found, seconds) in shares.items():
        record[name, "error"], record[name, "seconds"] = distance(found, task.effects), seconds
        record[name, "dummy"] = np.mean([found[dummy] for dummy in DUMMIES])
    for baseline, each in (("average", why), ("first trial", explain(study, study.trials[0].params))):
        truth = task.contributions(each.best, each.baseline)
        moved = [name for name in task.distributions if truth[name]]
        record[baseline, "error"] = distance(each.contributions, truth) / (distance({}, truth) or np.nan)
        inside = [each.intervals[name][0] <= truth[name] <= each.intervals[name][1] for name in moved]
        record[baseline, "covered"] = np.mean(inside or np.nan)
    return record


def race(groups, sizes, seeds):
    """{(group, sampler, size): records}. Each smaller study is the start of the largest."""
    records = defaultdict(list)
    for group, sampler, seed in itertools.product(groups, SAMPLERS, range(seeds)):
        for task in map(problem, GROUPS[group]):
            study, objective = new_study(sampler, seed), task.objective(seed)
            for size in sizes:
                study.optimize(objective, n_trials=size - len(study.trials))
                records[group, sampler, size].append(score(task, study))
    return records


def report(records):
    def mean(key, group=None, sampler=None, size=None):
        cells = [
            c for c in records if all(x in (None, y) for x, y in zip((group, sampler, size), c, strict=True))
        ]
        return np.nanmean([record[key] for cell in cells for record in records[cell]])

    def errors(*cell):
        ours, *peers = (mean((method, "error"), *cell) for method in METHODS)
        return *(f"{error:.3f}" for error in (ours, *peers)), f"{ours / min(peers):.2f}"

    groups, _, sizes = (list(dict.fromkeys(part)) for part in zip(*records, strict=True))
    cells = [*itertools.product(groups, [*SAMPLERS, None]), (None, None)]
    header = [*METHODS, "ratio to the best"]
    table(["problems", "history", *header], ([g or "all", s or "all", *errors(g, s)] for g, s in cells))
    table(["trials", *header], ([size, *errors(None, None, size)] for size in sizes))
    dummies = ([s, *(f"{mean((m, 'dummy'), None, s):.2%}" for m in METHODS)] for s in SAMPLERS)
    table(["a dummy's share", *METHODS], dummies)
    keys = list(itertools.product(("average", "first trial"), ("error", "covered")))
    rows = ([g, *(f"{mean(key, g):.0%}" for key in keys)] for g in groups)
    table(["contributions", *(f"from the {baseline}: {what}" for baseline, what in keys)], rows)
    rows = ([n, *(f"{mean((m, 'seconds'), size=n):.2f}" for m in METHODS)] for n in sizes)
    table(["seconds at trials", *METHODS], rows)


def long_study(n_trials, n_parameters=30):
    """Times on random trials in which every parameter matters, with losses as they are and exponentiated."""
    rng, unit = np.random.default_rng(0), optuna.distributions.FloatDistribution(0, 1)
    names, points = [f"x{i}" for i in range(n_parameters)], rng.random((n_trials, n_parameters))
    weights = np.linspace(1, 0.3, n_parameters)
    losses = (points - 0.3) ** 2 @ weights + rng.normal(0, 0.02, n_trials)
    for shape, values in (("sum", losses), ("its exponential", np.exp(2 * losses))):
        study, distributions = optuna.create_study(), dict.fromkeys(names, unit)
        for point, value in zip(points.tolist(), values, strict=True):
            params = dict(zip(names, point, strict=True))
            study.add_trial(optuna.create_trial(params=params, distributions=distributions, value=value))
        why, seconds = timed(explain, study)
        yield f"{n_trials} × {n_parameters}, {shape}", f"{seconds:.1f}", f"{why.held_out_r2:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one group, one seed and small studies")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=[g for g in GROUPS if g != "tables"])
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.quick:
            report(race(["functions-fresh"], [40], 1))
        else:
            report(race(options.groups, [100, 300], options.seeds))
        table(["long study", "seconds", "held-out R²"], long_study(500 if options.quick else 10_000))


if __name__ == "__main__":
    main()
