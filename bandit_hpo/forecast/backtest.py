"""The whole job: tune on the validation period, score the test period once, and refit on all the data."""

import datetime
import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import optuna

from bandit_hpo.arguments import check_count, check_positive
from bandit_hpo.data import LoadSeries
from bandit_hpo.files import StrPath
from bandit_hpo.forecast.evaluation import evaluate
from bandit_hpo.forecast.folder import claim_folder, identity, save_results
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.results import Backtest, format_load
from bandit_hpo.forecast.space import BUILT_IN_NETWORKS
from bandit_hpo.forecast.tuning import STUDY_NAME, Objective, ranked_trials
from bandit_hpo.tuner import Result, SearchFailed, Tuner
from bandit_hpo.workers.pools import check_jobs

DEFAULT_TRIALS = 40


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
    issue_time: datetime.time | str = "00:00",
    horizon: int = 1,
    known_ahead: Sequence[str] = (),
    past_only: Sequence[str] = (),
    networks: Sequence[str] = BUILT_IN_NETWORKS,
    trials: int | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    seed: int = 0,
    out: StrPath | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
    on_note: Callable[[str], None] = lambda _: None,
) -> Backtest:
    """Tune a forecaster of `series`, and test it beside the baselines.

    Args:
        series: Load, and temperature if there is any. Other columns are used only if they are named.
        country: Whose public holidays apply, such as `FR` or `AU-VIC`.
        test_from: The first local date of the test period. By default the test is the last year, or the
            last fifth of a series of under three years.
        issue_time: When each forecast is made, on the local clock.
        horizon: How many whole days it covers, from the first midnight at or after the issue time.
        known_ahead: Columns whose values for the horizon are known at the issue time, such as a tariff.
        past_only: Columns that are known only up to the issue time. `temperature` can be one.
        networks: The registered networks to choose from. The first is tried first.
        trials: How many trials the study should have, counting those of earlier runs. By default 40, or
            as many as `timeout` allows.
        timeout: Seconds of search, counting earlier runs, after which no trial starts.
        jobs: How many networks to fit at a time, each in a process; -1 for one a core.
        seed: With one job and no timeout, the same seed and data give the same result.
        out: A folder for the study and the results. The same run resumes there; another is refused.
        on_progress: Called as each stage starts and advances.
        on_note: Called with each of the result's `notes`, before the long work starts.
    """
    if timeout is not None:
        timeout = check_positive("timeout", timeout)
    if trials is not None or timeout is None:
        trials = check_count("trials", DEFAULT_TRIALS if trials is None else trials, least=1)
    seed, jobs = check_count("seed", seed), check_jobs("jobs", jobs)
    problem = Problem(
        series,
        country=country,
        test_from=test_from,
        issue_time=issue_time,
        horizon=horizon,
        known_ahead=known_ahead,
        past_only=past_only,
    )
    objective = Objective(problem, networks=networks, seed=seed)

    with nullcontext() if out is None else claim_folder(Path(out), identity(problem, objective)) as storage:
        tuner = Tuner(objective.space, seed=seed, storage=storage, study_name=STUDY_NAME)
        notes = [*series.notes, *problem.notes]
        if finished := len(ranked_trials(tuner.study)):
            notes.append(
                f"Resumed this folder's run after trial {finished}; new results replace its old ones."
            )
        for note in notes:
            on_note(note)

        def report_search(*_: object) -> None:
            on_progress(_search_progress(tuner.study, trials))

        def try_fine_calendar(result: Result, _: object) -> None:
            # Among settings that all differ, the search would be slow to see what this one is worth.
            if problem.knows_seasons and len(result.trials) < (trials or math.inf):
                tuner.study.enqueue_trial(
                    result.space.defaults | {"calendar": "fortnights"}, skip_if_exists=True
                )

        def stage(name: str, total: int) -> Callable[[], None]:
            done = count(1)
            on_progress(Progress(name, 0, total))
            return lambda: on_progress(Progress(name, next(done), total))

        report_search()
        try:
            tuner.run(
                objective,
                n_trials=trials,
                timeout=timeout,
                n_jobs=jobs,
                callbacks=[report_search, try_fine_calendar],
                progress=False,
            )
            if not ranked_trials(tuner.study):
                # The time ran out before a trial could start.
                tuner.run(objective, n_trials=1, progress=False)
        except SearchFailed as error:
            raise ValueError(str(error)) from error
        result = evaluate(problem, objective, tuner.study, jobs=jobs, notes=tuple(notes), stage=stage)
        if out is not None:
            save_results(Path(out), result)
    return result


def _search_progress(study: optuna.Study, trials: int | None) -> Progress:
    ranked = ranked_trials(study)
    best = f"best validation MAE {format_load(ranked[0].values[0])}" if ranked else ""
    return Progress("Tuning", len(ranked), max(trials or 0, len(ranked)), best)
