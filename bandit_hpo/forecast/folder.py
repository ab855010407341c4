"""The folder that holds one run: its study while it works, and its results at the end."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock

from bandit_hpo.files import JsonFormat, write_atomically
from bandit_hpo.forecast.results import SUMMARY_FORMAT, Backtest

RUN_FORMAT = JsonFormat("bandit-hpo/forecast-run", 1)

RUN = "run.json"
STUDY = "study.journal"
MODEL = "model.safetensors"
TEST_FORECAST = "test_forecast.csv"
SUMMARY = "summary.json"
REPORT = "report.html"


@contextmanager
def claim_folder(out: Path, identity: Mapping[str, Any]) -> Iterator[JournalStorage]:
    """Hold `out` for the run that `identity` describes, and give the storage of its study.

    A folder that is in use, or holds the results of anything else, is refused.
    """
    lock = filelock.FileLock(out / ".lock", blocking=False)
    try:
        out.mkdir(parents=True, exist_ok=True)
        # A folder can refuse new files while its old ones still open.
        tempfile.TemporaryFile(dir=out).close()
        lock.acquire()
    except filelock.Timeout:
        raise ValueError(f"out={str(out)!r} is in use by another run; wait, or give another folder") from None
    except OSError as error:
        raise OSError(
            f"out={str(out)!r} cannot be written ({error.strerror}); give another folder"
        ) from error
    try:
        _check_owner(out, identity)
        yield _open_journal(out / STUDY)
    finally:
        lock.release()


def save_results(out: Path, result: Backtest) -> None:
    """Write the results. `summary.json` is there only while all the others belong with it."""
    for stale in (SUMMARY, REPORT):
        (out / stale).unlink(missing_ok=True)
    result.model.save(out / MODEL)
    write_atomically(out / TEST_FORECAST, result.forecast_csv())
    write_atomically(out / SUMMARY, SUMMARY_FORMAT.dumps(result.summary()))


def _check_owner(out: Path, identity: Mapping[str, Any]) -> None:
    if (out / RUN).exists():
        stored = RUN_FORMAT.loads((out / RUN).read_bytes(), source=out / RUN)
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
    phrases = {"data_sha256": "other data", "objective_version": "another release's search"}
    return phrases.get(key, f"no {key}" if stored is None else f"{key}={stored!r}")


def _open_journal(path: Path) -> JournalStorage:
    # A killed process can leave half a record, after which Optuna would append and then fail to read;
    # and its lock, for which Optuna would wait half a minute.
    with path.open("a+b") as journal:
        journal.seek(0)
        journal.truncate(journal.read().rfind(b"\n") + 1)
    Path(f"{path}.lock").unlink(missing_ok=True)
    try:
        return JournalStorage(JournalFileBackend(str(path), JournalFileOpenLock(str(path))))
    except (ValueError, KeyError, TypeError, AssertionError) as error:
        raise ValueError(f"{path} is damaged; delete it to search afresh, or give another folder") from error
