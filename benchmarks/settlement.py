"""Accuracy and CPU time of `shedding_shares`, and of `bandit-hpo settle` on London's households.

The households need BANDIT_HPO_DATA. All other loads are simulated.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bandit_hpo.data import read_meters
from bandit_hpo.dsm import settle
from bandit_hpo.shapley import shedding_shares
from shapley_games import by_counting
from tables import table

LIMITS = (0.3, 0.8, 0.99)


def timed(function, *args, **options):
    start = time.process_time()
    return function(*args, **options), time.process_time() - start


def worst_error(found, truth):
    return (np.abs(found - truth) / truth.clip(truth.mean())).max()


def accuracy(n):
    """Whole loads have a truth by convolution. Times e they have the same, but the solver cannot tell."""
    x = np.round(20 * np.random.default_rng(n).lognormal(0, 0.75, n)).clip(1)
    rows = []
    for limit in np.multiply(LIMITS, x.sum()):
        truth = by_counting(x, lambda total, limit=limit: (total - limit).clip(0))
        real, seconds = timed(shedding_shares, np.e * x, np.e * limit)
        found = (shedding_shares(x, limit), real / np.e, x * (1 - limit / x.sum()))
        rows.append([*(worst_error(shares, truth) for shares in found), seconds])
    *errors, seconds = np.max(rows, axis=0)
    return [n, *(f"{error:.0e}" for error in errors), f"{1000 * seconds:.0f}"]


def speed(n):
    rng = np.random.default_rng(0)
    usual = rng.lognormal(0, 0.75, n)
    kinds = {
        "Lognormal, σ = 0.75": usual,
        "The same, to 3 decimals": usual.round(3),
        "A quarter exporting": usual * rng.choice([1, 1, 1, -1], n),
        "Lognormal, σ = 2": rng.lognormal(0, 2, n),
        "One meter with a fifth of the load": np.append(usual[1:], usual.sum() / 4),
    }
    for kind, x in kinds.items():
        yield [kind, *(f"{timed(shedding_shares, x, part * x.sum())[1]:.2f}" for part in (*LIMITS, 0.9999))]


def london(path):
    readings, seconds = timed(read_meters, path, tz="Europe/London")
    yield ["`read_meters`", f"{seconds:.1f}"]
    limit = readings.sum(axis=1).quantile(0.95)
    result, seconds = timed(settle, readings, limit=limit, price=0.5)
    yield [f"`settle`, {result.exceeded.sum()} intervals exceeded", f"{seconds:.1f}"]
    with tempfile.TemporaryDirectory() as out:
        options = ["--tz", "Europe/London", "--limit", str(limit), "--price", "0.5", "--out", out]
        subprocess.run(
            [Path(sys.executable).with_name("bandit-hpo"), "settle", path, *options],
            check=True,
            capture_output=True,
        )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    yield ["The whole command, with its report", f"{usage.ru_utime + usage.ru_stime:.1f}"]
    exporting = readings * np.where(np.arange(readings.shape[1]) % 10, 1, -1)
    result, seconds = timed(settle, exporting, limit=exporting.sum(axis=1).quantile(0.95), price=0.5)
    yield [
        f"`settle` with every tenth meter negated, {result.periods['billed'].sum():,} billed",
        f"{seconds:.1f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    header = ["Players", "Error, whole loads", "Error, real loads", "Error of pro rata", "CPU ms, real loads"]
    table(header, map(accuracy, (20, 30) if quick else (20, 21, 30, 50, 100, 300)))
    n = 10**4 if quick else 10**6
    table([f"CPU s for {n:,} meters; limit ÷ total", *map(str, LIMITS), "0.9999"], speed(n))
    if not quick and (folder := os.environ.get("BANDIT_HPO_DATA")):
        table(
            ["330 households, one year", "CPU s"], london(Path(folder, "london/households_dtou_2013.csv.gz"))
        )
