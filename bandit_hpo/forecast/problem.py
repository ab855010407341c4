"""A series made ready for learning: checked, masked, split, and turned into examples."""

import datetime
import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bandit_hpo.arguments import as_date, check_count
from bandit_hpo.data import LoadSeries
from bandit_hpo.data.calendar import HOUR, as_time, holiday_names, public_holidays
from bandit_hpo.data.messages import counted, listed, quoted
from bandit_hpo.data.names import find_column
from bandit_hpo.forecast.examples import Examples, Record
from bandit_hpo.forecast.faults import FaultLimits
from bandit_hpo.forecast.features import SEASONAL
from bandit_hpo.forecast.splits import Period, split_in_time
from bandit_hpo.forecast.task import MAX_HORIZON, Task, typical_spread
from bandit_hpo.forecast.timeline import Rows


class Problem:
    """What the networks and the baselines share, so that they compete on equal terms.

    `tune_forecaster` describes the arguments.
    """

    def __init__(
        self,
        series: LoadSeries,
        *,
        country: str | None = None,
        test_from: datetime.date | str | None = None,
        issue_time: datetime.time | str = "00:00",
        horizon: int = 1,
        known_ahead: Sequence[str] = (),
        past_only: Sequence[str] = (),
    ) -> None:
        if series.tz is None:
            raise ValueError(
                "the time stamps give no local time zone, and forecasts follow the local day; "
                "give one, such as tz='Europe/Paris'"
            )
        if not HOUR / 60 <= series.step <= HOUR:
            raise ValueError(f"the series has a step of {series.step}; give one from 1 minute to 1 hour")
        if check_count("horizon", horizon, least=1) > MAX_HORIZON:
            raise ValueError(f"horizon={horizon} is too long; give whole days, from 1 to {MAX_HORIZON}")
        self.notes: list[str] = []
        if country is None:
            self.notes.append("No country was given, so public holidays count as ordinary days.")
        else:
            public_holidays(country)
        ahead, past = self._covariates(series, known_ahead, past_only)
        task = Task(
            tz=series.tz,
            step=series.step,
            country=country and country.upper(),
            load_name=series.load_name,
            issue_time=as_time(issue_time, name="issue_time"),
            horizon=int(horizon),
            known_ahead=ahead,
            past_only=past,
            precedents=series.precedents,
        )
        self.record = Record(series, task)
        self.split = split_in_time(
            self.record, None if test_from is None else as_date(test_from, name="test_from")
        )
        names = holiday_names(self.record.timeline.dates.unique(), task.country).tolist()
        task = replace(
            self._without_sparse_temperature(task),
            holidays=tuple(sorted(set(names) - {""})) if self.knows_seasons else (),
            load_scale=typical_spread(self.record.readings[self.split.training]),
        )
        faults = FaultLimits.learn(
            task.level(self.record.readings), self.record.timeline, self.split.training
        )
        self.task = replace(task, faults=faults)
        self.record = Record(series, self.task)
        if len(masked := np.flatnonzero(self.record.is_fault)):
            self.notes.append(
                f"Masked {counted(len(masked), 'reading')} as spikes or a stuck meter, the first on "
                f"{self.period(masked).first}. No model learns from them, but the test scores them."
            )

    @property
    def knows_seasons(self) -> bool:
        return self.period(self.split.training).days >= 365

    def examples(self, rows: Rows) -> Examples:
        """Every example of `rows`."""
        return self._with_usable_inputs(self.record.examples(rows))

    def sample(self, *periods: Rows) -> Examples:
        """The examples of `periods` to learn from."""
        return self._with_usable_inputs(self.record.sample(np.concatenate(periods)))

    def period(self, rows: Rows) -> Period:
        """The local dates that `rows` span."""
        return Period(*self.record.timeline.dates[rows[[0, -1]]].date)

    def digest(self) -> str:
        """A SHA-256 of the times and values in use, whatever file they came from."""
        seconds = self.record.timeline.times.as_unit("s").tz_localize(None).to_numpy().astype("<i8")
        # NaN has many bit patterns, and infinity only one.
        values = self.record.frame.fillna(np.inf).to_numpy().astype("<f8")
        return hashlib.sha256(seconds.tobytes() + values.tobytes()).hexdigest()

    def _with_usable_inputs(self, examples: Examples) -> Examples:
        if self.knows_seasons:
            return examples
        return examples.with_inputs(tuple(n for n in examples.inputs.columns if not n.startswith(SEASONAL)))

    def _covariates(
        self, series: LoadSeries, known_ahead: Sequence[str], past_only: Sequence[str]
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Temperature is known ahead unless the user says otherwise. Nothing else is used unasked."""
        columns = [name for name in series.frame.columns if name != "load"]

        def find(names: Sequence[str], option: str) -> set[str]:
            if names and not columns:
                raise ValueError(
                    f"{option}={names!r} cannot be used: the series has no column beside the load"
                )
            names = [names] if isinstance(names, str) else names
            return {find_column(columns, name, option=option) for name in names}

        ahead, past = find(known_ahead, "known_ahead"), find(past_only, "past_only")
        if both := ahead & past:
            raise ValueError(f"known_ahead={quoted(min(both))} is also named as past-only; name it once")
        ahead |= {"temperature"} & set(columns) - past
        if unused := [name for name in columns if name not in ahead | past]:
            self.notes.append(
                f"Not used: {listed(unused)}. To use one, name it with known_ahead= or past_only=."
            )
        return tuple(sorted(ahead)), tuple(sorted(past))

    def _without_sparse_temperature(self, task: Task) -> Task:
        for name in task.columns[1:]:
            missing = np.isnan(self.record.covariate(name))
            share, period = max((missing[rows].mean(), period) for period, rows in vars(self.split).items())
            if share > 0.5 and name == "temperature" and task.uses_temperature:
                self.notes.append(f"Temperature is not used: {share:.0%} of the {period} period has none.")
                task = replace(task, known_ahead=tuple(n for n in task.known_ahead if n != name))
            elif share > 0.5:
                raise ValueError(
                    f"{quoted(name)} is missing in {share:.0%} of the {period} period; leave it out"
                )
            elif missing.any():
                self.notes.append(
                    f"{quoted(name)} for {missing.sum():,} intervals is taken from earlier days."
                )
        return task
