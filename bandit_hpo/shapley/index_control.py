"""A control variate g(w.z): any curve of one weighted sum, as in load shedding, voting and cost sharing.

z  (rows, n) members     w  (n,) weights     u  (rows,) the index w.z     g  piecewise linear in u
"""

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.polynomial.polynomial import polyval
from scipy import sparse
from scipy.fft import dst

from bandit_hpo.shapley.controls import Control, Pairs, hats
from bandit_hpo.shapley.groups import ungrouped
from bandit_hpo.shapley.waves import chances, wave_marginals

_MOST_KNOTS = 48
_ROWS_A_KNOT = 12
_STEPS = 8
_WAVES = 128


def fit_index(pairs: Pairs, slopes: np.ndarray) -> Control:
    """Fit w and g, from the `slopes` of an additive fit: with even knots, then with half where g bends."""
    members, worths = pairs.unpaired()
    z = members.astype(float)
    w = _starting_weights(z, worths, slopes)
    levels = np.linspace(0, 1, np.clip(len(z) // _ROWS_A_KNOT, 3, _MOST_KNOTS))
    knots = (np.quantile(z @ w, levels) + w.clip(max=0).sum() + levels) / 2
    w, g = _descend(z, worths, w, knots)

    bends = np.pad(np.abs(np.diff(np.diff(g) / np.diff(knots))), 1)
    if bends.any():
        density = 1 / (len(knots) - 1) + (bends[:-1] + bends[1:]) / (2 * bends.sum())
        knots = np.interp(2 * levels, np.append(0, density.cumsum()), knots)
        w, g = _descend(z, worths, w, knots)
    return _as_waves(w, knots, g)


def _starting_weights(z: np.ndarray, worths: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Slopes show only how the weights differ. Their common level is that at which a smooth g fits best."""
    angles = np.linspace(-1.48, 1.48, 15)
    tried = np.outer(np.cos(angles), slopes / np.abs(slopes).mean()) + np.sin(angles)[:, None]
    bases = (chebvander(u / (np.abs(u).max() or 1), min(8, len(z) // 6)) for u in (tried @ (z - 0.5).T))
    explained = [(worths @ basis) @ np.linalg.lstsq(basis.T @ basis, worths @ basis)[0] for basis in bases]
    w = tried[np.argmax(explained)]
    return w / np.abs(w).sum()


def _descend(
    z: np.ndarray, worths: np.ndarray, w: np.ndarray, knots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Levenberg and Marquardt's method for w, with g solved for at each step (variable projection)."""
    gaps = np.diff(knots)
    bends = np.diff(np.diff(np.eye(len(knots)), axis=0) / gaps[:, None], axis=0) * gaps.min()
    roughness = 1e-4 * bends.T @ bends  # only so that a knot with no rows follows its neighbours

    def curve(u: np.ndarray) -> tuple[sparse.csr_array, np.ndarray, np.ndarray, np.ndarray]:
        basis = hats(u, knots)
        inverse = np.linalg.pinv((basis.T @ basis).toarray() + roughness, hermitian=True)
        g = inverse @ (basis.T @ worths)
        return basis, inverse, g, worths - basis @ g

    basis, inverse, g, misfit = curve(z @ w)
    damping = 0.1
    for _ in range(_STEPS):
        slope = (np.diff(g) / gaps)[np.searchsorted(knots[1:-1], z @ w)]
        steep = np.flatnonzero(slope**2 > 4e-4 * np.mean(slope**2))  # rows on a flat part say little of w
        if not len(steep):
            break
        jacobian = z[steep] * slope[steep, None]
        shared = basis[steep].T @ jacobian
        gram = jacobian.T @ jacobian - shared.T @ inverse @ shared
        ridge = np.eye(len(w)) * (slope @ slope) / 8
        gradient, before = misfit[steep] @ jacobian, misfit @ misfit
        while damping < 100:
            tried = w + np.linalg.solve(gram + damping * ridge, gradient)
            fit = curve(z @ tried)
            if fit[-1] @ fit[-1] < before:
                w, (basis, inverse, g, misfit), damping = tried, fit, max(damping / 8, 1e-4)
                break
            damping *= 10
        if misfit @ misfit >= 0.95 * before:
            break
    return w, g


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
