"""Shapley values of the game min(x(S), cap) = cap - [u]+, by writing it as a sum of `waves`.

x  (n,) loads      u  the cap less a coalition's total      T  a period, longer than u can be
s  (K,) γ + 2 pi i k / T, where the damping γ T makes the neighbouring periods vanish

    [u]+ = (1 / T) sum over all whole k of exp(s u) / s^2

For whole loads the waves k and k + T are the same, so the sum is finite: it evaluates the generating
function on a circle. For real loads it goes on, for each chance p, until further terms change nothing.
"""

import functools
import math
import warnings

import numpy as np
from scipy.fft import rfft
from scipy.special import erfc

from bandit_hpo.shapley.groups import Groups, by_panel, by_value
from bandit_hpo.shapley.waves import chances, small_coalitions, small_marginals, wave_marginals
from bandit_hpo.shapley.window import Window, find_window

_SMALLEST = 1e-4  # shares below this part of the loads are computed to an absolute error
_FIRST_NODES, _MOST_NODES = 24, 1536
_LATTICE_WORK = 200_000  # depth times distinct loads
_FIRST_K, _LAST_K = 32, 2**16
_FEW_LOADS = 600  # with no more than these, panels save nothing
_MANY_MEMBERS = 10_000  # where this many fill the cap, the smallest coalitions weigh next to nothing
_ECHO_BINS, _LAST_ECHO = 2**16, 4096


def capped_shares(x: np.ndarray, cap: float, *, whole: bool, company: float) -> np.ndarray:
    """The values, for loads that are not zero.

    `whole` says that they are whole numbers. `company` is the size of other values that these will be added
    to, beside which smaller ones need fewer digits.
    """
    window = find_window(x, cap)
    if window.low == window.high:
        return window.outside * x
    affordable = whole and window.depth * min(len(x), np.ptp(x) + 1) <= _LATTICE_WORK
    series = (_FiniteSeries if affordable else _EndlessSeries)(x, cap, window)
    surplus, gross, enough = min(x.sum(), cap) - min(0, cap), np.abs(x).sum(), len(x) // 2 + 1
    nodes = enough if enough <= 1.5 * _FIRST_NODES else _FIRST_NODES
    least = max(company / gross, min(_SMALLEST, 1 / len(x)))
    below = max(window.below, least)
    while True:
        p, weights = chances(min(nodes, enough), window.low, window.high)
        shares = window.outside * x + series.integral(p, weights, below)
        size, lack = np.abs(shares).sum(), surplus - shares.sum()
        measured = max(size / gross, least)
        if measured < below / 2:
            below = measured
        # The values must add up, so what they lack shows whether there were nodes enough.
        elif abs(lack) > 10 * series.tolerance * measured * gross and nodes < min(enough, _MOST_NODES):
            nodes *= 2
        else:
            return shares + lack * np.abs(shares) / (size or 1)


