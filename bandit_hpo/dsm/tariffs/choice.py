"""Choose one of J options for each of M groups, in each of T rounds, so that their sum meets a target.

means   (T, M, J)  what an option adds to the mean demand
costs   (T, M, J)  what it adds to the loss, such as its variance; infinite if it is not allowed
doubts  (T, M, J)  what it adds to the squared width of the interval within which a miss is forgiven

loss = max(|Σ means − target| − sqrt(Σ doubts), 0)² + Σ costs
"""

import numpy as np

from bandit_hpo.space import Array, Indices

_TIE_WEIGHT = 1e-3  # among options that all may meet the target, the nearest wins
_EXACT_BEAM, _BEAM = 500, 64
_BISECTIONS = 30


def loss(gaps: Array, costs: Array, doubts: Array) -> Array:
    unforgiven = np.maximum(np.abs(gaps) - np.sqrt(np.maximum(doubts, 0)), 0)
    return (1 - _TIE_WEIGHT) * unforgiven**2 + _TIE_WEIGHT * gaps**2 + costs


def best_choices(means: Array, costs: Array, doubts: Array, targets: Array) -> Indices:
    """Each group's option, (T, M). It is the best of all if J^(M − 1) is at most 500."""
    n_groups, n_options = means.shape[1], means.shape[2]
    if n_groups == 1:
        return loss(means - targets[:, None, None], costs, doubts).argmin(axis=2)
    terms, choices = np.stack([means, costs, doubts]), _relaxed(means, costs, targets)
    if (paths := n_options ** (n_groups - 1)) <= _EXACT_BEAM:
        return _beam_search(terms, targets, choices, paths)
    choices = _beam_search(terms, targets, choices, _BEAM)
    return _beam_search(terms[:, :, ::-1], targets, choices[:, ::-1], _BEAM)[:, ::-1]


def picked(values: Array, choices: Indices) -> Array:
    """`values` (..., T, M, J) at `choices` (T, M)."""
    rounds, groups = np.arange(len(choices))[:, None], np.arange(choices.shape[1])
    return values[..., rounds, groups, choices]


def _relaxed(means: Array, costs: Array, targets: Array) -> Indices:
    """Lagrange's solution: given a price on demand, each group chooses alone. The right price is the miss."""
    low, high = means.min(axis=2).sum(axis=1) - targets, means.max(axis=2).sum(axis=1) - targets
    for _ in range(_BISECTIONS):
        price = (low + high) / 2
        choices: Indices = (costs + 2 * price[:, None, None] * means).argmin(axis=2)
        too_cheap = picked(means, choices).sum(axis=1) - targets > price
        low, high = np.where(too_cheap, price, low), np.where(too_cheap, high, price)
    return choices


def _beam_search(terms: Array, targets: Array, start: Indices, width: int) -> Indices:
    """Try every option of one group after another, keeping the `width` best whole solutions."""
    n_rounds, n_groups, n_options = terms.shape[1:]
    first, rounds = picked(terms, start), np.arange(n_rounds)[:, None]
    changes, sums, steps = terms - first[..., None], first.sum(axis=2, keepdims=True), []
    sums[0] -= targets[:, None]
    for group in range(n_groups):
        sums = (sums[..., None] + changes[:, :, None, group]).reshape(3, n_rounds, -1)
        size = 1 if group == n_groups - 1 else min(width, sums.shape[2])
        kept = np.argpartition(loss(*sums), size - 1, axis=1)[:, :size]
        sums = sums[:, rounds, kept]
        steps.append(kept)
    choices, parent = np.empty_like(start), np.zeros((n_rounds, 1), dtype=int)
    for group in reversed(range(n_groups)):
        parent, choices[:, group : group + 1] = np.divmod(steps[group][rounds, parent], n_options)
    return choices
