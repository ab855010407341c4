"""What reading a load file gives."""

from dataclasses import dataclass, field

import pandas as pd

from bandit_hpo.data.precedents import Precedent


@dataclass(frozen=True, eq=False)
class LoadSeries:
    """Load and its covariates on a regular grid in UTC.

    Attributes:
        frame: One row for each interval, indexed by its start (`time`, in UTC). `load` is in the file's
            unit and NaN in gaps, `temperature` is there if the input has one, and the other numeric
            columns keep their own names. Every column is float.
        tz: The local time zone, or None if the stamps carry offsets and no zone was given.
        step: The length of an interval.
        load_name: The name of the load column in the file.
        notes: What was read, dropped and filled, one sentence each.
        precedents: How its files were read. Pass them as `like` to read later files alike.
    """

    frame: pd.DataFrame
    tz: str | None
    step: pd.Timedelta
    load_name: str
    notes: tuple[str, ...] = ()
    precedents: tuple[Precedent, ...] = field(default=(), repr=False)
