"""Look up what installed packages, this one included, register under `bandit_hpo.*` entry points."""

from importlib.metadata import entry_points
from typing import Any


def load(kind: str, name: str) -> Any:
    """The object registered as `name` in the entry-point group `bandit_hpo.<kind>`."""
    registered = entry_points(group=f"bandit_hpo.{kind}")
    if name not in registered.names:
        raise ValueError(
            f"{name!r} is not among the registered {kind}: {', '.join(sorted(registered.names))}"
        )
    return registered[name].load()
