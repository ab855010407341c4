"""A control variate that is a sum of rules, each "these players are in, and those are out".

The rules grow as in Friedman's MARS: a rule so far is split on a player, and stepwise regression decides
which of the old and new rules to keep.

z      (rows, n) members
signs  (rules, n) 1 for a player who must be in, -1 for one who must be out, else 0
holds  (rules, rows) 1 where a rule holds
"""

import numpy as np
from scipy.linalg.blas import dger
from scipy.special import beta

from bandit_hpo.shapley.controls import Control, Pairs, hats

_MOST_RULES = 250
_ROUNDS = 40
_SPLITS_A_ROUND = 40
_SHORTENED_A_ROUND = 100
_ROWS_A_KNOT, _MOST_KNOTS = 30, 16
_NOISE = 10  # a rule must explain this many times the mean squared misfit


def fit_rules(pairs: Pairs, rng: np.random.Generator) -> Control:
    members, worths = pairs.unpaired()
    (rows, n), z = members.shape, members.astype(np.float32)
    share = z.mean(axis=1)
    centred, spread = z - share[:, None], share * (1 - share)
    # A curve in the size of the coalition comes first, or any player could stand in for the size.
    levels = np.linspace(0, 1, np.clip(rows // _ROWS_A_KNOT, 2, _MOST_KNOTS))
    knots = np.unique([0, *np.quantile(share, levels[1:-1], method="nearest"), 1])
    sizes = np.linalg.qr(hats(share, knots).toarray())[0].T
    target = worths - sizes @ worths @ sizes
    misfit = target = target / (scale := np.linalg.norm(target) or 1)

    signs, siblings, amounts = np.zeros((0, n), np.int8), np.zeros((0, n), np.int8), np.zeros(0)
    losses = [np.inf, np.inf, np.inf, misfit @ misfit]
    while len(losses) < _ROUNDS and 1e-14 < losses[-1] < 0.97 * losses[-4]:
        parents = _distinct(np.vstack([np.zeros((1, n), np.int8), signs, siblings, _shortened(signs, rng)]))
        holds, weights = _holds(parents, z), (misfit / np.abs(misfit).max()).astype(np.float32)
        gain = ((holds * weights) @ centred) ** 2 / (holds @ spread + 1e-9)[:, None] * (parents == 0)
        best = np.argpartition(-gain, min(_SPLITS_A_ROUND, gain.size - 1), axis=None)[:_SPLITS_A_ROUND]
        parent, player = np.divmod(best, n)
        side = np.eye(n, dtype=np.int8)[player] * (parents[parent] == 0)
        alone = np.argsort(-((holds @ weights) ** 2) / (holds.sum(axis=1) + 1))[: _SPLITS_A_ROUND // 2]
        above, below, whole = (
            parents[parent] + side,
            parents[parent] - side,
            parents[np.union1d(parent, alone)],
        )
        tried, twins = np.vstack([signs, whole, above, below]), np.vstack([siblings, whole, below, above])

        columns = _holds(tried, z)
        trend, gram = columns @ sizes.T, (columns @ columns.T).astype(float)  # counts, exact in float32
        gram -= trend @ trend.T
        kept, amounts = _stepwise(gram, columns @ target, len(signs), rows - len(knots))
        signs, siblings = tried[kept], twins[kept]
        misfit = target - amounts @ columns[kept] + amounts @ trend[kept] @ sizes
        losses.append(misfit @ misfit)

    amounts, ins, outs = scale * amounts, (signs > 0).sum(axis=1), (signs < 0).sum(axis=1)
    values = amounts * beta(ins.clip(1), outs + 1) @ (signs > 0) - amounts * beta(ins + 1, outs.clip(1)) @ (
        signs < 0
    )
    return Control(lambda members: amounts @ (_holds(signs, members) - _holds(-signs, members)), values)


def _holds(signs: np.ndarray, members: np.ndarray) -> np.ndarray:
    matches = signs.astype(np.float32) @ members.T.astype(np.float32, copy=False)
    return (matches == (signs > 0).sum(axis=1, keepdims=True, dtype=np.float32)).astype(np.float32)


def _distinct(signs: np.ndarray) -> np.ndarray:
    return np.array(list({rule.tobytes(): rule for rule in signs}.values()))


def _shortened(signs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some of the rules with one condition dropped, by which an early mistake can be undone."""
    rule, player = rng.permutation(np.argwhere(signs))[:_SHORTENED_A_ROUND].T
    shorter = signs[rule]
    shorter[np.arange(len(rule)), player] = 0
    return shorter


def _stepwise(gram: np.ndarray, reach: np.ndarray, n_old: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns to keep, and their coefficients, for a target of length 1. The first `n_old` start in."""
    table = np.asfortranarray(np.block([[gram, reach[:, None]], [reach, 1.0]]))
    chosen = np.zeros(len(gram), dtype=bool)

    def sweep(j: int) -> None:
        """Goodnight's sweep, which takes column j into the regression or out of it."""
        column, pivot = table[:, j].copy(), table[j, j]
        dger(-1 / pivot, column, column, a=table, overwrite_a=True)
        table[j] = table[:, j] = column / abs(pivot)
        table[j, j], chosen[j] = -1 / pivot, not chosen[j]

    for j in range(n_old):
        sweep(j)
    for _ in range(2 * _SPLITS_A_ROUND):
        pivots = table.diagonal()[:-1]
        effect = table[-1, :-1] ** 2 / np.where(chosen | (pivots > 1e-4), np.abs(pivots), np.inf)
        needed = _NOISE * max(table[-1, -1], 1e-13) / (rows - chosen.sum())
        weakest, strongest = np.where(chosen, effect, np.inf), np.where(chosen, 0, effect)
        if weakest.min() < 0.8 * needed:
            sweep(int(weakest.argmin()))
        elif strongest.max() > needed and chosen.sum() < min(_MOST_RULES, rows // 3):
            sweep(int(strongest.argmax()))
        else:
            break
    return np.flatnonzero(chosen), table[-1, :-1][chosen]
