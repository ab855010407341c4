"""Run `bandit-hpo forecast` and then `predict` on public grids, and measure error, CPU time and memory.

python benchmarks/forecasting.py [--quick] [--trials 40] [--seed 0] [--out DIR] [France ERCO NYIS Victoria]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from bandit_hpo.data import read_load
from forecasting_grids import GRIDS
from forecasting_textbook import textbook_mape
from tables import table

COMMAND = Path(sys.executable).with_name("bandit-hpo")
MODELS = ["network", "ridge", "gradient_boosting", "seasonal_naive"]


def run(*args):
    """The CPU seconds and the peak gigabytes of one command."""
    process = subprocess.Popen([COMMAND, *map(str, args)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"bandit-hpo {args[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def measure(name, out, trials, seed):
    grid = GRIDS[name]
    place = ["--tz", grid.tz, "--country", grid.country, "--test-from", grid.test_from]
    seconds, memory = run("forecast", grid.path, *place, "--trials", trials, "--seed", seed, "--out", out)
    summary = json.loads((out / "summary.json").read_text())
    pd.read_csv(grid.path).tail(2000).to_csv(out / "recent.csv", index=False)
    day = pd.Timestamp(summary["periods"]["test"]["last"]) - pd.Timedelta(days=1)
    predict_seconds, _ = run("predict", out, out / "recent.csv", "--day", day.date())
    errors = [f"{summary['scores'][model]['mape']:.3f}%" for model in MODELS]
    errors.append(f"{textbook_mape(read_load(grid.path, tz=grid.tz), grid):.3f}%")
    costs = [f"{seconds:.0f} s", f"{memory:.2f} GB", f"{predict_seconds:.1f} s"]
    return [name, *errors, f"{summary['coverage_80']:.1%}", *costs]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grids", nargs="*", default=list(GRIDS))
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="an empty folder in which to keep the runs")
    parser.add_argument("--quick", action="store_true", help="one trial on NYIS")
    args = parser.parse_args()
    grids, trials = (["NYIS"], 1) if args.quick else (args.grids, args.trials)
    with tempfile.TemporaryDirectory() as scratch:
        rows = (measure(name, Path(args.out or scratch, name), trials, args.seed) for name in grids)
        table(["Load", *MODELS, "textbook_ridge", "In the 80% band", "CPU time", "Memory", "predict"], rows)
