"""A bandit's whole state as versioned JSON, its random generator included."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from bandit_hpo.files import JsonFormat, StrPath, locked, read_stored, write_atomically

_FORMAT = JsonFormat("bandit-hpo/bandit", 1)
_WAIT_SECONDS = 10.0


class Storable(ABC):
    #: The policy's name in a stored state.
    _name: str
    _rng: np.random.Generator

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """The constructor's arguments, without the seed."""

    @abstractmethod
    def _learned(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore(self, learned: dict[str, Any]) -> None: ...

    def to_json(self) -> str:
        # In hexadecimal, since many JSON stores would round a number of 128 bits.
        generator = {key: hex(value) for key, value in self._rng.bit_generator.state["state"].items()}
        return _FORMAT.dumps(
            {
                "policy": self._name,
                "options": self._options(),
                "generator": generator,
                "learned": self._learned(),
            }
        )

    @classmethod
    def from_json(cls, text: str | bytes, *, source: StrPath = "the text") -> Self:
        """The bandit that `to_json` described. It goes on exactly as that one would have."""
        document = _FORMAT.loads(text, source=source)
        if document.get("policy") != cls._name:
            raise ValueError(f"{source} holds a {document.get('policy')}, not a {cls._name}; use that class")
        try:
            bandit = cls(**document["options"])
            bandit._restore(document["learned"])
            words = {key: int(value, 16) for key, value in document["generator"].items()}
            bandit._rng.bit_generator.state = {**bandit._rng.bit_generator.state, "state": words}
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{source} is damaged ({type(error).__name__}: {error})") from error
        return bandit

    def save(self, path: StrPath) -> None:
        """Write the state to `path`, which must be new or hold a state of this policy."""
        with locked(path, wait=_WAIT_SECONDS):
            if Path(path).exists() and Path(path).stat().st_size:
                try:
                    self.load(path)
                except ValueError as error:
                    raise ValueError(f"not saved, so as not to overwrite another file: {error}") from error
            write_atomically(path, self.to_json())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls.from_json(read_stored(path), source=path)

    @classmethod
    @contextmanager
    def editing(cls, path: StrPath) -> Iterator[Self]:
        """Load a bandit, and save it if the block ends without an error. Other writers wait meanwhile."""
        with locked(path, wait=_WAIT_SECONDS):
            bandit = cls.load(path)
            yield bandit
            write_atomically(path, bandit.to_json())
