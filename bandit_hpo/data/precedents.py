"""How earlier files were read, so that a later file of the same kind is read alike.

Years of data show by their clock changes that stamps are in UTC or mark the ends of intervals, and by a 13th
that the day comes first. A week of the same export shows none of that.
"""

from collections.abc import Iterable
from typing import Any, TypedDict

import pandas as pd

from bandit_hpo.data.cells import sample


class Precedent(TypedDict):
    """It binds a file whose columns `time` have stamps of the same `shape`. It is stored as it is, in JSON.

    Attributes:
        columns: The column that was read for each role, such as "load". The file's main role is first.
        options: Those of `label`, `clock`, `dayfirst` and `decimal` that were given or shown.
    """

    time: list[str]
    shape: str
    columns: dict[str, str]
    options: dict[str, Any]


def shape_of(stamps: pd.Series) -> str:
    """The commonest spelling in a column, with 0 for each number and a for each word: "0.0.0 0:0"."""
    shapes = sample(stamps).str.replace("[A-Za-zäéû]+", "a", regex=True).str.replace(r"\d+", "0", regex=True)
    return str(shapes.mode().min())


def binding(precedents: Iterable[Precedent], role: str, cells: pd.DataFrame) -> Precedent | None:
    """The precedent for reading `role` from a table of `cells`: best, that of a file which was for it."""
    for each in sorted(precedents, key=lambda each: _kind(each)[0] != role):
        time = each["time"]
        if role in each["columns"] and {*time} <= {*cells} and shape_of(cells[time[0]]) == each["shape"]:
            return each
    return None


def distinct(precedents: Iterable[Precedent | None]) -> tuple[Precedent, ...]:
    """One for each kind of file. Of several, the last holds, as newer files come last."""
    return tuple({_kind(each): each for each in precedents if each is not None}.values())


def check_followed(later: Iterable[Precedent], earlier: Iterable[Precedent], *, fix: str) -> None:
    """Refuse files whose times have shifted, for want of what earlier ones of their kind showed."""
    known = {_kind(each): each["options"] for each in earlier}
    for each in later:
        for option in ("label", "clock"):
            before = known.get(_kind(each), {}).get(option)
            if before not in (None, "start") and option not in each["options"]:
                raise ValueError(f"earlier files of this kind were read with {option}={before!r}; {fix}")


def _kind(precedent: Precedent) -> tuple[str, ...]:
    return next(iter(precedent["columns"])), precedent["shape"], *precedent["time"]
