"""Order trials from best to worst, and choose which ones a long study keeps."""

import numpy as np

from bandit_hpo.space import Array, Indices


def pareto(losses: Array) -> Indices:
    """The rows that no other row dominates. Of equal rows, the first."""
    if losses.shape[1] == 1:
        return losses.argmin(axis=0) if len(losses) else np.arange(0)
    order, front = np.lexsort(losses.T[::-1]), []
    if losses.shape[1] == 2:
        second = losses[order, 1]
        return order[second < np.minimum.accumulate(np.append(np.inf, second))[:-1]]
    while len(order):
        front.append(order[0])
        order = order[(losses[order] < losses[order[0]]).any(axis=1)]
    return np.array(front, dtype=np.intp)


def rank(losses: Array, violation: Array, needed: int) -> Indices:
    """Feasible trials by loss or by Pareto layer, then the others by violation, then the failures.

    Layers are told apart only as far as a choice of `needed` trials calls for.
    """
    usable = (losses < np.inf).all(axis=1)
    violation = np.where(usable, violation, np.nan)
    if losses.shape[1] == 1:
        return np.lexsort((losses[:, 0], violation))
    layers = np.full(len(losses), np.inf)
    left = np.flatnonzero(violation == 0)
    while len(left) and (placed := np.isfinite(layers).sum()) < needed // 2:
        layer = pareto(losses[left])
        # Golden-ratio offsets order a layer so that any head of it is spread along the front.
        layers[left[layer]] = placed + (np.arange(len(layer)) * 0.618 + len(losses) * 0.382) % 1
        left = np.delete(left, layer)
    return np.lexsort((layers, violation))


def thin(ranking: Indices, most: int) -> Indices:
    """The best trials, the latest, and a spread of the rest, oldest first."""
    n = len(ranking)
    kept = np.zeros(n, dtype=bool)
    kept[ranking[: 2 * most // 5]] = kept[-(2 * most // 5) :] = True
    rest = np.flatnonzero(~kept)
    kept[rest[np.linspace(0, len(rest) - 1, most - kept.sum()).astype(int)]] = True
    return np.flatnonzero(kept)
