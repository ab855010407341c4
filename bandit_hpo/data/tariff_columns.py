"""Find the tariff in a table: one column of names, or a column of shares for each tariff."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bandit_hpo.data.cells import as_text, matches, mostly, sample
from bandit_hpo.data.messages import first_cell, listed, place, quoted
from bandit_hpo.data.names import choice_needed, find_column, plain, words

NAMES = ("low", "normal", "high")

_TARIFF = frozenset({"tariff", "tariffs", "tarif", "tarifa", "tariffa", "tarief", "price", "rate", "band"})
_SHARE = frozenset({"share", "fraction", "tariff", "on", "of", "p", "percent", "pct"})
_UNKNOWN = r"|-|\?|n/?a|nan|null|none|#.*"
_ROUNDING = 0.011  # three shares, each written to two places


def share_columns(
    cells: pd.DataFrame, tariff: str | None, tariff_names: Sequence[str] | None, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """`cells` with the tariffs as shares, each tariff's column, and the columns that they came from."""
    spellings = [_spelling(name) for name in tariff_names or NAMES]
    if len(spellings) != len(NAMES) or len(set(spellings)) != len(NAMES):
        raise ValueError(f"tariff_names={listed(spellings)} must be three names: Low, Normal and High")
    shares = {key: name for name in cells.columns for key in NAMES if words(name) - _SHARE == {key}}
    if tariff is None and shares.keys() - {"normal"}:
        return cells, shares, list(shares.values())

    column = (
        _named_column(cells, spellings)
        if tariff is None
        else find_column(cells.columns, tariff, option="tariff")
    )
    if column is None:
        notes.append("No column gives the tariff.")
        return cells, {}, []
    codes, distinct = pd.factorize(as_text(cells[column]))
    spelt = np.array([_spelling(name) for name in distinct])[codes]
    known = np.isin(spelt, spellings)
    if (strange := ~known & ~matches(as_text(cells[column]), _UNKNOWN)).any():
        raise ValueError(
            f"{first_cell(cells[column][strange])} is not one of the tariffs {listed(spellings)}; "
            "correct it, or say what the file calls them as tariff_names='LOW,NORMAL,HIGH'"
        )
    made = {f"{column}: {NAMES[k]}": np.where(known, spelt == spellings[k], np.nan) for k in (0, 2)}
    return cells.assign(**made), dict(zip(("low", "high"), made, strict=True)), [column]


def checked_shares(values: pd.DataFrame, origins: pd.Index) -> dict[str, np.ndarray]:
    """The shares on Low and High, from whichever of the three columns are there, as fractions or per cent."""
    shares = values.reindex(columns=NAMES).to_numpy(copy=True)
    stated = ~np.isnan(shares).all(axis=1)
    sums, whole = np.nansum(shares, axis=1), ~np.isnan(shares[:, 1])
    if mostly(sums[sums > 0] > 1 + _ROUNDING):
        shares, sums = shares / 100, sums / 100
    wrong = (shares < 0).any(axis=1) | (sums > 1 + _ROUNDING) | (whole & (sums < 1 - _ROUNDING))
    if wrong.any():
        raise ValueError(
            f"the shares of the tariffs at {place(origins[wrong])} sum to {sums[wrong][0]:g}; "
            "give shares from 0 to 1 that sum to 1"
        )
    return {NAMES[k]: np.where(stated, np.nan_to_num(shares[:, k]), np.nan) for k in (0, 2)}


def _spelling(name: object) -> str:
    """A tariff's name in one form, whether it is a word or a price."""
    text = plain(str(name)).strip()
    try:
        return f"{float(text.replace(',', '.')):g}"
    except ValueError:
        return text


def _named_column(cells: pd.DataFrame, spellings: list[str]) -> str | None:
    def holds_tariffs(name: str) -> bool:
        return mostly(sample(cells[name]).map(_spelling).isin(spellings))

    named = [name for name in cells.columns if words(name) & _TARIFF]
    holding = [name for name in cells.columns if holds_tariffs(name)]
    candidates = [name for name in named if name in holding] or holding or named
    if len(candidates) > 1:
        raise choice_needed(f"tariff, such as {quoted(spellings[1])}", candidates, option="tariff")
    return candidates[0] if candidates else None
