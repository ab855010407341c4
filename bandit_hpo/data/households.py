"""Read a list of households, with or without their groups."""

import pandas as pd

from bandit_hpo.data.cells import as_text
from bandit_hpo.data.header import HEAD_ROWS, Table, unique_names
from bandit_hpo.data.messages import blaming, first_cell
from bandit_hpo.data.names import METER, plain, words
from bandit_hpo.data.tables import Source, open_table, source_name

_HOUSEHOLD = METER | {"households", "home", "name", "account"}
_GROUP = frozenset({"group", "groups", "cluster", "segment"})


def read_households(path: Source) -> pd.Series:
    """Each household's group, or "" if there is no column `group`, indexed by the column `household`."""
    with blaming(source_name(path)):
        cells = open_table(path, sheet=None, notes=[], find=_under_header).cells
        groups = [name for name in cells.columns if words(name) & _GROUP]
        named = [name for name in cells.columns if _names_households(name)]
        if not named or cells.empty:
            raise ValueError("no households are listed; give their names under the header 'household'")
        names = as_text(cells[next((name for name in named if "household" in words(name)), named[0])])
        if (faulty := names.duplicated() | (names == "")).any():
            raise ValueError(f"{first_cell(names[faulty])} is empty or repeated; list each household once")
        labels = as_text(cells[groups[0]]) if groups else pd.Series("", cells.index)
        labels = labels.groupby(labels.map(plain)).transform("first")  # one spelling for each group
        return pd.Series(labels.tolist(), pd.Index(names.tolist(), name="household"), name="group")


def _names_households(header: str) -> bool:
    said = words(header)
    return bool(said & _HOUSEHOLD) and not said & _GROUP and len(said - _HOUSEHOLD) <= 1


def _under_header(grid: pd.DataFrame, notes: list[str], *, comma_separated: bool = False) -> Table:
    """The rows under the first full row that can head a column of households."""
    grid = grid[grid.map(lambda cell: any(map(str.isalnum, cell))).any(axis=1)]  # no rules or blank rows
    filled = (grid != "").sum(axis=1)
    for number, row in enumerate(grid.head(HEAD_ROWS).itertuples(index=False)):
        if filled.iloc[number] >= filled.median() and any(map(_names_households, row)):
            body = grid.iloc[number + 1 :]
            return Table(body[(body != list(row)).any(axis=1)].set_axis(unique_names(list(row)), axis=1))
    return Table(pd.DataFrame())
