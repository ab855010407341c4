"""Read a limit or a price that changes with time."""

from typing import Any, Literal

import pandas as pd

from bandit_hpo.data import names
from bandit_hpo.data.conventions import Conventions
from bandit_hpo.data.grid import merge_repeats
from bandit_hpo.data.messages import listed, place, quoted
from bandit_hpo.data.meter_columns import stated_unit
from bandit_hpo.data.readings import about, open_stamped, take_readings
from bandit_hpo.data.tables import Source

_NAMES = {
    "limit": names.vocabulary("limit cap capacity threshold max maximum limite grenze"),
    "price": names.vocabulary("price rate penalty tariff prix preis precio"),
}


def read_schedule(path: Source, kind: Literal["limit", "price"], **conventions: Any) -> pd.Series:
    """The file's column of that `kind`, indexed by the UTC starts of the intervals that it lists.

    `attrs` hold the `unit` that the column's name states, and `notes`. `conventions` are the options `tz`,
    `clock`, `label`, `dayfirst` and `decimal` of `read_load`.
    """
    notes: list[str] = []
    with about(path, notes) as file_notes:
        rules = Conventions(**conventions)
        table = open_stamped(path, rules, file_notes)
        found = [name for name in table.numeric if names.words(name) & _NAMES[kind]] or [
            name for name in table.numeric if not names.words(name) & (_NAMES["limit"] | _NAMES["price"])
        ]
        if len(found) != 1:
            raise ValueError(
                f"cannot tell which column holds the {kind}, of {listed(table.cells.columns) or 'none'}; "
                f"give one column of numbers that is named {kind!r}"
            )
        file_notes.append(f"Read the {kind} from {quoted(found[0])}.")
        readings = take_readings(table, {kind: found[0]}, rules, file_notes)
        values = merge_repeats(readings.values, kind, lambda row: place(readings.origins[row:]), file_notes)
    schedule = values[kind].tz_localize("UTC").rename_axis("time")
    schedule.attrs = {"unit": stated_unit(found), "notes": tuple(notes)}
    return schedule
