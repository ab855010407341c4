"""Draws from a surrogate's posterior, as sums of products of one-parameter functions.

a  a term: one for each trial, each random feature of the prior, and each column of the linear kernel
T  (columns, terms)  Tⱼ is the rows of parameter j
c  (terms, 1 + draws)  coefficients of the posterior mean, then of deviations from it

g(x) = Σₐ cₐ·Πⱼ (1 + φⱼ(x)·Tⱼₐ), and the loss is link⁻¹(g). A deviation is a draw from the prior, less the
regression on that draw's own noisy values at the trials.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from bandit_hpo.attribution.basis import Basis
from bandit_hpo.attribution.family import CONSTANT, Process
from bandit_hpo.attribution.link import Link
from bandit_hpo.attribution.sample import Sample
from bandit_hpo.space import Array, Mask

_DRAWS, _RANDOM_FEATURES = 24, 128
# A linear column φ is the term 1 + _TILT·φ, less a constant. `along` divides by it.
_TILT = 0.0123
_CACHED_CELLS = 2**17


@dataclass(frozen=True)
class Landscape:
    basis: Basis
    live: Mask
    tables: Array
    coefficients: Array
    link: Link

    @classmethod
    def draw(
        cls, basis: Basis, live: Mask, process: Process, sample: Sample, rng: np.random.Generator
    ) -> "Landscape":
        rows, product = basis(sample.points), process.product
        n_columns, used = rows.shape[1], live[basis.owners]
        linear = np.asarray(process.linear.variances)[used, None]

        # Random signs have the covariance of normal draws, and their products have far lighter tails.
        features = rng.choice([-1, 1], (n_columns, _RANDOM_FEATURES)) * product.variances[:, None] ** 0.5
        at_trials = np.ones((len(rows), _RANDOM_FEATURES))
        for axis in product.axes:
            at_trials *= 1 + rows[:, axis] @ features[axis]

        def deviations(variances: Array) -> Array:
            return np.pad(rng.normal(size=(len(variances), _DRAWS)) * variances**0.5, ((0, 0), (1, 0)))

        random = deviations(np.full((_RANDOM_FEATURES, 1), product.variance / _RANDOM_FEATURES))
        slopes, constant = deviations(linear), deviations(np.full((1, 1), CONSTANT))
        residuals = -(at_trials @ random + rows[:, used] @ slopes + constant)
        residuals -= deviations(process.noise[:, None])
        residuals[:, 0] = process.link(sample.losses)
        weights = process.inverse_gram(rows)[0] @ residuals

        slopes = (slopes + linear * (rows[:, used].T @ weights)) / _TILT
        constant += CONSTANT * weights.sum(axis=0) - slopes.sum(axis=0)
        tables = (
            (rows * product.variances).T,
            features,
            _TILT * np.eye(n_columns)[:, used],
            0 * features[:, :1],
        )
        coefficients = product.variance * weights, random, slopes, constant
        return cls(basis, live, np.hstack(tables), np.vstack(coefficients), process.link)

    def factor(self, parameter: int, coordinates: Array) -> Array:
        """(coordinates, terms) one parameter's factor of each term."""
        factor: Array = self.basis.of(parameter, coordinates) @ self.tables[self.basis.axes[parameter]]
        factor += 1
        return factor

    def along(self, paths: Array) -> Array:
        """(steps, paths, 2·draws) losses on `paths`, (steps, paths, parameters), which change slowly."""
        size = max(64, _CACHED_CELLS // len(self.coefficients))
        blocks = [self._along(paths[:, start : start + size]) for start in range(0, paths.shape[1], size)]
        return self.link.inverse(mirrored(np.concatenate(blocks, axis=1)))

    def _along(self, paths: Array) -> Array:
        terms = np.ones((paths.shape[1], len(self.coefficients)))
        for parameter in np.flatnonzero(self.live).tolist():
            terms *= self.factor(parameter, paths[0, :, parameter])
        values = [terms @ self.coefficients]
        for before, after in itertools.pairwise(paths):
            changed = (np.nan_to_num(before, nan=-1) != np.nan_to_num(after, nan=-1)) & self.live
            for parameter in np.flatnonzero(changed.any(axis=0)).tolist():
                rows = np.flatnonzero(changed[:, parameter])
                ratio = self.factor(parameter, after[rows, parameter])
                ratio /= self.factor(parameter, before[rows, parameter])
                terms[rows] *= ratio
            values.append(terms @ self.coefficients)
        return np.array(values)


def mirrored(values: Array) -> Array:
    """Draws from a mean and deviations on the last axis: the mean plus each, and the mean less each."""
    return np.concatenate([values[..., :1] + values[..., 1:], values[..., :1] - values[..., 1:]], axis=-1)
