"""The steps that every kind of timed table goes through, from a file to numbers at instants in UTC."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bandit_hpo.data.clock import interval_starts
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.messages import blaming, listed
from bandit_hpo.data.numbers import holds_numbers, read_numbers
from bandit_hpo.data.precedents import Precedent, binding, shape_of
from bandit_hpo.data.stamps import Stamps, read_stamps
from bandit_hpo.data.tables import Source, open_table, source_name
from bandit_hpo.data.time_columns import find_time_columns

_RESERVED = ("time", "load", "temperature")
_NO_TEMPERATURE = 999  # weather services write 999.9 or -9999 for a missing reading, in any scale


@dataclass(frozen=True)
class StampedTable:
    """The rows of a table that have a time, with the columns other than the time still unread.

    Attributes:
        conventions: The user's, completed by a precedent.
        usual: The column that the precedent took for each role, where this table has it.
    """

    cells: pd.DataFrame
    stamps: Stamps
    numeric: list[str]
    time_names: list[str]
    time_shape: str
    comma_separated: bool
    conventions: Conventions
    usual: dict[str, str]

    def only(self, rows: np.ndarray, *, without: str) -> "StampedTable":
        return replace(
            self,
            cells=self.cells[rows].drop(columns=without),
            stamps=self.stamps.only(rows),
            numeric=[name for name in self.numeric if name != without],
        )

    def precedent(self, columns: dict[str, str], settled: Conventions) -> Precedent:
        options = {name: getattr(settled, name) for name in ("label", "clock", "decimal")}
        options = {n: v for n, v in (options | {"dayfirst": self.stamps.dayfirst}).items() if v is not None}
        return Precedent(time=self.time_names, shape=self.time_shape, columns=columns, options=options)


@dataclass(frozen=True)
class Readings:
    """Floats indexed by the UTC start of their interval, and the line or row that each came from."""

    values: pd.DataFrame
    origins: pd.Index
    precedent: Precedent | None = None


def as_sources(given: Source | Sequence[Source], *, option: str) -> list[Source]:
    sources = list(given) if isinstance(given, list | tuple) else [given]
    accepted = [s for s in sources if isinstance(s, str | os.PathLike | pd.DataFrame | pd.Series)]
    if not sources or len(accepted) < len(sources):
        raise ValueError(f"{option} is {given!r:.60}; give a path, a data frame, or a list of them")
    return accepted


def title(sources: list[Source]) -> str:
    more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
    return source_name(sources[0]) + more


@contextmanager
def about(source: Source, notes: list[str]) -> Iterator[list[str]]:
    """Name `source` in any error raised inside, and in the notes added to the list that is yielded."""
    own: list[str] = []
    with blaming(source_name(source)):
        yield own
    notes.extend(f"{Path(source_name(source)).name}: {note}" for note in own)


def open_stamped(source: Source, role: str, conventions: Conventions, notes: list[str]) -> StampedTable:
    """The table in `source`, from which `role`, such as "load", is to be read."""
    table = open_table(source, sheet=conventions.sheet, notes=notes)
    if table.cells.empty:
        raise ValueError("there are no rows; give a table with a row for each reading")
    usual: dict[str, str] = {}
    if precedent := binding(conventions.like, role, table.cells):
        conventions = conventions.following(precedent, notes)
        usual = {role: name for role, name in precedent["columns"].items() if name in table.cells}
    time = find_time_columns(table.cells, conventions.time)
    lone_midnight = conventions.step is not None and len(table.cells) == 1
    if time.dates_only and not conventions.instants and not lone_midnight:
        raise ValueError(
            f"there is no time of day beside the dates in {listed(time.used.values())}; give a row for each "
            "reading at steps of an hour or less, or name the column that numbers the hours as time='COLUMN'"
        )
    stamps = read_stamps(table, time.used, conventions, notes)
    cells = table.cells.drop(columns=[*time.used.values(), *time.spare])
    if len(stamps.rows) < len(cells):
        cells = cells[cells.index.isin(stamps.rows.index)]
    numeric = [name for name in cells.columns if holds_numbers(cells[name])]
    time_names = list(time.used.values())
    shape = shape_of(table.cells[time_names[0]])
    return StampedTable(cells, stamps, numeric, time_names, shape, table.comma_separated, conventions, usual)


def take_readings(table: StampedTable, roles: dict[str, str], notes: list[str]) -> Readings:
    """The numeric columns of `table` in UTC. `roles` maps new names to columns, the main one first."""
    essential = list(roles.values())
    others = [name for name in table.numeric if name not in essential]
    numbers = read_numbers(
        table.cells[essential + others],
        essential=essential,
        decimal=table.conventions.decimal,
        comma_separated=table.comma_separated,
        notes=notes,
    )
    if numbers[essential[0]].isna().all():
        option = "temperature" if next(iter(roles)) == "temperature" else "load"
        raise ValueError(f"column {essential[0]!r} holds no numbers; name another as {option}='COLUMN'")
    numbers = numbers.dropna(axis="columns", how="all")
    if unused := [name for name in table.cells.columns if name not in numbers]:
        notes.append(f"Left out the columns without numbers: {listed(unused)}.")
    new_names = {name: f"{name} (file)" for name in _RESERVED} | {old: new for new, old in roles.items()}
    values = numbers.rename(columns=new_names)
    if "temperature" in values and (coded := values["temperature"].abs() >= _NO_TEMPERATURE).any():
        notes.append(f"Read the temperature {values['temperature'][coded].iloc[0]:g} as missing.")
        values["temperature"] = values["temperature"].mask(coded)

    starts, settled = interval_starts(table.stamps, values.iloc[:, 0].to_numpy(), table.conventions, notes)
    exists = ~np.isnat(starts)
    timed = values.set_axis(pd.DatetimeIndex(starts))[exists]
    return Readings(timed, values.index[exists], table.precedent(roles, settled))
