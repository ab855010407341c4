"""The whole job: tune on the validation period, refit the best trials, and score the test period once."""

import datetime
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd

from bandit_hpo.data import LoadSeries
from bandit_hpo.files import StrPath
from bandit_hpo.forecast.bands import PERCENTILES, error_quantiles
from bandit_hpo.forecast.baselines import baseline_forecasts
from bandit_hpo.forecast.calendar import as_date
from bandit_hpo.forecast.folder import claim_folder, save_results
from bandit_hpo.forecast.forecaster import Forecaster
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.results import Backtest, format_load
from bandit_hpo.forecast.tuning import OBJECTIVE_VERSION, Objective, open_study, ranked_trials, search

MAX_ENSEMBLE_SIZE = 5
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Progress:
    """How far a stage of the run has come. `detail` is for people, and its wording may change."""

    stage: str
    done: int
    total: int
    detail: str = ""


def tune_forecaster(
    series: LoadSeries,
    *,
    country: str | None = None,
    test_from: datetime.date | str | None = None,
    trials: int = 40,
    seed: int = 0,
    out: StrPath | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    on_note: Callable[[str], None] = lambda _: None,
) -> Backtest:
    """Tune a day-ahead forecaster of `series`, and test it beside the baselines.

    Args:
        series: Load, and temperature if there is any. Other columns are not used.
        country: Whose public holidays apply, such as `FR` or `AU-VIC`.
        test_from: The first local date of the test period. By default the test is the last year, or the
            last fifth of a series of under three years.
        trials: How many finished trials the study should have, counting those of earlier runs.
        seed: The same seed and data give the same result.
        out: A folder for the study and the results. The same run resumes there; another is refused.
        on_progress: Called as each stage starts and advances.
        on_note: Called with each of the result's `notes`, before the long work starts.
    """
    if not isinstance(trials, Integral) or trials < 1:
        raise ValueError(f"trials={trials!r} is out of range; give a whole number of 1 or more")
    if not isinstance(seed, Integral) or not 0 <= seed <= MAX_SEED:
        raise ValueError(f"seed={seed!r} is out of range; give a whole number from 0 to {MAX_SEED}")
    trials, seed = int(trials), int(seed)
    first_test_date = None if test_from is None else as_date(test_from, name="test_from")
    problem = Problem(series, country=country, test_from=first_test_date)

    with nullcontext() if out is None else claim_folder(Path(out), _identity(problem, seed)) as storage:
        study = open_study(storage, seed=seed)
        notes = [*series.notes, *problem.notes]
        if finished := len(ranked_trials(study)):
            notes.append(
                f"Resumed this folder's run after trial {finished}; new results replace its old ones."
            )
        for note in notes:
            on_note(note)

        def report_search() -> None:
            on_progress(_search_progress(study, trials))

        report_search()
        objective = Objective(problem, seed=seed)
        search(study, objective, trials=trials, after_each=report_search)
        result = _refit_and_test(problem, objective, study, seed, tuple(notes), on_progress)
        if out is not None:
            save_results(Path(out), result)
    return result


def _identity(problem: Problem, seed: int) -> dict[str, Any]:
    """All that must match for one run to continue another's study."""
    return {
        "data_sha256": problem.digest(),
        "tz": problem.timeline.tz,
        "country": problem.country,
        "test_from": problem.period(problem.split.test).first.isoformat(),
        "seed": seed,
        "objective_version": OBJECTIVE_VERSION,
    }


def _search_progress(study: optuna.Study, trials: int) -> Progress:
    ranked = ranked_trials(study)
    if not ranked:
        return Progress("Tuning", 0, trials)
    mae, mape = ranked[0].values[0], ranked[0].user_attrs["mape"]
    best = f"MAE {format_load(mae)}" if mape is None else f"MAPE {mape:.2f}%"
    return Progress("Tuning", len(ranked), max(trials, len(ranked)), f"best validation {best}")


def _refit_and_test(
    problem: Problem,
    objective: Objective,
    study: optuna.Study,
    seed: int,
    notes: tuple[str, ...],
    on_progress: Callable[[Progress], None],
) -> Backtest:
    split, validation, ranked = problem.split, objective.validation, ranked_trials(study)
    # The better half at most, so that a short search does not average in its failures.
    ensemble = tuple(ranked[: min(MAX_ENSEMBLE_SIZE, (len(ranked) + 1) // 2)])
    past = problem.sample(split.training, split.validation)
    networks, validation_changes = [], []
    on_progress(Progress("Refitting", 0, len(ensemble)))
    for trial in ensemble:
        validation_changes.append(objective.validation_change(trial))
        networks.append(objective.fit(trial, past))
        on_progress(Progress("Refitting", len(networks), len(ensemble)))
    validation_errors = validation.change - np.mean(validation_changes, axis=0)
    model = Forecaster(
        tz=problem.timeline.tz,
        step=problem.timeline.step,
        country=problem.country,
        load_name=problem.load_name,
        trained_until=problem.period(split.validation).last,
        load_scale=problem.load_scale,
        saw_negative_load=bool((past.load < 0).any()),
        percentiles=PERCENTILES,
        inputs=tuple(past.inputs.columns),
        error_quantiles=error_quantiles(validation_errors, validation.hours),
        networks=tuple(networks),
    )

    on_progress(Progress("Baselines", 0, 1))
    test = problem.examples(split.test)
    forecast = model.forecast_rows(test, problem.load, problem.timeline, split.test)
    forecast.insert(0, "actual", test.load)
    baselines = pd.DataFrame(baseline_forecasts(problem, past, test, seed=seed), index=forecast.index)
    on_progress(Progress("Baselines", 1, 1))
    return Backtest(
        model=model,
        forecast=forecast,
        baselines=baselines,
        periods={name: problem.period(rows) for name, rows in vars(split).items()},
        study=study,
        ensemble=ensemble,
        seed=seed,
        notes=notes,
    )
