"""Kinds of file, the clutter around a table, and the limits of size."""

import datetime as dt
import gzip
import io
import re
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import read_load, tables

TZ = "Europe/Paris"


@pytest.fixture
def load(simulated):
    return simulated("2024-01-13", 2)


@pytest.fixture
def lines(load):
    return ["time,load,Température", *(f"{t:%Y-%m-%d %H:%M},{value},-1.5" for t, value in load.items())]


def german(lines):
    return [line.replace(",", ";").replace(".", ",") for line in lines]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


LAYOUTS = {
    "tabs": lambda lines: [line.replace(",", "\t") for line in lines],
    "bars": lambda lines: [line.replace(",", "|") for line in lines],
    "decimal commas": german,
    "decimal commas under titles with commas": lambda lines: ["Load, MW", "North, South", *german(lines)],
    "quotes": lambda lines: ['"' + line.replace(",", '", "') + '"' for line in lines],
    "spaces": lambda lines: [" " + line.replace(",", " , ") + " " for line in lines],
    "capitals": lambda lines: [line.upper() for line in lines],
    "carriage returns": lambda lines: "\r".join(lines),
    "trailing separators": lambda lines: [lines[0], *(line + "," for line in lines[1:])],
    "titles": lambda lines: ["sep=,", "Load report,,", "Meter,123", "From,2024-01-13", "", *lines],
    "units": lambda lines: [lines[0], "local,MW,°C", *lines[1:]],
    "groups": lambda lines: ["When,Readings,Readings", *lines],
    "merged header": lambda lines: ["time,Readings,", ",load,Température", *lines[1:]],
    "empty rows": lambda lines: ["", lines[0], "", *lines[1:9], ",,", "  ", *lines[9:], ",,"],
    "footer": lambda lines: [*lines, "Total,99999,", "Exported 2024-02-01, 10:00, by a, b, c"],
    "subtotal": lambda lines: [*lines[:25], "Subtotal,99999,", *lines[25:]],
    "repeated header": lambda lines: [*lines[:25], lines[0], *lines[25:]],
    "reversed columns": lambda lines: [",".join(line.split(",")[::-1]) for line in lines],
    "row numbers": lambda lines: [f"{n - 1 if n else ''},{line}" for n, line in enumerate(lines)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(write, assert_reads, lines, load, layout):
    series = assert_reads(write(LAYOUTS[layout](lines)), load, tz=TZ)
    assert series.load_name.lower() == "load"
    assert (series.frame["temperature"] == -1.5).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, assert_reads, lines, load, encoding):
    assert "temperature" in assert_reads(write(lines, encoding=encoding), load, tz=TZ).frame


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(inner=content)])
def test_archives(write, assert_reads, lines, load, pack):
    assert_reads(write(pack("\n".join(lines).encode())), load, tz=TZ)


def test_an_accent_far_into_a_large_windows_file(write, assert_reads, lines, load):
    padded = [lines[0].replace("é", "e"), *(line + " " * 250_000 for line in lines[1:]), "Données"]
    assert_reads(write(padded, encoding="cp1252"), load, tz=TZ)


def test_no_header(write, assert_reads, lines, load):
    assert_reads(write([line.rpartition(",")[0] for line in lines[1:]]), load, tz=TZ)


def test_a_unit_row_can_say_utc(write):
    path = write(["time,load", "UTC,MW", "2024-01-13 05:00,1", "2024-01-13 06:00,2"])
    assert read_load(path, tz=TZ).frame.index[0].hour == 5


def test_a_cell_cut_short_is_not_a_reading(write, assert_reads, lines, load):
    assert_reads(write("\n".join(lines)[: -len("5.25,-1.5")]), load[:-1], tz=TZ)


def test_workbook_with_typed_cells_and_a_cover_sheet(write, assert_reads, load):
    load = load / 1000 // 0.001 / 1000  # as text, 1.234 could be a thousand and more
    rows = [[t.date(), t.time(), value] for t, value in load.items()]
    rows[5][2] = "#N/A"
    path = write(
        workbook(About=[["Notes"]], Data=[["Report"], [], ["Date", "Time", "Load"], *rows]), "a.xlsx"
    )
    assert_reads(path, load.drop(load.index[5]), tz=TZ)


