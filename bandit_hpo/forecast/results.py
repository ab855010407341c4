"""What a run gives, and its two stored forms: `summary.json` and `test_forecast.csv`."""

from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar

import optuna
import pandas as pd

from bandit_hpo.data.messages import listed
from bandit_hpo.files import JsonFormat
from bandit_hpo.forecast.forecaster import Forecaster
from bandit_hpo.forecast.scores import Score, score
from bandit_hpo.forecast.splits import Period
from bandit_hpo.forecast.tuning import ranked_trials

if TYPE_CHECKING:
    from bandit_hpo.attribution import Explanation

SUMMARY_FORMAT = JsonFormat("bandit-hpo/forecast-summary", 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class Backtest:
    """A tuned forecaster, and how it did on the test period.

    Attributes:
        model: The model to use, refitted on all the data.
        tested_model: The one that was scored, fitted on the data before the test period.
        forecast: For each test interval, by its local start: `actual` (NaN in gaps), `forecast`, and the
            quantiles `q05` to `q95`. With a horizon of several days, an interval has a row for each
            `horizon_day` on which it was forecast.
        baselines: Each baseline's forecast of the same intervals.
        periods: The local dates of `training`, `validation` and `test`.
        study: The search. Its values are validation MAEs.
        ensemble: The trials whose networks make up the model, best first.
        notes: What was read, filled and assumed.
    """

    labels: ClassVar[dict[str, str]] = {
        "network": "Tuned network",
        "seasonal_naive": "Seasonal naive",
        "ridge": "Per-slot ridge",
        "gradient_boosting": "Gradient boosting",
    }

    model: Forecaster
    tested_model: Forecaster = field(repr=False)
    forecast: pd.DataFrame = field(repr=False)
    baselines: pd.DataFrame = field(repr=False)
    periods: dict[str, Period]
    study: optuna.Study = field(repr=False)
    ensemble: tuple[optuna.trial.FrozenTrial, ...] = field(repr=False)
    seed: int
    notes: tuple[str, ...]

    @property
    def forecasts(self) -> pd.DataFrame:
        """The point forecasts of `network` and of each baseline."""
        return self.baselines.assign(network=self.forecast["forecast"].to_numpy())[
            ["network", *self.baselines]
        ]

    @property
    def scores(self) -> dict[str, Score]:
        """The test error of `network` and of each baseline, on the same intervals."""
        actual = self.forecast["actual"].to_numpy()
        return {str(name): score(actual, values.to_numpy()) for name, values in self.forecasts.items()}

    @property
    def metric(self) -> str:
        """The measure that ranks the models: MAPE where it is defined, or else MAE."""
        return "MAE" if self.scores["network"].mape is None else "MAPE"

    @property
    def winner(self) -> str:
        """The model with the lowest test error. A tie goes to the simpler one."""
        scores = self.scores
        return min([*self.baselines.columns, "network"], key=lambda name: scores[name].headline)

    @property
    def coverage(self) -> float:
        """The share of test readings inside the 80% band, from `q10` to `q90`."""
        scored = self.forecast.dropna()
        return float(scored["actual"].between(scored["q10"], scored["q90"]).mean())

    @property
    def verdict(self) -> str:
        """One sentence on whether the network earned its keep."""
        errors = {name: result.headline for name, result in self.scores.items()}
        rival = min(self.baselines.columns, key=errors.__getitem__)
        label = self.labels[rival].lower()
        if errors[rival] == errors["network"]:
            return f"A tie: {label} has the same test {self.metric} as the network."
        if errors[rival] < errors["network"]:
            gain = 1 - errors[rival] / errors["network"]
            return f"A baseline wins: the test {self.metric} of {label} is {gain:.1%} below the network's."
        gain = 1 - errors["network"] / errors[rival]
        return f"The network wins: its test {self.metric} is {gain:.1%} below the best baseline's ({label})."

    @property
    def caveats(self) -> list[str]:
        """What to bear in mind when reading the scores."""
        actual, caveats = self.forecast["actual"], []
        if self.model.task.uses_temperature:
            caveats.append(
                "Realised temperature flatters these errors: in use, a weather forecast takes its place."
            )
        if named := [name for name in self.model.task.known_ahead if name != "temperature"]:
            caveats.append(f"These errors hold only if {listed(named)} can be known at the issue time.")
        if self.metric == "MAE":
            caveats.append("MAPE is undefined, as some load is zero or negative; models are ranked by MAE.")
        if actual.hasnans:
            caveats.append(f"Not scored, for want of load: {actual.isna().sum():,} of the test intervals.")
        return caveats

    def explain(self) -> "Explanation":
        """What each hyper-parameter gained, from the first trial, which has the defaults, to the best."""
        # Here, as a forecast does not need it.
        from bandit_hpo.attribution import explain

        first = min(ranked_trials(self.study), key=lambda trial: trial.number)
        return replace(explain(self.study, first.params), target="validation MAE")

    def errors_by(self, groups: pd.Index) -> pd.DataFrame:
        """Each model's `metric` within groups of test intervals, such as `forecast.index.hour`."""
        actual = self.forecast["actual"].to_numpy()
        errors = self.forecasts.sub(actual, axis="index").abs()
        if self.metric == "MAPE":
            errors = 100 * errors.div(actual, axis="index")
        return errors.groupby(groups, observed=True).mean()

    def table(self) -> list[tuple[str, ...]]:
        """The scores as text: a header, then a row for each model."""
        rows: list[tuple[str, ...]] = [("Model", "MAPE", "MAE", "RMSE")]
        for name, result in self.scores.items():
            mape = "undefined" if result.mape is None else f"{result.mape:.2f}%"
            rows.append((self.labels[name], mape, format_load(result.mae), format_load(result.rmse)))
        return rows

    def ensemble_table(self) -> list[list[str]]:
        """The ensemble's trials as text: a column for each, and a row for each setting."""
        names = dict.fromkeys(name for trial in self.ensemble for name in trial.params)
        rows: list[list[object]] = [
            ["Trial", *(trial.number for trial in self.ensemble)],
            ["validation MAE", *(format_load(trial.values[0]) for trial in self.ensemble)],
            *([name, *(trial.params.get(name, "") for trial in self.ensemble)] for name in names),
        ]
        return [[f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]

    def summary(self) -> dict[str, Any]:
        """The contents of `summary.json`."""
        fields = {
            "written_by": f"bandit-hpo {version('bandit-hpo')}",
            "load_name": self.model.task.load_name,
            "tz": self.model.task.tz,
            "country": self.model.task.country,
            "step_seconds": self.model.task.step.total_seconds(),
            "issue_time": f"{self.model.task.issue_time:%H:%M}",
            "horizon": self.model.task.horizon,
            "known_ahead": list(self.model.task.known_ahead),
            "past_only": list(self.model.task.past_only),
            "uses_temperature": self.model.task.uses_temperature,
            "seed": self.seed,
            "trials": len(ranked_trials(self.study)),
            "periods": {
                name: {"first": period.first.isoformat(), "last": period.last.isoformat()}
                for name, period in self.periods.items()
            },
            "scored_intervals": int(self.forecast["actual"].count()),
            "scores": {name: asdict(result) for name, result in self.scores.items()},
            "metric": self.metric.lower(),
            "winner": self.winner,
            "coverage_80": self.coverage,
            "ensemble": [
                {"trial": trial.number, "validation_mae": trial.value, "params": trial.params}
                for trial in self.ensemble
            ],
            "ridge_share": self.model.ensemble.ridge_share,
            "verdict": self.verdict,
            "caveats": self.caveats,
            "notes": list(self.notes),
        }
        return SUMMARY_FORMAT.document(fields)


def forecast_csv(forecast: pd.DataFrame) -> str:
    """A forecast as CSV. `time` is in ISO 8601, with the local offset."""
    stamps = pd.Index([time.isoformat() for time in forecast.index], name="time")
    return forecast.set_axis(stamps).to_csv(lineterminator="\n", float_format="%.12g")


def format_load(value: float) -> str:
    """Four significant digits or more, for a household's kWh and a country's MW alike."""
    return f"{value:,.0f}" if value >= 999.95 else f"{value:#.4g}"
