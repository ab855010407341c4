"""What to make of readings in the hour that spring skips and the hour that autumn repeats."""

import numpy as np
import pandas as pd

from bandit_hpo.data.messages import place
from bandit_hpo.data.zones import named_offsets

_HOUR = np.timedelta64(3600, "s")
_CHANCE = 0.01  # how unlikely copies must be, before they are taken for padding
_IN_ORDER = 0.75  # the share of rows that follow their neighbour, in a file whose order means something


def keeps_utc(rows: pd.DataFrame, readings: np.ndarray, skipped: np.ndarray, zone: str) -> bool:
    """Whether readings at times that `zone` skips put the file in UTC (True) or are padding (False).

    Some publishers give every day 24 hours, and fill the skipped one with zeros or with copies of the
    hour before or after. Real readings there mean that the file's clock never changes: it keeps UTC or
    standard time. Only where those two are the same is there nothing left to ask.
    """
    read = ~np.isnan(readings)
    rows, readings, skipped = rows[read], readings[read], skipped[read]
    wall = rows["wall"].to_numpy()
    at = pd.Series(readings, index=wall)[~pd.Index(wall).duplicated()].sort_index()
    before, after = (at.reindex(wall + lag).to_numpy() for lag in (-_HOUR, _HOUR))
    copied = (readings == 0) | (readings == before) | (readings == after)
    nearby = np.isin(wall, [wall[skipped] + lag * _HOUR for lag in (-1, 0, 1)])
    usual_share = copied[~nearby].sum() / max((~nearby).sum(), 1)
    copies = copied[skipped].sum()
    if 2 * copies >= skipped.sum() and usual_share**copies < _CHANCE:
        return False

    rest = at.drop(wall[skipped])
    standard = min(named_offsets(zone, rows["wall"].iloc[0].year).values())
    if standard == 0 and 2 * copies < skipped.sum() and len(rest):
        line = np.interp(wall[skipped].astype(float), rest.index.to_numpy().astype(float), rest.to_numpy())
        if not np.allclose(readings[skipped], line, rtol=1e-3):
            return True
    winter = f"clock='Etc/GMT{-standard / 3600:+g}' for standard time all year, " * (
        standard % 3600 == 0 != standard
    )
    raise ValueError(
        f"{place(rows.index[skipped])} has a reading at {rows['wall'][skipped].iloc[0]:%Y-%m-%d %H:%M}, "
        f"a time that {zone} skips; pass {winter}clock='UTC' for UTC, "
        f"or clock={zone!r} to drop such readings"
    )


def later_of_repeats(
    wall: np.ndarray, readings: np.ndarray, repeated: np.ndarray, marked: np.ndarray, notes: list[str]
) -> np.ndarray:
    """Which rows belong to the second pass through a `repeated` hour. `marked` rows carry a suffix."""
    later = np.zeros(len(wall), dtype=bool)
    if not repeated.any():
        return later
    moves = np.diff(wall).astype(np.int64)
    forward = (moves > 0).sum() / max((moves != 0).sum(), 1)
    positions = np.flatnonzero(repeated)[:: -1 if forward < 1 - _IN_ORDER else 1]
    nights = (wall[positions] + 6 * _HOUR).astype("datetime64[D]")  # some zones repeat the hour to midnight
    for night in np.unique(nights):
        rows = positions[nights == night]
        if marked[rows].any() and not marked[rows].all() and 1 - _IN_ORDER <= forward <= _IN_ORDER:
            later[rows] = marked[rows]
        elif not pd.Index(wall[rows]).has_duplicates:
            # A file that stops here has not reached the second pass.
            later[rows] = wall.max() > wall[rows].max()
            notes.append(f"The hour that {night} repeats is given once; its other pass is left as a gap.")
        elif not 1 - _IN_ORDER <= forward <= _IN_ORDER:
            later[rows] = _later_in_file(wall[rows], readings[rows])
        else:
            rows = rows[np.argsort(readings[rows] * _trend(wall, readings, rows), kind="stable")]
            later[rows] = _seen_before(wall[rows], readings[rows])
            notes.append(
                f"The rows are in no order, so the hour that {night} repeats follows the load's trend."
            )
    return later


def _later_in_file(wall: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """The rows after the clock falls back, which is right even if some rows of either pass are missing."""
    falls_back = np.append(False, wall[1:] <= wall[:-1])
    return np.cumsum(falls_back) > 0 if falls_back.sum() == 1 else _seen_before(wall, readings)


def _seen_before(wall: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """The second reading at each time. Of more than two, copies of the first stay with the first."""
    by_time = pd.Series(readings).groupby(wall)
    differs = readings != by_time.transform("first")
    return np.where(by_time.transform("size") > 2, differs, by_time.cumcount() > 0)


def _trend(wall: np.ndarray, readings: np.ndarray, rows: np.ndarray) -> int:
    """1 if the load rises from the hour before `rows` to the hour after, else -1."""
    early, late = wall[rows].min(), wall[rows].max()
    before = pd.Series(readings[(wall < early) & (wall >= early - _HOUR)]).mean()
    after = pd.Series(readings[(wall > late) & (wall <= late + _HOUR)]).mean()
    return 1 if after > before else -1
