"""Run a tariff programme day by day: plan tomorrow, and take in the readings as they come."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bandit_hpo.data import TariffLog
from bandit_hpo.data.precedents import Precedent, check_followed
from bandit_hpo.data.tables import Source
from bandit_hpo.dsm.tariffs import inputs, storage
from bandit_hpo.dsm.tariffs.allocations import as_shares
from bandit_hpo.dsm.tariffs.groups import group_means
from bandit_hpo.dsm.tariffs.plans import DayPlan, measure_effects, plan_day
from bandit_hpo.dsm.tariffs.settings import Settings
from bandit_hpo.dsm.tariffs.state import State
from bandit_hpo.files import StrPath, locked, read_stored, write_atomically


class TariffProgramme:
    """Plans each day's shares of Low, Normal and High so that demand follows a target.

    Args:
        log: Two weeks of history at least, from `read_tariff_log`; or a log for each group, by name.
        weights: Each group's weight in the joint demand: its share of the households if demands are means,
            or 1 if they are totals.
        settings: The fields of `Settings`, such as `mixes`, `max_high_hours`, `control` and `half_life`.
    """

    def __init__(
        self, log: inputs.Logs, *, weights: Mapping[str, float] | None = None, **settings: Any
    ) -> None:
        self._state = State.of(log, weights, Settings(**settings))

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def tz(self) -> str:
        return self._state.tz

    @property
    def precedents(self) -> tuple[Precedent, ...]:
        """How the files of the first fit were read. Pass them to `read_meters` as `like`."""
        return self._state.precedents

    @property
    def readings(self) -> pd.DataFrame:
        """Each group's demand in the slots that have a reading, on the local clock."""
        journal = self._state.journal
        return journal.demand.set_axis(journal.groups, axis=1).tz_convert(self.tz)

    def slots(self, day: datetime.date | str) -> pd.DatetimeIndex:
        """The starts of a day's slots on the local clock."""
        return inputs.day_slots(day, self._state.journal, self.tz).tz_convert(self.tz)

    def effects(self) -> pd.DataFrame:
        """What each tariff does to each group's demand during, before and after it, with standard errors."""
        return measure_effects(self._state)

    def enrol(self, households: Iterable[str] | Mapping[str, str] | pd.Series) -> None:
        """Set who takes part, by name or as {name: group}. Plans then list each household's tariffs."""
        self._state = self._state.with_households(households)

    def plan(
        self,
        target: Source,
        *,
        weather: Source | None = None,
        day: datetime.date | str | None = None,
        mixes: ArrayLike | None = None,
        max_high_hours: float | None = None,
        variance_weight: float | None = None,
        schedule: ArrayLike | None = None,
        record: bool = True,
        **reading: Any,
    ) -> DayPlan:
        """Plan one local day from the readings before it. A later plan for that day replaces this one.

        Args:
            target: A file, frame or series with the demand that is wanted in each slot.
            weather: The same for the temperature, at any step, unless `target` has it.
            day: The day, if `target` covers several.
            mixes, max_high_hours, variance_weight: For this day, in place of the programme's.
            schedule: Shares (slots, 3) or (slots, groups, 3) to send in place of the best ones.
            record: False to leave the programme as it was, if the plan will not be sent.
            reading: Options of `read_load`, for `target`.
        """
        state, notes = self._state, list[str]()
        today = {"mixes": mixes, "max_high_hours": max_high_hours, "variance_weight": variance_weight}
        settings = replace(state.settings, **{name: v for name, v in today.items() if v is not None})  # type: ignore[arg-type]
        reading |= {"tz": self.tz, "like": self.precedents}
        wanted = inputs.day_inputs(target, weather, day, state.journal, notes, **reading)
        if schedule is not None:
            shape = (len(wanted), len(state.weights) if np.ndim(schedule) == 3 else 1, 3)
            schedule = as_shares("schedule", schedule, shape if np.ndim(schedule) == 3 else shape[::2])
            schedule = np.broadcast_to(schedule.reshape(shape), (len(wanted), len(state.weights), 3))
        plan = plan_day(replace(state, settings=settings), wanted, schedule)
        recorded, households = state.with_plan(plan.frame, plan.shares, wanted["temperature"])
        if record:
            self._state = recorded
        notes += [*plan.notes, *inputs.strange_target(plan.frame)]
        if (last := state.journal.demand.index[-1]) >= wanted.index[0]:
            until = f"{last.tz_convert(self.tz):%Y-%m-%d %H:%M}"
            notes.append(f"There are readings up to {until}, so the plan is not taken as sent until then.")
        return replace(plan, households=households, notes=tuple(notes))

    def observe(
        self,
        readings: Source | inputs.Logs | None = None,
        *,
        meters: pd.DataFrame | None = None,
        **reading: Any,
    ) -> tuple[str, ...]:
        """Take in readings for any slots, in any order. A new value replaces an old one; a gap does not.

        Args:
            readings: A file, frame or log with the demand, or a column for each group. Any temperatures
                and tariffs in it replace those of the plans.
            meters: The enrolled households' own readings, from `read_meters`, in place of the demand.
            reading: Options of `read_tariff_log`.

        Returns:
            Notes on what was read.
        """
        state, logs = self._state, dict[str, TariffLog]()
        if isinstance(readings, TariffLog | Mapping):
            logs = state.named(readings)
        elif readings is not None:
            logs = inputs.read_logs(
                readings,
                state.journal,
                demand_needed=meters is None,
                tz=self.tz,
                like=self.precedents,
                **reading,
            )
        elif meters is None:
            raise ValueError("there is nothing to observe; give readings, or meters='FILE'")
        read = [each for log in logs.values() for each in log.precedents]
        read += getattr(meters, "attrs", {}).get("precedents", ())
        check_followed(read, self.precedents, fix="read this one with like=programme.precedents")
        notes = list(dict.fromkeys(note for log in logs.values() for note in log.notes))
        table = inputs.as_readings(logs, state.journal, reach=1 - state.settings.control)
        journal = state.journal.with_readings(table)
        if meters is not None:
            if state.roster is None:
                raise ValueError("meters need enrolled households; list them as households='FILE'")
            means = group_means(meters, state.roster.groups)
            if thin := int(means.isna().sum().sum()):
                notes.append(
                    f"Left out {thin:,} slots of groups in which half the meters or more are missing."
                )
            journal = journal.with_readings(means.add_prefix("demand:"))
        self._state = replace(state, journal=journal)
        return tuple(notes)

    def save(self, path: StrPath) -> None:
        """Write the state to `path`, whole or not at all. To change a file that others use, see `open`."""
        with locked(path):
            write_atomically(path, storage.dumps(self._state))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        programme = cls.__new__(cls)
        programme._state = storage.loads(read_stored(path), source=path)
        return programme

    @classmethod
    @contextmanager
    def open(cls, path: StrPath, *, wait: float = 0) -> Iterator[Self]:
        """Load a programme, keep other writers off it, and save it if the block ends without an error."""
        Path(path).stat()  # A lock would make the folders of a mistyped path.
        with locked(path, wait=wait):
            programme = cls.load(path)
            before = programme._state
            yield programme
            if programme._state is not before:
                write_atomically(path, storage.dumps(programme._state))
