"""A trained ensemble: its forecasts, and the one file that stores it."""

import datetime
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import safetensors
import safetensors.torch
import torch

from bandit_hpo.data import LoadSeries
from bandit_hpo.files import JsonFormat, StrPath, write_atomically
from bandit_hpo.forecast.calendar import DAY, as_date, local_dates, midnights
from bandit_hpo.forecast.features import HISTORY_DAYS, Examples, bridge_short_gaps, build_examples
from bandit_hpo.forecast.network import ResidualMLP
from bandit_hpo.forecast.timeline import Floats, Rows, Timeline
from bandit_hpo.forecast.training import predict_change

MODEL_FORMAT = JsonFormat("bandit-hpo/forecast-model", 1)
METADATA_KEY = "bandit-hpo"
ARCHITECTURES = {ResidualMLP.architecture: ResidualMLP}


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecaster:
    """Networks whose mean is the forecast, with all that is needed to run them on new data.

    Attributes:
        trained_until: The last local date whose load the networks have seen.
        inputs: The names of the features, in the order in which the networks take them.
        saw_negative_load: Whether load below zero was met in training.
        error_quantiles: Offsets of each of `percentiles` from the forecast level, by hour of the day.
    """

    tz: str
    step: pd.Timedelta
    country: str | None
    load_name: str
    trained_until: datetime.date
    load_scale: float
    saw_negative_load: bool
    percentiles: tuple[int, ...]
    inputs: tuple[str, ...] = field(repr=False)
    error_quantiles: Floats = field(repr=False)
    networks: tuple[ResidualMLP, ...] = field(repr=False)

    @property
    def uses_temperature(self) -> bool:
        return "temperature" in self.inputs

    def predict(self, series: LoadSeries, *, day: datetime.date | str) -> pd.DataFrame:
        """Forecast the local date `day` as at its midnight: `forecast` and quantiles for each interval.

        `series` needs load for the eight days before, and temperature to the end of `day` if the model
        uses it. Load from `day` onwards is ignored.
        """
        date = pd.Timestamp(as_date(day, name="day"))
        if series.step != self.step:
            raise ValueError(
                f"the series has a step of {series.step}; give one of {self.step}, as in training"
            )
        days_with_load = local_dates(pd.DatetimeIndex(series.frame["load"].dropna().index), self.tz)
        if date - DAY not in days_with_load or days_with_load[0] > date - HISTORY_DAYS * DAY:
            raise ValueError(
                f"day={date.date()} lacks its history; give load from "
                f"{(date - HISTORY_DAYS * DAY).date()} to {(date - DAY).date()}"
            )
        end = midnights(pd.DatetimeIndex([date + DAY]), self.tz)[0].tz_convert("UTC")
        times = pd.date_range(series.frame.index[0], end, freq=self.step, inclusive="left")
        frame = series.frame.reindex(times, columns=["load", "temperature"])
        timeline = Timeline(times, step=self.step, tz=self.tz)
        rows = np.flatnonzero(timeline.dates == date)
        if not self.uses_temperature:
            frame = frame[["load"]]
        elif np.isnan(bridge_short_gaps(frame["temperature"], timeline)[rows]).any():
            raise ValueError(f"day={date.date()} lacks temperature; give a forecast of it for the whole day")
        examples = build_examples(frame, timeline, rows, load_scale=self.load_scale, country=self.country)
        return self.forecast_rows(examples, frame["load"].to_numpy(), timeline, rows)

    def forecast_rows(self, examples: Examples, load: Floats, timeline: Timeline, rows: Rows) -> pd.DataFrame:
        """The table that `predict` returns, for examples that were built at `rows` of `load`."""
        examples = replace(examples, inputs=examples.inputs[list(self.inputs)])
        change = np.mean([predict_change(network, examples) for network in self.networks], axis=0)
        offsets = self.error_quantiles[examples.hours.astype(int)].T
        # Load is taken to stay above zero until it has been seen below.
        can_be_negative = self.saw_negative_load | (np.fmin.accumulate(load)[timeline.last_known[rows]] < 0)
        floor = np.where(can_be_negative, -np.inf, 0.0)
        return pd.DataFrame(
            np.maximum(examples.to_load(np.vstack([change, change + offsets])), floor).T,
            index=timeline.times[rows].tz_convert(self.tz).rename("time"),
            columns=["forecast", *(f"q{percentile:02}" for percentile in self.percentiles)],
        )

    def save(self, path: StrPath) -> None:
        """Write one safetensors file, whose header describes the model in JSON."""
        description = {
            "tz": self.tz,
            "step_seconds": self.step.total_seconds(),
            "country": self.country,
            "load_name": self.load_name,
            "trained_until": self.trained_until.isoformat(),
            "load_scale": self.load_scale,
            "saw_negative_load": self.saw_negative_load,
            "percentiles": self.percentiles,
            "inputs": self.inputs,
            "networks": [{"architecture": net.architecture, "sizes": net.sizes} for net in self.networks],
        }
        tensors = torch.nn.ModuleList(self.networks).state_dict(prefix="networks.")
        tensors["error_quantiles"] = torch.tensor(self.error_quantiles)
        metadata = {METADATA_KEY: MODEL_FORMAT.dumps(description)}
        write_atomically(path, safetensors.torch.save(tensors, metadata=metadata))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a model that this release or an earlier one saved. No code in the file is run."""
        try:
            with safetensors.safe_open(path, framework="numpy") as file:
                stored = MODEL_FORMAT.loads((file.metadata() or {}).get(METADATA_KEY, ""), source=path)
            # From bytes, since tensors mapped from the file would change with it.
            tensors = safetensors.torch.load(Path(path).read_bytes())
            error_quantiles = tensors.pop("error_quantiles").numpy()
            networks = tuple(ARCHITECTURES[net["architecture"]](**net["sizes"]) for net in stored["networks"])
            torch.nn.ModuleDict({"networks": torch.nn.ModuleList(networks)}).load_state_dict(tensors)
            return cls(
                tz=stored["tz"],
                step=pd.Timedelta(seconds=stored["step_seconds"]),
                country=stored["country"],
                load_name=stored["load_name"],
                trained_until=datetime.date.fromisoformat(stored["trained_until"]),
                load_scale=stored["load_scale"],
                saw_negative_load=stored["saw_negative_load"],
                percentiles=tuple(stored["percentiles"]),
                inputs=tuple(stored["inputs"]),
                error_quantiles=error_quantiles,
                networks=networks,
            )
        except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise ValueError(f"{path} is damaged, or is not a {MODEL_FORMAT.name} file") from error
