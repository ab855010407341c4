"""Imports that are put off: of optional dependencies, and of a package's parts until they are used."""

import importlib
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, which comes with the install extra named `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'{error.name} is not installed; run pip install ".[{extra}]" in a clone of bandit-hpo'
        ) from error


def lazy_names(
    package: str, modules: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package. `modules` gives each module's names, between spaces."""
    homes = {name: module for module, names in modules.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)

    return find, lambda: sorted(homes)