def test_workbook_with_24_00_and_inexact_times(write, assert_reads, load):
    early = dt.timedelta(milliseconds=3)
    rows = [[t.date(), dt.timedelta(hours=t.hour + 1) - early, value] for t, value in load.items()]
    assert_reads(write(workbook(Data=[["Date", "Time", "Load"], *rows])), load, tz=TZ)


def test_two_sheets_need_a_choice(write, assert_reads, refusal, load):
    north, south = (
        [["time", "load"], *((t.tz_localize(None), k * v) for t, v in load.items())] for k in (1, 2)
    )
    path = write(workbook(North=north, South=south))
    assert "sheet='North'" in refusal(path, tz=TZ)
    assert "'North', 'South'" in refusal(path, tz=TZ, sheet="West")
    assert_reads(path, 2 * load, tz=TZ, sheet="South")


def test_parquet(write, assert_reads, load):
    frame = pd.DataFrame({"demand": load.map(Decimal), "tags": [["a", "b"]] * len(load)})
    assert_reads(write(frame.to_parquet()), load)


@pytest.mark.parametrize(
    "shape",
    [
        lambda load: load,
        lambda load: load.tz_localize(None).to_frame("load"),
        lambda load: load.tz_localize(None).to_period().to_frame("load"),
        lambda load: pd.DataFrame({"ds": load.index, "y": load.array}, index=[7] * len(load)),
        lambda load: pd.DataFrame({"when": load.index.astype(str), "load": load.astype(str).array}),
        lambda load: pd.DataFrame({"date": load.index.date, "hour": load.index.hour, "load": load.array}),
        lambda load: pd.DataFrame(
            {"date": load.index.normalize(), "time": load.index.time, "MW": load.array}
        ),
    ],
)
def test_frames_are_read_and_left_unchanged(assert_reads, load, shape):
    frame = shape(load)
    before = frame.copy()
    assert_reads(frame, load, tz=TZ)
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("time,load\n", "no row has a date"),
        ("<html><body>Not found</body></html>", "'<html>"),
        ("time,load\n2024-01-13 05:00,1\n", "fewer than two"),
        ("time,load\n2024-01-13 00:00,1,5\n2024-01-13 01:00,2,5\n", "line 2 has '5' beyond"),
        ('time,load\n2024-01-13 00:00,"1\n2024-01-13 01:00,2\n', "quotation mark"),
        ("date,load\n2024-01-13,1\n2024-01-14,2\n", "no time of day"),
        (bytes(range(256)) * 9, "not text"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "save it as .xlsx"),
        (b"PK\x03\x04 cut", "damaged"),
        (b"PAR1 cut short", "Parquet"),
        (gzip.compress(b"time,load\n" * 99)[:-9], "damaged"),
        (zipped(a="1", b="2"), "'a', 'b'"),
        (zipped(**{"[Content_Types].xml": "<Types/>"}), "cannot read this as a workbook"),
        (workbook(Empty=[]), "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_faulty_files_are_named_with_the_cause(write, refusal, content, cause):
    assert cause in refusal(write(content), tz=TZ)


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        read_load(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        lambda content: zipped(inner=content),
        lambda content: zipped(**{"[Content_Types].xml": content}),
    ],
)
def test_the_limit_is_on_unpacked_size(write, refusal, monkeypatch, pack):
    monkeypatch.setattr(tables, "MAX_BYTES", 2**20)
    monkeypatch.setattr(tables, "MAX_WORKBOOK_BYTES", 2**20)
    assert "over the limit of 1 MiB" in refusal(write(pack(b"0" * 2**21)))


def test_a_small_file_cannot_ask_for_a_huge_table(write, refusal):
    assert "over the limit" in refusal(write("a," * 5_000 + "\n" * 20_000))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(start=st.integers(0, 300), length=st.integers(0, 40), typed=st.text('019:-/.,;"e \n', max_size=6))
def test_a_damaged_file_is_read_or_refused_in_one_line(write, simulated, start, length, typed):
    load = simulated("2024-01-13", 1)
    text = load.rename("load").to_csv()
    path = write(text[:start] + typed + text[start + length :])
    try:
        outcome = read_load(path).frame["load"].tail(10)
    except ValueError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert re.fullmatch(f"{re.escape(str(path))}: .+; .+", outcome)
    else:
        assert outcome.to_dict() == load.tail(10).to_dict()
