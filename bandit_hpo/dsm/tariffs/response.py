"""How demand answers a tariff: in the slot itself, and in the hours before and after it.

u  (n,)     the share of households on one tariff, slot by slot
Z  (n, 14)  for Low and then High: u, u·cos and u·sin of the time of day, and the mean of u over each window

A window's coefficient is thus the change of demand in a slot when the tariff holds throughout that window.
"""

import numpy as np
import pandas as pd

from bandit_hpo.space import Array

#: Hours from the tariff to the slot that it moves, from and to.
WINDOWS = {"1-3 h before": (-1, -3), "hour before": (0, -1), "hour after": (0, 1), "1-3 h after": (1, 3)}
TERMS = ("during", "cos", "sin", *WINDOWS)
OWN = len(TERMS) - len(WINDOWS)

# What is believed before a tariff has been seen, as fractions of the mean demand. Trials of dynamic tariffs
# move it by some per cent, and the right sign makes the first plans try each tariff where it is needed.
PRIOR_MEANS = np.outer([0.06, -0.06], np.eye(len(TERMS))[0]).ravel()
PRIOR_DEVIATIONS = np.tile([0.05, 0.02, 0.02, 0.015, 0.015, 0.015, 0.015], 2)


def window_kernels(step: pd.Timedelta) -> Array:
    """Each window's weights (4, 2·reach + 1) on the lags from −reach to reach slots."""
    per_hour = pd.Timedelta(hours=1) // step
    hours = np.arange(-3 * per_hour, 3 * per_hour + 1) / per_hour
    near, far = np.array(list(WINDOWS.values())).T[..., None]
    inside = (hours * far > 0) & (abs(hours) > abs(near)) & (abs(hours) <= abs(far))
    return inside / inside.sum(axis=1, keepdims=True)


def own_terms(clock: Array) -> Array:
    return np.column_stack([np.ones(len(clock)), np.cos(2 * np.pi * clock), np.sin(2 * np.pi * clock)])


def response_rows(shares: Array, clock: Array, kernels: Array) -> Array:
    """Z, for `shares` (n, 2) on Low and High."""
    own, reach = own_terms(clock), kernels.shape[1] // 2
    return np.column_stack(
        [
            column
            for share in shares.T
            for column in (own * share[:, None], *(np.convolve(share, k)[reach:-reach] for k in kernels))
        ]
    )


def response_tensor(clock: Array, kernels: Array) -> Array:
    """(2, T, T, 14): a day's rows of Z if all have Low, or High, in one slot, and else Normal."""
    pulses = np.eye(2 * len(clock)).reshape(2, len(clock), 2, len(clock))
    return np.array([[response_rows(pulse.T, clock, kernels) for pulse in tariff] for tariff in pulses])
