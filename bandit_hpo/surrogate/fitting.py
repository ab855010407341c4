"""Choose a kernel's hyper-parameters: the mode of their posterior, by L-BFGS with analytic gradients.

The kernel is a Matérn on the first columns of the features, plus a linear kernel on the rest.
Columns belong to groups. A group has one length in the Matérn and one variance in the linear part.

g      the number of groups
θ      (2g + 3,) lengths, linear variances, the variance of a constant, the Matérn's variance, the ridge
z      θ as deviations from its log-normal prior: log θ = centre + spread·z
K      (n, n) the kernel matrix plus the ridge
W      K⁻¹ − K⁻¹y·yᵀK⁻¹; the gradient of −log p(y) along any θ is ½·Σ W∘dK/dθ
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from bandit_hpo.surrogate.kernels import Array, Linear, Matern52, Stationary, Sum
from bandit_hpo.surrogate.regression import inverse_factor

_LEAST_RIDGE = 1e-7
# Groups tend to be alike: this share of their mean deviation from the prior costs nothing.
_POOLING = 0.7
_MOST_DEVIATIONS = 5.0


@dataclass(frozen=True)
class KernelFamily:
    """The kernels that one layout of features allows, with a prior over them."""

    #: The group of each Matérn column, and of each linear column. Group g is the constant's.
    matern_groups: NDArray[np.intp]
    linear_groups: NDArray[np.intp]
    centre: Array
    spread: Array
    #: Takes the place of the Matérn.
    shape: type[Stationary] = Matern52

    @property
    def n_groups(self) -> int:
        return (len(self.centre) - 3) // 2

    @property
    def mode(self) -> Array:
        """The z that the prior favours."""
        return np.zeros(len(self.centre))

    def member(self, z: Array) -> tuple[Sum, float]:
        """The kernel and the ridge at `z`."""
        matern, linear, ridge = self._parts(z)
        return Sum(matern, linear), ridge

    def _parts(self, z: Array) -> tuple[Stationary, Linear, float]:
        theta, split = np.exp(self.centre + self.spread * z), len(self.matern_groups)
        matern = self.shape(theta[self.matern_groups], theta[-2], slice(split))
        linear = Linear(theta[self.n_groups + self.linear_groups], slice(split, None))
        return matern, linear, theta[-1] + _LEAST_RIDGE

    def cost(self, z: Array, features: Array, targets: Array) -> tuple[float, Array]:
        """−log p(z | targets) up to a constant, and its gradient."""
        g = self.n_groups
        matern, linear, ridge = self._parts(z)
        gram, slope = matern.terms(features, features)
        whiten = inverse_factor(gram + linear(features, features), ridge)
        w = whiten.T @ whiten
        weights = w @ targets
        w -= weights[:, None] * weights

        # dk/d(log length) = slope·(Δ stretched)² / 3, and Σ M∘(aᵢ − aⱼ)² = 2·(a²·M1 − aᵀMa).
        stretched, basis = matern.stretch(features), features[:, linear.columns]
        slope *= w
        by_length = (
            slope.sum(axis=1) @ stretched**2 - np.einsum("ij,ij->j", slope @ stretched, stretched)
        ) / 3
        by_variance = np.einsum("ij,ij->j", w @ basis, basis) * linear.variances / 2
        gradient = np.empty(len(z))
        gradient[:g] = np.bincount(self.matern_groups, by_length, g)
        gradient[g:-2] = np.bincount(self.linear_groups, by_variance, g + 1)
        gradient[-2:] = np.vdot(w, gram) / 2, (ridge - _LEAST_RIDGE) * w.trace() / 2

        pull = z.copy()
        pull[:g] -= _POOLING / g * z[:g].sum()
        pull[g : 2 * g] -= _POOLING / g * z[g : 2 * g].sum()
        cost = (targets @ weights + z @ pull) / 2 - np.log(whiten.diagonal()).sum()
        return float(cost), gradient * self.spread + pull

    def fit(self, features: Array, targets: Array, start: Array, steps: int) -> Array:
        """The best z found from `start` in about `steps` evaluations."""
        return descend(lambda z: self.cost(z, features, targets), start, steps)


def descend(cost: Callable[[Array], tuple[float, Array]], start: Array, steps: int) -> Array:
    """The z of least `cost`, which returns its gradient too, within a few deviations of the prior."""
    limit = _MOST_DEVIATIONS

    # Clipping here costs less than SciPy's handling of bounds.
    def clipped_cost(z: Array) -> tuple[float, Array]:
        inside = z.clip(-limit, limit)
        value, gradient = cost(inside)
        excess = z - inside
        return value + excess @ excess, np.where(excess, 2 * excess, gradient)

    found = minimize(
        clipped_cost, start, jac=True, method="L-BFGS-B", options={"maxfun": steps, "ftol": 2e-4}
    )
    return np.clip(found.x, -limit, limit)
