"""The pieces of the reader's errors and notes, so that they all read alike."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import pandas as pd

_LONGEST_QUOTE = 60
_LONGEST_LIST = 12


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put `name` in front of any ValueError raised inside, and keep the message on one line."""
    try:
        yield
    except ValueError as error:
        raise ValueError(" ".join(f"{name}: {error}".splitlines())) from error


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listed(values: Iterable[object]) -> str:
    shown = [quoted(value) for value in islice(values, _LONGEST_LIST + 1)]
    return ", ".join(shown[:_LONGEST_LIST]) + (" and more" if len(shown) > _LONGEST_LIST else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def minutes(step: pd.Timedelta) -> str:
    return f"{step / pd.Timedelta(minutes=1):g} min"


def place(rows: pd.Index) -> str:
    """Where the first of `rows` is, such as "line 12". A table's index is named "line" or "row"."""
    return f"{rows.name} {rows[0]}"


def first_cell(cells: pd.Series) -> str:
    """The first of `cells` with its position, such as "'x' in column 'load', line 12"."""
    return f"{quoted(cells.iloc[0])} in column {quoted(cells.name)}, {place(cells.index)}"
