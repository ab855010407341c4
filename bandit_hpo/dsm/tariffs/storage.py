"""A programme's state as one JSON document: its rules, its journal and its roster. Models are refitted."""

import json
from typing import Any

import numpy as np
import pandas as pd

from bandit_hpo.arrays import as_numbers
from bandit_hpo.data.zones import zone_name
from bandit_hpo.dsm.tariffs.journal import Journal
from bandit_hpo.dsm.tariffs.roster import Roster
from bandit_hpo.dsm.tariffs.settings import Settings
from bandit_hpo.dsm.tariffs.state import State
from bandit_hpo.files import JsonFormat, StrPath

FORMAT = JsonFormat("bandit-hpo/tariffs", 1)


def dumps(state: State) -> str:
    fields = {
        "tz": state.tz,
        "step_minutes": state.journal.step.seconds // 60,
        "groups": dict(zip(state.journal.groups, state.weights.tolist(), strict=True)),
        "settings": vars(state.settings) | {"mixes": state.settings.mixes.tolist()},
        "roster": state.roster and _roster_fields(state.roster),
        "precedents": state.precedents,
        "read": _table_fields(state.journal.read),
        "sent": _table_fields(state.journal.sent),
    }
    # On one line, as indenting a million numbers would take most of a command's time.
    return json.dumps(FORMAT.document(fields), allow_nan=False, separators=(",", ":")) + "\n"


def loads(text: bytes, *, source: StrPath) -> State:
    fields = FORMAT.loads(text, source=source)
    try:
        blank = Journal.empty(list(fields["groups"]), pd.Timedelta(minutes=fields["step_minutes"]))
        read, sent = _table(fields["read"], blank.read), _table(fields["sent"], blank.sent)
        journal = Journal(blank.groups, blank.step, read, sent)
        journal.check_slots(pd.DatetimeIndex(read.index.union(sent.index)))
        return State(
            zone_name(fields["tz"], option="tz"),
            as_numbers("groups", list(fields["groups"].values()), (None,)),
            Settings(**fields["settings"]),
            journal,
            fields["roster"] and _roster(fields["roster"]),
            tuple(fields.get("precedents", ())),
        )
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"{source} is damaged ({error!r:.100}); restore it from a copy") from error


def _table_fields(table: pd.DataFrame) -> dict[str, Any]:
    columns = {str(name): np.where(column.isna(), None, column).tolist() for name, column in table.items()}  # type: ignore[call-overload]
    return {"unix_time": pd.DatetimeIndex(table.index).as_unit("s").astype("int64").tolist(), **columns}


def _table(fields: dict[str, Any], blank: pd.DataFrame) -> pd.DataFrame:
    times = pd.to_datetime(np.array(fields["unix_time"], dtype=np.int64), unit="s", utc=True).as_unit("us")
    values = np.array([fields[name] for name in blank.columns], dtype=float)
    return pd.DataFrame(values.T, times.rename("time"), blank.columns)


def _roster_fields(roster: Roster) -> dict[str, Any]:
    return {
        "households": roster.groups.to_dict(),
        "served": roster.served.tolist(),
        "by_day": {day: counts.tolist() for day, counts in sorted(roster.by_day.items())},
    }


def _roster(fields: dict[str, Any]) -> Roster:
    groups = pd.Series(fields["households"], name="group").rename_axis("household")
    served, *days = (
        np.array(counts, dtype=int).reshape(len(groups), 2)
        for counts in (fields["served"], *fields["by_day"].values())
    )
    return Roster(groups, served, dict(zip(fields["by_day"], days, strict=True)))