class _FiniteSeries:
    """For whole loads."""

    tolerance = 4e-11

    def __init__(self, x: np.ndarray, cap: float, window: Window) -> None:
        period = 4 * math.ceil(window.depth) + 5  # odd, so that every wave but the first has a mirror image
        self._s, doubled = _frequencies(np.arange(period // 2 + 1), period, damping=28)
        self._groups, self._decay = by_value(x), _decay(x, period, np.exp(-self._s[0].real * np.abs(x)))
        # Between whole totals the game is linear in the cap.
        self._floor, part = divmod(cap, 1)
        self._amplitudes = -doubled * (1 - part + part * np.exp(self._s)) / (2 * np.sinh(self._s / 2)) ** 2

    def integral(self, p: np.ndarray, weights: np.ndarray, below: float) -> np.ndarray:
        found = np.zeros(len(self._groups.loads))
        for nodes in np.array_split(np.arange(len(p)), 1 + len(p) // 8):
            kept = (p * (1 - p))[nodes].min() * self._decay < 36  # the rest are lost in rounding
            terms = wave_marginals(
                self._groups, -self._s[kept], self._floor, self._amplitudes[None, kept], p[nodes]
            )
            found += weights[nodes] @ terms[:, 0]
        return self._groups.spread(found)


class _EndlessSeries:
    """For real loads."""

    _DAMPING = 22

    def __init__(self, x: np.ndarray, cap: float, window: Window) -> None:
        self._x, self._cap, self._period, self._typical = x, cap, 3.2 * window.depth, np.abs(x).mean()
        # This bounds the last change. The error is many times that, the more so where coalitions are few.
        self.tolerance = 1e-7 * min(1, len(x) / 100) ** 2
        # The smallest coalitions are heavy points, which waves fit slowly; near the cap they are added
        # as they are. So are the largest, which are the smallest of the game in which players leave.
        ends = {1: (cap, window.low == 0), -1: (cap - x.sum(), window.high == 1 and x.min() < 0)}
        self._ends = [
            (sign, room, _exact_small(sign * x, room))
            for sign, (room, is_near) in ends.items()
            if is_near and abs(room) < _MANY_MEMBERS * self._typical
        ]
        self._examples = x[:: 1 + len(x) // 2000]
        self._bulk = 4 * np.quantile(np.abs(self._examples), 0.9)
        self._grouped = functools.cache(self._groups)
        tilt = np.exp(-self._DAMPING / self._period * np.abs(x))
        decay = _decay(np.round(x * (_ECHO_BINS / self._period)), _ECHO_BINS, tilt)[:_LAST_ECHO]
        rounding = tilt.sum() / 2 * (np.arange(_LAST_ECHO) * np.pi / _ECHO_BINS) ** 2
        self._decay = (decay - rounding).clip(0)

    def integral(self, p: np.ndarray, weights: np.ndarray, below: float) -> np.ndarray:
        """Mean marginal contributions, summed over chances p. `below` is the ratio of shares to loads."""
        found: dict[Groups, np.ndarray] = {}
        allowed, nodes, start, end = self.tolerance * below, np.arange(len(p)), 0, _FIRST_K
        while len(nodes):
            k = np.arange(start, end)
            s, doubled = _frequencies(k, self._period, self._DAMPING)
            groups = self._grouped(max(0, math.ceil(math.log2(self._bulk * abs(s[-1])))))
            # A sum that fades out smoothly is wrong only for totals very near the cap. What fading sooner
            # would change is measured in two phases, since it oscillates and either could vanish by chance.
            fade = _fading(2 * k / end - 1)
            band = fade - _fading(3 * k / end - 1.5)
            amplitudes = -np.array([np.ones(len(k)), fade, band, 1j * band]) * doubled / s**2
            terms = wave_marginals(groups, -s, self._cap, amplitudes, p[nodes])
            for sign, room, _ in self._ends:
                terms -= sign * small_marginals(
                    groups, -sign * s, sign * room, amplitudes, p[nodes] if sign > 0 else 1 - p[nodes]
                )
            full, faded, *phases = weights[nodes, None] * terms.swapaxes(0, 1)
            change = (np.hypot(*phases) / np.abs(groups.loads).clip(self._typical)).max(axis=1)
            echo = weights[nodes] * self._echo(end, p[nodes]) / 20  # a bound, where `change` is a sample
            doubt = np.maximum(change, echo)
            # The nodes that stop together share the allowance, because their errors can have one sign.
            goes_on = (np.sort(doubt).cumsum()[doubt.argsort().argsort()] > allowed) & (end < _LAST_K)
            if end == _LAST_K and change.sum() > 1e-6 * below:
                warnings.warn(
                    "so many coalitions are within a hair of the limit that a share may be off by more "
                    "than 1e-5; round the loads to fewer digits, and the shares are exact",
                    RuntimeWarning,
                    stacklevel=2,
                )
            found[groups] = found.get(groups, 0) + np.where(goes_on[:, None], full, faded).sum(axis=0)
            nodes, start, end = nodes[goes_on], end, 2 * end
        shares = np.sum([groups.spread(values) for groups, values in found.items()], axis=0)
        for sign, _, exact in self._ends:
            shares += sign * weights @ small_coalitions(p if sign > 0 else 1 - p, len(self._x)) @ exact
        return shares

    def _groups(self, halvings: int) -> Groups:
        repeats = halvings > 2 and 8 * len(np.unique(self._examples)) < len(self._examples)
        if len(self._x) <= _FEW_LOADS or repeats:
            return by_value(self._x)
        return by_panel(self._x, self._bulk / 2**halvings)

    def _echo(self, end: int, p: np.ndarray) -> np.ndarray:
        """The size of the later terms at which the characteristic function rises again, per typical load.

        It does for loads that are nearly multiples of one amount, after a silence that looks like the end.
        """
        if end > _LAST_ECHO:
            return np.zeros(len(p))
        now, spread = np.median(self._decay[end // 2 : end]), (p * (1 - p))[:, None]
        k = end // 2 + np.flatnonzero(self._decay[end // 2 :] < 0.75 * now)
        heights = np.exp(-spread * self._decay[k]) * (spread * (now - self._decay[k]) > 0.5)
        return heights @ (self._period / self._typical / (np.pi * k) ** 2)


def _exact_small(x: np.ndarray, cap: float) -> np.ndarray:
    """Each player's marginal contribution to nobody, and the sum of those to each other player alone."""
    order = np.argsort(x)
    ordered, alone, paired = x[order], np.minimum(x, cap), np.empty(len(x))
    fitting = np.searchsorted(ordered, cap - ordered)
    paired[order] = np.append(0, ordered.cumsum())[fitting] + fitting * ordered + (len(x) - fitting) * cap
    return np.array([alone - min(0, cap), paired - np.minimum(2 * x, cap) - (alone.sum() - alone)])


def _frequencies(k: np.ndarray, period: float, damping: float) -> tuple[np.ndarray, np.ndarray]:
    """s, and the factor 1 / T, doubled where the wave -k adds as much again."""
    return (damping + 2j * np.pi * k) / period, np.where(k > 0, 2, 1) / period


def _fading(position: np.ndarray) -> np.ndarray:
    """Falls smoothly from 1 at position 0 to 0 at position 1."""
    return erfc(8 * (position - 0.5)) / 2


def _decay(whole_loads: np.ndarray, period: int, tilt: np.ndarray) -> np.ndarray:
    """sum_j tilt_j (1 - cos t x_j) for each k. The characteristic function is below exp(-p (1 - p) that)."""
    return tilt.sum() - rfft(np.bincount(whole_loads.astype(np.int64) % period, tilt, period)).real
