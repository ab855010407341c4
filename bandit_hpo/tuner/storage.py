"""Open what `storage=` names: a journal file, an SQLite file or a database URL."""

import json
import os
import random
import time
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from optuna.storages import BaseStorage, InMemoryStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from bandit_hpo.files import StrPath, locked

Storage = StrPath | BaseStorage

_JOURNAL_START, _SQLITE_START = b'{"op_code"', b"SQLite format 3\0"
_SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_LONGEST_LOCK_WAIT = 120
_ATTEMPTS = 4


class _Journal(JournalFileBackend):
    """Optuna's format, with a lock that ends with a killed process, and repair of what that left behind."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path = path

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        lines = "".join(json.dumps(log, separators=(",", ":")) + "\n" for log in logs)
        with locked(self._path, wait=_LONGEST_LOCK_WAIT), self._path.open("a+b") as journal:
            journal.seek(max(journal.seek(0, os.SEEK_END) - 1, 0))
            if journal.read(1) not in (b"", b"\n"):
                journal.seek(0)
                journal.truncate(journal.read().rfind(b"\n") + 1)
            journal.write(lines.encode())
            journal.flush()
            # A power cut interrupts a running trial anyway, so only its end must reach the disk.
            if any(log.get("state", TrialState.RUNNING) != TrialState.RUNNING for log in logs):
                os.fsync(journal.fileno())


def open_storage(storage: Storage | None, *, create: bool = True) -> BaseStorage:
    """Without `create`, a storage that does not exist is an error."""
    if storage is None or isinstance(storage, BaseStorage):
        return storage or InMemoryStorage()
    if not isinstance(storage, str | os.PathLike):
        raise TypeError(f"storage must be a file's path or a database URL, not {storage!r}")
    if isinstance(storage, str) and "://" in storage:
        return _open_database(storage, create=create)
    path = Path(storage).expanduser().resolve()
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b" if create else "rb") as file:
        file.seek(0)
        start = file.read(len(_SQLITE_START))
    if start == _SQLITE_START or (not start and path.suffix.lower() in _SQLITE_SUFFIXES):
        return _open_database(sqlalchemy.URL.create("sqlite", database=str(path)), create=create)
    if not _JOURNAL_START.startswith(start[: len(_JOURNAL_START)]):
        raise ValueError(f"storage={str(storage)!r} is neither a journal nor an SQLite file; give another")
    try:
        return JournalStorage(_Journal(path))
    except (ValueError, KeyError, TypeError, AssertionError) as error:
        raise ValueError(f"the journal {storage} is damaged before its last line ({error!r})") from error


def _open_database(address: str | sqlalchemy.URL, *, create: bool) -> BaseStorage:
    try:
        url = sqlalchemy.make_url(address)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise ValueError("storage is not a database URL such as postgresql://user@host/name") from None
    is_sqlite = url.get_backend_name() == "sqlite"
    if is_sqlite and not create:
        Path(url.database or "").stat()
    # A server may drop a connection that a long trial leaves idle.
    options = {"connect_args": {"timeout": _LONGEST_LOCK_WAIT}} if is_sqlite else {"pool_pre_ping": True}
    for attempt in range(_ATTEMPTS):
        try:
            text = url.render_as_string(hide_password=False)
            return optuna.storages.get_storage(RDBStorage(text, options, skip_table_creation=not create))
        except ImportError as error:
            raise ImportError(f"storage {url} needs a driver: {error.__cause__}") from None
        except sqlalchemy.exc.SQLAlchemyError as error:
            # Processes that start together race to create the tables.
            reason = str(getattr(error, "orig", error)).strip().splitlines()[0]
            time.sleep(random.Random().uniform(0, 0.1 * 2**attempt))
    raise OSError(f"storage {url} cannot be opened: {reason}")
