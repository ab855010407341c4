"""Open a text file, workbook, Parquet file or data frame as a table of named columns."""

import gzip
import io
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable
from itertools import zip_longest
from json import JSONDecodeError
from pathlib import Path
from typing import IO, Any, TypeAlias
from xml.etree.ElementTree import ParseError

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from bandit_hpo.data.cells import TEXT, spell_all
from bandit_hpo.data.header import HEAD_ROWS, Table, find_table, first_data_row, unique_names
from bandit_hpo.data.messages import listed, quoted

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series
Finder: TypeAlias = Callable[..., Table]  # with the arguments of `find_table`

# Ten years of one-minute readings in nine columns are 330 MB and 47 million cells.
MAX_BYTES = 2**30
MAX_WORKBOOK_BYTES = 2**28
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 20_000_000
MAX_COLUMNS = 10_000

_LAST_SHEET_ROW = 2**20
_END_BYTES = 2**20  # how much of each end of a text file shows its layout
_SEPARATORS = "\t;|,"  # the comma is last, because it also turns up inside numbers and sentences


def source_name(source: Source) -> str:
    return "data frame" if isinstance(source, pd.DataFrame | pd.Series) else os.fspath(source)


def open_table(source: Source, *, sheet: str | None, notes: list[str], find: Finder = find_table) -> Table:
    """The table in `source`. A file's kind is told by its content, as publishers' extensions mislead.

    `find` picks the table out of a file's cells. By default it looks for dated rows.
    """
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source))
    path = Path(source).expanduser()
    _check_size(path.stat().st_size, MAX_BYTES)
    try:
        with path.open("rb") as file:
            return _from_bytes(_unpacked(_read(file)), sheet, notes, find)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, ParseError) as error:
        raise ValueError(f"the file is damaged ({error}); download or save it again") from error


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"the content is over the limit of {limit / 2**20:,.0f} MiB; split the file by year")


def _check_shape(rows: int, columns: int, limit: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS or rows * columns > limit:
        raise ValueError(
            f"{rows:,} rows of up to {columns:,} columns are over the limit of {MAX_COLUMNS:,} columns "
            f"or {limit:,} cells; remove the columns that you do not need"
        )


def _read(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(2**24)):
        _check_size(content.tell(), MAX_BYTES)
    return content.getvalue()


def _unpacked(content: bytes) -> bytes:
    """The file inside a gzip or zip archive. Anything else, a workbook included, is returned as it is."""
    if content.startswith(b"\x1f\x8b"):
        return _read(gzip.GzipFile(fileobj=io.BytesIO(content)))
    if not content.startswith(b"PK\x03\x04"):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "[Content_Types].xml" in archive.namelist():
        return content
    members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise ValueError(f"the archive holds {listed(m.filename for m in members)}; unpack it")
    _check_size(members[0].file_size, MAX_BYTES)
    try:
        return archive.read(members[0])
    except RuntimeError as error:  # encrypted, or compressed by a method that Python lacks
        raise ValueError(f"cannot open {quoted(members[0].filename)} in the archive; unpack it") from error


def _from_bytes(content: bytes, sheet: str | None, notes: list[str], find: Finder) -> Table:
    if content.startswith(b"PAR1"):
        return _from_parquet(content)
    if content.startswith(b"PK\x03\x04"):
        return _from_workbook(content, sheet, notes, find)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an Excel 97 or password-protected workbook; save it as .xlsx or CSV")
    return _from_text(content, notes, find)


def _from_frame(frame: pd.DataFrame) -> Table:
    _check_shape(*frame.shape)
    if any(frame.index.names) or not is_numeric_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    columns = [_typed_or_text(column) for _, column in frame.items()]
    names = unique_names([str(name) for name in frame.columns])
    return Table(pd.DataFrame(dict(zip(names, columns, strict=True)), index=frame.index))


def _typed_or_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(column).start_time, index=column.index)
    if is_numeric_dtype(column) or is_datetime64_any_dtype(column):
        return column
    if isinstance(column.dtype, pd.StringDtype):
        return column.astype(TEXT).fillna("").str.strip()
    return pd.Series(spell_all(column), index=column.index)


