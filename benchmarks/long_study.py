"""One long KernelUCB study of Rosenbrock's function in 10 floats: its progress, cost and memory."""

import importlib
import itertools
import resource
import sys
import time

import optuna
from threadpoolctl import threadpool_limits


def rosenbrock(trial):
    x = [trial.suggest_float(f"x{index}", -5, 5) for index in range(10)]
    return sum(100 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in itertools.pairwise(x))


start = time.perf_counter()
sampler = importlib.import_module("bandit_hpo").KernelUCBSampler(seed=0)
print(f"\nImporting the sampler after Optuna takes {time.perf_counter() - start:.2f} s.\n")
optuna.logging.set_verbosity(optuna.logging.ERROR)
threadpool_limits(1)
study, done = optuna.create_study(sampler=sampler), 0
print("| Trials | Best loss | ms a trial | Peak MB |\n|---|---|---|---|")
for total in (n for n in (100, 300, 1000, 3000, 10_000) if n <= int(sys.argv[1])):
    start = time.process_time()
    study.optimize(rosenbrock, n_trials=total - done)
    milliseconds, done = 1000 * (time.process_time() - start) / (total - done), total
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"| {total:,} | {study.best_value:.3g} | {milliseconds:.1f} | {peak:.0f} |")
