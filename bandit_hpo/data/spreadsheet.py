"""Write tables in which users' text stays text when a spreadsheet opens them."""

import csv
import io
import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

# Where the list separator is not a comma, a spreadsheet also starts a cell after a semicolon or a tab.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@\uff1d\uff0b\uff0d\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def csv_text(frame: pd.DataFrame, *, float_format: str | None = None) -> str:
    """`frame` as CSV, with an apostrophe before any name or cell that a spreadsheet would run as a formula.

    An index is written only if it has a name. Times are in ISO 8601, with their offset.
    """
    table, text = _with_index(frame), io.StringIO()
    # With its usual line ending, CR LF, the writer quotes a cell that holds either character.
    writer = csv.writer(text)
    writer.writerow(map(_inert, table.columns))
    writer.writerows(zip(*(_written(column, float_format) for _, column in table.items()), strict=True))
    return text.getvalue()


def workbook_bytes(frame: pd.DataFrame, *, sheet: str) -> bytes:
    """`frame` as an xlsx file. Unlike CSV it has types, so a name such as 007 or 1E5 stays as it is."""
    # Slow to import, and most output is CSV.
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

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


def _written(column: pd.Series, float_format: str | None) -> np.ndarray:
    # A long table repeats each time, name and reading many times over.
    codes, distinct = pd.factorize(column)
    if is_float_dtype(column) and float_format:
        cells = [float_format % (number + 0.0) for number in distinct.tolist()]
    else:
        cells = [_inert(cell) for cell in distinct.tolist()]
    return np.array([*cells, ""], dtype=object)[codes]


def _inert(cell: object) -> object:
    if isinstance(cell, pd.Timestamp):
        return cell.isoformat()
    if isinstance(cell, str) and not _NEGATIVE_NUMBER.fullmatch(cell):
        return _FORMULA_START.sub("'", cell)
    return cell
