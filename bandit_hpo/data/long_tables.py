"""Turn a table with a row for each meter and time into one with a column for each meter.

This comes before the stamps are put in UTC, so that one reading of the clock holds for all the meters.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_hpo.data.cells import as_text
from bandit_hpo.data.messages import place, quoted
from bandit_hpo.data.stamps import Stamps
from bandit_hpo.data.tables import MAX_CELLS


def widened(stamps: Stamps, meters: pd.Series, readings: np.ndarray) -> tuple[Stamps, pd.DataFrame]:
    """The distinct stamps and the readings at each. A stamp that one meter has twice gets two rows."""
    spelling, spellings = pd.factorize(as_text(meters))
    # An accent or a space that is encoded in two ways must not make two meters.
    same, meter_names = pd.factorize(
        spellings.str.normalize("NFC").str.replace("\0", "").str.split().str.join(" ")
    )
    owner = same[spelling]
    nameless = (meter_names == "")[owner]
    if (orphans := nameless & ~np.isnan(readings)).any():
        raise ValueError(
            f"{place(meters.index[orphans])} has a reading but nothing in {quoted(meters.name)}; "
            "name its meter, or remove it"
        )
    rows = stamps.rows.assign(wall=stamps.rows["wall"].dt.round("min"))  # each logger drifts its own way
    wall = rows["wall"].to_numpy()
    stamp = rows.groupby(["wall", "offset", "suffix"], sort=False, dropna=False, observed=True).ngroup()
    passes = _passes(owner, stamp.to_numpy(), wall)
    _, first, row = np.unique(stamp * (passes.max() + 1) + passes, return_index=True, return_inverse=True)
    check_size(len(first), len(meter_names))

    values = np.full((len(first), len(meter_names)), np.nan)
    values[row, owner] = readings
    wide = pd.DataFrame(values, index=rows.index[first], columns=list(meter_names))
    # Whether the newest row comes first tells which pass through autumn's repeated hour is which.
    direction = (
        -1 if np.sign(np.diff(wall[owner == np.bincount(owner).argmax()]).astype(int)).sum() < 0 else 1
    )
    order = np.argsort(direction * wall[first].astype(np.int64), kind="stable")
    return replace(stamps, rows=rows.iloc[first[order]]), wide.iloc[order].drop(columns="", errors="ignore")


def check_size(intervals: int, meters: int) -> None:
    if intervals * meters > MAX_CELLS:
        raise ValueError(
            f"{meters:,} meters at {intervals:,} times are over the limit of {MAX_CELLS:,} readings; "
            "give a shorter stretch of time"
        )


def _passes(owner: np.ndarray, stamp: np.ndarray, wall: np.ndarray) -> np.ndarray:
    """How often each row's meter has been at its stamp before."""
    passes = np.zeros(len(stamp), dtype=int)
    again = pd.Index(stamp * (owner.max() + 1) + owner).duplicated()
    shared = np.isin(stamp, stamp[again])
    rows = pd.DataFrame({"owner": owner[shared], "stamp": stamp[shared], "wall": wall[shared]})
    at_stamp, day = rows.groupby(["owner", "stamp"])["wall"], [rows["owner"], rows["wall"].dt.floor("D")]
    # A meter that missed the first pass at some time is in the second once its clock has fallen back.
    fell_back = (rows["wall"] <= rows["wall"].groupby(day).shift()).groupby(day).cummax()
    passes[shared] = np.where(at_stamp.transform("size") > 1, at_stamp.cumcount(), fell_back)
    return passes
