"""Error of `shapley_values` beside shapiq at equal evaluations, and the coverage of its intervals.

python3.12 benchmarks/shapley_peers.py > peers.jsonl    # with requirements-shapley.txt
python benchmarks/shapley.py --peers peers.jsonl
"""

import argparse
import json
from pathlib import Path

import numpy as np

from bandit_hpo.shapley import shapley_values
from shapley_games import CASES, GAMES, QUICK_CASES, measure
from tables import table


def beside_peers(cases, peers):
    for case in cases:
        error, seconds = measure(
            lambda game, n, budget, seed: shapley_values(game, n, budget=budget, seed=seed).values,
            case,
            seconds=1.5,
        )
        row = [*case, f"{error:.2g}", f"{seconds:.2g}"]
        if rivals := {run["peer"]: run for run in peers if tuple(run["case"]) == case}:
            best = min(rivals.values(), key=lambda run: run["error"])
            ratios = (run["error"] / error for run in (best, rivals["Permutation"]))
            row += [f"{best['peer']} {best['error']:.2g}", f"{best['seconds']:.2g}"]
            row += [
                "exact" if error < 1e-9 else f"{ratio:.1f}" if ratio < 10 else f"{ratio:.0f}"
                for ratio in ratios
            ]
        yield row


def coverage(n, budget, runs):
    for make in GAMES.values():
        covered = []
        for seed in range(runs):
            game, truth = make(n, np.random.default_rng(seed))
            low, high = shapley_values(game, n, budget=budget, seed=seed).interval()
            covered.append((low <= truth) & (truth <= high))
        yield f"{np.mean(covered):.0%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--peers", type=Path, help="the output of shapley_peers.py")
    args = parser.parse_args()
    peers = [json.loads(line) for line in args.peers.read_text().splitlines()] if args.peers else []
    header = ["Game", "Players", "Evaluations a player", "Error", "CPU s"]
    header += ["Best of shapiq", "CPU s", "Best ÷ ours", "Permutation ÷ ours"] if peers else []
    table(header, beside_peers(QUICK_CASES if args.quick else CASES, peers))
    sizes = [(10, 200, 3)] if args.quick else [(6, 30, 30), (10, 200, 15), (30, 600, 6), (100, 2000, 2)]
    table(["Players", "Budget", *GAMES], ([n, b, *coverage(n, b, runs)] for n, b, runs in sizes))
