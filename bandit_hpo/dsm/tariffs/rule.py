"""The default rule: the allocation with the least loss that is plausible.

A miss is forgiven up to β standard errors of the tariffs' effect, and a variance is lowered by β of its own,
with β = 0.1·sqrt(2 ln t). So little optimism could give up on a tariff for ever. Each is therefore also sent
in full for t^(1/3) rounds' worth, if the rule has not done so anyway.
"""

import math

import numpy as np

from bandit_hpo.dsm.tariffs.choice import best_choices
from bandit_hpo.dsm.tariffs.learner import Outlook, ResponseLearner
from bandit_hpo.space import Array, Indices

_OPTIMISM = 0.1


class Trials:
    """How much of each tariff one group has been sent."""

    def __init__(self, allocations: Array) -> None:
        spans = np.ptp(allocations, axis=0)
        # What an allocation tells of a tariff grows with the square of its share.
        self._worth = ((allocations - allocations.min(axis=0))[:, spans > 0] / spans[spans > 0]) ** 2
        self._fullest, self._had, self._rounds = self._worth.argmax(axis=0), np.zeros(self._worth.shape[1]), 0

    def due(self, n_rounds: int) -> Indices:
        """The allocations that must open the next `n_rounds`."""
        owed = ((self._rounds + n_rounds) ** (1 / 3) - self._had).astype(int)
        return self._fullest.repeat(np.maximum(owed, 0))[:n_rounds]

    def count(self, choices: Indices) -> None:
        self._had += self._worth[choices].sum(axis=0)
        self._rounds += len(choices)


def decide(
    groups: list[tuple[ResponseLearner, Trials, Array]],
    weights: list[float],
    targets: Array,
    rng: np.random.Generator,
) -> Indices:
    """Each group's allocation in each round, (T, M), given its learner, trials and features (T, J, d)."""
    outlooks = [learner.outlook(features) for learner, _, features in groups]
    means, costs, doubts = np.zeros((3, len(targets), len(groups), max(o.means.shape[1] for o in outlooks)))
    costs += np.inf
    for g, ((learner, trials, _), outlook, weight) in enumerate(zip(groups, outlooks, weights, strict=True)):
        size, optimism = outlook.means.shape[1], _OPTIMISM * math.sqrt(2 * math.log1p(learner.rounds))
        means[:, g, :size] = weight * outlook.means
        doubts[:, g, :size] = (weight * optimism) ** 2 * outlook.effect_doubts
        fixed = trials.due(len(targets))
        if not learner.scale:
            fixed = np.append(fixed, rng.integers(size, size=len(targets) - len(fixed)))
        costs[np.arange(len(fixed)), g, fixed] = 0
        costs[len(fixed) :, g, :size] = weight**2 * (outlook.variances - optimism * outlook.variance_errors)
    choices = best_choices(means, costs, doubts, _believed(targets, outlooks, weights))
    for (_, trials, _), chosen in zip(groups, choices.T, strict=True):
        trials.count(chosen)
    return choices


def _believed(targets: Array, outlooks: list[Outlook], weights: list[float]) -> Array:
    """The targets, drawn towards the middle of the reachable range as far as that middle is in doubt.

    A target that seems far out of reach of a baseline that is hardly known more likely shows the baseline
    to be wrong, and to push with all tariffs would do harm.
    """
    middle = reach = doubt = np.zeros(len(targets))
    for outlook, weight in zip(outlooks, weights, strict=True):
        size = outlook.means.shape[1]
        own = outlook.means.sum(axis=1) / size
        spread = ((outlook.means - own[:, None]) ** 2 + outlook.effect_doubts).sum(axis=1) / size
        middle, reach = middle + weight * own, reach + weight * np.sqrt(spread)
        doubt = doubt + weight**2 * outlook.level_doubts
    trust = reach**2 / (reach**2 + doubt + np.finfo(float).tiny)
    return middle + trust * (targets - middle)
