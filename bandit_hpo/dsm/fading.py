"""Sums in which old terms fade."""

import math

import numpy as np
from scipy.linalg import solve_banded

from bandit_hpo.arrays import Array


def fading_sums(values: Array, keep: float) -> Array:
    """Along the first axis, each value plus `keep` times the sum before it."""
    # `scipy.signal.lfilter` does this too, but its import would add half a second to every command.
    bands = np.repeat([[0.0], [1.0], [-keep]], len(values), axis=1)
    columns = values.reshape(len(values), math.prod(values.shape[1:]))
    return solve_banded((1, 1), bands, columns, check_finite=False).reshape(values.shape)
