"""A folder of results. It holds one run's files at a time, and nothing of anyone else's is written over."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bandit_hpo.files import JsonFormat, locked, read_stored, write_together


@dataclass(frozen=True)
class ResultFolder:
    """The folder `path`, for the files `names`. The first, of the format `kind`, shows whose they are."""

    path: Path
    names: Sequence[str]
    kind: JsonFormat

    @property
    def files(self) -> list[Path]:
        return [self.path / name for name in self.names]

    def refusal(self, held: str, advice: str = "give another folder") -> ValueError:
        return ValueError(f"out={str(self.path)!r} holds {held}; {advice}")

    def earlier(self) -> dict[str, Any] | None:
        """The first file of the run that is here, if any. Files that no such run wrote are refused."""
        if not (taken := [file for file in self.files if file.exists()]):
            return None
        try:
            return self.kind.loads(read_stored(self.files[0]), source=self.files[0])
        except (ValueError, FileNotFoundError, IsADirectoryError) as error:
            raise self.refusal(f"a {taken[0].name} from something else") from error

    def check(self, *, replace: bool, same: Mapping[str, Any] | None = None) -> None:
        """Refuse an earlier run's results, unless they are to be replaced or their first file is `same`."""
        if self.earlier() not in (None, same) and not replace:
            raise self.refusal("another run's results", "give another folder, or pass replace=True")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder and keep other runs out. If it cannot be written, that shows before the work."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            # A folder can refuse new files while its old ones still open.
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise OSError(
                f"out={str(self.path)!r} cannot be written ({error.strerror}); give another folder"
            ) from error
        with locked(self.files[0]):
            yield

    def save(
        self, contents: Mapping[str, str | bytes], *, replace: bool, same: Mapping[str, Any] | None = None
    ) -> None:
        """Put `contents` in the place of all the earlier run's files."""
        with self.held():
            self.check(replace=replace, same=same)
            write_together({self.path / name: contents.get(name) for name in self.names})
