"""Race early stopping on LCBench's learning curves, at a budget of 30 full trainings."""

import argparse
from pathlib import Path

import numpy as np
import optuna

import bandit_hpo
import runs
import scores
from problems import LCBENCH_EPOCHS, lcbench_curve
from tables import table

BUDGET = 30 * LCBENCH_EPOCHS
# The rule was designed on the first two groups; the last chose nothing.
GROUPS = {
    "main": ["3945", "7593", "126025", "167168"],
    "more": ["126026", "146212", "167152", "167200", "168329", "189354", "189908"],
    "fresh": ["167104", "167184", "168868", "168910", "189873", "34539"],
}
PRUNERS = {
    "": optuna.pruners.NopPruner,
    "hyperband": lambda: optuna.pruners.HyperbandPruner(min_resource=1, max_resource=LCBENCH_EPOCHS),
    "median": optuna.pruners.MedianPruner,
    "ucb": bandit_hpo.UCBPruner,
}
OURS, PEERS = "kernel-ucb+ucb", ["tpe+hyperband", "tpe+median", "gp", "kernel-ucb"]


def run(method, task, seed):
    """The best last-epoch error after each epoch of the budget. A stopped training never counts as found."""
    sampler, _, pruner = method.partition("+")
    study = runs.new_study(sampler, seed, pruner=PRUNERS[pruner](), study_name=f"{task}-{seed}")
    curve_of, found = lcbench_curve(task), []
    while len(found) < BUDGET:
        trial = study.ask()
        curve = curve_of(trial)
        for epoch, error in enumerate(curve[:-1], 1):
            found.append(1.0)
            if pruner:
                trial.report(error, epoch)
            if pruner and trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
        else:
            found.append(curve[-1])
            trial.report(curve[-1], LCBENCH_EPOCHS)
            study.tell(trial, curve[-1])
    best = np.minimum.accumulate(found[:BUDGET]).round(5).tolist()
    return {"sampler": method, "task": task, "seed": seed, "trials": len(study.trials), "best": best}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one task and two seeds")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--folder", type=Path, default=Path("runs"), help="where studies are kept for reuse")
    arguments = parser.parse_args()
    groups = {"quick": ["7593"]} if arguments.quick else GROUPS
    seeds = range(2 if arguments.quick else arguments.seeds)
    methods = [OURS, *PEERS, "random"]
    ratios, finals = [], []
    for group, tasks in groups.items():
        records = runs.complete(arguments.folder / "pruning.jsonl", methods, tasks, seeds, run=run)
        curves = {t: {m: np.array([r["best"] for r in records[t, m]]) for m in methods} for t in tasks}
        regrets = [scores.log_regrets(t, curves[t], unit_at=10 * LCBENCH_EPOCHS) for t in tasks]
        results = [scores.compare([(r[OURS], r[peer]) for r in regrets]) for peer in PEERS]
        ratios.append([group, *("{:.2f}× ({:.2f} to {:.2f})".format(*result[0]) for result in results)])
        for task in tasks:
            ends = [curves[task][method][:, -1].mean() for method in [OURS, *PEERS]]
            halfway = curves[task][OURS][:, BUDGET // 2 - 1].mean()
            finals.append([task, *(f"{error:.4f}" for error in [halfway, *ends])])
    table(["Their epochs over ours", *PEERS], ratios)
    table(["Mean error at the end", "ours, halfway", "ours", *PEERS], finals)


if __name__ == "__main__":
    main()
