"""A control variate g(w.z): any curve of one weighted sum, as in load shedding, voting and cost sharing.

z  (rows, n) members     w  (n,) weights     u  (rows,) the index w.z     g  piecewise linear in u
"""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.fft import dst
from scipy.linalg import solve

from bandit_hpo.shapley.controls import Control, Pairs, hats
from bandit_hpo.shapley.groups import ungrouped
from bandit_hpo.shapley.waves import chances, wave_marginals

_MOST_KNOTS = 48
_ROWS_A_KNOT = 12
_STEPS = 12
_WAVES = 128


def fit_index(pairs: Pairs, start: np.ndarray) -> Control:
    """Fit w and g by Levenberg and Marquardt's method, from weights `start`."""
    members, worths = pairs.unpaired()
    z, w = members.astype(float), start / np.abs(start).sum()
    u = z @ w
    levels = np.linspace(0, 1, np.clip(len(z) // _ROWS_A_KNOT, 3, _MOST_KNOTS))
    knots = (np.quantile(u, levels) + np.interp(levels, [0, 1], [w.clip(max=0).sum(), w.clip(0).sum()])) / 2
    bends = np.diff(np.diff(np.eye(len(knots)), axis=0) / np.diff(knots)[:, None], axis=0) / len(knots)
    roughness = 1e-4 * bends.T @ bends  # only so that a knot with no rows follows its neighbours

    def curve(u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        basis = hats(u, knots)
        g = np.linalg.lstsq((basis.T @ basis).toarray() + roughness, basis.T @ worths)[0]
        return g, worths - basis @ g

    g, misfit = curve(u)
    damping = 0.1
    for _ in range(_STEPS):
        slope = (np.diff(g) / np.diff(knots))[np.searchsorted(knots[1:-1], u)]
        steep = np.abs(slope) > 0.02 * np.sqrt(np.mean(slope**2))  # rows on a flat part say little of w
        if not steep.any():
            break
        jacobian, basis = z[steep] * slope[steep, None], hats(u, knots)
        # What a change of g could do is projected out (Kaufman's variable projection).
        shared = basis[steep].T @ jacobian
        gram = jacobian.T @ jacobian
        gram -= shared.T @ np.linalg.lstsq((basis.T @ basis).toarray() + roughness, shared)[0]
        ridge = np.eye(len(w)) * np.mean(slope**2) * len(z) / 8
        gradient, before = misfit[steep] @ jacobian, misfit @ misfit
        while damping < 100:
            tried = w + solve(gram + damping * ridge, gradient, assume_a="pos")
            new_g, new_misfit = curve(z @ tried)
            if new_misfit @ new_misfit < before:
                w, u, g, misfit, damping = tried, z @ tried, new_g, new_misfit, max(damping / 5, 1e-4)
                break
            damping *= 10
        if misfit @ misfit > 0.97 * before:
            break
    return _as_waves(w, knots, g)


def _as_waves(w: np.ndarray, knots: np.ndarray, g: np.ndarray) -> Control:
    """The nearest game that is a line plus sines of u. Each has a Shapley value in closed form."""
    low, span = w.clip(max=0).sum(), np.abs(w).sum()
    grid = np.linspace(0, 1, 8 * _WAVES + 1)
    curve = np.interp(low + span * grid, knots, g)
    rise = curve[-1] - curve[0]
    sines = dst((curve - curve[0] - rise * grid)[1:-1], type=1)[:_WAVES] / (len(grid) - 1)

    def differences(members: np.ndarray) -> np.ndarray:
        u = members @ w
        place = (np.stack([u, w.sum() - u]) - low) / span
        return np.subtract(*(rise * place + polyval(np.exp(1j * np.pi * place), np.append(0, sines)).imag))

    s = 1j * np.pi * np.arange(1, _WAVES + 1) / span
    p, weights = chances(min(len(w) // 2 + 1, _WAVES))
    marginals = wave_marginals(ungrouped(w), s, low, -1j * sines[None], p)
    return Control(differences, rise * w / span + weights @ marginals[:, 0])
