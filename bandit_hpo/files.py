"""Stored files: written whole or not at all, and marked with their format and its version."""

import json
import os
import shutil
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]

_MB = 2**20


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Replace `path` with `content`, so that a crash leaves the old file or the new, never a part."""
    write_together({path: content})


def write_together(contents: Mapping[Any, str | bytes | None]) -> None:
    """Write files that belong together, and delete those whose content is None.

    Nothing changes until all are on the disk. A crash leaves no old one beside a new, and keeps the first.
    """
    # Through any link, which a rename would otherwise replace.
    targets = {path: Path(path).resolve() for path in contents}
    drafts: dict[Path, Path] = {}
    try:
        for path, target in targets.items():
            if target.exists() and not target.is_file():
                raise OSError(f"{path} is not a regular file; name another")
            if (content := contents[path]) is not None:
                # Beside the target, since a rename is atomic only within one file system.
                drafts[target] = target.with_name(f".{uuid.uuid4().hex}.tmp")
                _write_draft(drafts[target], content, path)
        for target in [*targets.values()][:0:-1]:
            target.unlink(missing_ok=True)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()


def _write_draft(draft: Path, content: str | bytes, path: StrPath) -> None:
    try:
        with draft.open("xb") as file:
            if Path(path).exists():
                shutil.copymode(path, draft)  # A private file stays private.
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def read_stored(path: StrPath, *, megabytes: int = 1024, called: str | None = None) -> bytes:
    """The content of a file that is small enough to be what it was given as."""
    if Path(path).stat().st_size > megabytes * _MB:
        raise ValueError(f"{called or path} is over {megabytes:,} MB; check that it is the right file")
    return Path(path).read_bytes()


def read_toml(path: StrPath) -> dict[str, Any]:
    """Errors do not name the file."""
    content = read_stored(path, megabytes=1, called="it")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(
            f'this is not TOML in UTF-8 ({error}); write lines like name = "text" or n = 10'
        ) from None


@contextmanager
def locked(path: StrPath, *, wait: float = 0) -> Iterator[None]:
    """Keep other writers off `path`, waiting up to `wait` seconds for one. The lock ends with its process."""
    import filelock  # Here, as the samplers and the help screens import this module and lock nothing.

    target = Path(path).resolve()
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), timeout=wait)
    try:
        lock.acquire(poll_interval=0.002)
    except filelock.Timeout:
        raise ValueError(f"{path} is in use by another process; try again when that has ended") from None
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class JsonFormat:
    """A kind of JSON document, and the version of it that this release writes.

    Adding a field keeps the version. Removing one or changing its meaning raises it, and the reader
    goes on accepting every earlier version.
    """

    name: str
    version: int

    def document(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """`fields`, headed by the format and its version."""
        return {"format": self.name, "version": self.version, **fields}

    def dumps(self, fields: Mapping[str, Any]) -> str:
        """The document as strict JSON, which has no NaN."""
        return json.dumps(self.document(fields), indent=2, allow_nan=False) + "\n"

    def loads(self, text: str | bytes, *, source: StrPath) -> dict[str, Any]:
        """Parse a document of this version or an earlier one. Errors call it `source`."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            document = None
        match document:
            case {"format": self.name, "version": int(version)} if version <= self.version:
                return dict(document)
            case {"format": self.name, "version": int(version)}:
                raise ValueError(
                    f"{source} has format version {version}, and this release reads up to "
                    f"{self.version}; upgrade bandit-hpo"
                )
        raise ValueError(f"{source} is damaged, or is not a {self.name} file")
