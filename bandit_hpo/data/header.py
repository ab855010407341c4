"""Find the header among the titles, export details and units that surround it."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bandit_hpo.data.cells import matches
from bandit_hpo.data.dates import DATE_SHAPE
from bandit_hpo.data.messages import counted, place, quoted
from bandit_hpo.data.names import stated_offset
from bandit_hpo.data.numbers import NUMBER_SHAPE

HEAD_ROWS = 300

_UNIT = re.compile(
    r"[\[(].*[\])]|[kmg]?(wh?|varh?|va)|[°º] ?[cf]|deg.*|[cfkva%-]|.{1,4}/.{1,4}|hpa|mm|units?|",
    re.IGNORECASE,
)
_ABOUT_TIMES = re.compile(r".*\b(time(s|stamps?)?|(time)?zone)\b|\W*(utc|gmt)[^a-z]*$", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # text, or a frame's own numbers and dates, indexed by position in the file
    comma_separated: bool = False
    offset: int | None = None  # seconds east of UTC, if the titles give them


def first_data_row(head: pd.DataFrame) -> int | None:
    """The position of the first row with a date where most rows have one, and a number beside it."""
    if head.empty:
        return None
    flat = pd.concat([column for _, column in head.items()])
    dates = matches(flat, DATE_SHAPE + ".*").reshape(-1, len(head)).T
    numbers = matches(flat, NUMBER_SHAPE).reshape(-1, len(head)).T & ~dates
    if 4 * dates.any(axis=1).sum() <= (numbers.sum(axis=1) > 1).sum():
        dates = matches(flat, r"(19|20)\d\d|\d{5,}([.,].*)?|.*e\+04").reshape(-1, len(head)).T  # as numbers
    key = dates.sum(axis=0).argmax()
    dated = dates[:, key]
    complete = dated & np.delete(numbers, key, axis=1).any(axis=1)
    if not dated.any():
        return None
    first = int(complete.argmax() if complete.any() else len(dated) - 1 - dated[::-1].argmax())
    # Rows just above are data too if they lack only their readings, or only a good date. The second kind
    # could be a header of meter numbers, unless there is a row above it to be the header.
    filled = (head != "").sum(axis=1).to_numpy()
    same_numbers = (numbers >= np.where(np.arange(head.shape[1]) == key, False, numbers[first])).all(axis=1)
    misdated = same_numbers & complete.any() & np.append(False, filled[:-1] >= filled[first])
    while first > 0 and (dated[first - 1] or misdated[first - 1]):
        first -= 1
    return first


def find_table(grid: pd.DataFrame, notes: list[str], *, comma_separated: bool = False) -> Table:
    """The rows of data among the text cells of `grid`, under their names."""
    grid = grid[(grid != "").any(axis=1)]
    if grid.empty:
        raise ValueError("the file is empty; download or export it again")
    first = first_data_row(grid.head(HEAD_ROWS))
    if first is None:
        raise ValueError(
            f"no row has a date beside a number (the first begins {quoted(grid.iloc[0, 0])}); give a table "
            "with a row for each reading, separated by commas, semicolons or tabs"
        )
    above, body = [list(row) for row in grid.iloc[:first].itertuples(index=False)], grid.iloc[first:]
    names = _names(above, list(body.iloc[0]))
    if len(above) > 1:
        notes.append(f"Skipped {counted(len(above) - 1, 'row')} of titles or units above the data.")
    _check_no_spill(body, names)
    used = [bool(name) or (body[n] != "").any() for n, name in zip(body, names, strict=True)]
    cells = body.set_axis(unique_names(names), axis=1).loc[:, used]
    return Table(cells, comma_separated, _offset_in_titles(above, names))


def unique_names(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for number, written in enumerate(names, start=1):
        name = base = " ".join(written.split()) or f"column {number}"
        while seen[name]:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] += 1
        unique.append(name)
    return unique


def _names(above: list[list[str]], data: list[str]) -> list[str]:
    """Column names from the rows `above` the first row of `data`; "" where a column has none."""
    if len(above) > 1 and _are_units(above[-1], data) and _filled(above[-2]) >= max(2, _filled(above[-1])):
        above = above[:-1]
    while len(above) > 1 and _filled(above[-1]) < 2:  # a remark between the header and the data
        above = above[:-1]
    if not above or _filled(above[-1]) < 2 <= _filled(data) - 1:
        return [""] * len(data)
    # A cell merged over two rows of a header has its text in the upper one.
    upper = above[-2] if len(above) > 1 and _filled(above[-2]) > 1 else [""] * len(data)
    return [name or (over if cell else "") for name, over, cell in zip(above[-1], upper, data, strict=True)]


def _offset_in_titles(above: list[list[str]], names: list[str]) -> int | None:
    """The offset that a title or a unit gives to the times, as "All times in UTC" or "Zone;GMT+1" does."""
    for row in above:
        if re.search(
            r"(?<![-+\d])\d\d?:\d\d", " ".join(row)
        ):  # the time of the export, on a clock of its own
            continue
        for cell in row:
            if cell not in names and _ABOUT_TIMES.match(cell) and (offset := stated_offset(cell)) is not None:
                return offset
    return None


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _are_units(row: list[str], data: list[str]) -> bool:
    over_numbers = [unit for unit, cell in zip(row, data, strict=True) if re.fullmatch(NUMBER_SHAPE, cell)]
    return 2 * sum(bool(_UNIT.fullmatch(unit)) for unit in over_numbers) > len(over_numbers)


def _check_no_spill(body: pd.DataFrame, names: list[str]) -> None:
    """Refuse a number beyond the header's end: a comma has cut a reading in two, and shifted the rest."""
    if not any(names):
        return
    named = max(position for position, name in enumerate(names) if name) + 1
    for _, column in body.iloc[:, named:].items():
        spilt = column[matches(column, NUMBER_SHAPE)]
        if len(spilt):
            raise ValueError(
                f"{place(spilt.index)} has {quoted(spilt.iloc[0])} beyond the {named} named columns; "
                "name that column, or put numbers that hold a comma in quotes"
            )
