"""Decimal marks, thousands, and missing readings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_hpo.data import read_load


@pytest.fixture(scope="module")
def file_of(write):
    def save(cells, header="load", separator=";"):
        times = pd.date_range("2024-01-13", periods=len(cells), freq="h", tz="UTC")
        rows = zip(["time", *times], [header, *cells], strict=True)
        return write([f"{time}{separator}{cell}" for time, cell in rows])

    return save


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    values=st.lists(st.integers(-(10**10), 10**10), min_size=2, max_size=8),
    places=st.sampled_from([0, 1, 2, 3, 4]),
    marks=st.sampled_from([("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
)
def test_numbers_are_right_or_asked_about(file_of, values, places, marks):
    numbers = [value / 10**places for value in values]
    respell = str.maketrans({",": marks[0], ".": marks[1]})
    path = file_of([f"{number:,.{places}f}".translate(respell) for number in numbers])
    assert list(read_load(path, decimal=marks[1]).frame["load"]) == numbers
    try:
        outcome = list(read_load(path).frame["load"])
    except ValueError as error:
        outcome = str(error)
    assert outcome == numbers or (places in (0, 3) and "pass decimal=" in outcome)


def test_one_point_and_three_digits_is_ambiguous(file_of, refusal):
    assert "'1.234' in column 'load', line 3, could" in refusal(file_of(["900", "1.234"]))
    assert "decimal=" in refusal(file_of(["900", '"1,234"'], separator=","))


def test_the_rest_of_the_file_settles_the_mark(file_of):
    assert read_load(file_of(["1.234;2,5", "1.240;3"], "load;temp")).frame["load"].iloc[0] == 1234
    assert read_load(file_of(["1.234;2.5", "1.240;3"], "load;temp")).frame["load"].iloc[0] == 1.234
    assert read_load(file_of(["1.234", "1.240"], separator=",")).frame["load"].iloc[0] == 1.234


@pytest.mark.parametrize("cell", ["-12.5", "−12.5", "(12.5)", "12.5-", "-1.25E+01", "-1,25e1"])
def test_negative_numbers(file_of, cell):
    assert list(read_load(file_of(["+1.5", cell, "0"])).frame["load"]) == [1.5, -12.5, 0]


@pytest.mark.parametrize("marker", ["", "N/A", "n/e", "-", "Null", "?", "ND", "NaN", "inf", "#DIV/0!"])
def test_a_missing_reading_is_a_gap(file_of, marker):
    series = read_load(file_of(["1.5", marker, "2.5"]))
    np.testing.assert_array_equal(series.frame["load"], [1.5, np.nan, 2.5])
    assert "The load is missing in 1 interval, left as gaps." in series.notes


@pytest.mark.parametrize("cell", ["about 12", "1.2.3", "12,5", "12 kW", "1O", "\uff11\uff12"])
def test_a_mistyped_reading_is_refused(file_of, refusal, cell):
    assert f"{cell!r} in column 'load', line 3" in refusal(file_of(["1.5", cell, "2.5"]))


def test_covariates(file_of):
    rows = ["1;TRUE;7;sunny;3.5", "2;false;7 or 8;wet;-9999", "3;False;9;wet;4.5"]
    frame = read_load(file_of(rows, "load;holiday;wind;sky;temp")).frame
    assert list(frame) == ["load", "temperature", "holiday", "wind"]
    np.testing.assert_array_equal(frame, [[1, 3.5, 1, 7], [2, np.nan, 0, np.nan], [3, 4.5, 0, 9]])
