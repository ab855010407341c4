"""Read numbers with either decimal mark, and tell a missing reading from a mistyped one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype

from bandit_hpo.data.cells import TEXT, matches, mostly, sample
from bandit_hpo.data.conventions import DecimalMark
from bandit_hpo.data.messages import first_cell, listed, quoted

_SPACERS = " \u00a0\u202f\u2009'\u2019"
#: Too short to be a date.
PLAIN_NUMBER = r"-?[0-9]{1,7}(?:[.,][0-9]+)?"
NUMBER_SHAPE = rf"[-+−(]?[.,]?\d[\d.,{_SPACERS}]*(?:[eE][-+]?\d+)?[-)]?(?: ?[A-Za-z°%]{{1,3}})?"

# Publishers mark a missing reading in endless ways (N/A, -, ?, Null, ND), but none holds a digit,
# except for spreadsheet errors such as #DIV/0!.
_MISSING = "#.*|[^0-9\uff10-\uff19]*"
_TRUTHS = {"true": 1.0, "false": 0.0}


def _notation(mark: str, grouping: str) -> str:
    between = f"[{grouping}{_SPACERS}]"
    grouped = f"[1-9][0-9]{{0,2}}(?:{between}[0-9]{{2,3}})*{between}[0-9]{{3}}"  # India groups by two
    return f"[-+]?(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"


_GROUPING: dict[DecimalMark, str] = {".": ",", ",": "."}
_EXPONENT = "[-+]?[0-9]+(?:[.,][0-9]*)?e[-+]?[0-9]+"  # never grouped, so either mark is the decimal one


@dataclass(frozen=True)
class _Spellings:
    """The distinct cells of a column, so that each is examined once however often it occurs."""

    codes: np.ndarray
    text: pd.Series
    missing: np.ndarray
    exponent: np.ndarray
    valid: dict[DecimalMark, np.ndarray]

    @classmethod
    def of(cls, column: pd.Series) -> "_Spellings":
        codes, distinct = pd.factorize(column)
        text = pd.Series(distinct, dtype=TEXT).str.replace("[−\u2013]", "-", regex=True)
        accounting = matches(text, r"\(\d.*\)|\d.*-")
        if accounting.any():
            text = text.mask(accounting, "-" + text.str.strip("()-"))
        valid = {mark: matches(text, _notation(mark, grouping)) for mark, grouping in _GROUPING.items()}
        return cls(codes, text, matches(text, _MISSING), matches(text, _EXPONENT), valid)

    def evident_mark(self) -> DecimalMark | None:
        point, comma = self.valid["."], self.valid[","]
        lead = int((point & ~comma)[self.codes].sum()) - int((comma & ~point)[self.codes].sum())
        return None if not (point ^ comma).any() else "." if lead >= 0 else ","

    def values(self, mark: DecimalMark) -> np.ndarray:
        ungrouped = self.text.str.replace(f"[{_GROUPING[mark]}{_SPACERS}]", "", regex=True)
        digits = ungrouped.where(self.valid[mark], self.text.where(self.exponent))
        numbers = digits.str.replace(",", ".").str.lstrip("+").astype("float64[pyarrow]")
        return np.take(numbers.to_numpy(dtype=float, na_value=np.nan), self.codes)


def as_counts(cells: pd.Series) -> np.ndarray:
    """Text that numbers hours, days or seconds, which nobody groups into thousands; NaN for other text."""
    digits = cells.str.replace(",", ".")
    counts = digits.where(matches(digits, r"[0-9]+(\.[0-9]*)?(e[-+]?[0-9][0-9]?)?")).astype(
        "float64[pyarrow]"
    )
    return counts.to_numpy(dtype=float, na_value=np.nan)


def holds_numbers(column: pd.Series) -> bool:
    if is_numeric_dtype(column):
        return bool(column.notna().any())
    cells = sample(column)
    if len(cells) and any(matches(cells, shape).all() for shape in (PLAIN_NUMBER, "|".join(_TRUTHS))):
        return True
    written = cells[~matches(cells, _MISSING)]
    if written.empty and column.dtype == TEXT:  # the sample can miss the few readings of a sparse column
        written = sample(column[~matches(column, _MISSING)])
    return mostly(matches(written, NUMBER_SHAPE))


def read_numbers(
    cells: pd.DataFrame,
    *,
    essential: list[str],
    decimal: DecimalMark | None,
    comma_separated: bool,
    notes: list[str],
) -> pd.DataFrame:
    """Every column of `cells` as floats. A mistyped cell is an error in an `essential` column, else a gap.

    A column's decimal mark is `decimal`, else the one that its own cells show, else the one that the
    other columns agree on.
    """
    written = [name for name in cells.columns if cells[name].dtype == TEXT]
    plain = {n: floats for n in written if decimal != "," and (floats := _plain(cells[n])) is not None}
    spellings = {name: _Spellings.of(cells[name]) for name in written if name not in plain}
    evident = {name: column.evident_mark() for name, column in spellings.items()}
    shown: set[DecimalMark] = {mark for mark in evident.values() if mark} | ({"."} if plain else set())
    agreed = shown.pop() if len(shown) == 1 else None
    numbers = {}
    for name in cells.columns:
        if name not in spellings:
            numbers[name] = (
                plain[name] if name in plain else cells[name].to_numpy(dtype=float, na_value=np.nan)
            )
            continue
        column = spellings[name]
        if matches(column.text, "|".join(_TRUTHS)).any() and column.missing.all():
            numbers[name] = cells[name].str.lower().map(_TRUTHS).to_numpy(dtype=float, na_value=np.nan)
            continue
        mark = decimal or evident[name] or agreed or _unshown_mark(cells[name], column, comma_separated)
        numbers[name] = column.values(mark)
        mistyped = cells[name][np.isnan(numbers[name]) & ~column.missing[column.codes]]
        if len(mistyped) and name in essential:
            raise ValueError(
                f"{first_cell(mistyped)}, is not a number with {mark!r} as its decimal mark; "
                "correct or empty that cell"
            )
        if len(mistyped):
            notes.append(f"Left gaps for cells that are not numbers, from {first_cell(mistyped)}.")
        markers = column.text[column.missing & (column.text != "")]
        if len(markers) and name in essential:
            notes.append(f"Read {listed(markers)} in {quoted(name)} as missing.")
    return pd.DataFrame(numbers, index=cells.index).replace([np.inf, -np.inf], np.nan)


def _plain(column: pd.Series) -> np.ndarray | None:
    """A shortcut for the usual column, of bare numbers with an evident decimal point; else None."""
    if not matches(sample(column), r"-?\d+\.(\d\d?|\d{4,})|-?0\.\d+").any():
        return None
    text, numbers = pa.array(column), np.full(len(column), np.nan)
    # Not by `if_else`, which garbles sliced text in older releases of Arrow.
    is_filled = pc.not_equal(text, "")
    try:
        numbers[np.array(is_filled)] = text.filter(is_filled).cast(pa.float64())
    except ValueError:
        return None
    return numbers


def _unshown_mark(cells: pd.Series, column: _Spellings, comma_separated: bool) -> DecimalMark:
    """The mark of a column that either would fit, if that changes nothing or the separator rules one out."""
    doubtful = column.valid["."] & matches(column.text, ".*,.*" if comma_separated else ".*[.,].*")
    if doubtful.any():
        raise ValueError(
            f"{first_cell(cells[doubtful[column.codes]])}, could hold a decimal or a thousands mark; "
            "pass decimal='.' or decimal=','"
        )
    return "."
