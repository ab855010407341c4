"""Kernel ridge regression with a confidence width: the posterior of a Gaussian process.

X  (n, p)  inputs               K = k(X, X) + γI = L·Lᵀ
y  (n,)    targets              estimate(x)  = k(x, X)·K⁻¹·y
γ          ridge, or noise      deviation(x)² = k(x, x) − k(x, X)·K⁻¹·k(X, x)

KernelUCB's width is deviation / √γ; the factor is left to the exploration weight.
"""

import numpy as np
from scipy.linalg import lapack

from bandit_hpo.surrogate.kernels import Array, Kernel

# glibc hands large temporaries back to the system, and faulting them in again is a fifth of a proposal's
# cost. Once it has seen a bigger block freed, it keeps them.
np.empty(2**20)


def inverse_factor(gram: Array, ridge: float | Array) -> Array:
    """L⁻¹, where L·Lᵀ = gram + ridge·I. The ridge grows if rounding has made the sum indefinite."""
    diagonal = gram.diagonal() + ridge
    for jitter in (0, 1e-10, 1e-7, 1e-4):
        padded = gram.copy()
        padded.flat[:: len(gram) + 1] = diagonal * (1 + jitter)
        # LAPACK directly: at these sizes SciPy's checks cost more than the factorisation.
        factor, failed = lapack.dpotrf(padded.T, lower=True, overwrite_a=True)
        if not failed:
            inverse: Array = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            return inverse
    raise np.linalg.LinAlgError("the kernel matrix is not positive definite")


class KernelRegression:
    """A regression of `targets` on the first rows of `inputs`, with a zero prior mean.

    Any further rows are points whose targets are not known yet. They narrow the width exactly as
    they will once they are, and leave the estimate alone.
    """

    def __init__(self, kernel: Kernel, inputs: Array, targets: Array, *, ridge: float | Array) -> None:
        self._kernel, self._inputs, self._known = kernel, inputs, len(targets)
        self._whiten = inverse_factor(kernel(inputs, inputs), ridge)
        # L⁻¹ is triangular, so its top left block is that of the known rows alone.
        known = self._whiten[: self._known, : self._known]
        self._weights = known.T @ (known @ targets)

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """The estimate and its deviation at each row."""
        covariance = self._kernel(rows, self._inputs)
        whitened = covariance @ self._whiten.T
        variance = self._kernel.diagonal(rows) - np.einsum("ij,ij->i", whitened, whitened)
        return covariance[:, : self._known] @ self._weights, np.sqrt(np.maximum(variance, 1e-18))
