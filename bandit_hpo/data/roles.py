"""Tell which columns hold the load, the temperature and the meter's name."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from bandit_hpo.data import names
from bandit_hpo.data.cells import as_text, matches, sample
from bandit_hpo.data.messages import listed, quoted

_NOT_A_NAME = {"reading", "value", "status", "type", "count", "n"}


def load_column(columns: list[str], numeric: list[str]) -> str:
    """The column whose name says most plainly that it is the load, or else the only one that can be."""
    possible = [
        name for name in numeric if not names.words(name) & names.NOT_LOAD and not _is_temperature(name)
    ]
    for candidates in (
        # Even if it holds no numbers: an empty "load" must not hand its role to another column.
        [
            name
            for name in columns
            if _is_just(name, names.LOAD) and (name in possible or name not in numeric)
        ],
        [name for name in possible if names.words(name) & names.LOAD],
        [name for name in possible if names.words(name) & names.POWER],
        [name for name in possible if names.words(name) & names.POWER_UNITS],
        possible,
    ):
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            raise names.choice_needed("load", list(dict.fromkeys(candidates + numeric)), option="load")
    if numeric:
        raise ValueError(
            f"none of the columns of numbers, {listed(numeric)}, is named like a load; "
            f"pass load={numeric[0]!r} or another if it is one"
        )
    raise ValueError(
        f"there are no numbers beside the time, in {listed(columns) or 'any column'}; add the load"
    )


def temperature_column(numeric: list[str]) -> str | None:
    candidates = [n for n in numeric if _is_temperature(n) and not names.words(n) & names.NOT_AIR_TEMPERATURE]
    candidates = [name for name in candidates if _is_just(name, names.TEMPERATURE)] or candidates
    if len(candidates) > 1:
        raise names.choice_needed("temperature", candidates, option="temperature")
    return candidates[0] if candidates else None


def meter_column(cells: pd.DataFrame, wall: pd.Series) -> str | None:
    """The column that tells apart the meters of a long table. `wall` has the stamps of its rows."""
    repeats = int(np.count_nonzero(np.diff(np.sort(wall.to_numpy().astype(np.int64), kind="stable")) == 0))
    # Rows of one meter share a stamp only in autumn, or by accident.
    crowd = int(wall.value_counts().max()) if 10 * repeats > len(wall) else 0
    found: list[tuple[int, bool, int, str]] = []
    for name, column in cells.items():
        said = names.words(str(name))
        is_named = bool(said & names.METER) and not said & (names.POWER_UNITS | _NOT_A_NAME)
        if said & {"time", "timezone", "tz", "dst"} or is_datetime64_any_dtype(column):
            continue
        if not (crowd or is_named) or matches(sample(column), r"-?\d*[.,]\d+(e.*)?").any():
            continue
        codes, meters = pd.factorize(column)
        if not 1 < len(meters) <= len(column) / 2:
            continue
        left = pd.DataFrame({"wall": wall.to_numpy(), "meter": codes}).duplicated().sum()
        separates = crowd > 0 and left < repeats and (is_named or len(meters) <= 2 * crowd)
        in_blocks = np.count_nonzero(np.diff(codes)) == len(meters) - 1
        if separates or (is_named and in_blocks):
            found.append((left, not is_named, len(found), str(name)))
    return min(found)[-1] if found else None


def rows_of_meter(cells: pd.DataFrame, wall: pd.Series, meter: str | None) -> tuple[str | None, np.ndarray]:
    """The column of meter names, if there is one, and which rows belong to `meter`."""
    name = meter_column(cells, wall)
    if name is None and meter is None:
        return None, np.ones(len(cells), dtype=bool)
    for candidate in ([name] if name else list(cells.columns)) if meter is not None else []:
        text = as_text(cells[candidate])
        rows = text == str(meter)
        if not rows.any():
            rows = text.str.lower() == str(meter).strip().lower()
        if rows.any() if name else rows.all():
            return candidate, rows.to_numpy(dtype=bool)
    if name is None:
        raise ValueError(
            f"no column names meter={meter!r}; leave it out, or name the meter's column as load='COLUMN'"
        )
    meters = as_text(cells[name]).unique()
    absent = "" if meter is None else f", but not {quoted(meter)}"
    raise ValueError(
        f"column {quoted(name)} names {len(meters):,} meters, {listed(meters)}{absent}; "
        f"pass meter={meters[0]!r} or another"
    )


def _is_temperature(name: str) -> bool:
    by_symbol = re.search(r"[°º] ?[cf]\b|^t2m|^t$", name, re.IGNORECASE)
    return bool(names.words(name) & names.TEMPERATURE or by_symbol)


def _is_just(name: str, vocabulary: frozenset[str]) -> bool:
    """Whether a name says one thing from `vocabulary` and no more, apart from a unit."""
    said = names.words(re.split(r"[\[(]", name)[0]) - names.POWER_UNITS - names.WHOLE - {"air", "c", "f"}
    return bool(said) and said <= vocabulary
