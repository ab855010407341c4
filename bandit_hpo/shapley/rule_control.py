"""A control variate that is a sum of rules, each "these players are in, and those are out".

The rules are grown as in Friedman's MARS: any rule so far can be split on any player.

z      (rows, n) members
signs  (rules, n) 1 for a player who must be in, -1 for one who must be out, else 0
holds  (rules, rows) 1 where a rule holds
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import beta

from bandit_hpo.shapley.controls import Control, Pairs

_MOST_SPLITS = 400
_ROUNDS = 60
_SPLITS_A_ROUND = 12
_NOISE = 8  # a split must explain this many times the mean squared misfit


def fit_rules(pairs: Pairs) -> Control:
    members, worths = pairs.unpaired()
    (rows, n), z = members.shape, members.astype(np.float32)
    most = min(_MOST_SPLITS, rows // 3)
    # Rule 0 always holds. Each split adds its two sides; with their parent, either spans the other.
    signs, holds = np.zeros((1, n), dtype=np.int8), np.ones((1, rows), dtype=np.float32)
    inside = holds @ z
    terms, gram = np.zeros(1, dtype=int), np.full((1, 1), float(rows))
    amounts = np.array([worths.mean()])
    misfit = worths - amounts
    known = {signs[0].tobytes()}
    for _ in range(_ROUNDS):
        noise = np.mean(misfit**2)
        if len(terms) >= most or noise <= 1e-18 * worths.var():
            break
        weighted = holds * (misfit / np.sqrt(noise)).astype(np.float32)
        support = holds.sum(axis=1, keepdims=True)
        share = inside / support
        gain = (weighted @ z - share * weighted.sum(axis=1, keepdims=True)) ** 2
        gain /= np.where((inside > 0) & (inside < support), inside * (1 - share), np.inf)
        best = np.argsort(-gain, axis=None)[: 4 * _SPLITS_A_ROUND]
        parent, player = np.unravel_index(best[gain.ravel()[best] > _NOISE], gain.shape)
        # Take splits in turn, each only if it still explains much of what the earlier ones leave.
        left, new = misfit / np.sqrt(noise), []
        for rule, i in zip(parent, player, strict=True):
            contrast = holds[rule] * (z[:, i] - share[rule, i])
            step = (contrast @ left) / (contrast @ contrast)
            sides = np.tile(signs[rule], (2, 1))
            sides[:, i] = 1, -1
            if step * (contrast @ left) > max(_NOISE, gain[rule, i] / 2) and len(new) < _SPLITS_A_ROUND:
                left = left - step * contrast
                new += [side for side in sides if side.tobytes() not in known]
                known.update(side.tobytes() for side in sides)
        if not new:
            break
        added = _holds(np.array(new), members)
        terms = np.append(terms, len(signs) + np.arange(len(new)))
        signs, holds = np.vstack([signs, new]), np.vstack([holds, added])
        inside = np.vstack([inside, added @ z])
        cross = (holds @ added.T).astype(float)
        gram = np.block([[gram, cross[: len(gram)]], [cross.T]])
        factor = cho_factor(gram + 1e-6 * np.eye(len(gram)))
        wide = holds.astype(float)
        amounts = cho_solve(factor, wide @ worths)
        misfit = worths - amounts @ wide

    ins, outs = (signs > 0).sum(axis=1), (signs < 0).sum(axis=1)
    values = (amounts * beta(ins.clip(1), outs + 1)) @ (signs > 0) - (
        amounts * beta(ins + 1, outs.clip(1))
    ) @ (signs < 0)
    return Control(lambda members: amounts @ (_holds(signs, members) - _holds(-signs, members)), values)


def _holds(signs: np.ndarray, members: np.ndarray) -> np.ndarray:
    matches = signs.astype(np.float32) @ members.T.astype(np.float32)
    return (matches == (signs > 0).sum(axis=1, keepdims=True)).astype(np.float32)
