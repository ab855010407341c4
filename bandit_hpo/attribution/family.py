"""The Gaussian processes that may describe a study, with a prior over them. The kernel is `Product`.

d  the number of parameters
θ  (3d + 5,) for each parameter its weight in the product, the ratio of its linear weight to that, and the
   degree at which its polynomials fade; then the product's variance, the noise, the further noise of a
   pruned trial's guess, and the link's two margins
z  θ as deviations from its log-normal prior: log θ = centre + spread·z
W  K⁻¹ − K⁻¹t·tᵀK⁻¹ for targets t; the gradient of −log p(t) along a θ of K is ½·Σ W∘dK/dθ
"""

from dataclasses import dataclass

import numpy as np

from bandit_hpo.attribution.basis import Basis
from bandit_hpo.attribution.link import Link
from bandit_hpo.attribution.sample import Sample
from bandit_hpo.space import Array, Mask
from bandit_hpo.surrogate.fitting import descend
from bandit_hpo.surrogate.kernels import Linear
from bandit_hpo.surrogate.product import Product
from bandit_hpo.surrogate.regression import inverse_factor

# The median and the spread of each prior. The first is divided by d.
_WEIGHT, _RATIO, _DEGREE = (2.9, 2.5), (0.5, 2.5), (3.0, 0.7)
_VARIANCE, _NOISE, _GUESS, _MARGIN = (0.3, 1.5), (0.01, 3.0), (0.1, 1.5), (2.0, 1.5)
# Parameters tend to be alike: this share of their mean deviation from the prior costs nothing.
_POOLING = 0.7
# A polynomial's variance falls as this power of its degree, much as under a Matérn 7/2 kernel.
_DECAY = 8
_LEAST_NOISE, _LEAST_MARGIN = 1e-5, 0.01
#: The prior variance of the mean.
CONSTANT = 0.3


@dataclass(frozen=True)
class Process:
    """One member of the family, for one sample."""

    product: Product
    linear: Linear
    #: (trials,) the variance of each target's noise.
    noise: Array
    link: Link

    def inverse_gram(self, rows: Array, product: Array | None = None) -> tuple[Array, float]:
        """K⁻¹ and ½·log det K. `product` is that part of K, if it is at hand."""
        product = self.product(rows, rows) if product is None else product
        whiten = inverse_factor(product + self.linear(rows, rows) + CONSTANT, self.noise)
        return whiten.T @ whiten, -np.log(whiten.diagonal()).sum()


@dataclass(frozen=True)
class Family:
    basis: Basis
    #: The parameters that the loss may depend on.
    live: Mask
    #: The loss of a fair first guess, as a multiple of what is usual. It is small if some losses are huge.
    scale: float
    bent: bool = True

    @property
    def mode(self) -> Array:
        """The z that the prior favours."""
        return np.zeros(3 * len(self.live) + 5)

    def _theta(self, z: Array) -> tuple[Array, Array]:
        """θ, and the spread of its prior."""
        d = len(self.live)
        priors = [_WEIGHT, _RATIO, _DEGREE, _VARIANCE, _NOISE, _GUESS, _MARGIN]
        median, spread = np.repeat(priors, [d, d, d, 1, 1, 1, 2], axis=0).T
        median[:d] *= self.live / d
        return median * np.exp(spread * z), spread

    def _spectrum(self, degrees: Array) -> tuple[Array, Array]:
        """Each column's share of its parameter's variance, and the slope of its log along log `degrees`."""
        owners = self.basis.owners
        squares = (self.basis.degrees / degrees[owners]) ** 2 * ~self.basis.categorical[owners]
        shares = (1 + squares) ** (-_DECAY / 2)
        shares /= np.bincount(owners, shares)[owners]
        slopes = _DECAY * squares / (1 + squares)
        return shares, slopes - np.bincount(owners, shares * slopes)[owners]

    def _link(self, margins: Array, sample: Sample) -> Link:
        below, above = margins + _LEAST_MARGIN
        return Link.fit(sample.losses, (below * self.scale, above) if self.bent else None)

    def member(self, z: Array, sample: Sample) -> Process:
        theta, _ = self._theta(z)
        weights, ratios, degrees = theta[:-5].reshape(3, -1)
        variance, noise, guess = theta[-5:-2]
        variances = weights[self.basis.owners] * self._spectrum(degrees)[0]
        axes = [axis for axis, live in zip(self.basis.axes, self.live, strict=True) if live]
        return Process(
            Product(axes, variances, variance),
            Linear(variances * ratios[self.basis.owners]),
            noise + guess * sample.guessed + _LEAST_NOISE,
            self._link(theta[-2:], sample),
        )

    def cost(self, z: Array, sample: Sample, rows: Array) -> tuple[float, Array]:
        """−log p(z | sample) up to a constant, and its gradient. `rows` are the sample's features."""
        process, (theta, spread), d = self.member(z, sample), self._theta(z), len(self.live)
        product, targets = process.product(rows, rows), process.link(sample.losses)
        w, half_log_det = process.inverse_gram(rows, product)
        weights, log_slope = w @ targets, process.link.log_slope(sample.losses)
        w -= weights[:, None] * weights
        product *= w

        by_linear = np.einsum("ij,ij->j", w @ rows, rows) * process.linear.variances
        by_both = process.product.slopes(rows, product) + by_linear
        by_column = by_both, by_linear, by_both * self._spectrum(theta[2 * d : 3 * d])[1]
        by_noise = theta[-4:-2] * [w.trace(), w.diagonal() @ sample.guessed]
        by_parameter = np.ravel([np.bincount(self.basis.owners, by) for by in by_column])
        # The margins move only the targets, so a finite difference needs no new factorisation.
        nudged = [self._link(theta[-2:] * np.exp(1e-6 * step), sample) for step in np.eye(2)]
        by_margin = [
            (weights @ (link(sample.losses) - targets) - link.log_slope(sample.losses) + log_slope) / 1e-6
            for link in nudged
        ]
        gradient = np.append(np.r_[by_parameter, product.sum(), by_noise] / 2, by_margin)

        pull = z.copy()
        own = pull[:-5].reshape(3, d)
        own -= _POOLING * own[:, self.live].mean(axis=1, keepdims=True) * self.live
        cost = (targets @ weights + z @ pull) / 2 + half_log_det - log_slope
        return float(cost), gradient * spread + pull

    def fit(self, sample: Sample, start: Array, steps: int) -> tuple[Array, float]:
        """The best z found from `start` in about `steps` evaluations, and its cost."""
        rows = self.basis(sample.points)
        # `descend` stops when a step gains little relative to the cost, whose constant is arbitrary.
        offset = self.cost(start, sample, rows)[0]

        def cost(z: Array) -> tuple[float, Array]:
            value, gradient = self.cost(z, sample, rows)
            return value - offset, gradient

        z = descend(cost, start, steps)
        return z, self.cost(z, sample, rows)[0]
