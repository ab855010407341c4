"""Write tables in which users' text stays text when a spreadsheet opens them."""

import re

import pandas as pd
from pandas.api.types import is_numeric_dtype

# Where the list separator is not a comma, a spreadsheet also starts a cell after a semicolon or a tab.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@\uff1d\uff0b\uff0d\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def csv_text(frame: pd.DataFrame, *, float_format: str | None = None) -> str:
    """`frame` as CSV, with an apostrophe before any name or cell that a spreadsheet would run as a formula.

    An index is written only if it has a name. Times are in ISO 8601, with their offset.
    """
    table = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    columns = [column if is_numeric_dtype(column) else column.map(_inert) for _, column in table.items()]
    header = [str(_inert(name)) for name in table.columns]
    # With this line ending, the writer quotes a cell that holds either character.
    return pd.concat(columns, axis=1).to_csv(
        index=False, header=header, float_format=float_format, lineterminator="\r\n"
    )


def _inert(cell: object) -> object:
    if isinstance(cell, pd.Timestamp):
        return cell.isoformat()
    if isinstance(cell, str) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return _FORMULA_START.sub("'", cell)
    return cell
