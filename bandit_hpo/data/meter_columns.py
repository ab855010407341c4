"""Tell which columns of a table are meters, which one names them, and what unit they are in."""

import numpy as np
import pandas as pd

from bandit_hpo.data import names
from bandit_hpo.data.cells import as_text, matches, sample
from bandit_hpo.data.messages import listed
from bandit_hpo.data.readings import StampedTable
from bandit_hpo.data.roles import meter_column

UNITS = {unit.lower(): unit for unit in ("W", "kW", "MW", "GW", "Wh", "kWh", "MWh", "GWh")}

_TOTAL = names.vocabulary("total totals sum summe gesamt somme totale totaal aggregate average mean")
_READING = names.LOAD | names.POWER | names.POWER_UNITS | names.WHOLE | names.vocabulary("reading hh per")
_CALENDAR = names.YEAR | names.MONTH | names.DAY | names.HOUR | names.MINUTE | names.PERIOD | {"week"}
_NOT_METER = names.TEMPERATURE | names.vocabulary("""
    price tariff cost limit humidity holiday weekday weekend dst flag status quality
    comment comments note notes remark remarks index count
""")
_QUALIFIER = names.vocabulary("air outdoor outside c f deg eur gbp usd p of is settlement number all grand")
_IDENTIFIER = names.vocabulary("name number no nr num serial code point metering")
_NO_READING = r"[-?.]*|n/?a|nan|null|none|nd|missing|#.*"
_VARIED = 10  # a column with this many values does not equal the others' sum by chance


def naming_column(table: StampedTable) -> str | None:
    """The column that says whose reading each row of a long table is; None for a wide table."""
    wall, columns = table.stamps.rows["wall"], list(table.cells.columns)
    named = [name for name in columns if _says_only(name, names.METER, _IDENTIFIER)]
    # Where few rows share a stamp, a column of numbers such as "meter 7" holds readings.
    crowded = 3 * wall.duplicated().sum() > len(wall)
    candidates = [name for name in columns if crowded or name in named or name not in table.numeric]
    if found := meter_column(table.cells[candidates], wall):
        return found
    # With one meter's name down a column, the readings need no name of their own.
    readings = wide_meters(table)
    if readings and sum(not is_anonymous(name) for name in readings) <= 1:
        return next((name for name in named if _is_constant_name(table.cells[name])), None)
    return None


def wide_meters(table: StampedTable) -> list[str]:
    """The columns that are meters, including those that never reported."""
    numeric = set(table.numeric)
    return [
        str(name)
        for name, column in table.cells.items()
        if not _says_only(str(name), _NOT_METER, _QUALIFIER | _READING)
        and not _is_constant_name(column)
        and (not _is_count(column) if name in numeric else matches(as_text(column), _NO_READING).all())
    ]


def totals(readings: pd.DataFrame) -> list[str]:
    """The columns that add up the others. Taken for meters, they would double the load."""
    found = [name for name in readings.columns if _says_only(name, _TOTAL, _QUALIFIER | _READING)]
    rest = readings.drop(columns=found)
    if rest.shape[1] > 2:
        name = rest.sum().abs().idxmax()
        whole, parts = rest[name], rest.drop(columns=name)
        adds_up = np.allclose(whole.fillna(0), parts.sum(axis=1), rtol=1e-3, atol=0)
        is_telling = whole.nunique() >= _VARIED and parts.any().sum() > 1
        if adds_up and (is_telling or names.words(str(name)) & _TOTAL):
            found.append(str(name))
    return found if len(found) < readings.shape[1] else []


def is_anonymous(name: str) -> bool:
    """Whether a column's name says what it measures, as "Energy (kWh)" does, but not for whom."""
    return _says_only(name, _READING, _CALENDAR | _QUALIFIER)


def stated_unit(columns: list[str]) -> str | None:
    """The unit that every one of the `columns` is named with. Different units are an error."""
    stated = [names.words(name) & UNITS.keys() for name in columns]
    if not all(len(units) == 1 for units in stated):
        return None
    examples = {units.pop(): name for units, name in zip(stated, columns, strict=True)}
    if len(examples) > 1:
        raise ValueError(
            f"the readings are in different units, {listed(examples.values())}; convert them to one"
        )
    return UNITS[next(iter(examples))]


def _says_only(name: str, subject: frozenset[str], padding: frozenset[str]) -> bool:
    """Whether a name is of `subject` and no more: "Day" is, but "Day nursery" is not."""
    said = names.words(name)
    return bool(said & subject) and said <= subject | padding


def _is_constant_name(column: pd.Series) -> bool:
    return _says_only(str(column.name), names.METER, _IDENTIFIER) and as_text(column).nunique() == 1


def _is_count(column: pd.Series) -> bool:
    """Whether this numbers the hours or days, or the rows as the nameless index of pandas and R does."""
    if _says_only(str(column.name), _CALENDAR, _QUALIFIER):
        return bool(matches(sample(column), r"\d{1,4}").all())
    nameless = column.name in ("column 1", "Unnamed: 0")
    return nameless and bool((pd.to_numeric(column, errors="coerce").diff().iloc[1:] == 1).all())
