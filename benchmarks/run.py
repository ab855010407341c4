"""Measure the samplers beside Optuna's, on one thread, and print the tables of docs/benchmarks.md."""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np

import ablations
import constrained
import cost
import noise
import plot
import runs
import scores
from problems import GROUPS
from tables import table

PEERS = ["gp", "tpe", "random"]


def ratio_cell(result):
    return "{:.2f}× ({:.2f} to {:.2f})".format(*result[0])


def area_cell(result):
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(*result[1])


class Benchmarks:
    def __init__(self, quick, folder):
        self.quick, self.folder = quick, folder
        self.groups = {"quick": ["hpobench:credit_g", "bbob:8:5", "svr:diabetes"]} if quick else GROUPS

    def seeds(self, count):
        return range(2 if self.quick else count)

    def _race(self, samplers, tasks, peer_seeds, own_seeds=20):
        """{task: {sampler: log regrets}}, and {sampler: mean CPU seconds a study}."""
        records = runs.complete(self.folder / "race.jsonl", PEERS, tasks, self.seeds(peer_seeds))
        records |= runs.complete(self.folder / "race.jsonl", samplers, tasks, self.seeds(own_seeds))
        everyone = [*samplers, *PEERS]
        curves = {t: {s: np.array([r["best"] for r in records[t, s]]) for s in everyone} for t in tasks}
        cpu = {s: np.mean([r["cpu"] for t in tasks for r in records[t, s]]) for s in everyone}
        return {task: scores.log_regrets(task, curves[task]) for task in tasks}, cpu

    def _group(self, group, samplers, **options):
        peer_seeds = 20 if group in ("tuning", "bbob", "awkward") else 8
        return self._race(samplers, self.groups[group], peer_seeds, **options)

    @staticmethod
    def _versus(regrets, ours, theirs):
        return scores.compare([(task[ours], task[theirs]) for task in regrets.values()])

    def trials(self):
        summary, losses, panels = [], [], {}
        for group in self.groups:
            regrets, cpu = self._group(group, ["kernel-ucb"])
            gp, tpe = (self._versus(regrets, "kernel-ucb", peer) for peer in ("gp", "tpe"))
            times = " / ".join(f"{cpu[sampler]:.2f}" for sampler in ("kernel-ucb", "gp", "tpe"))
            summary.append([f"`{group}`", ratio_cell(gp), ratio_cell(tpe), area_cell(gp), times])
            panels[group] = list(regrets.values())
            for task in regrets:
                results = {peer: self._versus({task: regrets[task]}, "kernel-ucb", peer) for peer in PEERS}
                peer = max(results, key=lambda peer: results[peer][1, 0])
                if results[peer][1, 0] > 0.05:
                    losses.append([f"`{task}`", peer, area_cell(results[peer])])
        table(["Group", "Against GP", "Against TPE", "Area against GP", "CPU s: ours / GP / TPE"], summary)
        table(["Task", "Better peer", "Area"], losses)
        plot.draw(panels, self.folder / "regret.png", columns=3)
        plot.draw(dict(list(panels.items())[:3]), self.folder / "headline.png", columns=3)

    def index(self):
        regrets, _ = self._group(next(iter(self.groups)), ["ucb", "thompson"])
        rows = ([s, *(ratio_cell(self._versus(regrets, s, p)) for p in PEERS)] for s in ("ucb", "thompson"))
        table(["Sampler", *(f"Against {peer}" for peer in PEERS)], rows)

    def branches(self):
        tasks = [t for group in GROUPS.values() for t in group if t.startswith(("branches", "classifiers"))]
        regrets, _ = self._race(["kernel-ucb", "tpe-group"], tasks[-1:] if self.quick else tasks, 8)
        result = self._versus(regrets, "kernel-ucb", "tpe-group")
        table(["Against TPE with `group=True`", "Area"], [[ratio_cell(result), area_cell(result)]])

    def ablation(self):
        variants = [f"ablations:{name}" for name in ablations.CHANGES]
        families = {"tuning": ["tuning", "tuning-more"], "bbob": ["bbob", "bbob-more"]}
        columns = {}
        with ablations.patches:
            for family, groups in ({"quick": ["quick"]} if self.quick else families).items():
                regrets = {t: r for g in groups for t, r in self._group(g, variants, own_seeds=12)[0].items()}
                columns[family] = [
                    area_cell(self._versus(regrets, name, variants[0])) for name in variants[1:]
                ]
        table(["Variant", *columns], zip(list(ablations.CHANGES)[1:], *columns.values(), strict=True))

    def parallel(self):
        rows = []
        for group in list(self.groups)[:2]:
            regrets, _ = self._group(group, ["kernel-ucb", "kernel-ucb@4"])
            rows.append([f"`{group}`", ratio_cell(self._versus(regrets, "kernel-ucb@4", "kernel-ucb"))])
        table(["Group", "Rounds saved by four workers"], rows)

    def cost(self):
        def row(n_trials, count):
            samplers = ["kernel-ucb", "ucb", "thompson", "tpe"] + ["gp"] * (n_trials <= 300)
            repeats = 1 if self.quick or n_trials > 1000 else 3
            times = [
                np.median([cost.milliseconds_per_trial(s, n_trials, count=count) for _ in range(repeats)])
                for s in samplers
            ]
            return [f"{n_trials:,}", count, *(f"{time:.2f}" for time in times), ""][:7]

        sizes = [(100, 10)] if self.quick else [(100, 10), (300, 10), (1000, 10), (10_000, 10), (100, 100)]
        table(
            ["Trials", "Floats", "KernelUCB", "UCB", "Thompson", "TPE", "GP"], (row(*size) for size in sizes)
        )

    def long(self):
        # A process of its own, so that the memory and the import time are the sampler's alone.
        subprocess.run(
            [sys.executable, Path(__file__).with_name("long_study.py"), "300" if self.quick else "10000"],
            check=True,
        )

    def noise(self):
        samplers = ["ucb", "thompson", "tpe"]

        def wrong(sampler, arms):
            return f"{np.mean([noise.picks_wrong_arm(sampler, arms, seed) for seed in self.seeds(200)]):.1%}"

        def regrets(bowl):
            return [
                f"{r:.4f}" for r in np.mean([noise.bowl_regrets(*bowl, s) for s in self.seeds(40)], axis=0)
            ]

        table(["Arms", *samplers], ([arms, *(wrong(s, arms) for s in samplers)] for arms in noise.ARMS))
        table(["Floats", "Noise", "`recommend`", "`best_params`"], ([*b, *regrets(b)] for b in noise.BOWLS))

    def fronts(self):
        def cell(sampler, name):
            objective, reference = constrained.PROBLEMS[name]
            results = []
            for seed in self.seeds(4):
                study = runs.new_study(sampler, seed, directions=["minimize"] * len(reference))
                cpu = runs.cpu_seconds(study, objective, 60)
                results.append([constrained.score(study, reference), cpu])
            return "{:.4f} in {:.2f} s".format(*np.mean(results, axis=0))

        samplers, names = ["kernel-ucb", "gp", "tpe"], ["gramacy"] if self.quick else constrained.PROBLEMS
        table(["Problem", *samplers], ([name, *(cell(s, name) for s in samplers)] for name in names))


def main():
    # "long" goes first, because a child process starts with its parent's peak memory.
    parts = ["long", "trials", "index", "branches", "ablation", "parallel", "cost", "noise", "fronts"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--quick", action="store_true", help="a few small problems and two seeds")
    parser.add_argument("--folder", type=Path, default=Path("runs"), help="where studies are kept for reuse")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(parts)}")
    benchmarks = Benchmarks(arguments.quick, arguments.folder)
    for part in arguments.parts or parts:
        print(f"\n## {part}", flush=True)
        getattr(benchmarks, part)()


if __name__ == "__main__":
    main()
