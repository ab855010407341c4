"""Water-heater fleets: speed against peers, growth, single heaters, repeated days and learning.

    python benchmarks/heaters.py [--quick] [--peers PYTHON] [PART ...]

All households are simulated. Those of DHWcalc need hot_water/dhwcalc_200L_15min.txt in BANDIT_HPO_DATA.
Times are CPU times on one thread.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from bandit_hpo.data import read_draws
from bandit_hpo.dsm import heaters as h
from tables import table

DHWCALC = Path(os.environ.get("BANDIT_HPO_DATA", ""), "hot_water/dhwcalc_200L_15min.txt")


def one_hour_step(usual):
    hour = np.arange(len(usual)) * 24 / len(usual)
    return usual + np.select([hour < 5, hour < 6], [0, 0.1], -0.1 / 18)


def timed(work, repeats=3):
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return float(np.median(seconds)), result


def step_plan(fleet):
    return fleet.plan(one_hour_step(fleet.nominal().load))


def left(plan):
    return f"{plan.error / plan.error_of(plan.nominal.load):.2%}"


def speed(args):
    fleet, default = h.HeaterFleet(cells=15), h.HeaterFleet()
    target = one_hour_step(fleet.nominal().load)
    ours, plan = timed(lambda: fleet.plan(target), 9)
    # The loosest tolerance whose gap, 6e-4, is within 1% of the thermostat's error.
    early, rough = timed(lambda: fleet.plan(target, tolerance=0.006), 9)
    seconds, fine = timed(lambda: step_plan(default), 5)
    rows = [
        ["`plan`, 82 states, `tolerance=0.006`", f"{early:.3f}", left(rough), "1×"],
        ["`plan`, 82 states", f"{ours:.3f}", left(plan), f"{ours / early:.1f}×"],
        [f"`plan`, the default {len(default.states)} states", f"{seconds:.3f}", left(fine), ""],
    ]
    if args.peers:
        chain, first = fleet.chains[0], plan.error_of(plan.nominal.load)
        kernel = [np.kron(np.eye(4), draw) @ chain.move for draw in chain.draws]
        with tempfile.TemporaryDirectory() as folder:
            np.savez(
                path := Path(folder, "model.npz"),
                kernel=np.reshape(kernel, (144, 2, 82, 82)),
                counts=chain.counts,
                free=chain.temperature > chain.tank.low,
                emptiness=chain.emptiness,
                start=plan.states[0],
                target=plan.target,
                limits=fleet.limits(plan.nominal)[0],
                goal=0.01 * first,
            )
            command = [args.peers, Path(__file__).with_name("heaters_peers.py"), path]
            peers = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        for name, (seconds, error, settings) in peers.items():
            rows.append(
                [f"{name} ({settings})", f"{seconds:.2f}", f"{error / first:.2%}", f"{seconds / early:.0f}×"]
            )
    table(["Solver", "Seconds", "Error left", "Slower by"], rows)


def growth(args):
    def row(fleet):
        fleet.nominal()
        seconds, plan = timed(lambda: step_plan(fleet), 1 if args.quick else 3)
        steps, types = len(plan.load), len(fleet.tanks)
        return [steps, types, f"{seconds:.3f}", plan.iterations, f"{1000 * seconds / steps / types:.2f}"]

    fleets = [h.HeaterFleet(cells=15, step=step) for step in (30, 20, 10, 5)]
    for types in (2, 4, 16):
        tanks = [h.Tank(name=str(n), litres=200 + 100 * n / types) for n in range(types)]
        fleets.append(h.HeaterFleet(tanks, cells=15))
    table(["Steps", "Types", "Seconds", "Iterations", "ms per step and type"], map(row, fleets))


def single(args):
    def row(name, plan, seeds, **options):
        runs = [h.simulate_heaters(plan, heaters=10_000, seed=seed, **options) for seed in range(seeds)]
        ratios = [run.planned.error / run.thermostat.error for run in runs]
        ours, usual = (
            np.mean([list(vars(getattr(run, side).service).values()) for run in runs], axis=0)
            for side in ("planned", "thermostat")
        )
        pairs = [f"{ours[k]:{form}} ({usual[k]:{form}})" for k, form in enumerate((".2f", ".2%", ".2f"))]
        return [name, seeds, f"{np.mean(ratios):.1%}", f"{max(ratios):.1%}", *pairs]

    many, few = (2, 1) if args.quick else (20, 3)
    plan = step_plan(h.HeaterFleet())
    rows = [
        row("Default", plan, many),
        row("Planned again each hour", plan, few, replan_minutes=60),
        row("10% lose the signal", plan, few, lost=0.1),
        row("The same table on day 30", plan, few, days=30),
        row("Planned on 82 states", step_plan(h.HeaterFleet(cells=15)), few),
        row("A single probability", h.single_probability(plan.fleet, plan.target), few),
    ]
    if DHWCALC.exists():
        draws = read_draws(DHWCALC)
        plan, recorded = (
            step_plan(h.HeaterFleet(h.Tank(draws=h.fit_draws(draws)))),
            {"standard": h.whole_days(draws, 10)},
        )
        rows.append(row("DHWcalc's days replayed", plan, few, recorded=recorded))
        rows.append(row("The same, planned again each hour", plan, few, recorded=recorded, replan_minutes=60))
    table(["10,000 heaters", "Seeds", "Mean error", "Worst", "Switches", "Cold", "°C at the end"], rows)
    seconds, _ = timed(lambda: h.simulate_heaters(plan, heaters=100_000), 1)
    print(f"\n100,000 heaters, with two days of warm-up and their twins on thermostats: {seconds:.2f} s")


def learning_errors(truth, rule, seed, days):
    """The true error on each day. After it, the rule sees 100 heaters."""
    target, rng = one_hour_step(truth.nominal().load), np.random.default_rng(seed)
    learner, law, errors = h.DrawLearner(h.HeaterFleet()), truth.tanks[0].draws, []
    published = h.OneStepADay(h.HeaterFleet(), flip=rule) if isinstance(rule, float) else None
    for _ in range(days):
        # Every rule is told the true state at midnight.
        start = truth.nominal().states[0]
        policy = (
            published.step(target, state=start)
            if published
            else learner.fleet.plan(target, state=start).policy
        )
        day = truth.follow(policy)
        errors.append(np.square(day.load - target).sum())
        # One draw or none in each slot, which is the published rule's own assumption.
        picks = (rng.random((144, 100, 1)) > law.chances.cumsum(axis=1)[:, None]).sum(axis=2)
        (published or learner).observe(np.append(law.sizes, 0)[picks])
    return errors


def learning(args):
    published = h.DrawLaw.published().scaled_to(7)
    laws = {
        "Built-in, 90 min later and 23% more": replace(
            published, chances=np.roll(published.chances, 9, axis=0)
        )
    }
    if DHWCALC.exists():
        laws["DHWcalc"] = h.fit_draws(read_draws(DHWCALC))
    rules = {"`DrawLearner`": None, "One step a day": 0.5, "One step a day, from near the thermostat": 0.01}
    rows, days = [], [1, 2, 5, 10]
    for name, law in laws.items():
        truth = h.HeaterFleet(h.Tank(draws=law))
        day_five = []
        for title, rule in rules.items():
            runs = [learning_errors(truth, rule, seed, days[-1]) for seed in range(1 if args.quick else 5)]
            means = np.mean(runs, axis=0)
            day_five.append(means[4])
            rows.append(
                [name, title, *(f"{means[day - 1]:.2g}" for day in days), f"{means[4] / day_five[0]:.1f}×"]
            )
    table(["True draws", "Rule", *(f"Day {day}" for day in days), "Day 5 against ours"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, growth, single, learning)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--peers", metavar="PYTHON", help="A Python with requirements-heaters.txt.")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for part in arguments.parts or parts:
            parts[part](arguments)
