"""The folder that holds one run: its study while it works, and its results at the end."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bandit_hpo.data import LoadSeries
from bandit_hpo.data.messages import listed
from bandit_hpo.files import JsonFormat, locked, write_atomically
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
    _make_folder(out)
    with locked(out / RUN):
        _check_owner(out, identity)
        yield out / STUDY


def refit_into(
    out: Path, model: Forecaster, series: LoadSeries, *, jobs: int, on_fit: Callable[[], None]
) -> Forecaster:
    """Refit `model` on `series`, and save it in `out`, which must hold no model or run."""
    _make_folder(out)
    with locked(out / RUN):
        if taken := [name for name in (MODEL, RUN) if (out / name).exists()]:
            raise ValueError(f"out={str(out)!r} holds a {taken[0]} already; give another folder")
        refitted = model.refit(series, jobs=jobs, on_fit=on_fit)
        refitted.save(out / MODEL)
    return refitted


def _make_folder(out: Path) -> None:
    """Find out now, and not after the long work, if `out` cannot be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        # A folder can refuse new files while its old ones still open.
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise OSError(
            f"out={str(out)!r} cannot be written ({error.strerror}); give another folder"
        ) from error


def save_results(out: Path, result: Backtest) -> None:
    """Write the results. `summary.json` is there only while all the others belong with it."""
    for stale in (SUMMARY, REPORT):
        (out / stale).unlink(missing_ok=True)
    result.model.save(out / MODEL)
    write_atomically(out / TEST_FORECAST, forecast_csv(result.forecast))
    write_atomically(out / SUMMARY, SUMMARY_FORMAT.dumps(result.summary()))


def _check_owner(out: Path, identity: Mapping[str, Any]) -> None:
    if (out / RUN).exists():
        stored = RUN_FORMAT.loads((out / RUN).read_bytes(), source=out / RUN)
        if stored.get("objective_version") != OBJECTIVE_VERSION:
            raise ValueError(
                f"out={str(out)!r} holds another release's search, whose trials do not compare with this "
                "one's; its model and study still open, but give another folder for a new search"
            )
        differences = [
            _difference(key, stored.get(key)) for key in identity if stored.get(key) != identity[key]
        ]
        if differences:
            raise ValueError(
                f"out={str(out)!r} holds a run with {' and '.join(differences)}; give another folder"
            )
        return
    for name in (STUDY, MODEL, TEST_FORECAST, SUMMARY, REPORT):
        if (out / name).exists():
            raise ValueError(f"out={str(out)!r} holds a {name} that is not this run's; give another folder")
    write_atomically(out / RUN, RUN_FORMAT.dumps(identity))


def _difference(key: str, stored: object) -> str:
    if key == "data_sha256":
        return "other data"
    if isinstance(stored, list):
        return f"{key} of {listed(stored) or 'none'}"
    return f"no {key}" if stored is None else f"{key}={stored!r}"
