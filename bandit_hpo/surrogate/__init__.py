"""Kernel regression with a confidence width. Arrays in, arrays out."""

from bandit_hpo.surrogate.kernels import Kernel, Linear, Matern52, Sum
from bandit_hpo.surrogate.regression import KernelRegression

__all__ = ["Kernel", "KernelRegression", "Linear", "Matern52", "Sum"]
