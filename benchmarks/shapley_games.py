"""Simulated games whose Shapley values are known by other means than the package's. Needs only NumPy."""

import numpy as np


def by_counting(weights, curve):
    """The values of curve(total weight) for positive whole `weights`, by convolution and Owen's integral."""
    weights = np.asarray(weights, dtype=int)
    nodes, widths = np.polynomial.legendre.leggauss(2 * (len(weights) // 4 + 1))
    worth = curve(np.arange(weights.sum() + 1)).astype(float)
    distinct, values = np.unique(weights), np.zeros(weights.max() + 1)

    def joined(law, others):
        for weight in others:
            law = np.pad((1 - p) * law, ((0, weight), (0, 0))) + np.pad(p * law, ((weight, 0), (0, 0)))
        return law

    def leave_out(law, among):
        """`law` is that of the total of all players, but for one of each weight in `among`."""
        if len(among) == 1:
            values[among[0]] += (worth[among[0] :] - worth[: -among[0]]) @ law @ width
            return
        left, right = np.array_split(among, 2)
        leave_out(joined(law, left), right)
        leave_out(joined(law, right), left)

    for p, width in zip(
        np.array_split((nodes + 1) / 2, len(nodes) // 2),
        np.array_split(widths / 2, len(nodes) // 2),
        strict=True,
    ):
        repeats = np.delete(weights, np.unique(weights, return_index=True)[1])
        leave_out(joined(np.ones((1, len(p))), repeats), distinct)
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


def relative_error(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)
