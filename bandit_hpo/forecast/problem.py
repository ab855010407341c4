"""A series made ready for learning: checked, split, and turned into examples."""

import datetime
import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from bandit_hpo.data import LoadSeries
from bandit_hpo.forecast.calendar import HOUR, public_holidays
from bandit_hpo.forecast.features import Examples, bridge_short_gaps, build_examples, typical_spread
from bandit_hpo.forecast.splits import Period, split_in_time
from bandit_hpo.forecast.timeline import Rows, Timeline

# Beyond this, readings a minute apart add time and memory but no accuracy. The test is never thinned.
MAX_EXAMPLES = 100_000


class Problem:
    """What the networks and the baselines share, so that they compete on equal terms."""

    def __init__(self, series: LoadSeries, *, country: str | None, test_from: datetime.date | None) -> None:
        if series.tz is None:
            raise ValueError(
                "the time stamps give no local time zone, and forecasts are issued at local midnight; "
                "give one, such as tz='Europe/Paris'"
            )
        if not HOUR / 60 <= series.step <= HOUR:
            raise ValueError(f"the series has a step of {series.step}; give one from 1 minute to 1 hour")
        if (series.frame.index.diff()[1:] != series.step).any():
            raise ValueError(f"the series skips or repeats steps of {series.step}; pass it through read_load")
        self.notes: list[str] = []
        if country is None:
            self.notes.append("No country was given, so public holidays count as ordinary days.")
        else:
            public_holidays(country)
        self.country = country and country.upper()
        self.load_name = series.load_name
        self.frame = series.frame.filter(["load", "temperature"]).replace([np.inf, -np.inf], np.nan)
        self.timeline = Timeline(pd.DatetimeIndex(self.frame.index), step=series.step, tz=series.tz)
        self.load = self.frame["load"].to_numpy()
        self.split = split_in_time(self.timeline, self.load, test_from)
        self.load_scale = typical_spread(self.load[self.split.training])
        if "temperature" in self.frame:
            self._check_temperature()

    @property
    def uses_temperature(self) -> bool:
        return "temperature" in self.frame

    def examples(self, rows: Rows) -> Examples:
        """The examples at `rows`."""
        examples = build_examples(
            self.frame, self.timeline, rows, load_scale=self.load_scale, country=self.country
        )
        if self.period(self.split.training).days >= 365:
            return examples
        # From part of a year, a seasonal curve is only a trend that is about to turn.
        seasons = [name for name in examples.inputs.columns if name.startswith("season")]
        return replace(examples, inputs=examples.inputs.drop(columns=seasons))

    def sample(self, *periods: Rows) -> Examples:
        """The examples of `periods`, thinned at random to `MAX_EXAMPLES`."""
        rows = np.random.default_rng(0).permutation(np.concatenate(periods))[:MAX_EXAMPLES]
        return self.examples(np.sort(rows))

    def period(self, rows: Rows) -> Period:
        """The local dates that `rows` span."""
        return Period(self.timeline.dates[rows[0]].date(), self.timeline.dates[rows[-1]].date())

    def digest(self) -> str:
        """A SHA-256 of the times and values in use, whatever file they came from."""
        seconds = self.timeline.times.as_unit("s").tz_localize(None).to_numpy().astype("<i8")
        # NaN has many bit patterns, and infinity only one.
        values = self.frame.fillna(np.inf).to_numpy().astype("<f8")
        return hashlib.sha256(seconds.tobytes() + values.tobytes()).hexdigest()

    def _check_temperature(self) -> None:
        missing = np.isnan(bridge_short_gaps(self.frame["temperature"], self.timeline))
        for name, rows in vars(self.split).items():
            if (share := missing[rows].mean()) > 0.5:
                self.notes.append(f"Temperature is not used: {share:.0%} of the {name} period has none.")
                self.frame = self.frame[["load"]]
                return
        if missing.any():
            self.notes.append(f"Temperature for {missing.sum():,} intervals is taken from earlier days.")
            self.split = replace(self.split, training=self.split.training[~missing[self.split.training]])
