"""Find the header among the titles, export details and units that surround it."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from bandit_hpo.data.cells import matches
from bandit_hpo.data.dates import DATE_SHAPE
from bandit_hpo.data.messages import counted, place, quoted
from bandit_hpo.data.names import says_utc
from bandit_hpo.data.numbers import NUMBER_SHAPE

HEAD_ROWS = 300

_UNIT = re.compile(
    r"[\[(].*[\])]|[kmg]?(wh?|varh?|va)|[°º] ?[cf]|deg.*|[cfkva%-]|.{1,4}/.{1,4}|hpa|mm|units?|",
    re.IGNORECASE,
)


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
    blank = (head == "").all(axis=1).to_numpy()
    while first > 0 and (dated[first - 1] or blank[first - 1]):  # rows whose readings are missing
        first -= 1
    return first + int(dated[first:].argmax())


def name_columns(grid: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The rows of data in `grid`, under their names."""
    grid = grid[(grid != "").any(axis=1)]
    if grid.empty:
        raise ValueError("the file is empty; download or export it again")
    first = first_data_row(grid.head(HEAD_ROWS))
    if first is None:
        raise ValueError(
            f"no row has a date beside a number (the first begins {quoted(grid.iloc[0, 0])}); give a table "
            "with a row for each reading, separated by commas, semicolons or tabs"
        )
    above, body = grid.iloc[:first], grid.iloc[first:]
    names = _names([list(row) for row in above.itertuples(index=False)], list(body.iloc[0]))
    if len(above) > 1:
        notes.append(f"Skipped {counted(len(above) - 1, 'row')} of titles or units above the data.")
    _check_no_spill(body, names)
    used = [bool(name) or (body[n] != "").any() for n, name in zip(body, names, strict=True)]
    return body.set_axis(unique_names(names), axis=1).loc[:, used]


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
    units = [""] * len(data)
    if len(above) > 1 and _are_units(above[-1], data) and _filled(above[-2]) >= max(2, _filled(above[-1])):
        *above, units = above
    while len(above) > 1 and _filled(above[-1]) < 2:  # a remark between the header and the data
        above = above[:-1]
    if not above or _filled(above[-1]) < 2 <= _filled(data) - 1:
        return [""] * len(data)
    # A cell merged over two rows of a header has its text in the upper one.
    upper = above[-2] if len(above) > 1 and _filled(above[-2]) > 1 else [""] * len(data)
    names = [name or (over if cell else "") for name, over, cell in zip(above[-1], upper, data, strict=True)]
    return [f"{name} {unit}" if says_utc(unit) else name for name, unit in zip(names, units, strict=True)]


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
