"""The default estimator: size strata, complement pairs, Neyman allocation and fitted control variates.

    value = surplus / n + sum over s <= n/2 of weight_s E[d (z - s/n) | size s]

so each evaluation informs every player. The pairs are dealt into folds. How many pairs a fold draws of each
size, and which control variate it subtracts, are learnt from the other folds.

n  players                       K  folds                     s  (n // 2,) sizes of a pair's smaller side
z  (m, n) the smaller sides      d  (m,) their worths, less those of their complements
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import comb

from bandit_hpo.shapley.controls import Pairs, fit_additive, without_size_effect
from bandit_hpo.shapley.games import CheckedGame
from bandit_hpo.shapley.strata import Urn, allocate, round_fairly

FOLDS = 5
_PILOT = 0.25
_LEAST_PILOT = 60  # pairs; fewer say too little of the deviations
_EVEN = 0.15  # the part of the rest that ignores the pilot, which can miss a rare event
_MOST_PILOT = 8000  # pairs; more add nothing to the deviations
_NEIGHBOURS = 0.02  # the part of the pilot over which they are smoothed
_MOST_FITTED_PLAYERS = 200


@dataclass(frozen=True, eq=False)
class Sample:
    """Pairs, and how they were drawn.

    Attributes:
        fold: Each pair's fold.
        unit: Its weight if its whole stratum were evaluated.
        weight: Its weight in its own fold's estimate.
        unseen: The part of its stratum that was not drawn.
    """

    pairs: Pairs
    fold: np.ndarray
    unit: np.ndarray
    weight: np.ndarray
    unseen: np.ndarray


def draw_sample(game: CheckedGame, n_pairs: int, rng: np.random.Generator) -> Sample:
    n = game.n_players
    s = np.arange(1, n // 2 + 1)
    halved = np.where(2 * s == n, 0.5, 1)
    weight, splits = halved * n / (s * (n - s)), (halved * comb(n, s)).round().clip(max=1e15)
    priority = weight * np.sqrt(s * (n - s))  # Neyman's, where d varies as much at every size
    room = (splits + (np.arange(FOLDS)[:, None] + s) % FOLDS) // FOLDS
    budgets = round_fairly(n_pairs * room.sum(axis=1) / room.sum(), rng)
    urn = Urn(n, rng)

    def draw(expected: np.ndarray) -> tuple[Pairs, np.ndarray, np.ndarray]:
        counts = round_fairly(expected, rng)
        fold, stratum = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(s))
        members = urn.draw(s[stratum])
        return Pairs(members, game(np.concatenate([members, ~members])).reshape(2, -1)), fold, counts

    first = budgets if _PILOT * n_pairs < _LEAST_PILOT else np.round(_PILOT * budgets)
    expected = np.array([allocate(first[k], priority, room[k]) for k in range(FOLDS)])
    pairs, fold, counts = draw(expected)
    assured = expected >= 1
    if first is not budgets:
        more = np.zeros_like(expected)
        for k in range(FOLDS):
            aimed = priority * _deviations(pairs.only(fold != k), s)
            aimed = _EVEN * priority / priority.sum() + (1 - _EVEN) * aimed / aimed.sum()
            lacking = (allocate(budgets[k], aimed, room[k]) - expected[k]).clip(0) + 1e-6 * aimed
            more[k] = allocate(budgets[k] - first[k], lacking, room[k] - counts[k])
        rest, rest_fold, rest_counts = draw(more)
        pairs = Pairs(np.vstack([pairs.members, rest.members]), np.hstack([pairs.worths, rest.worths]))
        fold, counts, expected = np.append(fold, rest_fold), counts + rest_counts, expected + more
        assured |= more >= 1

    # A stratum that might have had no pair is weighted by its expected count (Horvitz and Thompson).
    drawn = np.where(assured, counts, expected)
    unit, stratum = weight / splits, pairs.sizes - 1
    untrained = splits - counts.sum(axis=0) + counts
    own = (unit * untrained)[fold, stratum] / drawn[fold, stratum]
    return Sample(pairs, fold, unit[stratum], own, (1 - counts.sum(axis=0) / splits)[stratum])


def _deviations(pairs: Pairs, s: np.ndarray) -> np.ndarray:
    """The standard deviation of d at each size, with or without its additive part, whichever is less."""
    pairs = pairs.only(np.arange(0, len(pairs.members), 1 + len(pairs.members) // _MOST_PILOT))
    (m, n), sizes = pairs.members.shape, pairs.sizes
    columns = [pairs.differences]
    if m > 1.5 * n and n <= _MOST_FITTED_PLAYERS:
        additive = np.zeros(m)
        for part in range(4):
            held = np.arange(m) % 4 == part
            control = fit_additive(pairs.only(~held), np.ones((~held).sum()))
            additive[held] = control.differences(pairs.members[held])
        columns.append(pairs.differences - additive)
    squares = without_size_effect(np.transpose(columns), sizes, n, slice(None)) ** 2
    # Smooth over neighbours by rank, so that a size with few pairs borrows from the sizes around it.
    counts = np.bincount(sizes - 1, minlength=len(s))
    rank = counts.cumsum() - counts / 2
    ordered = squares[np.argsort(sizes, kind="stable")]
    smooth = gaussian_filter1d(ordered, max(8, _NEIGHBOURS * m), axis=0).min(axis=1)
    deviations = np.sqrt(np.interp(rank, np.arange(m), smooth))
    return deviations if deviations.any() else np.ones(len(s))
