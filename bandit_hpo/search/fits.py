"""The regression of one signal."""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.search.evidence import Signal
from bandit_hpo.search.features import Features, mean_active
from bandit_hpo.space import Array
from bandit_hpo.surrogate import KernelRegression
from bandit_hpo.surrogate.fitting import KernelFamily

_WARM_STEPS, _COLD_STEPS = 12, 24


@dataclass(frozen=True)
class Fit:
    """A regression of one signal, and the deviation of what its kernel cannot explain."""

    signal: Signal
    regression: KernelRegression
    noise: float


def choose_kernel(family: KernelFamily, signal: Signal, rows: Array, start: Array | None = None) -> Array:
    """The member of `family` that suits `signal`. `rows` are the features of the evidence."""
    steps, start = (_COLD_STEPS, family.mode) if start is None else (_WARM_STEPS, start)
    return family.fit(rows[signal.known], signal.targets, start, steps)


def regress(family: KernelFamily, z: Array, signal: Signal, rows: Array, pending: Array | None = None) -> Fit:
    """Rows without a target count as pending: there is nothing more to learn at them."""
    kernel, ridge = family.member(z)
    pending = rows[:0] if pending is None else pending
    if len(pending) or not signal.known.all():
        rows = np.concatenate([rows[signal.known], rows[~signal.known], pending])
    doubt = 0 if signal.doubt is None else np.pad(signal.doubt, (0, len(rows) - len(signal.doubt)))
    return Fit(signal, KernelRegression(kernel, rows, signal.targets, ridge=ridge + doubt), ridge**0.5)


def fit_afresh(features: Features, signal: Signal, points: Array) -> tuple[Fit, float]:
    """A regression whose kernel is chosen for these very trials, and its log posterior before warping."""
    rows, family = features(points), features.family(mean_active(points))
    z = choose_kernel(family, signal, rows)
    cost, _ = family.cost(z, rows[signal.known], signal.targets)
    return regress(family, z, signal, rows), float(signal.warp.log_slopes(signal.values).sum() - cost)
