"""Read what is wanted of each interval: a limit, a price or a target."""

from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from bandit_hpo.data import names
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.grid import as_given, on_grid
from bandit_hpo.data.load import joined
from bandit_hpo.data.messages import listed, quoted
from bandit_hpo.data.meter_columns import stated_unit
from bandit_hpo.data.readings import StampedTable, about, open_stamped, take_readings
from bandit_hpo.data.roles import load_column, temperature_column
from bandit_hpo.data.tables import Source

_NAMES = {
    "limit": names.vocabulary("limit cap capacity threshold max maximum limite grenze"),
    "price": names.vocabulary("price rate penalty tariff prix preis precio"),
    "target": names.vocabulary("target goal setpoint cible consigne ziel sollwert objetivo"),
}


def read_schedule(path: Source, kind: Literal["limit", "price"], **conventions: Any) -> pd.Series:
    """The file's column of that `kind`, indexed by the UTC starts of the intervals that it lists.

    `attrs` hold the `unit` that the column's name states, and `notes`. `conventions` are the options `tz`,
    `clock`, `label`, `dayfirst` and `decimal` of `read_load`.
    """
    notes: list[str] = []
    table, column = read_timetable(path, kind, notes=notes, **conventions)
    schedule = table[kind]
    schedule.attrs = {"unit": stated_unit([column]), "notes": tuple(notes)}
    return schedule


def read_timetable(
    path: Source,
    kind: Literal["limit", "price", "target"],
    *,
    load: str | None = None,
    temperature: str | None = None,
    regular: bool = False,
    notes: list[str],
    **conventions: Any,
) -> tuple[pd.DataFrame, str]:
    """A table of `kind`, and of a target's `temperature`, by UTC start; and the column that it came from.

    `load` and `temperature` name those columns. A `regular` table has a row for each step, read or not.
    """
    with about(path, notes) as file_notes:
        table = open_stamped(path, kind, Conventions(**conventions), file_notes)
        column = _column(table, kind, load)
        file_notes.append(f"Read the {kind} from {quoted(column)}.")
        roles: dict[str, str] = {kind: column}
        others = [name for name in table.numeric if name != column]
        if temperature is not None:
            roles["temperature"] = names.find_column(others, temperature, option="temperature")
        elif kind == "target" and (found := temperature_column(others)):
            roles["temperature"] = found
        table = replace(table, cells=table.cells[list(roles.values())], numeric=[])
        values, locate = joined([path], [take_readings(table, roles, file_notes)])
        values = values.reindex(columns=[kind, "temperature"])
        timed = (
            on_grid(values, kind, locate, file_notes)[0] if regular else as_given(values, locate, file_notes)
        )
    return timed, column


def _column(table: StampedTable, kind: str, given: str | None) -> str:
    columns = list(table.cells.columns)
    if given is not None:
        return names.find_column(columns, given, option="load")
    if kind == "target":
        named = [name for name in columns if names.words(name) & _NAMES[kind]]
        if len(named) > 1:
            raise names.choice_needed(kind, named, option="load")
        return named[0] if named else load_column(columns, table.numeric)
    found = [name for name in table.numeric if names.words(name) & _NAMES[kind]] or [
        name for name in table.numeric if not names.words(name) & (_NAMES["limit"] | _NAMES["price"])
    ]
    if not found:
        raise ValueError(f"no column holds numbers for the {kind}; give one that is named {kind!r}")
    if len(found) > 1:
        raise ValueError(
            f"cannot tell which column holds the {kind}, of {listed(columns)}; "
            f"give one column of numbers that is named {kind!r}"
        )
    return found[0]
