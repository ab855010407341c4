"""Imports of optional dependencies that fail with the line that installs them."""

import importlib
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, which comes with the install extra named `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'{error.name} is not installed; run pip install ".[{extra}]" in a clone of bandit-hpo'
        ) from error
