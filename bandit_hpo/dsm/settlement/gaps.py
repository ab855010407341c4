"""Find missing readings, and estimate them. Readings are (intervals, meters), with NaN where missing."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from bandit_hpo.dsm.fading import fading_sums
from bandit_hpo.dsm.settlement.terms import Metering

Missing: TypeAlias = Literal["estimate", "zero", "refuse"]

ESTIMATED, ZERO, ABSENT, SILENT = "estimated", "billed as zero", "not connected", "no readings"

_SHORT = pd.Timedelta(hours=1)
_ABSENCE = pd.Timedelta(days=7)
_DAY_WEIGHT = 0.8  # of each like day, relative to the next nearer one


def find_gaps(readings: np.ndarray, metering: Metering, missing: Missing) -> pd.DataFrame:
    """Each run of missing readings: its `meter`, `first` interval, length in `intervals`, and `treatment`."""
    edges = np.diff(np.isnan(readings.T), prepend=False, append=False)
    meter, row = np.nonzero(edges)
    first, after = row[::2], row[1::2]
    length = after - first
    # Nobody is billed an estimate for the time before they joined or after they left.
    absent = ((first == 0) | (after == len(readings))) & (length > _ABSENCE // metering.step)
    treatment = np.select(
        [length == len(readings), absent], [SILENT, ABSENT], ESTIMATED if missing == "estimate" else ZERO
    )
    return pd.DataFrame({"meter": meter[::2], "first": first, "intervals": length, "treatment": treatment})


def filled(readings: np.ndarray, gaps: pd.DataFrame, metering: Metering) -> tuple[np.ndarray, np.ndarray]:
    """The readings with estimates, and zeros in the other gaps; and which of them are estimates."""
    runs = gaps[gaps["treatment"] == ESTIMATED]
    lengths = runs["intervals"].to_numpy()
    columns = np.repeat(runs["meter"], lengths)
    rows = np.arange(lengths.sum()) + np.repeat(runs["first"] - lengths.cumsum() + lengths, lengths)
    estimated, long = np.zeros((2, *readings.shape), dtype=bool)
    estimated[rows, columns] = True
    long[rows, columns] = np.repeat(lengths > _SHORT // metering.step, lengths)

    result, times = readings.copy(), metering.times
    like_days = 2 * (60 * times.hour + times.minute) + (times.day_of_week >= 5)
    for kind in np.unique(like_days[long.any(axis=1)]):
        cells = np.ix_(like_days == kind, long[like_days == kind].any(axis=0))
        result[cells] = np.where(long[cells], _nearby_mean(readings[cells]), readings[cells])
    # A straight line bridges the short gaps, and any for which there is no like day.
    left = estimated & np.isnan(result)
    for meter in np.flatnonzero(left.any(axis=0)):
        known, wanted = np.flatnonzero(~np.isnan(readings[:, meter])), np.flatnonzero(left[:, meter])
        result[wanted, meter] = np.interp(wanted, known, readings[known, meter])
    return np.nan_to_num(result, copy=False), estimated


def _nearby_mean(days: np.ndarray) -> np.ndarray:
    """The mean of each column's other rows, weighted to the nearer ones; NaN if it has none."""
    both = np.stack([np.nan_to_num(days), ~np.isnan(days)], axis=1)
    earlier, later = (fading_sums(both[::order], _DAY_WEIGHT)[::order] for order in (1, -1))
    total, weight = (earlier + later).swapaxes(0, 1)
    return total / np.where(weight > 0, weight, np.nan)
