"""A trained model: its forecasts from new data, and its refit."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bandit_hpo.arguments import as_date
from bandit_hpo.arrays import Array
from bandit_hpo.data import LoadSeries
from bandit_hpo.data.calendar import DAY, instants
from bandit_hpo.data.outlook import read_recent
from bandit_hpo.data.precedents import check_followed
from bandit_hpo.data.tables import Source
from bandit_hpo.files import StrPath, write_atomically
from bandit_hpo.forecast import model_file
from bandit_hpo.forecast.bands import PERCENTILES, Bands, at, recent_scale
from bandit_hpo.forecast.correction import MEMORY_DAYS, corrected, smoothers_of
from bandit_hpo.forecast.ensemble import Ensemble
from bandit_hpo.forecast.examples import Examples, Record
from bandit_hpo.forecast.readiness import check_inputs, check_units, latest_day, value_ranges
from bandit_hpo.forecast.task import Task
from bandit_hpo.workers.pools import check_jobs

# A year of quarter-hours. At finer steps a forecast looks back over fewer days of errors, to stay quick.
MAX_HINDCAST = 36_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster:
    """An ensemble, with all that is needed to run it on new data.

    Attributes:
        trained_until: The last local date whose load the networks have seen.
        training_days: On how many days they were fitted.
        saw_negative_load: Whether load below zero was met in training.
        inputs: The names of the features, in the order in which the networks take them.
        ranges: The span of each column in training, by which another unit is noticed.
    """

    task: Task
    trained_until: datetime.date
    training_days: int
    saw_negative_load: bool = field(repr=False)
    inputs: tuple[str, ...] = field(repr=False)
    ranges: dict[str, tuple[float, float]] = field(repr=False)
    ensemble: Ensemble = field(repr=False)
    bands: Bands = field(repr=False)

    @classmethod
    def of(cls, ensemble: Ensemble, bands: Bands, record: Record, examples: Examples) -> Self:
        """The model of an `ensemble` that was fitted on these `examples` of `record`."""
        return cls(
            task=record.task,
            trained_until=pd.Timestamp(examples.dates.max()).date(),
            training_days=len(np.unique(examples.dates)),
            saw_negative_load=bool((examples.load < 0).any()),
            inputs=tuple(examples.inputs.columns),
            ranges=value_ranges(record, np.unique(examples.rows)),
            ensemble=ensemble,
            bands=bands,
        )

    def read(
        self,
        path: Source | Sequence[Source],
        *,
        weather: Source | Sequence[Source] | None = None,
        **options: Any,
    ) -> LoadSeries:
        """New load, read as the files of training were, and followed by what is known ahead.

        That comes from `weather`, or else from last rows with no load. `options` are those of `read_load`.
        """
        task = self.task
        options = {"tz": task.tz, "like": task.precedents} | options
        return read_recent(path, load_name=task.load_name, ahead=task.known_ahead, weather=weather, **options)

    def predict(
        self,
        series: LoadSeries,
        *,
        day: datetime.date | str | None = None,
        on_note: Callable[[str], None] = lambda _: None,
    ) -> pd.DataFrame:
        """`forecast` and quantiles for each interval of the horizon that starts on the local date `day`.

        By default that is the latest forecast that the load allows. `series` needs eight days of load (more
        for a longer lead), and each column that is known ahead to the end of the horizon. Load after the
        issue time is ignored. Any days since `trained_until` serve to correct the forecast and its bands.
        """
        task = self.task
        self._check_series(series)
        first = latest_day(series, task) if day is None else pd.Timestamp(as_date(day, name="day"))
        end = instants(pd.DatetimeIndex([first + task.horizon * DAY]), task.tz)[0].tz_convert("UTC")
        known = series.frame.index[series.frame.index >= end - 2 * MEMORY_DAYS * DAY]
        times = pd.date_range(min([*known[:1], end]), end, freq=task.step, inclusive="left")
        record = check_inputs(replace(series, frame=series.frame.reindex(times)), task, first, on_note)
        dates = record.timeline.dates
        check_units(record, np.flatnonzero(dates >= first - task.history_days * DAY), first, self.ranges)

        since = max(
            pd.Timestamp(self.trained_until) + DAY + task.notices[-1].floor("D"),
            dates[np.isfinite(record.readings)][0] + task.history_days * DAY,
            first - min(MEMORY_DAYS, MAX_HINDCAST // task.horizon * task.step // DAY) * DAY,
        )
        hindcast = (dates >= since) & (dates < first)
        by_lead = [np.flatnonzero(hindcast | (dates == first + lead * DAY)) for lead in range(task.horizon)]
        examples = record.examples(by_lead).with_inputs(self.inputs)
        return self.table(record, examples, self.change(examples))[examples.dates >= first.to_datetime64()]

    def change(self, examples: Examples) -> Array:
        """The change from the anchor, corrected by the errors at earlier days of `examples`."""
        change = self.ensemble.predict(examples)
        if self.ensemble.ridge is None:
            return change
        smoothers = smoothers_of(examples, self.ensemble.ridge)
        return corrected(change[None], examples, smoothers, self.bands.sizes)[0]

    def table(self, record: Record, examples: Examples, change: Array) -> pd.DataFrame:
        """The forecast and its quantiles, a row for each example."""
        offsets = at(self.bands.quantiles, examples).T
        if self.ensemble.ridge is not None:
            offsets = offsets * recent_scale(examples, change, self.bands.sizes)
        # Load is taken to stay above zero until it has been seen below.
        floor = np.where(self.saw_negative_load | examples.has_been_negative, -np.inf, 0.0)
        return pd.DataFrame(
            np.maximum(examples.to_load(np.vstack([change, change + offsets])), floor).T,
            index=record.timeline.times[examples.rows].tz_convert(self.task.tz).rename("time"),
            columns=["forecast", *(f"q{percentile:02}" for percentile in PERCENTILES)],
        )

    def refit(self, series: LoadSeries, *, jobs: int = 1, on_fit: Callable[[], None] = lambda: None) -> Self:
        """A model with the same settings and bands, fitted afresh on all of `series`."""
        if self.ensemble.ridge is None:
            raise ValueError("the model is of format 1, which holds no training settings; tune a new one")
        self._check_series(series)
        if absent := [name for name in self.task.columns if name not in series.frame]:
            raise ValueError(f"the series lacks the model's column {absent[0]!r}; give it, as in training")
        record, jobs = Record(series, self.task), check_jobs("jobs", jobs)
        dates = record.timeline.dates
        rows = np.flatnonzero(dates >= dates[0] + self.task.history_days * DAY)
        n_days, needed = dates[rows][np.isfinite(record.load[rows])].nunique(), min(self.training_days, 365)
        if n_days < needed:
            raise ValueError(
                f"a refit starts afresh, and the series has {n_days} days to learn from; give the old load "
                f"as well as the new, {needed + self.task.history_days} days or more"
            )
        check_units(record, rows, dates[-1] + DAY, self.ranges)
        examples = record.sample(rows).with_inputs(self.inputs)
        recipes, share = [member.recipe for member in self.ensemble.members], self.ensemble.ridge_share
        ensemble = Ensemble.fit(examples, recipes, ridge_share=share, jobs=jobs, on_fit=on_fit)
        return self.of(ensemble, self.bands, record, examples)

    def save(self, path: StrPath) -> None:
        """Write one safetensors file, whose header describes the model in JSON."""
        write_atomically(path, model_file.dumps(vars(self)))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a model file, or a run's folder, of this release or an earlier one. No code in it is run."""
        return cls(**model_file.read(path))

    def _check_series(self, series: LoadSeries) -> None:
        if series.step != self.task.step:
            raise ValueError(
                f"the series has a step of {series.step}; give one of {self.task.step}, as in training"
            )
        check_followed(series.precedents, self.task.precedents, fix="read this one with model.read")
