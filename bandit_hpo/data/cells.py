"""Cells as text, which is the form that every kind of file has in common."""

import datetime as dt
import functools
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Arrow keeps a column in one buffer and matches patterns over it in C++.
TEXT = pd.StringDtype("pyarrow")

_SAMPLE_SIZE = 500
_SPREADSHEET_DAY_ZERO = dt.datetime(1899, 12, 31)


def spell(value: Any) -> str:
    """A typed cell as text that can be read in only one way."""
    match value:
        case str():
            return value.strip()
        case _ if pd.isna(value) is True:
            return ""
        case Decimal():
            return spell(float(value))
        case float() | np.floating():
            # With an exponent, 1.234 cannot be taken for a thousand and more.
            return str(int(value)) if float(value).is_integer() else np.format_float_scientific(value)
        case dt.datetime() if value.year <= 1900 and value.tzinfo is None:
            # A spreadsheet stores the time 24:00 as its first day.
            return spell(value - _SPREADSHEET_DAY_ZERO)
        case dt.timedelta():
            hours, seconds = divmod(round(value.total_seconds()), 3600)
            return f"{hours:02}:{seconds // 60:02}:{seconds % 60:02}"
        case _:
            return str(value)


def spell_all(values: Iterable[object]) -> pd.api.extensions.ExtensionArray:
    return pd.array([spell(value) for value in values], dtype=TEXT)


def as_text(column: pd.Series) -> pd.Series:
    """Any column as text, with "" in its empty cells."""
    if column.dtype == TEXT:
        return column
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return pd.Series(spell_all(distinct).take(codes), index=column.index, name=column.name)


def sample(column: pd.Series) -> pd.Series:
    """Filled cells from all over a column, as text: enough to tell what kind of column it is."""
    filled = np.flatnonzero(pc.binary_length(pa.array(column)) if column.dtype == TEXT else column.notna())
    if len(filled) > _SAMPLE_SIZE:
        filled = filled[_places(len(filled))]
    return as_text(column.take(filled))


@functools.lru_cache(8)
def _places(count: int) -> np.ndarray:
    # Evenly spaced rows could all fall on the same time of day.
    return np.sort(np.random.default_rng(0).choice(count, _SAMPLE_SIZE, replace=False))


def matches(cells: pd.Series, pattern: str) -> np.ndarray:
    """Which text cells match `pattern` from end to end, in any letter case."""
    # Arrow directly: pandas adds five times the cost, which a file of many meters pays for each column.
    return np.array(
        pc.match_substring_regex(pa.array(cells, pa.large_string()), f"^(?:{pattern})$", ignore_case=True)
    )


def mostly(flags: np.ndarray | pd.Series) -> bool:
    return bool(2 * flags.sum() > len(flags))