def _from_parquet(content: bytes) -> Table:
    try:
        file = pq.ParquetFile(io.BytesIO(content))
        layout = file.metadata
        _check_shape(layout.num_rows, layout.num_columns)
        _check_size(sum(layout.row_group(i).total_byte_size for i in range(layout.num_row_groups)), MAX_BYTES)
        frame = file.read().to_pandas()
    except (OSError, pa.ArrowException, UnicodeError, JSONDecodeError, KeyError) as error:
        raise ValueError(f"the Parquet file is damaged ({error}); download or save it again") from error
    return _from_frame(frame)


def _from_workbook(content: bytes, sheet: str | None, notes: list[str], find: Finder) -> Table:
    # Slow to import, and most files are text.
    import openpyxl

    _check_size(sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist()), MAX_WORKBOOK_BYTES)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles that it skips
        try:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            grid = _cells(_chosen_sheet(book.worksheets, sheet))
        except (LookupError, OSError, TypeError) as error:  # openpyxl's answers to parts it does not expect
            raise ValueError(f"cannot read this as a workbook ({error}); save it as .xlsx or CSV") from error
    return find(grid, notes)


def _chosen_sheet(sheets: list[Any], wanted: str | None) -> Any:
    """The sheet with the `wanted` title, or else the only one that holds a dated table."""
    if wanted is None:
        found = [sheet for sheet in sheets if first_data_row(_cells(sheet, HEAD_ROWS)) is not None]
    elif not (found := [sheet for sheet in sheets if sheet.title == wanted]):
        titles = listed(sheet.title for sheet in sheets)
        raise ValueError(f"sheet={wanted!r} is not in the workbook; choose from {titles}")
    if len(found) > 1:
        titles = listed(sheet.title for sheet in found)
        raise ValueError(f"sheets {titles} each hold a table; pass sheet={found[0].title!r} or another")
    return (found or sheets)[0]


def _cells(sheet: Any, last_row: int = _LAST_SHEET_ROW) -> pd.DataFrame:
    sheet.reset_dimensions()  # writers often state them wrongly
    rows, width = {}, 0
    for number, row in enumerate(sheet.iter_rows(max_row=last_row, values_only=True), start=1):
        # Cells that are only formatted can reach far beyond the table.
        if filled := [column for column, value in enumerate(row, start=1) if value is not None]:
            rows[number], width = row[: filled[-1]], max(width, filled[-1])
            _check_shape(len(rows), width, MAX_WORKBOOK_CELLS)
    columns = dict(enumerate(map(spell_all, zip_longest(*rows.values()))))
    return pd.DataFrame(columns, index=pd.Index(list(rows), name="row"))


def _from_text(content: bytes, notes: list[str], find: Finder) -> Table:
    # Only validity counts: a table of numbers has too little prose to rank encodings by how they read.
    decoded = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], steps=1, chunk_size=4, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise ValueError("this is not text, a workbook or Parquet; save it as CSV in UTF-8")
    text = str(decoded)
    head = text[:_END_BYTES].splitlines()[:HEAD_ROWS]
    tail = text[-_END_BYTES:].splitlines()[-HEAD_ROWS:]
    separator = _separator(head)
    width = 1 + max((line.count(separator) for line in head + tail), default=0)
    # Every line is padded to the widest, which must not turn a small file into a huge table.
    _check_shape(max(text.count("\n"), text.count("\r")), width, min(MAX_CELLS, 10**6 + 4 * len(text)))
    stops_in_number = re.match(r"[\d:.,/-]", text[-1:])
    content = text.encode()
    del text, decoded  # copies of a file that can be hundreds of megabytes
    try:
        grid = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            names=range(width),
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(
            f"a line has a stray {separator!r} or quotation mark ({cause}); correct it"
        ) from error
    for number in range(width):
        grid[number] = grid[number].fillna("").str.strip()
    grid.index = pd.RangeIndex(1, len(grid) + 1, name="line")

    fields = [line.count(separator) + 1 for line in tail[-4:]]
    if len(fields) > 2 and fields[-1] < min(fields[:-1]) and stops_in_number:
        grid.iloc[-1, fields[-1] - 1] = ""
        notes.append(f"Line {len(grid)} is cut short, so its last cell was left out.")
    return find(grid, notes, comma_separated=separator == ",")


def _separator(lines: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "_", line).strip(" ") for line in lines]
    uses = {mark: sum(mark in line.rstrip(mark) for line in unquoted) for mark in _SEPARATORS}
    return next(mark for mark in _SEPARATORS if uses[mark] >= 0.6 * max(uses.values()))
