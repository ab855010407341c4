"""The folder that holds one run: its study while it works, and its results at the end."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bandit_hpo.data import LoadSeries
from bandit_hpo.data.messages import listed
from bandit_hpo.files import JsonFormat, write_atomically, write_together
from bandit_hpo.folders import ResultFolder
from bandit_hpo.forecast import model_file
from bandit_hpo.forecast.forecaster import Forecaster
from bandit_hpo.forecast.model_file import MODEL
from bandit_hpo.forecast.problem import Problem
from bandit_hpo.forecast.results import SUMMARY_FORMAT, Backtest, forecast_csv
from bandit_hpo.forecast.tuning import OBJECTIVE_VERSION, Objective

RUN_FORMAT = JsonFormat("bandit-hpo/forecast-run", 1)

RUN = "run.json"
STUDY = "study.journal"
TEST_FORECAST = "test_forecast.csv"
SUMMARY = "summary.json"
REPORT = "report.html"


def identity(problem: Problem, objective: Objective) -> dict[str, Any]:
    """All that must match for one run to continue another's study."""
    task = problem.task
    return {
        "data_sha256": problem.digest(),
        "tz": task.tz,
        "country": task.country,
        "test_from": problem.period(problem.split.test).first.isoformat(),
        "issue_time": f"{task.issue_time:%H:%M}",
        "horizon": task.horizon,
        "known_ahead": list(task.known_ahead),
        "past_only": list(task.past_only),
        "networks": list(objective.networks),
        "seed": objective.seed,
        "objective_version": OBJECTIVE_VERSION,
    }


@contextmanager
def claim_folder(out: Path, identity: Mapping[str, Any]) -> Iterator[Path]:
    """Hold `out` for the run that `identity` describes, and give the path of its study.

    A folder that is in use, or holds the results of anything else, is refused.
    """
    with (folder := _folder(out)).held():
        if (stored := folder.earlier()) is None:
            write_atomically(out / RUN, RUN_FORMAT.dumps(identity))
        elif stored.get("objective_version") != OBJECTIVE_VERSION:
            raise folder.refusal(
                "another release's search, whose trials do not compare with this one's",
                "its model and study still open, but give another folder for a new search",
            )
        elif other := [
            _difference(key, stored.get(key)) for key in identity if stored.get(key) != identity[key]
        ]:
            raise folder.refusal(f"a run with {' and '.join(other)}")
        yield out / STUDY


def refit_into(
    out: Path, model: Forecaster, series: LoadSeries, *, jobs: int, on_fit: Callable[[], None]
) -> Forecaster:
    """Refit `model` on `series`, and save it in `out`, which must hold no model or run."""
    with (folder := _folder(out)).held():
        if taken := [name for name in (MODEL, RUN) if (out / name).exists()]:
            raise folder.refusal(f"a {taken[0]} already")
        refitted = model.refit(series, jobs=jobs, on_fit=on_fit)
        refitted.save(out / MODEL)
    return refitted


def save_results(out: Path, result: Backtest) -> None:
    """Write the results. `summary.json` is there only while all the others belong with it."""
    contents: dict[str, str | bytes | None] = {
        MODEL: model_file.dumps(vars(result.model)),
        TEST_FORECAST: forecast_csv(result.forecast),
        REPORT: None,
        SUMMARY: SUMMARY_FORMAT.dumps(result.summary()),
    }
    write_together({out / name: content for name, content in contents.items()})


def _folder(out: Path) -> ResultFolder:
    return ResultFolder(out, (RUN, STUDY, MODEL, TEST_FORECAST, SUMMARY, REPORT), RUN_FORMAT)


def _difference(key: str, stored: object) -> str:
    if key == "data_sha256":
        return "other data"
    if isinstance(stored, list):
        return f"{key} of {listed(stored) or 'none'}"
    return f"no {key}" if stored is None else f"{key}={stored!r}"
