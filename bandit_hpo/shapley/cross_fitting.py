"""Turn a sample of pairs into values and their variances. The symbols are those of `paired`."""

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import ndtri, stdtrit

from bandit_hpo.shapley.controls import Control, Pairs, fit_additive, fit_maximum, without_size_effect
from bandit_hpo.shapley.games import batches
from bandit_hpo.shapley.index_control import fit_index
from bandit_hpo.shapley.paired import FOLDS, Sample
from bandit_hpo.shapley.rule_control import fit_rules

_KINDS = ADDITIVE, INDEX, MAXIMUM, RULES = range(4)
_MOST_MODELLED_PLAYERS = 2000  # the fits take time n^3
_TRAINING_PAIRS, _TRAINING_PAIRS_A_PLAYER = 4000, 10
_TRIAL_PAIRS, _HOPELESS = 100, 2
_FEW_PAIRS = 30


def cross_fit(sample: Sample, surplus: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each fold estimates the values of the game less its controls, to which their known values are added."""
    (m, n), sizes, fold = sample.pairs.members.shape, sample.pairs.sizes, sample.fold
    # How far a pair's misfit moves the estimate: through its own fold, and as a known part of the others.
    influence = (sample.weight + (FOLDS - 1) * sample.unit) / FOLDS * np.sqrt(sample.unseen)
    stake = influence * np.sqrt(sizes * (n - sizes)) / n

    # Column 0 is the game's, and the others are the controls'.
    held_out, errors = np.zeros((m, 1 + len(_KINDS))), np.zeros((FOLDS, 1 + len(_KINDS), n))
    kinds = np.array(_KINDS if n <= _MOST_MODELLED_PLAYERS else [], dtype=int)
    for k in range(FOLDS):
        own, columns = fold == k, np.append(0, 1 + kinds)
        held_out[np.ix_(own, columns)], errors[k, columns] = _one_fold(sample, own, kinds, surplus, rng)
        if k == 0 and own.sum() >= _TRIAL_PAIRS:  # time is not spent again on a kind that is far behind
            loss = stake[own] ** 2 @ (held_out[own][:, 1 + kinds] - held_out[own, :1]) ** 2
            kinds = kinds[loss <= _HOPELESS * loss.min(initial=np.inf)]

    game, controls = held_out[:, 0], held_out[:, 1 + kinds]
    values, misfit = surplus / n + errors[:, 0].mean(axis=0), game.copy()
    for k in range(FOLDS if len(kinds) else 0):
        scale = stake * (fold != k)
        scale /= np.linalg.norm(scale * game) or 1
        mix = lsq_linear(controls * scale[:, None], game * scale, (0, 1), method="bvls").x
        values -= mix @ errors[k, 1 + kinds] / FOLDS
        misfit[fold == k] -= controls[fold == k] @ mix

    # A few pairs can all fit by luck. The variance allows for some that misfit by the bare game's d and a
    # mean value: one among _FEW_PAIRS, more among fewer, and soon none among many.
    surprise = np.mean(stake**2 * (game**2 + (surplus / n) ** 2)) * (_FEW_PAIRS / m) ** 2
    rounding = (1e-9 * np.abs(values).max()) ** 2
    return values, _variance(sample.pairs, (influence * misfit) ** 2) + surprise + rounding


def _one_fold(
    sample: Sample, own: np.ndarray, kinds: np.ndarray, surplus: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For the game and each control: d in the fold's `own` pairs, and its estimated less its known values."""
    pairs, train = sample.pairs, ~own | (sample.unseen == 0)
    (m, n), sizes = pairs.members.shape, pairs.sizes
    rows = rng.permutation(np.flatnonzero(train))[: max(_TRAINING_PAIRS, _TRAINING_PAIRS_A_PLAYER * n)]
    controls = _fit(kinds, pairs.only(rows), (sample.weight**2 * sizes * (n - sizes))[rows], surplus, rng)
    fitted = [
        np.concatenate([c.differences(pairs.members[part]) for part in batches(m, n)]) for c in controls
    ]
    table = without_size_effect(np.transpose([pairs.differences, *fitted]), sizes, n, train)
    errors = _sums(pairs.members, table.T * np.where(own, sample.weight, sample.unit))
    errors -= [np.zeros(n), *(control.values for control in controls)]
    return table[own], errors - errors.mean(axis=1, keepdims=True)


def _fit(
    kinds: np.ndarray, pairs: Pairs, importance: np.ndarray, surplus: float, rng: np.random.Generator
) -> list[Control]:
    controls = {}
    if ADDITIVE in kinds or INDEX in kinds:
        controls[ADDITIVE] = controls[INDEX] = fit_additive(pairs, importance)
    if INDEX in kinds and controls[ADDITIVE].values.any():
        controls[INDEX] = fit_index(pairs, controls[ADDITIVE].values)
    if MAXIMUM in kinds:
        controls[MAXIMUM] = fit_maximum(pairs, np.sign(surplus))
    if RULES in kinds:
        controls[RULES] = fit_rules(pairs, rng)
    return [controls[kind] for kind in kinds]


def _variance(pairs: Pairs, squares: np.ndarray) -> np.ndarray:
    """Each player's variance, given the squared misfit of each pair times that of its influence."""
    share = pairs.sizes / pairs.members.shape[1]
    own = _sums(pairs.members, squares * (1 - 2 * share)) + squares @ share**2
    # A player who was in none of the small coalitions that matter seems surer than the others, but is not.
    pooled = squares * share * (1 - share)
    if not pooled.any():
        return np.zeros(len(own))
    # Where few pairs make up the variance it is unsure itself, and is widened to Student's interval.
    freedom = 3 / np.sum((pooled / pooled.sum()) ** 2)
    return np.maximum(own, pooled.sum()) * (stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2


def _sums(members: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each player, the sum of `amounts` (..., m) over the pairs in which it is a member."""
    return np.sum([amounts[..., part] @ members[part].astype(float) for part in batches(*members.shape)], 0)
