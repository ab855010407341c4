"""Read the files of many meters, wide or long, into one table on a regular grid."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bandit_hpo.data.clock import interval_starts
from bandit_hpo.data.conventions import Conventions, DecimalMark, Label
from bandit_hpo.data.grid import on_grid
from bandit_hpo.data.long_tables import check_size, widened
from bandit_hpo.data.messages import blaming, counted, listed, minutes, place, quoted
from bandit_hpo.data.meter_columns import is_anonymous, naming_column, stated_unit, totals, wide_meters
from bandit_hpo.data.names import find_column
from bandit_hpo.data.numbers import read_numbers
from bandit_hpo.data.precedents import Precedent, distinct
from bandit_hpo.data.readings import StampedTable, about, as_sources, open_stamped, title
from bandit_hpo.data.roles import load_column
from bandit_hpo.data.stamps import Stamps
from bandit_hpo.data.tables import Source, source_name

_NOTES_ON_MARKERS = 3  # each of a thousand meters can have one
_STEADY_READINGS = 12  # so many readings, none of them a step from another, show a longer step


def read_meters(
    path: Source | Sequence[Source],
    *,
    tz: str | None = None,
    time: str | Sequence[str] | None = None,
    load: str | None = None,
    meter_column: str | None = None,
    ignore: str | Sequence[str] | None = None,
    label: Label | None = None,
    clock: str | None = None,
    dayfirst: bool | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    like: Sequence[Precedent] = (),
) -> pd.DataFrame:
    """Read a column for each meter, on the index that `read_load` gives, with NaN for missing readings.

    The result's `attrs` hold `unit` (such as "kWh", or None if the columns' names state none), `tz`, `notes`
    on what was read and left out, and `precedents`. Other options, and errors, are those of `read_load`.

    Args:
        path: A wide table (a column for each meter), a long one (a row for each meter and time), or a list
            of them. Files can divide the meters or the time between them.
        load: The column of readings in a long table.
        meter_column: The column of meter names in a long table.
        ignore: Meters, or columns that only look like meters, to leave out.
    """
    sources = as_sources(path, option="path")
    with blaming(title(sources)):
        conventions = Conventions(
            tz=tz,
            clock=clock,
            time=time,
            label=label,
            dayfirst=dayfirst,
            decimal=decimal,
            sheet=sheet,
            like=like,
        )
    notes: list[str] = []
    parts, measured, precedents = [], [], []
    for source in sources:
        with about(source, notes) as file_notes:
            table = open_stamped(source, "meters", conventions, file_notes)
            stamps, values, columns = _by_meter(table, load, meter_column, file_notes)
            if len(sources) > 1 and values.shape[1] == 1 and is_anonymous(values.columns[0]):
                values.columns = pd.Index([_own_name(source)])
            part, settled = _gridded(stamps, values, table.conventions, file_notes)
        parts.append(part)
        precedents.append(table.precedent({"meters": columns[0]}, settled))
        measured += columns
    with blaming(title(sources)):
        frame = parts[0] if len(parts) == 1 else _joined(sources, parts)
        ignored = [ignore] if isinstance(ignore, str) else ignore or []
        frame = frame.drop(columns=[find_column(frame.columns, name, option="ignore") for name in ignored])
        if summed := totals(frame):
            frame = frame.drop(columns=summed)
            notes.append(f"Left out {listed(summed)}, as a total of the meters.")
        if frame.empty:
            raise ValueError(f"ignore={ignored!r:.60} leaves no meter; keep at least one")
        _check_steps(frame)
        unit = stated_unit([name for name in measured if name not in {*summed, *ignored}] or measured)
    notes.append(
        f"Found {counted(frame.shape[1], 'meter')} over {len(frame):,} intervals of {minutes(_step(frame))}, "
        f"starting from {frame.index[0]:%Y-%m-%d %H:%M} to {frame.index[-1]:%Y-%m-%d %H:%M} UTC."
    )
    frame.attrs = {
        "unit": unit,
        "tz": conventions.tz,
        "notes": tuple(notes),
        "precedents": distinct(precedents),
    }
    return frame


def _by_meter(
    table: StampedTable, load: str | None, naming: str | None, notes: list[str]
) -> tuple[Stamps, pd.DataFrame, list[str]]:
    """Stamps, each meter's readings at them, and the file's columns that those came from."""
    columns = list(table.cells.columns)
    load = load and find_column(columns, load, option="load")
    if naming is not None:
        naming = find_column(columns, naming, option="meter_column")
    else:
        naming = naming_column(replace(table, cells=table.cells.drop(columns=[load] if load else [])))
    if naming is None:
        used = [load] if load else wide_meters(table)
    else:
        others = [name for name in columns if name != naming]
        used = [load or load_column(others, [name for name in table.numeric if name != naming])]
        notes.insert(0, f"Read the readings from {quoted(used[0])} and the meters from {quoted(naming)}.")
    markers: list[str] = []
    numbers = read_numbers(
        table.cells[used],
        essential=used,
        decimal=table.conventions.decimal,
        comma_separated=table.comma_separated,
        notes=markers,
    )
    if numbers.isna().all(axis=None):
        raise ValueError(
            f"there are no readings in {listed(used or columns) or 'any column'}; give a column of numbers "
            "for each meter, or name the column of readings as load='COLUMN'"
        )
    notes += markers[:_NOTES_ON_MARKERS]
    if unused := [name for name in columns if name not in numbers and name != naming]:
        notes.append(f"Left out the columns that are not meters: {listed(unused)}.")
    if naming is None:
        return table.stamps, numbers, used
    return *widened(table.stamps, table.cells[naming], numbers[used[0]].to_numpy()), used


def _own_name(source: Source) -> str:
    if isinstance(source, pd.DataFrame | pd.Series):
        raise ValueError("nothing names its meter; rename its column of readings after the meter")
    return Path(source_name(source).removesuffix(".gz")).stem


def _gridded(
    stamps: Stamps, values: pd.DataFrame, conventions: Conventions, notes: list[str]
) -> tuple[pd.DataFrame, Conventions]:
    values = pd.DataFrame(values.to_numpy(), values.index, values.columns)  # one block is quicker than many
    starts, settled = interval_starts(stamps, values.sum(axis=1, min_count=1).to_numpy(), conventions, notes)
    exists = ~np.isnat(starts)
    origins, timed = values.index[exists], values.set_axis(pd.DatetimeIndex(starts))[exists]
    return on_grid(timed, None, lambda position: place(origins[position:]), notes)[0], settled


def _step(frame: pd.DataFrame) -> pd.Timedelta:
    return pd.Timedelta(pd.DatetimeIndex(frame.index).freq or 0)  # type: ignore[arg-type]


def _joined(sources: list[Source], parts: list[pd.DataFrame]) -> pd.DataFrame:
    step, start = _step(parts[0]), min(part.index[0] for part in parts)
    length = (max(part.index[-1] for part in parts) - start) // step + 1
    meters = pd.Index([name for part in parts for name in part.columns]).unique()
    check_size(length, len(meters))
    values = np.full((length, len(meters)), np.nan)
    for source, part in zip(sources, parts, strict=True):
        if _step(part) != step or (part.index[0] - parts[0].index[0]) % step:
            raise ValueError(
                f"{source_name(source)} has steps of {minutes(_step(part))} from {part.index[0]:%H:%M}, but "
                f"the first file of {minutes(step)} from {parts[0].index[0]:%H:%M}; resample one of them"
            )
        cells = np.ix_((part.index - start) // step, meters.get_indexer(part.columns))
        old, new = values[cells], part.to_numpy()
        for row, column in np.argwhere(np.abs(old - new) > 0)[:1]:
            raise ValueError(
                f"{part.index[row]:%Y-%m-%d %H:%M} UTC has two values of {part.columns[column]}, "
                f"{old[row, column]:.10g} and {new[row, column]:.10g} ({source_name(source)}); remove one"
            )
        values[cells] = np.fmax(old, new)
    return pd.DataFrame(values, pd.date_range(start, periods=length, freq=step, name="time"), meters)


def _check_steps(frame: pd.DataFrame) -> None:
    """Refuse an hourly meter among half-hourly ones, whose energy would be put in half the intervals."""
    read = frame.notna().to_numpy()
    slower = (read.sum(axis=0) >= _STEADY_READINGS) & ~(read[1:] & read[:-1]).any(axis=0)
    for column in np.flatnonzero(slower).tolist():
        spacing = np.gcd.reduce(np.diff(np.flatnonzero(read[:, column])))
        if spacing > 1:
            name = frame.columns[column]
            raise ValueError(
                f"meter {quoted(name)} is read every {minutes(spacing * _step(frame))}, but others every "
                f"{minutes(_step(frame))}; resample them to one step, or pass ignore={name!r}"
            )
