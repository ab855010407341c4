"""All that a programme remembers. It never changes in place, so a step that fails leaves it as it was."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bandit_hpo.arguments import check_positive
from bandit_hpo.data import TariffLog
from bandit_hpo.data.messages import blaming, listed, minutes
from bandit_hpo.data.precedents import Precedent, distinct
from bandit_hpo.dsm.tariffs.demand import check_history
from bandit_hpo.dsm.tariffs.inputs import Logs, as_readings
from bandit_hpo.dsm.tariffs.journal import Journal
from bandit_hpo.dsm.tariffs.roster import Roster
from bandit_hpo.dsm.tariffs.settings import Settings
from bandit_hpo.space import Array

EVERYONE = "all"
MAX_GROUPS = 200
SHORTEST_STEP = pd.Timedelta(minutes=5)


@dataclass(frozen=True, eq=False)
class State:
    tz: str
    weights: Array
    settings: Settings
    journal: Journal
    roster: Roster | None = None
    precedents: tuple[Precedent, ...] = ()

    @classmethod
    def of(cls, log: Logs, weights: Mapping[str, float] | None, settings: Settings) -> "State":
        logs = (
            {str(name): each for name, each in log.items()} if isinstance(log, Mapping) else {EVERYONE: log}
        )
        if not logs or not all(isinstance(each, TariffLog) for each in logs.values()):
            raise ValueError(f"log must come from read_tariff_log, or name such logs, not {log!r:.60}")
        first, sizes = next(iter(logs.values())), {str(name): w for name, w in dict(weights or {}).items()}
        if len(logs) > MAX_GROUPS:
            raise ValueError(f"there are {len(logs):,} groups; give at most {MAX_GROUPS}")
        if first.step < SHORTEST_STEP:
            raise ValueError(
                f"slots of {minutes(first.step)} are too short; give {minutes(SHORTEST_STEP)} or more"
            )
        if sizes.keys() != logs.keys() and (sizes or len(logs) > 1):
            raise ValueError(
                f"weights must have a number for each of the groups {listed(logs)}, not {weights!r:.60}"
            )
        blank = Journal.empty(list(logs), first.step)
        journal = blank.with_readings(as_readings(logs, blank))
        temperature = journal.read["temperature"].interpolate(limit_area="inside")
        for name in logs:
            with blaming(f"group {name!r}" if len(logs) > 1 else "the log"):
                check_history((journal.read[f"demand:{name}"] + temperature).notna().to_numpy(), first.step)
        journal.check_slots(pd.DatetimeIndex(journal.read.index))
        shares = np.array([check_positive("weights", sizes.get(name, 1)) for name in logs])
        precedents = distinct(each for log in logs.values() for each in log.precedents)
        return cls(first.tz, shares, settings, journal, precedents=precedents)

    def named(self, logs: Logs) -> dict[str, TariffLog]:
        """`logs` by group."""
        if isinstance(logs, Mapping):
            return {str(name): log for name, log in logs.items()}
        if len(self.journal.groups) > 1:
            raise ValueError(f"give a log for each group, by name: {listed(self.journal.groups)}")
        return {self.journal.groups[0]: logs}

    def with_households(self, households: Iterable[str] | Mapping[str, str] | pd.Series) -> "State":
        if isinstance(households, str):
            raise ValueError(
                f"households must be a list of names, not {households!r:.60}; see read_households"
            )
        if not isinstance(households, Mapping | pd.Series):
            households = pd.Series("", list(households))
        elif isinstance(households, pd.Series) and isinstance(households.index, pd.RangeIndex):
            households = pd.Series("", households.tolist())  # a column of names
        labels, groups = pd.Series(households, name="group").astype(str), self.journal.groups
        labels.index = labels.index.astype(str).rename("household")
        if len(groups) == 1:
            labels[:] = groups[0]
        if labels.index.has_duplicates:
            raise ValueError(
                f"households has {listed(labels.index[labels.index.duplicated()])} twice; list each once"
            )
        if set(labels) != set(groups):
            raise ValueError(
                f"households are in the groups {listed(labels.unique()) or 'none'}, but the programme has "
                f"{listed(groups)}; give each household one of those, and each group a household"
            )
        return replace(self, roster=Roster.of(labels, self.roster))

    def with_plan(
        self, frame: pd.DataFrame, shares: dict[str, pd.DataFrame], temperature: pd.Series
    ) -> tuple["State", pd.DataFrame | None]:
        """The state once a day's plan is sent, and its lists of households. The past stays as it was."""
        last, slots = self.journal.demand.index[-1], pd.DatetimeIndex(frame.index)
        sent = {
            f"{tariff}:{name}": (1 - self.settings.control) * table[tariff].to_numpy()
            for name, table in shares.items()
            for tariff in ("low", "high")
        }
        band = {"expected": frame["expected"], "margin": frame["upper"] - frame["expected"]}
        plan = temperature.to_frame().assign(**sent, **{name: each.to_numpy() for name, each in band.items()})
        state = replace(self, journal=self.journal.with_plan(plan[plan.index > last]))
        if self.roster is None:
            return state, None
        roster, tariffs, held = self.roster.assign(
            f"{slots[0]:%Y-%m-%d}",
            {name: table.to_numpy() for name, table in shares.items()},
            control=self.settings.control,
            seed=self.settings.seed,
            open_from=f"{last.tz_convert(self.tz):%Y-%m-%d}",
        )
        return replace(state, roster=roster if slots[-1] > last else self.roster), roster.lists(
            tariffs, held, slots
        )
