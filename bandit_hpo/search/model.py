"""Kernel regressions of a study's evidence, with kernels refitted now and then.

The refits happen at fixed lengths of the history, so the model depends on the history alone, and a
resumed study rebuilds it exactly. Each refit starts from the one before, in short chains.
"""

import functools

from bandit_hpo.search.evidence import Evidence, Signal, gather
from bandit_hpo.search.features import Features, mean_active
from bandit_hpo.search.fits import Fit, choose_kernel, regress
from bandit_hpo.search.inheritance import trusted_trials
from bandit_hpo.search.strategy import History
from bandit_hpo.space import Array
from bandit_hpo.surrogate import Stationary

# A refit is due when the study has grown by this share, or by this many trials.
_GROWTH, _LONGEST_WAIT = 0.16, 64
_CHAIN = 8


@functools.lru_cache(maxsize=4)
def _chain(n_trials: int) -> tuple[int, ...]:
    """The lengths at which the refits of the current chain happen."""
    lengths = [2]
    while (following := lengths[-1] + min(1 + int(_GROWTH * lengths[-1]), _LONGEST_WAIT)) <= n_trials:
        lengths.append(following)
    return tuple(lengths[(len(lengths) - 1) // _CHAIN * _CHAIN :]) if n_trials >= 2 else ()


class Model:
    """What one study's regressions share from trial to trial."""

    def __init__(self, history: History, kernel: type[Stationary]) -> None:
        self.features = Features(history.space, kernel=kernel)
        self._length = 0
        self._kernels: dict[str, Array] = {}
        self._family = self.features.family(len(history.space))
        self.n_active = float(len(history.space))

    @classmethod
    def of(cls, history: History, kernel: type[Stationary]) -> "Model":
        if "model" not in history.memo:
            history.memo["model"] = cls(history, kernel)
        model: Model = history.memo["model"]
        chain = _chain(len(history))
        for length in chain:
            if length > model._length:
                model._refit(history, length, {} if length == chain[0] else model._kernels)
        return model

    def evidence(self, history: History, length: int) -> Evidence:
        """The evidence in the first `length` trials."""
        return gather(history, trusted_trials(history, self.features, length))

    def _refit(self, history: History, length: int, starts: dict[str, Array]) -> None:
        evidence = self.evidence(history, length)
        self.n_active = mean_active(evidence.points)
        self._family, self._length = self.features.family(self.n_active), length
        rows = self.features(evidence.points)
        self._kernels = {
            s.name: choose_kernel(self._family, s, rows, starts.get(s.name)) for s in evidence.signals
        }

    def fit(self, signal: Signal, rows: Array, pending: Array | None = None) -> Fit:
        """Regress `signal` on the evidence's features, `rows`, with the latest kernel."""
        return regress(self._family, self._kernels.get(signal.name, self._family.mode), signal, rows, pending)
