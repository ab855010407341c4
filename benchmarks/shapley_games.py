"""Simulated games whose Shapley values are known by other means than the package's. Needs only NumPy."""

import functools
import time

import numpy as np


def by_counting(weights, curve):
    """The values of curve(total weight) for positive whole `weights`, by convolution and Owen's integral."""
    weights = np.asarray(weights, dtype=int)
    nodes, widths = np.polynomial.legendre.leggauss(2 * (len(weights) // 4 + 1))
    worth = curve(np.arange(weights.sum() + 1)).astype(float)
    distinct, values = np.unique(weights), np.zeros(weights.max() + 1)

    def joined(law, others, p):
        for weight in others:
            law, stayed = np.append(np.zeros(weight), p * law), (1 - p) * law
            law[:-weight] += stayed
        return law

    def leave_out(law, among, p, width):
        """`law` is that of the total of all players, but for one of each weight in `among`."""
        if len(among) == 1:
            values[among[0]] += width * (worth[among[0] :] - worth[: -among[0]]) @ law
            return
        left, right = np.array_split(among, 2)
        leave_out(joined(law, left, p), right, p, width)
        leave_out(joined(law, right, p), left, p, width)

    repeats = np.delete(weights, np.unique(weights, return_index=True)[1])
    for p, width in zip((nodes + 1) / 2, widths / 2, strict=True):
        leave_out(joined(np.ones(1), repeats, p), distinct, p, width)
    return values[weights]


def _loads(rng, n):
    return np.round(20 * rng.lognormal(0, 0.75, n)).clip(1)


def shedding(n, rng, periods=1):
    loads = np.array([_loads(rng, n) for _ in range(periods)])
    limits = 0.8 * loads.sum(axis=1)
    values = sum(by_counting(x, lambda y, m=m: (y - m).clip(0)) for x, m in zip(loads, limits, strict=True))
    return lambda z: (z @ loads.T - limits).clip(0).sum(axis=1), values


def voting(n, rng):
    weights = _loads(rng, n)
    quota = 0.65 * weights.sum()
    return lambda z: (z @ weights >= quota).astype(float), by_counting(weights, lambda y: y >= quota)


def airport(n, rng):
    costs = _loads(rng, n) + rng.random(n)
    order, values = np.argsort(costs), np.zeros(n)
    values[order] = np.cumsum(np.diff(costs[order], prepend=0) / np.arange(n, 0, -1))
    return lambda z: (z * costs).max(axis=1), values


def unanimity(n, rng, largest=6):
    """A sum of n/2 games, each of which pays when all of its 1 to `largest` players are in."""
    sizes = rng.integers(1, min(largest, n) + 1, n // 2)
    needed = rng.permuted(np.arange(n) < sizes[:, None], axis=1).astype(float)
    pay = rng.uniform(-1, 1, len(sizes))
    return lambda z: (z @ needed.T == sizes) @ pay, pay / sizes @ needed


GAMES = {
    "load shedding": shedding,
    "shedding, 6 periods": lambda n, rng: shedding(n, rng, periods=6),
    "weighted voting": voting,
    "airport": airport,
    "unanimity, up to 6": unanimity,
    "unanimity, any size": lambda n, rng: unanimity(n, rng, largest=n),
}
# (game, players, evaluations a player)
CASES = [(game, n, each) for game in GAMES for n in (20, 100) for each in (20, 200)]
CASES[4:4] = [("load shedding", 500, 20), ("load shedding", 500, 200)]
QUICK_CASES = [(game, 20, 20) for game in GAMES]


@functools.cache
def instance(name, n):
    return GAMES[name](n, np.random.default_rng([2, n]))


def measure(estimate, case, seconds):
    """The RMS relative error of `estimate(game, n, budget, seed)` and its CPU time, over up to 5 seeds."""
    name, n, each = case
    (game, truth), errors, start = instance(name, n), [], time.process_time()
    while not errors or (len(errors) < 5 and time.process_time() - start < seconds):
        errors.append(relative_error(estimate(game, n, each * n, len(errors)), truth))
    return float(np.sqrt(np.mean(np.square(errors)))), (time.process_time() - start) / len(errors)


def relative_error(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)
