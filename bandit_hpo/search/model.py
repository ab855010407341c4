"""Kernel regressions of a study's evidence, with kernels refitted now and then.

The refits happen at fixed lengths of the history, so the model depends on the history alone, and a
resumed study rebuilds it exactly. Each refit starts from the one before, in short chains.
"""

import functools
from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.evidence import MOST_TRIALS, Evidence, Signal, gather
from bandit_hpo.search.features import Features
from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array, Indices
from bandit_hpo.surrogate import KernelRegression
from bandit_hpo.surrogate.fitting import KernelFamily

_GROWTH = 0.16
_LONGEST_WAIT = 64
_CHAIN = 8
_STEPS = 12

# Inherited trials may come from another objective. They must predict the study's first own trials,
# some of which are audits: random points, since the search would test them only where they look good.
_CHECKS, _AUDITS = 12, (1, 4, 7)
_SURPRISE, _MOST_SURPRISES = 3.0, 1
_MODEL_ERROR = 0.3


@functools.lru_cache(maxsize=4)
def _chain(n_trials: int) -> tuple[int, ...]:
    """The lengths at which the refits of the current chain happen."""
    lengths = [2]
    while (following := lengths[-1] + min(1 + int(_GROWTH * lengths[-1]), _LONGEST_WAIT)) <= n_trials:
        lengths.append(following)
    return tuple(lengths[(len(lengths) - 1) // _CHAIN * _CHAIN :]) if n_trials >= 2 else ()


@dataclass(frozen=True)
class Fit:
    """A regression of one signal, and the deviation of what its kernel cannot explain."""

    signal: Signal
    regression: KernelRegression
    noise: float


class Model:
    """What one study's regressions share from trial to trial."""

    def __init__(self, history: History) -> None:
        self.features = Features(history.space)
        self._length = 0
        self._kernels: dict[str, Array] = {}
        self._family = self.features.family(len(history.space))
        self._verdicts: dict[tuple[int, int], bool] = {}
        self.n_active = float(len(history.space))

    @classmethod
    def of(cls, history: History) -> "Model":
        if "model" not in history.memo:
            history.memo["model"] = cls(history)
        model: Model = history.memo["model"]
        chain = _chain(len(history))
        for length in chain:
            if length > model._length:
                model._refit(history, length, {} if length == chain[0] else model._kernels)
        return model

    def evidence(self, history: History, *, most: int = MOST_TRIALS, straighter: float = 1.0) -> Evidence:
        return gather(history, self.trusted(history, len(history)), most, straighter)

    def _refit(self, history: History, length: int, starts: dict[str, Array]) -> None:
        evidence = gather(history, self.trusted(history, length))
        self.n_active = _n_active(evidence.points)
        self._family, self._length = self.features.family(self.n_active), length
        rows = self.features(evidence.points)
        self._kernels = {s.name: _tune(self._family, rows, s, starts.get(s.name)) for s in evidence.signals}

    def fit(self, signal: Signal, rows: Array, pending: Array | None = None) -> Fit:
        """Regress `signal` on the evidence's features, `rows`. Those without a target count as pending."""
        z = self._kernels.get(signal.name, np.zeros(len(self._family.centre)))
        return _regress(self._family, z, signal, rows, pending)

    def refit(self, signal: Signal, points: Array) -> Fit:
        """Like `fit`, with a kernel chosen for these very trials."""
        rows, family = self.features(points), self.features.family(_n_active(points))
        return _regress(family, _tune(family, rows, signal, None), signal, rows, None)

    def trusted(self, history: History, length: int) -> Indices:
        """The first `length` trials, less the inherited ones if they mispredict this study's own."""
        inherited = history.inherited[:length]
        if inherited.any():
            usable = np.isfinite(history.losses[:length]).all(axis=1)
            theirs, ours = (
                np.flatnonzero(inherited & usable),
                np.flatnonzero(~inherited & usable)[:_CHECKS],
            )
            if len(ours) > _MOST_SURPRISES and len(theirs := theirs[theirs < ours[-1]]):
                key = len(theirs), len(ours)
                if key not in self._verdicts:
                    self._verdicts[key] = self._predicts(history, theirs, ours)
                if not self._verdicts[key]:
                    return np.flatnonzero(~inherited)
        return np.arange(length)

    def _predicts(self, history: History, theirs: Indices, ours: Indices) -> bool:
        evidence = gather(history, theirs)
        for signal, losses in zip(evidence.objectives, history.losses[ours].T, strict=True):
            fit = self.refit(signal, evidence.points)
            mean, deviation = fit.regression.predict(self.features(history.points[ours]))
            surprise = np.abs(signal.warp(losses) - mean) / np.sqrt(
                deviation**2 + fit.noise**2 + _MODEL_ERROR**2
            )
            if np.count_nonzero(surprise > _SURPRISE) > _MOST_SURPRISES:
                return False
        return True


def audit_is_due(history: History, n_pending: int) -> bool:
    n_inherited = int(np.count_nonzero(history.inherited))
    return n_inherited > _CHECKS and len(history) - n_inherited + n_pending in _AUDITS


def _n_active(points: Array) -> float:
    return max(1.0, np.count_nonzero(~np.isnan(points)) / len(points))


def _tune(family: KernelFamily, rows: Array, signal: Signal, start: Array | None) -> Array:
    if start is None:
        return family.fit(rows[signal.known], signal.targets, np.zeros(len(family.centre)), 2 * _STEPS)
    return family.fit(rows[signal.known], signal.targets, start, _STEPS)


def _regress(family: KernelFamily, z: Array, signal: Signal, rows: Array, pending: Array | None) -> Fit:
    kernel, ridge = family.member(z)
    pending = rows[:0] if pending is None else pending
    if len(pending) or not signal.known.all():
        rows = np.concatenate([rows[signal.known], rows[~signal.known], pending])
    return Fit(signal, KernelRegression(kernel, rows, signal.targets, ridge=ridge), ridge**0.5)
