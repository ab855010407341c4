"""Run samplers on problems, and keep each study's curve in a JSON-lines file so that a race can resume."""

import importlib
import json
import time
import warnings
from collections import defaultdict

import numpy as np
import optuna
from threadpoolctl import threadpool_limits

from problems import problem

N_TRIALS = 100

SAMPLERS = {
    "kernel-ucb": "bandit_hpo:KernelUCBSampler",
    "ucb": "bandit_hpo:UCBSampler",
    "thompson": "bandit_hpo:ThompsonSampler",
    "gp": "runs:gp_sampler",
    "tpe": "optuna.samplers:TPESampler",
    "tpe-group": "runs:grouped_tpe_sampler",
    "random": "optuna.samplers:RandomSampler",
}


def gp_sampler(seed):
    """GPSampler at its best: TPE, not chance, draws the parameters that it cannot model."""
    return optuna.samplers.GPSampler(seed=seed, independent_sampler=optuna.samplers.TPESampler(seed=seed))


def grouped_tpe_sampler(seed):
    return optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)


def new_study(sampler, seed, **options):
    """`sampler` is a key of SAMPLERS, or `module:factory`."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    module, factory = SAMPLERS.get(sampler, sampler).split(":")
    return optuna.create_study(
        sampler=getattr(importlib.import_module(module), factory)(seed=seed), **options
    )


def cpu_seconds(study, objective, n_trials):
    """The CPU time of `n_trials` more trials on one thread, the objective's included."""
    with threadpool_limits(1):
        start = time.process_time()
        study.optimize(objective, n_trials=n_trials)
        return time.process_time() - start


def run(sampler, task, seed):
    """`name@4` runs four trials at a time, and counts each such round as one step of the curve."""
    name, _, workers = sampler.partition("@")
    objective, study, workers = problem(task), new_study(name, seed), int(workers or 1)
    cpu = cpu_seconds(study, objective, N_TRIALS) if workers == 1 else _in_rounds(study, objective, workers)
    # Only the crash problems fail, and their loss is an error rate.
    losses = [trial.value if trial.value is not None else 1.0 for trial in study.get_trials(deepcopy=False)]
    best = np.minimum.accumulate(losses)[workers - 1 :: workers].tolist()
    return {"sampler": sampler, "task": task, "seed": seed, "cpu": cpu, "best": best}


def _in_rounds(study, objective, workers):
    start = time.process_time()
    for _ in range(N_TRIALS):
        batch = [study.ask() for _ in range(workers)]
        for trial, loss in [(trial, objective(trial)) for trial in batch]:
            study.tell(trial, loss)
    return time.process_time() - start


def read(path):
    """{(task, sampler): {seed: record}}"""
    records = defaultdict(dict)
    for line in path.read_text().splitlines() if path.exists() else []:
        record = json.loads(line)
        records[record["task"], record["sampler"]][record["seed"]] = record
    return records


def complete(path, samplers, tasks, seeds, run=run):
    """Add to `path` the runs that it lacks. Return {(task, sampler): records}."""
    done = read(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        for task in tasks:
            for sampler in samplers:
                if seed not in done[task, sampler]:
                    done[task, sampler][seed] = run(sampler, task, seed)
                    with path.open("a") as file:
                        file.write(json.dumps(done[task, sampler][seed]) + "\n")
    return {(t, s): [done[t, s][seed] for seed in seeds] for t in tasks for s in samplers}
