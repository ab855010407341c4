"""What a programme has sent and read. A cell holds the last value given, so order and repeats don't count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bandit_hpo.space import Array

_LONGEST_GAP = pd.Timedelta(days=3 * 366)
_OTHER_UNIT, _OTHER_STEP, _FEW = 10, 1.6, 8

# Bands widen or narrow by this much, in logarithms, for each day's worth of misses too many or too few.
_FEEDBACK, _FEEDBACK_HALF_LIFE, _LARGEST_STRETCH = 0.4, pd.Timedelta(days=60), 3


def by_group(field: str, groups: Sequence[str]) -> list[str]:
    return [f"{field}:{group}" for group in groups]


@dataclass(frozen=True, eq=False)
class Journal:
    """Two tables indexed by slot in UTC, with NaN for what is unknown.

    Attributes:
        read: `temperature`, and each group's `demand`, `low` and `high`, as they were observed.
        sent: The forecast `temperature`, each group's planned `low` and `high`, and the joint demand that
            was `expected` within a `margin`.
    """

    groups: list[str]
    step: pd.Timedelta
    read: pd.DataFrame
    sent: pd.DataFrame

    @classmethod
    def empty(cls, groups: list[str], step: pd.Timedelta) -> "Journal":
        shared = ["temperature", *by_group("low", groups), *by_group("high", groups)]
        never = pd.DatetimeIndex([], dtype="datetime64[us, UTC]", name="time")
        read, sent = ([*shared, *own] for own in (by_group("demand", groups), ["expected", "margin"]))
        return cls(groups, step, *(pd.DataFrame(index=never, columns=c, dtype=float) for c in (read, sent)))

    @property
    def demand(self) -> pd.DataFrame:
        """Each group's readings, in the slots that have any."""
        return self.read[by_group("demand", self.groups)].dropna(how="all")

    def with_readings(self, readings: pd.DataFrame) -> "Journal":
        readings = readings.dropna(how="all")
        if len(readings) and len(self.read):
            self.check_slots(pd.DatetimeIndex(readings.index))
            self._check_unit(readings)
        return replace(self, read=_merged(self.read, readings))

    def with_plan(self, plan: pd.DataFrame) -> "Journal":
        return replace(self, sent=_merged(self.sent, plan))

    def check_slots(self, times: pd.DatetimeIndex) -> None:
        first, last = self.read.index[[0, -1]]
        if len(stray := times[(times - first) % self.step != pd.Timedelta(0)]):
            raise ValueError(
                f"{stray[0]:%Y-%m-%d %H:%M} UTC is not the start of a slot of {self.step.seconds // 60} min; "
                "give values at the programme's step"
            )
        if len(stray := times[(times < first - _LONGEST_GAP) | (times > last + _LONGEST_GAP)]):
            raise ValueError(
                f"{stray[0]:%Y-%m-%d} is years from the log, which runs from {first:%Y-%m-%d} to "
                f"{last:%Y-%m-%d}; correct its year"
            )

    def on_grid(self, grid: pd.DatetimeIndex) -> tuple[Array, Array, Array]:
        """The temperature (n,), the demand (n, M) and the shares on Low and High (n, M, 2).

        What was observed stands before what was planned. Where there is neither, everyone had Normal.
        """
        read, sent = self.read.reindex(grid), self.sent.reindex(grid)

        def known(columns: list[str]) -> Array:
            return np.where(read[columns].isna(), sent[columns], read[columns])

        shares = np.stack([known(by_group(tariff, self.groups)) for tariff in ("low", "high")], axis=2)
        demand = read[by_group("demand", self.groups)].to_numpy(copy=True)
        return known(["temperature"])[:, 0], demand, np.nan_to_num(shares)

    def stretch(self, weights: Array, level: float, *, before: pd.Timestamp) -> float:
        """How much to widen a band, seeing how often the bands of earlier plans held their readings."""
        sent = self.sent[self.sent.index < before]
        read = self.read.reindex(sent.index)
        shares = [*by_group("low", self.groups), *by_group("high", self.groups)]
        misses = (read[by_group("demand", self.groups)] @ weights - sent["expected"]).abs() - sent["margin"]
        misses = misses[~((read[shares] - sent[shares]).abs() > 1e-6).any(axis=1)].dropna()
        fading = 0.5 ** np.asarray((misses.index.max() - misses.index) / _FEEDBACK_HALF_LIFE, dtype=float)
        excess = fading @ ((misses > 0) - (1 - level)) * (self.step / pd.Timedelta(days=1))
        return float(np.clip(np.exp(_FEEDBACK * excess), 1 / _LARGEST_STRETCH, _LARGEST_STRETCH))

    def _check_unit(self, readings: pd.DataFrame) -> None:
        for column in readings.columns.intersection(by_group("demand", self.groups)):
            new, old = readings[column].dropna().abs(), self.read[column].abs()
            if len(new) < _FEW or not new.median() or not old.median():
                continue
            # Hourly energy is twice the half-hourly; every other half-hour, on its own, is not.
            sparse = np.diff(new.index).min() > self.step
            most = _OTHER_STEP * old.quantile(0.75) if sparse else _OTHER_UNIT * old.quantile(0.9)
            if not old.quantile(0.1) / _OTHER_UNIT <= new.median() <= most:
                raise ValueError(
                    f"the readings are about {new.median():.4g}, but the log's are about {old.median():.4g}; "
                    f"give them in the log's unit, for slots of {self.step.seconds // 60} min"
                )


def _merged(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    # Not `union`: before pandas 3 it drops times from two regular indexes in microseconds.
    times = old.index.append(pd.DatetimeIndex(new.index).as_unit("us")).unique().sort_values().rename("time")
    kept, given = old.reindex(times).to_numpy(), new.reindex(times, columns=old.columns).to_numpy(dtype=float)
    return pd.DataFrame(np.where(np.isnan(given), kept, given), times, old.columns)
