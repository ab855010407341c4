"""Read a space from a TOML file."""

from typing import Any

from bandit_hpo.files import StrPath, read_toml
from bandit_hpo.space import Choice, Dimension, Float, Int
from bandit_hpo.tuner.space import SearchSpace

_KINDS: dict[str, type[Dimension]] = {"float": Float, "int": Int, "choice": Choice}
_RANGE_KEYS, _COMMON_KEYS = {"low", "high", "log", "step"}, {"type", "default", "when"}


def read_space(path: StrPath) -> dict[str, Dimension]:
    """A table is a `Float`, `Int` or `Choice` with its arguments, a list a choice, a value a constant."""
    try:
        dimensions = _dimensions(read_toml(path), "")
        SearchSpace(dimensions)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
    return dimensions


def _dimensions(table: dict[str, Any], prefix: str) -> dict[str, Dimension]:
    dimensions: dict[str, Dimension] = {}
    for key, given in table.items():
        name = prefix + key
        if isinstance(given, dict) and given and all(isinstance(inner, dict) for inner in given.values()):
            dimensions |= _dimensions(given, f"{name}.")
            continue
        try:
            if isinstance(given, dict):
                dimensions[name] = _dimension({key.lower(): value for key, value in given.items()})
            else:
                dimensions[name] = Choice(given if isinstance(given, list) else [given])
        except (ValueError, TypeError) as error:
            raise ValueError(f"in {name!r}, {error}") from None
    return dimensions


def _dimension(fields: dict[str, Any]) -> Dimension:
    allowed = _COMMON_KEYS | ({"options"} if "options" in fields else _RANGE_KEYS)
    if unknown := fields.keys() - allowed:
        known = ", ".join(sorted(allowed))
        raise ValueError(f"{min(unknown)!r} is not a key; use {known}, or give options = [...]")
    if "options" in fields:
        if not isinstance(fields["options"], list):
            raise ValueError(f"options must be a list, not {fields['options']!r}")
        implied = "choice"
    elif not fields.keys() >= {"low", "high"}:
        raise ValueError("give low and high, or options")
    elif not isinstance(fields.get("log", False), bool):
        raise ValueError(f"log must be true or false, not {fields['log']!r}")
    else:
        whole = all(isinstance(fields.get(key, 0), int) for key in ("low", "high", "step"))
        # 0 to 1 could be a rate or a switch.
        implied = "" if whole else "float"
    kind = str(fields.pop("type", implied)).lower()
    if kind not in _KINDS or (kind == "choice") != ("options" in fields):
        choices = '"choice"' if "options" in fields else '"float" or "int"'
        raise ValueError(f"give type = {choices}")
    return _KINDS[kind](**fields)
