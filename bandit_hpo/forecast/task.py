"""What is forecast, when, and from which columns. A model stores it, to treat new data like the old."""

import datetime
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bandit_hpo.arrays import Array
from bandit_hpo.data.calendar import DAY
from bandit_hpo.data.precedents import Precedent
from bandit_hpo.forecast.faults import FaultLimits

MIDNIGHT = datetime.time()
MAX_HORIZON = 7
# A week of lags, and the day that gives the oldest of them its anchor.
HISTORY_DAYS = 8


@dataclass(frozen=True, kw_only=True)
class Task:
    """A forecast is issued each day at `issue_time`, for the `horizon` whole days that begin next.

    Attributes:
        known_ahead: The columns that are read to the end of the day that is forecast.
        past_only: The columns that, like load, are read only up to the issue time.
        holidays: The public holidays that have an input of their own.
        load_scale: The load at which the level turns from linear to logarithmic.
        faults: None takes every reading at face value.
        precedents: How the files of training were read.
    """

    tz: str
    step: pd.Timedelta
    country: str | None
    load_name: str
    issue_time: datetime.time = MIDNIGHT
    horizon: int = 1
    known_ahead: tuple[str, ...] = ()
    past_only: tuple[str, ...] = ()
    holidays: tuple[str, ...] = field(default=(), repr=False)
    load_scale: float = field(default=1.0, repr=False)
    faults: FaultLimits | None = field(default=None, repr=False)
    precedents: tuple[Precedent, ...] = field(default=(), repr=False, compare=False)

    @property
    def uses_temperature(self) -> bool:
        return "temperature" in self.known_ahead

    @property
    def columns(self) -> list[str]:
        return ["load", *self.known_ahead, *self.past_only]

    @property
    def notices(self) -> list[pd.Timedelta]:
        """How long before each day of the horizon the forecast is issued, on the wall clock."""
        first = -pd.Timedelta(self.issue_time.isoformat()) % DAY
        return [first + days * DAY for days in range(self.horizon)]

    @property
    def history_days(self) -> int:
        """How many days before its own the inputs of an interval can reach."""
        return HISTORY_DAYS + 2 * int(np.ceil(self.notices[-1] / DAY))

    @property
    def schedule(self) -> str:
        """When forecasts are issued, and for when, in words."""
        first = "that day" if self.issue_time == MIDNIGHT else "the next day"
        days = first if self.horizon == 1 else f"{self.horizon} days from {first} on"
        return f"issued at {self.issue_time:%H:%M} in {self.tz} for {days}"

    def level(self, load: Array) -> Array:
        return np.arcsinh(load / self.load_scale)


def typical_spread(load: Array) -> float:
    """The scale of the level: about one standard deviation, but blind to spikes and never zero."""
    low, high = np.quantile(load, [0.1, 0.9])
    return float((high - low) / 2.5 or np.abs(load).mean() or 1.0)
