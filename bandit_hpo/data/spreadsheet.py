"""Write tables in which users' text stays text when a spreadsheet opens them."""

import io
import re
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

# Where the list separator is not a comma, a spreadsheet also starts a cell after a semicolon or a tab.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@\uff1d\uff0b\uff0d\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def csv_text(frame: pd.DataFrame, *, float_format: str | None = None) -> str:
    """`frame` as CSV, with an apostrophe before any name or cell that a spreadsheet would run as a formula.

    An index is written only if it has a name. Times are in ISO 8601, with their offset.
    """
    table = _with_index(frame)
    columns = [column if is_numeric_dtype(column) else _all_inert(column) for _, column in table.items()]
    header = [str(_inert(name)) for name in table.columns]
    # With this line ending, the writer quotes a cell that holds either character.
    return pd.concat(columns, axis=1).to_csv(
        index=False, header=header, float_format=float_format, lineterminator="\r\n"
    )


def workbook_bytes(frame: pd.DataFrame, *, sheet: str) -> bytes:
    """`frame` as an xlsx file. Unlike CSV it has types, so a name such as 007 or 1E5 stays as it is."""
    # Slow to import, and most output is CSV.
    from openpyxl import Workbook  # type: ignore[import-untyped]
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell  # type: ignore[import-untyped]

    book, table, content = Workbook(write_only=True), _with_index(frame), io.BytesIO()
    page = book.create_sheet(sheet)

    def typed(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.data_type = "s"
        return cell

    for row in (tuple(table.columns), *table.itertuples(index=False)):
        page.append([typed(value) for value in row])
    book.save(content)
    return content.getvalue()


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def _all_inert(column: pd.Series) -> pd.Series:
    # A long table repeats each time and name many times over.
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return pd.Series(pd.Series(distinct).map(_inert).to_numpy()[codes], column.index)


def _inert(cell: object) -> object:
    if isinstance(cell, pd.Timestamp):
        return cell.isoformat()
    if isinstance(cell, str) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return _FORMULA_START.sub("'", cell)
    return cell
