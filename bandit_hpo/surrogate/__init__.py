"""Kernel regression with a confidence width. Arrays in, arrays out."""

from bandit_hpo.surrogate.kernels import Gaussian, Kernel, Linear, Matern52, Stationary, Sum
from bandit_hpo.surrogate.regression import KernelRegression

__all__ = ["Gaussian", "Kernel", "KernelRegression", "Linear", "Matern52", "Stationary", "Sum"]
