"""Objectives whose Shapley values can be enumerated: each is known on a whole grid of its parameters."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from problems import named, tabular

# Design choices were made on the first two groups. The others were run only afterwards.
GROUPS = {
    "functions": ["ishigami", "sobol_g", "noisy_friedman", "mixed"],
    "tables": named("log-hpolib", "naval_propulsion protein_structure")
    + named("hpobench", "car phoneme credit_g")
    + named("nasbench201", "cifar100"),
    "functions-fresh": ["hartmann", "noisy_mixed", "branches"],
    "tables-fresh": named("log-hpolib", "parkinsons_telemonitoring slice_localization")
    + named("hpobench", "vehicle segment")
    + named("nasbench201", "cifar10"),
    # HPOlib's errors as they are, not their logarithms: a few diverged runs hold most of the variance.
    "diverging": ["hpolib:slice_localization"],
}
DUMMIES = {"dummy_real": FloatDistribution(0, 1), "dummy_choice": CategoricalDistribution(["a", "b", "c"])}
UNIT = FloatDistribution(0, 1)


@dataclass(frozen=True)
class Problem:
    distributions: dict
    #: Takes one array for each parameter, in order; a choice is its index.
    loss: Callable
    noise: float = 0.0
    #: The parameters that are asked for only under one option: name -> (parent, option).
    conditions: dict | None = None

    def objective(self, seed):
        rng = np.random.default_rng(seed)

        def objective(trial):
            for name, distribution in (self.distributions | DUMMIES).items():
                parent, option = (self.conditions or {}).get(name, (None, None))
                if trial.params.get(parent) == option:
                    suggest(trial, name, distribution)
            values = [axis[0] for axis in self.axes(trial.params)]
            return float(self.loss(*values) + self.noise * rng.normal())

        return objective

    def axes(self, fixed):
        """Equally likely values of each parameter: the whole range, or the one that is `fixed`."""
        n_real = sum(isinstance(d, FloatDistribution) for d in self.distributions.values())
        steps = min(96, 2 * int(3e5 ** (1 / max(n_real, 1)) / 2 + 1))
        middles = (np.arange(steps) + 0.5) / steps
        for name, d in self.distributions.items():
            if name in fixed:
                yield np.array([d.to_internal_repr(fixed[name])])
            elif isinstance(d, CategoricalDistribution):
                yield np.arange(len(d.choices))
            elif isinstance(d, IntDistribution):
                yield np.arange(d.low, d.high + 1)
            else:
                yield d.low * (d.high / d.low) ** middles if d.log else d.low + (d.high - d.low) * middles

    def grid(self, fixed):
        return self.loss(*np.ix_(*self.axes(fixed)))

    def _shapley(self, worth):
        """Shapley values by their definition. `worth` takes a tuple of names."""
        names, worth = list(self.distributions), functools.cache(worth)
        values = dict.fromkeys(names + list(DUMMIES), 0.0)
        for size in range(1, len(names) + 1):
            for members in itertools.combinations(names, size):
                for name in members:
                    gain = worth(members) - worth(tuple(n for n in members if n != name))
                    values[name] += gain / (size * math.comb(len(names), size))
        return values

    @functools.cached_property
    def effects(self):
        grid = self.grid({})

        def explained(members):
            others = tuple(i for i, name in enumerate(self.distributions) if name not in members)
            return grid.mean(axis=others).var() / total

        total = grid.var()
        return self._shapley(explained)

    def contributions(self, best, baseline):
        def loss(members):
            fixed = {n: v for n, v in baseline.items() if n not in members or n not in best}
            return -self.grid(fixed | {n: best[n] for n in members if n in best}).mean()

        return self._shapley(loss)


def suggest(trial, name, d):
    if isinstance(d, CategoricalDistribution):
        return trial.suggest_categorical(name, d.choices)
    ask = trial.suggest_int if isinstance(d, IntDistribution) else trial.suggest_float
    return ask(name, d.low, d.high, log=d.log)


def reals(count, distribution=UNIT):
    return {f"x{i}": distribution for i in range(count)}


def pick(options, index):
    return np.array(options)[np.asarray(index, dtype=int)]


def ishigami(a, b, c):
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def sobol_g(*x):
    return math.prod((abs(4 * t - 2) + a) / (1 + a) for t, a in zip(x, (0, 1, 4.5, 9), strict=True))


def friedman(a, b, c, d, e):
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def mixed(rate, optimiser, depth, dropout):
    tuning = (np.log10(rate) - pick([-3.5, -2, -3], optimiser)) ** 2 / 4
    return tuning + pick([0, 0.6, 0.2], optimiser) + 1.5 / depth + 3 * (dropout - 0.05 * depth) ** 2


def hartmann(*x):
    widths = [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]]
    centres = [[0.3689, 0.117, 0.2673], [0.4699, 0.4387, 0.747], [0.1091, 0.8732, 0.5547]]
    bumps = zip([1, 1.2, 3, 3.2], widths, [*centres, [0.0381, 0.5743, 0.8828]], strict=True)
    return -sum(
        height * np.exp(-sum(w * (t - c) ** 2 for t, w, c in zip(x, width, centre, strict=True)))
        for height, width, centre in bumps
    )


def branches(model, penalty, depth, subsample, scale):
    linear, forest = 0.3 + (np.log10(penalty) - 1) ** 2 / 12, 1.2 / depth + (subsample - 0.8) ** 2
    return np.where(model == 0, linear, forest) + 0.8 * (scale - 0.3) ** 2


RATE, DEPTH = FloatDistribution(1e-5, 1e-1, log=True), IntDistribution(1, 8)
NETWORK = {"rate": RATE, "optimiser": CategoricalDistribution(["adam", "sgd", "lion"]), "depth": DEPTH}
MODELS = {
    "model": CategoricalDistribution(["svm", "forest"]),
    "penalty": FloatDistribution(1e-3, 1e3, log=True),
}
FUNCTIONS = {
    "ishigami": Problem(reals(3, FloatDistribution(-np.pi, np.pi)), ishigami),
    "sobol_g": Problem(reals(4), sobol_g),
    "noisy_friedman": Problem(reals(5), friedman, noise=1.0),
    "mixed": Problem(NETWORK | {"dropout": FloatDistribution(0, 0.8)}, mixed),
    "noisy_mixed": Problem(NETWORK | {"dropout": FloatDistribution(0, 0.8)}, mixed, noise=0.2),
    "hartmann": Problem(reals(3), hartmann),
    "branches": Problem(
        MODELS | {"depth": DEPTH, "subsample": UNIT, "scale": UNIT},
        branches,
        conditions={
            "penalty": ("model", "svm"),
            "depth": ("model", "forest"),
            "subsample": ("model", "forest"),
        },
    ),
}


@functools.cache
def problem(name):
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    objective, probe = tabular(*name.removeprefix("log-").split(":")), optuna.create_study().ask()
    objective(probe)
    distributions = probe.distributions
    levels = [getattr(d, "choices", None) or range(d.high + 1) for d in distributions.values()]

    def cell(params):  # A real trial for each cell would take a hundred times as long.
        def ask(name, *_):
            return params[name]

        return objective(SimpleNamespace(suggest_int=ask, suggest_categorical=ask))

    cells = [cell(dict(zip(distributions, row, strict=True))) for row in itertools.product(*levels)]
    grid = np.reshape(np.log(cells) if name.startswith("log-") else cells, [len(values) for values in levels])
    return Problem(distributions, lambda *levels: grid[tuple(np.asarray(x, dtype=int) for x in levels)])
