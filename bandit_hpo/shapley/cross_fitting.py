"""Turn a sample of pairs into values and their variances. The symbols are those of `paired`."""

import numpy as np
from scipy.optimize import lsq_linear

from bandit_hpo.shapley.controls import Control, Pairs, fit_additive, without_size_effect
from bandit_hpo.shapley.games import batches
from bandit_hpo.shapley.index_control import fit_index
from bandit_hpo.shapley.paired import FOLDS, Sample
from bandit_hpo.shapley.rule_control import fit_rules

_MOST_MODELLED_PLAYERS = 2000
_TRAINING_PAIRS = 4000
_TRAINING_PAIRS_A_PLAYER = 10
_HOPELESS = 3


def cross_fit(sample: Sample, surplus: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    pairs, fold = sample.pairs, sample.fold
    (m, n), sizes = pairs.members.shape, pairs.sizes
    spread = sizes * (n - sizes) / n**2
    noise = sample.weight / FOLDS * np.sqrt(sample.unseen)
    importance = sample.weight**2 * spread
    kinds = ["additive", "index", "rules"] if n <= _MOST_MODELLED_PLAYERS else []
    held_out: dict[str, np.ndarray] = {kind: np.zeros(m) for kind in ["game", *kinds]}
    estimates: dict[str, np.ndarray] = {kind: np.zeros((FOLDS, n)) for kind in held_out}
    for k in range(FOLDS):
        own, train = fold == k, (fold != k) | (sample.unseen == 0)
        rows = rng.permutation(np.flatnonzero(train))[: max(_TRAINING_PAIRS, _TRAINING_PAIRS_A_PLAYER * n)]
        controls = _fit(kinds, pairs.only(rows), importance[rows], surplus)
        columns = [pairs.differences] + [
            np.concatenate([c.differences(pairs.members[part]) for part in batches(m, n)]) for c in controls
        ]
        table = without_size_effect(np.transpose(columns), sizes, n, train)
        found = _centred_sums(pairs.members, table.T * np.where(own, sample.weight, sample.unit))
        known = [np.zeros(n)] + [control.values - control.values.mean() for control in controls]
        for j, kind in enumerate(["game", *kinds]):
            held_out[kind][own], estimates[kind][k] = table[own, j], found[j] - known[j]
        if k == 0 and kinds:
            loss = (noise**2 * spread)[own] @ (table[own, 1:] - table[own, :1]) ** 2
            kinds = [kind for kind, lost in zip(kinds, loss, strict=True) if lost <= _HOPELESS * loss.min()]

    values, misfit = surplus / n + estimates["game"].mean(axis=0), held_out["game"].copy()
    for k in range(FOLDS if kinds else 0):
        design = np.transpose([held_out[kind] for kind in kinds])
        scale = noise * np.sqrt(spread) * (fold != k)
        scale = scale / (np.linalg.norm(scale * held_out["game"]) or 1)
        mix = lsq_linear(design * scale[:, None], held_out["game"] * scale, (0, 1), method="bvls").x
        values -= mix @ [estimates[kind][k] for kind in kinds] / FOLDS
        misfit[fold == k] -= design[fold == k] @ mix

    squares, share = (noise * misfit) ** 2, sizes / n
    own_variance = _sums(pairs.members, squares * (1 - 2 * share)) + squares @ share**2
    return values, np.maximum(own_variance, squares @ spread) + (1e-9 * np.abs(values).max()) ** 2


def _fit(kinds: list[str], pairs: Pairs, importance: np.ndarray, surplus: float) -> list[Control]:
    if not kinds:
        return []
    additive = fit_additive(pairs, importance)
    start = additive.values + surplus / len(additive.values)
    fits = {
        "additive": lambda: additive,
        "index": lambda: fit_index(pairs, start) if start.any() else additive,
        "rules": lambda: fit_rules(pairs),
    }
    return [fits[kind]() for kind in kinds]


def _sums(members: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    return np.sum(
        [amounts[..., part] @ members[part].astype(float) for part in batches(*members.shape)], axis=0
    )


def _centred_sums(members: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    sums = _sums(members, amounts)
    return sums - sums.mean(axis=-1, keepdims=True)
