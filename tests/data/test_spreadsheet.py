import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data.spreadsheet import csv_text


def cells(frame, **options):
    return list(csv.reader(io.StringIO(csv_text(frame), newline=""), **options))


@pytest.mark.parametrize("text", ["=1+1", "+44 20", "-1+2", "@SUM(A1)", " =1"])
def test_a_formula_is_text_in_cells_headers_and_the_index(text):
    frame = pd.DataFrame({text: [text]}, index=pd.Index([text], name="meter"))
    assert cells(frame) == [["meter", f"'{text}"], [f"'{text}", f"'{text}"]]


def test_all_else_is_written_as_it_is():
    time = pd.DatetimeIndex(["2024-07-01 12:00"], tz="Europe/Paris", name="time")
    frame = pd.DataFrame({"a-b": [-1.5], "name": ["007, flat 2"], "sum": ["-12.30"], "gap": [None]}, time)
    assert cells(frame) == [
        ["time", "a-b", "name", "sum", "gap"],
        ["2024-07-01T12:00:00+02:00", "-1.5", "007, flat 2", "-12.30", ""],
    ]


@settings(max_examples=100)
@given(st.text('=+@a;,"\t\r\n ', min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_no_separator_finds_a_formula(text, separator):
    rows = cells(pd.DataFrame({"n": [1], "name": [text]}), delimiter=separator)
    assert not any(cell.lstrip().startswith(("=", "+", "@")) for row in rows for cell in row)
